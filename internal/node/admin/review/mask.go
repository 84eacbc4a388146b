package review

import (
	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/results/analyze"
	"dentinel/pipeline/evidence"
)

// relabeling makes the model's map of structures agree with the correction: each tooth under its new number, and
// nothing that was rejected.
func (c *correction) relabeling() *analyze.Relabeling {
	var now [256]uint8
	for label := range now {
		now[label] = uint8(label)
	}
	for position, origin := range c.origins {
		switch {
		case c.machine.Teeth[origin].State != evidence.Present, position.Upper() && c.hidesMaxilla():
			now[origin] = anatomy.Unnumbered // The reporter may say that a tooth is there, but has not outlined it.
		case c.states[position] == evidence.Absent:
			now[origin] = anatomy.Background
		default:
			now[origin] = uint8(position)
		}
	}
	relabeling := &analyze.Relabeling{Labels: now}
	_, items := c.result()
	for _, item := range items {
		label, isWork := anatomy.WorkLabels[item.Label]
		if !isWork || item.At == nil {
			continue
		}
		work := analyze.Work{Label: label, At: *item.At, Becomes: label}
		if !item.stands() {
			if work.Becomes = anatomy.Background; c.states[item.Tooth] == evidence.Present {
				work.Becomes = uint8(item.Tooth)
			}
		}
		relabeling.Work = append(relabeling.Work, work)
	}
	return relabeling
}
