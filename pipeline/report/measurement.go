package report

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"dentinel/pipeline/evidence"
)

var measurementOrder = []string{
	evidence.SizeMM, evidence.SpanMM, evidence.LengthMM, evidence.DiameterMM, evidence.BoneHeightMM,
	evidence.BoneWidthMM, evidence.AngleDeg, evidence.DistanceMM,
}

// measurements lists values as "length 10.0 mm, diameter 4.1 mm".
func measurements(values map[string]float64) string {
	others := filter(slices.Sorted(maps.Keys(values)), func(name string) bool {
		return !slices.Contains(measurementOrder, name) && name != evidence.ResolutionMM
	})
	var parts []string
	for _, name := range slices.Concat(measurementOrder, others, []string{evidence.ResolutionMM}) {
		// A resolution alone qualifies nothing.
		if value, ok := values[name]; ok && (name != evidence.ResolutionMM || parts != nil) {
			parts = append(parts, measurement(name, value))
		}
	}
	return strings.Join(parts, ", ")
}

func measurement(name string, value float64) string {
	decimals := func(n int) string { return strconv.FormatFloat(value, 'f', n, 64) }
	switch name {
	case evidence.ResolutionMM:
		return "resolution " + voxelSize(value)
	case evidence.DistanceMM:
		return "distance to the canal " + decimals(1) + " mm"
	}
	if name, ok := strings.CutSuffix(name, "_deg"); ok {
		return spaced(name) + " " + decimals(0) + " degrees"
	}
	if name, ok := strings.CutSuffix(name, "_mm"); ok {
		return spaced(name) + " " + decimals(1) + " mm"
	}
	return spaced(name) + " " + decimals(1)
}

func voxelSize(mm float64) string {
	return strconv.FormatFloat(math.Round(mm*100)/100, 'f', -1, 64) + " mm"
}

// splitResolution says the resolution once, and takes it off the findings, if all that were measured share it.
func splitResolution(findings []evidence.Finding) ([]Sentence, []evidence.Finding) {
	shared := Sentence{}
	bare := slices.Clone(findings)
	for i, f := range findings {
		if measurements(f.Measurements) == "" {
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
