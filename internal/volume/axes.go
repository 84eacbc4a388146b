package volume

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"
)

// Axes say, with a letter each, where in the patient the x, y and z of some coordinates point: to the Left or Right,
// Posterior or Anterior, and Superior or Inferior.
type Axes string

// LPS are the axes that DICOM prescribes.
const LPS Axes = "LPS"

var axisLetters = map[byte]r3.Vec{'L': {X: 1}, 'R': {X: -1}, 'P': {Y: 1}, 'A': {Y: -1}, 'S': {Z: 1}, 'I': {Z: -1}}

// Check returns an error unless there is a letter for each of the patient's axes.
func (a Axes) Check() error {
	has := func(ends string) bool { return strings.ContainsAny(string(a), ends) }
	if len(a) != 3 || !has("LR") || !has("PA") || !has("SI") {
		return fmt.Errorf("unknown axes %q; give one each of L or R, P or A, and S or I, such as LPI", string(a))
	}
	return nil
}

// Direction is that of an axis in patient space.
func (a Axes) Direction(axis int) r3.Vec { return axisLetters[a[axis]] }

// Place converts a point or a direction to patient space.
func (a Axes) Place(p r3.Vec) r3.Vec {
	return r3.Add(r3.Add(r3.Scale(p.X, a.Direction(0)), r3.Scale(p.Y, a.Direction(1))), r3.Scale(p.Z, a.Direction(2)))
}

// Then returns the axes of coordinates that a has been applied to, if the result turns out to have the axes next.
func (a Axes) Then(next Axes) Axes {
	letters := []byte(a)
	for i := range letters {
		for letter, direction := range axisLetters {
			if direction == next.Place(a.Direction(i)) {
				letters[i] = letter
			}
		}
	}
	return Axes(letters)
}

// Mirrored returns the axes with left and right exchanged.
func (a Axes) Mirrored() Axes {
	return Axes(strings.NewReplacer("L", "R", "R", "L").Replace(string(a)))
}

// restate moves frames from coordinates that have some axes to patient space.
func restate(frames []*frame, a Axes) {
	for _, f := range frames {
		f.position, f.across, f.down = a.Place(f.position), a.Place(f.across), a.Place(f.down)
	}
}

// Under returns a grid as it lies in the patient, if its coordinates have some axes.
func (g Grid) Under(a Axes) Grid {
	return Grid{g.Size, a.Place(g.Origin), [3]r3.Vec{a.Place(g.Steps[0]), a.Place(g.Steps[1]), a.Place(g.Steps[2])}}
}
