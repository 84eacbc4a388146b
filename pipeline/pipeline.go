// Package pipeline turns one scan into one analysis: anatomy, the evidence record, and its report.
package pipeline

import (
	"context"
	"slices"

	"dentinel/internal/anatomy"
	"dentinel/internal/findings"
	"dentinel/internal/model"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// The reasons for which a scan is refused.
var (
	ErrNoJaws     = anatomy.ErrNoJaws
	ErrUnreadable = anatomy.ErrUnreadable
)

// youngest is the age from which the permanent teeth can be numbered.
const youngest = 12

// Options hold what the images do not show.
type Options struct {
	Caveats  []evidence.Caveat
	AgeYears int              // 0 if unknown
	Assert   []evidence.Label // beside those that the model asserts by default
	Progress func(stage string)
}

// Analysis is the result for one scan.
type Analysis struct {
	Record  evidence.Record
	Report  report.Report
	Anatomy *anatomy.Map
	Grey    anatomy.Grey
}

// Analyze reads a scan. The same scan, bundle and options always give the same analysis.
func Analyze(ctx context.Context, scan *volume.Volume, bundle *model.Bundle, options Options) (*Analysis, error) {
	progress := func(stage string) {
		if options.Progress != nil {
			options.Progress(stage)
		}
	}
	progress("finding the teeth")
	found, err := anatomy.Find(ctx, scan, bundle)
	if err != nil {
		return nil, err
	}
	if options.AgeYears > 0 && options.AgeYears < youngest {
		found.Withhold("patient under 12")
	}
	progress("measuring")
	record := findings.Derive(found, findings.Policy{Asserts: slices.Concat(bundle.Asserts, options.Assert), Denies: bundle.Denies})
	record.Model, record.Caveats = bundle.Identity(), options.Caveats
	record = evidence.Project(record)
	// The copy lets go of the working images.
	labels := found.Map
	return &Analysis{record, report.Render(record), &labels, found.Grey}, nil
}
