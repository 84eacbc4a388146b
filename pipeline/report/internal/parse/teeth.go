package parse

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// isLandmark reports whether the teeth at k only locate something else: "distal to 35", "in contact with 47".
func (f *fragment) isLandmark(k int) bool {
	for k--; k >= 0 && f.At(k).Is(lex.ToothWord, lex.Filler, lex.Preposition, lex.UnknownWord); k-- {
	}
	return f.At(k).Is(landmark, lex.Nearness) || f.At(k).Is(otherFinding) && f.Terms[:k].Has(lex.Teeth)
}

// teethIndexes lists where a fragment names teeth that it speaks of.
func (f *fragment) teethIndexes() []int {
	var at []int
	for k, t := range f.Terms {
		if t.Is(lex.Teeth) && !f.isLandmark(k) {
			at = append(at, k)
		}
	}
	return at
}

// teethFirst reports whether a fragment runs "36 has a crown" rather than "a crown on 36".
func (f *fragment) teethFirst() bool {
	return f.First(lex.Teeth, lex.Noun, lex.Adjective, otherFinding, lex.Nearness).Is(lex.Teeth)
}

// isBare reports whether a fragment adds teeth to a list and says nothing of its own.
func (f *fragment) isBare() bool {
	k := f.Index(lex.Teeth, region)
	return k >= 0 && f.lead != lex.Exception && f.Terms[:k].Only(lex.Preposition, lex.ToothWord, lex.Filler, lex.SideWord,
		lex.JawWord, lex.Course, lex.Pronoun, degree) &&
		!f.Has(lex.Noun, lex.Adjective, otherFinding, lex.Nearness, verb, lex.Affirmation, lex.Extent, denial, lex.Negation,
			lex.Canal, unjudged, normality)
}

// placesOf finds the teeth or regions of which the finding at k in fragment i speaks.
func (c *clause) placesOf(i, k int) lex.Terms {
	f := c.fragments[i]
	if own, ok := f.ownTeeth(k); ok {
		// In "a crown on the implant at 36 and on tooth 35" the list goes on for the crown alone.
		if own > k && f.Terms[:k].Has(lex.Noun) && f.At(k-1).Is(lex.Preposition) && i+1 < len(c.fragments) &&
			c.fragments[i+1].Has(lex.ToothWord) {
			return lex.Terms{f.At(own)}
		} else if own > k {
			return append(lex.Terms{f.At(own)}, c.bare(i, 1)...)
		}
		if i+1 < len(c.fragments) && c.spells(c.fragments[i+1].Terms[:1], "as") {
			return append(lex.Terms{f.At(own)}, c.bare(i, 1)...)
		}
		return append(c.bare(i, -1), f.At(own))
	}
	if f.Has(region) {
		return append(f.All(region), c.bare(i, 1)...)
	}

	left, right := -1, -1
	for n, other := range c.fragments {
		switch has := other.teethIndexes() != nil || other.Has(region) || other.Has(lex.Teeth) &&
			other.Has(lex.Canal, lex.Nearness) && !c.terms[:c.terms.Index(lex.Nearness)+1].Has(lex.Teeth); {
		case has && n < i:
			left = n
		case has && n > i && right < 0:
			right = n
		}
	}
	leansLeft := left >= 0 &&
		(c.fragments[left].teethFirst() || f.At(k).Is(lex.Adjective, lex.Nearness, lex.Figure) || f.Has(lex.Pronoun, verb) ||
			c.spells(f.Terms, "without") ||
			slices.ContainsFunc(c.fragments[left+1:i+1], func(f *fragment) bool {
				return f.lead == lex.With || f.lead == lex.Or && f.stand[0].denied
			}))
	switch {
	case right >= 0 && !leansLeft &&
		(c.fragments[right].isBare() || !c.fragments[right].teethFirst() && !f.Has(degree, lex.JawWord, lex.Structure)):
		return append(lex.Terms{c.fragments[right].First(lex.Teeth, region)}, c.bare(right, 1)...)
	case left >= 0 && (leansLeft || !f.stand[k].denied):
		places := lex.Terms{c.fragments[left].First(lex.Teeth, region)}
		if c.fragments[left].teethFirst() && !c.fragments[left].First(lex.Teeth).Located {
			places = append(c.bare(left, -1), places...)
		}
		if listed := places[len(places)-1].Teeth; len(listed) > 1 && c.spells(f.Terms, "latter") {
			return lex.Terms{{Role: lex.Teeth, Teeth: listed[len(listed)-1:]}}
		} else if len(listed) > 1 && c.spells(f.Terms, "former") {
			return lex.Terms{{Role: lex.Teeth, Teeth: listed[:1]}}
		}
		return places
	case c.topic.Is(lex.Teeth) && !c.terms.Has(lex.Teeth):
		return lex.Terms{c.topic}
	case c.subject.Is(lex.Teeth) && c.previous.Has(lex.Teeth, lex.Pronoun) && c.refersBack(i, k):
		return lex.Terms{c.subject}
	}
	return nil
}

