package report

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
)

// isLandmark reports whether the teeth at k only locate something else: "distal to 35", "in contact with 47".
func (f *fragment) isLandmark(k int) bool {
	for k--; k >= 0 && f.at(k).is(toothWord, filler, preposition, unknown); k-- {
	}
	return f.at(k).is(landmark, nearness) || f.at(k).is(otherFinding) && f.termList[:k].has(teeth)
}

// teethIndexes lists where a fragment names teeth that it speaks of.
func (f *fragment) teethIndexes() []int {
	var at []int
	for k, t := range f.termList {
		if t.is(teeth) && !f.isLandmark(k) {
			at = append(at, k)
		}
	}
	return at
}

// teethFirst reports whether a fragment runs "36 has a crown" rather than "a crown on 36".
func (f *fragment) teethFirst() bool {
	return f.first(teeth, noun, adjective, otherFinding, nearness).is(teeth)
}

// isBare reports whether a fragment adds teeth to a list and says nothing of its own.
func (f *fragment) isBare() bool {
	k := f.index(teeth, region)
	return k >= 0 && f.lead != exception && f.termList[:k].only(preposition, toothWord, filler, sideWord, jawWord, course, pronoun, degree) &&
		!f.has(noun, adjective, otherFinding, nearness, verb, affirmation, extent, denial, negation, canal, unjudged, normality)
}

// placesOf finds the teeth or regions of which the finding at k in fragment i speaks.
func (c *clause) placesOf(i, k int) termList {
	f := c.fragments[i]
	if own, ok := f.ownTeeth(k); ok {
		// In "a crown on the implant at 36 and on tooth 35" the list goes on for the crown alone.
		if own > k && f.termList[:k].has(noun) && f.at(k-1).is(preposition) && i+1 < len(c.fragments) && c.fragments[i+1].has(toothWord) {
			return termList{f.at(own)}
		} else if own > k {
			return append(termList{f.at(own)}, c.bare(i, 1)...)
		}
		if i+1 < len(c.fragments) && c.spells(c.fragments[i+1].termList[:1], "as") {
			return append(termList{f.at(own)}, c.bare(i, 1)...)
		}
		return append(c.bare(i, -1), f.at(own))
	}
	if f.has(region) {
		return append(f.all(region), c.bare(i, 1)...)
	}

	left, right := -1, -1
	for n, other := range c.fragments {
		switch has := other.teethIndexes() != nil || other.has(region) || other.has(teeth) && other.has(canal, nearness) && !c.terms[:c.terms.index(nearness)+1].has(teeth); {
		case has && n < i:
			left = n
		case has && n > i && right < 0:
			right = n
		}
	}
	leansLeft := left >= 0 && (c.fragments[left].teethFirst() || f.at(k).is(adjective, nearness, figure) || f.has(pronoun, verb) || c.spells(f.termList, "without") ||
		slices.ContainsFunc(c.fragments[left+1:i+1], func(f *fragment) bool { return f.lead == with || f.lead == or && f.stand[0].denied }))
	switch {
	case right >= 0 && !leansLeft && (c.fragments[right].isBare() || !c.fragments[right].teethFirst() && !f.has(degree, jawWord, structure)):
		return append(termList{c.fragments[right].first(teeth, region)}, c.bare(right, 1)...)
	case left >= 0 && (leansLeft || !f.stand[k].denied):
		places := termList{c.fragments[left].first(teeth, region)}
		if c.fragments[left].teethFirst() && !c.fragments[left].first(teeth).located {
			places = append(c.bare(left, -1), places...)
		}
		if listed := places[len(places)-1].teeth; len(listed) > 1 && c.spells(f.termList, "latter") {
			return termList{{role: teeth, teeth: listed[len(listed)-1:]}}
		} else if len(listed) > 1 && c.spells(f.termList, "former") {
			return termList{{role: teeth, teeth: listed[:1]}}
		}
		return places
	case c.topic.is(teeth) && !c.terms.has(teeth):
		return termList{c.topic}
	case c.subject.is(teeth) && c.previous.has(teeth, pronoun) && c.refersBack(i, k):
		return termList{c.subject}
	}
	return nil
}

