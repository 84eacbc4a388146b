package review

import (
	"slices"

	"dentinel/pipeline/evidence"
)

// This file says what is left of the model's denials, and of what it did not assess.

// carryOver moves the model's negatives and unassessed labels with their renumbered teeth. What the model did not
// measure under the new number becomes unassessed.
func (c *correction) carryOver() (negatives []evidence.Negative, unknown []evidence.Unassessed) {
	for _, u := range c.machine.NotAssessed {
		if third := u.Label.Tooth(); c.changed(third) {
			if c.machine.Teeth[third].State != evidence.Present {
				continue
			}
			u.Label, u.Tooth = evidence.ToothCloseToCanal, third
		}
		if now := c.renumbered(u.Tooth); now != u.Tooth {
			u.Tooth, u.Side = now, ""
		}
		if !u.Tooth.Valid() || !c.restated(u.Tooth) {
			unknown = append(unknown, u)
		}
	}
	open := len(unknown)
	for _, label := range thirdMolars {
		if c.changed(label.Tooth()) && c.states[label.Tooth()] != evidence.Absent {
			unknown = append(unknown, evidence.Unassessed{Label: label, Side: label.Side(), Reason: unmeasured})
		}
	}
	for _, position := range evidence.Positions() {
		was := c.origins[position]
		measured := was.OverCanal() && was.Side() == position.Side() && !c.restated(position)
		if position.OverCanal() && c.states[position] == evidence.Present && !measured {
			unknown = append(unknown, evidence.Unassessed{
				Label: evidence.ToothCloseToCanal, Tooth: position, Reason: unmeasured,
			})
		}
	}
	for _, n := range c.machine.Negatives {
		if now := c.renumbered(n.Tooth); now != n.Tooth {
			n.Tooth, n.Side = now, ""
		}
		doubted := slices.ContainsFunc(unknown[open:], func(u evidence.Unassessed) bool {
			return covers(n, evidence.Finding{Label: u.Label, Tooth: u.Tooth, Side: u.Side})
		})
		// The model denied a rival because of its finding, and would not have denied the sinuses without the maxilla.
		doubted = doubted || n.Label == evidence.SinusesNotIncluded && c.hidesMaxilla() ||
			slices.ContainsFunc(c.entries, func(e *entry) bool {
				return e.Label == n.Label.Rival() && !e.added && (e.verdict == Rejected || e.outdated != "")
			})
		if !doubted && !c.changed(n.Label.Tooth()) && !c.restated(n.Tooth) {
			negatives = append(negatives, n)
		}
	}
	return negatives, unknown
}

// covers reports whether a negative denies a finding, or may do so.
func covers(n evidence.Negative, f evidence.Finding) bool {
	denied := evidence.Finding{Label: n.Label, Tooth: n.Tooth, Side: n.Side}
	mayImply := f.Label == evidence.AtrophySevere &&
		(n.Label == evidence.AtrophyMandible || n.Label == evidence.AtrophyMaxilla)
	return settles(n, f) || mayImply && (n.Side == "" || f.Side == "" || n.Side == f.Side) ||
		n.Label == f.Label && denied.Position() == 0 && f.Laterality() == ""
}

// settles reports whether a negative rules a finding out.
func settles(n evidence.Negative, f evidence.Finding) bool {
	denied := evidence.Finding{Label: n.Label, Tooth: n.Tooth, Side: n.Side}
	implied := nearCanal(n.Label) && nearCanal(f.Label) ||
		n.Label == evidence.OsteolyticLesion && f.Label == evidence.LesionRelated
	return (n.Label == f.Label || implied) && (denied.Position() == 0 || denied.Position() == f.Position()) &&
		(denied.Laterality() == "" || denied.Laterality() == f.Laterality())
}

// overrule removes the negatives and unassessed labels that a reporter's finding contradicts or settles. A finding in
// one tooth leaves the other teeth unassessed.
func overrule(record *evidence.Record, f evidence.Finding) {
	record.Negatives = slices.DeleteFunc(record.Negatives, func(n evidence.Negative) bool { return covers(n, f) })
	record.NotAssessed = slices.DeleteFunc(record.NotAssessed, func(u evidence.Unassessed) bool {
		open := evidence.Finding{Label: u.Label, Tooth: u.Tooth, Side: u.Side}
		if f.Label.Kind() == evidence.GlobalKind && u.Side == "" {
			return u.Label == f.Label
		}
		return (u.Label == f.Label || u.Label == f.Label.Rival()) && open.Position() == f.Position() &&
			open.Laterality() == f.Laterality()
	})
}
