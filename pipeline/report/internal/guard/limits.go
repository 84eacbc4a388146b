package guard

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

var itemRoles = []lex.Role{
	lex.Noun, lex.Adjective, lex.Teeth, lex.Structure, lex.Canal, lex.Nearness, running, lex.Course, topic, lex.Quantity,
}

// isLimitation reports whether some terms say what is not known.
func isLimitation(ts lex.Terms) bool {
	return ts.Has(unassessed, assessed, notExcluded, reasonWord) || ts.Has(outside) && ts.Has(lex.Teeth, lex.Noun)
}

// The shapes that one limitation may take. I is a list of items, O "not assessed", R a reason,
// X "cannot be ruled out", N "no", V "seen" and A "assessed". Each shape has one reason for all its items.
var (
	withReason = regexp.MustCompile(
		`^(O*(IO*)+RO*|O*RO*(IO*)+|IO*RO*(LIO*|IO+)+|NIAR|RNIA|IRNIA|NIAIR|O*IO*RO*N?IA|IOIAR)$`)
	withoutOne = regexp.MustCompile(`^(IO|OI|NIA)$`)
	unexcluded = regexp.MustCompile(
		`^O?((V*NIV?I?)+O?X|IO?(NV|VN)O?X|(NV|VN)O?XO?I|NVIX|XI(NV|VN)|IO?X(NV|VN)|X(NV|VN)I)O?$`)
	shapeLetter = map[lex.Role]byte{
		unassessed: 'O', reasonWord: 'R', outside: 'R', notExcluded: 'X', lex.Negation: 'N', lex.Affirmation: 'V',
		assessed: 'A', likewise: 'L',
	}
)

// limitations reads one or more limitations, which commas or conjunctions separate.
func (r *strictReader) limitations(ts lex.Terms) error {
	for i := range ts {
		if err := r.number(ts, i); err != nil {
			return err
		}
	}
	ts = plainLimits(ts)
	isMarked := ts.Has(unassessed, assessed)
	// from[i] is how the terms from i on divide, if they do.
	from := map[int][]lex.Terms{len(ts): {}}
	for start := len(ts) - 1; start >= 0; start-- {
		if start > 0 && !ts[start].Is(joiners...) {
			continue
		}
		for end := len(ts); end > start; end-- {
			// The longest reading counts, unless ", and" or a semicolon offers a shorter.
			if rest, ok := from[end]; ok && (from[start] == nil || ts[end].Is(andThen, lex.Stop)) {
				if _, ok := reasonOf(ts[start:end], isMarked); ok {
					from[start] = append([]lex.Terms{ts[start:end]}, rest...)
				}
			}
		}
	}
	if from[0] == nil {
		return errors.New("cannot tell what was not assessed, and why")
	}
	for _, group := range from[0] {
		why, _ := reasonOf(group, isMarked)
		if why == sameReason {
			why = r.lastReason
		}
		r.lastReason = why
		if err := r.items(group, why); err != nil {
			return err
		}
	}
	r.earlier, r.last = nil, nil
	return nil
}

// plainLimits rewrites some terms for a limitation. "Not in the scan" becomes a reason, "and neither"
// becomes "nor", and the name of a measurement becomes a topic.
func plainLimits(ts lex.Terms) lex.Terms {
	var plain lex.Terms
	for i, t := range ts {
		last := plain.At(len(plain) - 1)
		switch {
		case t.Sense == lex.Included && t.Is(lex.Extent) && last.Is(lex.Negation):
			plain[len(plain)-1] = lex.Term{Span: t.Span, Role: outside, Sense: outOfView}
		case t.Sense == lex.Included && t.Is(lex.Extent) && last.Is(outside), t.Is(measuring) && ts.At(i+1).Is(lex.Quantity):
		case t.Is(lex.Quantity):
			plain = append(plain, lex.Term{Span: t.Span, Role: topic, Sense: t.Sense})
		case t.Sense == wordNeither && last.Is(lex.And, andThen) && ts.At(i+1).Is(copula):
			plain[len(plain)-1] = lex.Term{Span: t.Span, Role: lex.Or, Sense: wordNor}
		default:
			plain = append(plain, t)
		}
	}
	return plain
}

