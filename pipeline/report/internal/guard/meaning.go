package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// An assertion is what a phrase says of one subject.
type assertion struct {
	polarity lex.Polarity
	// subject is most often a label. It can also be the presence of teeth, a stock phrase, the
	// resolution, or a measurement or a region that was not assessed.
	subject   lex.Sense
	teeth     []evidence.FDI // in the order written
	side      lex.Side
	jaw       lex.Jaw
	count     int    // of findings with no tooth
	qualifier string // a reason, "where assessed", "to be checked", or how a lesion appears
	measures  []measure
	details   []detail
	presumed  bool // only its measures are stated, as in "the ridge at 36 is 5 mm high"
	isNoun    bool
	others    bool // it is said of the jaw's remaining teeth
	sentence  int
}

// label returns the subject if that is a label, or else "".
func (a *assertion) label() evidence.Label { return lex.As[evidence.Label](a.subject) }

func (a *assertion) qualify(with lex.Cue) {
	a.qualifier = strings.TrimSpace(a.qualifier + " " + string(with))
}

// A strictReader turns the sentences of one section into assertions. It fails where it would have to guess.
type strictReader struct {
	style      *Style
	text       string
	lastReason reason
	jaw        lex.Jaw // the section's, if it has one
	assertions []*assertion
	totals     []*assertion // "four implants", to be checked at the end
	sentence   int
	earlier    []*phrase
	last       []*assertion // what the last phrase said

	// These hold to the end of a sentence.
	frontedSide lex.Side
	frontedJaw  lex.Jaw
	pairs       bool // the sentence says "respectively"
	hasFigures  bool
	named       []lex.Measurement // the last phrase's measurements
}

// findings reads a clause that is not a limitation.
func (r *strictReader) findings(ts lex.Terms) error {
	for i := range ts {
		if err := r.number(ts, i); err != nil {
			return err
		}
	}
	all, err := phrasesOf(ts)
	if err != nil {
		return err
	}
	r.frontedSide, r.frontedJaw, r.pairs, r.hasFigures, r.named = "", "", ts.Has(respectively), ts.Has(lex.Figure), nil
	if err = cmp.Or(spreadDenials(all), fillIn(all, r.earlier)); err != nil {
		return err
	}
	for i, p := range all {
		if p.lead.Is(because) && !p.Has(stock) && (i == 0 || !all[i-1].Has(stock) || !p.Only(lex.Pronoun, lex.Filler)) {
			return errors.New("gives a cause that the record does not")
		}
		if p.idle {
			err = r.front(p, all[i+1:])
		} else {
			err = r.phrase(p, all[:i])
		}
		if err = cmp.Or(err, r.describe(p)); err != nil {
			return err
		}
	}
	r.earlier = all
	return nil
}

// number gives teeth that are named in words their numbers.
func (r *strictReader) number(ts lex.Terms, i int) error {
	t := &ts[i]
	if !t.Is(lex.Teeth) || t.Teeth != nil {
		return nil
	}
	if t.Sense == lex.Whole && ts.At(i-1).Is(lex.Negation) {
		return errDenial
	}
	name := t.Name
	name.Jaw = cmp.Or(name.Jaw, lex.JawIn(lex.Neighbours(ts, i)), lex.JawIn(ts[:i]), r.jaw)
	numbered := ts.At(i + 2)
	switch {
	case ts.At(i+1).Is(lex.Opening, lex.Comma) && numbered.IsNumbered() && t.Sense == nil:
		// "The third molar (48)": the number must fit the name.
		if slices.ContainsFunc(numbered.Teeth, func(p evidence.FDI) bool { return !slices.Contains(name.Positions(), p) }) {
			return errors.New("a tooth's name and its number disagree")
		}
		t.Teeth = numbered.Teeth
	case name.Jaw == "" || t.Sense == nil && name.Side == "" && !name.Plural:
		return fmt.Errorf("cannot tell which teeth %q means", t.In(r.text))
	default:
		t.Teeth = name.Positions()
	}
	return nil
}

