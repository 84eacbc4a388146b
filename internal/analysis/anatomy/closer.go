package anatomy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// The finer pass. Its window is resampled from the scan's own voxels, and the network was trained at this zoom too.
const (
	closeZoom      = 1.25
	closeSide      = 96 // voxels
	closeReach     = 20 // the millimetres around the window's centre whose answers are kept
	mostCloseLooks = 4
)

// doubts returns the places that the first looks could not decide, far enough apart to need a window each.
func (a *Anatomy) doubts() (places []r3.Vec) {
	for _, number := range evidence.Positions() {
		site := a.Sites[number]
		covered := slices.ContainsFunc(places, func(p r3.Vec) bool { return geom.Distance(p, site.Place) < closeReach/2 })
		if slices.Contains([]string{InDoubt, ExtraTeeth, Unexplained}, site.Reason) && !covered {
			places = append(places, site.Place)
		}
	}
	return places[:min(len(places), mostCloseLooks)]
}

// lookCloser segments the surroundings of some places again. It takes the outlines of teeth from
// that look, and gives it as much say in their centres and numbers as the two looks before.
func (a *Anatomy) lookCloser(ctx context.Context, bundle *model.Bundle, c *cellMap, places []r3.Vec) error {
	step, parts := a.Steps[0].X/closeZoom, partsOf(bundle.Segmenter)
	for _, center := range places {
		window := volume.Aligned([3]int{closeSide, closeSide, closeSide},
			geom.Along(center, r3.Vec{X: 1, Y: 1, Z: 1}, -step*(closeSide-1)/2), step)
		grey, err := a.closeView(ctx, window)
		if err != nil {
			return err
		}
		labels, cells, err := bundle.RunCells(grey, window.Size)
		if err != nil {
			return err
		}
		locate := func(p r3.Vec) (cell, label int, cellCenter r3.Vec) {
			x, y, z := window.Index(p)
			i, j, k := int(x+0.5), int(y+0.5), int(z+0.5)
			cell, label = cellAt(window, i, j, k)
			return cell, label, window.Point(float64(i&^1)+0.5, float64(j&^1)+0.5, float64(k&^1)+0.5)
		}
		answered := map[int]bool{}
		for _, o := range a.Ball(center, closeReach) {
			if !a.InView(o) {
				continue
			}
			if _, label, _ := locate(a.At(o)); max(a.Parts[o], parts[labels[label]]) >= UpperTooth {
				a.Parts[o] = parts[labels[label]]
			}
			own := a.cellOf(c, o)
			if answered[own] {
				continue
			}
			answered[own] = true
			if cell, _, from := locate(c.At(own)); cells[cell] != (model.Cell{}) {
				answer, apart := cells[cell], r3.Sub(from, c.At(own))
				for axis, mm := range []float64{apart.X, apart.Y, apart.Z} {
					answer.ToCenter[axis] = answer.ToCenter[axis]/closeZoom + float32(mm)
				}
				c.add(own, answer, false)
				c.add(own, answer, false)
			}
		}
	}
	return nil
}

// closeView returns a window's calibrated grey values, with air for what is out of view.
func (a *Anatomy) closeView(ctx context.Context, window volume.Grid) ([]float32, error) {
	grey, err := a.Scan.Around(window).Resample(ctx, window)
	for o, value := range grey {
		grey[o] = -1
		if _, inView := a.PartAt(window.At(o)); inView && !isNaN(value) {
			grey[o] = float32(a.Grey.Calibrated(float64(value)))
		}
	}
	return grey, err
}
