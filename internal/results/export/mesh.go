package export

import (
	"encoding/binary"
	"io"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// A mesh is one or more closed surfaces. Seen from outside, each triangle runs anticlockwise.
type mesh struct {
	points    []r3.Vec
	triangles [][3]int
}

func (m *mesh) add(point r3.Vec) int {
	m.points = append(m.points, point)
	return len(m.points) - 1
}

// fan joins a point to each side of a loop.
func (m *mesh) fan(centre int, loop []int) {
	for i, point := range loop {
		m.triangles = append(m.triangles, [3]int{centre, point, loop[(i+1)%len(loop)]})
	}
}

// stl is a mesh as a binary STL file.
type stl struct {
	mesh
	description string
}

// WriteTo implements io.WriterTo.
func (s stl) WriteTo(w io.Writer) (int64, error) {
	const headerSize, triangleSize = 80, 50
	file := make([]byte, headerSize, headerSize+4+triangleSize*len(s.triangles))
	copy(file, s.description)
	file = binary.LittleEndian.AppendUint32(file, uint32(len(s.triangles)))
	for _, t := range s.triangles {
		corners := r3.Triangle{s.points[t[0]], s.points[t[1]], s.points[t[2]]}
		normal := corners.Normal()
		if r3.Norm2(normal) > 0 {
			normal = r3.Unit(normal)
		}
		for _, v := range [4]r3.Vec{normal, corners[0], corners[1], corners[2]} {
			for _, number := range [3]float64{v.X, v.Y, v.Z} {
				file = binary.LittleEndian.AppendUint32(file, math.Float32bits(float32(number)))
			}
		}
		file = append(file, 0, 0) // The triangle has no attributes.
	}
	n, err := w.Write(file)
	return int64(n), err
}
