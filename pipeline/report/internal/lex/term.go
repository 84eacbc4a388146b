package lex

import (
	"slices"

	"dentinel/pipeline/evidence"
)

// A Term is a word or a phrase of a sentence, with its role and its sense.
type Term struct {
	Span
	Role    Role
	Sense   Sense
	Teeth   []evidence.FDI
	Through []evidence.FDI // the teeth if "34-37" is a range, where Teeth holds its two ends
	Name    ToothName
	Values  []float64
	Located bool // follows a preposition
}

// Is reports whether the term has one of the roles.
func (t Term) Is(roles ...Role) bool { return slices.Contains(roles, t.Role) }

// Label returns the term's sense if that is a label, or else "".
func (t Term) Label() evidence.Label { return As[evidence.Label](t.Sense) }

// Side returns the term's sense if that is a side, or else "".
func (t Term) Side() Side { return As[Side](t.Sense) }

// Jaw returns the term's sense if that is a jaw, or else "".
func (t Term) Jaw() Jaw { return As[Jaw](t.Sense) }

// Measurement returns the term's sense if that is a measurement, or else "".
func (t Term) Measurement() Measurement { return As[Measurement](t.Sense) }

// Terms are those of a sentence, or of a part of one, in order.
type Terms []Term

// At returns a term, or the zero Term beyond either end.
func (ts Terms) At(i int) Term {
	if i < 0 || i >= len(ts) {
		return Term{}
	}
	return ts[i]
}

// Index returns the index of the first term that has one of the roles, or -1.
func (ts Terms) Index(roles ...Role) int {
	return slices.IndexFunc(ts, func(t Term) bool { return t.Is(roles...) })
}

// Has reports whether any term has one of the roles.
func (ts Terms) Has(roles ...Role) bool { return ts.Index(roles...) >= 0 }

// First returns the first term that has one of the roles, or the zero Term.
func (ts Terms) First(roles ...Role) Term { return ts.At(ts.Index(roles...)) }

// Last returns the last term that has one of the roles, or the zero Term.
func (ts Terms) Last(roles ...Role) Term {
	for _, t := range slices.Backward(ts) {
		if t.Is(roles...) {
			return t
		}
	}
	return Term{}
}

// All returns the terms that have one of the roles.
func (ts Terms) All(roles ...Role) Terms {
	return Filter(ts, func(t Term) bool { return t.Is(roles...) })
}

// Only reports whether every term has one of the roles.
func (ts Terms) Only(roles ...Role) bool {
	return !slices.ContainsFunc(ts, func(t Term) bool { return !t.Is(roles...) })
}

// Means reports whether any term has one of the senses.
func (ts Terms) Means(senses ...Sense) bool {
	return slices.ContainsFunc(ts, func(t Term) bool { return slices.Contains(senses, t.Sense) })
}

// Span reaches from the first term to the last. There must be at least one.
func (ts Terms) Span() Span { return Span{ts[0].Start, ts[len(ts)-1].End} }

// Split divides the terms at each one that has a role, and drops that one.
func (ts Terms) Split(at Role) []Terms {
	var parts []Terms
	for len(ts) > 0 {
		i := ts.Index(at)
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

// IsNumbered reports whether the term gives teeth by their numbers, and not in words.
func (t Term) IsNumbered() bool { return t.Role == Teeth && t.Name == ToothName{} && t.Sense == nil }

// Neighbours returns the terms around one, up to the commas and conjunctions.
func Neighbours(ts Terms, k int) Terms {
	start, end := k, k
	for start > 0 && !ts[start-1].Is(Comma, And, Or, With) {
		start--
	}
	for end < len(ts) && !ts[end].Is(Comma, And, Or, With) {
		end++
	}
	return ts[start:end]
}

// Skip returns the index of the first term after i that has none of some roles.
func (ts Terms) Skip(i int, roles ...Role) int {
	for i++; i < len(ts) && ts[i].Is(roles...); i++ {
	}
	return i
}

// IsLesion reports whether a term names a lesion of any kind.
func (t Term) IsLesion() bool { return t.Is(Noun) && IsLesion(t.Sense) }
