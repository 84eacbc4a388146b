package anatomy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// Section is a place on the centre line of a mandibular canal.
type Section struct {
	Center r3.Vec
	Radius float64
	Along  int // millimetres of the arch from the midline
	// Seen is false where the line only bridges a stretch in which the segmenter saw no canal.
	Seen bool
}

// A canal counts as traced if this many millimetres of it were seen.
const leastCanal = 15

// traceCanals replaces the pieces that the segmenter saw with one continuous canal on each side.
func (a *Anatomy) traceCanals(chance func(int) float32) {
	a.Canals = map[evidence.Side][]Section{}
	for side, sign := range map[evidence.Side]int{evidence.Right: -1, evidence.Left: 1} {
		sections := a.refine(a.bestPath(sign, chance))
		if len(slices.DeleteFunc(slices.Clone(sections), func(s Section) bool { return !s.Seen })) >= leastCanal {
			a.Canals[side] = a.sharpen(sections)
		}
	}
	for o, part := range a.Parts {
		if part == Canal {
			a.Parts[o] = LowerBone
		}
	}
	for _, sections := range a.Canals {
		for i, s := range sections {
			next := sections[min(i+1, len(sections)-1)]
			for part := 0.0; s.Seen && part < 1; part += 0.25 {
				for _, o := range a.Ball(geom.Along(s.Center, r3.Sub(next.Center, s.Center), part), s.Radius) {
					if a.Parts[o] == LowerBone {
						a.Parts[o] = Canal
					}
				}
			}
		}
	}
}

// bestPath finds the smooth path along the arch that gathers the most evidence of a canal.
func (a *Anatomy) bestPath(sign int, chance func(int) float32) []Section {
	const (
		first, aside, up, down = 15, 16.0, 25.0, 48.0 // the millimetres searched
		threshold, swerve      = 0.1, 0.012
	)
	step, middle := a.Steps[0].X, len(a.Arch)/2
	columns, rows := int(2*aside/step), int((up+down)/step)
	type node struct {
		score float32
		from  int32
	}
	point := func(s, at int) r3.Vec {
		across := r3.Unit(r3.Cross(r3.Sub(a.Arch[middle+sign*s], a.Arch[middle+sign*(s-2)]), r3.Vec{Z: 1}))
		return geom.Along(geom.Along(a.Arch[middle+sign*s], across, float64(at%columns)*step-aside), r3.Vec{Z: 1}, float64(at/columns)*step-down)
	}
	planes := make([][]node, middle+1)
	planes[first-1] = make([]node, columns*rows)
	bestPlane, best := first-1, 0
	for s := first; s <= middle; s++ {
		planes[s] = make([]node, columns*rows)
		for at := range planes[s] {
			o, ok := a.Locate(point(s, at))
			if !ok || a.Parts[o] == Nothing {
				continue
			}
			n := node{from: -1}
			for dz := max(-3, -at/columns); dz <= min(3, rows-1-at/columns); dz++ {
				for dx := max(-2, -(at % columns)); dx <= min(2, columns-1-at%columns); dx++ {
					from := at + dz*columns + dx
					if score := planes[s-1][from].score - swerve*float32(dx*dx+dz*dz/2); score > n.score {
						n = node{score, int32(from)}
					}
				}
			}
			n.score += chance(o) - threshold
			if planes[s][at] = n; n.score > planes[bestPlane][best].score {
				bestPlane, best = s, at
			}
		}
	}
	var path []Section
	for s, at := bestPlane, best; at >= 0 && planes[s][at].score > 0; s, at = s-1, int(planes[s][at].from) {
		path = append(path, Section{Center: point(s, at), Along: s})
	}
	slices.Reverse(path)
	return path
}

// refine centres each section on the canal's voxels, and takes its radius from their number.
func (a *Anatomy) refine(path []Section) []Section {
	const reach = 3.0
	for i, s := range path {
		inside := slices.DeleteFunc(a.Ball(s.Center, reach), func(o int) bool { return a.Parts[o] != Canal })
		radius := math.Sqrt(float64(len(inside)) * a.VoxelVolume() / (1.85 * reach * math.Pi))
		if path[i].Radius = min(max(radius, 1), 2); radius > 0.7 {
			path[i].Center, path[i].Seen = a.Centroid(inside), true
		}
	}
	// A root that touches the canal hides a little of it.
	const hidden = 5
	last := -1
	for i, s := range path {
		if !s.Seen {
			continue
		}
		for k := last + 1; last >= 0 && i-last <= hidden+1 && k < i; k++ {
			part := float64(k-last) / float64(i-last)
			path[k].Center = geom.Along(path[last].Center, r3.Sub(s.Center, path[last].Center), part)
			path[k].Radius, path[k].Seen = s.Radius, true
		}
		last = i
	}
	return path
}

// Ball returns the voxels within a radius of a point.
func (a *Anatomy) Ball(center r3.Vec, radius float64) []int {
	var voxels []int
	x, y, z := a.Index(center)
	r := radius / a.Steps[0].X
	for k := max(0, int(z-r)); k <= min(a.Size[2]-1, int(z+r)); k++ {
		for j := max(0, int(y-r)); j <= min(a.Size[1]-1, int(y+r)); j++ {
			for i := max(0, int(x-r)); i <= min(a.Size[0]-1, int(x+r)); i++ {
				if r3.Norm2(r3.Vec{X: float64(i) - x, Y: float64(j) - y, Z: float64(k) - z}) < r*r {
					voxels = append(voxels, a.Offset(i, j, k))
				}
			}
		}
	}
	return voxels
}
