package report

import (
	"slices"

	"dentinel/pipeline/evidence"
)

// A term is a phrase of a sentence, understood.
type term struct {
	span
	role    role
	sense   evidence.Label
	teeth   []evidence.FDI
	through []evidence.FDI // the teeth if "34-37" is a range, where teeth holds its two ends
	name    toothName
	values  []float64
	located bool // follows a preposition
}

func (t term) is(roles ...role) bool { return slices.Contains(roles, t.role) }

type termList []term

// at returns a term, or an unknown one beyond either end.
func (ts termList) at(i int) term {
	if i < 0 || i >= len(ts) {
		return term{}
	}
	return ts[i]
}

func (ts termList) index(roles ...role) int {
	return slices.IndexFunc(ts, func(t term) bool { return t.is(roles...) })
}

func (ts termList) has(roles ...role) bool { return ts.index(roles...) >= 0 }

func (ts termList) first(roles ...role) term { return ts.at(ts.index(roles...)) }

func (ts termList) last(roles ...role) term {
	for _, t := range slices.Backward(ts) {
		if t.is(roles...) {
			return t
		}
	}
	return term{}
}

func (ts termList) all(roles ...role) termList {
	return filter(ts, func(t term) bool { return t.is(roles...) })
}

func (ts termList) only(roles ...role) bool {
	return !slices.ContainsFunc(ts, func(t term) bool { return !t.is(roles...) })
}

func (ts termList) means(senses ...evidence.Label) bool {
	return slices.ContainsFunc(ts, func(t term) bool { return slices.Contains(senses, t.sense) })
}

func (ts termList) span() span { return span{ts[0].start, ts[len(ts)-1].end} }

// split parts terms at each one with a role, which is dropped.
func (ts termList) split(at role) []termList {
	var parts []termList
	for len(ts) > 0 {
		i := ts.index(at)
		if i < 0 {
			return append(parts, ts)
		}
		if i > 0 {
			parts = append(parts, ts[:i])
		}
		ts = ts[i+1:]
	}
	return parts
}

func (t term) isNumbered() bool { return t.role == teeth && t.name == toothName{} && t.sense == "" }

// neighbours returns the terms around one, up to the commas and conjunctions.
func neighbours(ts termList, k int) termList {
	start, end := k, k
	for start > 0 && !ts[start-1].is(comma, and, or, with) {
		start--
	}
	for end < len(ts) && !ts[end].is(comma, and, or, with) {
		end++
	}
	return ts[start:end]
}

// skip returns the index of the first term after i that has none of some roles.
func (ts termList) skip(i int, roles ...role) int {
	for i++; i < len(ts) && ts[i].is(roles...); i++ {
	}
	return i
}

// isLesion reports whether a term names a lesion of any kind.
func (t term) isLesion() bool {
	return t.is(noun) && slices.Contains([]evidence.Label{
		lesion, boneLesion, apicalLesion, evidence.LesionRelated, evidence.OsteolyticLesion, evidence.OsteoscleroticLesion,
	}, t.sense)
}
