package eval

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A Move places the same voxels otherwise in patient space.
type Move struct {
	Name     string
	Mirrored bool
	turn     func(r3.Vec) r3.Vec
	shift    r3.Vec
}

// Moves are the changes under which each position should keep its answer.
func Moves() []Move {
	turned := func(name string, degrees float64, axis r3.Vec) Move {
		return Move{Name: name, turn: r3.NewRotation(degrees*math.Pi/180, axis).Rotate}
	}
	return []Move{
		turned("nodded 10°", 10, r3.Vec{X: 1}), turned("raised 10°", -10, r3.Vec{X: 1}),
		turned("tilted 10°", 10, r3.Vec{Y: 1}), turned("turned 10°", 10, r3.Vec{Z: 1}),
		{Name: "shifted", turn: func(v r3.Vec) r3.Vec { return v }, shift: r3.Vec{X: 3.3, Y: 2.1, Z: 1.7}},
		Mirror(),
	}
}

// Mirror swaps left and right.
func Mirror() Move {
	return Move{Name: "mirrored", Mirrored: true, turn: func(v r3.Vec) r3.Vec { return r3.Vec{X: -v.X, Y: v.Y, Z: v.Z} }}
}

// Apply moves a scan. A shift pads it, since the analysis centres its own grid on the field.
func (m Move) Apply(scan *volume.Volume) *volume.Volume {
	moved := &volume.Volume{Grid: scan.Grid, Voxels: scan.Voxels}
	if m.shift != (r3.Vec{}) {
		moved = padded(scan, m.shift)
	}
	moved.Origin = m.turn(moved.Origin)
	for axis, step := range moved.Steps {
		moved.Steps[axis] = m.turn(step)
	}
	return moved
}

func padded(scan *volume.Volume, by r3.Vec) *volume.Volume {
	out := &volume.Volume{Grid: scan.Grid}
	for axis, mm := range []float64{by.X, by.Y, by.Z} {
		out.Size[axis] += int(math.Ceil(mm / scan.Spacing()[axis]))
	}
	out.Voxels = make([]int16, out.Len())
	for o := range out.Voxels {
		out.Voxels[o] = scan.Voxels[0]
	}
	for k := range scan.Size[2] {
		for j := range scan.Size[1] {
			copy(out.Voxels[out.Offset(0, j, k):], scan.Voxels[scan.Offset(0, j, k):][:scan.Size[0]])
		}
	}
	return out
}

// Changed lists the positions whose answer differs after the move: another state, or the number on another tooth.
func (m Move) Changed(before, after evidence.Record) []evidence.FDI {
	var changed []evidence.FDI
	for _, number := range evidence.Positions() {
		twin := number
		if m.Mirrored {
			twin += [5]evidence.FDI{1: 10, 2: -10, 3: 10, 4: -10}[number/10]
		}
		was, is := before.Teeth[number], after.Teeth[twin]
		same := was.State == is.State
		if same && was.Center != nil {
			at := m.turn(r3.Vec{X: was.Center[0], Y: was.Center[1], Z: was.Center[2]})
			same = nearestInArch(after, twin.Upper(), evidence.Point{at.X, at.Y, at.Z}) == twin
		}
		if !same {
			changed = append(changed, number)
		}
	}
	return changed
}
