package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// A part is the text under one heading. Its title is empty before the first, and under "Findings".
type part struct {
	title    string
	passages []passage
}

var (
	headingLine = regexp.MustCompile(`^[#* ]*([A-Za-z]+(?: [Ff]indings| FINDINGS)?)\** *(?::\**\s*|$)`)
	givenReason = regexp.MustCompile(`(?m)^Not assessed \((.+)\): `)
)

// partsOf divides a text at its headings, and leaves the draft's title out.
func (style *Style) partsOf(text string) []part {
	parts := []part{{}}
	for i, p := range passages(text) {
		if i == 0 && wording(text, p.span) == wording(style.Title, span{0, len(style.Title)}) {
			continue
		}
		if match := headingLine.FindStringSubmatch(p.in(text)); match != nil && p.opensLine {
			n := slices.IndexFunc(style.Headings, func(title string) bool { return strings.EqualFold(title, match[1]) })
			if n >= 0 {
				parts, p.start = append(parts, part{title: style.Headings[n]}), p.start+len(match[0])
			} else if strings.EqualFold(match[1], "findings") {
				parts, p.start = append(parts, part{}), p.start+len(match[0])
			}
		}
		if p.start < p.end {
			parts[len(parts)-1].passages = append(parts[len(parts)-1].passages, p)
		}
	}
	return parts
}

// wording is a sentence's words, for comparing those that the grammar does not cover.
func wording(text string, s span) string {
	var words []string
	for _, t := range tokenize(text, s).without("the is . : * #") {
		words = append(words, t.text)
	}
	return strings.Join(words, " ")
}

// reasonsIn collects the reasons that a draft gives, which may be any words.
func reasonsIn(draft string) *lexicon {
	reasons := &lexicon{}
	for _, match := range givenReason.FindAllStringSubmatchIndex(draft, -1) {
		var words []string
		for _, t := range tokenize(draft, span{match[2], match[3]}).without(idleWords) {
			words = append(words, t.text)
		}
		reasons.add(words, &entry{role: reason, sense: evidence.Label(draft[match[2]:match[3]])})
	}
	return reasons
}

// A statement is a sentence, with the list or the afterthought that completes it.
type statement struct {
	span
	text  string
	terms termList
	err   error
}

// statementsOf accounts for each word of a part. A sentence whose wording is among the verbatim ones is taken as it is.
func statementsOf(text string, passages []passage, reasons *lexicon, verbatim map[string]bool) []statement {
	var all []statement
	inList := false
	for _, p := range passages {
		s := statement{span: p.span, text: oneLine(strings.ReplaceAll(p.in(text), "*", ""))}
		if words := wording(text, p.span); verbatim[words] {
			s.terms = termList{{span: p.span, role: stock, sense: evidence.Label(`"` + words + `"`)}}
		} else if s.terms, s.err = account(text, p.span, reasons); s.err == nil && !s.terms.has(unassessed, assessed, notExcluded) && s.terms.has(reason) {
			// A reason in the draft's own words, such as "metal", is one only in a limitation.
			if plain, err := account(text, p.span, nil); err == nil {
				s.terms = plain
			}
		}
		if len(all) == 0 || s.err != nil || all[len(all)-1].err != nil {
			all, inList = append(all, s), false
			continue
		}
		last := &all[len(all)-1]
		opensList := last.terms.at(len(last.terms) - 1).is(colon)
		inList = opensList || inList && p.bulleted
		isAfterthought := isLimitation(s.terms) && !s.terms.has(itemRoles...) && !s.terms.has(jawWord) && !s.terms.at(len(s.terms)-1).is(colon) ||
			isLimitation(last.terms) && (!last.terms.has(itemRoles...) && !last.terms.has(toothWord) || s.terms.at(0).is(likewise) && !isLimitation(s.terms))
		if !inList && !isAfterthought {
			all = append(all, s)
			continue
		}
		if !opensList {
			last.terms = append(last.terms, term{role: stop})
			last.text += pick(inList && !strings.HasSuffix(last.text, "."), ";", "")
		}
		last.terms, last.text, last.end = append(last.terms, s.terms...), last.text+" "+s.text, s.end
	}
	return all
}

