package anatomy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
)

// placeDeviation is how well an arch tells the place of something that stands on it.
const placeDeviation = 0.6

// complete adds to the numbered teeth what the labels give no number: implants, crowns, pulp and pontics.
func (a *Anatomy) complete(teeth []*Object, arches [2]*arch) []*Object {
	courses := slices.DeleteFunc([]course{newCourse(arches[0]), newCourse(arches[1])}, func(c course) bool {
		return c.arch == nil
	})
	if len(courses) == 0 {
		return teeth
	}
	objects := slices.Clone(teeth)
	for _, voxels := range a.Pieces(func(p Part) bool { return p == Fixture }) {
		if center := a.Centroid(voxels); float64(len(voxels))*a.VoxelVolume() > crumb {
			c := nearestCourse(courses, center)
			objects = append(objects, newObject(voxels, c.upper).believedAt(c.place(center), placeDeviation))
		}
	}
	owner := map[int]*Object{}
	for _, object := range objects {
		for _, o := range object.Voxels {
			owner[o] = object
		}
	}
	unowned := func(parts ...Part) [][]int {
		return a.regions(func(o int) uint8 {
			if !slices.Contains(parts, a.Parts[o]) || owner[o] != nil {
				return 0
			}
			return 1
		})
	}
	for _, pulp := range unowned(UpperTooth, LowerTooth) {
		a.share(pulp, owner, objects)
	}
	carriers := slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool {
		return a.Parts[o.Voxels[0]] != Fixture && !a.capped(o)
	})
	for _, crown := range unowned(CrownCap) {
		a.share(crown, owner, carriers)
	}
	// The abutment between an implant and its crown may have no label.
	for _, crown := range unowned(CrownCap) {
		center := a.Centroid(crown)
		if i := slices.IndexFunc(objects, func(o *Object) bool {
			return o.Upper == nearestCourse(courses, center).upper && geom.Level(r3.Sub(a.Centroid(o.Voxels), center)) < 3.5
		}); i >= 0 {
			objects[i].grow(owner, crown...)
		}
	}
	for _, voxels := range unowned(UpperTooth, LowerTooth) {
		objects = append(objects, newObject(voxels, nearestCourse(courses, a.Centroid(voxels)).upper))
	}
	for _, voxels := range unowned(PonticBody, CrownCap) {
		objects = append(objects, a.pontics(voxels, courses)...)
	}
	for _, object := range objects {
		a.describe(object)
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return o.Volume < crumb })
}

// capped reports whether crown covers most of a tooth's biting end. A neighbour touches a crown only at its side.
func (a *Anatomy) capped(object *Object) bool {
	const depth = 2.0
	height := func(o int) float64 {
		if object.Upper {
			return -a.At(o).Z
		}
		return a.At(o).Z
	}
	top := math.Inf(-1)
	for _, o := range object.Voxels {
		top = max(top, height(o))
	}
	covered, bare := 0, 0
	for _, o := range object.Voxels {
		if height(o) < top-depth {
			continue
		}
		for next := range a.Neighbours(o) {
			if part := a.Parts[next]; part == CrownCap {
				covered++
			} else if part < UpperTooth {
				bare++
			}
		}
	}
	return covered > bare
}

// share gives each of some voxels to the nearest of the takers that touch them.
func (a *Anatomy) share(voxels []int, owner map[int]*Object, takers []*Object) {
	free := map[int]bool{}
	var front []int
	for _, o := range voxels {
		free[o] = true
		for next := range a.Neighbours(o) {
			if slices.Contains(takers, owner[next]) {
				front = append(front, next)
			}
		}
	}
	for ; len(front) > 0; front = front[1:] {
		for next := range a.Neighbours(front[0]) {
			if free[next] {
				free[next], front = false, append(front, next)
				owner[front[0]].grow(owner, next)
			}
		}
	}
}

func (o *Object) grow(owner map[int]*Object, voxels ...int) {
	o.absorb(newObject(voxels, o.Upper))
	o.agreeing += float64(len(voxels))
	for _, voxel := range voxels {
		owner[voxel] = o
	}
}

// pontics cuts a span into as many units as it has room for. Those of both jaws may touch.
func (a *Anatomy) pontics(voxels []int, courses []course) []*Object {
	var units []*Object
	for _, c := range courses {
		own := slices.DeleteFunc(slices.Clone(voxels), func(o int) bool {
			return nearestCourse(courses, a.At(o)).arch != c.arch
		})
		if 4*len(own) < len(voxels) {
			continue
		}
		places := make([]float64, len(own))
		for i, o := range own {
			places[i] = c.place(a.At(o))
		}
		sorted := slices.Sorted(slices.Values(places))
		// A unit's thin corners reach past its share of the arch.
		first, span := list.Quantile(sorted, 0.02), list.Quantile(sorted, 0.98)-list.Quantile(sorted, 0.02)+1e-9
		cut := make([][]int, max(1, int(math.Round(span))))
		for i, o := range own {
			unit := min(max(int((places[i]-first)/span*float64(len(cut))), 0), len(cut)-1)
			cut[unit] = append(cut[unit], o)
		}
		for _, unit := range cut {
			if len(unit) > 0 {
				units = append(units, newObject(unit, c.upper).believedAt(c.place(a.Centroid(unit)), placeDeviation))
			}
		}
	}
	return units
}

// A course is an arch worked out in small steps, since each of many voxels asks for its place.
type course struct {
	*arch
	points []r3.Vec
}

const courseStart, courseStep = -1.0, 0.05

func newCourse(a *arch) course {
	c := course{arch: a}
	for place := courseStart; a != nil && place < perArch; place += courseStep {
		c.points = append(c.points, a.at(place))
	}
	return c
}

// closest returns the index of the point that is closest as seen from above.
func (c course) closest(p r3.Vec) (index int) {
	for i, point := range c.points {
		if geom.Level(r3.Sub(p, point)) < geom.Level(r3.Sub(p, c.points[index])) {
			index = i
		}
	}
	return index
}

func (c course) place(p r3.Vec) float64 { return courseStart + courseStep*float64(c.closest(p)) }

func nearestCourse(courses []course, p r3.Vec) course {
	distance := func(c course) float64 { return geom.Distance(p, c.points[c.closest(p)]) }
	if len(courses) > 1 && distance(courses[1]) < distance(courses[0]) {
		return courses[1]
	}
	return courses[0]
}
