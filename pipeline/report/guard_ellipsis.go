package report

import (
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
)

var errAttachment = errors.New("cannot tell which teeth go with which finding")

// isStateOfTeeth reports whether a phrase runs "tooth 36 is present".
func (p *phrase) isStateOfTeeth() bool {
	return !p.has(predicates...) && (p.means(present) && p.has(teeth, toothWord, pronoun) || p.has(affirmation) && p.has(teeth, structure) && p.measures == nil ||
		p.means(present) && !p.has(places...) || p.holdsTeeth())
}

// holdsTeeth reports whether a phrase runs "the upper arch contains teeth 11-17".
func (p *phrase) holdsTeeth() bool {
	at := p.index(teeth)
	return at > 0 && p.at(at-1).sense == "has" && p.termList[:at].has(jawWord, structure, filler, toothWord) && p.measures == nil && !p.has(negation)
}

func (p *phrase) hasPredicate() bool { return p.has(predicates...) || p.isStateOfTeeth() }

// placeFirst reports whether a phrase runs "36 has a crown" rather than "a crown on 36".
func (p *phrase) placeFirst() bool {
	at := p.index(places...)
	return at >= 0 && !p.termList[:at].has(noun, adjective, extent, nearness, course, affirmation) && !p.termList[:at].has(measuring)
}

// fillIn gives each phrase the subject or the predicate that it shares with a neighbour. Earlier
// holds the last phrases of the sentence before. Where both neighbours could lend, the sentence fails.
func fillIn(all, earlier []*phrase) error {
	for i, p := range all {
		borrowNearness(all, i)
		p.echoes = i > 0 && p.at(0).is(likewise) && p.at(1).is(copula) && !p.isDenied() && !all[i-1].isDenied()
		if !p.hasPredicate() && p.has(teeth, structure, canal, sideWord, jawWord) && !p.lead.is(exception) && !p.borrowed.has(nearness) &&
			(!p.has(toothWord) || !p.isDenied()) {
			if err := borrowPredicate(all, i); err != nil {
				return err
			}
		}
	}
	for i := range all {
		if err := borrowSubject(all, i, earlier); err != nil {
			return err
		}
	}
	return nil
}

// borrowNearness completes "no tooth" in "no tooth or lesion lies close to the canal", and "nor does any lesion".
func borrowNearness(all []*phrase, i int) {
	p := all[i]
	if !p.only(toothWord, noun, negation, filler, copula, likewise) || p.has(noun) == p.has(toothWord) || p.has(noun) && !p.means(lesion) {
		return
	}
	var lender *phrase
	if i+1 < len(all) && all[i+1].lead.is(and, or) && !p.hasVerb() && all[i+1].first(toothWord, noun, teeth, nearness, canal).is(toothWord, noun) {
		lender = all[i+1]
	} else if i > 0 && p.isDenied() && all[i-1].isDenied() {
		lender = all[i-1]
	}
	if lender != nil && lender.whole().has(nearness) {
		p.borrowed = append(p.borrowed, lender.whole().all(nearness, toward, canal, sideWord, limited)...)
	}
}

// listEnd follows a list of phrases that hold only some roles, and returns the phrase that ends it.
func listEnd(all []*phrase, i int, isItem func(*phrase) bool) *phrase {
	for n := i + 1; n < len(all) && (all[n].lead.is(listLeads...) || all[n].lead.is(with) && n == i+1 && all[i].has(noun) && !all[i].isDenied()); n++ {
		if !isItem(all[n]) {
			if all[n].lead.is(andThen) && n == i+1 && (i == 0 || !isItem(all[i-1])) {
				return nil
			}
			return all[n]
		}
	}
	return nil
}

