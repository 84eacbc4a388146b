package sr

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/internal/research/phantom"
	"dentinel/internal/results/picture"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

var made = time.Date(2030, 5, 6, 7, 8, 9, 0, time.UTC)

// analysis is a coarse phantom with its truth. Tests must not change what it points to.
var analysis = sync.OnceValue(func() Input {
	jaws, grid := phantom.New(1, phantom.Sound), phantom.Field([3]int{101, 99, 80}, 1)
	in := Input{
		Scan: &volume.Scan{Volume: jaws.Scan(grid)}, Anatomy: jaws.Anatomy(grid), Record: jaws.Truth(grid),
		Options: Options{Seed: "test", Time: made},
	}
	var err error
	if in.View, err = picture.NewView(in.Scan.Volume, in.Anatomy,
		anatomy.Grey{Air: -1000, Soft: 0, Dentine: 1500}); err != nil {
		panic(err)
	}
	in.Record.Model = evidence.Model{Name: "example", Version: "2", Validation: "Trained on simulation."}
	in.Report = report.Render(in.Record)
	return in
})

// everyLabel gives an analysis a finding, a negative and an unknown of each label, and a rewriting.
func everyLabel(in Input) Input {
	in.Record.Findings, in.Record.Negatives, in.Record.NotAssessed = nil, nil, nil
	for i, label := range append(evidence.Labels(), "a_label_from_a_later_version") {
		f := evidence.Finding{ID: fmt.Sprint("f", i+1), Label: label, Confidence: 0.9, Source: evidence.Measured}
		if label.Kind() == evidence.ToothKind {
			f.Tooth, f.At = 36, in.Record.Teeth[33].Center
		}
		if label == evidence.Impacted {
			f.Tooth, f.Details = 38, map[string]string{
				evidence.Direction: evidence.Horizontal, evidence.CanalSide: evidence.CanalLingual,
				evidence.CanalWall: evidence.WallAbsent,
			}
		}
		if label == evidence.Implant {
			f.Tooth, f.Side, f.Measurements = 0, evidence.Left, map[string]float64{}
			f.Calipers = map[string]evidence.Caliper{
				evidence.LengthMM: {{1, -2.5, 3}, {1, -2.5, 6}}, evidence.DistanceMM: {{4, 5, 6}, {4, 5, 6}},
			}
			for _, name := range evidence.Measurements() {
				f.Measurements[name] = float64(len(name)) / 3
			}
		}
		in.Record.Findings = append(in.Record.Findings, f)
		in.Record.Negatives = append(in.Record.Negatives, evidence.Negative{Label: label})
		in.Record.NotAssessed = append(in.Record.NotAssessed, evidence.Unassessed{
			Label: label, Side: evidence.Right, Reason: "a reason",
		})
	}
	in.Report = report.Render(in.Record)
	in.Rewriting.Sections = []report.Attempt{
		{Title: report.Maxilla, Draft: "The upper draft.", Rewrite: "Unchecked.", Verdict: report.Accepted},
		{
			Title: report.Mandible, Draft: "The lower draft.", Rewrite: "Unchecked.", Verdict: report.Rejected,
			Problems: []string{"Unchecked."},
		},
	}
	return in
}

// fromFiles writes a volume as CT images in a new folder, and returns the scan that they make.
func fromFiles(t *testing.T, v *volume.Volume) (*volume.Scan, string) {
	t.Helper()
	dir := t.TempDir()
	options := volume.SeriesOptions{Seed: "source", PatientName: "Müller^Anna", PatientID: "P1"}
	must.Succeed(t, volume.WriteSeries(dir, v, options))
	var sources []volume.Source
	for _, path := range filesIn(t, dir) {
		sources = append(sources, volume.Source{Path: path})
	}
	plan, err := volume.PlanSeries(t.Context(), sources, volume.Options{})
	must.Succeed(t, err)
	scan, err := plan.Load(t.Context(), nil)
	must.Succeed(t, err)
	return scan, dir
}

func filesIn(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.dcm"))
	must.Succeed(t, err)
	return paths
}

// save writes objects into a new folder, each under the name of its kind.
func save(t *testing.T, objects ...Object) string {
	t.Helper()
	dir := t.TempDir()
	for _, object := range objects {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, string(object.Kind)+".dcm"), object.Data, 0o600))
	}
	return dir
}

func build(t *testing.T, in Input) []Object {
	t.Helper()
	objects, err := Build(in)
	must.Succeed(t, err)
	return objects
}

// write makes one object that needs no pictures.
func write(t *testing.T, set *resultSet, kind Kind, in Input) result {
	t.Helper()
	r, err := kind.objectType().write(set, kind.objectType().series, in)
	must.Succeed(t, err)
	return r
}

func read(t *testing.T, object Object) *dicom.Dataset {
	t.Helper()
	file, err := dicom.Read(bytes.NewReader(object.Data))
	must.Succeed(t, err)
	return file.Dataset
}

// withName returns a header whose patient's name came as these bytes, in this character set.
func withName(t *testing.T, header *dicom.Dataset, charset, name string) *dicom.Dataset {
	t.Helper()
	var stream bytes.Buffer
	for i, tag := range []dicom.Tag{dicom.SpecificCharacterSet, dicom.PatientName} {
		value := []string{charset, name}[i]
		if len(value)%2 == 1 {
			value += " "
		}
		stream.Write([]byte{byte(tag >> 16), byte(tag >> 24), byte(tag), byte(tag >> 8), byte(len(value)), 0, 0, 0})
		stream.WriteString(value)
	}
	named, err := dicom.Decode(&stream, dicom.ImplicitVRLittleEndian)
	must.Succeed(t, err)
	return header.Clone().Copy(named, dicom.PatientName)
}
