package anatomy

import (
	"context"

	"dentinel/internal/volume"
)

// FromLabels is Find behind a segmenter that gave these labels, on the scan's own grid.
func FromLabels(ctx context.Context, scan *volume.Volume, labels []uint8, numbered bool) (*Anatomy, error) {
	a, err := prepare(ctx, scan, scan.Steps[0].X)
	if err != nil {
		return nil, err
	}
	return a, a.interpretLabels(labels, numbered)
}

// Hounsfield is what a segmenter of kind model.NNUNet is given for a grey value.
var Hounsfield = Grey.hounsfield