// read gives the statements of one part their meaning. Each that has none gets an error.
func (style *Style) read(text, title string, statements []statement) ([]*assertion, error) {
	r := strictReader{style: style, text: text, jaw: jawTitled(title)}
	for i := range statements {
		s, known := &statements[i], len(r.assertions)
		if r.sentence = i; s.err == nil {
			s.err = r.statement(s.terms)
		}
		for _, a := range r.assertions[known:] {
			s.err = cmp.Or(s.err, r.checkJaw(a))
		}
		if s.err != nil {
			r.assertions, r.earlier, r.last = r.assertions[:known], nil, nil
		}
	}
	return r.assertions, r.finish()
}

// statement reads each clause as findings or as limitations.
func (r *strictReader) statement(ts termList) error {
	if len(ts) > mostTokens {
		return fmt.Errorf("more than %d words make one statement", mostTokens)
	}
	if !isLimitation(ts) {
		return r.findings(ts)
	}
	var clauses []termList
	for _, clause := range ts.split(stop) {
		n := len(clauses) - 1
		isListed := n >= 0 && clauses[n].has(colon) && isLimitation(clauses[n]) && !clause.has(copula, affirmation, negation)
		if n >= 0 && (isListed || clause[0].is(likewise) && !isLimitation(clause) || !clause.has(itemRoles...) && !clause.has(stock) || !clauses[n].has(itemRoles...) && !clauses[n].has(stock)) {
			clauses[n] = slices.Concat(clauses[n], termList{{role: stop}}, clause)
		} else {
			clauses = append(clauses, clause)
		}
	}
	for _, clause := range clauses {
		readClause := r.findings
		if isLimitation(clause) {
			readClause = r.limitations
		}
		if err := readClause(clause); err != nil {
			return err
		}
	}
	return nil
}

// home is the section in which the draft would say something of a label at a tooth.
func (r *strictReader) home(label evidence.Label, tooth evidence.FDI) evidence.Label {
	return evidence.Label(r.style.SectionOf(evidence.Finding{Label: label, Tooth: tooth}))
}

func (r *strictReader) checkJaw(a *assertion) error {
	for _, tooth := range a.places() {
		if a.jaw != "" && a.jaw != r.home(a.label, tooth) && (a.label != evidence.AtrophySevere || a.polarity != polarityPositive) {
			return fmt.Errorf("the record does not put %s in the %s", fact{label: a.label, tooth: tooth}.subject(), pick(a.jaw == both, "two jaws", strings.ToLower(string(a.jaw))))
		}
	}
	return nil
}

// places lists an assertion's teeth, or one zero if it has none.
func (a *assertion) places() []evidence.FDI {
	if a.teeth == nil {
		return []evidence.FDI{0}
	}
	return a.teeth
}

// finish settles what only the whole part can: "the other teeth", and counts.
func (r *strictReader) finish() error {
	for _, a := range r.assertions {
		if !a.others {
			continue
		}
		if a.label != present && a.label != evidence.Missing {
			return errAttachment
		}
		a.teeth = slices.DeleteFunc(slices.Clone(a.teeth), func(tooth evidence.FDI) bool {
			return slices.ContainsFunc(r.assertions, func(b *assertion) bool {
				return !b.others && !b.presumed && b.polarity != polarityNegative && (b.label == present || b.label == evidence.Missing) && slices.Contains(b.teeth, tooth)
			})
		})
	}
	for _, total := range r.totals {
		var numbered []evidence.FDI
		unnumbered := 0
		for _, a := range r.assertions {
			if a.label == total.label && a.polarity == polarityPositive && !a.presumed {
				unnumbered += a.count
				numbered = append(numbered, filter(a.teeth, func(p evidence.FDI) bool {
					return fits(total.jaw, jawOf(p)) && fits(evidence.Label(total.side), sideOf(p))
				})...)
			}
		}
		if n := len(sorted(numbered)) + unnumbered; n != total.count {
			return fmt.Errorf("counts %d of %s, but names %d", total.count, fact{label: total.label}.subject(), n)
		}
	}
	return nil
}
