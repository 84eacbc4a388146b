package guard

import (
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

var errAttachment = errors.New("cannot tell which teeth go with which finding")

// isStateOfTeeth reports whether a phrase runs "tooth 36 is present".
func (p *phrase) isStateOfTeeth() bool {
	return !p.Has(predicates...) &&
		(p.Means(lex.Present) && p.Has(lex.Teeth, lex.ToothWord, lex.Pronoun) ||
			p.Has(lex.Affirmation) && p.Has(lex.Teeth, lex.Structure) && p.measures == nil ||
			p.Means(lex.Present) && !p.Has(places...) || p.holdsTeeth())
}

// holdsTeeth reports whether a phrase runs "the upper arch contains teeth 11-17".
func (p *phrase) holdsTeeth() bool {
	at := p.Index(lex.Teeth)
	return at > 0 && p.At(at-1).Sense == wordHas &&
		p.Terms[:at].Has(lex.JawWord, lex.Structure, lex.Filler, lex.ToothWord) && p.measures == nil && !p.Has(lex.Negation)
}

func (p *phrase) hasPredicate() bool { return p.Has(predicates...) || p.isStateOfTeeth() }

// placeFirst reports whether a phrase runs "36 has a crown" rather than "a crown on 36".
func (p *phrase) placeFirst() bool {
	at := p.Index(places...)
	return at >= 0 && !p.Terms[:at].Has(lex.Noun, lex.Adjective, lex.Extent, lex.Nearness, lex.Course, lex.Affirmation) &&
		!p.Terms[:at].Has(measuring)
}

// fillIn gives each phrase the subject or the predicate that it shares with a neighbour. Earlier
// holds the phrases of the sentence before. It fails if either neighbour could be meant.
func fillIn(all, earlier []*phrase) error {
	for i, p := range all {
		borrowNearness(all, i)
		p.echoes = i > 0 && p.At(0).Is(likewise) && p.At(1).Is(copula) && !p.isDenied() && !all[i-1].isDenied()
		if !p.hasPredicate() && p.Has(lex.Teeth, lex.Structure, lex.Canal, lex.SideWord, lex.JawWord) &&
			!p.lead.Is(lex.Exception) && !p.borrowed.Has(lex.Nearness) &&
			(!p.Has(lex.ToothWord) || !p.isDenied()) {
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
	if !p.Only(lex.ToothWord, lex.Noun, lex.Negation, lex.Filler, copula, likewise) ||
		p.Has(lex.Noun) == p.Has(lex.ToothWord) || p.Has(lex.Noun) && !p.Means(lex.Lesion) {
		return
	}
	var lender *phrase
	if i+1 < len(all) && all[i+1].lead.Is(lex.And, lex.Or) && !p.hasVerb() &&
		all[i+1].First(lex.ToothWord, lex.Noun, lex.Teeth, lex.Nearness, lex.Canal).Is(lex.ToothWord, lex.Noun) {
		lender = all[i+1]
	} else if i > 0 && p.isDenied() && all[i-1].isDenied() {
		lender = all[i-1]
	}
	if lender != nil && lender.whole().Has(lex.Nearness) {
		p.borrowed = append(p.borrowed, lender.whole().All(lex.Nearness, toward, lex.Canal, lex.SideWord, limited)...)
	}
}

// listEnd returns the first phrase that follows phrase i in a list and is not a plain item of it, or nil.
func listEnd(all []*phrase, i int, isItem func(*phrase) bool) *phrase {
	for n := i + 1; n < len(all) &&
		(all[n].lead.Is(listLeads...) || all[n].lead.Is(lex.With) && n == i+1 && all[i].Has(lex.Noun) &&
			!all[i].isDenied()); n++ {
		if !isItem(all[n]) {
			if all[n].lead.Is(andThen) && n == i+1 && (i == 0 || !isItem(all[i-1])) {
				return nil
			}
			return all[n]
		}
	}
	return nil
}

// borrowPredicate completes a phrase that only names a place, as "and at 46" does in
// "a crown at 36 and at 46".
func borrowPredicate(all []*phrase, i int) error {
	p := all[i]
	kind := p.First(lex.Teeth, lex.Structure, lex.Canal, lex.SideWord, lex.JawWord).Role
	isItem := func(q *phrase) bool { return !q.hasPredicate() && !q.hasVerb() && q.Has(places...) }
	isEcho := p.Has(likewise) || p.lead.Sense == wordNor ||
		p.Has(lex.Negation) && (p.hasVerb() || i+1 == len(all) || !all[i+1].hasVerb())

	var left, right *phrase
	if i > 0 && !all[i-1].idle &&
		(all[i-1].hasPredicate() || len(all[i-1].borrowed.All(predicates...)) > 0 || all[i-1].borrowed.Means(lex.Present)) {
		b := all[i-1]
		continues := p.lead.Is(listLeads...) && !p.hasVerb() && (!b.placeFirst() || b.leans) &&
			b.Has(lex.Teeth, lex.Structure, lex.Canal, lex.SideWord, lex.JawWord) &&
			(p.measures == nil || p.First(lex.Teeth, lex.SideWord, measuring).Is(lex.Teeth, lex.SideWord))
		// "Tooth 37 lies close to the canal at 1 mm, and tooth 38 at 2 mm."
		continues = continues || p.lead.Is(listLeads...) && !p.hasVerb() && p.At(0).Is(lex.Teeth, lex.SideWord) &&
			p.Has(lex.Teeth) && b.Has(lex.Teeth) && b.placeFirst() &&
			(p.measures != nil && b.measures != nil || p.Has(lex.Canal) && b.Has(lex.Canal))
		// "…, and on the right, a lesion" starts afresh.
		continues = continues &&
			(p.Has(lex.Teeth) || i+1 == len(all) || !all[i+1].lead.Is(lex.Comma) || !p.At(0).Is(lex.Preposition) ||
				all[i+1].Has(lex.SideWord))
		if continues || p.lead.Is(lex.Colon) && b.Has(tally) && !b.Has(lex.Teeth) && !p.hasVerb() ||
			isEcho && b.Has(lex.Teeth, lex.Structure, lex.Canal, lex.SideWord) && (b.hasPredicate() || b.leans) {
			left = b
		}
	}
	if end := listEnd(all, i, isItem); end != nil && !p.hasVerb() && end.placeFirst() && end.hasPredicate() &&
		end.Has(kind) && (!isEcho || left == nil) &&
		(!p.At(0).Is(lex.Preposition) || !end.lead.Is(lex.Comma)) {
		right = end
	}
	if left != nil && right != nil {
		if !p.lead.Is(andThen) {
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
	if p.Has(lex.Negation) && lent.Has(lex.Negation) &&
		(lender == left && !p.lead.Is(lex.Or) || lender == right && right.Has(lex.Negation)) {
		return errDenial
	}
	if left != nil && lent.Has(lex.Noun) {
		lent = lex.Filter(lent, func(t lex.Term) bool { return !t.Is(lex.Adjective) })
	}
	if p.Has(lex.Negation) {
		// "…at least part of the sinuses, but not the condyles" denies them any part.
		for n, t := range lent {
			if t.Is(lex.Extent) && t.Sense != lex.Excluded {
				lent[n].Sense = lex.Included
			}
		}
	}
	if !lent.Has(lex.Nearness, lex.Course) {
		lent = lex.Filter(lent, func(t lex.Term) bool { return !t.Is(lex.Canal, toward) })
	}
	p.borrowed = append(p.borrowed, lent.All(lex.Noun, lex.Adjective, lex.Extent, outside, lex.Nearness, lex.Course,
		lex.Affirmation, toward, undetermined)...)
	for _, r := range []lex.Role{lex.Canal, lex.Structure, lex.Negation} {
		if !p.whole().Has(r) && (r != lex.Structure || !p.Has(lex.Teeth)) {
			p.borrowed = append(p.borrowed, lent.All(r)...)
		}
	}
	return nil
}

// needs says what a phrase lacks: teeth, a structure or a canal.
func (p *phrase) needs() []lex.Role {
	ts := p.whole()
	var lacking []lex.Role
	isGeneral := ts.Has(undetermined) || ts.Has(lex.ToothWord) && !ts.Has(lex.Pronoun) ||
		ts.Has(tally) && ts.First(tally).Values[0] > 1 && !ts.Has(lex.Pronoun)
	switch {
	case p.idle || ts.Has(stock):
	case ts.Has(lex.Extent, outside) || ts.Means(pathology):
		lacking = []lex.Role{lex.Structure}
	case ts.Has(lex.Course):
		lacking = []lex.Role{lex.Canal}
	case ts.Has(lex.Nearness):
		if lacking = []lex.Role{lex.Canal}; !isGeneral && !ts.Has(lex.Noun) {
			lacking = append(lacking, lex.Teeth)
		}
	case isGeneral, ts.Means(lex.Edentulous) && ts.Has(lex.JawWord, lex.Structure):
	case slices.ContainsFunc(ts, isOfTeeth), p.isStateOfTeeth() && !ts.Has(lex.Structure):
		lacking = []lex.Role{lex.Teeth}
	}
	return lex.Filter(lacking, func(r lex.Role) bool { return !ts.Has(r) })
}

func isOfTeeth(t lex.Term) bool {
	return t.Is(lex.Noun, lex.Adjective) &&
		(t.Label().Kind() == evidence.ToothKind || t.Sense == lex.Ridge || t.Sense == lex.Edentulous ||
			t.Sense == lex.Absence || t.Sense == lex.ApicalLesion)
}

// names returns where a phrase names a finding, as "a crown" or as "a crowned tooth", or -1.
func (p *phrase) names() int {
	if at := p.Index(lex.Adjective); !p.Has(lex.Noun) && p.At(at+1).Is(lex.ToothWord) {
		return at
	}
	return p.Index(lex.Noun)
}

// borrowSubject completes a phrase that names no place, as "and has a crown" does in
// "36 is carious and has a crown".
func borrowSubject(all []*phrase, i int, earlier []*phrase) error {
	p := all[i]
	isItem := func(q *phrase) bool {
		return q.names() >= 0 && !q.Has(lex.Teeth, lex.SideWord, undetermined, limited, lex.Pronoun) &&
			!q.Terms[q.names():].Has(copula, lex.Affirmation)
	}
	var right *phrase
	if end := listEnd(all, i, isItem); end != nil && isItem(p) && (!p.lead.Is(lex.With) || narrows(all[:i], end)) &&
		end.names() >= 0 && !end.placeFirst() && p.isDenied() == end.isDenied() &&
		(!end.Has(lex.Negation) || end.Index(lex.Negation) > end.names()) &&
		!end.Terms[:end.names()].Has(copula, lex.Affirmation) {
		right = end
	}
	if right != nil && p.First(lex.Noun).IsLesion() && right.First(lex.Noun).IsLesion() &&
		right.Index(lex.SideWord) > right.Index(lex.Noun) && p.measures == nil {
		p.borrowed = append(p.borrowed, right.All(lex.SideWord)...)
	}
	if right != nil {
		p.borrowed = append(p.borrowed, right.All(limited)...)
		if right.Has(undetermined) && isOfTeeth(p.At(p.names())) {
			p.borrowed = append(p.borrowed, right.All(undetermined, lex.SideWord)...)
		}
	}
	lacking := p.needs()
	if len(lacking) == 0 {
		return nil
	}

	left := p.antecedent(all[:i], earlier)
	if right != nil && right.Has(lex.Teeth) && isOfTeeth(right.First(lex.Noun)) {
		if left != nil && (left.placeFirst() || left.leans) && !p.lead.Is(andThen, lex.Stop, lex.With) {
			return errAttachment
		}
		p.borrowed = append(p.borrowed, right.All(lex.Teeth, lex.SideWord)...)
		return nil
	}
	if left == nil {
		return nil
	}
	lent := left.whole()
	p.leans = true
	for _, r := range lacking {
		switch {
		case r == lex.Teeth && p.Has(lex.Nearness) && lent.First(lex.Noun).IsLesion() && !left.placeFirst() && !left.leans:
			p.borrowed = append(p.borrowed, lex.Term{Role: lex.Noun, Sense: lex.Lesion})
			if !p.Has(lex.SideWord) {
				p.borrowed = append(p.borrowed, lent.All(lex.SideWord)...)
			}
		case r == lex.Teeth:
			p.borrowed = append(p.borrowed,
				subjectTeeth(all[:i], left, p.Means(many, both, lex.BothSides, lex.BothJaws) && p.Has(lex.Pronoun))...)
		default:
			if p.borrowed = append(p.borrowed, lent.All(r)...); !p.whole().Has(lex.SideWord) {
				p.borrowed = append(p.borrowed, lent.All(lex.SideWord)...)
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
	wider := before[len(before)-1].whole().First(lex.Teeth).Teeth
	return wider == nil || !slices.ContainsFunc(end.First(lex.Teeth).Teeth, func(p evidence.FDI) bool {
		return !slices.Contains(wider, p)
	})
}

// subjectTeeth are those of a phrase, and of the phrases before it that share its predicate.
// "Each" takes in a whole list, as in "implants at 24 (8 mm long) and 26 (9 mm long), each with a crown".
func subjectTeeth(before []*phrase, p *phrase, each bool) lex.Terms {
	own := p.whole().All(lex.Teeth)
	for i := slices.Index(before, p); each && len(own) > 0 && i > 0 && before[i].leans && before[i].Has(lex.Teeth) &&
		!before[i].hasPredicate(); i-- {
		own[0].Teeth = slices.Concat(before[i-1].First(lex.Teeth).Teeth, own[0].Teeth)
	}
	for i := slices.Index(before, p) - 1; i >= 0 && len(own) > 0 && p.placeFirst(); i-- {
		if b := before[i]; b.hasPredicate() || b.leans || b.idle || !b.Has(lex.Teeth) || b.measures != nil {
			break
		}
		own = append(lex.Terms{}, own...)
		own[0].Teeth = slices.Concat(before[i].First(lex.Teeth).Teeth, own[0].Teeth)
	}
	return own
}

// antecedent returns the phrase whose subject this one may take, or nil.
func (p *phrase) antecedent(before, earlier []*phrase) *phrase {
	refers := p.Has(lex.Pronoun) || p.Has(lex.Affirmation) && p.hasVerb() && p.measures != nil
	// A phrase of figures alone changes no subject.
	for n := len(before) - 1; n >= 0 && before[n].isMeasure(lex.Canal); n-- {
		refers, before = refers || n == 0 && before[n].Has(lex.Pronoun), before[:n]
	}
	for n := len(earlier) - 1; n >= 0 && earlier[n].isMeasure(); n-- {
		earlier = earlier[:n]
	}
	if pronoun := p.First(lex.Pronoun).Sense; len(before) == 0 && (pronoun == both || pronoun == many) {
		pair := lex.Term{Role: lex.Teeth}
		for _, e := range earlier {
			pair.Teeth = append(pair.Teeth, lex.Filter(e.First(lex.Teeth).Teeth, func(p evidence.FDI) bool {
				return !slices.Contains(pair.Teeth, p)
			})...)
		}
		if pronoun == both && len(pair.Teeth) == 2 ||
			len(pair.Teeth) > 1 && len(lex.Filter(earlier, (*phrase).hasPredicate)) == 1 {
			return &phrase{Terms: lex.Terms{pair}}
		}
	}
	if len(before) == 0 || len(before) == 1 && before[0].idle && !before[0].Has(places...) {
		// A new sentence refers back by a pronoun, or by "the implant", and only if there is one thing to refer to.
		for i, e := range earlier {
			if i > 0 && e.Has(lex.Teeth) && !slices.Equal(e.First(lex.Teeth).Teeth, earlier[0].whole().First(lex.Teeth).Teeth) {
				return nil
			}
			refers = refers || p.Has(lex.Noun) &&
				(e.whole().Means(p.First(lex.Noun).Sense) || p.Means(lex.Ridge)) && !p.isDenied()
		}
		if !refers || len(earlier) == 0 {
			return nil
		}
		return earlier[len(earlier)-1]
	}
	b := before[len(before)-1]
	opensWithVerb := p.First(copula, lex.Noun, lex.Adjective, lex.Affirmation).Is(copula) && !p.Has(lex.Affirmation)
	switch {
	case refers, b.idle, !p.Has(lex.Noun), p.lead.Is(lex.With, lex.Colon, lex.Opening), opensWithVerb:
		return b
	case p.isDenied():
		if b.leans && p.lead.Is(lex.Or, lex.Comma) ||
			b.placeFirst() && b.Has(lex.Teeth) && !p.hasVerb() && p.lead.Is(listLeads...) {
			return b
		}
	case p.lead.Is(listLeads...) || p.Means(lex.Ridge) || b.whole().Means(p.First(lex.Noun).Sense):
		return b
	}
	return nil
}

// checkPronoun fails if a pronoun does not fit the number of teeth that it stands for.
// It narrows a pair of teeth to "the former" or "the latter".
func checkPronoun(p *phrase) error {
	n := len(p.borrowed.First(lex.Teeth).Teeth)
	for _, t := range p.All(lex.Pronoun) {
		if at := p.borrowed.Index(lex.Teeth); n == 2 && (t.Sense == former || t.Sense == latter) {
			pair := p.borrowed[at].Teeth
			if p.borrowed[at].Teeth = pair[:1]; t.Sense == latter {
				p.borrowed[at].Teeth = pair[1:]
			}
		} else if t.Sense == former || t.Sense == latter && n != 1 ||
			n > 0 && (t.Sense == one && n != 1 && p.First(lex.Pronoun).Sense == one ||
				t.Sense == both && n != 2 && !p.lead.Is(lex.And) || t.Sense == many && n == 1) {
			return errors.New("cannot tell which teeth a pronoun means")
		}
	}
	return nil
}
