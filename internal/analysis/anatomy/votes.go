package anatomy

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// A vote is one cell's opinion of where the centre of its tooth is.
type vote struct {
	cell    int
	voxels  []int
	at      r3.Vec // with height squeezed, since the network is least sure of it
	density float64
	leader  *vote // a denser vote nearby
}

const (
	heightSqueeze = 0.4
	voteReach     = 2.0 // in millimetres: under half the distance between lower incisors
)

// gather splits the teeth, implants and pontics into objects, by the centres that their cells vote for.
func (a *Anatomy) gather(c *cellMap) []*Object {
	votes := a.votes(c)
	near := neighbourhood(votes)
	for _, v := range votes {
		near(v, func(other *vote, distance float64) {
			v.density += float64(len(other.voxels)) * (1 - distance/voteReach)
		})
	}
	for _, v := range votes {
		nearest := voteReach
		near(v, func(other *vote, distance float64) {
			if distance < nearest && cmp.Or(cmp.Compare(other.density, v.density), other.cell-v.cell) > 0 {
				v.leader, nearest = other, distance
			}
		})
	}
	var objects []*Object
	byPeak := map[*vote]*Object{}
	for _, v := range votes {
		peak := v
		for peak.leader != nil {
			peak = peak.leader
		}
		if byPeak[peak] == nil {
			byPeak[peak] = &Object{}
			objects = append(objects, byPeak[peak])
		}
		object, cell, weight := byPeak[peak], &c.cells[v.cell], float64(len(v.voxels))
		object.Voxels = append(object.Voxels, v.voxels...)
		object.upper += weight * float64(cell.Upper)
		for place, chance := range odds(cell) {
			object.odds[place] += weight * chance
		}
		if r3.Norm(r3.Sub(v.at, peak.at)) < voteReach {
			object.agreeing += weight
		}
	}
	return a.joinPieces(objects)
}

func (a *Anatomy) votes(c *cellMap) []*vote {
	var votes []*vote
	byCell := map[int]*vote{}
	for o, part := range a.Parts {
		if part < UpperTooth {
			continue
		}
		cell := a.cellOf(c, o)
		if byCell[cell] == nil {
			to := c.cells[cell].ToCenter
			at := r3.Add(c.At(cell), r3.Vec{X: float64(to[0]), Y: float64(to[1]), Z: float64(to[2])})
			at.Z *= heightSqueeze
			byCell[cell] = &vote{cell: cell, at: at}
			votes = append(votes, byCell[cell])
		}
		byCell[cell].voxels = append(byCell[cell].voxels, o)
	}
	return votes
}

// neighbourhood returns a function that visits the votes within voteReach of one.
func neighbourhood(votes []*vote) func(*vote, func(*vote, float64)) {
	byX := slices.SortedStableFunc(slices.Values(votes), func(a, b *vote) int { return cmp.Compare(a.at.X, b.at.X) })
	return func(v *vote, visit func(*vote, float64)) {
		first, _ := slices.BinarySearchFunc(byX, v.at.X-voteReach, func(other *vote, x float64) int {
			return cmp.Compare(other.at.X, x)
		})
		for _, other := range byX[first:] {
			if other.at.X > v.at.X+voteReach {
				return
			}
			if d := geom.Distance(other.at, v.at); d < voteReach {
				visit(other, d)
			}
		}
	}
}
