// Package nnunet segments a scan as nnU-Net v2's predictor does, without its mirroring.
package nnunet

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
)

const (
	mostVoxels     = 400_000_000 // of the resampled scan, at four bytes each
	mostTallyBytes = 1 << 30
)

// Segment returns the class of each voxel of a grid, by a segmenter of kind model.NNUNet. Beyond
// the scan it is 0. toHounsfield brings the scan's grey values to the scale of the training scans.
func Segment(
	ctx context.Context, bundle *model.Bundle, scan *volume.Volume, toHounsfield func(float64) float64, onto volume.Grid,
) ([]uint8, error) {
	return segment(ctx, bundle, scan, toHounsfield, onto, mostTallyBytes)
}

// Image is a scan as a segmenter takes it: turned, cropped, normalised and resampled.
type Image struct {
	volume.Grid
	Grey  []float32
	thick int // the axis along which the way back to the scan does not interpolate
}

// Prepare returns an empty image for a scan that holds only zeros.
func Prepare(
	ctx context.Context, plan model.Segmenter, scan *volume.Volume, toHounsfield func(float64) float64,
) (Image, error) {
	source, ok := orient(scan, plan.Orientation).cropped()
	if !ok {
		return Image{}, nil
	}
	grid := respaced(source.Grid, plan.Spacing)
	if float64(grid.Size[0])*float64(grid.Size[1])*float64(grid.Size[2]) > mostVoxels {
		return Image{}, fmt.Errorf("the scan has %v voxels at this model's spacing, and at most %d million are segmented; "+
			"use a coarser model", grid.Size, mostVoxels/1_000_000)
	}
	there, back := noAxis, noAxis
	if plan.NearestAcrossThickSlices {
		there, back = thickAxis(source.Spacing(), plan.Spacing), thickAxis(plan.Spacing, source.Spacing())
	}
	grey, err := resample(ctx, normalise(source, plan, toHounsfield), source.Size, grid.Size,
		kernels[plan.Interpolation], there)
	return Image{grid, grey, back}, err
}

func segment(
	ctx context.Context, bundle *model.Bundle, scan *volume.Volume, toHounsfield func(float64) float64,
	onto volume.Grid, room int,
) ([]uint8, error) {
	image, err := Prepare(ctx, bundle.Segmenter, scan, toHounsfield)
	if err != nil {
		return nil, err
	}
	if image.Len() == 0 {
		return make([]uint8, onto.Len()), nil
	}
	out := answers{from: image.Grid, onto: onto, thick: image.thick, classes: make([]uint8, onto.Len())}
	for _, rows := range strips(image.Size, bundle.Segmenter, room) {
		out.begin(rows)
		if err := slide(ctx, bundle, image.Grey, image.Size, rows, out.take); err != nil {
			return nil, err
		}
	}
	return out.classes, nil
}

// respaced returns the grid with the same outer faces whose spacing is nearest to the wanted one.
func respaced(g volume.Grid, spacing [3]float64) volume.Grid {
	out, first := g, [3]float64{}
	for axis, old := range g.Spacing() {
		out.Size[axis] = max(1, int(math.RoundToEven(old/spacing[axis]*float64(g.Size[axis]))))
		ratio := float64(g.Size[axis]) / float64(out.Size[axis])
		out.Steps[axis], first[axis] = r3.Scale(ratio, g.Steps[axis]), (ratio-1)/2
	}
	out.Origin = g.Point(first[0], first[1], first[2])
	return out
}