// front notes a phrase such as "In the mandible," or "Tooth 48," which only gives the place of what follows.
func (r *strictReader) front(p *phrase, following []*phrase) error {
	if len(following) == 0 ||
		!p.Only(lex.Teeth, lex.ToothWord, lex.SideWord, lex.JawWord, lex.Structure, lex.Canal, lex.Preposition, lex.Filler) ||
		p.Has(places...) && lex.JawIn(p.Terms) == "" && !following[0].borrowed.Has(places...) {
		return fmt.Errorf("nothing is said of %q", p.Span().In(r.text))
	}
	if !p.Has(lex.Teeth, lex.Canal) {
		r.frontedSide, r.frontedJaw = cmp.Or(p.First(lex.SideWord).Side(), r.frontedSide),
			cmp.Or(lex.JawIn(p.Terms), r.frontedJaw)
	} else if p.Has(lex.Teeth) && !following[0].borrowed.Has(lex.Teeth) {
		return errAttachment
	}
	return nil
}

// uses fails on the first term whose role is neither given nor allowed in every phrase.
func (r *strictReader) uses(p *phrase, roles ...lex.Role) error {
	roles = append(roles, lex.Filler, copula, lex.Preposition, lex.Pronoun, lex.Affirmation)
	if p.measures != nil {
		roles = append(roles, measuring, respectively)
	}
	if slices.ContainsFunc(p.measures, func(m measure) bool { return m.name == lex.Distance }) {
		roles = append(roles, lex.Canal, toward)
	}
	if p.leans || p.echoes || p.borrowed.Has(lex.Nearness) {
		roles = append(roles, likewise)
	}
	for _, t := range p.whole() {
		if !t.Is(roles...) {
			return fmt.Errorf("cannot account for %q here", t.In(r.text))
		}
	}
	return nil
}

// phrase decides what kind of phrase this is, and reads it and its figures.
func (r *strictReader) phrase(p *phrase, before []*phrase) error {
	ts := p.whole()
	base, err := r.setting(p)
	if err != nil {
		return err
	}
	var said []*assertion
	switch {
	case ts.Has(stock) && !p.lead.Is(lex.Exception):
		for _, t := range ts.All(stock) {
			said = append(said, &assertion{polarity: lex.Positive, subject: t.Sense})
		}
		err = r.uses(p, stock)
	case p.lead.Is(lex.Exception):
		said, err = r.exception(p, base)
	case ts.Has(lex.Extent, outside) || ts.Has(lex.Structure) && ts.Has(lex.Affirmation) && !ts.Has(predicates...) &&
		!ts.Has(lex.Teeth, lex.ToothWord):
		said, err = r.coverage(p, base)
	case ts.Has(lex.Course):
		said, err = r.course(p, base)
	case ts.Has(lex.Noun, lex.Adjective, lex.Nearness) || p.holdsTeeth() || ts.Has(lex.Affirmation) &&
		p.measures == nil || ts.Means(lex.Present) || ts.Has(lex.ToothWord) && ts.Has(lex.Negation):
		said, err = r.labels(p, base)
	case p.measures != nil:
		err = r.uses(p, lex.Teeth, lex.SideWord, lex.JawWord, lex.Structure, tally)
		if ts.Has(tally) && (ts.First(tally).Values[0] != 1 || len(base.teeth) != 1) {
			err = errAttachment
		}
		if ts.Has(lex.Structure) && ts.First(lex.Structure).Sense != evidence.MaxillaNotIncluded {
			err = errFigures
		}
	default:
		err = r.uses(p)
		if ts.Has(lex.Pronoun, copula, lex.Affirmation) && !slices.ContainsFunc(before,
			func(p *phrase) bool { return p.Has(stock) }) || len(before) == 0 || !p.lead.Is(lex.Comma, because, lex.Closing) {
			err = cmp.Or(err, errors.New("a phrase says nothing"))
		}
	}
	if err != nil {
		return err
	}
	for _, a := range said {
		a.sentence = r.sentence
	}
	r.assertions = append(r.assertions, said...)
	if len(said) > 0 {
		r.last = said
	}
	return r.measure(p, base, said)
}

