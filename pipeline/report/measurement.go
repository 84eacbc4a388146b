package report

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// particulars lists a finding's details, and then its measurements.
func particulars(f evidence.Finding) string {
	var parts []string
	for _, detail := range f.KnownDetails() {
		parts = append(parts, detail.Words)
	}
	if measured := measurements(f); measured != "" {
		parts = append(parts, measured)
	}
	return strings.Join(parts, ", ")
}

// measurements lists a finding's values as "length in bone 10.0 mm, diameter 4.1 mm".
func measurements(f evidence.Finding) string {
	var parts []string
	for _, name := range statedNames(f) {
		parts = append(parts, Quantity(f, name)+" "+amount(name, f.Measurements[name]))
	}
	return strings.Join(parts, ", ")
}

// statedNames lists the measurements that the report gives of some findings, in its order. The resolution comes last,
// and only after another measurement.
func statedNames(findings ...evidence.Finding) []string {
	values := map[string]float64{}
	for _, f := range findings {
		maps.Copy(values, f.Measurements)
	}
	var names []string
	for _, name := range append(evidence.Measurements(), slices.Sorted(maps.Keys(values))...) {
		if _, given := values[name]; given && name != evidence.ResolutionMM && !slices.Contains(names, name) &&
			!evidence.Measurement(name).ForPlanning() {
			names = append(names, name)
		}
	}
	if _, given := values[evidence.ResolutionMM]; given && names != nil {
		names = append(names, evidence.ResolutionMM)
	}
	return names
}

// Quantity names one of a finding's measurements in words. It says between what a length was taken only if the
// finding has its caliper, since a figure from a written report may have been taken otherwise.
func Quantity(f evidence.Finding, name string) string {
	_, ours := f.Calipers[name]
	switch jaw := sectionOf(f); {
	case ours && name == evidence.LengthMM:
		return "length in bone"
	case ours && name == evidence.BoneHeightMM && jaw == Mandible:
		return "bone height from crest to canal"
	case ours && name == evidence.BoneHeightMM && jaw == Maxilla:
		return "bone height from crest to sinus floor"
	}
	return evidence.Measurement(name).Words
}

// measurementTopic names a withheld measurement in the limitations. One that is not known keeps its unit.
func measurementTopic(name string) string {
	if info := evidence.Measurement(name); info.Of != nil {
		return info.Words
	}
	return spaced(name)
}

func amount(name string, value float64) string {
	decimals := func(n int) string { return strconv.FormatFloat(value, 'f', n, 64) }
	switch unit := evidence.Measurement(name).Unit(); {
	case name == evidence.ResolutionMM:
		return voxelSize(value)
	case unit == "deg":
		return decimals(0) + " degrees"
	case unit == "mm":
		return decimals(1) + " mm"
	}
	return decimals(1)
}

// unmeasured says why some of a finding's measurements are not given, a sentence for each reason.
func unmeasured(f evidence.Finding) (text string) {
	for _, reason := range lex.Sorted(slices.Collect(maps.Values(f.Withheld))) {
		var names []string
		for _, name := range slices.Sorted(maps.Keys(f.Withheld)) {
			if f.Withheld[name] == reason {
				names = append(names, Quantity(f, name))
			}
		}
		text += " No " + list(names, "or") + " is given (" + lex.OneLine(reason) + ")."
	}
	return text
}

func voxelSize(mm float64) string {
	return strconv.FormatFloat(math.Round(mm*100)/100, 'f', -1, 64) + " mm"
}

// splitResolution says the resolution once, and takes it off the findings, if all that were measured share it.
func splitResolution(findings []evidence.Finding) ([]Sentence, []evidence.Finding) {
	shared := Sentence{}
	bare := slices.Clone(findings)
	for i, f := range findings {
		if measurements(f) == "" {
			continue
		}
		value, ok := f.Measurements[evidence.ResolutionMM]
		text := "All measurements were made at a resolution of " + voxelSize(value) + "."
		if !ok || shared.Text != "" && shared.Text != text {
			return nil, findings
		}
		shared.Text = text
		bare[i].Measurements = maps.Clone(f.Measurements)
		delete(bare[i].Measurements, evidence.ResolutionMM)
	}
	if shared.Text == "" {
		return nil, findings
	}
	return []Sentence{shared}, bare
}
