package report

import (
	"strings"

	"dentinel/pipeline/evidence"
)

// The reasons for which a report leaves something open.
const (
	doubted      = "in doubt in the report"
	unassessable = "not assessable, says the report"
)

// A stand is how a term is meant: denied, hedged, left open for a reason, or not stated at all.
type stand struct {
	denied, hedged, ignored bool
	reason                  string
}

func (s stand) polarity() polarityKind {
	switch {
	case s.reason != "":
		return polarityUnknown
	case s.denied:
		return polarityNegative
	}
	return polarityPositive
}

// nextMeaningful returns the index of the first term after k that carries meaning.
func nextMeaningful(ts termList, k int) int {
	return ts.skip(k, filler, verb, likelihood, degree, colon, toothWord, preposition)
}

// disambiguate settles the words whose meaning depends on their company.
func (c *clause) disambiguate() {
	ts := c.terms
	inSinus := ts.means(evidence.SinusesNotIncluded) || !ts.has(teeth, structure) && c.aboutSinus()
	for k := range ts {
		t, near := &ts[k], neighbours(ts, k)
		word := strings.ToLower(t.in(c.text))
		following := ts.at(nextMeaningful(ts, k))
		switch t.sense {
		case absence:
			switch {
			case following.is(noun, nearness, otherFinding) && !ts[:k].has(teeth), near.has(noun) && !near.has(teeth, toothWord):
				*t = term{span: t.span, role: negation}
			case near.has(teeth, toothWord, region) || ts[:k].has(teeth) && following.is(unknown) && following.end == 0 || !near.has(unknown, otherFinding):
				t.sense = evidence.Missing
			default:
				*t = term{span: t.span, role: negation}
			}
		case included:
			// In translations from Italian, an "included" tooth is an impacted one.
			if among(word, "included inclusion") && !near.has(structure, scanWord, canal) && ts.has(teeth) && !ts[k:].has(scanWord) &&
				(near.has(teeth) || !ts[:k].has(structure)) {
				t.role, t.sense = adjective, evidence.Impacted
			}
		case bareCrown:
			isNatural := ts.at(k+1).sense == "of" || ts.means(evidence.Impacted) || near.has(extent) || ts.at(k+1).sense == fracture ||
				among(strings.ToLower(ts.at(k-1).in(c.text)), "its whose their of in to around involving affecting surrounding clinical anatomical")
			if t.sense = evidence.Crown; isNatural {
				t.role, t.sense = filler, ""
			}
		case evidence.Restoration:
			// "Filled" and "restored" may only lead up to what did it.
			if t.is(adjective) && (near.means(evidence.Implant, evidence.SinusesNotIncluded, evidence.EndodonticTreatment) && !ts.at(k-1).is(and) || inSinus) ||
				word == "composite" && following.sense == bareCrown || strings.HasPrefix(word, "reconstruction") && !ts.has(teeth) {
				t.role, t.sense = filler, ""
			}
		case thickening:
			if t.sense = evidence.SinusPathology; !inSinus && word == "thickening" && ts.at(k-2).sense == evidence.OsteolyticLesion {
				t.sense = evidence.OsteoscleroticLesion
			} else if !inSinus && near.means(apical) && !strings.HasPrefix(word, "thick") {
				t.sense = apicalLesion
			} else if !inSinus {
				t.role, t.sense = otherFinding, ""
			}
		case fracture:
			if t.sense = evidence.RootFracture; !c.spells(ts, "root roots radicular vertical") || near.has(structure) {
				t.role, t.sense = otherFinding, ""
			}
		case boneLoss:
			switch {
			case ts.means(evidence.Implant) || near.has(otherFinding):
				t.role, t.sense = otherFinding, ""
			case near.means(apical):
				t.sense = evidence.OsteolyticLesion
			case ts.means(edentulous, ridge, atrophy):
				t.sense = atrophy
			default:
				t.sense = evidence.Periodontitis
			}
		case evidence.OsteolyticLesion, evidence.OsteoscleroticLesion, lesion, boneLesion:
			switch {
			case near.means(evidence.SinusesNotIncluded) && !ts.has(teeth) && t.sense != evidence.OsteoscleroticLesion:
				t.sense = evidence.SinusPathology
			case ts.means(evidence.Caries) && !ts.means(apical, apicalLesion) && !ts.has(negation, or),
				ts.means(evidence.CondylesNotIncluded) && !ts.has(teeth),
				among(strings.ToLower(ts.at(k+1).in(c.text)), "line rim border borders margin margins halo"),
				(t.sense == lesion || t.sense == boneLesion) && near.means(evidence.OsteolyticLesion, evidence.OsteoscleroticLesion):
				t.role, t.sense = filler, ""
			}
		}
	}
}