func borrowPredicate(all []*phrase, i int) error {
	p := all[i]
	kind := p.first(teeth, structure, canal, sideWord, jawWord).role
	isItem := func(q *phrase) bool { return !q.hasPredicate() && !q.hasVerb() && q.has(places...) }
	isEcho := p.has(likewise) || p.lead.sense == "nor" || p.has(negation) && (p.hasVerb() || i+1 == len(all) || !all[i+1].hasVerb())

	var left, right *phrase
	if i > 0 && !all[i-1].idle && (all[i-1].hasPredicate() || len(all[i-1].borrowed.all(predicates...)) > 0 || all[i-1].borrowed.means(present)) {
		b := all[i-1]
		continues := p.lead.is(listLeads...) && !p.hasVerb() && (!b.placeFirst() || b.leans) && b.has(teeth, structure, canal, sideWord, jawWord) &&
			(p.measures == nil || p.first(teeth, sideWord, measuring).is(teeth, sideWord))
		// "Tooth 37 lies close to the canal at 1 mm, and tooth 38 at 2 mm."
		continues = continues || p.lead.is(listLeads...) && !p.hasVerb() && p.at(0).is(teeth, sideWord) && p.has(teeth) && b.has(teeth) && b.placeFirst() &&
			(p.measures != nil && b.measures != nil || p.has(canal) && b.has(canal))
		// "…, and on the right, a lesion" starts afresh.
		continues = continues && (p.has(teeth) || i+1 == len(all) || !all[i+1].lead.is(comma) || !p.at(0).is(preposition) || all[i+1].has(sideWord))
		if continues || p.lead.is(colon) && b.has(tally) && !b.has(teeth) && !p.hasVerb() || isEcho && b.has(teeth, structure, canal, sideWord) && (b.hasPredicate() || b.leans) {
			left = b
		}
	}
	if end := listEnd(all, i, isItem); end != nil && !p.hasVerb() && end.placeFirst() && end.hasPredicate() && end.has(kind) && (!isEcho || left == nil) &&
		(!p.at(0).is(preposition) || !end.lead.is(comma)) {
		right = end
	}
	if left != nil && right != nil {
		if !p.lead.is(andThen) {
			return errAttachment
		}
		left = nil
	}

	lender := right
	if left != nil {
		lender, p.leans = left, true
	}
	if lender == nil {
		p.idle = p.measures == nil
		return nil
	}
	lent := lender.whole()
	if p.has(negation) && lent.has(negation) && (lender == left && !p.lead.is(or) || lender == right && right.has(negation)) {
		return errDenial
	}
	if left != nil && lent.has(noun) {
		lent = filter(lent, func(t term) bool { return !t.is(adjective) })
	}
	if p.has(negation) {
		// "…at least part of the sinuses, but not the condyles" denies them any part.
		for n, t := range lent {
			if t.is(extent) && t.sense != excluded {
				lent[n].sense = included
			}
		}
	}
	if !lent.has(nearness, course) {
		lent = filter(lent, func(t term) bool { return !t.is(canal, toward) })
	}
	p.borrowed = append(p.borrowed, lent.all(noun, adjective, extent, outside, nearness, course, affirmation, toward, undetermined)...)
	for _, r := range []role{canal, structure, negation} {
		if !p.whole().has(r) && (r != structure || !p.has(teeth)) {
			p.borrowed = append(p.borrowed, lent.all(r)...)
		}
	}
	return nil
}

// needs says what a phrase lacks: teeth, a structure or a canal.
func (p *phrase) needs() []role {
	ts := p.whole()
	var lacking []role
	isGeneral := ts.has(undetermined) || ts.has(toothWord) && !ts.has(pronoun) || ts.has(tally) && ts.first(tally).values[0] > 1 && !ts.has(pronoun)
	switch {
	case p.idle || ts.has(stock):
	case ts.has(extent, outside) || ts.means(pathology):
		lacking = []role{structure}
	case ts.has(course):
		lacking = []role{canal}
	case ts.has(nearness):
		if lacking = []role{canal}; !isGeneral && !ts.has(noun) {
			lacking = append(lacking, teeth)
		}
	case isGeneral, ts.means(edentulous) && ts.has(jawWord, structure):
	case slices.ContainsFunc(ts, isOfTeeth), p.isStateOfTeeth() && !ts.has(structure):
		lacking = []role{teeth}
	}
	return filter(lacking, func(r role) bool { return !ts.has(r) })
}

