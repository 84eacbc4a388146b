package findings

import (
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/research/phantom"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A field that ends at the teeth shows little but the slanting walls of the mandible, which are no double contour.
func TestOnlyMotionGivesAnEchoInAFieldThatIsCutShort(t *testing.T) {
	grid := phantom.Field([3]int{112, 112, 88}, 0.8)
	for trait, heights := range map[phantom.Trait][]int{phantom.Sound: {38, 40}, phantom.Restless: {44}} {
		head := phantom.New(1, trait)
		whole, teeth := head.Scan(grid), head.Truth(grid).Teeth
		var places []r3.Vec
		for _, number := range []evidence.FDI{47, 46, 45, 43, 41, 33, 35, 36, 37} {
			at := teeth[number].Center
			places = append(places, r3.Vec{X: at[0], Y: at[1], Z: at[2]})
		}
		for _, slices := range heights {
			cut := &volume.Volume{Grid: grid, Voxels: whole.Voxels}
			cut.Size[2] = slices
			s := sheet{Anatomy: &anatomy.Anatomy{Scan: cut, Grey: anatomy.Grey{Air: -1000, Dentine: 1500}}}
			if strength, ok := s.echo(places); !ok || strength > loudestEcho != (trait == phantom.Restless) {
				t.Errorf("%d slices of trait %d give an echo of %.2f", slices, trait, strength)
			}
		}
	}
}
