// Command measure prints the figures of the model card.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"slices"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/model"
	"dentinel/internal/research/eval"
	"dentinel/internal/research/phantom"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

func main() {
	var options model.Options
	flag.StringVar(&options.Runtime, "runtime", "lib/libonnxruntime.so", "ONNX Runtime's library")
	flag.StringVar(&options.Bundle, "bundle", "", "a bundle's folder, instead of the built-in model")
	count := flag.Int("phantoms", 0, "how many phantoms to score")
	first := flag.Int("first", 9201, "the seed of the first phantom")
	moved := flag.String("moved", "", "a folder of scans to analyse again turned, shifted, mirrored and resampled")
	cropped := flag.String("cropped", "", "a folder of scans to analyse again in small fields")
	lumps := flag.String("lesions", "", "a folder of scans to analyse again with lesions and dense islands drawn in")
	rounds := flag.Int("rounds", 3, "how often to draw into each of those, each time at a third of its teeth")
	flag.Parse()

	log.SetFlags(0)
	bundle, err := model.Open(options)
	if err == nil && *count > 0 {
		err = scorePhantoms(context.Background(), bundle, *first, *count)
	}
	if err == nil && *moved != "" {
		err = scoreMoves(context.Background(), bundle, *moved)
	}
	if err == nil && *cropped != "" {
		err = scoreCrops(context.Background(), bundle, *cropped)
	}
	if err == nil && *lumps != "" {
		err = scoreLumps(context.Background(), bundle, *lumps, *rounds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// field mixes the views as the paper's Table 6 does: of five scans, two lack the maxilla and two cut through it.
func field(seed int) volume.Grid {
	grid := phantom.Field([3]int{250, 250, 160}, 0.4)
	switch seed % 5 {
	case 0, 1:
		grid = phantom.Field([3]int{250, 250, 140}, 0.4)
		grid.Origin.Z -= 30
	case 2:
		grid = phantom.Field([3]int{325, 325, 275}, 0.4)
	default:
		grid.Origin.Z -= 14
	}
	return grid
}

func scorePhantoms(ctx context.Context, bundle *model.Bundle, first, count int) error {
	var all, asserted, control eval.Tally
	var teeth, canals eval.Mean
	var truths []evidence.Record
	for seed := first; seed < first+count; seed++ {
		p, grid := phantom.New(uint64(seed)), field(seed)
		analysis, err := pipeline.Analyze(ctx, p.Scan(grid), bundle, pipeline.Options{Assert: evidence.Labels()})
		if err != nil {
			return fmt.Errorf("phantom %d: %w", seed, err)
		}
		truth, record, wrong := p.Truth(grid), analysis.Record, all.Teeth.False
		truths = append(truths, truth)
		if all.Add(record, truth); all.Teeth.False > wrong {
			log.Printf("phantom %d: %d wrong teeth", seed, all.Teeth.False-wrong)
		}
		record.Findings = slices.DeleteFunc(record.Findings, func(f evidence.Finding) bool {
			return !slices.Contains(bundle.Asserts, f.Label)
		})
		asserted.Add(record, truth)

		dice := eval.Dice(analysis.Anatomy.Labels, p.Anatomy(analysis.Anatomy.Grid).Labels)
		for number, tooth := range truth.Teeth {
			if tooth.State == evidence.Present {
				teeth.Add(dice[number])
			}
		}
		canals.Add(dice[anatomy.LeftCanal])
		canals.Add(dice[anatomy.RightCanal])
	}
	constant := eval.Constant(truths)
	for _, truth := range truths {
		control.Add(constant, truth)
	}

	fmt.Println("| Label | True | Claimed | Precision | Recall |")
	for _, label := range evidence.Labels() {
		c := all.Labels[label]
		fmt.Printf("| `%s` | %d | %d | %.2f | %.2f |\n", label, c.Right+c.Missed, c.Right+c.False, c.Precision(), c.Recall())
	}
	fmt.Printf("set-F1 %.3f by default, %.3f with every label on, %.3f for the best constant record\n",
		asserted.SetF1(), all.SetF1(), control.SetF1())
	fmt.Printf("positions: %d right, %d wrong, %d not assessed\n", all.Teeth.Right, all.Teeth.False, all.Teeth.Missed)
	fmt.Printf("Dice: teeth %.3f, canals %.3f\n", teeth.Value(), canals.Value())
	for _, name := range slices.Sorted(maps.Keys(all.Errors)) {
		fmt.Printf("mean error of %s: %.2f over %d\n", name, all.Errors[name].Value(), all.Errors[name].N)
	}
	return nil
}
