package main

import (
	"context"
	"fmt"
	"slices"

	"dentinel/internal/analysis/model"
	"dentinel/internal/research/eval"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

// scoreLumps draws lesions and dense islands into scans, and lists what is reported where none was drawn.
func scoreLumps(ctx context.Context, bundle *model.Bundle, folder string, rounds int) error {
	labels, greys := []evidence.Label{evidence.LesionRelated, evidence.OsteoscleroticLesion}, []float64{0.05, 0.95}
	counts, stray := make([]eval.Counts, len(labels)), make([]int, len(labels))
	err := eachScan(ctx, bundle, folder, func(scan *volume.Volume, before *pipeline.Analysis) error {
		for i, label := range labels {
			for _, f := range before.Record.Findings {
				if f.Label == label {
					counts[i].False++
					fmt.Printf("%v untouched: %s %d at %v, %v\n", scan.Size, label, f.Tooth, *f.At, f.Measurements)
				}
			}
			for round := range uint64(rounds) {
				drawn, lumps := eval.DrawLumps(scan, before, greys[i], round+3*uint64(scan.Size[0]))
				if lumps == nil {
					continue
				}
				after, err := reread(ctx, drawn, bundle)
				if err != nil {
					return err
				}
				for _, f := range after.Findings {
					if f.Label == label && !slices.ContainsFunc(lumps, func(l eval.Lump) bool { return l.Explains(f) }) {
						stray[i]++
						fmt.Printf("%v where none was drawn: %s %d\n", scan.Size, label, f.Tooth)
					}
				}
				for _, lump := range lumps {
					if lump.FoundIn(after, label) {
						counts[i].Right++
					} else {
						counts[i].Missed++
						fmt.Printf("%v missed: %s %d of %.1f mm\n", scan.Size, label, lump.Tooth, lump.Diameter)
					}
				}
			}
		}
		return nil
	})
	for i, c := range counts {
		fmt.Printf("%s: %d of %d drawn ones found, %d elsewhere in those scans, and %d in the untouched ones\n",
			labels[i], c.Right, c.Right+c.Missed, stray[i], c.False)
	}
	return err
}
