package dataset

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/research/dataset/cases"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

type place struct {
	label evidence.Label
	tooth evidence.FDI
}

func wantStates(t *testing.T, r reference, want map[place]state) {
	t.Helper()
	for at, state := range want {
		if got := r(at.label, at.tooth); got != state {
			t.Errorf("%v is %d, want %d", at, got, state)
		}
	}
}

func TestReportsBecomeLabels(t *testing.T) {
	wantStates(t, reported(
		report.Parse("Crown on 36. No caries on 47. Tooth 25 is endodontically treated. No osteolytic lesions."),
		report.Parse("Implant in position 46. Tooth 25 is not endodontically treated."),
	), map[place]state{
		{evidence.Crown, 36}: positive, {evidence.Implant, 46}: positive, {evidence.Caries, 47}: negative,
		{evidence.Caries, 36}: observed, {evidence.Caries, 11}: silent, {evidence.EndodonticTreatment, 25}: unknown,
		{evidence.OsteolyticLesion, 0}: negative, {evidence.Periodontitis, 0}: silent,
	})
}

func TestAReportThatSaysNothingIsNoSilence(t *testing.T) {
	for _, text := range []string{"", "Keine Auffälligkeiten."} {
		folder := t.TempDir()
		must.Succeed(t, os.WriteFile(filepath.Join(folder, "report.txt"), []byte(text), 0o600))
		if _, err := describe(cases.Case{Folder: folder}); err == nil {
			t.Errorf("%q was taken as a report", text)
		}
	}
}

func TestSignedRecordsBecomeLabels(t *testing.T) {
	wantStates(t, signed(evidence.Record{
		Teeth:    map[evidence.FDI]evidence.Tooth{36: {State: evidence.Present}, 18: {State: evidence.NotAssessed}},
		Findings: []evidence.Finding{{Label: evidence.Crown, Tooth: 36}},
		Negatives: []evidence.Negative{
			{Label: evidence.Restoration, Tooth: 37}, {Label: evidence.SinusPathology, Side: evidence.Left},
			{Label: evidence.Periodontitis},
		},
		NotAssessed: []evidence.Unassessed{{Label: evidence.Caries}, {Label: evidence.Restoration, Tooth: 36}},
	}), map[place]state{
		{evidence.Crown, 36}: positive, {evidence.Missing, 36}: negative, {evidence.Restoration, 37}: negative,
		{evidence.Caries, 36}: observed, {evidence.Caries, 35}: silent, {evidence.Restoration, 36}: unknown,
		{evidence.Crown, 18}:        unknown,
		{evidence.Periodontitis, 0}: negative, {evidence.SinusPathology, 0}: silent,
	})
}

func TestSimulatedReportsAreTrueButNotExhaustive(t *testing.T) {
	counts := map[[2]state]int{}
	for seed := range uint64(8) {
		truth := phantom.New(seed).Truth(fieldOf(seed))
		said := reported(report.Parse(routineReport(truth, rand.New(rand.NewPCG(seed, 0))))).table(evidence.Positions())
		for i, row := range truthOf(truth).table(evidence.Positions())["tooth"] {
			for j, is := range row {
				counts[[2]state{is, said["tooth"][i][j]}]++
			}
		}
	}
	for pair, wanted := range map[[2]state]bool{
		{positive, positive}: true, {positive, observed}: true, {positive, silent}: true, {negative, negative}: true,
		{positive, negative}: false, {negative, positive}: false,
	} {
		if counts[pair] > 0 != wanted {
			t.Errorf("truth %d is reported as %d in %d places", pair[0], pair[1], counts[pair])
		}
	}
}

func TestNoPatientIsSplit(t *testing.T) {
	examples := make([]Example, 60)
	for i := range examples {
		examples[i].patient = digest(fmt.Sprint(i % 20))
	}
	must.Succeed(t, split(examples, 0.15, 0.25))
	sizes := map[string]int{}
	for i, example := range examples {
		if sizes[example.Split]++; example.Split != examples[i%20].Split {
			t.Errorf("patient %d is in two splits", i%20)
		}
	}
	if sizes["validation"] != 9 || sizes["test"] != 15 || sizes["train"] != 36 {
		t.Errorf("got %v", sizes)
	}
	if err := split([]Example{examples[0], examples[20]}, 0.1, 0); !errors.Is(err, ErrRefused) {
		t.Errorf("one patient gave %v", err)
	}
}

