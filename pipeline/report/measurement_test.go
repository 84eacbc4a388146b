package report_test

import (
	"strings"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func measuredRecord() Record {
	measured := func(f Finding, values mm) Finding {
		f.Measurements, f.Calipers = values, map[string]Caliper{}
		for name := range values {
			f.Calipers[name] = Caliper{}
		}
		return f
	}
	r := Record{Schema: Schema, Teeth: teeth(func(FDI) Tooth { return Tooth{State: Present} }), Findings: []Finding{
		measured(Finding{Label: Missing, Tooth: 16}, mm{BoneHeightMM: 5.6}),
		measured(Finding{Label: Missing, Tooth: 36}, mm{BoneHeightMM: 14}),
		measured(Finding{Label: Missing, Tooth: 46, Withheld: map[string]string{BoneHeightMM: "canal not seen there"}},
			mm{BoneWidthMM: 8}),
		measured(Finding{Label: Implant, Tooth: 47, Withheld: map[string]string{DistanceMM: "canal not seen there"}},
			mm{LengthMM: 8.4, WholeLengthMM: 11}),
	}}
	for _, position := range []FDI{16, 36, 46, 47} {
		r.Teeth[position] = Tooth{State: Absent}
	}
	return r
}

func TestTheReportSaysWhatWasMeasuredAndWhatWasNot(t *testing.T) {
	r := measuredRecord()
	text := report.Render(r).Text()
	for _, want := range []string{
		"Edentulous ridge in position 16 (bone height from crest to sinus floor 5.6 mm).",
		"Edentulous ridge in position 36 (bone height from crest to canal 14.0 mm).",
		"Implant in position 47 (length in bone 8.4 mm, whole length 11.0 mm).",
		"Not assessed (canal not seen there): bone height in position 46; distance to the canal in position 47.",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
	if got := report.Describe(r.Findings[2]); !strings.HasSuffix(got, "No bone height is given (canal not seen there).") {
		t.Errorf("the caption is %q", got)
	}
	// A figure from a written report has no caliper, and may have been taken otherwise.
	r.Findings[0].Calipers = nil
	if got := report.Describe(r.Findings[0]); !strings.Contains(got, "(bone height 5.6 mm)") {
		t.Errorf("without a caliper, the caption is %q", got)
	}
}

func TestTheGuardHoldsARewriteToWhatWasMeasured(t *testing.T) {
	r := measuredRecord()
	text := report.Render(r).Text()
	for _, c := range []struct {
		from, to string
		passes   bool
	}{
		{"bone height from crest to canal 14.0 mm", "14.0 mm from the crest to the canal", true},
		{"whole length 11.0 mm", "total length 11.0 mm", true},
		{"Not assessed (canal not seen there): bone height in position 46; distance to the canal in position 47.",
			"The bone height at 46 and the distance to the canal at 47 were not assessed (canal not seen there).", true},
		{"crest to canal", "crest to sinus floor", false},
		{"crest to sinus floor", "crest to canal", false},
		{"length in bone 8.4 mm, whole length 11.0 mm", "whole length 8.4 mm, length in bone 11.0 mm", false},
		{"bone height in position 46; ", "", false},
		{"bone height in position 46", "bone height in position 36", false},
		{"bone height in position 46", "bone width in position 46", false},
	} {
		if err := report.Check(r, strings.Replace(text, c.from, c.to, 1)); (err == nil) != c.passes ||
			!strings.Contains(text, c.from) {
			t.Errorf("%q for %q gives %v", c.to, c.from, err)
		}
	}
}
