package report

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// coverage reads how much of the maxilla, the sinuses or the condyles the scan holds.
func (c *clause) coverage(i int) {
	f := c.fragments[i]
	amount := f.extent()
	if implied := c.impliedMaxilla(f, amount); implied != "" {
		c.sayCoverage(i, evidence.MaxillaNotIncluded, implied)
		return
	}
	if amount == "" || f.has(unjudged) && c.spells(f.termList, "inclusion extent") || f.has(noun, adjective, nearness, canal) || f.teethIndexes() != nil && !f.has(structure) {
		return
	}
	subjects := f.all(structure)
	isListed := func(n int) bool {
		return n >= 0 && n < len(c.fragments) && c.fragments[n].extent() == "" && c.fragments[n].has(structure, otherFinding) &&
			!c.fragments[n].has(noun, adjective, normality, teeth) && (!c.fragments[n].has(verb) || c.spells(c.fragments[n].termList[:1], "as"))
	}
	step := -1
	if k := f.index(structure, otherFinding); k > f.index(extent, unjudged, affirmation) {
		step = 1
	}
	if i+1 < len(c.fragments) && c.spells(c.fragments[i+1].termList[:1], "as") {
		step = 1
	}
	if f.first(jawWord).sense == both {
		subjects = append(subjects, term{sense: evidence.MaxillaNotIncluded})
	}
	for n := i + step; isListed(n) && (step > 0 || !c.fragments[n].used) && (step < 0 || c.fragments[n].lead != exception); n += step {
		subjects, c.fragments[n].used = append(subjects, c.fragments[n].all(structure)...), true
	}
	if len(subjects) == 0 && !f.has(otherFinding, toothWord) {
		for _, before := range c.fragments[:i] {
			if before.has(structure) {
				subjects = termList{before.last(structure)}
			}
		}
		switch {
		case len(subjects) > 0 && (f.has(unjudged) || !f.has(extent)) && slices.ContainsFunc(c.fragments[:i], func(f *fragment) bool { return f.extent() != "" }):
			f.used = true
			return
		case len(subjects) == 0 && !c.terms.has(structure, teeth, noun):
			if subjects = c.section.all(structure); c.previous.has(structure) && (c.terms.has(pronoun) || len(subjects) == 0) {
				subjects = termList{c.previous.last(structure)}
			} else if i > 0 && c.fragments[i-1].used && !f.has(extent) {
				f.used = true
				return
			}
		}
	}
	for _, subject := range subjects {
		c.sayCoverage(i, subject.sense, amount)
	}
	for n := i + 1; n < len(c.fragments) && amount == included; n++ {
		if next := c.fragments[n]; next.lead == exception || next.only(denial, structure, filler) && next.has(denial) {
			c.sayCoverage(n, next.first(structure).sense, excluded)
		}
	}
}

// impliedMaxilla reads "limited to the mandible" and "only the crowns of the upper teeth are included".
func (c *clause) impliedMaxilla(f *fragment, amount evidence.Label) evidence.Label {
	isSole := amount == included && c.spells(f.termList, "only") || amount == partly && slices.ContainsFunc(f.termList, func(t term) bool {
		return strings.EqualFold(t.in(c.text), "limited to")
	})
	switch {
	case !isSole || f.means(evidence.SinusesNotIncluded, evidence.CondylesNotIncluded):
	case f.means(lowerJaw) && len(c.terms.all(structure)) == 1:
		return excluded
	case cmp.Or(jawIn(f.termList), c.jaw) == upperJaw:
		return partly
	}
	return ""
}

func (c *clause) sayCoverage(i int, label, amount evidence.Label) {
	f := c.fragments[i]
	side := evidence.Side(f.first(sideWord).sense)
	if side == both {
		side = ""
	}
	switch {
	case label == lowerJaw:
		f.used = true
	case label == evidence.MaxillaNotIncluded && amount == partly:
		c.say(i, stand{}, parsedItem{Label: evidence.MaxillaPartiallyIncluded})
	case label == evidence.MaxillaNotIncluded && amount == included:
		c.say(i, stand{denied: true}, parsedItem{Label: label})
		if !strings.Contains(c.span, "at least") {
			c.say(i, stand{denied: true}, parsedItem{Label: evidence.MaxillaPartiallyIncluded})
		}
	case label != "":
		c.say(i, stand{denied: amount != excluded}, parsedItem{Label: label, Side: side})
	}
}

// extent says how much of something a fragment calls included, or "".
func (f *fragment) extent() evidence.Label {
	isSeen := f.has(affirmation) && !f.has(negation, unknown, normality, otherFinding)
	isDenied := f.has(denial) || f.means(included) && f.stand[f.index(extent)].denied
	switch {
	case f.means(partly) && (f.means(included, excluded) || f.has(scanWord, unjudged) || isSeen || f.has(structure) && !f.has(normality, unknown)):
		return partly
	case f.means(excluded) && !isDenied, f.has(unjudged), isDenied && (f.means(included) || isSeen || f.has(scanWord) && !f.has(unknown)):
		return excluded
	case f.means(included), isSeen && f.has(scanWord), f.has(scanWord) && f.has(verb) && f.has(structure, jawWord) && !f.has(unknown, normality, negation):
		return included
	}
	return ""
}
