package guard

import (
	"cmp"
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// isOwnedBy reports whether a finding can have this measurement, as an implant can have a length.
func (m measure) isOwnedBy(a *assertion) bool { return slices.Contains(m.name.Owners(), a.label()) }

// ownersOf returns the findings that a measure belongs to. It looks among those that the phrase
// states, then among those of the phrase before, and last takes the finding that the measure implies.
func (r *strictReader) ownersOf(p *phrase, m measure, setting assertion, said []*assertion) ([]*assertion, error) {
	candidates, err := r.candidates(setting, said)
	if err != nil {
		return nil, err
	}
	if len(candidates) == 0 {
		return r.implyOwner(p, m, setting)
	}
	if owners := lex.Filter(candidates, m.isOwnedBy); len(owners) > 0 {
		// At a tooth, the last finding has the figure.
		if owners[0].teeth != nil {
			return owners[len(owners)-1:], nil
		}
		// "Severe mandibular atrophy (bone height 1 mm)" gives it to both of its labels.
		return owners, nil
	}

	last := candidates[len(candidates)-1]
	if owner := r.earlierOwner(m, last); owner != nil {
		return []*assertion{owner}, nil
	}
	// "48 is impacted, 1 mm from the canal" also says that it is close.
	givesGapToCanal := m.apart && m.name == lex.Distance && p.Has(lex.Canal)
	if givesGapToCanal && !last.isNoun && last.teeth != nil {
		setting.teeth = last.teeth
		return r.implyOwner(p, m, setting)
	}
	// A record may give any finding any measurement, so the comparison with the draft decides.
	return []*assertion{last}, nil
}

// candidates lists the findings that a phrase's figures may be about. A phrase with neither teeth
// nor findings continues the phrase before, in this sentence or the last.
func (r *strictReader) candidates(setting assertion, said []*assertion) ([]*assertion, error) {
	if setting.teeth != nil {
		return lex.Filter(said, func(a *assertion) bool { return slices.Equal(a.teeth, setting.teeth) }), nil
	}
	if len(said) > 0 {
		return said, nil
	}
	if len(r.last) == 0 || r.last[0].sentence < r.sentence-1 {
		return nil, errFigures
	}
	previous := r.last[0]
	previousSide := cmp.Or(lex.CommonOf(previous.teeth, lex.SideOf), previous.side, lex.BothSides)
	if setting.side != "" && setting.side != previousSide {
		return nil, errors.New("a figure is put on the wrong side")
	}
	// After "36 has an implant and 46 a crown", "it is 10 mm long" could be about either.
	if previous.sentence < r.sentence && r.sharesSentenceWithOtherTeeth(previous) {
		return nil, errAttachment
	}
	return r.last, nil
}

func (r *strictReader) sharesSentenceWithOtherTeeth(a *assertion) bool {
	return slices.ContainsFunc(r.assertions, func(other *assertion) bool {
		return other.sentence == a.sentence && !slices.Equal(other.teeth, a.teeth)
	})
}

// earlierOwner looks back past what else a sentence says of the same teeth, but not past a noun.
// In "48 is impacted and close to the canal, at 42 degrees" the angle is the impaction's.
func (r *strictReader) earlierOwner(m measure, last *assertion) *assertion {
	for _, a := range slices.Backward(r.assertions) {
		isOfSameTeeth := a.sentence == last.sentence && a.teeth != nil && slices.Equal(a.teeth, last.teeth)
		switch {
		case !isOfSameTeeth:
			return nil
		case m.isOwnedBy(a):
			return a
		case a.isNoun:
			return nil
		}
	}
	return nil
}

// implyOwner adds the finding that a measure implies at the setting's teeth. Most often the finding
// is only presumed: "the bone at 17 is 5 mm high" gives a height, but does not state that 17 is missing.
func (r *strictReader) implyOwner(p *phrase, m measure, setting assertion) ([]*assertion, error) {
	labels := m.name.Owners()
	if len(labels) == 0 {
		return nil, errFigures
	}
	owner := setting
	owner.subject, owner.side, owner.presumed = labels[0], "", true
	switch {
	case m.name == lex.Distance && r.hasImplantAt(owner.teeth[0]):
		owner.subject = evidence.Implant
	case m.name == lex.Distance:
		// "48 lies 1 mm from the canal", or "1 mm from the right one", states that it is close.
		namesCanal := p.Has(lex.Canal) || m.apart && p.Has(lex.SideWord)
		owner.presumed = !namesCanal
	case owner.subject == evidence.Implant && p.Has(lex.Pronoun, tally):
		// "An implant at 33 is 8 mm long, and that at 43 is 9 mm long" states the second too.
		owner.presumed = !r.lastStatedImplant()
	}
	r.assertions, r.last = append(r.assertions, &owner), []*assertion{&owner}
	return r.last, nil
}

func (r *strictReader) hasImplantAt(tooth evidence.FDI) bool {
	return slices.ContainsFunc(r.assertions, func(a *assertion) bool {
		return a.subject == evidence.Implant && slices.Contains(a.teeth, tooth)
	})
}

func (r *strictReader) lastStatedImplant() bool {
	return len(r.last) > 0 && r.last[0].subject == evidence.Implant && !r.last[0].presumed
}
