package review

import (
	"cmp"
	"maps"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// This file says what is left of each finding after the edits.

// item is an entry under its present number, with only the measurements and details that still hold there.
func (c *correction) item(e *entry) Item {
	item := Item{Finding: e.Finding, Verdict: e.verdict, Renumbered: !e.added && e.position != e.Position()}
	if e.added && e.verdict != Rejected {
		item.Verdict = Added
	}
	moved := e.position != e.Position()
	if moved {
		item.Tooth, item.Side, item.Source, item.Confidence = e.position, "", evidence.Reporter, 0
		if nearCanal(e.Label) {
			item.Label = evidence.ToothCloseToCanal
		}
	}
	// The model's angle goes with its details, since it may contradict the reporter's direction.
	described := len(e.described) > 0
	if item.Details = e.details(); described {
		item.Source, item.Confidence = evidence.Reporter, 0
	}
	// A gap was placed and measured between its neighbours, which have moved.
	shifted := e.Label == evidence.Missing && e.position.Valid() &&
		(moved || c.origins[e.position] != e.position || e.measuredAs != nil)
	switch {
	case e.measuredAs != nil && *e.measuredAs == *c.placeOf(e):
	case shifted:
		item.At = nil
		fallthrough
	case e.bare || described:
		item.Measurements, item.Calipers, item.Withheld = nil, nil, nil
	case moved && !e.byTheSameCanal():
		item.without(evidence.DistanceMM, evidence.ClearanceMM)
	}
	if _, ok := e.original.Calipers[evidence.GapLengthMM]; ok && c.neighbourChanged(e.position) &&
		item.Calipers[evidence.GapLengthMM] == e.original.Calipers[evidence.GapLengthMM] {
		item.without(evidence.GapLengthMM)
	}
	item.Text = report.Describe(item.Finding)
	return item
}

func (i *Item) without(names ...string) {
	for _, name := range names {
		i.Measurements, i.Calipers, i.Withheld = except(
			i.Measurements,
			name,
		), except(
			i.Calipers,
			name,
		), except(
			i.Withheld,
			name,
		)
	}
}

// neighbourChanged reports whether the run of gaps that begins at a position, or a tooth at its ends, has changed.
func (c *correction) neighbourChanged(first evidence.FDI) bool {
	positions := evidence.Positions()
	for i := max(slices.Index(positions, first), 1); i < len(positions); i++ {
		if c.changed(positions[i-1]) || c.changed(positions[i]) {
			return true
		} else if c.states[positions[i]] != evidence.Absent {
			break
		}
	}
	return false
}

func except[T any](values map[string]T, name string) map[string]T {
	values = maps.Clone(values)
	delete(values, name)
	return values
}

func (e *entry) byTheSameCanal() bool {
	return !e.position.Upper() && (e.added || cmp.Or(e.Laterality(), e.position.Side()) == e.position.Side())
}

// conflict says why the reporter's other edits rule an entry out, or returns "". The projection knows the other
// reasons.
func (c *correction) conflict(e *entry, items []Item) string {
	state, moved := c.states[e.position], e.position != e.Position()
	ofReporter := e.added || moved || c.restated(e.position)
	// lost reports whether there was a finding of some kind, and none still stands.
	lost := func(is func(evidence.Finding) bool) bool {
		return slices.ContainsFunc(c.entries, func(e *entry) bool { return is(e.Finding) || is(e.original) }) &&
			!slices.ContainsFunc(items, func(item Item) bool { return item.stands() && is(item.Finding) })
	}
	atSamePlace := func(label evidence.Label) func(evidence.Finding) bool {
		return func(f evidence.Finding) bool {
			return f.Label == label && f.At != nil && e.At != nil && *f.At == *e.At &&
				(label != evidence.Missing || f.Measurements != nil)
		}
	}
	isImplant := func(f evidence.Finding) bool { return f.Label == evidence.Implant && f.Tooth == e.position }
	hasImplant := slices.ContainsFunc(items, func(item Item) bool { return item.stands() && isImplant(item.Finding) })
	switch {
	case e.outdated != "":
		return e.outdated
	case e.Label == evidence.Crown && state == evidence.Absent && !hasImplant && (ofReporter || lost(isImplant)):
		return "a crown needs a tooth or an implant"
	case ofReporter && e.Label == evidence.LesionRelated && state == evidence.Absent && !hasImplant:
		return "an absent tooth has no lesion at its root"
	case e.Label == evidence.LesionCloseToCanal && lost(atSamePlace(evidence.OsteolyticLesion)):
		return "its lesion has been rejected"
	case ofReporter && e.Label == evidence.Implant && state == evidence.Present:
		return "an implant cannot stand where a natural tooth does"
	case ofReporter && e.Label == evidence.RootlessTooth && state == evidence.Present:
		return "a denture or template tooth cannot stand where a natural tooth does"
	case ofReporter && (e.Label == evidence.Impacted || e.Label == evidence.RootRemnant) && state == evidence.Absent:
		return "an absent tooth cannot be impacted or leave a root"
	case moved && nearCanal(e.Label) && !e.byTheSameCanal():
		return "the distance to the canal was measured for a tooth of another quadrant"
	case moved && e.Label.Tooth() != 0 && slices.ContainsFunc(c.entries, func(other *entry) bool {
		return other.Label == evidence.ToothCloseToCanal && other.duplicates(e)
	}):
		return "the tooth is no longer a third molar"
	case e.Label.Kind() == evidence.GlobalKind && lost(atSamePlace(evidence.Missing)):
		return "it was measured at a gap that has been corrected"
	}
	return ""
}
