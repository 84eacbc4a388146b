package nnunet

import (
	"context"
	"math"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
)

// A strip is the rows from one up to another, in every plane.
type strip struct{ from, to int }

// strips cuts an image so that the tallies of each strip fit in some bytes. Neighbours share a row,
// for interpolation. A window that lies in two strips runs twice.
func strips(size [3]int, plan model.Segmenter, bytes int) []strip {
	gaps := size[1] - 1
	most := max(1, bytes/tallyBytes(size[0]*min(size[2], plan.Window[2]), len(plan.Classes))-1)
	cut := make([]strip, max(1, (gaps+most-1)/most))
	for i := range cut {
		cut[i] = strip{gaps * i / len(cut), gaps*(i+1)/len(cut) + 1}
	}
	return cut
}

// A slider adds up the logits of overlapping windows.
type slider struct {
	volume.Grid
	strip   strip
	window  volume.Grid
	bell    [3][]float32
	classes int
	planes  []*tally // nil but for those that the current layer of windows covers
}

// slide runs the network over a strip of an image. It hands each plane to done, in order, as soon as no later
// window covers it, so that it never holds more planes than a window is deep.
func slide(
	ctx context.Context, bundle *model.Bundle, grey []float32, size [3]int, rows strip, done func(k int, plane *tally),
) error {
	window := bundle.Segmenter.Window
	s := slider{
		Grid: volume.Grid{Size: size}, strip: rows, window: volume.Grid{Size: window}, classes: len(bundle.Segmenter.Classes),
	}
	s.planes, s.bell = make([]*tally, size[2]), [3][]float32{bell(window[0]), bell(window[1]), bell(window[2])}
	input, finished := make([]float32, s.window.Len()), 0
	finishBefore := func(k int) {
		for ; finished < k; finished++ {
			done(finished, s.planes[finished])
			s.planes[finished] = nil
		}
	}
	for _, z := range starts(size[2], window[2]) {
		finishBefore(z)
		for _, y := range starts(size[1], window[1]) {
			if y >= rows.to || y+window[1] <= rows.from {
				continue
			}
			for _, x := range starts(size[0], window[0]) {
				if err := ctx.Err(); err != nil {
					return err
				}
				start := [3]int{x, y, z}
				clear(input)
				s.eachRow(start, func(at, in [3]int, length int) {
					copy(input[s.window.Offset(in[0], in[1], in[2]):][:length], grey[s.Offset(at[0], at[1], at[2]):])
				})
				if err := bundle.RunLogits(input, func(logits []float32) { s.add(start, logits) }); err != nil {
					return err
				}
			}
		}
	}
	finishBefore(size[2])
	return nil
}

// starts spreads windows evenly over a length, at most half a window apart. One that is too long is centred.
func starts(length, window int) []int {
	if length <= window {
		return []int{(length - window) / 2}
	}
	steps := math.Ceil(float64(length-window) / (float64(window) / 2))
	at := make([]int, int(steps)+1)
	for i := range at {
		at[i] = int(math.RoundToEven(float64(length-window) / steps * float64(i)))
	}
	return at
}

// bell trusts a window's middle most.
func bell(length int) []float32 {
	weights := make([]float32, length)
	for i := range weights {
		deviations := float64(i-length/2) / (float64(length) / 8)
		weights[i] = float32(math.Exp(-deviations * deviations / 2))
	}
	return weights
}

// eachRow visits the runs of a window that lie in the image, with where each begins in the image and in the window.
func (s *slider) eachRow(start [3]int, visit func(at, in [3]int, length int)) {
	i := max(start[0], 0)
	for k := max(start[2], 0); k < min(start[2]+s.window.Size[2], s.Size[2]); k++ {
		for j := max(start[1], 0); j < min(start[1]+s.window.Size[1], s.Size[1]); j++ {
			visit([3]int{i, j, k}, [3]int{i - start[0], j - start[1], k - start[2]}, min(s.window.Size[0], s.Size[0]))
		}
	}
}

func (s *slider) add(start [3]int, logits []float32) {
	byVoxel := make([]float32, s.window.Size[0]*s.classes)
	s.eachRow(start, func(at, in [3]int, length int) {
		if at[1] < s.strip.from || at[1] >= s.strip.to {
			return
		}
		for class := range s.classes {
			for i, logit := range logits[class*s.window.Len()+s.window.Offset(in[0], in[1], in[2]):][:length] {
				byVoxel[i*s.classes+class] = logit
			}
		}
		if s.planes[at[2]] == nil {
			s.planes[at[2]] = newTally(s.Size[0]*(s.strip.to-s.strip.from), s.classes)
		}
		first, weight := s.Offset(at[0], at[1]-s.strip.from, 0), s.bell[1][in[1]]*s.bell[2][in[2]]
		for i := range length {
			s.planes[at[2]].add(first+i, byVoxel[i*s.classes:][:s.classes], weight*s.bell[0][in[0]+i])
		}
	})
}
