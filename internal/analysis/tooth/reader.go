package tooth

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// Reader reads the teeth of one scan.
type Reader struct {
	Scan   *volume.Volume
	Bundle *model.Bundle
	// Soft and Dentine are the scan's grey values of those tissues.
	Soft, Dentine float64
}

// Guess is what the segmenter made of a tooth, an implant or a pontic.
type Guess struct {
	Number evidence.FDI // the likeliest
	Points []r3.Vec     // the centres of its voxels
	Holds  func(r3.Vec) bool
	// Rootward points into its jaw, and Distal along the arch, away from the midline.
	Rootward, Distal r3.Vec
	// Shares are those of its volume that were taken for some of the parts.
	Shares map[Part]float64
}

// Read outlines what stands at a guess.
func (r Reader) Read(ctx context.Context, g Guess) (*Reading, error) {
	axis := g.Rootward
	if long, elongation := geom.Principal(g.Points); elongation > 1.3 {
		axis = r3.Scale(math.Copysign(1, r3.Dot(long, g.Rootward)), long)
	}
	reading, err := r.follow(ctx, g, axis)
	if err != nil || g.Number.FromMidline() < 7 || reading.certainty() > 0.85 && !g.Number.ThirdMolar() {
		return reading, err
	}
	// Of a last molar that lies on its side, the segmenter often finds only the crown, which has no long axis.
	// Across an upright tooth the network sees no root, so a level crop counts only if it shows a level tooth.
	level, err := r.follow(ctx, g, r3.Unit(geom.Along(g.Distal, g.Rootward, 0.3)))
	if err != nil {
		return nil, err
	}
	if axis, ok := level.Axis(); ok && r3.Dot(axis, g.Rootward) < 0.7 && level.certainty() > reading.certainty() {
		return level, nil
	}
	return reading, nil
}

// follow reads a crop along an axis. If the tooth turns out to lie aslant in it, it reads again along the tooth.
func (r Reader) follow(ctx context.Context, g Guess, axis r3.Vec) (best *Reading, err error) {
	const mostTurns, leastCosine = 2, 0.9
	points := g.Points
	for range 1 + mostTurns {
		reading, err := r.read(ctx, g, g.crop(points, axis))
		if err != nil {
			return nil, err
		}
		found, isTooth := reading.Axis()
		if best == nil || isTooth && reading.certainty() > best.certainty()-0.02 {
			best = reading
		}
		if !isTooth || r3.Dot(found, axis) > leastCosine {
			break
		}
		points, axis = reading.Points(reading.Cells(Whole)), found
	}
	return best, nil
}

// crop lays the network's voxels around some points, from above the bite to past where a lesion would end.
func (g Guess) crop(points []r3.Vec, axis r3.Vec) volume.Grid {
	const above, shortest, longest, beyond, stride = 2.5, 20, 30, 7, 8
	along := g.Distal
	if math.Abs(r3.Dot(along, axis)) > 0.8 {
		along = g.Rootward // The tooth lies along the arch.
	}
	across := r3.Unit(r3.Cross(axis, along))
	center := geom.Mean(points)
	top, apex := geom.Reach(points, center, axis)
	length, width := above+min(max(apex-top, shortest), longest)+beyond, 48
	if g.Number.Kind() == "molar" {
		width = 56
	}
	grid := volume.Grid{
		Size:  [3]int{width, width, stride * int(math.Round(length/model.FinePixel/stride))},
		Steps: [3]r3.Vec{r3.Cross(across, axis), across, axis},
	}
	for i, step := range grid.Steps {
		grid.Steps[i] = r3.Scale(model.FinePixel, step)
	}
	grid.Origin = r3.Sub(geom.Along(center, axis, top-above), grid.Point(float64(width-1)/2, float64(width-1)/2, 0))
	return grid
}

func (r Reader) read(ctx context.Context, g Guess, crop volume.Grid) (*Reading, error) {
	grey, err := r.Scan.Resample(ctx, crop)
	if err != nil {
		return nil, err
	}
	soft, scale := float32(r.Soft), float32(1/(r.Dentine-r.Soft))
	for o, value := range grey {
		// The comparison also catches what lies outside the scan, which is NaN.
		if grey[o] = (value - soft) * scale; !(grey[o] > model.FineDarkest) {
			grey[o] = model.FineDarkest
		}
	}
	reading := &Reading{Grid: volume.Grid{Origin: crop.Point(0.5, 0.5, 0.5)}}
	for axis, step := range crop.Steps {
		reading.Size[axis], reading.Steps[axis] = crop.Size[axis]/2, r3.Scale(2, step)
	}
	mask := make([]float32, reading.Len())
	for o := range mask {
		if g.Holds(reading.At(o)) {
			mask[o] = 1
		}
	}
	maps, err := r.Bundle.RunTooth(grey, mask, g.token(), crop.Size)
	copy(reading.Maps[:], slices.Collect(slices.Chunk(maps, reading.Len())))
	return reading, err
}

// token is what the gated fusion gets from the first stage: its verdict on the tooth, and the tooth's place.
func (g Guess) token() (token []float32) {
	for _, part := range []Part{Crown, Filling, RootFilling, Rootless, Implant} {
		token = append(token, float32(math.Sqrt(g.Shares[part])))
	}
	kind := g.Number.Kind()
	for _, is := range []bool{g.Number.Upper(), kind == "incisor", kind == "canine", kind == "premolar", kind == "molar"} {
		if token = append(token, 0); is {
			token[len(token)-1] = 1
		}
	}
	return token
}
