package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"dentinel/internal/analysis/model"
	"dentinel/internal/research/eval"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

var withLesions = pipeline.Options{Assert: []evidence.Label{evidence.LesionRelated, evidence.OsteoscleroticLesion}}

// eachScan analyses the dental scans in a folder.
func eachScan(
	ctx context.Context, bundle *model.Bundle, folder string, visit func(*volume.Volume, *pipeline.Analysis) error,
) error {
	input, err := volume.Discover(ctx, folder)
	if err != nil {
		return err
	}
	defer input.Close()
	for _, series := range input.Series {
		plan, err := volume.PlanSeries(ctx, series.Sources, volume.Options{})
		if err != nil {
			return err
		}
		scan, err := plan.Load(ctx, nil)
		if err != nil {
			return err
		}
		analysis, err := pipeline.Analyze(ctx, scan.Volume, bundle, withLesions)
		if err == nil {
			err = visit(scan.Volume, analysis)
		}
		if err != nil && !errors.Is(err, pipeline.ErrNoJaws) {
			return err
		}
	}
	return nil
}

// reread gives a refused scan a record in which nothing is assessed.
func reread(ctx context.Context, scan *volume.Volume, bundle *model.Bundle) (evidence.Record, error) {
	analysis, err := pipeline.Analyze(ctx, scan, bundle, withLesions)
	if err == nil {
		return analysis.Record, nil
	}
	if !errors.Is(err, pipeline.ErrNoJaws) && !errors.Is(err, pipeline.ErrUnreadable) {
		return evidence.Record{}, err
	}
	record := evidence.Record{Teeth: map[evidence.FDI]evidence.Tooth{}}
	for _, number := range evidence.Positions() {
		record.Teeth[number] = evidence.Tooth{State: evidence.NotAssessed}
	}
	return record, nil
}

func scoreMoves(ctx context.Context, bundle *model.Bundle, folder string) error {
	var kept, lost int
	var drifts []eval.Drift
	err := eachScan(ctx, bundle, folder, func(scan *volume.Volume, before *pipeline.Analysis) error {
		for _, move := range eval.Moves() {
			moved, err := move.Apply(ctx, scan)
			if err != nil {
				return err
			}
			after, err := reread(ctx, moved, bundle)
			if err != nil {
				return err
			}
			changed := move.Changed(before.Record, after)
			lost += len(changed)
			for number, tooth := range before.Record.Teeth {
				// Positions that are out of view both times always agree, so they are not counted.
				if tooth.State != evidence.NotAssessed && !slices.Contains(changed, number) {
					kept++
				}
			}
			fmt.Printf("%v %s: changed %v\n", scan.Size, move.Name, changed)
			for _, d := range move.Drifts(before.Record, after) {
				if drifts = append(drifts, d); !d.Steady() {
					fmt.Printf("  %s %d: %s %.1f became %.1f\n", d.Finding.Label, d.Finding.Tooth, d.Name, d.Before, d.After)
				}
			}
		}
		return nil
	})
	fmt.Printf("%d of %d answers kept\n", kept, kept+lost)
	printDrifts(drifts)
	return err
}

func printDrifts(drifts []eval.Drift) {
	counts := map[string]eval.Counts{}
	for _, d := range drifts {
		for _, name := range []string{d.Name, "all"} {
			c := counts[name]
			switch {
			case d.Steady():
				c.Right++
			case math.IsNaN(d.After):
				c.Missed++
			default:
				c.False++
			}
			counts[name] = c
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		c := counts[name]
		fmt.Printf("%s: %d of %d steady, and %d no longer given\n", name, c.Right, c.Right+c.False, c.Missed)
	}
}

func scoreCrops(ctx context.Context, bundle *model.Bundle, folder string) error {
	var assessed, wrong int
	err := eachScan(ctx, bundle, folder, func(scan *volume.Volume, whole *pipeline.Analysis) error {
		for _, crop := range eval.Crops(whole.Anatomy.Arch) {
			record, err := reread(ctx, crop.Apply(scan), bundle)
			if err != nil {
				return err
			}
			n, differing := eval.Contradictions(whole.Record, record)
			assessed, wrong = assessed+n, wrong+len(differing)
			fmt.Printf("%v %s: %d assessed, differing %v\n", scan.Size, crop.Name, n, differing)
		}
		return nil
	})
	fmt.Printf("%d of %d answers contradict the whole scan's\n", wrong, assessed)
	return err
}
