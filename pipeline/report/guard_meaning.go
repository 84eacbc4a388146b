package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"dentinel/pipeline/evidence"
)

// An assertion is what a phrase says of one label.
type assertion struct {
	polarity  polarityKind
	label     evidence.Label
	teeth     []evidence.FDI // in the order written
	side      evidence.Side
	jaw       evidence.Label
	count     int    // of findings with no tooth
	qualifier string // a reason, or "where assessed"
	measures  []measure
	presumed  bool // only referred to, as in "the ridge at 36": its measures are stated, but not it
	isNoun    bool
	others    bool // it is said of the jaw's remaining teeth
	sentence  int
}

// A strictReader gives one section's sentences their meaning, or fails.
type strictReader struct {
	style      *Style
	text       string
	lastReason string
	jaw        evidence.Label // the section's, if it has one
	assertions []*assertion
	totals     []*assertion // "four implants", to be checked at the end
	sentence   int
	earlier    []*phrase
	last       []*assertion // what the last phrase said

	// These hold to the end of a sentence.
	frontedSide, frontedJaw evidence.Label
	pairs                   bool // it says "respectively"
	hasFigures              bool
	named                   []evidence.Label // the last phrase's measurements
}

func (r *strictReader) findings(ts termList) error {
	for i := range ts {
		if err := r.number(ts, i); err != nil {
			return err
		}
	}
	all, err := phrasesOf(ts)
	if err != nil {
		return err
	}
	r.frontedSide, r.frontedJaw, r.pairs, r.hasFigures, r.named = "", "", ts.has(respectively), ts.has(figure), nil
	if err = cmp.Or(spreadDenials(all), fillIn(all, r.earlier)); err != nil {
		return err
	}
	for i, p := range all {
		if p.lead.is(because) && !p.has(stock) && (i == 0 || !all[i-1].has(stock) || !p.only(pronoun, filler)) {
			return errors.New("gives a cause that the record does not")
		}
		if p.idle {
			err = r.front(p, all[i+1:])
		} else {
			err = r.phrase(p, all[:i])
		}
		if err != nil {
			return err
		}
	}
	r.earlier = all
	return nil
}

// number gives teeth that are named in words their numbers.
func (r *strictReader) number(ts termList, i int) error {
	t := &ts[i]
	if !t.is(teeth) || t.teeth != nil {
		return nil
	}
	if t.sense == whole && ts.at(i-1).is(negation) {
		return errDenial
	}
	name := t.name
	name.jaw = cmp.Or(name.jaw, jawIn(neighbours(ts, i)), jawIn(ts[:i]), r.jaw)
	numbered := ts.at(i + 2)
	switch {
	case ts.at(i+1).is(opening, comma) && numbered.isNumbered() && t.sense == "":
		// "The third molar (48)": the number must fit the name.
		if slices.ContainsFunc(numbered.teeth, func(p evidence.FDI) bool { return !slices.Contains(name.positions(), p) }) {
			return errors.New("a tooth's name and its number disagree")
		}
		t.teeth = numbered.teeth
	case name.jaw == "" || t.sense == "" && name.side == "" && !name.plural:
		return fmt.Errorf("cannot tell which teeth %q means", t.in(r.text))
	default:
		t.teeth = name.positions()
	}
	return nil
}

// front notes a phrase such as "In the mandible," or "Tooth 48," which only sets the scene.
func (r *strictReader) front(p *phrase, following []*phrase) error {
	if len(following) == 0 || !p.only(teeth, toothWord, sideWord, jawWord, structure, canal, preposition, filler) ||
		p.has(places...) && jawIn(p.termList) == "" && !following[0].borrowed.has(places...) {
		return fmt.Errorf("nothing is said of %q", p.span().in(r.text))
	}
	if !p.has(teeth, canal) {
		r.frontedSide, r.frontedJaw = cmp.Or(p.first(sideWord).sense, r.frontedSide), cmp.Or(jawIn(p.termList), r.frontedJaw)
	} else if p.has(teeth) && !following[0].borrowed.has(teeth) {
		return errAttachment
	}
	return nil
}

