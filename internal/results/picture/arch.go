package picture

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/pipeline/evidence"
)

// An arch gives curved coordinates, in millimetres: along it from the patient's right to the left,
// outwards to the cheek or lip, and up from the plane of the bite.
type arch struct {
	points, outwards []r3.Vec // one for each millimetre
	up               r3.Vec
}

// How far along the arch from the midline the molars lie, and the back of any ramus.
const molarReach, ramusReach = 50, 125

func newArch(curve []r3.Vec) (*arch, error) {
	if len(curve) < 2 || !(r3.Norm(r3.Sub(curve[0], curve[len(curve)-1])) > 0) {
		return nil, errors.New("the anatomy has no dental arch to draw along")
	}
	last, middle := len(curve)-1, len(curve)/2
	right, front, left := curve[max(middle-molarReach, 0)], curve[middle], curve[min(middle+molarReach, last)]
	a := &arch{up: r3.Unit(r3.Cross(r3.Sub(left, right), r3.Sub(right, front)))}
	if !(a.up.Z > math.Cos(math.Pi/4)) { // too straight or too odd a curve to tell its plane
		a.up = r3.Vec{Z: 1}
	}
	flat := func(i int) r3.Vec {
		return r3.Sub(curve[i], r3.Scale(r3.Dot(r3.Sub(curve[i], front), a.up), a.up))
	}
	beyond := func(end, before int, distance float64) r3.Vec {
		return r3.Add(flat(end), r3.Scale(distance, r3.Unit(r3.Sub(flat(end), flat(before)))))
	}
	extension, span := ramusReach-middle, min(6, last)
	for d := extension; d > 0; d-- {
		a.points = append(a.points, beyond(0, span, float64(d)))
	}
	for i := range curve {
		a.points = append(a.points, flat(i))
	}
	for d := 1; d <= extension; d++ {
		a.points = append(a.points, beyond(last, last-span, float64(d)))
	}
	for i := range a.points {
		tangent := r3.Sub(a.points[min(i+5, len(a.points)-1)], a.points[max(i-5, 0)])
		a.outwards = append(a.outwards, r3.Unit(r3.Cross(tangent, a.up)))
	}
	return a, nil
}

// at returns the point of the arch at a distance along it, and the direction outwards there.
func (a *arch) at(along float64) (point, outwards r3.Vec) {
	i := min(max(int(along), 0), len(a.points)-2)
	between := func(v []r3.Vec) r3.Vec { return r3.Add(v[i], r3.Scale(along-float64(i), r3.Sub(v[i+1], v[i]))) }
	return between(a.points), r3.Unit(between(a.outwards))
}

// locate returns where a point of the patient lies along the arch, and how high.
func (a *arch) locate(p evidence.Point) (along, height float64) {
	target, nearest := vector(p), math.Inf(1)
	for i, from := range a.points[:len(a.points)-1] {
		step, off := r3.Sub(a.points[i+1], from), r3.Sub(target, from)
		part := min(max(r3.Dot(off, step)/(r3.Norm2(step)+1e-9), 0), 1)
		if distance := r3.Norm2(r3.Sub(off, r3.Scale(part, step))); distance < nearest {
			along, nearest = float64(i)+part, distance
		}
	}
	return along, r3.Dot(r3.Sub(target, a.points[0]), a.up)
}

func (a *arch) outwardsAt(p evidence.Point) r3.Vec {
	along, _ := a.locate(p)
	_, outwards := a.at(along)
	return outwards
}

func pointOf(v r3.Vec) evidence.Point { return evidence.Point{v.X, v.Y, v.Z} }

func vector(p evidence.Point) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }
