package guard

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// A part is the text under one heading. Its title is empty before the first, and under "Findings".
type part struct {
	title    string
	passages []lex.Passage
}

var (
	headingLine = regexp.MustCompile(`^[#* ]*([A-Za-z]+(?: [Ff]indings| FINDINGS)?)\** *(?::\**\s*|$)`)
	givenReason = regexp.MustCompile(`(?m)^Not assessed \((.+)\): `)
)

// partsOf divides a text at its headings, and leaves the draft's title out.
func (style *Style) partsOf(text string) []part {
	parts := []part{{}}
	for i, p := range lex.Passages(text) {
		if i == 0 && wording(text, p.Span) == wording(style.Title, lex.Span{Start: 0, End: len(style.Title)}) {
			continue
		}
		if match := headingLine.FindStringSubmatch(p.In(text)); match != nil && p.OpensLine {
			n := slices.IndexFunc(style.Headings, func(title string) bool { return strings.EqualFold(title, match[1]) })
			if n >= 0 {
				parts, p.Start = append(parts, part{title: style.Headings[n]}), p.Start+len(match[0])
			} else if strings.EqualFold(match[1], "findings") {
				parts, p.Start = append(parts, part{}), p.Start+len(match[0])
			}
		}
		if p.Start < p.End {
			parts[len(parts)-1].passages = append(parts[len(parts)-1].passages, p)
		}
	}
	return parts
}

// wording returns a sentence's words without its punctuation. Sentences that the grammar does not
// cover are compared by it.
func wording(text string, s lex.Span) string {
	var words []string
	for _, t := range lex.Tokenize(text, s).Without("the is . : * #") {
		words = append(words, t.Text)
	}
	return strings.Join(words, " ")
}

// reasonsIn collects the reasons that a draft gives, which may be any words.
func reasonsIn(draft string) *lex.Lexicon {
	reasons := &lex.Lexicon{}
	for _, match := range givenReason.FindAllStringSubmatchIndex(draft, -1) {
		var words []string
		for _, t := range lex.Tokenize(draft, lex.Span{Start: match[2], End: match[3]}).Without(idleWords) {
			words = append(words, t.Text)
		}
		reasons.Add(words, &lex.Entry{Role: reasonWord, Sense: reason(draft[match[2]:match[3]])})
	}
	return reasons
}

// A statement is a sentence, with any list or further sentence that completes it.
type statement struct {
	lex.Span
	text  string
	terms lex.Terms
	err   error
}

// statementsOf turns the passages of a part into statements. A sentence whose wording is among the
// verbatim ones becomes a single stock phrase.
func statementsOf(text string, passages []lex.Passage, reasons *lex.Lexicon, verbatim map[string]bool) []statement {
	var all []statement
	inList := false
	for _, p := range passages {
		s := statement{Span: p.Span, text: lex.OneLine(strings.ReplaceAll(p.In(text), "*", ""))}
		if words := wording(text, p.Span); verbatim[words] {
			s.terms = lex.Terms{{Span: p.Span, Role: stock, Sense: stockPhrase(`"` + words + `"`)}}
		} else if s.terms, s.err = account(text, p.Span, reasons); s.err == nil &&
			!s.terms.Has(unassessed, assessed, notExcluded) && s.terms.Has(reasonWord) {
			// A reason in the draft's own words, such as "metal", is one only in a limitation.
			if plain, err := account(text, p.Span, nil); err == nil {
				s.terms = plain
			}
		}
		if len(all) == 0 || s.err != nil || all[len(all)-1].err != nil {
			all, inList = append(all, s), false
			continue
		}
		last := &all[len(all)-1]
		opensList := last.terms.At(len(last.terms) - 1).Is(lex.Colon)
		inList = opensList || inList && p.Bulleted
		isAfterthought := isLimitation(s.terms) && !s.terms.Has(itemRoles...) && !s.terms.Has(lex.JawWord) &&
			!s.terms.At(len(s.terms)-1).Is(lex.Colon) ||
			isLimitation(last.terms) &&
				(!last.terms.Has(itemRoles...) && !last.terms.Has(lex.ToothWord) ||
					s.terms.At(0).Is(likewise) && !isLimitation(s.terms))
		if !inList && !isAfterthought {
			all = append(all, s)
			continue
		}
		if !opensList {
			last.terms = append(last.terms, lex.Term{Role: lex.Stop})
			last.text += lex.Pick(inList && !strings.HasSuffix(last.text, "."), ";", "")
		}
		last.terms, last.text, last.End = append(last.terms, s.terms...), last.text+" "+s.text, s.End
	}
	return all
}

