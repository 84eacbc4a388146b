package parse

import (
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// The reasons for which a report leaves something open.
const (
	Doubted      = "in doubt in the report"
	unassessable = "not assessable, says the report"
)

// A stand is how a term is meant: denied, hedged, left open for a reason, or not stated at all.
type stand struct {
	denied, hedged, ignored bool
	reason                  string
}

func (s stand) polarity() lex.Polarity {
	switch {
	case s.reason != "":
		return lex.Unknown
	case s.denied:
		return lex.Negative
	}
	return lex.Positive
}

// nextMeaningful returns the index of the first term after k that carries meaning.
func nextMeaningful(ts lex.Terms, k int) int {
	return ts.Skip(k, lex.Filler, verb, likelihood, degree, lex.Colon, lex.ToothWord, lex.Preposition)
}

// disambiguate settles the words whose meaning depends on the words around them.
func (c *clause) disambiguate() {
	ts := c.terms
	inSinus := ts.Means(evidence.SinusesNotIncluded) || !ts.Has(lex.Teeth, lex.Structure) && c.aboutSinus()
	for k := range ts {
		t, near := &ts[k], lex.Neighbours(ts, k)
		word := strings.ToLower(t.In(c.text))
		following := ts.At(nextMeaningful(ts, k))
		switch t.Sense {
		case lex.Absence:
			switch {
			case following.Is(lex.Noun, lex.Nearness, otherFinding) && !ts[:k].Has(lex.Teeth),
				near.Has(lex.Noun) && !near.Has(lex.Teeth, lex.ToothWord):
				*t = lex.Term{Span: t.Span, Role: lex.Negation}
			case near.Has(lex.Teeth, lex.ToothWord, region) || ts[:k].Has(lex.Teeth) && following.Is(lex.UnknownWord) &&
				following.End == 0 || !near.Has(lex.UnknownWord, otherFinding):
				t.Sense = evidence.Missing
			default:
				*t = lex.Term{Span: t.Span, Role: lex.Negation}
			}
		case lex.Included:
			// In translations from Italian, an "included" tooth is an impacted one.
			if lex.Among(word, "included inclusion") && !near.Has(lex.Structure, scanWord, lex.Canal) && ts.Has(lex.Teeth) &&
				!ts[k:].Has(scanWord) &&
				(near.Has(lex.Teeth) || !ts[:k].Has(lex.Structure)) {
				t.Role, t.Sense = lex.Adjective, evidence.Impacted
			}
		case bareCrown:
			isNatural := ts.At(k+1).Sense == lex.Of || ts.Means(evidence.Impacted) || near.Has(lex.Extent) ||
				ts.At(k+1).Sense == fracture ||
				lex.Among(strings.ToLower(ts.At(k-1).In(c.text)),
					"its whose their of in to around involving affecting surrounding clinical anatomical")
			if t.Sense = evidence.Crown; isNatural {
				t.Role, t.Sense = lex.Filler, nil
			}
		case evidence.Restoration:
			// "Filled" and "restored" may only lead up to what did it.
			if t.Is(lex.Adjective) &&
				(near.Means(evidence.Implant, evidence.SinusesNotIncluded, evidence.EndodonticTreatment) &&
					!ts.At(k-1).Is(lex.And) || inSinus) ||
				word == "composite" && following.Sense == bareCrown ||
				strings.HasPrefix(word, "reconstruction") && !ts.Has(lex.Teeth) {
				t.Role, t.Sense = lex.Filler, nil
			}
		case evidence.Post:
			// "Post" is also a prefix, as in "post-operative" and "status post".
			next := ts.At(k + 1)
			isPrefix := strings.HasPrefix(c.text[t.End:], "-") || next.Is(lex.Noun, lex.Adjective, otherFinding) ||
				c.spells(lex.Terms{ts.At(k - 1), next}, "status op operative surgery surgical treatment trauma traumatic")
			if word == "post" && isPrefix && next.Sense != bareCrown {
				t.Role, t.Sense = lex.Filler, nil
			}
		case thickening:
			if t.Sense = evidence.SinusPathology; !inSinus && word == "thickening" &&
				ts.At(k-2).Sense == evidence.OsteolyticLesion {
				t.Sense = evidence.OsteoscleroticLesion
			} else if !inSinus && near.Means(apical) && !strings.HasPrefix(word, "thick") {
				t.Sense = lex.ApicalLesion
			} else if !inSinus {
				t.Role, t.Sense = otherFinding, nil
			}
		case fracture:
			if t.Sense = evidence.RootFracture; !c.spells(ts, "root roots radicular vertical") || near.Has(lex.Structure) {
				t.Role, t.Sense = otherFinding, nil
			}
		case boneLoss:
			switch {
			case ts.Means(evidence.Implant) || near.Has(otherFinding):
				t.Role, t.Sense = otherFinding, nil
			case near.Means(apical):
				t.Sense = evidence.OsteolyticLesion
			case ts.Means(lex.Edentulous, lex.Ridge, lex.Atrophy):
				t.Sense = lex.Atrophy
			default:
				t.Sense = evidence.Periodontitis
			}
		case evidence.OsteolyticLesion, evidence.OsteoscleroticLesion, lex.Lesion, lex.BoneLesion:
			switch {
			case near.Means(evidence.SinusesNotIncluded) && !ts.Has(lex.Teeth) && t.Sense != evidence.OsteoscleroticLesion:
				t.Sense = evidence.SinusPathology
			case ts.Means(evidence.Caries) && !ts.Means(apical, lex.ApicalLesion) && !ts.Has(lex.Negation, lex.Or),
				ts.Means(evidence.CondylesNotIncluded) && !ts.Has(lex.Teeth),
				lex.Among(strings.ToLower(ts.At(k+1).In(c.text)), "line rim border borders margin margins halo"),
				(t.Sense == lex.Lesion || t.Sense == lex.BoneLesion) &&
					near.Means(evidence.OsteolyticLesion, evidence.OsteoscleroticLesion):
				t.Role, t.Sense = lex.Filler, nil
			}
		}
	}
}

func (c *clause) aboutSinus() bool {
	return c.section.Means(evidence.SinusesNotIncluded) ||
		c.previous.Last(lex.Structure).Sense == evidence.SinusesNotIncluded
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
		k := f.Index(lex.Noun)
		if k >= 0 && !f.Terms[:k].Has(lex.Negation, denial, doubt, lex.Teeth, verb, plan) && f.stand[k] != (stand{}) &&
			f.lead != lex.With &&
			before.Has(lex.Noun) && !before.Has(verb, lex.Teeth, lex.Affirmation, lex.Negation, region) &&
			(f.lead != lex.Comma || !f.Has(lex.Teeth)) && !f.stand[k].ignored {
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
	case f.lead == lex.Or:
		return true
	case f.lead == lex.Exception, f.Has(lex.Negation),
		f.At(nextMeaningful(f.Terms, -1)).Is(lex.Teeth, lex.Pronoun) && f.Has(lex.Noun, lex.Adjective):
		return false
	case carried.ignored:
		return f.lead != lex.Comma || !f.Has(verb, lex.Affirmation)
	case f.lead == lex.With, before.Has(lex.Teeth) && f.Has(lex.Teeth) && f.Has(lex.Noun, lex.Adjective),
		f.At(0).Is(verb), f.At(0).Sense == lex.Present:
		return false
	case f.lead == lex.And:
		return !f.Has(verb) || !before.Has(verb, lex.Affirmation)
	}
	// After a comma a denial goes on only in a list: "no caries, fractures or lesions".
	for _, later := range c.fragments[i+1:] {
		if later.lead != lex.Comma {
			return later.lead == lex.Or && !later.Has(lex.Negation) || later.lead == lex.And && !f.Has(lex.Teeth, verb)
		}
	}
	return !f.Has(lex.Teeth, verb, degree, lex.Affirmation, lex.SideWord, lex.Adjective, lex.Nearness, lex.Course)
}

// takeStand marks a fragment's terms, given the stand at its start, and returns that at its end.
func (f *fragment) takeStand(current stand) stand {
	f.stand = make([]stand, len(f.Terms))
	last := current
	for k, t := range f.Terms {
		rest := f.Terms[k+1:]
		backward := !rest.Has(lex.Noun, lex.Adjective, lex.Nearness, lex.Course, otherFinding)
		mark := func(change func(*stand)) {
			change(&current)
			for n := 0; backward && n < k; n++ {
				change(&f.stand[n])
			}
		}
		switch t.Role {
		case lex.Negation:
			backward = backward && rest.Only(lex.Filler, lex.Affirmation, verb) && !f.Terms[:k].Means(evidence.Missing)
			mark(func(s *stand) { s.denied = true })
		case denial:
			following := f.At(nextMeaningful(f.Terms, k))
			backward = backward && following.Is(lex.Affirmation)
			if following.Is(lex.Affirmation, lex.Noun, lex.Adjective, lex.Nearness, lex.Course, lex.Extent, normality,
				lex.Pronoun) || rest.Has(lex.Nearness, lex.Course) {
				mark(func(s *stand) { s.denied = true })
			}
		case doubt:
			backward = backward && !rest.Has(lex.UnknownWord)
			mark(func(s *stand) { s.reason = Doubted })
		case unjudged:
			mark(func(s *stand) { s.reason = unassessable })
		case likelihood:
			current.hedged = true
		case plan:
			backward = f.At(k-1).Is(verb, lex.Noun) || !f.Terms[:k].Has(verb) && rest.Only(lex.Filler) ||
				f.Terms[:k].Means(evidence.Missing) && !f.Terms[:k].Has(verb)
			mark(func(s *stand) { s.ignored = true })
		case lex.Extent:
			if t.Sense == lex.Excluded && f.Terms[:k].Has(lex.Noun) && !f.Has(lex.Structure, scanWord) {
				mark(func(s *stand) { s.denied = true })
			}
		case lex.Preposition, landmark:
			// In "no caries under the crown" the crown is there.
			if f.At(k-1).Is(lex.Noun, otherFinding, lex.UnknownWord) && k > 0 &&
				f.At(nextMeaningful(f.Terms, k)).Is(lex.Noun, lex.Adjective) && f.At(k-1).Sense != evidence.Missing {
				current = stand{ignored: current.ignored}
			}
		}
		if f.stand[k] = current; current != (stand{}) {
			last = current
		}
	}
	return last
}