func isOfTeeth(t term) bool {
	return t.is(noun, adjective) && (t.sense.Kind() == evidence.ToothKind || t.sense == ridge || t.sense == edentulous || t.sense == absence)
}

// names returns where a phrase names a finding, as "a crown" or as "a crowned tooth", or -1.
func (p *phrase) names() int {
	if at := p.index(adjective); !p.has(noun) && p.at(at+1).is(toothWord) {
		return at
	}
	return p.index(noun)
}

func borrowSubject(all []*phrase, i int, earlier []*phrase) error {
	p := all[i]
	isItem := func(q *phrase) bool {
		return q.names() >= 0 && !q.has(teeth, sideWord, undetermined, limited, pronoun) && !q.termList[q.names():].has(copula, affirmation)
	}
	var right *phrase
	if end := listEnd(all, i, isItem); end != nil && isItem(p) && (!p.lead.is(with) || narrows(all[:i], end)) && end.names() >= 0 && !end.placeFirst() && p.isDenied() == end.isDenied() &&
		(!end.has(negation) || end.index(negation) > end.names()) && !end.termList[:end.names()].has(copula, affirmation) {
		right = end
	}
	if right != nil && p.first(noun).isLesion() && right.first(noun).isLesion() && right.index(sideWord) > right.index(noun) && p.measures == nil {
		p.borrowed = append(p.borrowed, right.all(sideWord)...)
	}
	if right != nil {
		p.borrowed = append(p.borrowed, right.all(limited)...)
		if right.has(undetermined) && isOfTeeth(p.at(p.names())) {
			p.borrowed = append(p.borrowed, right.all(undetermined, sideWord)...)
		}
	}
	lacking := p.needs()
	if len(lacking) == 0 {
		return nil
	}

	left := p.antecedent(all[:i], earlier)
	if right != nil && right.has(teeth) && isOfTeeth(right.first(noun)) {
		if left != nil && (left.placeFirst() || left.leans) && !p.lead.is(andThen, stop, with) {
			return errAttachment
		}
		p.borrowed = append(p.borrowed, right.all(teeth, sideWord)...)
		return nil
	}
	if left == nil {
		return nil
	}
	lent := left.whole()
	p.leans = true
	for _, r := range lacking {
		switch {
		case r == teeth && p.has(nearness) && lent.first(noun).isLesion() && !left.placeFirst() && !left.leans:
			p.borrowed = append(p.borrowed, term{role: noun, sense: lesion})
			if !p.has(sideWord) {
				p.borrowed = append(p.borrowed, lent.all(sideWord)...)
			}
		case r == teeth:
			p.borrowed = append(p.borrowed, subjectTeeth(all[:i], left, p.means(many, both) && p.has(pronoun))...)
		default:
			if p.borrowed = append(p.borrowed, lent.all(r)...); !p.whole().has(sideWord) {
				p.borrowed = append(p.borrowed, lent.all(sideWord)...)
			}
		}
	}
	return checkPronoun(p)
}

// narrows reports whether the list after "with" ends at some of the teeth before it, as in
// "14 and 17 are missing, with an implant and a crown at 14", or has none before it.
func narrows(before []*phrase, end *phrase) bool {
	if len(before) == 0 {
		return true
	}
	wider := before[len(before)-1].whole().first(teeth).teeth
	return wider == nil || !slices.ContainsFunc(end.first(teeth).teeth, func(p evidence.FDI) bool { return !slices.Contains(wider, p) })
}

