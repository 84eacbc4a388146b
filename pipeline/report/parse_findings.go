package report

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// finding states what the noun or adjective at k in fragment i means.
func (c *clause) finding(i, k int) {
	f := c.fragments[i]
	switch sense := f.at(k).sense; sense {
	case edentulous, ridge:
		c.edentulism(i, k)
	case implantCrown:
		// The implants need not stand under every tooth of a prosthesis.
		if places := c.placesOf(i, k); len(places) > 0 && (places[0].through != nil || strings.Contains(places[0].in(c.text), " to ")) {
			c.toothFinding(i, k, evidence.ProsthesisRelated)
		} else {
			c.toothFinding(i, k, evidence.Implant, evidence.ProsthesisRelated)
		}
	case pontic:
		c.toothFinding(i, k, evidence.ProsthesisRelated)
		if f.has(teeth) && f.stand[k].polarity() == polarityPositive {
			c.toothFinding(i, k, evidence.Missing)
		}
	case apicalLesion:
		c.toothFinding(i, k, evidence.LesionRelated)
	case lesion, boneLesion, evidence.OsteolyticLesion, evidence.OsteoscleroticLesion:
		c.lesion(i, k)
	case atrophy:
		c.atrophy(i, k)
	case evidence.SinusPathology:
		c.sayOnSides(i, f.stand[k], sense, c.sideAt(i, k))
	case evidence.Periodontitis, evidence.PoorQuality:
		c.say(i, f.stand[k], parsedItem{Label: sense})
	default:
		c.toothFinding(i, k, sense)
	}
}

func (c *clause) sayOnSides(i int, s stand, label, side evidence.Label) {
	for _, side := range sidesOf(side) {
		c.say(i, s, parsedItem{Label: label, Side: side})
	}
}

// sideAt is the side of the term at k: that of its fragment, else of the subject, else of the heading.
func (c *clause) sideAt(i, k int) evidence.Label {
	f := c.fragments[i]
	side := cmp.Or(f.termList[:k].last(sideWord).sense, f.termList[k:].first(sideWord).sense)
	if side == "" && f.has(structure, canal) {
		if c.spells(f.termList, both) {
			return both
		}
		return c.section.first(sideWord).sense
	}
	for _, next := range c.fragments[i+1:] {
		if next.has(sideWord) && next.only(sideWord, preposition, filler, structure, canal, degree) && next.lead != with {
			side, next.used = joined(side, next.first(sideWord).sense), true
		} else if side != "" || next.has(noun, verb, course, normality, teeth) && next.lead != or {
			break
		} else if next.has(sideWord) {
			return next.first(sideWord).sense
		}
	}
	for n := i - 1; n >= 0 && side == ""; n-- {
		if before := c.fragments[n]; before.has(structure, canal) || before.only(sideWord, preposition, filler) {
			if side = before.first(sideWord).sense; n > 0 && c.fragments[n-1].only(sideWord, canal, structure, filler) && c.fragments[n-1].has(sideWord) {
				side = joined(side, c.fragments[n-1].first(sideWord).sense)
			}
		}
	}
	if side == "" && !c.terms.has(structure, canal) && c.previous.has(canal, structure) && (c.continues || c.terms.has(pronoun)) {
		side = c.previous.last(sideWord).sense
	}
	return cmp.Or(side, c.section.first(sideWord).sense)
}

// lesion states a lesion of bone, and ties it to the teeth at which it lies.
func (c *clause) lesion(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	sense := f.at(k).sense
	isApical := f.means(apical) || i > 0 && c.fragments[i-1].only(filler, negation) && c.fragments[i-1].means(apical)
	var places termList
	goesOn := slices.ContainsFunc(c.fragments[i+1:], func(f *fragment) bool { return f.at(0).is(preposition) && f.has(teeth) && !f.has(noun) })
	if isApical || f.has(teeth, region) || f.lead == with || goesOn || sense != boneLesion && !s.denied && !f.has(sideWord, structure) {
		places = c.placesOf(i, k)
	}
	atTeeth := places.has(teeth) && !f.means(ridge, edentulous) && !c.spells(f.termList, "site") && (isApical || sense != evidence.OsteoscleroticLesion)
	if atTeeth || isApical && places == nil && sense != evidence.OsteoscleroticLesion {
		c.toothFinding(i, k, evidence.LesionRelated)
	}
	switch {
	case s.denied && (atTeeth || isApical || c.spells(f.termList, "other further")):
	case sense == evidence.OsteolyticLesion || sense == evidence.OsteoscleroticLesion:
		side := f.first(sideWord).sense
		if side == "" && places != nil {
			side = commonOf(places[0].teeth, sideOf)
		}
		c.sayOnSides(i, s, sense, side)
	case s.denied && !c.terms.means(evidence.OsteolyticLesion, evidence.OsteoscleroticLesion) && (sense == boneLesion || !f.has(unknown)):
		c.say(i, s, parsedItem{Label: evidence.OsteolyticLesion})
		c.say(i, s, parsedItem{Label: evidence.OsteoscleroticLesion})
	}
}

func (c *clause) atrophy(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	jawOfTerms := func(ts termList) evidence.Label {
		jaw := jawIn(ts)
		for _, t := range ts.all(teeth, region) {
			jaw = cmp.Or(jaw, commonOf(t.teeth, jawOf))
		}
		return jaw
	}
	jaw := jawOfTerms(f.termList)
	for _, n := range []int{i - 1, i + 1} {
		if n >= 0 && n < len(c.fragments) && c.fragments[max(n, i)].lead == and && !c.fragments[n].has(noun, adjective, verb, extent) {
			if other := jawOfTerms(c.fragments[n].termList); other != "" {
				jaw, c.fragments[n].used = joined(jaw, other), true
			}
		}
	}
	jaw = cmp.Or(jaw, jawOfTerms(c.terms), c.jaw)
	grades := filter(c.terms.all(degree), func(t term) bool { return t.sense != whole })
	grade := filter(f.all(degree), func(t term) bool { return t.sense != whole }).first(degree).sense
	if len(c.terms.all(noun)) == 1 && !s.denied {
		grade = cmp.Or(grade, grades.first(degree).sense)
		if grades.means("severe") {
			grade = "severe"
		}
	}
	if grade == "severe" {
		c.say(i, s, parsedItem{Label: evidence.AtrophySevere})
	}
	for _, a := range []struct{ jaw, label evidence.Label }{{upperJaw, evidence.AtrophyMaxilla}, {lowerJaw, evidence.AtrophyMandible}} {
		if (jaw != "" || s.denied) && fits(jaw, a.jaw) && (grade != "severe" || s.polarity() == polarityPositive) {
			c.say(i, s, parsedItem{Label: a.label, Degree: string(grade)})
		}
	}
}

// normalSinus reads "the sinuses are clear" as a denial of their disease.
func (c *clause) normalSinus(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	var before termList
	for _, earlier := range c.fragments[:i] {
		before = append(before, earlier.termList...)
	}
	subject := cmp.Or(f.first(structure, canal, teeth, otherFinding).sense, before.last(structure).sense)
	if subject == evidence.SinusesNotIncluded && !f.has(teeth) || !c.terms.has(structure, canal, teeth, otherFinding) && c.aboutSinus() {
		if s.denied = true; !f.has(denial, negation) || f.termList[k:].has(negation) {
			c.sayOnSides(i, s, evidence.SinusPathology, c.sideAt(i, k))
		}
	}
}
