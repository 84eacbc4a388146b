package anatomy

import "fmt"

// ErrMirrored is an ErrUnreadable whose cause is the model, unless the scan's orientation is false.
var ErrMirrored = fmt.Errorf(
	"%w: the model gives left numbers to the teeth on the patient's right, so its sides are mirrored", ErrUnreadable)

// checkSides holds the segmenter's own numbers against patient space, if it saw teeth on both sides.
func checkSides(objects []*Object) error {
	const leastTeeth, mostReversed = 3, 0.9
	var left, right []*Object
	for _, o := range objects {
		if o.solid() && o.likeliest() > perArch/2 {
			left = append(left, o)
		} else if o.solid() && o.likeliest() < perArch/2-1 {
			right = append(right, o)
		}
	}
	reversed := 0.0
	for _, l := range left {
		for _, r := range right {
			if l.Center.X < r.Center.X {
				reversed++
			}
		}
	}
	if min(len(left), len(right)) >= leastTeeth && reversed > mostReversed*float64(len(left)*len(right)) {
		return ErrMirrored
	}
	return nil
}