// subjectTeeth are those of a phrase, and of the phrases before it that share its predicate.
// "Each" takes in a whole list, as in "implants at 24 (8 mm long) and 26 (9 mm long), each with a crown".
func subjectTeeth(before []*phrase, p *phrase, each bool) termList {
	own := p.whole().all(teeth)
	for i := slices.Index(before, p); each && len(own) > 0 && i > 0 && before[i].leans && before[i].has(teeth) && !before[i].hasPredicate(); i-- {
		own[0].teeth = slices.Concat(before[i-1].first(teeth).teeth, own[0].teeth)
	}
	for i := slices.Index(before, p) - 1; i >= 0 && len(own) > 0 && p.placeFirst(); i-- {
		if b := before[i]; b.hasPredicate() || b.leans || b.idle || !b.has(teeth) || b.measures != nil {
			break
		}
		own = append(termList{}, own...)
		own[0].teeth = slices.Concat(before[i].first(teeth).teeth, own[0].teeth)
	}
	return own
}

// antecedent returns the phrase whose subject this one may take, or nil.
func (p *phrase) antecedent(before, earlier []*phrase) *phrase {
	refers := p.has(pronoun) || p.has(affirmation) && p.hasVerb() && p.measures != nil
	// A phrase of figures alone changes no subject.
	for n := len(before) - 1; n >= 0 && before[n].isMeasure(canal); n-- {
		refers, before = refers || n == 0 && before[n].has(pronoun), before[:n]
	}
	for n := len(earlier) - 1; n >= 0 && earlier[n].isMeasure(); n-- {
		earlier = earlier[:n]
	}
	if pronoun := p.first(pronoun).sense; len(before) == 0 && (pronoun == both || pronoun == many) {
		pair := term{role: teeth}
		for _, e := range earlier {
			pair.teeth = append(pair.teeth, filter(e.first(teeth).teeth, func(p evidence.FDI) bool { return !slices.Contains(pair.teeth, p) })...)
		}
		if pronoun == both && len(pair.teeth) == 2 || len(pair.teeth) > 1 && len(filter(earlier, (*phrase).hasPredicate)) == 1 {
			return &phrase{termList: termList{pair}}
		}
	}
	if len(before) == 0 || len(before) == 1 && before[0].idle && !before[0].has(places...) {
		// A new sentence refers back by a pronoun, or by "the implant", and only if there is one thing to refer to.
		for i, e := range earlier {
			if i > 0 && e.has(teeth) && !slices.Equal(e.first(teeth).teeth, earlier[0].whole().first(teeth).teeth) {
				return nil
			}
			refers = refers || p.has(noun) && (e.whole().means(p.first(noun).sense) || p.means(ridge)) && !p.isDenied()
		}
		if !refers || len(earlier) == 0 {
			return nil
		}
		return earlier[len(earlier)-1]
	}
	b := before[len(before)-1]
	opensWithVerb := p.first(copula, noun, adjective, affirmation).is(copula) && !p.has(affirmation)
	switch {
	case refers, b.idle, !p.has(noun), p.lead.is(with, colon, opening), opensWithVerb:
		return b
	case p.isDenied():
		if b.leans && p.lead.is(or, comma) || b.placeFirst() && b.has(teeth) && !p.hasVerb() && p.lead.is(listLeads...) {
			return b
		}
	case p.lead.is(listLeads...) || p.means(ridge) || b.whole().means(p.first(noun).sense):
		return b
	}
	return nil
}

func checkPronoun(p *phrase) error {
	n := len(p.borrowed.first(teeth).teeth)
	for _, t := range p.all(pronoun) {
		if at := p.borrowed.index(teeth); n == 2 && (t.sense == former || t.sense == latter) {
			pair := p.borrowed[at].teeth
			if p.borrowed[at].teeth = pair[:1]; t.sense == latter {
				p.borrowed[at].teeth = pair[1:]
			}
		} else if t.sense == former || t.sense == latter && n != 1 || n > 0 && (t.sense == one && n != 1 && p.first(pronoun).sense == one || t.sense == both && n != 2 && !p.lead.is(and) || t.sense == many && n == 1) {
			return errors.New("cannot tell which teeth a pronoun means")
		}
	}
	return nil
}