// read returns what the statements of one part assert. It sets the error of each that it cannot read.
func (style *Style) read(text, title string, statements []statement) ([]*assertion, error) {
	r := strictReader{style: style, text: text, jaw: lex.JawTitled(title)}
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
func (r *strictReader) statement(ts lex.Terms) error {
	if len(ts) > lex.MostTokens {
		return fmt.Errorf("more than %d words make one statement", lex.MostTokens)
	}
	if !isLimitation(ts) {
		return r.findings(ts)
	}
	var clauses []lex.Terms
	for _, clause := range ts.Split(lex.Stop) {
		n := len(clauses) - 1
		isListed := n >= 0 && clauses[n].Has(lex.Colon) && isLimitation(clauses[n]) &&
			!clause.Has(copula, lex.Affirmation, lex.Negation)
		if n >= 0 && (isListed || clause[0].Is(likewise) && !isLimitation(clause) ||
			!clause.Has(itemRoles...) && !clause.Has(stock) || !clauses[n].Has(itemRoles...) && !clauses[n].Has(stock)) {
			clauses[n] = slices.Concat(clauses[n], lex.Terms{{Role: lex.Stop}}, clause)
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

// home returns the jaw under whose heading the draft would state a label at a tooth, or "".
func (r *strictReader) home(label evidence.Label, tooth evidence.FDI) lex.Jaw {
	return lex.JawTitled(r.style.SectionOf(evidence.Finding{Label: label, Tooth: tooth}))
}

// checkJaw fails if a text puts a finding in another jaw than the draft would.
func (r *strictReader) checkJaw(a *assertion) error {
	for _, tooth := range a.places() {
		if a.jaw != "" && a.jaw != r.home(a.label(), tooth) &&
			(a.subject != evidence.AtrophySevere || a.polarity != lex.Positive) {
			return fmt.Errorf("the record does not put %s in the %s", fact{subject: a.subject, tooth: tooth}.name(),
				lex.Pick(a.jaw == lex.BothJaws, "two jaws", strings.ToLower(string(a.jaw))))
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

// finish does what needs the whole part: it finds which teeth "the other teeth" are, and checks counts.
func (r *strictReader) finish() error {
	for _, a := range r.assertions {
		if !a.others {
			continue
		}
		if a.subject != lex.Present && a.subject != evidence.Missing {
			return errAttachment
		}
		a.teeth = slices.DeleteFunc(slices.Clone(a.teeth), func(tooth evidence.FDI) bool {
			return slices.ContainsFunc(r.assertions, func(b *assertion) bool {
				return !b.others && !b.presumed && b.polarity != lex.Negative &&
					(b.subject == lex.Present || b.subject == evidence.Missing) && slices.Contains(b.teeth, tooth)
			})
		})
	}
	for _, total := range r.totals {
		var numbered []evidence.FDI
		unnumbered := 0
		for _, a := range r.assertions {
			if a.subject == total.subject && a.polarity == lex.Positive && !a.presumed {
				unnumbered += a.count
				numbered = append(numbered, lex.Filter(a.teeth, func(p evidence.FDI) bool {
					return lex.Fits(total.jaw, lex.JawOf(p)) && lex.Fits(total.side, lex.SideOf(p))
				})...)
			}
		}
		if n := len(lex.Sorted(numbered)) + unnumbered; n != total.count {
			return fmt.Errorf("counts %d of %s, but names %d", total.count, fact{subject: total.subject}.name(), n)
		}
	}
	return nil
}
