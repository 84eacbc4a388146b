package anatomy

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/canal"
	"dentinel/internal/analysis/list"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// traceCanals replaces the pieces that the segmenter saw with one line on each side, traced in the scan's own voxels.
func (a *Anatomy) traceCanals(ctx context.Context, bundle *model.Bundle, chance func(int) float32) error {
	var right, left *canal.Canal
	var sides errgroup.Group
	sides.Go(func() (err error) { right, err = a.traceCanal(ctx, bundle, -1, chance); return err })
	sides.Go(func() (err error) { left, err = a.traceCanal(ctx, bundle, 1, chance); return err })
	if err := sides.Wait(); err != nil {
		return err
	}
	a.Canals, a.Centerlines = map[evidence.Side]*canal.Canal{}, map[evidence.Side][]evidence.CanalPoint{}
	for side, traced := range map[evidence.Side]*canal.Canal{evidence.Right: right, evidence.Left: left} {
		if traced != nil {
			a.Canals[side], a.Centerlines[side] = traced, traced.Centerline()
		}
	}
	a.paintCanals()
	return nil
}

// traceCanal follows the segmenter's canal on the patient's right (-1) or left (1), and failing that the jaw's shape.
func (a *Anatomy) traceCanal(
	ctx context.Context, bundle *model.Bundle, sign int, chance func(int) float32,
) (*canal.Canal, error) {
	const leastGuide = 8 // millimetres
	follow := func(guide []r3.Vec) (*canal.Canal, error) {
		if len(guide) < leastGuide {
			return nil, nil
		}
		if tracer, ok := a.tracer(bundle, sign, guide); ok {
			return tracer.Trace(ctx, guide)
		}
		return nil, nil
	}
	if traced, err := follow(a.coarseCanal(sign, chance)); traced != nil || err != nil {
		return traced, err
	}
	return follow(a.usualCanal(sign))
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
		for _, o := range a.lumen(c) {
			if a.Parts[o] <= LowerBone && a.InView(o) {
				a.Parts[o] = Canal
			}
		}
	}
}

// lumen returns the voxels of a canal's seen stretches, some more than once.
func (m *Map) lumen(c *canal.Canal) (voxels []int) {
	for i, to := range c.Sections[1:] {
		from := c.Sections[i]
		for part := 0.0; from.Seen && to.Seen && part <= 1; part += 0.25 {
			voxels = append(voxels, m.Ball(geom.Along(from.Center, r3.Sub(to.Center, from.Center), part), from.Radius)...)
		}
	}
	return voxels
}

// Redraw gives the map the canals of a corrected record.
func (m *Map) Redraw(canals map[evidence.Side][]evidence.CanalPoint) {
	for side, label := range map[evidence.Side]uint8{evidence.Left: LeftCanal, evidence.Right: RightCanal} {
		if len(canals[side]) == 0 || slices.Equal(canals[side], m.Centerlines[side]) {
			continue
		}
		for o := range m.Labels {
			if m.Labels[o] == label {
				m.Labels[o] = Mandible
			}
		}
		for _, o := range m.lumen(canal.Along(canals[side])) {
			if m.Labels[o] <= Mandible {
				m.Labels[o] = label
			}
		}
	}
	m.Centerlines = canals
}
