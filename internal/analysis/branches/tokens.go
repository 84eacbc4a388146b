package branches

import (
	"context"
	"math"
	"slices"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/model"
	"dentinel/internal/analysis/nnunet"
	"dentinel/internal/analysis/tooth"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// structures have a token each, after the 32 positions in the order of the arches.
var structures = []uint8{
	anatomy.Mandible, anatomy.Maxilla, anatomy.LeftCanal, anatomy.RightCanal, anatomy.LeftSinus, anatomy.RightSinus,
	anatomy.Pontic, anatomy.Crown, anatomy.Implant,
}

// Row is that of a position among the tokens.
func Row(number evidence.FDI) int { return slices.Index(evidence.Positions(), number) }

// A member is a voxel of a structure, by its index in the encoder's image.
type member struct {
	row int
	at  [3]int
}

// Tokens pools the encoder's features under each structure's mask: for each level, the mean of each channel and
// then its maximum. A structure that is not there has zeros. Without an encoder there are no tokens.
func (c *Cutter) Tokens(ctx context.Context, bundle *model.Bundle) ([][]float32, error) {
	encoder, err := bundle.Encoder()
	if encoder == nil {
		return nil, err
	}
	a, plan := c.anatomy, bundle.Segmenter
	image, padding := nnunet.Image{Grid: a.Grid, Grey: a.Image}, float32(-1)
	if plan.Kind == model.NNUNet {
		if image, err = nnunet.Prepare(ctx, plan, a.Scan, a.Grey.Hounsfield); err != nil {
			return nil, err
		}
		padding = 0
	}
	rows := len(evidence.Positions()) + len(structures)
	var levels []*pool
	for _, w := range windows(c.members(image.Grid), image.Size, plan) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		maps, err := encoder.Encode(w.cut(image, padding), w.size)
		if err != nil {
			return nil, err
		}
		for level, features := range maps {
			if level == len(levels) {
				levels = append(levels, newPool(rows, features.Channels))
			}
			levels[level].add(features, w)
		}
	}
	tokens := make([][]float32, rows)
	for row := range tokens {
		for _, level := range levels {
			tokens[row] = append(tokens[row], level.token(row)...)
		}
		if c.views.TeethSHA256 != "" {
			tokens[row] = append(tokens[row], c.summary(row)...)
		}
	}
	return tokens, nil
}

// summary gives the size and the greatest share of each of the tooth network's maps of the tooth in a row, so that a
// branch starts from what that network has learned. Any other row has zeros.
func (c *Cutter) summary(row int) []float32 {
	values := make([]float32, 2*tooth.Parts)
	if positions := evidence.Positions(); row < len(positions) {
		if object := c.object(positions[row]); object != nil && object.Reading != nil {
			for part := range tooth.Parts {
				values[2*part] = float32(math.Log1p(object.Reading.Volume(part)))
				values[2*part+1] = slices.Max(object.Reading.Maps[part])
			}
		}
	}
	return values
}

func (c *Cutter) members(image volume.Grid) (members []member) {
	var rows [256]int
	for label := range rows {
		if rows[label] = Row(evidence.FDI(label)); slices.Contains(structures, uint8(label)) {
			rows[label] = len(evidence.Positions()) + slices.Index(structures, uint8(label))
		}
	}
	add := func(label uint8, offset int) {
		if rows[label] < 0 {
			return
		}
		if o, ok := image.Locate(c.anatomy.At(offset)); ok {
			members = append(members, member{
				rows[label], [3]int{o % image.Size[0], o / image.Size[0] % image.Size[1], o / image.Size[0] / image.Size[1]},
			})
		}
	}
	for o, label := range c.anatomy.Labels {
		if add(c.owners[o], o); label <= anatomy.Implant {
			add(label, o)
		}
	}
	return members
}

// A window is a box of the image, with the members that take their features from it.
type window struct {
	start, size [3]int
	members     []member
}

// windows shares the box around the members out among the fewest windows.
func windows(members []member, image [3]int, plan model.Segmenter) []window {
	low, high := image, [3]int{}
	for _, m := range members {
		for axis, at := range m.at {
			low[axis], high[axis] = min(low[axis], at), max(high[axis], at+1)
		}
	}
	ceil := func(a, b int) int { return (a + b - 1) / b }
	all := []window{{members: members}}
	for axis, size := range plan.Window {
		length := max(high[axis]-low[axis], 1)
		count := ceil(length, size)
		share := ceil(length, count)
		if plan.Kind == model.Cells {
			size = plan.Stride * ceil(share, plan.Stride)
		}
		var split []window
		for _, w := range all {
			parts := slices.Repeat([]window{{start: w.start, size: w.size}}, count)
			for i := range parts {
				start := min(max(low[axis]+i*share-(size-share)/2, 0), image[axis]-size)
				if start < 0 {
					start /= 2 // a window that is longer than the image is centred
				}
				parts[i].start[axis], parts[i].size[axis] = start, size
			}
			for _, m := range w.members {
				part := &parts[(m.at[axis]-low[axis])/share]
				part.members = append(part.members, m)
			}
			split = append(split, parts...)
		}
		all = slices.DeleteFunc(split, func(w window) bool { return w.members == nil })
	}
	return all
}

func (w window) cut(image nnunet.Image, padding float32) []float32 {
	grid := volume.Grid{Size: w.size}
	grey := slices.Repeat([]float32{padding}, grid.Len())
	for k := max(w.start[2], 0); k < min(w.start[2]+w.size[2], image.Size[2]); k++ {
		for j := max(w.start[1], 0); j < min(w.start[1]+w.size[1], image.Size[1]); j++ {
			for i := max(w.start[0], 0); i < min(w.start[0]+w.size[0], image.Size[0]); i++ {
				if value := image.Grey[image.Offset(i, j, k)]; !math.IsNaN(float64(value)) {
					grey[grid.Offset(i-w.start[0], j-w.start[1], k-w.start[2])] = value
				}
			}
		}
	}
	return grey
}

// A pool gathers one level's features for each structure.
type pool struct {
	voxels []int
	sums   [][]float64
	maxima [][]float32
}

func newPool(rows, channels int) *pool {
	p := &pool{voxels: make([]int, rows)}
	for range rows {
		p.sums = append(p.sums, make([]float64, channels))
		p.maxima = append(p.maxima, slices.Repeat([]float32{-math.MaxFloat32}, channels))
	}
	return p
}

// add weighs each cell by the structure's voxels in it.
func (p *pool) add(features model.FeatureMap, w window) {
	grid := volume.Grid{Size: features.Size}
	cells := grid.Len()
	counts := make([]int32, len(p.voxels)*cells)
	for _, m := range w.members {
		cell := func(axis int) int { return (m.at[axis] - w.start[axis]) * grid.Size[axis] / w.size[axis] }
		counts[m.row*cells+grid.Offset(cell(0), cell(1), cell(2))]++
		p.voxels[m.row]++
	}
	for i, count := range counts {
		if count == 0 {
			continue
		}
		row := i / cells
		for channel := range features.Channels {
			value := features.Values[channel*cells+i%cells]
			p.sums[row][channel] += float64(count) * float64(value)
			p.maxima[row][channel] = max(p.maxima[row][channel], value)
		}
	}
}

func (p *pool) token(row int) []float32 {
	token := make([]float32, 2*len(p.sums[row]))
	if p.voxels[row] > 0 {
		for channel, sum := range p.sums[row] {
			token[channel] = float32(sum / float64(p.voxels[row]))
		}
		copy(token[len(token)/2:], p.maxima[row])
	}
	return token
}
