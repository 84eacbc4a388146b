package nnunet

import (
	"math"

	"dentinel/internal/volume"
)

// answers turn the tallies of one strip into classes on another grid, as the planes come.
type answers struct {
	from, onto volume.Grid
	thick      int
	classes    []uint8

	strip  strip
	due    [][]int32 // for each plane, the voxels that need no later one
	planes [2]*tally
}

func (a *answers) begin(s strip) {
	a.strip, a.due = s, make([][]int32, a.from.Size[2])
	for o := range a.classes {
		if around, ok := a.around(o); ok && around[1][0].index >= s.from && around[1][1].index < s.to {
			last := around[2][1].index
			a.due[last] = append(a.due[last], int32(o))
		}
	}
}

// around returns the two samples along each axis between which a voxel lies, unless it is outside.
func (a *answers) around(offset int) (taps [3][2]tap, ok bool) {
	x, y, z := a.from.Index(a.onto.At(offset))
	for axis, at := range [3]float64{x, y, z} {
		last := float64(a.from.Size[axis] - 1)
		if at < -0.5 || at > last+0.5 {
			return taps, false
		}
		at = min(max(at, 0), last)
		weigh, before := linear, math.Floor(at)
		if axis == a.thick {
			weigh = nearest
		}
		weight := float32(weigh(at - before))
		taps[axis] = [2]tap{{int(before), weight}, {int(min(before+1, last)), 1 - weight}}
	}
	return taps, true
}

// take must be given every plane in turn.
func (a *answers) take(k int, plane *tally) {
	a.planes[k%2] = plane
	corners := make([]corner, 0, 8)
	for _, o := range a.due[k] {
		around, _ := a.around(int(o))
		corners = corners[:0]
		for _, z := range around[2] {
			for _, y := range around[1] {
				for _, x := range around[0] {
					corners = append(corners, corner{
						a.planes[z.index%2], a.from.Offset(x.index, y.index-a.strip.from, 0), x.weight * y.weight * z.weight,
					})
				}
			}
		}
		a.classes[o] = winner(corners)
	}
	a.due[k] = nil
}
