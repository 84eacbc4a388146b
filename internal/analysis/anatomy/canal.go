package anatomy

import (
	"context"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/canal"
	"dentinel/internal/analysis/list"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// traceCanals replaces the pieces that the segmenter saw with one line on each side, traced in the scan's own voxels.
func (a *Anatomy) traceCanals(ctx context.Context, bundle *model.Bundle, chance func(int) float32) error {
	const leastGuide = 8 // millimetres
	a.Canals, a.Centerlines = map[evidence.Side]*canal.Canal{}, map[evidence.Side][]evidence.CanalPoint{}
	for side, sign := range map[evidence.Side]int{evidence.Right: -1, evidence.Left: 1} {
		for _, guide := range [][]r3.Vec{a.coarseCanal(sign, chance), a.usualCanal(sign)} {
			if len(guide) < leastGuide || a.Canals[side] != nil {
				continue
			}
			tracer, ok := a.tracer(bundle, sign, guide)
			if !ok {
				continue
			}
			traced, err := tracer.Trace(ctx, guide)
			if err != nil {
				return err
			}
			if traced != nil {
				a.Canals[side], a.Centerlines[side] = traced, traced.Centerline()
			}
		}
	}
	a.paintCanals()
	return nil
}

// tracer takes the grey levels from around the guide, since they drift across a cone-beam image.
// It fails where there is no bone to take them from.
func (a *Anatomy) tracer(bundle *model.Bundle, sign int, guide []r3.Vec) (canal.Tracer, bool) {
	const reach, air = 10, -0.4
	var bone, soft []float32
	for _, p := range geom.Resample(guide, reach) {
		for _, o := range a.Ball(p, reach) {
			if a.Parts[o] == LowerBone {
				bone = append(bone, a.Image[o])
			} else if a.Parts[o] == Nothing && a.Image[o] > air {
				soft = append(soft, a.Image[o])
			}
		}
	}
	if len(bone) == 0 || len(soft) == 0 {
		return canal.Tracer{}, false
	}
	middle := len(a.Arch) / 2
	buccal := r3.Cross(r3.Sub(a.Arch[middle+sign*70], a.Arch[middle+sign*25]), r3.Vec{Z: float64(sign)})
	t := canal.Tracer{
		Scan: a.Scan, Bundle: bundle, AlongArch: a.AlongArch, Buccal: r3.Unit(buccal),
		Soft: a.Grey.raw(list.Quantile(soft, 0.5)), Cortex: a.Grey.raw(list.Quantile(bone, 0.85)),
		InView: func(p r3.Vec) bool { _, inView := a.PartAt(p); return inView },
	}
	return t, t.Cortex > t.Soft
}

// paintCanals makes the segmentation show the seen stretches of the lines, and no other canal.
func (a *Anatomy) paintCanals() {
	for o, part := range a.Parts {
		if part == Canal {
			a.Parts[o] = LowerBone
		}
	}
	for _, c := range a.Canals {
		for i, to := range c.Sections[1:] {
			from := c.Sections[i]
			for part := 0.0; from.Seen && to.Seen && part <= 1; part += 0.25 {
				for _, o := range a.Ball(geom.Along(from.Center, r3.Sub(to.Center, from.Center), part), from.Radius) {
					if a.Parts[o] <= LowerBone && a.InView(o) {
						a.Parts[o] = Canal
					}
				}
			}
		}
	}
}
