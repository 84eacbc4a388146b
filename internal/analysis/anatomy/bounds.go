package anatomy

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// bounds are the first voxel of a box along each axis, which is even, and the one after its last.
type bounds struct{ from, to [3]int }

// A survey counts the dense voxels in blocks of the image. It says where to segment before any network has run.
type survey struct {
	volume.Grid
	bone, enamel []int
}

const blockSide = 8 // voxels

func (a *Anatomy) survey() survey {
	var s survey
	for axis, n := range a.Size {
		s.Size[axis], s.Steps[axis] = ceil(n, blockSide), r3.Scale(blockSide, a.Steps[axis])
	}
	s.Origin = a.Point(blockSide/2-0.5, blockSide/2-0.5, blockSide/2-0.5)
	s.bone, s.enamel = make([]int, s.Len()), make([]int, s.Len())
	bone, enamel := float32(0.3*a.Grey.Hard()), float32(1.3*a.Grey.Hard())
	for k := range a.Size[2] {
		for j := range a.Size[1] {
			first := s.Offset(0, j/blockSide, k/blockSide)
			for i, value := range a.Image[a.Offset(0, j, k):][:a.Size[0]] {
				if value > bone {
					if s.bone[first+i/blockSide]++; value > enamel {
						s.enamel[first+i/blockSide]++
					}
				}
			}
		}
	}
	return s
}

// mouth guesses where the teeth are: in the middle of the most enamel that a box as large as the arches can hold.
func (s survey) mouth() (center r3.Vec) {
	var blocks []int
	for o, count := range s.enamel {
		if count > 0 {
			blocks = append(blocks, o)
		}
	}
	points, most := s.Points(blocks), 0
	for _, p := range points {
		var sum r3.Vec
		count := 0
		for i, q := range points {
			if d := r3.Sub(q, p); d.Z < 13 && d.Z > -13 && d.X*d.X+d.Y*d.Y < 40*40 {
				sum, count = geom.Along(sum, q, float64(s.enamel[blocks[i]])), count+s.enamel[blocks[i]]
			}
		}
		if count > most {
			center, most = r3.Scale(1/float64(count), sum), count
		}
	}
	return center
}

// boundsOf returns the box around the bone in the wanted blocks, with a margin for the network to see its outline in.
func (a *Anatomy) boundsOf(s survey, wanted func(r3.Vec) bool) bounds {
	const leastBone, margin = 8, 8 // voxels
	b := bounds{from: a.Size}
	for o, count := range s.bone {
		if count < leastBone || !wanted(s.At(o)) {
			continue
		}
		for axis, i := range []int{o % s.Size[0], o / s.Size[0] % s.Size[1], o / s.Size[0] / s.Size[1]} {
			b.from[axis] = min(b.from[axis], max(i*blockSide-margin, 0))
			b.to[axis] = max(b.to[axis], min((i+1)*blockSide+margin, a.Size[axis]))
		}
	}
	if b.to == [3]int{} {
		return bounds{to: a.Size}
	}
	return b
}

// reachesJaws reports whether the jaws, with the condyles and sinuses, can reach a point from the middle of the teeth.
// It allows for a large head that is tilted, and for a guess of that middle which is up to mostMisplaced off.
func reachesJaws(mouth, p r3.Vec) bool {
	d := r3.Sub(p, mouth)
	return d.X > -75 && d.X < 75 && d.Y > -50 && d.Y < 95 && d.Z > -62 && d.Z < 72
}

const mostMisplaced = 18 // millimetres