// reasonOf returns the reason of a single limitation, or false if the terms do not form one.
// IsMarked says that their clause has words such as "not assessed".
func reasonOf(ts lex.Terms, isMarked bool) (reason, bool) {
	var shape []byte
	for i, t := range ts {
		letter := shapeLetter[t.Role]
		switch {
		case t.Is(lex.Extent, measuring, lex.Figure, stock, tally, lex.Exception, replacing, undetermined, limited,
			respectively):
			return "", false
		case t.Is(itemRoles...), t.Is(lex.JawWord) && ts.At(i+1).Is(lex.ToothWord):
			letter = 'I'
		case t.Sense == wordNor && i == 0:
			letter = lex.Pick(ts.Has(assessed), "N", "O")[0]
		case t.Is(lex.Or) && ts.At(i+1).Is(unassessed, because, reasonWord, outside),
			t.Is(because) && strings.HasSuffix(string(shape), "I") && ts.At(i+1).Is(itemRoles...),
			t.Sense == wordTo && !slices.Contains(shape, 'R'):
			return "", false
		case t.Is(lex.Or) && t.Sense == nil && string(shape) == "I" && ts[i:].Has(unassessed) &&
			!ts[i:].Has(lex.Negation, notExcluded) && !ts[:i].Last(lex.Nearness, lex.Canal).Is(lex.Nearness):
			// "A or B was not assessed" does not say which.
			return "", false
		case t.Sense == wordNor && !slices.Contains(shape, 'N') && slices.Contains(shape, 'R'):
			letter = 'L'
		case t.Is(likewise) &&
			(!ts.At(i+1).Is(copula) && t.Sense == nil || !slices.Contains(shape, 'R') || !ts[i:].Has(itemRoles...)),
			t.Is(lex.Affirmation) && ts.At(ts.Skip(i, copula)).Is(reasonWord):
			continue
		case t.Is(copula) && ts.At(i+1).Is(itemRoles...) &&
			!ts[:i].Has(lex.Negation, likewise, lex.Or, unassessed, reasonWord, outside, notExcluded):
			// "The scan shows caries, and crowns were not assessed."
			return "", false
		}
		if letter != 0 && (len(shape) == 0 || letter != shape[len(shape)-1] || letter == 'N' || letter == 'R') {
			shape = append(shape, letter)
		}
	}
	why := lex.As[reason](ts.First(reasonWord, outside).Sense)
	switch {
	case unexcluded.Match(shape):
		return notRuledOut, true
	case withoutOne.Match(shape):
		if !ts.Has(topic) && ts.Has(likewise, lex.Or) {
			return sameReason, true
		}
		return "", ts.Has(topic)
	case withReason.Match(shape) || string(shape) == "IORLIA":
		// "A crown at 36 (metal artefact)" would read as a finding.
		return why, isMarked || why == unreliable || !ts.Has(lex.Noun, lex.Adjective, lex.Nearness, lex.Course) ||
			why == outOfView && ts.Has(copula)
	}
	return "", false
}