// uses fails on the first term whose role the kind of phrase has no use for.
func (r *strictReader) uses(p *phrase, roles ...role) error {
	roles = append(roles, filler, copula, preposition, pronoun, affirmation)
	if p.measures != nil {
		roles = append(roles, measuring, respectively)
	}
	if slices.ContainsFunc(p.measures, func(m measure) bool { return m.name == evidence.DistanceMM }) {
		roles = append(roles, canal, toward)
	}
	if p.leans || p.echoes || p.borrowed.has(nearness) {
		roles = append(roles, likewise)
	}
	for _, t := range p.whole() {
		if !t.is(roles...) {
			return fmt.Errorf("cannot account for %q here", t.in(r.text))
		}
	}
	return nil
}

func (r *strictReader) phrase(p *phrase, before []*phrase) error {
	ts := p.whole()
	base, err := r.setting(p)
	if err != nil {
		return err
	}
	var said []*assertion
	switch {
	case ts.has(stock) && !p.lead.is(exception):
		for _, t := range ts.all(stock) {
			said = append(said, &assertion{polarity: polarityPositive, label: t.sense})
		}
		err = r.uses(p, stock)
	case p.lead.is(exception):
		said, err = r.exception(p, base)
	case ts.has(extent, outside) || ts.has(structure) && ts.has(affirmation) && !ts.has(predicates...) && !ts.has(teeth, toothWord):
		said, err = r.coverage(p, base)
	case ts.has(course):
		said, err = r.course(p, base)
	case ts.has(noun, adjective, nearness) || p.holdsTeeth() || ts.has(affirmation) && p.measures == nil || ts.means(present) || ts.has(toothWord) && ts.has(negation):
		said, err = r.labels(p, base)
	case p.measures != nil:
		err = r.uses(p, teeth, sideWord, jawWord, structure, tally)
		if ts.has(tally) && (ts.first(tally).values[0] != 1 || len(base.teeth) != 1) {
			err = errAttachment
		}
		if ts.has(structure) && ts.first(structure).sense != evidence.MaxillaNotIncluded {
			err = errFigures
		}
	default:
		err = r.uses(p)
		if ts.has(pronoun, copula, affirmation) && !slices.ContainsFunc(before, func(p *phrase) bool { return p.has(stock) }) || len(before) == 0 || !p.lead.is(comma, because, closing) {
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
	a := assertion{polarity: polarityPositive, teeth: ts.first(teeth).teeth, others: ts.means(others), sentence: r.sentence}
	a.jaw, a.qualifier = cmp.Or(jawIn(ts), r.frontedJaw), string(ts.first(limited).sense)
	side := cmp.Or(ts.first(sideWord).sense, r.frontedSide)
	if ts.has(negation) {
		a.polarity = polarityNegative
	}
	differs := func(r role) bool {
		return slices.ContainsFunc(ts.all(r), func(t term) bool {
			return !slices.Equal(t.teeth, a.teeth) && r == teeth || r != teeth && t.sense != ts.first(r).sense
		})
	}
	switch {
	case len(ts.all(negation)) > 1, ts.has(negation) && (p.measures != nil && !ts.has(extent) || ts.has(tally) || ts.means(whole, others) || p.means(many) && p.has(pronoun) && !p.has(copula)):
		return a, errDenial
	case differs(teeth), differs(sideWord), differs(structure), len(ts.all(tally)) > 1, len(sorted(a.teeth)) < len(a.teeth):
		return a, errAttachment
	case p.has(teeth) && slices.ContainsFunc(p.termList[p.index(teeth):], func(t term) bool { return t.is(pronoun) && t.sense == one }) && !p.has(predicates...) && p.measures == nil,
		p.means(former, latter) && !p.leans:
		return a, errAttachment
	case (side == either || a.jaw == either || ts.first(jawWord).sense == either) && a.polarity == polarityPositive:
		return a, errors.New(`"or" leaves open which is meant`)
	case len(a.teeth) == 1 && p.placeFirst() && p.first(copula).sense == many && p.hasPredicate() && !p.has(noun) && !p.lead.is(and, andThen, or):
		return a, errAttachment
	}
	if side == either {
		side = both
	}
	if a.jaw == either {
		a.jaw = both
	}
	if a.side = evidence.Side(side); a.teeth != nil {
		order := ts.first(sideWord).name.side
		isOrdered := !ts.has(respectively) || order == "" || len(a.teeth) == 2 && sideOf(a.teeth[0]) == order
		if side != "" && cmp.Or(commonOf(a.teeth, sideOf), both) != side || !isOrdered {
			return a, errors.New("a tooth is put on the wrong side")
		}
		if a.side = ""; a.jaw == both && commonOf(a.teeth, jawOf) == "" {
			a.jaw = ""
		}
	}
	return a, nil
}

// onEachSide copies an assertion for each side that it names.
func onEachSide(a assertion, label evidence.Label) []*assertion {
	var said []*assertion
	for _, side := range sidesOf(evidence.Label(a.side)) {
		each := a
		each.label, each.side = label, side
		said = append(said, &each)
	}
	return said
}

// exception reads the end of "all teeth are present except 38".
func (r *strictReader) exception(p *phrase, a assertion) ([]*assertion, error) {
	opposite := map[evidence.Label]evidence.Label{present: evidence.Missing, evidence.Missing: present}
	if len(r.last) != 1 || r.last[0].sentence != r.sentence || r.last[0].polarity != polarityPositive || opposite[r.last[0].label] == "" || a.teeth == nil {
		return nil, errAttachment
	}
	rule := r.last[0]
	rest := filter(rule.teeth, func(p evidence.FDI) bool { return !slices.Contains(a.teeth, p) })
	if len(rest) == 0 || len(rest)+len(a.teeth) != len(rule.teeth) {
		return nil, errAttachment
	}
	rule.teeth, a.label = rest, opposite[rule.label]
	return []*assertion{&a}, r.uses(p, teeth)
}

func (r *strictReader) coverage(p *phrase, a assertion) ([]*assertion, error) {
	ts := p.whole()
	if err := r.uses(p, structure, extent, outside, negation, sideWord, likewise); err != nil {
		return nil, err
	}
	amounts := filter(ts.all(extent, outside), func(t term) bool { return t.sense != included })
	amount := cmp.Or(amounts.at(0).sense, included)
	isDenied := a.polarity == polarityNegative
	switch {
	case len(amounts) > 1 && (!ts.means(excluded, outOfView) || !amounts.only(outside) && len(amounts.all(extent)) > 1 || ts.means(partly, onlyPartly, atLeastPartly, whole, uncut)),
		isDenied && amount != included, ts.means(excluded, outOfView) && ts.means(included), !ts.has(structure):
		return nil, errors.New("cannot tell how much of what is included")
	case isDenied || amount == outOfView:
		amount = excluded
	}
	a.jaw, a.polarity = "", polarityNegative
	label := ts.first(structure).sense
	if label == evidence.MaxillaNotIncluded {
		switch amount {
		case included, whole:
			return append(onEachSide(a, label), onEachSide(a, evidence.MaxillaPartiallyIncluded)...), nil
		case partly, onlyPartly:
			a.polarity = polarityPositive
			fallthrough
		case uncut:
			return onEachSide(a, evidence.MaxillaPartiallyIncluded), nil
		}
	}
	switch amount {
	case excluded:
		a.polarity = polarityPositive
	case included, whole, onlyPartly, uncut:
		return nil, errors.New("says how much of a structure is included, which the record does not")
	}
	if a.side == both {
		a.side = ""
	}
	return onEachSide(a, label), nil
}

func (r *strictReader) course(p *phrase, a assertion) ([]*assertion, error) {
	ts := p.whole()
	if a.side == "" && ts.first(canal).name.plural {
		a.side = both
	}
	if len(ts.all(course)) > 1 || !ts.has(canal) || a.side == "" {
		return nil, errors.New("cannot tell which canal runs which course")
	}
	said := onEachSide(a, "")
	for _, each := range said {
		each.label = courses[ts.first(course).sense][each.side]
	}
	if ts.at(ts.index(course)+1).is(tally) && ts.first(tally).values[0] == 1 {
		return said, r.uses(p, canal, course, running, sideWord, negation, jawWord, tally)
	}
	return said, r.uses(p, canal, course, running, sideWord, negation, jawWord)
}
