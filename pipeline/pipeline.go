// Package pipeline turns one scan into one analysis: anatomy, the evidence record, and its report.
//
// A program calls OpenScan, OpenBundle and Analyze. Package sr then writes the analysis as DICOM objects.
package pipeline

import (
	"context"
	"slices"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/branches"
	"dentinel/internal/analysis/findings"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// The reasons for which a scan is refused.
var (
	ErrNoJaws     = anatomy.ErrNoJaws
	ErrUnreadable = anatomy.ErrUnreadable
)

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
func Analyze(ctx context.Context, scan *volume.Volume, bundle *Bundle, options Options) (*Analysis, error) {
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
	found.WithholdIfChild(options.AgeYears)
	progress("measuring")
	asserts := slices.Concat(bundle.Asserts, options.Assert)
	opinions, err := branches.Ask(ctx, found, bundle, asserts)
	if err != nil {
		return nil, err
	}
	record := findings.Derive(found, findings.Policy{Asserts: asserts, Denies: bundle.Denies, Revise: opinions.Merge})
	record.Model, record.Caveats = bundle.Identity(), options.Caveats
	record = evidence.Project(record)
	// The copy lets go of the working images.
	labels := found.Map
	return &Analysis{record, report.Render(record), &labels, found.Grey}, nil
}
