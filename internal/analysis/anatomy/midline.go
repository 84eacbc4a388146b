package anatomy

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// recentre moves the places in each toothless jaw along its arch, so that the midline lies in the bones' plane of
// symmetry. With no tooth to go by, the network takes the midline to point forward, which is wrong in a turned head.
// It reports whether anything moved.
func (a *Anatomy) recentre(seen *sighting, arches [2]*arch) (moved bool) {
	const leastShift, mostShift, deviation = 1.0, 12.0, 0.36 // millimetres, and places
	mirror := sync.OnceValues(a.mirrorPlane)
	for i, fitted := range arches {
		isOwn := func(o *Object) bool { return o.Upper == jaws[i].upper }
		if fitted == nil || slices.ContainsFunc(seen.objects, func(o *Object) bool {
			return isOwn(o) && o.Kind == Tooth && o.solid()
		}) {
			continue
		}
		plane, ok := mirror()
		shift := plane.height(fitted.at(7.5))
		if !ok || math.Abs(shift) < leastShift || math.Abs(shift) > mostShift {
			continue
		}
		for k, mark := range seen.ridges[i] {
			seen.ridges[i][k].place = fitted.beyond(mark.place, shift)
		}
		for _, o := range seen.objects {
			if isOwn(o) && o.Kind != Tooth {
				agreeing := o.agreeing
				o.believedAt(fitted.beyond(o.likeliest(), shift), deviation).agreeing = agreeing
			}
		}
		moved = true
	}
	return moved
}

// beyond returns the place that lies some millimetres to the patient's left of another, on the mean arch.
func (j *jaw) beyond(place, distance float64) float64 {
	step := math.Copysign(0.02, distance)
	for gone := 0.0; gone < math.Abs(distance); place += step {
		gone += geom.Distance(j.mean(place), j.mean(place+step))
	}
	return place
}

// A plane is given by its normal, which points to the patient's left, and a point in it.
type plane struct{ normal, point r3.Vec }

func (p plane) height(q r3.Vec) float64 { return r3.Dot(r3.Sub(q, p.point), p.normal) }

// mirrorPlane finds the plane that best mirrors the jaws onto themselves. It fails unless most of both sides is in
// view.
func (a *Anatomy) mirrorPlane() (best plane, ok bool) {
	const samples, leastMirrored = 2000, 0.55
	isBone := func(p Part) bool { return p == LowerBone || p == UpperBone || p == Canal }
	var voxels []int
	for o, part := range a.Parts {
		if isBone(part) {
			voxels = append(voxels, o)
		}
	}
	var points []r3.Vec
	for i := 0; i < len(voxels); i += len(voxels)/samples + 1 {
		points = append(points, a.At(voxels[i]))
	}
	best, most := plane{r3.Vec{X: 1}, a.Centroid(voxels)}, 0.0
	// Each round tries the planes around the best so far, in steps of radians and millimetres.
	for _, step := range []float64{1, 0.4, 0.15} {
		around := best
		for n := range 9 * 9 * 9 {
			turn, tilt, aside := float64(n%9-4), float64(n/9%9-4), float64(n/81-4)
			normal := r3.Unit(r3.Add(around.normal, r3.Scale(0.08*step, r3.Vec{Y: turn, Z: tilt})))
			trial, mirrored := plane{normal, geom.Along(around.point, normal, 2*step*aside)}, 0.0
			for _, p := range points {
				if part, _ := a.PartAt(geom.Along(p, normal, -2*trial.height(p))); isBone(part) {
					mirrored += 1 / float64(len(points))
				}
			}
			if mirrored > most {
				best, most = trial, mirrored
			}
		}
	}
	return best, most > leastMirrored
}
