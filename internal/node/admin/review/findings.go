package review

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// This file has the edits of findings and of teeth.

func checkPositions(positions ...evidence.FDI) error {
	for _, position := range positions {
		if !position.Valid() {
			return invalid("%d is no permanent tooth; give an FDI number from 11-18, 21-28, 31-38 or 41-48", position)
		}
	}
	return nil
}

func (c *correction) find(id string) (*entry, error) {
	if i := slices.IndexFunc(c.entries, func(e *entry) bool { return e.ID == id }); i >= 0 && id != "" {
		return c.entries[i], nil
	}
	return nil, errNoFinding(id)
}

func errNoFinding(id string) error {
	return invalid("the report has no finding %.40q; load it again", id)
}

func (c *correction) reject(s *step) error {
	if c.withdraw(func(r Remark) bool { return r.ID == s.Finding }) {
		return nil
	}
	err := c.decide(s.Finding, Rejected)
	if gap, _ := c.find(s.Finding); err == nil && s.State == evidence.Present {
		c.states[gap.position] = s.State
	}
	return err
}

func (c *correction) decide(id string, verdict Verdict) error {
	chosen, err := c.find(id)
	if err != nil {
		return err
	}
	if chosen.Label == evidence.Missing && chosen.position.Valid() {
		// That a tooth is not missing does not show that it is there: it may be out of view.
		if verdict != Rejected {
			c.states[chosen.position] = evidence.Absent
		} else if c.states[chosen.position] == evidence.Absent {
			c.states[chosen.position] = evidence.NotAssessed
		}
	}
	for _, e := range c.entries {
		// The report states a lesion's two labels in one sentence, so a verdict on that sentence holds for both.
		if e == chosen || e.duplicates(chosen) || e.Repeats(chosen.Finding) {
			e.verdict, e.bare = verdict, false
		}
	}
	return nil
}

func (c *correction) add(s *step) error {
	f := evidence.Finding{Label: s.Label, Tooth: s.Tooth, Side: s.Side, Details: s.Details}
	if f.Label.Tooth() != 0 {
		f = evidence.Finding{Label: evidence.ToothCloseToCanal, Tooth: f.Label.Tooth()}
	}
	if err := cmp.Or(checkPlace(f), checkDetails(f)); err != nil {
		return err
	}
	if f.Tooth == 0 && f.Side == "" && IsOfTooth(f.Label) {
		return invalid("%q needs a tooth, or a side if the number is in doubt", f.Label.Name())
	}
	if f.Side = f.Laterality(); f.Tooth != 0 {
		f.Side = ""
	}
	for _, e := range c.entries {
		if e.Label != f.Label || e.position != f.Tooth || f.Tooth == 0 && e.Laterality() != f.Side {
			continue
		}
		if e.verdict != Rejected && e.outdated == "" && len(f.Details) == 0 {
			return invalid("the report has that finding already")
		}
		// Rejecting a finding and adding it again is how a reporter keeps it without a wrong measurement.
		err := c.decide(e.ID, Accepted)
		e.described = f.Details
		for _, other := range c.entries {
			if other == e || other.duplicates(e) || other.Repeats(e.Finding) {
				other.bare, other.outdated, other.measuredAs = true, "", nil
			}
		}
		c.rejectAll(f.Label.Rival())
		return err
	}
	if f.Label == evidence.Missing && f.Tooth != 0 {
		return c.setState(s, evidence.Absent)
	}
	c.rejectAll(f.Label.Rival())
	c.append(c.idOf(s), f)
	return nil
}

func (c *correction) rejectAll(label evidence.Label) {
	for _, e := range c.entries {
		if e.Label == label {
			e.verdict = Rejected
		}
	}
}

// IsOfTooth reports whether a finding with a label is placed at a tooth.
func IsOfTooth(label evidence.Label) bool {
	return label.Kind() == evidence.ToothKind || label == evidence.ToothCloseToCanal
}

func checkPlace(f evidence.Finding) error {
	switch {
	case f.Label.Kind() == 0:
		return invalid("there is no label %.40q; spell it as evidence.json does, such as %s", f.Label, evidence.Implant)
	case f.Side != "" && f.Side != evidence.Left && f.Side != evidence.Right:
		return invalid("there is no side %.40q; use left or right", f.Side)
	case f.Side != "" && f.Side != f.Laterality():
		return invalid("that finding cannot lie on the %s; leave the side out", f.Side)
	case f.Tooth != 0 && !IsOfTooth(f.Label):
		return invalid("%q is not a finding of one tooth; leave the tooth out", f.Label.Name())
	case f.Label == evidence.ToothCloseToCanal && f.Tooth.Upper():
		return invalid("an upper tooth cannot lie close to the mandibular canal; check the number")
	case f.Tooth != 0:
		return checkPositions(f.Tooth)
	}
	return nil
}