// refersBack reports whether a clause with no teeth is about those of the clause before.
func (c *clause) refersBack(i, k int) bool {
	f := c.fragments[i]
	return !c.terms.Has(lex.Teeth) &&
		(c.terms.Has(lex.Pronoun) || c.spells(c.terms, "tooth element") || c.continues && !f.stand[k].denied ||
			!f.stand[k].denied && (f.Means(apical, lex.ApicalLesion) || f.At(k).Is(lex.Nearness)) && len(c.subject.Teeth) == 1)
}

func (f *fragment) ownTeeth(k int) (int, bool) {
	before, after := -1, -1
	for _, n := range f.teethIndexes() {
		if n < k {
			before = n
		} else if after < 0 {
			after = n
		}
	}
	switch {
	case after >= 0 && (before < 0 || !f.teethFirst() || f.At(k).Is(lex.Adjective) &&
		nextMeaningful(f.Terms, k) == after && !f.At(after).Located && f.Terms[before:k].Has(lex.Nearness)):
		return after, true
	case before >= 0:
		return before, true
	}
	// A lesion "between 34 and 35" belongs to neither, but a bridge does.
	n := f.Index(lex.Teeth)
	return n, n >= 0 && (f.At(k).Sense == evidence.ProsthesisRelated && f.Means(between) ||
		f.At(k).Is(lex.Adjective) && nextMeaningful(f.Terms, k) == n)
}

// bare collects the teeth of the fragments that continue a list, after fragment i or before it.
func (c *clause) bare(i, step int) lex.Terms {
	var places lex.Terms
	for n := i + step; n >= 0 && n < len(c.fragments) && c.fragments[n].isBare(); n += step {
		f := c.fragments[n]
		// Teeth between two statements belong to the next, if that starts with teeth and follows "and".
		isNext := n+1 < len(c.fragments) && c.fragments[n+1].teethFirst() && c.fragments[n+1].lead == lex.And &&
			!c.fragments[n+1].isBare() && !f.First(lex.Teeth).Located
		if !f.Has(lex.Teeth) && c.fragments[i].Has(lex.Teeth) || step > 0 && (isNext || f.lead == lex.With) ||
			step < 0 && n > 0 && !c.fragments[n-1].teethFirst() && !isNext {
			break
		}
		f.used, places = true, append(places, f.First(lex.Teeth, region))
	}
	return places
}

// positionsOf reads "34-37" as a range or as two teeth. That depends on what is said of them, and on
// whether the report writes lists with hyphens.
func (c *clause) positionsOf(t lex.Term, said lex.Sense) []evidence.FDI {
	crossesMidline := slices.ContainsFunc(t.Through, func(p evidence.FDI) bool {
		return p.Side() != t.Through[0].Side()
	}) &&
		slices.ContainsFunc(t.Through, func(p evidence.FDI) bool {
			return p.FromMidline() == 1 && !slices.Contains(t.Teeth, p)
		})
	isFront := !slices.ContainsFunc(t.Through, func(p evidence.FDI) bool { return p.FromMidline() > 3 })
	switch {
	case said == evidence.ProsthesisRelated || said == lex.Present && !c.notation.hyphenLists:
	case c.notation.hyphenLists, crossesMidline && (said != evidence.Missing || !isFront):
		return t.Teeth
	}
	return lex.Sorted(slices.Concat(t.Teeth, t.Through))
}

// exceptions returns the fragment that limits fragment i, as in "all teeth are present except 38".
func (c *clause) exceptions(i int) (int, []evidence.FDI) {
	for n := i + 1; n < len(c.fragments) && n <= i+2; n++ {
		if f := c.fragments[n]; f.lead == lex.Exception && f.Has(lex.Teeth) {
			var excepted []evidence.FDI
			for _, t := range append(lex.Terms{f.First(lex.Teeth)}, c.bare(n, 1)...) {
				excepted = append(excepted, c.positionsOf(t, evidence.Missing)...)
			}
			return n, excepted
		}
	}
	return 0, nil
}

// sayOfTeeth states a label, or that teeth are present, at some places. A region gives one statement, which names no
// tooth.
func (c *clause) sayOfTeeth(i int, s stand, said lex.Sense, places lex.Terms) {
	n, excepted := c.exceptions(i)
	label := lex.As[evidence.Label](said)
	if said == lex.Present {
		label, s.denied = evidence.Missing, !s.denied
	}
	for _, place := range places {
		if place.Is(region) {
			c.say(i, s, Item{Label: label, Side: evidence.Side(lex.CommonOf(place.Teeth, lex.SideOf)), Among: place.Teeth})
			continue
		}
		for _, tooth := range c.positionsOf(place, said) {
			if !slices.Contains(excepted, tooth) {
				c.say(i, s, Item{Label: label, Tooth: tooth})
			}
		}
	}
	if excepted != nil && (label == evidence.Missing || s.denied) && !c.fragments[n].Has(lex.Noun, lex.Adjective) {
		for _, tooth := range excepted {
			c.say(n, stand{denied: !s.denied}, Item{Label: label, Tooth: tooth})
		}
	}
	for _, f := range c.fragments {
		f.used = f.used || c.fragments[i].used && f.isBare() && slices.ContainsFunc(places, func(t lex.Term) bool {
			return t.Span == f.First(lex.Teeth, region).Span
		})
	}
}

