package anatomy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// A nudge changes a section: sideways and up within its plane, and to another radius.
type nudge struct{ aside, up, radius float64 }

// sharpen is the finer pass. In the scan's own voxels, it moves each section a little towards the
// circle that is darkest inside and brightest on its wall. Where no wall shows, the section stays.
func (a *Anatomy) sharpen(sections []Section) []Section {
	const (
		reach, step = 0.9, 0.3
		around      = 3     // neighbours on each side share a nudge, which averages out the trabeculae
		reluctance  = 0.025 // the contrast that a square millimetre of change must gain
	)
	var nudges []nudge
	for aside := -reach; aside < reach+step/2; aside += step {
		for up := -reach; up < reach+step/2; up += step {
			for _, radius := range []float64{1.1, 1.35, 1.6, 1.85} {
				nudges = append(nudges, nudge{aside, up, radius})
			}
		}
	}
	sections = smoothed(sections)
	planes, contrasts := make([][2]r3.Vec, len(sections)), make([][]float64, len(sections))
	for i, s := range sections {
		heading := r3.Sub(sections[min(i+2, len(sections)-1)].Center, sections[max(i-2, 0)].Center)
		if geom.Level(heading) == 0 {
			heading.Y = 1
		}
		aside := r3.Unit(r3.Cross(heading, r3.Vec{Z: 1}))
		planes[i] = [2]r3.Vec{aside, r3.Unit(r3.Cross(aside, heading))}
		for _, n := range nudges {
			change := n.aside*n.aside + n.up*n.up + (n.radius-s.Radius)*(n.radius-s.Radius)
			contrasts[i] = append(contrasts[i], a.wallContrast(n.apply(s, planes[i]), planes[i])-reluctance*change)
		}
	}
	sharp := slices.Clone(sections)
	for i, s := range sections {
		sums := make([]float64, len(nudges))
		for _, contrast := range contrasts[max(i-around, 0):min(i+around+1, len(sections))] {
			for n := range sums {
				sums[n] += contrast[n]
			}
		}
		sharp[i] = nudges[slices.Index(sums, slices.Max(sums))].apply(s, planes[i])
	}
	return smoothed(sharp)
}

func (n nudge) apply(s Section, plane [2]r3.Vec) Section {
	s.Center, s.Radius = geom.Along(geom.Along(s.Center, plane[0], n.aside), plane[1], n.up), n.radius
	return s
}

// wallContrast is how much brighter the bone just outside a section is than the canal just inside it.
func (a *Anatomy) wallContrast(s Section, plane [2]r3.Vec) (contrast float64) {
	const spokes = 8
	// A root or the cortex beside the canal must not outweigh its thin wall.
	ceiling := 0.45 * a.Grey.Hard()
	for spoke := range spokes {
		sin, cos := math.Sincos(2 * math.Pi * float64(spoke) / spokes)
		direction := r3.Add(r3.Scale(cos, plane[0]), r3.Scale(sin, plane[1]))
		contrast += min(a.Fine(geom.Along(s.Center, direction, s.Radius+0.3)), ceiling) - a.Fine(geom.Along(s.Center, direction, s.Radius-0.5))
	}
	return contrast / spokes
}

func smoothed(sections []Section) []Section {
	out := slices.Clone(sections)
	for i := 1; i < len(sections)-1; i++ {
		before, s, after := sections[i-1], sections[i], sections[i+1]
		out[i].Center = r3.Scale(1.0/3, r3.Add(s.Center, r3.Add(before.Center, after.Center)))
		out[i].Radius = (before.Radius + s.Radius + after.Radius) / 3
	}
	return out
}
