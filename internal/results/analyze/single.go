package analyze

import (
	"context"
	"errors"
	"fmt"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

// LoadSingle reads the one scan in a file, zip or folder, with the slice direction and character set of the settings.
// Where the input is at fault, the error is a RefusedError.
func LoadSingle(ctx context.Context, input string, settings Request) (*volume.Scan, error) {
	scan, err := loadSingle(ctx, input, settings)
	if err == nil {
		return scan, nil
	}
	outcome, err := outcomeOf(ctx, err, nil)
	if err != nil {
		return nil, err
	}
	return nil, RefusedError{errors.New(outcome.Reason)}
}

func loadSingle(ctx context.Context, input string, settings Request) (*volume.Scan, error) {
	found, err := volume.Discover(ctx, input)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	scans, others := planAll(ctx, found.Series, settings)
	if len(scans) == 0 {
		return nil, others[0].err
	}
	switch c := scans[0]; {
	case len(scans) > 1:
		return nil, fmt.Errorf("it holds %d scans; keep one", len(scans))
	case c.NIfTI:
		return volume.LoadNIfTI(ctx, c.Sources[0], nil)
	case len(c.Damaged) > 0:
		return nil, fmt.Errorf("%w: %w", volume.ErrIncomplete, c.Damaged[0])
	case c.err != nil:
		return nil, c.err
	default:
		return c.plan.Load(ctx, nil)
	}
}

// RecordOf analyses a scan as the node does, but makes no result object. Where the scan is at fault, the error is a
// RefusedError.
func RecordOf(
	ctx context.Context, scan *volume.Scan, bundle *model.Bundle, assert []evidence.Label,
) (evidence.Record, error) {
	analysis, err := pipeline.Analyze(ctx, scan.Volume, bundle,
		pipeline.Options{Assert: assert, AgeYears: AgeYears(scan.Header)})
	if errors.Is(err, pipeline.ErrNoJaws) || errors.Is(err, pipeline.ErrUnreadable) {
		return evidence.Record{}, RefusedError{err}
	} else if err != nil {
		return evidence.Record{}, err
	}
	return analysis.Record, nil
}
