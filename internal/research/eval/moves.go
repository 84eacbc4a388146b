package eval

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A Move places the same voxels otherwise in patient space, or resamples them.
type Move struct {
	Name     string
	Mirrored bool
	turn     func(r3.Vec) r3.Vec
	shift    r3.Vec
	coarsen  float64 // the new voxels' size over the finest of the old, or zero
}

// Moves are the changes under which each position should keep its answer.
func Moves() []Move {
	turned := func(name string, degrees float64, axis r3.Vec) Move {
		return Move{Name: name, turn: r3.NewRotation(degrees*math.Pi/180, axis).Rotate}
	}
	resampled := turned("resampled", 6, r3.Vec{X: 1, Y: 1, Z: 1})
	resampled.coarsen = 1.3
	return []Move{
		turned("nodded 10°", 10, r3.Vec{X: 1}), turned("raised 10°", -10, r3.Vec{X: 1}),
		turned("tilted 10°", 10, r3.Vec{Y: 1}), turned("turned 10°", 10, r3.Vec{Z: 1}),
		{Name: "shifted", turn: func(v r3.Vec) r3.Vec { return v }, shift: r3.Vec{X: 3.3, Y: 2.1, Z: 1.7}},
		Mirror(), resampled,
	}
}

// Mirror swaps left and right.
func Mirror() Move {
	return Move{Name: "mirrored", Mirrored: true, turn: func(v r3.Vec) r3.Vec { return r3.Vec{X: -v.X, Y: v.Y, Z: v.Z} }}
}

// Apply moves a scan. A shift pads it, since the analysis centres its own grid on the field.
func (m Move) Apply(ctx context.Context, scan *volume.Volume) (*volume.Volume, error) {
	moved := &volume.Volume{Grid: scan.Grid, Voxels: scan.Voxels}
	if m.shift != (r3.Vec{}) {
		moved = padded(scan, m.shift)
	}
	moved.Origin = m.turn(moved.Origin)
	for axis, step := range moved.Steps {
		moved.Steps[axis] = m.turn(step)
	}
	if m.coarsen == 0 {
		return moved, nil
	}
	spacing := scan.Spacing()
	out := &volume.Volume{Grid: moved.Cover(m.coarsen * slices.Min(spacing[:]))}
	values, err := moved.Resample(ctx, out.Grid)
	padding := slices.Min(scan.Voxels)
	for _, value := range values {
		if math.IsNaN(float64(value)) {
			value = float32(padding)
		}
		out.Voxels = append(out.Voxels, int16(math.Round(float64(value))))
	}
	return out, err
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
		twin := m.twin(number)
		was, is := before.Teeth[number], after.Teeth[twin]
		same := was.State == is.State
		if same && was.Center != nil {
			same = nearestInArch(after, twin.Upper(), m.place(*was.Center)) == twin
		}
		if !same {
			changed = append(changed, number)
		}
	}
	return changed
}

func (m Move) twin(number evidence.FDI) evidence.FDI {
	if m.Mirrored {
		return number.Twin()
	}
	return number
}

func (m Move) place(p evidence.Point) evidence.Point {
	at := m.turn(r3.Vec{X: p[0], Y: p[1], Z: p[2]})
	return evidence.Point{at.X, at.Y, at.Z}
}

// A Drift is one measurement before a move and after it. After is NaN if it was no longer given.
type Drift struct {
	Finding       evidence.Finding
	Name          string
	Before, After float64
}

// Steady holds for a length that stayed within 0.6 mm, and an angle that stayed within 5°.
func (d Drift) Steady() bool {
	limit := 0.6
	if d.Name == evidence.AngleDeg {
		limit = 5
	}
	return math.Abs(d.After-d.Before) <= limit+1e-9
}

// Drifts pairs the measurements of the findings at a tooth. Other findings repeat those, or have no place to pair by.
func (m Move) Drifts(before, after evidence.Record) (drifts []Drift) {
	for _, was := range before.Findings {
		i := slices.IndexFunc(after.Findings, func(f evidence.Finding) bool {
			return f.Label == was.Label && f.Tooth == m.twin(was.Tooth)
		})
		for _, name := range slices.Sorted(maps.Keys(was.Measurements)) {
			if was.Tooth == 0 || name == evidence.ResolutionMM {
				continue
			}
			drift := Drift{was, name, was.Measurements[name], math.NaN()}
			if i >= 0 {
				if value, ok := after.Findings[i].Measurements[name]; ok {
					drift.After = value
				}
			}
			drifts = append(drifts, drift)
		}
	}
	return drifts
}