// items states that each item of one limitation was not assessed.
func (r *strictReader) items(group lex.Terms, why reason) error {
	var all []*phrase
	var at lex.Terms
	lead, isNew := lex.Term{}, true
	for i, t := range group {
		// "The proximity of teeth and lesions to the canal" is one item.
		isInside := t.Is(lex.And, lex.Or) && !isNew && len(all) > 0 && all[len(all)-1].Has(lex.Nearness) &&
			!all[len(all)-1].Has(lex.Canal, lex.Pronoun) && group[i:].Has(lex.Canal)
		switch {
		case t.Sense == wordFor && len(all) == 1 && all[0].Has(lex.Teeth) && all[0].Only(lex.Teeth, lex.Preposition) &&
			isOfTeeth(group.At(i+1)):
			// "Position 21 was not assessed for crowns."
			at, all = all[0].All(lex.Teeth), nil
		case isInside, t.Is(lex.Filler, padding, copula, lex.Affirmation, lex.Negation, likewise):
		case t.Is(joiners...) && (!t.Is(lex.Opening) || !group.At(i+1).Is(lex.Teeth, lex.SideWord)) ||
			shapeLetter[t.Role] != 0:
			lead, isNew = t, true
		case t.Is(lex.Opening):
		case isNew || len(all) == 0:
			all, isNew = append(all, &phrase{Terms: lex.Terms{t}, lead: lead, borrowed: at}), false
		default:
			all[len(all)-1].Terms = append(all[len(all)-1].Terms, t)
		}
	}
	all = lex.Filter(all, func(p *phrase) bool { return !p.Only(lex.Pronoun, lex.Preposition, lex.ToothWord, toward) })
	all = joinPhrases(all, func(before, p *phrase) bool {
		// "Crowns were not assessed at 36."
		return p.Only(lex.Teeth, lex.SideWord, lex.Preposition) && (p.At(0).Is(lex.Preposition) || p.Has(lex.SideWord)) &&
			!p.lead.Is(listLeads...) && !p.lead.Is(lex.Stop) && !before.Has(lex.Teeth, lex.SideWord)
	})
	for i, p := range slices.Backward(all) {
		if i+1 < len(all) && !all[i+1].lead.Is(lex.Stop) && p.Only(lex.Noun, lex.Preposition) &&
			isOfTeeth(p.First(lex.Noun)) && isOfTeeth(all[i+1].First(lex.Noun)) {
			p.borrowed = all[i+1].whole().All(lex.Teeth)
		}
	}
	for i, p := range all {
		if i > 0 && p.Has(lex.Pronoun) && !p.Has(lex.Canal, lex.SideWord) && p.Has(running, lex.Nearness) {
			p.borrowed = all[i-1].All(lex.Canal, lex.SideWord)
		} else if i > 0 && p.Only(lex.Teeth, lex.Preposition) && p.First(lex.Teeth).Located && all[i-1].Has(lex.Noun) &&
			!p.lead.Is(lex.Stop) {
			p.borrowed = all[i-1].All(lex.Noun)
		}
		if p.Only(lex.Canal, lex.SideWord) && i+1 < len(all) && all[i+1].Has(lex.Pronoun) {
			continue
		}
		r.frontedSide, r.frontedJaw = "", ""
		a, err := r.setting(&phrase{Terms: anySide(p.whole())})
		if err != nil {
			return err
		}
		a.polarity, a.qualifier = lex.Unknown, string(why)
		said, err := r.item(p, a)
		if err != nil {
			return err
		}
		r.assertions = append(r.assertions, said...)
	}
	return nil
}

// anySide reads "either side" as both, as it is under a denial.
func anySide(ts lex.Terms) lex.Terms {
	for i := range ts {
		switch ts[i].Sense {
		case eitherSide:
			ts[i].Sense = lex.BothSides
		case eitherJaw:
			ts[i].Sense = lex.BothJaws
		}
	}
	return ts
}

