package anatomy

import (
	"context"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
)

// FromLabels is Find behind a segmenter that gave these labels, on the scan's own grid.
func FromLabels(
	ctx context.Context, bundle *model.Bundle, scan *volume.Volume, labels []uint8, numbered bool,
) (*Anatomy, error) {
	a, err := prepare(ctx, scan, scan.Cover(scan.Steps[0].X), nil)
	if err != nil {
		return nil, err
	}
	return a, a.interpretLabels(ctx, bundle, labels, numbered)
}