// setting reads a phrase's place and polarity.
func (r *strictReader) setting(p *phrase) (assertion, error) {
	ts := p.whole()
	a := assertion{
		polarity: lex.Positive, teeth: ts.First(lex.Teeth).Teeth, others: ts.Means(others), sentence: r.sentence,
	}
	a.jaw = cmp.Or(lex.JawIn(ts), r.frontedJaw)
	for _, limit := range []lex.Cue{whereAssessed, toBeChecked} {
		if ts.Means(limit) {
			a.qualify(limit)
		}
	}
	side := cmp.Or(ts.First(lex.SideWord).Side(), r.frontedSide)
	if ts.Has(lex.Negation) {
		a.polarity = lex.Negative
	}
	differs := func(r lex.Role) bool {
		return slices.ContainsFunc(ts.All(r), func(t lex.Term) bool {
			return !slices.Equal(t.Teeth, a.teeth) && r == lex.Teeth || r != lex.Teeth && t.Sense != ts.First(r).Sense
		})
	}
	switch {
	case len(ts.All(lex.Negation)) > 1,
		ts.Has(lex.Negation) &&
			(p.measures != nil && !ts.Has(lex.Extent) || ts.Has(tally) || ts.Means(lex.Whole, others) ||
				p.Means(many) && p.Has(lex.Pronoun) && !p.Has(copula)):
		return a, errDenial
	case differs(lex.Teeth), differs(lex.SideWord), differs(lex.Structure), len(ts.All(tally)) > 1,
		len(lex.Sorted(a.teeth)) < len(a.teeth):
		return a, errAttachment
	case p.Has(lex.Teeth) && slices.ContainsFunc(p.Terms[p.Index(lex.Teeth):],
		func(t lex.Term) bool { return t.Is(lex.Pronoun) && t.Sense == one }) && !p.Has(predicates...) && p.measures == nil,
		p.Means(former, latter) && !p.leans:
		return a, errAttachment
	case (side == eitherSide || a.jaw == eitherJaw || ts.First(lex.JawWord).Jaw() == eitherJaw) &&
		a.polarity == lex.Positive:
		return a, errors.New(`"or" leaves open which is meant`)
	case len(a.teeth) == 1 && p.placeFirst() && p.First(copula).Sense == many && p.hasPredicate() && !p.Has(lex.Noun) &&
		!p.lead.Is(lex.And, andThen, lex.Or):
		return a, errAttachment
	}
	if side == eitherSide {
		side = lex.BothSides
	}
	if a.jaw == eitherJaw {
		a.jaw = lex.BothJaws
	}
	if a.side = side; a.teeth != nil {
		order := ts.First(lex.SideWord).Name.Side
		isOrdered := !ts.Has(respectively) || order == "" || len(a.teeth) == 2 && lex.SideOf(a.teeth[0]) == order
		if side != "" && cmp.Or(lex.CommonOf(a.teeth, lex.SideOf), lex.BothSides) != side || !isOrdered {
			return a, errors.New("a tooth is put on the wrong side")
		}
		if a.side = ""; a.jaw == lex.BothJaws && lex.CommonOf(a.teeth, lex.JawOf) == "" {
			a.jaw = ""
		}
	}
	return a, nil
}

// onEachSide copies an assertion for each side that it names.
func onEachSide(a assertion, subject lex.Sense) []*assertion {
	var said []*assertion
	for _, side := range lex.SidesOf(a.side) {
		each := a
		each.subject, each.side = subject, lex.Side(side)
		said = append(said, &each)
	}
	return said
}