func (r *strictReader) item(p *phrase, a assertion) ([]*assertion, error) {
	ts := p.whole()
	each := func(subjects ...lex.Sense) (said []*assertion) {
		for _, subject := range subjects {
			said = append(said, onEachSide(a, subject)...)
		}
		return said
	}
	named, structure := ts.All(lex.Noun, lex.Adjective), ts.First(lex.Structure).Label()
	switch finding := named.At(0); {
	case ts.Has(lex.Nearness) && ts.Has(lex.Canal, lex.Pronoun):
		return openNearness(ts, a), cmp.Or(r.uses(p, lex.Nearness, lex.Canal, toward, lex.Teeth, lex.ToothWord, lex.Noun,
			lex.SideWord), onlyLesions(named))
	case ts.Has(running, lex.Course, lex.Canal) && ts.Has(running, lex.Course):
		var said []*assertion
		for _, side := range lex.SidesOf(cmp.Or(a.side, lex.BothSides)) {
			for _, way := range []lex.Cue{lex.Lingual, lex.Buccal} {
				if !ts.Has(lex.Course) || ts.Means(way) {
					a.side = lex.Side(side)
					said = append(said, each(lex.Courses[way][side])...)
				}
			}
		}
		return said, r.uses(p, running, lex.Course, lex.Canal, lex.SideWord)
	case ts.Has(topic) && len(ts.All(topic)) == 1:
		open := ts.First(topic)
		if open.Sense == lex.Included && structure != "" {
			a.jaw = ""
			return each(structure), r.uses(p, topic, lex.Structure, lex.SideWord)
		}
		if open.Sense == lex.Distance {
			return each(open.Sense), r.uses(p, topic, lex.SideWord, lex.Teeth, toward, lex.Canal)
		} else if open.Measurement().Owners() != nil {
			return each(open.Sense), r.uses(p, topic, lex.SideWord, lex.Teeth)
		}
		return each(open.Sense), r.uses(p, topic, lex.SideWord)
	case structure == evidence.SinusesNotIncluded &&
		(len(named) == 0 || len(named) == 1 && named.Means(pathology, evidence.SinusPathology)):
		return each(evidence.SinusPathology), r.uses(p, lex.Structure, lex.Noun, lex.SideWord)
	case len(named) == 0 && a.teeth == nil && ts.Has(lex.ToothWord) && a.jaw != "" && a.side == "":
		a.teeth, a.jaw = lex.ToothName{Jaw: a.jaw}.Positions(), ""
		return each(lex.Present), r.uses(p, lex.ToothWord, lex.JawWord, lex.Structure)
	case len(named) == 0 && a.teeth != nil && !a.others:
		return each(lex.Present), r.uses(p, lex.Teeth, lex.JawWord, lex.Structure, lex.SideWord)
	case len(named) == 1 && finding.Sense == lex.Atrophy && a.jaw == "":
		return each(evidence.AtrophyMaxilla, evidence.AtrophyMandible, evidence.AtrophySevere), r.uses(p,
			lex.Noun, lex.SideWord)
	case len(named) == 1 && finding.Sense == lex.Atrophy:
		said, err := atrophyOf(a, a.jaw)
		return said, cmp.Or(err, r.uses(p, lex.Noun, lex.JawWord, lex.Structure, lex.SideWord))
	case len(named) == 1 && finding.Label() != "":
		return each(finding.Label()), r.uses(p, lex.Noun, lex.Adjective, lex.Teeth, lex.ToothWord, lex.SideWord)
	}
	return nil, fmt.Errorf("cannot tell what %q leaves open", p.Span().In(r.text))
}

func onlyLesions(named lex.Terms) error {
	if slices.ContainsFunc(named, func(t lex.Term) bool { return t.Sense != lex.Lesion }) {
		return errSeveral
	}
	return nil
}

func openNearness(ts lex.Terms, a assertion) []*assertion {
	isGeneral := !ts.Has(lex.Teeth, lex.ToothWord, lex.Noun)
	var said []*assertion
	if isGeneral {
		thirds := a
		thirds.teeth = lex.Filter([]evidence.FDI{38, 48}, func(p evidence.FDI) bool {
			return lex.Fits(a.side, lex.SideOf(p))
		})
		thirds.subject, thirds.side = evidence.ToothCloseToCanal, ""
		said = append(said, &thirds)
	}
	if isGeneral || ts.Has(lex.ToothWord) || ts.Has(lex.Teeth) && !ts.Has(lex.Noun) {
		said = append(said, onEachSide(a, evidence.ToothCloseToCanal)...)
	}
	if isGeneral || ts.Has(lex.Noun) {
		said = append(said, onEachSide(a, evidence.LesionCloseToCanal)...)
	}
	return said
}
