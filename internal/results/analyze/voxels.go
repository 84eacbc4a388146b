package analyze

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"dentinel/internal/results/picture"
	"dentinel/internal/volume"
)

// writeVoxels decodes a scan for the console to cut. The file is scratch, so it is not synced.
func writeVoxels(ctx context.Context, dir string, request Request) error {
	plan, err := volume.PlanSeries(ctx, request.sources(dir), request.volumeOptions())
	if err != nil {
		return err
	}
	scan, err := plan.Load(ctx, nil)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, VoxelsFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(picture.WriteVoxels(file, scan.Volume), file.Close()); err != nil {
		return err
	}
	return WriteJSON(dir, OutcomeFile, Outcome{Version: Version, State: Analysed})
}
