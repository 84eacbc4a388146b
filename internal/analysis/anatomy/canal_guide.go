package anatomy

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// offArch returns a point beside and above the arch, some millimetres to the patient's left of its midline.
func (a *Anatomy) offArch(along int, aside, up float64) r3.Vec {
	i := len(a.Arch)/2 + along
	across := r3.Unit(r3.Cross(r3.Sub(a.Arch[min(i+1, len(a.Arch)-1)], a.Arch[max(i-1, 0)]), r3.Vec{Z: 1}))
	return geom.Along(geom.Along(a.Arch[i], across, aside), r3.Vec{Z: 1}, up)
}

// coarseCanal finds the smooth path along the arch that gathers the most of the segmenter's evidence of a canal.
func (a *Anatomy) coarseCanal(sign int, chance func(int) float32) []r3.Vec {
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
		return a.offArch(sign*s, float64(at%columns)*step-aside, float64(at/columns)*step-down)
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
	var path []r3.Vec
	for s, at := bestPlane, best; at >= 0 && planes[s][at].score > 0; s, at = s-1, int(planes[s][at].from) {
		path = append(path, point(s, at))
	}
	slices.Reverse(path)
	return path
}

// usualCanal follows the middle of the mandible's lower part, from the premolars to the ramus.
// A canal lies within a few millimetres of that line.
func (a *Anatomy) usualCanal(sign int) (path []r3.Vec) {
	const first, last, aside, down, lowerPart = 28, 62, 16.0, 50.0, 18.0
	step := a.Steps[0].X
	for s := first; s <= last; s++ {
		var bone []r3.Vec
		for up := -down; up < 0 && (bone == nil || a.offArch(sign*s, 0, up).Z < bone[0].Z+lowerPart); up += step {
			for across := -aside; across <= aside; across += step {
				p := a.offArch(sign*s, across, up)
				if part, _ := a.PartAt(p); part == LowerBone || part == Canal {
					bone = append(bone, p)
				}
			}
		}
		if len(bone) > 0 {
			path = append(path, median(bone))
		}
	}
	return path
}
