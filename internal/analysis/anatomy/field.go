package anatomy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// Lengths in millimetres.
const (
	maxField   = 300 // the longest side of a scan that is analysed whole: more than any cone-beam scanner covers
	mouthReach = 40  // of a cube around the teeth that holds little air
	jawsReach  = 110 // from the teeth to beyond the condyles, however the head lies
)

// locate prepares the part of a scan that holds the jaws, for a segmenter of kind model.Cells. Of a field that is
// larger than a head, that is the part around them.
func locate(ctx context.Context, scan *volume.Volume, bundle *model.Bundle) (*Anatomy, error) {
	spacing := bundle.Segmenter.Spacing[0]
	whole := scan.Cover(spacing)
	if float64(slices.Max(whole.Size[:]))*spacing <= maxField {
		return prepare(ctx, scan, whole, nil)
	}
	places, err := densePlaces(ctx, scan)
	if err != nil {
		return nil, err
	}
	// Most of such a field is air, which would pass for the soft tissue.
	prepareAround := func(place r3.Vec, reach float64) (*Anatomy, error) {
		return prepare(ctx, scan, around(whole, place, reach), new(around(whole, place, mouthReach)))
	}
	for _, place := range places {
		a, err := prepareAround(place, glanceSide)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			continue // It is blank there.
		}
		if g, err := a.glance(bundle, place, volume.LPS); err != nil {
			return nil, err
		} else if g.fit > leastFit {
			return prepareAround(place, jawsReach)
		}
	}
	return prepareAround(places[0], jawsReach)
}

// around returns the part of an aligned grid that lies within some reach of a point in it, along each axis.
func around(g volume.Grid, center r3.Vec, reach float64) volume.Grid {
	var first [3]float64
	x, y, z := g.Index(center)
	for axis, at := range []float64{x, y, z} {
		voxels := reach / g.Steps[0].X
		first[axis] = max(math.Floor(at-voxels), 0)
		g.Size[axis] = max(min(int(at+voxels), g.Size[axis])-int(first[axis]), 1)
	}
	g.Origin = g.Point(first[0], first[1], first[2])
	return g
}

// densePlaces returns at least one place where the teeth may be, the likeliest first. Nothing in a head is as dense as
// they are, but a scan of the body may hold metal too.
func densePlaces(ctx context.Context, scan *volume.Volume) (places []r3.Vec, err error) {
	const (
		finest, mostVoxels = 3, 200 // millimetres, and the voxels along a side of a cube as large as the overview
		mostPlaces         = 6
		teethVolume        = 8000 // cubic millimetres
		archRadius         = 35   // millimetres
	)
	grid := scan.Cover(finest)
	size := float64(grid.Size[0]) * float64(grid.Size[1]) * float64(grid.Size[2])
	grid = scan.Cover(finest * max(1, math.Cbrt(size)/mostVoxels))
	overview, err := scan.Resample(ctx, grid)
	if err != nil {
		return nil, err
	}
	var dense []int
	values := list.Filter(overview, func(value float32) bool { return !isNaN(value) })
	least := float32(list.Quantile(append(values, math.MinInt16), 0.98))
	for o, value := range overview {
		if value > least {
			dense = append(dense, o)
		}
	}
	slices.SortStableFunc(dense, func(a, b int) int { return cmp.Compare(overview[b], overview[a]) })
	step := grid.Steps[0].X
	points, count := grid.Points(dense), 1+int(teethVolume/(step*step*step))
	for len(points) > 0 && len(places) < mostPlaces {
		densest := points[:min(count, len(points))]
		var cluster []r3.Vec
		for _, p := range densest {
			near := list.Filter(densest, func(q r3.Vec) bool { return geom.Distance(p, q) < archRadius })
			if len(near) > len(cluster) {
				cluster = near
			}
		}
		place := geom.Mean(cluster)
		places = append(places, place)
		points = slices.DeleteFunc(points, func(p r3.Vec) bool { return geom.Distance(p, place) < archRadius })
	}
	if places == nil {
		places = append(places, grid.Point(float64(grid.Size[0]/2), float64(grid.Size[1]/2), float64(grid.Size[2]/2)))
	}
	return places, nil
}
