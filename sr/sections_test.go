package sr

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func TestSectionsAreValidAndLieWhereTheySay(t *testing.T) {
	in := analysis()
	scan, sourceDir := fromFiles(t, in.Scan.Volume)
	gap := *in.Record.Teeth[33].Center
	in.Scan, in.Record.Teeth = scan, maps.Clone(in.Record.Teeth)
	for position := range in.Record.Teeth {
		in.Record.Teeth[position] = evidence.Tooth{State: evidence.NotAssessed}
	}
	in.Record.Teeth[33] = evidence.Tooth{State: evidence.Absent}
	in.Record.Findings = []evidence.Finding{{ID: "f1", Label: evidence.Missing, Tooth: 33, At: &gap}}
	in.Report, in.Options.Sections = report.Render(in.Record), true
	sections := build(t, in)[len(Kinds()):]
	if len(sections) < 8 || len(sections) > 9 {
		t.Fatalf("got %d sections, want one for each millimetre within 4 mm of the gap", len(sections))
	}
	first := read(t, sections[0])
	for i, section := range sections {
		d := read(t, section)
		place, axes := d.Floats(dicom.ImagePositionPatient), d.Floats(dicom.ImageOrientationPatient)
		normal := r3.Cross(r3.Vec{X: axes[0], Y: axes[1], Z: axes[2]}, r3.Vec{X: axes[3], Y: axes[4], Z: axes[5]})
		depth := r3.Dot(normal, r3.Vec{X: gap[0] - place[0], Y: gap[1] - place[1], Z: gap[2] - place[2]})
		if want := math.Abs(float64(i - 4)); math.Abs(math.Abs(depth)-want) > 0.6 {
			t.Errorf("section %d passes %.1f mm from the gap, want %v", i+1, depth, want)
		}
		if section.Kind != Sections || d.String(dicom.InstanceNumber) != fmt.Sprint(i+1) ||
			d.String(dicom.SeriesInstanceUID) != first.String(dicom.SeriesInstanceUID) ||
			d.String(dicom.FrameOfReferenceUID) != scan.Header.String(dicom.FrameOfReferenceUID) ||
			!slices.Equal(d.Floats(dicom.PixelSpacing), []float64{0.125, 0.125}) {
			t.Errorf("section %d has another kind, number, series, frame of reference or spacing", i+1)
		}
	}
	validate(t, save(t, sections[0]), filesIn(t, sourceDir)...)
}

func TestTheReasonForTheStudyIsInTheReport(t *testing.T) {
	in := analysis()
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	in.Scan.Header.Set(reasonForStudy, "Pain").Set(admittingDiagnoses, "Implant at 36?").
		SetItems(dicom.RequestAttributesSequence, dicom.New().Set(reasonForRequest, "Implant at 36?"))
	objects := build(t, in)
	text := texts(read(t, objects[slices.Index(Kinds(), Narrative)]))
	if !strings.Contains(text, "Implant at 36?; Pain") || strings.Count(text, "Implant at 36?") != 1 {
		t.Errorf("the report says:\n%s", text)
	}
}
