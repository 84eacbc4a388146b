package picture

import (
	"io"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
)

// A block is a byte for each voxel of a grid, in memory or else in a file.
type block struct {
	volume.Grid
	voxels []uint8
	file   io.ReaderAt
}

// A box is a range of a grid's indices, without its high ends.
type box struct{ low, high [3]int }

func (b box) size() [3]int {
	return [3]int{max(b.high[0]-b.low[0], 0), max(b.high[1]-b.low[1], 0), max(b.high[2]-b.low[2], 0)}
}

// boxAround holds the voxels of a grid that interpolating between some points of the patient needs.
func boxAround(grid volume.Grid, points []r3.Vec) box {
	b, index := box{low: grid.Size}, newIndexer(grid)
	for _, p := range points {
		at := index.index(p)
		for axis, i := range [3]float64{at.X, at.Y, at.Z} {
			i = min(max(i, -2), float64(grid.Size[axis]+1))
			b.low[axis] = min(b.low[axis], max(int(i)-1, 0))
			b.high[axis] = max(b.high[axis], min(int(i)+2, grid.Size[axis]))
		}
	}
	return b
}

func (b box) of(grid volume.Grid) volume.Grid {
	return volume.Grid{
		Size: b.size(), Origin: grid.Point(float64(b.low[0]), float64(b.low[1]), float64(b.low[2])), Steps: grid.Steps,
	}
}

// part returns a block in memory that holds at least a box of this one. From a file it reads whole rows, and no more.
func (b block) part(wanted box) (block, error) {
	if b.file == nil {
		return b, nil
	}
	wanted.low[0], wanted.high[0] = 0, b.Size[0]
	part := block{Grid: wanted.of(b.Grid)}
	part.voxels = make([]uint8, part.Len())
	for k := 0; k < part.Size[2] && part.Len() > 0; k++ {
		rows := part.voxels[part.Offset(0, 0, k):part.Offset(0, 0, k+1)]
		if _, err := b.file.ReadAt(rows, int64(b.Offset(0, wanted.low[1], wanted.low[2]+k))); err != nil {
			return block{}, err
		}
	}
	return part, nil
}

// nearest is the voxel at a continuous index, or 0 outside.
func (b *block) nearest(at r3.Vec) uint8 {
	if !within(&b.Size, at) {
		return 0
	}
	return b.voxels[int(at.X+0.5)+b.Size[0]*(int(at.Y+0.5)+b.Size[1]*int(at.Z+0.5))]
}

// A spot is a continuous index in fixed point, which makes the inner loops about twice as fast.
type spot struct{ x, y, z int }

const spotBits = 16

func spotOf(v r3.Vec) spot {
	return spot{int(v.X * (1 << spotBits)), int(v.Y * (1 << spotBits)), int(v.Z * (1 << spotBits))}
}

func (s spot) plus(t spot) spot { return spot{s.x + t.x, s.y + t.y, s.z + t.z} }

// between interpolates the voxels at a spot, and gives 0 outside their centres.
func (b *block) between(s spot) uint8 {
	i, j, k, row := s.x>>spotBits, s.y>>spotBits, s.z>>spotBits, b.Size[0]
	if s.x|s.y|s.z < 0 || i+1 >= row || j+1 >= b.Size[1] || k+1 >= b.Size[2] {
		return 0
	}
	// One multiplication serves both planes: the far plane's value is held in the high half of the word.
	near := b.voxels[i+row*(j+b.Size[1]*k):]
	far := near[row*b.Size[1]:]
	pair := func(o int) uint64 { return uint64(near[o]) | uint64(far[o])<<32 }
	u, v, w := uint64(s.x>>8&0xFF), uint64(s.y>>8&0xFF), uint64(s.z>>8&0xFF)
	both := (pair(0)*(256-u)+pair(1)*u)*(256-v) + (pair(row)*(256-u)+pair(row+1)*u)*v
	return uint8((both&0xFFFFFFFF*(256-w) + both>>32*w + 1<<23) >> 24)
}

// maxVoxels bounds the copy of a scan that a view keeps.
const maxVoxels = 32 << 20

