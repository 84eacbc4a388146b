package validate

import (
	"fmt"
	"slices"
	"strings"

	"dentinel/internal/research/eval"
	"dentinel/pipeline/evidence"
)

// fewPatients is the number below which a percentile interval is too narrow.
const fewPatients = 30

// warnings name what would make the figures mislead.
func (s Study) warnings(trials []trial, patients int) (notes []string) {
	for m, model := range s.Models {
		direct, mirrored := 0, 0
		for _, t := range trials {
			if r := t.records[m]; r != nil {
				direct += eval.SetCounts(toothFindings(*r, false), t.record).Right
				mirrored += eval.SetCounts(toothFindings(*r, true), t.record).Right
			}
		}
		if mirrored > direct {
			notes = append(notes,
				fmt.Sprintf("LEFT AND RIGHT MAY BE SWAPPED: %d of the tooth findings of %s match as they are, and %d in a mirror. "+
					"Check the scans' orientation and the model's sides.", direct, model.Name, mirrored))
		}
	}
	if patients < fewPatients {
		notes = append(notes, fmt.Sprintf("With under %d patients the intervals are too narrow, and the constant record, "+
			"which is fitted to these cases, is flattered.", fewPatients))
	}
	signed, words, unparsed := 0, 0, 0
	for _, t := range trials {
		if t.signed {
			signed++
			continue
		}
		for _, written := range t.reports {
			words += len(strings.Fields(written.Text))
			unparsed += len(strings.Fields(strings.Join(written.Reading.Unparsed, " ")))
		}
	}
	if signed > 0 {
		notes = append(notes,
			fmt.Sprintf("Signed records: %d. They favour the model that drafted them, and their text is the renderer's.",
				signed))
	}
	if words > 0 {
		notes = append(notes,
			fmt.Sprintf("The parser took nothing from %.0f%% of the written reports' words.", 100*share(unparsed, words)))
	}
	return notes
}

// toothFindings returns a record's findings at numbered teeth, as they are or with the sides swapped.
func toothFindings(r evidence.Record, mirror bool) (kept evidence.Record) {
	positions := evidence.Positions()
	for _, f := range r.Findings {
		i := slices.Index(positions, f.Tooth)
		if i < 0 || f.Label.Kind() != evidence.ToothKind {
			continue
		}
		if mirror {
			f.Tooth = positions[i/16*16+15-i%16]
		}
		kept.Findings = append(kept.Findings, f)
	}
	return kept
}