func (c *correction) append(id string, f evidence.Finding) *entry {
	f.ID, f.Source = id, evidence.Reporter
	e := &entry{Finding: f, position: f.Tooth, verdict: Undecided, added: true, described: f.Details}
	c.entries = append(c.entries, e)
	return e
}

func (c *correction) renumber(s *step) error {
	if chosen, _ := c.find(s.Finding); s.Transposed && chosen != nil {
		c.transposed[chosen.Position()] = true
	} else if s.Transposed {
		c.transposed[c.origins[s.Tooth]], c.transposed[c.origins[s.To]] = true, true
	}
	if s.Finding != "" {
		return c.move(s.Finding, s.To)
	}
	return c.swap(s.Tooth, s.To)
}

// seeMaxilla withdraws the claim that it is not in the scan, once a reporter knows what one of its positions holds.
func (c *correction) seeMaxilla(positions ...evidence.FDI) {
	if slices.ContainsFunc(
		positions,
		func(p evidence.FDI) bool { return p.Upper() && c.states[p] != evidence.NotAssessed },
	) {
		c.rejectAll(evidence.MaxillaNotIncluded)
	}
}

// move gives one finding another position, or its first.
func (c *correction) move(id string, to evidence.FDI) error {
	chosen, err := c.find(id)
	if err != nil {
		return err
	}
	if err := checkPositions(to); err != nil {
		return err
	}
	switch {
	case chosen.Label == evidence.Missing:
		return invalid("a gap cannot move by itself; renumber the tooth beside it, or set the states of both positions")
	case chosen.Label.Kind() != evidence.ToothKind && !nearCanal(chosen.Label):
		return invalid("%q is not a finding of one tooth", chosen.Label.Name())
	case slices.ContainsFunc(c.entries, func(e *entry) bool {
		return e.Label == chosen.Label && e.position == to && e.verdict != Rejected
	}):
		return invalid("position %d has that finding already", to)
	}
	for _, e := range c.entries {
		if e != chosen && e.duplicates(chosen) {
			e.position = to
		}
	}
	chosen.position = to
	return nil
}

// swap exchanges two positions, with their teeth and findings.
func (c *correction) swap(a, b evidence.FDI) error {
	if err := checkPositions(a, b); err != nil {
		return err
	}
	if a == b {
		return invalid("that is its number already; give another")
	}
	bothGaps := c.states[a] == evidence.Absent && c.states[b] == evidence.Absent
	for _, e := range c.entries {
		if (e.position == a || e.position == b) && (!bothGaps || e.Label != evidence.Missing) {
			e.position = a + b - e.position
		}
	}
	c.states[a], c.states[b] = c.states[b], c.states[a]
	c.origins[a], c.origins[b] = c.origins[b], c.origins[a]
	c.seeMaxilla(a, b)
	// A reporter's denial is of the tooth, whatever its number.
	for i := range c.remarks {
		if r := &c.remarks[i]; r.Op == Deny && (r.edit.Tooth == a || r.edit.Tooth == b) {
			r.edit.Tooth = a + b - r.edit.Tooth
			r.Text = report.Deny(r.negative())
		}
	}
	return nil
}

func (c *correction) setState(s *step, state evidence.State) error {
	position := s.Tooth
	if err := checkPositions(position); err != nil {
		return err
	}
	if state != evidence.Present && state != evidence.Absent && state != evidence.NotAssessed {
		return invalid("there is no state %.40q; use present, absent or not_assessed", state)
	}
	c.states[position] = state
	c.seeMaxilla(position)
	stated := false
	for _, e := range c.entries {
		if e.Label == evidence.Missing && e.position == position {
			if e.verdict, stated = Rejected, true; state == evidence.Absent {
				e.verdict = Accepted
			}
		}
	}
	if state == evidence.Absent && !stated {
		c.append(c.idOf(s), evidence.Finding{Label: evidence.Missing, Tooth: position})
	}
	return nil
}