// exception reads the end of "all teeth are present except 38".
func (r *strictReader) exception(p *phrase, a assertion) ([]*assertion, error) {
	opposite := map[lex.Sense]lex.Sense{lex.Present: evidence.Missing, evidence.Missing: lex.Present}
	if len(r.last) != 1 || r.last[0].sentence != r.sentence || r.last[0].polarity != lex.Positive ||
		opposite[r.last[0].subject] == nil || a.teeth == nil {
		return nil, errAttachment
	}
	rule := r.last[0]
	rest := lex.Filter(rule.teeth, func(p evidence.FDI) bool { return !slices.Contains(a.teeth, p) })
	if len(rest) == 0 || len(rest)+len(a.teeth) != len(rule.teeth) {
		return nil, errAttachment
	}
	rule.teeth, a.subject = rest, opposite[rule.subject]
	return []*assertion{&a}, r.uses(p, lex.Teeth)
}

// coverage reads how much of the maxilla, the sinuses or the condyles the scan holds.
func (r *strictReader) coverage(p *phrase, a assertion) ([]*assertion, error) {
	ts := p.whole()
	if err := r.uses(p, lex.Structure, lex.Extent, outside, lex.Negation, lex.SideWord, likewise); err != nil {
		return nil, err
	}
	amounts := lex.Filter(ts.All(lex.Extent, outside), func(t lex.Term) bool { return t.Sense != lex.Included })
	amount := cmp.Or[lex.Sense](amounts.At(0).Sense, lex.Included)
	isDenied := a.polarity == lex.Negative
	switch {
	case len(amounts) > 1 &&
		(!ts.Means(lex.Excluded, outOfView) || !amounts.Only(outside) && len(amounts.All(lex.Extent)) > 1 ||
			ts.Means(lex.Partly, onlyPartly, atLeastPartly, lex.Whole, uncut)),
		isDenied && amount != lex.Included, ts.Means(lex.Excluded, outOfView) && ts.Means(lex.Included),
		!ts.Has(lex.Structure):
		return nil, errors.New("cannot tell how much of what is included")
	case isDenied || amount == outOfView:
		amount = lex.Excluded
	}
	a.jaw, a.polarity = "", lex.Negative
	label := ts.First(lex.Structure).Label()
	if label == evidence.MaxillaNotIncluded {
		switch amount {
		case lex.Included, lex.Whole:
			return append(onEachSide(a, label), onEachSide(a, evidence.MaxillaPartiallyIncluded)...), nil
		case lex.Partly, onlyPartly:
			a.polarity = lex.Positive
			fallthrough
		case uncut:
			return onEachSide(a, evidence.MaxillaPartiallyIncluded), nil
		}
	}
	switch amount {
	case lex.Excluded:
		a.polarity = lex.Positive
	case lex.Included, lex.Whole, onlyPartly, uncut:
		return nil, errors.New("says how much of a structure is included, which the record does not")
	}
	if a.side == lex.BothSides {
		a.side = ""
	}
	return onEachSide(a, label), nil
}

// course reads "the left canal runs a lingual course".
func (r *strictReader) course(p *phrase, a assertion) ([]*assertion, error) {
	ts := p.whole()
	if a.side == "" && ts.First(lex.Canal).Name.Plural {
		a.side = lex.BothSides
	}
	if len(ts.All(lex.Course)) > 1 || !ts.Has(lex.Canal) || a.side == "" {
		return nil, errors.New("cannot tell which canal runs which course")
	}
	said := onEachSide(a, nil)
	for _, each := range said {
		each.subject = lex.Courses[ts.First(lex.Course).Sense][evidence.Side(each.side)]
	}
	if ts.At(ts.Index(lex.Course)+1).Is(tally) && ts.First(tally).Values[0] == 1 {
		return said, r.uses(p, lex.Canal, lex.Course, running, lex.SideWord, lex.Negation, lex.JawWord, tally)
	}
	return said, r.uses(p, lex.Canal, lex.Course, running, lex.SideWord, lex.Negation, lex.JawWord)
}
