package tooth

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// withBalls returns a reading in which each part is a ball of some radius around the origin.
func withBalls(radii map[Part]float64) *Reading {
	r := &Reading{Grid: volume.Aligned([3]int{24, 24, 24}, r3.Vec{X: -7, Y: -7, Z: -7}, 0.6)}
	for part := range Parts {
		r.Maps[part] = make([]float32, r.Len())
		for o := range r.Maps[part] {
			r.Maps[part][o] = float32(min(max(0.5+(radii[part]-r3.Norm(r.At(o)))/1.2, 0), 1))
		}
	}
	return r
}

func TestASurfaceIsFinerThanTheCells(t *testing.T) {
	surface := withBalls(map[Part]float64{Whole: 4.1}).Surface(Whole)
	if len(surface) < 100 {
		t.Fatalf("the surface has %d points", len(surface))
	}
	for _, p := range surface {
		if math.Abs(r3.Norm(p)-4.1) > 0.05 {
			t.Fatalf("%v lies %g mm from the centre", p, r3.Norm(p))
		}
	}
}

func TestWhatStandsInACrop(t *testing.T) {
	for name, c := range map[string]struct {
		radii map[Part]float64
		body  Part
		clear bool
	}{
		"a tooth": {map[Part]float64{Whole: 5, Root: 4}, Whole, true},
		"a post that looks a little like an implant": {map[Part]float64{Whole: 5, Root: 4, Implant: 3}, Whole, false},
		"an implant under a crown":                   {map[Part]float64{Whole: 5, Implant: 3}, Implant, true},
		"a template's tooth":                         {map[Part]float64{Rootless: 5}, Rootless, true},
		"a pontic that may have a root":              {map[Part]float64{Rootless: 5, Whole: 4, Root: 4}, Rootless, false},
	} {
		r := withBalls(c.radii)
		if body, _ := r.Body(); body != c.body || r.IsClear() != c.clear {
			t.Errorf("%s: the body is part %d, and clear is %t", name, body, r.IsClear())
		}
	}
}

func TestACropHoldsItsToothAndTheBonePastTheApex(t *testing.T) {
	tip := r3.Vec{X: 20, Y: 5, Z: -3}
	for _, axis := range []r3.Vec{{Z: -1}, {Y: 1}, {X: 0.6, Z: -0.8}} {
		g := Guess{Number: evidence.FDI(38), Rootward: r3.Vec{Z: -1}, Distal: r3.Vec{Y: 1}}
		crop := g.crop([]r3.Vec{tip, geom.Along(tip, axis, 23)}, axis)
		for _, depth := range []float64{-2, 28} {
			for _, p := range geom.Ring(geom.Along(tip, axis, depth), axis, 7) {
				if _, ok := crop.Locate(p); !ok {
					t.Fatalf("along %v the crop lacks %v", axis, p)
				}
			}
		}
	}
}
