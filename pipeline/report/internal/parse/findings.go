package parse

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// finding states what the noun or adjective at k in fragment i means.
func (c *clause) finding(i, k int) {
	f := c.fragments[i]
	switch t := f.At(k); t.Sense {
	case lex.Edentulous, lex.Ridge:
		c.edentulism(i, k)
	case lex.ImplantCrown:
		// The implants need not stand under every tooth of a prosthesis.
		if places := c.placesOf(i, k); len(places) > 0 &&
			(places[0].Through != nil || strings.Contains(places[0].In(c.text), " to ")) {
			c.toothFinding(i, k, evidence.ProsthesisRelated)
		} else {
			c.toothFinding(i, k, evidence.Implant, evidence.ProsthesisRelated)
		}
	case pontic:
		c.toothFinding(i, k, evidence.ProsthesisRelated)
		if f.Has(lex.Teeth) && f.stand[k].polarity() == lex.Positive {
			c.toothFinding(i, k, evidence.Missing)
		}
	case postAndCore:
		c.toothFinding(i, k, evidence.Restoration, evidence.Post)
	case lex.ApicalLesion:
		c.toothFinding(i, k, evidence.LesionRelated)
	case lex.Lesion, lex.BoneLesion, evidence.OsteolyticLesion, evidence.OsteoscleroticLesion:
		c.lesion(i, k)
	case lex.Atrophy:
		c.atrophy(i, k)
	case evidence.SinusPathology:
		c.sayOnSides(i, f.stand[k], t.Label(), c.sideAt(i, k))
	case evidence.Periodontitis, evidence.PoorQuality:
		c.say(i, f.stand[k], Item{Label: t.Label()})
		if c.isBoneLossAtTeeth(f, t) {
			c.toothFinding(i, k, evidence.BoneLoss)
		}
	default:
		c.toothFinding(i, k, t.Label())
	}
}

// isBoneLossAtTeeth reports whether a term names bone loss at given teeth. Mild loss is less than the label means.
func (c *clause) isBoneLossAtTeeth(f *fragment, t lex.Term) bool {
	words := strings.Fields(strings.ToLower(t.In(c.text)))
	namesLoss := slices.ContainsFunc(words, func(word string) bool { return lex.Among(word, "loss resorption") })
	return namesLoss && !f.Means(mild) && (f.Has(lex.Teeth) || f.lead == lex.With && c.terms.Has(lex.Teeth))
}

func (c *clause) sayOnSides(i int, s stand, label evidence.Label, side lex.Side) {
	for _, side := range lex.SidesOf(side) {
		c.say(i, s, Item{Label: label, Side: side})
	}
}

// sideAt is the side of the term at k: that of its fragment, else of the subject, else of the heading.
func (c *clause) sideAt(i, k int) lex.Side {
	f := c.fragments[i]
	side := cmp.Or(f.Terms[:k].Last(lex.SideWord).Side(), f.Terms[k:].First(lex.SideWord).Side())
	if side == "" && f.Has(lex.Structure, lex.Canal) {
		if c.spells(f.Terms, "both") {
			return lex.BothSides
		}
		return c.section.First(lex.SideWord).Side()
	}
	for _, next := range c.fragments[i+1:] {
		if next.Has(lex.SideWord) &&
			next.Only(lex.SideWord, lex.Preposition, lex.Filler, lex.Structure, lex.Canal, degree) && next.lead != lex.With {
			side, next.used = lex.Joined(side, next.First(lex.SideWord).Side()), true
		} else if side != "" || next.Has(lex.Noun, verb, lex.Course, normality, lex.Teeth) && next.lead != lex.Or {
			break
		} else if next.Has(lex.SideWord) {
			return next.First(lex.SideWord).Side()
		}
	}
	for n := i - 1; n >= 0 && side == ""; n-- {
		if before := c.fragments[n]; before.Has(lex.Structure, lex.Canal) ||
			before.Only(lex.SideWord, lex.Preposition, lex.Filler) {
			if side = before.First(lex.SideWord).Side(); n > 0 &&
				c.fragments[n-1].Only(lex.SideWord, lex.Canal, lex.Structure, lex.Filler) && c.fragments[n-1].Has(lex.SideWord) {
				side = lex.Joined(side, c.fragments[n-1].First(lex.SideWord).Side())
			}
		}
	}
	if side == "" && !c.terms.Has(lex.Structure, lex.Canal) && c.previous.Has(lex.Canal, lex.Structure) &&
		(c.continues || c.terms.Has(lex.Pronoun)) {
		side = c.previous.Last(lex.SideWord).Side()
	}
	return cmp.Or(side, c.section.First(lex.SideWord).Side())
}