func (c *clause) aboutSinus() bool {
	return c.section.means(evidence.SinusesNotIncluded) || c.previous.last(structure).sense == evidence.SinusesNotIncluded
}

// takeStands finds how far each denial, doubt and piece of advice reaches.
func (c *clause) takeStands() {
	var carried stand
	for i, f := range c.fragments {
		if i > 0 && !c.reaches(i, carried) {
			carried = stand{}
		}
		carried = f.takeStand(carried)
	}
	// "Caries and fractures are not seen": what follows a list holds for all of it.
	for i := len(c.fragments) - 1; i > 0; i-- {
		f, before := c.fragments[i], c.fragments[i-1]
		k := f.index(noun)
		if k >= 0 && !f.termList[:k].has(negation, denial, doubt, teeth, verb, plan) && f.stand[k] != (stand{}) && f.lead != with &&
			before.has(noun) && !before.has(verb, teeth, affirmation, negation, region) && (f.lead != comma || !f.has(teeth)) && !f.stand[k].ignored {
			for n := range before.stand {
				before.stand[n] = f.stand[k]
			}
		}
	}
}

// reaches reports whether the stand at the end of one fragment goes on into the next.
func (c *clause) reaches(i int, carried stand) bool {
	f, before := c.fragments[i], c.fragments[i-1]
	switch {
	case f.lead == or:
		return true
	case f.lead == exception, f.has(negation), f.at(nextMeaningful(f.termList, -1)).is(teeth, pronoun) && f.has(noun, adjective):
		return false
	case carried.ignored:
		return f.lead != comma || !f.has(verb, affirmation)
	case f.lead == with, before.has(teeth) && f.has(teeth) && f.has(noun, adjective), f.at(0).is(verb), f.at(0).sense == present:
		return false
	case f.lead == and:
		return !f.has(verb) || !before.has(verb, affirmation)
	}
	// After a comma a denial goes on only in a list: "no caries, fractures or lesions".
	for _, later := range c.fragments[i+1:] {
		if later.lead != comma {
			return later.lead == or && !later.has(negation) || later.lead == and && !f.has(teeth, verb)
		}
	}
	return !f.has(teeth, verb, degree, affirmation, sideWord, adjective, nearness, course)
}

// takeStand marks a fragment's terms, given the stand at its start, and returns that at its end.
func (f *fragment) takeStand(current stand) stand {
	f.stand = make([]stand, len(f.termList))
	last := current
	for k, t := range f.termList {
		rest := f.termList[k+1:]
		backward := !rest.has(noun, adjective, nearness, course, otherFinding)
		mark := func(change func(*stand)) {
			change(&current)
			for n := 0; backward && n < k; n++ {
				change(&f.stand[n])
			}
		}
		switch t.role {
		case negation:
			backward = backward && rest.only(filler, affirmation, verb) && !f.termList[:k].means(evidence.Missing)
			mark(func(s *stand) { s.denied = true })
		case denial:
			following := f.at(nextMeaningful(f.termList, k))
			backward = backward && following.is(affirmation)
			if following.is(affirmation, noun, adjective, nearness, course, extent, normality, pronoun) || rest.has(nearness, course) {
				mark(func(s *stand) { s.denied = true })
			}
		case doubt:
			backward = backward && !rest.has(unknown)
			mark(func(s *stand) { s.reason = doubted })
		case unjudged:
			mark(func(s *stand) { s.reason = unassessable })
		case likelihood:
			current.hedged = true
		case plan:
			backward = f.at(k-1).is(verb, noun) || !f.termList[:k].has(verb) && rest.only(filler) || f.termList[:k].means(evidence.Missing) && !f.termList[:k].has(verb)
			mark(func(s *stand) { s.ignored = true })
		case extent:
			if t.sense == excluded && f.termList[:k].has(noun) && !f.has(structure, scanWord) {
				mark(func(s *stand) { s.denied = true })
			}
		case preposition, landmark:
			// In "no caries under the crown" the crown is there.
			if f.at(k-1).is(noun, otherFinding, unknown) && k > 0 && f.at(nextMeaningful(f.termList, k)).is(noun, adjective) && f.at(k-1).sense != evidence.Missing {
				current = stand{ignored: current.ignored}
			}
		}
		if f.stand[k] = current; current != (stand{}) {
			last = current
		}
	}
	return last
}
