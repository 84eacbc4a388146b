package analyze

import (
	"context"
	"errors"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

// LoadSingle reads the one scan in a file, zip or folder, with the slice direction and character set of the settings.
// Where the input is at fault, the error is a RefusedError.
func LoadSingle(ctx context.Context, input string, settings Request) (*volume.Scan, error) {
	scan, _, err := volume.LoadSingle(ctx, input, settings.volumeOptions())
	if err == nil {
		return scan, nil
	}
	outcome, err := outcomeOf(ctx, err, nil)
	if err != nil {
		return nil, err
	}
	return nil, RefusedError{errors.New(outcome.Reason)}
}

// RecordOf analyses a scan as the node does, but makes no result object. Where the scan is at fault, the error is a
// RefusedError.
func RecordOf(
	ctx context.Context, scan *volume.Scan, bundle *model.Bundle, assert []evidence.Label,
) (evidence.Record, error) {
	analysis, err := pipeline.Analyze(ctx, scan.Volume, bundle,
		pipeline.Options{Assert: assert, AgeYears: volume.AgeYears(scan.Header)})
	if errors.Is(err, pipeline.ErrNoJaws) || errors.Is(err, pipeline.ErrUnreadable) {
		return evidence.Record{}, RefusedError{err}
	} else if err != nil {
		return evidence.Record{}, err
	}
	return analysis.Record, nil
}
