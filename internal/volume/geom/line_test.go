package geom

import (
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestResampleKeepsBothEndsAndSpacesEvenly(t *testing.T) {
	got := Resample([]r3.Vec{{}, {X: 0.3}, {X: 0.3}, {X: 3}, {X: 3, Y: 2}}, 1)
	want := []r3.Vec{{}, {X: 1}, {X: 2}, {X: 3}, {X: 3, Y: 1}, {X: 3, Y: 2}}
	if len(got) != len(want) {
		t.Fatalf("got %v", got)
	}
	for i := range want {
		if Distance(got[i], want[i]) > 1e-9 {
			t.Errorf("point %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func TestSmoothRemovesAZigzagAndGoesStraightOn(t *testing.T) {
	var line []r3.Vec
	for i := range 30 {
		line = append(line, r3.Vec{X: float64(i), Y: 0.5 * float64(i), Z: float64(i%2) - 0.5})
	}
	smooth := Smooth(line, 6, 5)
	if len(smooth) != 40 {
		t.Fatalf("got %d points", len(smooth))
	}
	for i, p := range smooth {
		if want := (r3.Vec{X: float64(i - 5), Y: 0.5 * float64(i-5)}); Distance(p, want) > 0.3 {
			t.Errorf("point %d is %v, want %v", i, p, want)
		}
	}
}
