package anatomy

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// sketchArches fits each jaw's arch to its teeth, and to its ridge where they leave room. Labels do not say which
// place a bit of bone is, so the jaw's own teeth must tell, or else the other jaw's, or else the mandible's shape.
func (a *Anatomy) sketchArches(teeth []*Object) (arches [2]*arch, ridges [2][]landmark) {
	var own [2][]*Object
	var bones [2][]r3.Vec
	var guides [2]*arch
	for i, j := range jaws {
		own[i] = slices.DeleteFunc(slices.Clone(teeth), func(o *Object) bool { return o.Upper != j.upper })
		guides[i] = j.roughArch(own[i], nil)
		for o, part := range a.Parts {
			if part == j.bone {
				bones[i] = append(bones[i], a.At(o))
			}
		}
	}
	if guides == [2]*arch{} {
		guides[1] = a.archOfMandible(bones[1])
	}
	for i, j := range jaws {
		guide := cmp.Or(guides[i], guides[1-i])
		for place := range perArch {
			beside := func(tooth *Object) bool { return math.Abs(tooth.likeliest()-float64(place)) < 1.5 }
			if guide == nil || slices.ContainsFunc(own[i], beside) {
				continue
			}
			if top, ok := guide.nearestBone(float64(place), bones[i]); ok {
				ridges[i] = append(ridges[i], landmark{float64(place), geom.Along(top, j.rootward(), 2), 3})
			}
		}
		arches[i] = j.roughArch(own[i], ridges[i])
	}
	return arches, ridges
}

// nearestBone searches the section through a place for the bone that is nearest to the bite.
func (a *arch) nearestBone(place float64, bone []r3.Vec) (top r3.Vec, ok bool) {
	const toBite, thickness, aside, farthest = 9, 1, 9, 32.0
	bite, distal, least := geom.Along(a.at(place), a.rootward(), -toBite), a.distal(place), farthest
	for _, p := range bone {
		if d := r3.Sub(p, bite); math.Abs(r3.Dot(d, distal)) < thickness && geom.Level(d) < aside && r3.Norm(d) < least {
			top, least = p, r3.Norm(d)
		}
	}
	return top, least < farthest
}

// archOfMandible lays the mean arch over a mandible whose chin and both bodies are in view, or returns nil.
func (a *Anatomy) archOfMandible(bone []r3.Vec) *arch {
	const leastVolume, chinDepth, toMolars = 12_000, 8.0, 32.0
	if float64(len(bone))*a.VoxelVolume() < leastVolume {
		return nil
	}
	front := slices.MinFunc(bone, func(p, q r3.Vec) int { return cmp.Compare(p.Y, q.Y) })
	if _, ok := a.Locate(geom.Along(front, r3.Vec{Y: -1}, 1.5)); !ok {
		return nil
	}
	within := func(wanted func(r3.Vec) bool) []r3.Vec {
		return slices.DeleteFunc(slices.Clone(bone), func(p r3.Vec) bool { return !wanted(p) })
	}
	chin := median(within(func(p r3.Vec) bool { return p.Y < front.Y+chinDepth }))
	// The patient's right, then the left, at one distance from the chin, so that a turned head does not matter.
	var bodies [2]r3.Vec
	for i, side := range []float64{-1, 1} {
		body := within(func(p r3.Vec) bool {
			return side*(p.X-chin.X) > 0 && math.Abs(geom.Level(r3.Sub(p, chin))-toMolars) < 2
		})
		if len(body) == 0 {
			return nil
		}
		bodies[i] = median(body)
	}
	across, middle := r3.Sub(bodies[1], bodies[0]), r3.Scale(0.5, r3.Add(bodies[0], bodies[1]))
	if part, _ := a.PartAt(middle); part == LowerBone || geom.Level(across) < 30 || geom.Level(across) > 58 {
		return nil
	}
	const halfHeight, molar = 10, 5.0
	up := r3.Vec{Z: halfHeight}
	return jaws[1].fit([]landmark{
		{7.5 - molar, r3.Add(bodies[0], up), 3}, {7.5, r3.Add(chin, up), 3}, {7.5 + molar, r3.Add(bodies[1], up), 3},
	})
}
