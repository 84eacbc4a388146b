package volume

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
)

var directions = map[string]r3.Vec{
	"right_to_left": {X: 1}, "left_to_right": {X: -1},
	"front_to_back": {Y: 1}, "back_to_front": {Y: -1},
	"feet_to_head": {Z: 1}, "head_to_feet": {Z: -1},
}

// Directions are the ways in which successive slices may move through the patient.
var Directions = slices.Sorted(maps.Keys(directions))

// positioned reports whether the frames' positions tell them apart at all.
func positioned(frames []*frame) bool {
	i := slices.IndexFunc(frames, func(f *frame) bool { return f.placed })
	return i >= 0 && slices.ContainsFunc(frames, func(f *frame) bool {
		return f.placed && r3.Norm(r3.Sub(f.position, frames[i].position)) > samePlaceMM
	})
}

// placeByDirection gives positions to frames that have none, by their numbers and the direction that a person stated.
func placeByDirection(frames []*frame, direction string) error {
	if direction == "" {
		return fmt.Errorf(
			"the slices have no positions of their own in %v, so their direction is unknown and the volume could be mirrored; "+
				"export the scan again, or state this scanner's slice direction", dicom.ImagePositionPatient)
	}
	slices.SortStableFunc(frames, func(a, b *frame) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.index, b.index))
	})
	first := *frames[0]
	along := r3.Dot(first.normal(), directions[direction])
	if math.Abs(along) < 0.75 {
		return fmt.Errorf("the stated slice direction %s does not cross these slices; correct it", direction)
	}
	if !plausibleSpacing(first.pitch) {
		return errors.New("the slices have neither positions nor a valid slice spacing or thickness; export the scan again")
	}
	step := r3.Scale(math.Copysign(first.pitch, along), first.normal())
	for k, f := range frames {
		if before := frames[max(0, k-1)]; f.instance != before.instance && f.number == before.number {
			return fmt.Errorf("the slices have no positions, and %v does not give their order; export the scan again",
				dicom.InstanceNumber)
		} else if f.number > before.number+1 {
			return fmt.Errorf("%w: there is a gap in its numbers after slice %d", ErrIncomplete, before.number)
		} else if f.instance != before.instance && f.layout.Frames > 1 {
			return errors.New("the series holds several multi-frame images with no positions, whose order is unknown; " +
				"send one of them alone")
		}
		f.position, f.placed = r3.Add(first.position, r3.Scale(float64(k), step)), true
	}
	return nil
}