// refersBack reports whether a clause with no teeth goes on about those of the last one.
func (c *clause) refersBack(i, k int) bool {
	f := c.fragments[i]
	return !c.terms.has(teeth) && (c.terms.has(pronoun) || c.spells(c.terms, "tooth element") || c.continues && !f.stand[k].denied ||
		!f.stand[k].denied && (f.means(apical, apicalLesion) || f.at(k).is(nearness)) && len(c.subject.teeth) == 1)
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
	case after >= 0 && (before < 0 || !f.teethFirst() || f.at(k).is(adjective) && nextMeaningful(f.termList, k) == after && !f.at(after).located && f.termList[before:k].has(nearness)):
		return after, true
	case before >= 0:
		return before, true
	}
	// A lesion "between 34 and 35" belongs to neither, but a bridge does.
	n := f.index(teeth)
	return n, n >= 0 && (f.at(k).sense == evidence.ProsthesisRelated && f.means(between) || f.at(k).is(adjective) && nextMeaningful(f.termList, k) == n)
}

// bare collects the teeth of the fragments that continue a list, after fragment i or before it.
func (c *clause) bare(i, step int) termList {
	var places termList
	for n := i + step; n >= 0 && n < len(c.fragments) && c.fragments[n].isBare(); n += step {
		f := c.fragments[n]
		// Teeth between two statements belong to the next, if that starts with teeth and follows "and".
		isNext := n+1 < len(c.fragments) && c.fragments[n+1].teethFirst() && c.fragments[n+1].lead == and && !c.fragments[n+1].isBare() && !f.first(teeth).located
		if !f.has(teeth) && c.fragments[i].has(teeth) || step > 0 && (isNext || f.lead == with) || step < 0 && n > 0 && !c.fragments[n-1].teethFirst() && !isNext {
			break
		}
		f.used, places = true, append(places, f.first(teeth, region))
	}
	return places
}

// positionsOf reads "34-37" as a range or as two teeth, by the report's habit and by what is said of them.
func (c *clause) positionsOf(t term, label evidence.Label) []evidence.FDI {
	crossesMidline := slices.ContainsFunc(t.through, func(p evidence.FDI) bool { return p.Side() != t.through[0].Side() }) &&
		slices.ContainsFunc(t.through, func(p evidence.FDI) bool { return p%10 == 1 && !slices.Contains(t.teeth, p) })
	isFront := !slices.ContainsFunc(t.through, func(p evidence.FDI) bool { return p%10 > 3 })
	switch {
	case label == evidence.ProsthesisRelated || label == present && !c.notation.hyphenLists:
	case c.notation.hyphenLists, crossesMidline && (label != evidence.Missing || !isFront):
		return t.teeth
	}
	return sorted(slices.Concat(t.teeth, t.through))
}

// exceptions returns the fragment that limits fragment i, as in "all teeth are present except 38".
func (c *clause) exceptions(i int) (int, []evidence.FDI) {
	for n := i + 1; n < len(c.fragments) && n <= i+2; n++ {
		if f := c.fragments[n]; f.lead == exception && f.has(teeth) {
			var excepted []evidence.FDI
			for _, t := range append(termList{f.first(teeth)}, c.bare(n, 1)...) {
				excepted = append(excepted, c.positionsOf(t, evidence.Missing)...)
			}
			return n, excepted
		}
	}
	return 0, nil
}

// sayOfTeeth states a label at some places. A region gives one statement, which names no tooth.
func (c *clause) sayOfTeeth(i int, s stand, label evidence.Label, places termList) {
	n, excepted := c.exceptions(i)
	reading := label
	if label == present {
		label, s.denied = evidence.Missing, !s.denied
	}
	for _, place := range places {
		if place.is(region) {
			c.say(i, s, parsedItem{Label: label, Side: evidence.Side(commonOf(place.teeth, sideOf)), Among: place.teeth})
			continue
		}
		for _, tooth := range c.positionsOf(place, reading) {
			if !slices.Contains(excepted, tooth) {
				c.say(i, s, parsedItem{Label: label, Tooth: tooth})
			}
		}
	}
	if excepted != nil && (label == evidence.Missing || s.denied) && !c.fragments[n].has(noun, adjective) {
		for _, tooth := range excepted {
			c.say(n, stand{denied: !s.denied}, parsedItem{Label: label, Tooth: tooth})
		}
	}
	for _, f := range c.fragments {
		f.used = f.used || c.fragments[i].used && f.isBare() && slices.ContainsFunc(places, func(t term) bool { return t.span == f.first(teeth, region).span })
	}
}

