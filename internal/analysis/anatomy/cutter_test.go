package anatomy

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

func TestACutHasTheLabelOfTheVoxelAtEachPixel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	vector := func() r3.Vec {
		return r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}
	}
	m := Map{Grid: volume.Aligned([3]int{9, 8, 7}, r3.Vec{X: -3, Y: -3, Z: -2}, 0.7)}
	for range m.Len() {
		m.Labels = append(m.Labels, uint8(random.IntN(4)))
	}
	valueOf := [256]uint8{1: 7, 2: 7, 3: 9}
	// Axial, mirrored, sagittal and coronal images come before oblique ones.
	steps := [][3]r3.Vec{{{X: 0.2}, {Y: 0.3}}, {{X: -0.2}, {Y: -0.9}}, {{Y: 0.3}, {Z: -0.3}}, {{X: 1.1}, {Z: 0.2}}}
	for range 100 {
		steps = append(steps, [3]r3.Vec{r3.Scale(0.2, vector()), r3.Scale(0.2, vector())})
	}
	for _, step := range steps {
		image := volume.Grid{Size: [3]int{41, 30, 1}, Steps: step}
		image.Origin = r3.Sub(vector(), image.Point(20, 15, 0))
		got := make([]uint8, image.Len())
		m.Cutter(image, &valueOf).Cut(image.Origin, func(label uint8, first, end int) {
			for i := first; i < end; i++ {
				got[i] += label
			}
		})
		for i, label := range got {
			want := Background
			if offset, ok := m.Locate(image.At(i)); ok {
				want = valueOf[m.Labels[offset]]
			}
			if label != want {
				t.Fatalf("in %+v, pixel %d is %d, want %d", image, i, label, want)
			}
		}
	}
}
