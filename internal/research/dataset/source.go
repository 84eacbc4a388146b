package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"dentinel/internal/research/dataset/cases"
	"dentinel/internal/research/phantom"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Source is a case that may go into a training set.
type Source struct {
	name     string
	describe func() (description, error)
	load     func(context.Context) (scan *volume.Scan, patient string, err error)
}

// A description is what is known of a case without loading its scan.
type description struct {
	said     reference
	unparsed int
	stamp    string // changes when the scan does
	// Of a phantom.
	truth  reference
	report string
}

// Folders returns the cases in a folder.
func Folders(root string) ([]Source, error) {
	found, err := cases.Find(root)
	var sources []Source
	for _, c := range found {
		sources = append(sources, Source{
			name:     c.Name,
			describe: func() (description, error) { return describe(c) },
			load: func(ctx context.Context) (*volume.Scan, string, error) {
				scan, err := c.Scan(ctx)
				if err != nil {
					return nil, "", err
				}
				patient, err := c.Patient(scan.Header)
				return scan, patient, err
			},
		})
	}
	return sources, err
}

func describe(c cases.Case) (d description, err error) {
	if d.stamp, err = c.Stamp(); err != nil {
		return d, err
	}
	record, err := c.Signed()
	if err != nil {
		return d, err
	}
	if record != nil {
		d.said = signed(*record)
		return d, nil
	}
	readings, err := c.Readings()
	if err != nil {
		return d, err
	}
	understood := func(r report.Reading) bool {
		return len(r.Findings)+len(r.Negatives) > 0 || slices.ContainsFunc(evidence.Positions(), r.Mentions)
	}
	if !slices.ContainsFunc(readings, understood) {
		// Training would take such a case for one that lacks every label.
		return d, errors.New("nothing in its reports was understood; try 'dentinel report parse' on them")
	}
	for _, reading := range readings {
		d.unparsed += len(reading.Unparsed)
	}
	d.said = reported(readings...)
	return d, nil
}

// Phantoms returns synthetic patients, each with a report that leaves findings out.
func Phantoms(first uint64, count int) (sources []Source) {
	for i := range uint64(count) {
		seed := first + i
		name, grid := fmt.Sprint("phantom ", seed), fieldOf(seed)
		sources = append(sources, Source{
			name: name,
			describe: func() (description, error) {
				truth := phantom.New(seed).Truth(grid)
				text := routineReport(truth, rand.New(rand.NewPCG(seed, 1<<32)))
				stamp, err := json.Marshal(truth)
				return description{
					said: reported(report.Parse(text)), stamp: string(stamp), truth: truthOf(truth), report: text,
				}, err
			},
			load: func(context.Context) (*volume.Scan, string, error) {
				return &volume.Scan{Volume: phantom.New(seed).Scan(grid)}, name, nil
			},
		})
	}
	return sources
}

// fieldOf gives one patient in four the mandible alone, one a cut maxilla, and two both jaws.
func fieldOf(seed uint64) volume.Grid {
	choice := [4]struct {
		slices int
		lower  float64
	}{{112, 30}, {128, 14}, {160, 0}, {160, 0}}[seed%4]
	grid := phantom.Field([3]int{180, 190, choice.slices}, 0.5)
	grid.Origin.Z -= choice.lower
	return grid
}

// mentioned is the chance that a simulated reporter states a finding. These are guesses, not measurements.
var mentioned = map[evidence.Label]float64{
	evidence.Missing: 0.9, evidence.Implant: 0.9, evidence.Impacted: 0.9,
	evidence.Restoration: 0.5, evidence.Caries: 0.4, evidence.LesionRelated: 0.6,
}

// routineReport states some of a truth's findings, and denies a few of the labels that do not hold.
func routineReport(truth evidence.Record, r *rand.Rand) string {
	const usually, deniedOfTooth, deniedOfScan = 0.75, 0.02, 0.4
	told := evidence.Record{Teeth: map[evidence.FDI]evidence.Tooth{}}
	for _, f := range truth.Findings {
		chance, ok := mentioned[f.Label]
		if !ok {
			chance = usually
		}
		if r.Float64() < chance {
			told.Findings = append(told.Findings, evidence.Finding{Label: f.Label, Tooth: f.Tooth, Side: f.Side})
		}
	}
	deny := func(label evidence.Label, tooth evidence.FDI, chance float64) {
		if r.Float64() < chance && !holds(truth, label, tooth) {
			told.Negatives = append(told.Negatives, evidence.Negative{Label: label, Tooth: tooth, Side: label.Side()})
		}
	}
	for _, label := range evidence.Labels() {
		if label.Kind() != evidence.ToothKind {
			deny(label, 0, deniedOfScan)
			continue
		}
		for _, tooth := range evidence.Positions() {
			if truth.Teeth[tooth].State != evidence.Present {
				continue
			}
			if label != evidence.Missing {
				deny(label, tooth, deniedOfTooth)
			} else if r.Float64() < deniedOfTooth {
				told.Teeth[tooth] = evidence.Tooth{State: evidence.Present}
			}
		}
	}
	var text strings.Builder
	for _, section := range report.RenderInFull(evidence.Project(told)).Sections {
		if slices.Contains([]string{report.Scan, report.Maxilla, report.Mandible, report.General}, section.Title) {
			text.WriteString(section.Title + ":\n")
			for _, sentence := range section.Sentences {
				text.WriteString(sentence.Text + "\n")
			}
		}
	}
	return text.String()
}
