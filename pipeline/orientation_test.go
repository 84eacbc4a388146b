package pipeline_test

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/pipeline"
)

func TestAScanThatDoesNotLieAsItsHeaderSaysIsRefused(t *testing.T) {
	mandible := sound().Around(volume.Aligned([3]int{90, 90, 36}, r3.Vec{X: -45, Y: -45, Z: -39}, 1))
	for wrong, scan := range map[volume.Axes]*volume.Volume{"LPI": mandible, "LAS": mandible, "LIP": sound()} {
		_, err := try(t, &volume.Volume{Grid: scan.Under(wrong), Voxels: scan.Voxels}, pipeline.Options{})
		refusal, ok := errors.AsType[*anatomy.OrientationError](err)
		if !ok || !errors.Is(err, pipeline.ErrUnreadable) {
			t.Errorf("%s gave %v", wrong, err)
		} else if got := wrong.Then(refusal.Axes); got != volume.LPS && got != volume.LPS.Mirrored() {
			t.Errorf("%s is not put right by %s", wrong, refusal.Axes)
		}
	}
}

func TestAHugeBlankFieldHasNoJaws(t *testing.T) {
	grid := volume.Aligned([3]int{40, 40, 40}, r3.Vec{}, 1000)
	_, err := try(t, &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}, pipeline.Options{})
	if !errors.Is(err, pipeline.ErrNoJaws) {
		t.Errorf("got %v", err)
	}
}
