package anatomy

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// A Cutter finds a map's labels in the images of a scan. It works with runs of equal labels, since a scan may have
// fifty times as many voxels as the map.
type Cutter struct {
	grid          volume.Grid // of the map
	rows          [][]labelRun
	width, height int
	right, down   r3.Vec // from one pixel to the next, in the map's voxels
}

// A labelRun is a range of voxels in a row. It does not include its end.
type labelRun struct {
	first, end int32
	label      uint8
}

// Cutter returns a cutter for images with a scan's rows and columns. It gives each label the value in a table.
func (m *Map) Cutter(scan volume.Grid, valueOf *[256]uint8) *Cutter {
	c := &Cutter{grid: m.Grid, rows: make([][]labelRun, m.Size[1]*m.Size[2]), width: scan.Size[0], height: scan.Size[1]}
	c.right = r3.Sub(c.index(r3.Add(m.Origin, scan.Steps[0])), c.index(m.Origin))
	c.down = r3.Sub(c.index(r3.Add(m.Origin, scan.Steps[1])), c.index(m.Origin))
	for n := range c.rows {
		var previous uint8
		for i, label := range m.Labels[n*m.Size[0]:][:m.Size[0]] {
			if label = valueOf[label]; label != Background && label == previous {
				c.rows[n][len(c.rows[n])-1].end++
			} else if label != Background {
				c.rows[n] = append(c.rows[n], labelRun{int32(i), int32(i) + 1, label})
			}
			previous = label
		}
	}
	return c
}

// index counts from the corner of the map's first voxel.
func (c *Cutter) index(p r3.Vec) r3.Vec {
	x, y, z := c.grid.Index(p)
	return r3.Vec{X: x + 0.5, Y: y + 0.5, Z: z + 0.5}
}

// Cut reports each run of pixels that is not background, in the image whose first pixel lies at origin. A pixel has the
// label of the voxel that holds its centre. Pixels are counted row by row, and a run does not include its end.
func (c *Cutter) Cut(origin r3.Vec, found func(label uint8, first, end int)) {
	corner, rows, planes := c.index(origin), float64(c.grid.Size[1]), float64(c.grid.Size[2])
	for j := range c.height {
		start := r3.Add(corner, r3.Scale(float64(j), c.down))
		i, last := pixelsIn(start.Y, c.right.Y, 0, rows, 0, c.width)
		i, last = pixelsIn(start.Z, c.right.Z, 0, planes, i, last)
		// Each turn takes the pixels that lie in one row of the map. In an axial scan, that is all of them.
		for end := 0; i < last; i = end {
			y := min(max(math.Floor(start.Y+float64(i)*c.right.Y), 0), rows-1)
			z := min(max(math.Floor(start.Z+float64(i)*c.right.Z), 0), planes-1)
			_, end = pixelsIn(start.Y, c.right.Y, y, y+1, i, last)
			_, end = pixelsIn(start.Z, c.right.Z, z, z+1, i, end)
			end = max(end, i+1)
			for _, r := range c.rows[int(y+z*rows)] {
				if from, to := pixelsIn(start.X, c.right.X, float64(r.first), float64(r.end), i, end); from < to {
					found(r.label, j*c.width+from, j*c.width+to)
				}
			}
		}
	}
}

// pixelsIn narrows a range of a row's pixels to those whose coordinate, start + i×step, lies from low up to high.
func pixelsIn(start, step, low, high float64, first, end int) (from, to int) {
	var a, b float64
	switch {
	case step > 0:
		a, b = math.Ceil((low-start)/step), math.Ceil((high-start)/step)
	case step < 0:
		a, b = math.Floor((high-start)/step)+1, math.Floor((low-start)/step)+1
	case low <= start && start < high:
		return first, end
	}
	if a >= float64(end) || b <= float64(first) {
		return first, first
	}
	if from, to = first, end; a > float64(first) {
		from = int(a)
	}
	if b < float64(end) {
		to = int(b)
	}
	return from, to
}
