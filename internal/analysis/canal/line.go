package canal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// A point is a place on a line, in a slab's coordinates.
type point struct {
	r3.Vec
	seen bool
}

const (
	// seenChance is the mean chance, over five millimetres of a line, from which it counts as seen.
	seenChance = 0.4
	// leastRun is the shortest stretch, in millimetres, that can count as seen.
	leastRun = 4
)

// cost is what a millimetre of a path pays for a chance. It is bounded, so that a path can cross a blank stretch.
func cost(chance float32) float32 { return -float32(math.Log(float64(chance)+0.02)) + 0.02 }

// mainLine returns the likeliest smooth line through the slab, with a point in each section.
func (s *slab) mainLine() []point {
	centers := s.bestPath()
	for k, p := range centers {
		centers[k] = s.centered(p)
	}
	line := s.judge(geom.Smooth(centers, 1, 0))
	// Between two seen stretches, the guide's own curve is a better estimate than the network's guesses.
	for _, run := range runs(line, false) {
		for k := run.from; k < run.to && run.from > 0 && run.to < len(line); k++ {
			from, to := line[run.from-1].Vec, line[run.to].Vec
			line[k].Vec = geom.Along(from, r3.Sub(to, from), float64(k-run.from+1)/float64(run.to-run.from+1))
		}
	}
	return line
}

// judge says which points of a line, a millimetre apart, were seen.
func (s *slab) judge(places []r3.Vec) []point {
	chances, line := make([]float64, len(places)), make([]point, len(places))
	for i, p := range places {
		if chance := s.chance(centerMap, p); chance > 0 {
			chances[i] = chance
		}
	}
	for i, p := range places {
		line[i] = point{p, mean(chances[max(i-2, 0):min(i+3, len(places))]) >= seenChance && chances[i] >= seenChance/2}
	}
	for _, run := range runs(line, true) {
		for i := run.from; i < run.to && run.to-1-run.from < leastRun; i++ {
			line[i].seen = false
		}
	}
	return line
}

// bestPath picks a cell in each section by dynamic programming.
func (s *slab) bestPath() []r3.Vec {
	const reach, swerve = 2, 0.35 // in cells, and the cost of each squared cell of a step
	chances, area := s.values(centerMap), s.cells*s.cells
	totals, from := make([]float32, len(chances)), make([]int32, len(chances))
	for o, chance := range chances {
		if o >= area {
			column, row := o%s.cells, o%area/s.cells
			totals[o] = math.MaxFloat32
			for dy := max(-reach, -row); dy <= min(reach, s.cells-1-row); dy++ {
				for dx := max(-reach, -column); dx <= min(reach, s.cells-1-column); dx++ {
					before := o - area + dy*s.cells + dx
					if total := totals[before] + swerve*float32(dx*dx+dy*dy); total < totals[o] {
						totals[o], from[o] = total, int32(before)
					}
				}
			}
		}
		totals[o] += cost(chance)
	}
	path, last := make([]r3.Vec, len(s.frames)), totals[len(totals)-area:]
	o := len(totals) - area + slices.Index(last, slices.Min(last))
	for k := range slices.Backward(path) {
		path[k], o = s.at(o), int(from[o])
	}
	return path
}

// centered moves a point, within its section, to the middle of the network's mark around it.
func (s *slab) centered(p r3.Vec) r3.Vec {
	const reach = 2
	for range 2 {
		var moment r3.Vec
		total := 1e-6
		for dy := -reach; dy <= reach; dy++ {
			for dx := -reach; dx <= reach; dx++ {
				shift := r3.Vec{X: float64(dx) * cell, Y: float64(dy) * cell}
				if chance := s.chance(centerMap, r3.Add(p, shift)); chance > 0 {
					moment, total = geom.Along(moment, shift, chance*chance), total+chance*chance
				}
			}
		}
		p = geom.Along(p, moment, 1/total)
	}
	return p
}

// trim cuts a line to its seen part. It keeps an unseen end that leads to a foramen,
// or that lies in bone beside the line that was expected.
func (s *slab) trim(line []point, expected []r3.Vec, ends ends) []point {
	const near = 3
	continues := func(p point) bool {
		at := s.place(p.Vec)
		return s.chance(boneMap, p.Vec) > 0.5 && slices.ContainsFunc(expected, func(q r3.Vec) bool {
			return geom.Distance(at, q) < near
		})
	}
	first, last, _ := seenSpan(line)
	for first > 0 && (ends.mental >= 0 || continues(line[first-1])) {
		first--
	}
	for last < len(line)-1 && (ends.mandibular || continues(line[last+1])) {
		last++
	}
	return line[first : last+1]
}

// A run is a stretch of a line, without its end.
type run struct{ from, to int }

// runs lists the stretches of a line that were seen, or those that were not.
func runs(line []point, seen bool) (all []run) {
	for k, p := range line {
		if p.seen != seen {
			continue
		}
		if k == 0 || line[k-1].seen != seen {
			all = append(all, run{from: k})
		}
		all[len(all)-1].to = k + 1
	}
	return all
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
