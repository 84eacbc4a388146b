package export

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// A box is a range of voxels, both ends included.
type box struct{ low, high [3]int }

func (b box) union(other box) box {
	for axis := range 3 {
		b.low[axis], b.high[axis] = min(b.low[axis], other.low[axis]), max(b.high[axis], other.high[axis])
	}
	return b
}

var emptyBox = box{low: [3]int{math.MaxInt, math.MaxInt, math.MaxInt}}

// boxesOf bounds the voxels of each claimed label.
func boxesOf(m *anatomy.Map, claimed *[256]uint8) []box {
	boxes := slices.Repeat([]box{emptyBox}, len(claimed))
	for offset, label := range m.Labels {
		if label = claimed[label]; label != anatomy.Background {
			at := [3]int{offset % m.Size[0], offset / m.Size[0] % m.Size[1], offset / m.Size[0] / m.Size[1]}
			boxes[label] = boxes[label].union(box{at, at})
		}
	}
	return boxes
}

// surface returns the smooth surface of the voxels that have one of some labels. It is closed where the map ends, too.
func surface(m *anatomy.Map, claimed *[256]uint8, boxes []box, labels []uint8) mesh {
	b := emptyBox
	for _, label := range labels {
		b = b.union(boxes[label])
	}
	if b == emptyBox {
		return mesh{}
	}
	var part volume.Grid // the box, with an empty voxel on each side
	for axis := range 3 {
		part.Size[axis] = b.high[axis] - b.low[axis] + 3
	}
	inside := make([]bool, part.Len())
	for k := 1; k < part.Size[2]-1; k++ {
		for j := 1; j < part.Size[1]-1; j++ {
			for i, label := range m.Labels[m.Offset(b.low[0], b.low[1]+j-1, b.low[2]+k-1):][:part.Size[0]-2] {
				inside[part.Offset(i+1, j, k)] = slices.Contains(labels, claimed[label])
			}
		}
	}
	s := march(part, inside)
	s.smooth()
	s.dropSpecks()
	for n, p := range s.points {
		s.points[n] = m.Point(p.X+float64(b.low[0]-1), p.Y+float64(b.low[1]-1), p.Z+float64(b.low[2]-1))
	}
	return s
}

// A cube has a voxel at each corner, whose number has a bit for each axis. An edge joins two corners, the lower first.
type edge [2]int

// loops lists, for each set of corners that are inside, the loops of edges that the surface crosses. The surface's path
// over a face depends on that face alone, so neighbouring cubes always join.
var loops = sync.OnceValue(func() (table [256][][]edge) {
	faces := [6][4]int{{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}} // anticlockwise
	for set := range table {
		var starts []edge
		next := map[edge]edge{}
		for _, face := range faces {
			in := func(n int) bool { return set>>face[n%4]&1 == 1 }
			after := func(n int) edge { return edge{min(face[n%4], face[(n+1)%4]), max(face[n%4], face[(n+1)%4])} }
			for n := range face {
				if !in(n) && in(n+1) {
					last := n + 1
					for in(last + 1) {
						last++
					}
					starts, next[after(n)] = append(starts, after(n)), after(last)
				}
			}
		}
		done := map[edge]bool{}
		for _, e := range starts {
			var loop []edge
			for ; !done[e]; e = next[e] {
				loop, done[e] = append(loop, e), true
			}
			if loop != nil {
				table[set] = append(table[set], loop)
			}
		}
	}
	return table
})

// march finds a surface by marching cubes, with each point midway between two voxels. Its coordinates are indices.
func march(grid volume.Grid, inside []bool) (m mesh) {
	var offsets [8]int
	var corners [8]r3.Vec
	for c := range corners {
		offsets[c] = grid.Offset(c&1, c>>1&1, c>>2)
		corners[c] = r3.Vec{X: float64(c & 1), Y: float64(c >> 1 & 1), Z: float64(c >> 2)}
	}
	table, pointOn := loops(), map[edge]int{}
	// A cube that runs past the end of a row or a plane meets only the empty margins.
	for o := range len(inside) - offsets[7] {
		set := 0
		for c, offset := range offsets {
			if inside[o+offset] {
				set |= 1 << c
			}
		}
		for _, loop := range table[set] {
			cube := r3.Vec{X: float64(o % offsets[2]), Y: float64(o % offsets[4] / offsets[2]), Z: float64(o / offsets[4])}
			points := make([]int, len(loop))
			for n, e := range loop {
				shared := edge{o + offsets[e[0]], o + offsets[e[1]]}
				if _, known := pointOn[shared]; !known {
					pointOn[shared] = m.add(geom.Along(cube, r3.Add(corners[e[0]], corners[e[1]]), 0.5))
				}
				points[n] = pointOn[shared]
			}
			m.fill(points)
		}
	}
	return m
}

// fill spans a loop with triangles. A long loop may cross one face twice, and gets a point in its middle, since the
// next cube might otherwise choose the same diagonal.
func (m *mesh) fill(loop []int) {
	if len(loop) < 6 {
		for n := 2; n < len(loop); n++ {
			m.triangles = append(m.triangles, [3]int{loop[0], loop[n-1], loop[n]})
		}
		return
	}
	var middle r3.Vec
	for _, point := range loop {
		middle = geom.Along(middle, m.points[point], 1/float64(len(loop)))
	}
	m.fan(m.add(middle), loop)
}

// smooth removes the voxels' steps by Taubin's method, which keeps the volume. No point moves as far as the centre of a
// voxel, so a thin wall keeps its two sides.
func (m *mesh) smooth() {
	const rounds, shrink, swell, farthest = 30, 0.6, -0.62, 0.45
	start, sums, counts := slices.Clone(m.points), make([]r3.Vec, len(m.points)), make([]float64, len(m.points))
	for _, t := range m.triangles {
		for _, point := range t {
			counts[point]++
		}
	}
	for step := range 2 * rounds {
		clear(sums)
		for _, t := range m.triangles { // In a closed surface, this meets each neighbour of a point once.
			for n, point := range t {
				sums[point] = r3.Add(sums[point], m.points[t[(n+1)%3]])
			}
		}
		for n, p := range m.points {
			p = geom.Along(p, r3.Sub(r3.Scale(1/counts[n], sums[n]), p), [2]float64{shrink, swell}[step%2])
			if moved := r3.Sub(p, start[n]); step%2 == 1 && r3.Norm2(moved) > farthest*farthest {
				p = geom.Along(start[n], r3.Unit(moved), farthest)
			}
			m.points[n] = p
		}
	}
}

// dropSpecks removes the islands and holes of a few voxels, of which a jaw has hundreds. The largest piece stays.
func (m *mesh) dropSpecks() {
	const leastVoxels = 8
	parents := make([]int, len(m.points))
	for n := range parents {
		parents[n] = n
	}
	pieceOf := func(point int) int {
		for ; parents[point] != point; point = parents[point] {
			parents[point] = parents[parents[point]]
		}
		return point
	}
	for _, t := range m.triangles {
		parents[pieceOf(t[1])] = pieceOf(t[0])
		parents[pieceOf(t[2])] = pieceOf(t[0])
	}
	volumes := make([]float64, len(m.points))
	for _, t := range m.triangles {
		volumes[pieceOf(t[0])] += r3.Dot(m.points[t[0]], r3.Cross(m.points[t[1]], m.points[t[2]])) / 6
	}
	least := min(leastVoxels, slices.Max(volumes))
	m.triangles = slices.DeleteFunc(m.triangles, func(t [3]int) bool { return math.Abs(volumes[pieceOf(t[0])]) < least })
}
