package anatomy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// crest finds the top of the ridge near a point of the arch. It reports whether all the room that
// a tooth would take there is in view, without which nothing may be called missing.
func (a *Anatomy) crest(fitted *arch, place int, site *Site) (r3.Vec, bool) {
	const reach, below, leastBone = 6.0, 26.0, 0.2
	near, above := site.Place, 18.0
	if site.Object != nil {
		near = site.Object.Center
	}
	if site.Object != nil && site.Object.Kind == Dummy {
		// The segmenter may have taken some of a rootless tooth for bone, so the search starts near that tooth's base.
		_, base := geom.Reach(a.Points(site.Object.Voxels), near, fitted.rootward())
		near, above = geom.Along(near, fitted.rootward(), base/2), 0
	}
	rootward, distal := fitted.rootward(), fitted.distal(float64(place))
	across, step := r3.Cross(distal, rootward), a.Steps[0].X
	var tops []r3.Vec
	for aside := -reach; aside <= reach; aside += step {
		column := geom.Along(near, across, aside)
		for depth := -above; depth < below; depth += step {
			p := geom.Along(column, rootward, depth)
			part, _ := a.PartAt(p)
			// A crest has a cortex. At the edge of the field, the network may take gum for bone.
			if part == fitted.bone && max(a.Fine(p), a.Fine(geom.Along(p, rootward, step))) > leastBone {
				// Bone at the very start is the ramus, which rises beside the last molars.
				if depth > -above+step/2 {
					tops = append(tops, p)
				}
				break
			}
		}
	}
	if len(tops) < 3 {
		return r3.Vec{}, false
	}
	height := func(p r3.Vec) float64 { return r3.Dot(p, rootward) + 0.15*math.Pow(geom.Level(r3.Sub(p, near)), 2) }
	crest := slices.MinFunc(tops, func(p, q r3.Vec) int { return int(math.Copysign(1, height(p)-height(q))) })

	// Third molars and upper canines often lie buried.
	depth := 8.0
	if position(place) == 7 || position(place) == 2 && fitted.upper {
		depth = 12
	}
	for _, p := range []r3.Vec{
		geom.Along(crest, rootward, depth), geom.Along(crest, distal, 4), geom.Along(crest, distal, -4),
	} {
		if _, inView := a.PartAt(p); !inView {
			return crest, false
		}
	}
	// Air over the ridge may look like padding, so there only the scan's bounds can tell.
	_, inScan := a.Scan.Locate(geom.Along(crest, rootward, -3))
	return crest, inScan
}

// hidesTooth reports whether something at a gap could be a tooth after all: a piece that got no
// place, a neighbour so large that it may be two teeth, or a root in the socket.
func (a *Anatomy) hidesTooth(j *jaw, crest r3.Vec, row []*Object, chances [][perArch + 1]float64) bool {
	socket := a.Ball(geom.Along(crest, j.rootward(), 4), 2)
	size := len(socket)
	if root := slices.DeleteFunc(socket, func(o int) bool { return a.Parts[o] < UpperTooth }); 3*len(root) > 2*size {
		return true
	}
	for i, object := range row {
		place, distance := likeliest(chances[i]), geom.Level(r3.Sub(object.Center, crest))
		if object.Kind != Tooth {
			continue
		}
		if place == unplaced && distance < 5 && object.Volume > 2*crumb {
			return true
		}
		if place != unplaced && distance < 7 && object.Volume > 1.8*j.volume[position(place)] {
			return true
		}
	}
	return false
}