// lesion states a lesion of bone, and ties it to the teeth at which it lies.
func (c *clause) lesion(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	sense := f.At(k).Sense
	isApical := f.Means(apical) ||
		i > 0 && c.fragments[i-1].Only(lex.Filler, lex.Negation) && c.fragments[i-1].Means(apical)
	var places lex.Terms
	goesOn := slices.ContainsFunc(c.fragments[i+1:], func(f *fragment) bool {
		return f.At(0).Is(lex.Preposition) && f.Has(lex.Teeth) && !f.Has(lex.Noun)
	})
	if isApical || f.Has(lex.Teeth, region) || f.lead == lex.With || goesOn ||
		sense != lex.BoneLesion && !s.denied && !f.Has(lex.SideWord, lex.Structure) {
		places = c.placesOf(i, k)
	}
	atTeeth := places.Has(lex.Teeth) && !f.Means(lex.Ridge, lex.Edentulous) && !c.spells(f.Terms, "site") &&
		(isApical || sense != evidence.OsteoscleroticLesion)
	if atTeeth || isApical && places == nil && sense != evidence.OsteoscleroticLesion {
		c.toothFinding(i, k, evidence.LesionRelated)
	}
	switch {
	case s.denied && (atTeeth || isApical || c.spells(f.Terms, "other further")):
	case sense == evidence.OsteolyticLesion || sense == evidence.OsteoscleroticLesion:
		side := f.First(lex.SideWord).Side()
		if side == "" && places != nil {
			side = lex.CommonOf(places[0].Teeth, lex.SideOf)
		}
		c.sayOnSides(i, s, f.At(k).Label(), side)
	case s.denied && !c.terms.Means(evidence.OsteolyticLesion, evidence.OsteoscleroticLesion) &&
		(sense == lex.BoneLesion || !f.Has(lex.UnknownWord)):
		c.say(i, s, Item{Label: evidence.OsteolyticLesion})
		c.say(i, s, Item{Label: evidence.OsteoscleroticLesion})
	}
}

func (c *clause) atrophy(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	jawOfTerms := func(ts lex.Terms) lex.Jaw {
		jaw := lex.JawIn(ts)
		for _, t := range ts.All(lex.Teeth, region) {
			jaw = cmp.Or(jaw, lex.CommonOf(t.Teeth, lex.JawOf))
		}
		return jaw
	}
	jaw := jawOfTerms(f.Terms)
	for _, n := range []int{i - 1, i + 1} {
		if n >= 0 && n < len(c.fragments) && c.fragments[max(n, i)].lead == lex.And &&
			!c.fragments[n].Has(lex.Noun, lex.Adjective, verb, lex.Extent) {
			if other := jawOfTerms(c.fragments[n].Terms); other != "" {
				jaw, c.fragments[n].used = lex.Joined(jaw, other), true
			}
		}
	}
	jaw = cmp.Or(jaw, jawOfTerms(c.terms), c.jaw)
	grades := lex.Filter(c.terms.All(degree), func(t lex.Term) bool { return t.Sense != lex.Whole })
	grade := lex.As[severity](lex.Filter(f.All(degree), func(t lex.Term) bool {
		return t.Sense != lex.Whole
	}).First(degree).Sense)
	if len(c.terms.All(lex.Noun)) == 1 && !s.denied {
		grade = cmp.Or(grade, lex.As[severity](grades.First(degree).Sense))
		if grades.Means(severe) {
			grade = severe
		}
	}
	if grade == severe {
		c.say(i, s, Item{Label: evidence.AtrophySevere})
	}
	for _, a := range []struct {
		jaw   lex.Jaw
		label evidence.Label
	}{{lex.Maxilla, evidence.AtrophyMaxilla}, {lex.Mandible, evidence.AtrophyMandible}} {
		if (jaw != "" || s.denied) && lex.Fits(jaw, a.jaw) && (grade != severe || s.polarity() == lex.Positive) {
			c.say(i, s, Item{Label: a.label, Degree: string(grade)})
		}
	}
}

// normalSinus reads "the sinuses are clear" as a denial of their disease.
func (c *clause) normalSinus(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	var before lex.Terms
	for _, earlier := range c.fragments[:i] {
		before = append(before, earlier.Terms...)
	}
	subject := cmp.Or(f.First(lex.Structure, lex.Canal, lex.Teeth, otherFinding).Sense, before.Last(lex.Structure).Sense)
	if subject == evidence.SinusesNotIncluded && !f.Has(lex.Teeth) ||
		!c.terms.Has(lex.Structure, lex.Canal, lex.Teeth, otherFinding) && c.aboutSinus() {
		if s.denied = true; !f.Has(denial, lex.Negation) || f.Terms[k:].Has(lex.Negation) {
			c.sayOnSides(i, s, evidence.SinusPathology, c.sideAt(i, k))
		}
	}
}