// states reads a fragment that says of some teeth only that they are there, not there or out of view.
func (c *clause) states(i int) {
	f := c.fragments[i]
	at := f.teethIndexes()
	k := f.Index(lex.Affirmation, lex.Extent, unjudged)
	if at == nil || f.Has(lex.Noun, lex.Adjective, lex.Nearness, lex.Canal, lex.Course) || f.lead == lex.Exception ||
		f.stand[at[0]].ignored {
		return
	}
	if k < 0 {
		if f.Means(lex.Present) {
			c.sayOfTeeth(i, f.stand[at[0]], lex.Present, lex.Terms{f.At(at[0])})
		}
		return
	}
	s := f.stand[len(f.stand)-1]
	subject := f.At(at[0])
	switch {
	case f.Has(unjudged) || f.Means(lex.Excluded) || s.denied && (f.Has(scanWord) || f.Means(lex.Included)):
		s = stand{reason: lex.Pick(f.Has(unjudged) && !c.terms.Has(scanWord), unassessable, lex.OutOfView)}
	case f.Has(otherFinding), f.Has(lex.Negation) && at[0] < f.Index(lex.Negation),
		subject.Located && f.Terms[:at[0]].Has(lex.UnknownWord, lex.Structure),
		s.denied && f.Terms[k:].Has(lex.UnknownWord):
		return
	}
	c.sayOfTeeth(i, s, lex.Present, c.placesOf(i, k))
}

// toothFinding states one of the labels that belong to a position.
func (c *clause) toothFinding(i, k int, labels ...evidence.Label) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	places := c.placesOf(i, k)
	for _, label := range labels {
		if places != nil {
			c.sayOfTeeth(i, s, label, places)
			continue
		}
		name := lex.ToothName{Jaw: cmp.Or(lex.JawIn(f.Terms), c.jaw), Side: f.First(lex.SideWord).Side()}
		item := Item{Label: label, Side: evidence.Side(lex.CommonOf(name.Positions(), lex.SideOf))}
		if name.Jaw != "" && name.Jaw != lex.BothJaws && (s.denied || f.Has(lex.JawWord, lex.Structure)) {
			item.Among = name.Positions()
		}
		// "The lesion" or "the extraction" with no tooth only refers to something.
		if s.polarity() != lex.Positive || label != evidence.Missing || f.Has(lex.ToothWord) {
			c.say(i, s, item)
			c.sayOfTeeth(i, s, label, nil) // for its exceptions
		}
	}
}

// edentulism reads a toothless jaw, quadrant or stretch. Only where all of it is toothless are its teeth known.
func (c *clause) edentulism(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	isTotal := f.At(k).Sense == lex.Edentulous && !f.Means(lex.Partly) && !f.Has(lex.UnknownWord)
	if n := f.Index(lex.Teeth); n >= 0 && f.isLandmark(n) {
		ends, gap := f.At(n).Teeth, lex.Term{Role: lex.Teeth}
		for _, end := range ends {
			if f.Means(distal) && !end.ThirdMolar() {
				gap.Teeth = append(gap.Teeth, lex.Along(end+1, end+evidence.FDI(8-end.FromMidline()))...)
			}
		}
		if len(ends) == 2 && f.Means(between) {
			gap.Teeth = lex.Filter(lex.Along(ends[0], ends[1]), func(p evidence.FDI) bool { return !slices.Contains(ends, p) })
		}
		c.sayOfTeeth(i, s, evidence.Missing, lex.Terms{gap})
		return
	}
	var places lex.Terms
	if f.Has(lex.Teeth, region) || i+1 < len(c.fragments) && c.fragments[i+1].isBare() ||
		i > 0 && c.fragments[i-1].isBare() || c.topic.Is(lex.Teeth) {
		places = c.placesOf(i, k)
	} else if c.section.Has(region) {
		places = c.section.All(region)
	} else if jaw := cmp.Or(lex.JawIn(f.Terms), lex.JawIn(c.terms), c.jaw); jaw != "" && f.At(k).Sense == lex.Edentulous {
		if i+1 < len(c.fragments) && c.fragments[i+1].Only(lex.Structure, lex.JawWord, lex.Preposition, lex.Filler) {
			jaw = lex.Joined(jaw, cmp.Or(lex.JawIn(c.fragments[i+1].Terms), jaw))
		}
		places = lex.Terms{{Role: region, Teeth: lex.ToothName{Jaw: jaw, Side: f.First(lex.SideWord).Side()}.Positions()}}
		isTotal = isTotal && !f.Has(lex.SideWord)
	}
	for n := range places {
		if places[n].Is(region) && isTotal && places[n].Name.Places == "" && !s.denied {
			places[n].Role = lex.Teeth
		}
	}
	c.sayOfTeeth(i, s, evidence.Missing, lex.Filter(places, func(t lex.Term) bool {
		return t.Is(lex.Teeth) || f.At(k).Sense == lex.Edentulous && !s.denied
	}))
}
