package volume

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func rampAt(p r3.Vec) float64 { return 100*p.X - 40*p.Y + 70*p.Z }

func TestResampleKeepsPatientSpace(t *testing.T) {
	turn := r3.NewRotation(0.3, r3.Vec{X: 1, Z: 2})
	for name, steps := range map[string][3]r3.Vec{
		"fine":    {{X: 0.2}, {Y: 0.2}, {Z: 0.3}},
		"coarse":  {{X: 0.9}, {Y: 0.9}, {Z: 1.2}},
		"flipped": {{X: -0.3}, {Z: -0.3}, {Y: 0.5}},
		"oblique": {turn.Rotate(r3.Vec{X: 0.3}), turn.Rotate(r3.Vec{Y: 0.3}), turn.Rotate(r3.Vec{Z: 0.4})},
		"tilted":  {{X: 0.3}, {Y: 0.3}, {Y: 0.1, Z: 0.4}},
	} {
		v := &Volume{Grid: Grid{[3]int{41, 38, 35}, r3.Vec{X: 3, Y: -5, Z: 2}, steps}}
		for o := range v.Len() {
			v.Voxels = append(v.Voxels, int16(math.Round(rampAt(v.At(o)))))
		}
		to := v.Cover(0.7)
		values, err := v.Resample(t.Context(), to)
		if err != nil {
			t.Fatal(err)
		}
		inside := 0
		for o, value := range values {
			i, j, k := v.Index(to.At(o))
			if min(i, j, k) > 6 && max(i, j, k) < 28 {
				if inside++; !(math.Abs(float64(value)-rampAt(to.At(o))) < 5) {
					t.Fatalf("%s: %g at %v, want %g", name, value, to.At(o), rampAt(to.At(o)))
				}
			} else if min(i, j, k) < -4 && !math.IsNaN(float64(value)) {
				t.Fatalf("%s: %g at %v, beyond the scan", name, value, to.At(o))
			}
		}
		if inside < 200 {
			t.Errorf("%s: only %d voxels were compared", name, inside)
		}
	}
}

func TestResampleAveragesFineNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	v := &Volume{Grid: Aligned([3]int{70, 70, 70}, r3.Vec{}, 0.1)}
	for range v.Len() {
		v.Voxels = append(v.Voxels, int16(1000*random.NormFloat64()))
	}
	values, err := v.Resample(t.Context(), v.Cover(0.7))
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range values {
		if !(math.Abs(float64(value)) < 300) {
			t.Fatalf("noise of %g is left", value)
		}
	}
}

func TestAroundKeepsEachVoxelInItsPlace(t *testing.T) {
	v := &Volume{Grid: Grid{[3]int{20, 30, 10}, r3.Vec{X: 5}, [3]r3.Vec{{Y: -1}, {X: 0.5}, {Z: 2}}}}
	for o := range v.Len() {
		v.Voxels = append(v.Voxels, int16(o))
	}
	window := Aligned([3]int{6, 6, 6}, r3.Vec{X: 8, Y: -3, Z: 4}, 1) // it overhangs the first face
	part := v.Around(window)
	if part.Len() > v.Len()/8 {
		t.Errorf("the box has %v voxels", part.Size)
	}
	for o := range window.Len() {
		whole, inside := v.Locate(window.At(o))
		if at, ok := part.Locate(window.At(o)); ok != inside || ok && part.Voxels[at] != v.Voxels[whole] {
			t.Fatalf("the voxel at %v differs", window.At(o))
		}
	}
	if far := v.Around(Aligned([3]int{2, 2, 2}, r3.Vec{X: 900}, 1)); far.Len() == 0 {
		t.Error("a box beyond the volume is empty, and cannot be resampled")
	}
}

func TestCoarsenAroundKeepsEachValueInItsPlace(t *testing.T) {
	v := &Volume{Grid: Grid{[3]int{120, 100, 60}, r3.Vec{Y: 20}, [3]r3.Vec{{Y: -0.15}, {X: 0.2}, {Z: 0.4}}}}
	for o := range v.Len() {
		v.Voxels = append(v.Voxels, int16(math.Round(rampAt(v.At(o)))))
	}
	window := Aligned([3]int{6, 6, 6}, r3.Vec{X: 8, Y: 7, Z: 10}, 1)
	part, err := v.CoarsenAround(t.Context(), window, 0.3)
	if err != nil || part.Len() > v.Len()/20 {
		t.Fatalf("%v voxels, error %v", part.Size, err)
	}
	for o := range window.Len() {
		if got, want := part.Interpolate(part.Index(window.At(o))), rampAt(window.At(o)); math.Abs(got-want) > 6 {
			t.Fatalf("at %v the value is %g, want %g", window.At(o), got, want)
		}
	}
}
