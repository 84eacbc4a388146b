package parse

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// coverage reads how much of the maxilla, the sinuses or the condyles the scan holds.
func (c *clause) coverage(i int) {
	f := c.fragments[i]
	amount := f.extent()
	if implied := c.impliedMaxilla(f, amount); implied != "" {
		c.sayCoverage(i, evidence.MaxillaNotIncluded, implied)
		return
	}
	if amount == "" || f.Has(unjudged) && c.spells(f.Terms, "inclusion extent") ||
		f.Has(lex.Noun, lex.Adjective, lex.Nearness, lex.Canal) || f.teethIndexes() != nil && !f.Has(lex.Structure) {
		return
	}
	subjects := f.All(lex.Structure)
	isListed := func(n int) bool {
		return n >= 0 && n < len(c.fragments) && c.fragments[n].extent() == "" &&
			c.fragments[n].Has(lex.Structure, otherFinding) &&
			!c.fragments[n].Has(lex.Noun, lex.Adjective, normality, lex.Teeth) &&
			(!c.fragments[n].Has(verb) || c.spells(c.fragments[n].Terms[:1], "as"))
	}
	step := -1
	if k := f.Index(lex.Structure, otherFinding); k > f.Index(lex.Extent, unjudged, lex.Affirmation) {
		step = 1
	}
	if i+1 < len(c.fragments) && c.spells(c.fragments[i+1].Terms[:1], "as") {
		step = 1
	}
	if f.First(lex.JawWord).Jaw() == lex.BothJaws {
		subjects = append(subjects, lex.Term{Sense: evidence.MaxillaNotIncluded})
	}
	for n := i + step; isListed(n) && (step > 0 || !c.fragments[n].used) &&
		(step < 0 || c.fragments[n].lead != lex.Exception); n += step {
		subjects, c.fragments[n].used = append(subjects, c.fragments[n].All(lex.Structure)...), true
	}
	if len(subjects) == 0 && !f.Has(otherFinding, lex.ToothWord) {
		for _, before := range c.fragments[:i] {
			if before.Has(lex.Structure) {
				subjects = lex.Terms{before.Last(lex.Structure)}
			}
		}
		switch {
		case len(subjects) > 0 && (f.Has(unjudged) || !f.Has(lex.Extent)) &&
			slices.ContainsFunc(c.fragments[:i], func(f *fragment) bool { return f.extent() != "" }):
			f.used = true
			return
		case len(subjects) == 0 && !c.terms.Has(lex.Structure, lex.Teeth, lex.Noun):
			if subjects = c.section.All(lex.Structure); c.previous.Has(lex.Structure) &&
				(c.terms.Has(lex.Pronoun) || len(subjects) == 0) {
				subjects = lex.Terms{c.previous.Last(lex.Structure)}
			} else if i > 0 && c.fragments[i-1].used && !f.Has(lex.Extent) {
				f.used = true
				return
			}
		}
	}
	for _, subject := range subjects {
		c.sayCoverage(i, subject.Sense, amount)
	}
	for n := i + 1; n < len(c.fragments) && amount == lex.Included; n++ {
		if next := c.fragments[n]; next.lead == lex.Exception ||
			next.Only(denial, lex.Structure, lex.Filler) && next.Has(denial) {
			c.sayCoverage(n, next.First(lex.Structure).Sense, lex.Excluded)
		}
	}
}

// impliedMaxilla reads "limited to the mandible" and "only the crowns of the upper teeth are included".
func (c *clause) impliedMaxilla(f *fragment, amount lex.Cue) lex.Cue {
	isSole := amount == lex.Included && c.spells(f.Terms, "only") ||
		amount == lex.Partly && slices.ContainsFunc(f.Terms, func(t lex.Term) bool {
			return strings.EqualFold(t.In(c.text), "limited to")
		})
	switch {
	case !isSole || f.Means(evidence.SinusesNotIncluded, evidence.CondylesNotIncluded):
	case f.Means(lex.Mandible) && len(c.terms.All(lex.Structure)) == 1:
		return lex.Excluded
	case cmp.Or(lex.JawIn(f.Terms), c.jaw) == lex.Maxilla:
		return lex.Partly
	}
	return ""
}

func (c *clause) sayCoverage(i int, structure lex.Sense, amount lex.Cue) {
	f, label := c.fragments[i], lex.As[evidence.Label](structure)
	side := f.First(lex.SideWord).Side()
	if side == lex.BothSides {
		side = ""
	}
	switch {
	case structure == lex.Mandible:
		f.used = true
	case label == evidence.MaxillaNotIncluded && amount == lex.Partly:
		c.say(i, stand{}, Item{Label: evidence.MaxillaPartiallyIncluded})
	case label == evidence.MaxillaNotIncluded && amount == lex.Included:
		c.say(i, stand{denied: true}, Item{Label: label})
		if !strings.Contains(c.span, "at least") {
			c.say(i, stand{denied: true}, Item{Label: evidence.MaxillaPartiallyIncluded})
		}
	case label != "":
		c.say(i, stand{denied: amount != lex.Excluded}, Item{Label: label, Side: evidence.Side(side)})
	}
}

// extent says how much of something a fragment calls included, or "".
func (f *fragment) extent() lex.Cue {
	isSeen := f.Has(lex.Affirmation) && !f.Has(lex.Negation, lex.UnknownWord, normality, otherFinding)
	isDenied := f.Has(denial) || f.Means(lex.Included) && f.stand[f.Index(lex.Extent)].denied
	switch {
	case f.Means(lex.Partly) &&
		(f.Means(lex.Included, lex.Excluded) || f.Has(scanWord, unjudged) || isSeen ||
			f.Has(lex.Structure) && !f.Has(normality, lex.UnknownWord)):
		return lex.Partly
	case f.Means(lex.Excluded) && !isDenied, f.Has(unjudged),
		isDenied && (f.Means(lex.Included) || isSeen || f.Has(scanWord) && !f.Has(lex.UnknownWord)):
		return lex.Excluded
	case f.Means(lex.Included), isSeen && f.Has(scanWord), f.Has(scanWord) && f.Has(verb) &&
		f.Has(lex.Structure, lex.JawWord) && !f.Has(lex.UnknownWord, normality, lex.Negation):
		return lex.Included
	}
	return ""
}