// states reads a fragment that says of some teeth only that they are there, not there or out of view.
func (c *clause) states(i int) {
	f := c.fragments[i]
	at := f.teethIndexes()
	k := f.index(affirmation, extent, unjudged)
	if at == nil || f.has(noun, adjective, nearness, canal, course) || f.lead == exception || f.stand[at[0]].ignored {
		return
	}
	if k < 0 {
		if f.means(present) {
			c.sayOfTeeth(i, f.stand[at[0]], present, termList{f.at(at[0])})
		}
		return
	}
	s := f.stand[len(f.stand)-1]
	subject := f.at(at[0])
	switch {
	case f.has(unjudged) || f.means(excluded) || s.denied && (f.has(scanWord) || f.means(included)):
		s = stand{reason: pick(f.has(unjudged) && !c.terms.has(scanWord), unassessable, outOfView)}
	case f.has(otherFinding), f.has(negation) && at[0] < f.index(negation), subject.located && f.termList[:at[0]].has(unknown, structure),
		s.denied && f.termList[k:].has(unknown):
		return
	}
	c.sayOfTeeth(i, s, present, c.placesOf(i, k))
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
		name := toothName{jaw: cmp.Or(jawIn(f.termList), c.jaw), side: f.first(sideWord).sense}
		item := parsedItem{Label: label, Side: evidence.Side(commonOf(name.positions(), sideOf))}
		if name.jaw != "" && name.jaw != both && (s.denied || f.has(jawWord, structure)) {
			item.Among = name.positions()
		}
		// "The lesion" or "the extraction" with no tooth only refers to something.
		if s.polarity() != polarityPositive || label != evidence.Missing || f.has(toothWord) {
			c.say(i, s, item)
			c.sayOfTeeth(i, s, label, nil) // for its exceptions
		}
	}
}

// edentulism reads a toothless jaw, quadrant or stretch. Only where all of it is toothless are its teeth known.
func (c *clause) edentulism(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	isTotal := f.at(k).sense == edentulous && !f.means(partly) && !f.has(unknown)
	if n := f.index(teeth); n >= 0 && f.isLandmark(n) {
		ends, gap := f.at(n).teeth, term{role: teeth}
		for _, end := range ends {
			if f.means(distal) && end%10 < 8 {
				gap.teeth = append(gap.teeth, along(end+1, end/10*10+8)...)
			}
		}
		if len(ends) == 2 && f.means(between) {
			gap.teeth = filter(along(ends[0], ends[1]), func(p evidence.FDI) bool { return !slices.Contains(ends, p) })
		}
		c.sayOfTeeth(i, s, evidence.Missing, termList{gap})
		return
	}
	var places termList
	if f.has(teeth, region) || i+1 < len(c.fragments) && c.fragments[i+1].isBare() || i > 0 && c.fragments[i-1].isBare() || c.topic.is(teeth) {
		places = c.placesOf(i, k)
	} else if c.section.has(region) {
		places = c.section.all(region)
	} else if jaw := cmp.Or(jawIn(f.termList), jawIn(c.terms), c.jaw); jaw != "" && f.at(k).sense == edentulous {
		if i+1 < len(c.fragments) && c.fragments[i+1].only(structure, jawWord, preposition, filler) {
			jaw = joined(jaw, cmp.Or(jawIn(c.fragments[i+1].termList), jaw))
		}
		places = termList{{role: region, teeth: toothName{jaw: jaw, side: f.first(sideWord).sense}.positions()}}
		isTotal = isTotal && !f.has(sideWord)
	}
	for n := range places {
		if places[n].is(region) && isTotal && places[n].name.places == "" && !s.denied {
			places[n].role = teeth
		}
	}
	c.sayOfTeeth(i, s, evidence.Missing, filter(places, func(t term) bool { return t.is(teeth) || f.at(k).sense == edentulous && !s.denied }))
}
