package review

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/pipeline/evidence"
)

// relabel makes the model's map of structures agree with the correction: each tooth under its new number, and nothing
// that was rejected.
func (c *correction) relabel(labels *anatomy.Map) {
	var now [256]uint8
	for label := range now {
		now[label] = uint8(label)
	}
	for position, origin := range c.origins {
		switch {
		case c.machine.Teeth[origin].State != evidence.Present:
			now[origin] = anatomy.Unnumbered // The reporter may say that a tooth is there, but has not outlined it.
		case c.states[position] == evidence.Absent:
			now[origin] = anatomy.Background
		default:
			now[origin] = uint8(position)
		}
	}
	_, items := c.result()
	work := map[uint8]evidence.Label{
		anatomy.Implant: evidence.Implant, anatomy.Crown: evidence.Crown, anatomy.Pontic: evidence.ProsthesisRelated,
	}
	for offset, label := range labels.Labels {
		if label != anatomy.Implant && label != anatomy.Crown && label != anatomy.Pontic {
			labels.Labels[offset] = now[label]
		} else if owner := nearest(items, work[label], labels.At(offset)); owner != nil && !owner.stands() {
			// The map has one label for all work of a kind, so each voxel goes with the finding nearest to it.
			if labels.Labels[offset] = anatomy.Background; c.states[owner.Tooth] == evidence.Present {
				labels.Labels[offset] = uint8(owner.Tooth)
			}
		}
	}
}

func nearest(items []Item, label evidence.Label, to r3.Vec) (found *Item) {
	least := math.Inf(1)
	for i := range items {
		if at := items[i].At; at != nil && items[i].Label == label {
			if distance := r3.Norm2(r3.Sub(r3.Vec{X: at[0], Y: at[1], Z: at[2]}, to)); distance < least {
				found, least = &items[i], distance
			}
		}
	}
	return found
}