// shrink copies a box of a scan as brightness, in the scan's own voxels if they fit in maxVoxels and else in larger
// ones.
func shrink(scan *volume.Volume, part box, grey anatomy.Grey) block {
	out, size := block{Grid: part.of(scan.Grid)}, part.size()
	if out.Len() == 0 {
		return out
	}
	ratios := [3]float64{1, 1, 1}
	for pitch := 0.05; out.Len() > maxVoxels; pitch *= 1.01 {
		for axis, step := range scan.Spacing() {
			ratios[axis] = max(1, pitch/step)
			out.Size[axis] = int(float64(size[axis]-1)/ratios[axis]) + 1
			out.Steps[axis] = r3.Scale(ratios[axis], scan.Steps[axis])
		}
	}
	// A tap lies between two of the scan's voxels along one axis, a weight of 256ths past the first.
	type tap struct{ first, second, weight int }
	var taps [3][]tap
	for axis := range taps {
		for i := range out.Size[axis] {
			at := float64(part.low[axis]) + float64(i)*ratios[axis]
			taps[axis] = append(taps[axis], tap{int(at), min(int(at)+1, scan.Size[axis]-1), int((at - math.Floor(at)) * 256)})
		}
	}
	shades := shadesOf(grey)
	out.voxels = make([]uint8, out.Len())
	eachRow(out.Size[2], func(k int) {
		z := taps[2][k]
		for j, y := range taps[1] {
			row := func(j, k int) []int16 { return scan.Voxels[scan.Offset(0, j, k):][:scan.Size[0]] }
			a, b, c, d := row(y.first, z.first), row(y.second, z.first), row(y.first, z.second), row(y.second, z.second)
			into := out.voxels[out.Offset(0, j, k):][:out.Size[0]]
			if ratios == [3]float64{1, 1, 1} {
				for i, value := range a[part.low[0]:][:len(into)] {
					into[i] = shades[uint16(value)]
				}
				continue
			}
			wa, wb, wc, wd := (256-y.weight)*(256-z.weight), y.weight*(256-z.weight), (256-y.weight)*z.weight, y.weight*z.weight
			b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
			column := func(i int) int { return int(a[i])*wa + int(b[i])*wb + int(c[i])*wc + int(d[i])*wd }
			for i, x := range taps[0][:len(into)] {
				first := column(x.first)
				into[i] = shades[uint16((first<<8+(column(x.second)-first)*x.weight)>>24)]
			}
		}
	})
	return out
}

// The brightness of soft tissue and of dentine. Above that it nears 1 ever more slowly, which keeps enamel apart from
// metal.
const softShade, dentineShade = 0.2, 0.74

// shadesOf tabulates the brightness of each grey value.
func shadesOf(grey anatomy.Grey) *[1 << 16]uint8 {
	var shades [1 << 16]uint8
	for i := range shades {
		density := (float64(int16(i)) - grey.Soft) / (grey.Dentine - grey.Soft)
		shade := softShade + (dentineShade-softShade)*density
		if density > 1 {
			shade = 1 - (1-dentineShade)/(density*density)
		}
		shades[i] = uint8(max(shade, 0)*255 + 0.5)
	}
	return &shades
}

// densityOf undoes shadesOf: soft tissue is 0 and dentine 1.
func densityOf(shade float64) float64 {
	if shade > dentineShade {
		return math.Sqrt((1 - dentineShade) / (1 - shade))
	}
	return (shade - softShade) / (dentineShade - softShade)
}

// trim copies the part of a map that holds any structure.
func trim(labels *anatomy.Map) block {
	found := box{low: labels.Size}
	for k := range labels.Size[2] {
		for j := range labels.Size[1] {
			row := labels.Labels[labels.Offset(0, j, k):][:labels.Size[0]]
			first, end := 0, len(row)
			for first < end && row[first] == anatomy.Background {
				first++
			}
			for first < end && row[end-1] == anatomy.Background {
				end--
			}
			if first < end {
				found.low = [3]int{min(found.low[0], first), min(found.low[1], j), min(found.low[2], k)}
				found.high = [3]int{max(found.high[0], end), max(found.high[1], j+1), k + 1}
			}
		}
	}
	out := block{Grid: found.of(labels.Grid)}
	out.voxels = make([]uint8, 0, out.Len())
	for k := found.low[2]; k < found.high[2]; k++ {
		for j := found.low[1]; j < found.high[1]; j++ {
			out.voxels = append(out.voxels, labels.Labels[labels.Offset(found.low[0], j, k):][:out.Size[0]]...)
		}
	}
	return out
}
