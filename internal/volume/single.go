package volume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// LoadSingle reads the one scan in a file, zip or folder. It passes over series that are no scans, such as scouts.
// It also returns the scan's Plan.PossiblyIncomplete.
func LoadSingle(ctx context.Context, path string, options Options) (_ *Scan, possiblyIncomplete bool, _ error) {
	found, err := Discover(ctx, path)
	if err != nil {
		return nil, false, err
	}
	defer found.Close()
	var (
		scans             int
		series            *Series
		plan              *Plan
		planErr, notAScan error
	)
	for _, s := range found.Series {
		var p *Plan
		var err error
		if !s.NIfTI {
			p, err = PlanSeries(ctx, s.Sources, options)
		}
		if errors.Is(err, ErrNotAScan) {
			notAScan = cmp.Or(notAScan, err)
			continue
		}
		scans, series, plan, planErr = scans+1, s, p, err
	}
	switch {
	case scans == 0:
		return nil, false, notAScan
	case scans > 1:
		return nil, false, fmt.Errorf("it holds %d scans; keep one", scans)
	case series.NIfTI:
		scan, err := LoadNIfTI(ctx, series.Sources[0], options, nil)
		return scan, false, err
	case len(series.Damaged) > 0:
		return nil, false, fmt.Errorf("%w: %w", ErrIncomplete, series.Damaged[0])
	case planErr != nil:
		return nil, false, planErr
	}
	scan, err := plan.Load(ctx, nil)
	return scan, plan.PossiblyIncomplete, err
}