func TestAFolderOfOtherFilesIsLeftAlone(t *testing.T) {
	out := t.TempDir()
	must.Succeed(t, os.Mkdir(filepath.Join(out, casesFolder), 0o700))
	if err := (Options{Out: out, Profile: "small", Validation: 0.1}).Check(); err == nil {
		t.Error("it would be pruned")
	}
}

func TestFromDICOMWithReports(t *testing.T) {
	// The first patient who lacks a lower first molar on one side alone.
	grid := phantom.Field([3]int{112, 112, 56}, 0.7)
	grid.Origin.Z -= 22
	seed := uint64(1)
	for truth := phantom.New(seed).Truth(grid); truth.Teeth[36].State != evidence.Absent ||
		truth.Teeth[46].State != evidence.Present; {
		seed++
		truth = phantom.New(seed).Truth(grid)
	}
	root, scan := t.TempDir(), phantom.New(seed).Scan(grid)
	for _, name := range []string{"Doe", "Roe"} {
		must.Succeed(t, volume.WriteSeries(filepath.Join(root, name, "dicom"), scan, volume.SeriesOptions{
			Seed: name, PatientName: name, PatientID: name,
		}))
	}
	must.Succeed(t, os.Mkdir(filepath.Join(root, "no scan"), 0o700))
	leftOut := map[string]error{}
	options := Options{
		Out: t.TempDir(), Profile: "small", Validation: 0.1, Done: func(name string, err error) { leftOut[name] = err },
	}
	bundle := modeltest.Open(t, "")
	write := func(text string) (Index, error) {
		for _, name := range []string{"Doe", "Roe", "no scan"} {
			must.Succeed(t, os.WriteFile(filepath.Join(root, name, "report.txt"), []byte(text), 0o600))
		}
		sources, err := Folders(root)
		must.Succeed(t, err)
		return Write(t.Context(), sources, bundle, options)
	}

	index, err := write("Tooth 36 is missing.")
	must.Succeed(t, err)
	if len(index.Cases) != 2 || index.Sides != (Sides{Straight: 2}) || leftOut["no scan"] == nil ||
		index.Cases[0].Split == index.Cases[1].Split {
		t.Fatalf("got %+v, leaving out %v", index, leftOut)
	}
	if text, err := os.ReadFile(filepath.Join(options.Out, indexFile)); err != nil ||
		strings.Contains(string(text), "Doe") {
		t.Errorf("the index names a patient, or: %v", err)
	}

	crops := filepath.Join(options.Out, casesFolder, index.Cases[0].ID, "tooth.npy")
	must.Succeed(t, os.WriteFile(crops, nil, 0o600))
	if _, err := write("Tooth 46 is missing."); !errors.Is(err, ErrRefused) ||
		!strings.Contains(err.Error(), "add --mirror") {
		t.Errorf("mirrored reports gave %v", err)
	}
	if _, err := os.Stat(filepath.Join(options.Out, indexFile)); err == nil {
		t.Error("a refused set has an index")
	}
	if info, err := os.Stat(crops); err != nil || info.Size() > 0 {
		t.Errorf("a new report had the scan cut again, or: %v", err)
	}

	options.Mirror = true
	if index, err := write("Tooth 46 is missing."); err != nil || index.Sides != (Sides{Straight: 2}) {
		t.Errorf("mirrored scans gave %+v, %v", index.Sides, err)
	}

	must.Succeed(t, os.RemoveAll(filepath.Join(root, "Doe", "dicom")))
	if _, err := write("Tooth 46 is missing."); !errors.Is(err, ErrRefused) {
		t.Errorf("one patient gave %v", err)
	}
	if _, err := os.Stat(crops); err == nil {
		t.Error("the crops of a scan that is gone were kept")
	}
}
