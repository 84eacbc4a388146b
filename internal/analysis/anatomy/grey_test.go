package anatomy

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// cylinder is a scan of soft tissue with some air and bone, padded outside its circle.
func cylinder(air, soft, bone, padding, airShare float64) *volume.Volume {
	random := rand.New(rand.NewPCG(1, 1))
	v := &volume.Volume{Grid: volume.Aligned([3]int{60, 60, 40}, r3.Vec{X: -20.65, Y: -20.65}, 0.7)}
	for o := range v.Len() {
		p, grey := v.At(o), soft
		if p.Z < 28*airShare {
			grey = air
		} else if p.Z > 24 {
			grey = soft + (bone-soft)*(0.3+0.8*random.Float64())
		}
		if grey += 0.03 * (soft - air) * random.NormFloat64(); geom.Level(p) > 20 {
			grey = padding
		}
		v.Voxels = append(v.Voxels, int16(grey))
	}
	return v
}

func TestCalibrationIgnoresTheScannersScaleAndPadding(t *testing.T) {
	for name, c := range map[string]struct{ air, soft, bone, padding, airShare float64 }{
		"Hounsfield units":       {-1000, 40, 1600, -1000, 0.2},
		"air at zero":            {0, 420, 1000, 0, 0.2},
		"padding far below air":  {-1000, 40, 1600, -32768, 0.2},
		"padding like tissue":    {-1000, 200, 2200, 0, 0.2},
		"mostly air":             {-1000, 40, 1600, -1024, 0.65},
		"air lifted by scatter":  {-800, -40, 1400, -1000, 0.4},
		"a wide, unsigned scale": {2000, 8000, 19000, 0, 0.2},
	} {
		scan := cylinder(c.air, c.soft, c.bone, c.padding, c.airShare)
		a, err := prepare(t.Context(), scan, scan.Cover(0.7), nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if air, soft := a.Grey.Calibrated(c.air), a.Grey.Calibrated(c.soft); math.Abs(air+1) > 0.1 || math.Abs(soft) > 0.05 {
			t.Errorf("%s: air maps to %.2f and soft tissue to %.2f", name, air, soft)
		}
		if a.InView(a.Offset(2, 2, 30)) {
			t.Errorf("%s: the padded corner counts as in view", name)
		}
	}
}

func TestCalibrationWithoutAirGoesByBone(t *testing.T) {
	scan := cylinder(-1000, 40, 1600, -3024, 0)
	a, err := prepare(t.Context(), scan, scan.Cover(0.7), nil)
	if err != nil {
		t.Fatal(err)
	}
	if soft, bone := a.Grey.Calibrated(40), a.Grey.Calibrated(1600); math.Abs(soft) > 0.05 || bone < 0.9 || bone > 2.6 {
		t.Errorf("soft tissue maps to %.2f and bone to %.2f", soft, bone)
	}
}

func TestABlankScanIsRefused(t *testing.T) {
	grid := volume.Aligned([3]int{40, 40, 40}, r3.Vec{}, 1)
	_, err := prepare(t.Context(), &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}, grid, nil)
	if !errors.Is(err, ErrNoJaws) {
		t.Errorf("got %v", err)
	}
}
