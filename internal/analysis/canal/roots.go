package canal

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// Roots returns, for each tooth within a few millimetres of the canal, points on the surface that it turns to the
// canal. The network outlines roots more finely than a segmenter does, but cannot number them: toothAt gives the
// segmenter's number at a point, or zero.
func (c *Canal) Roots(toothAt func(r3.Vec) int) map[int][]r3.Vec {
	const rays, reach = 32, 7
	if c.slab == nil {
		return nil
	}
	s, roots := c.slab, map[int][]r3.Vec{}
	owners := s.owners(toothAt)
	for i, to := range c.line[1:] {
		for _, from := range []r3.Vec{c.line[i].Vec, r3.Scale(0.5, r3.Add(c.line[i].Vec, to.Vec))} {
			for ray := range rays {
				sin, cos := math.Sincos(2 * math.Pi * float64(ray) / rays)
				direction := r3.Vec{X: cos, Y: sin}
				d := s.crossing(toothMap, 0.5, from, direction, reach)
				if math.IsNaN(d) {
					continue
				}
				if tooth := owners[s.offset(geom.Along(from, direction, d+cell/2))]; tooth != 0 {
					roots[tooth] = append(roots[tooth], s.place(geom.Along(from, direction, d)))
				}
			}
		}
	}
	return roots
}

// owners spreads the segmenter's numbers through the cells that the network takes for tooth.
func (s *slab) owners(toothAt func(r3.Vec) int) map[int]int {
	const mostSteps = 10 // A segmenter may miss the last several millimetres of a root that lies on its side.
	chances, owners := s.values(toothMap), map[int]int{}
	var front []int
	for o, chance := range chances {
		if chance <= 0.5 {
			continue
		}
		if tooth := toothAt(s.place(s.at(o))); tooth != 0 {
			owners[o], front = tooth, append(front, o)
		}
	}
	for range mostSteps {
		var next []int
		for _, o := range front {
			for neighbour := range s.neighbours(o) {
				if chances[neighbour] > 0.5 && owners[neighbour] == 0 {
					owners[neighbour], next = owners[o], append(next, neighbour)
				}
			}
		}
		front = next
	}
	return owners
}
