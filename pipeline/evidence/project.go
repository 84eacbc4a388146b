package evidence

import (
	"cmp"
	"maps"
	"slices"
)

// A rule finds the findings that the rest of a record rules out.
type rule struct {
	why      string
	rulesOut func(Record, Finding) bool
}

const (
	whyNoMaxilla = "the maxilla is outside the field of view"
	whyNoSinuses = "the maxillary sinuses are outside the field of view"
)

// rules are ordered so that none removes what an earlier one relied on to keep a finding,
// which makes one pass enough.
var rules = []rule{
	{"the maxilla cannot be both partly included and excluded", func(r Record, f Finding) bool {
		// A tie goes to partial inclusion, which hides nothing.
		return f.Label == MaxillaNotIncluded && r.confidence(MaxillaPartiallyIncluded) >= f.Confidence ||
			f.Label == MaxillaPartiallyIncluded && r.confidence(MaxillaNotIncluded) > f.Confidence
	}},
	{whyNoMaxilla, func(r Record, f Finding) bool { return r.unseen(f.Label, f.Tooth) == whyNoMaxilla }},
	{whyNoSinuses, func(r Record, f Finding) bool { return r.unseen(f.Label, f.Tooth) == whyNoSinuses }},
	{"the position was not assessed", func(r Record, f Finding) bool {
		return r.Teeth[f.Position()].State == NotAssessed
	}},
	{"a missing tooth cannot lie close to the canal", func(r Record, f Finding) bool {
		return f.Label.Info().toothNearCanal && r.toothless(f.Position())
	}},
	{"a missing tooth cannot be filled, decayed or fractured", func(r Record, f Finding) bool {
		return f.Label.Info().NeedsTooth && r.toothless(f.Tooth)
	}},
	{"the opposite course of the canal is at least as likely", func(r Record, f Finding) bool {
		return f.Label.Kind() == RelationKind && f.Label.Rival() != "" && r.confidence(f.Label.Rival()) >= f.Confidence
	}},
}

// Project returns the record without the claims that contradict dental logic. It adds no claim:
// a finding moves to Removed with its rule, and an absence or a negative in a region that is out of
// view becomes not assessed. Projecting twice changes nothing more, and r is left as it was.
func Project(r Record) Record {
	r.Removed = append([]Removal{}, r.Removed...)
	for _, rule := range rules {
		kept := []Finding{}
		for _, f := range r.Findings {
			if rule.rulesOut(r, f) {
				r.Removed = append(r.Removed, Removal{Finding: f, Rule: rule.why})
			} else {
				kept = append(kept, f)
			}
		}
		r.Findings = kept
	}

	r.Teeth = maps.Clone(r.Teeth)
	for position, tooth := range r.Teeth {
		if tooth.State == Absent && r.unseen(Missing, position) != "" {
			r.Teeth[position] = Tooth{State: NotAssessed, Reason: "outside the field of view"}
		}
	}

	negatives := []Negative{}
	r.NotAssessed = append([]Unassessed{}, r.NotAssessed...)
	for _, n := range r.Negatives {
		if r.unseen(n.Label, n.Tooth) == "" {
			negatives = append(negatives, n)
		} else {
			r.NotAssessed = append(r.NotAssessed, Unassessed{n.Label, n.Tooth, n.Side, "outside the field of view"})
		}
	}
	r.Negatives = negatives
	return r
}

// Position returns the tooth that the finding or its label names, or zero.
func (f Finding) Position() FDI { return cmp.Or(f.Label.Tooth(), f.Tooth) }

// Laterality returns the side that the finding's label, tooth or Side names, or "".
func (f Finding) Laterality() Side { return cmp.Or(f.Label.Side(), f.Tooth.Side(), f.Side) }

// Repeats reports whether the finding says under a second label what another one does: the osteolytic lesion that lies
// at a tooth, or a third molar's nearness to the canal.
func (f Finding) Repeats(other Finding) bool {
	if third := f.Label.Tooth(); third != 0 {
		return other.Label == ToothCloseToCanal && other.Tooth == third && maps.Equal(f.Measurements, other.Measurements)
	}
	return f.Label == OsteolyticLesion && other.Label == LesionRelated && f.At != nil && other.At != nil &&
		*f.At == *other.At
}

// WithoutRepeats returns the findings that repeat no other.
func WithoutRepeats(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		return slices.ContainsFunc(findings, f.Repeats)
	})
}

// unseen says why the scan cannot show a label at a position, or returns "".
func (r Record) unseen(label Label, position FDI) string {
	switch hiddenBy := label.Info().hiddenBy; {
	case (position.Upper() || hiddenBy == MaxillaNotIncluded) && r.confidence(MaxillaNotIncluded) >= 0:
		return whyNoMaxilla
	case hiddenBy == SinusesNotIncluded && r.confidence(SinusesNotIncluded) >= 0:
		return whyNoSinuses
	}
	return ""
}

// confidence is that of the surest finding with a label, or -1 if there is none.
func (r Record) confidence(label Label) float64 {
	surest := -1.0
	for _, f := range r.Findings {
		if f.Label == label {
			surest = max(surest, f.Confidence, 0)
		}
	}
	return surest
}

// toothless reports whether a position is known to hold nothing of a natural tooth.
func (r Record) toothless(position FDI) bool {
	gap := r.Teeth[position].State == Absent
	for _, f := range r.Findings {
		if f.Tooth == position && f.Label.Info().provesTooth {
			return false
		}
		gap = gap || f.Tooth == position && f.Label == Missing
	}
	return position.Valid() && gap
}
