// Package recordtest draws arbitrary evidence records for property tests.
package recordtest

import (
	"fmt"

	"pgregory.net/rapid"

	"dentinel/pipeline/evidence"
)

// Draw returns a well-formed record that may contradict itself.
func Draw(t *rapid.T) evidence.Record {
	reasons := rapid.SampledFrom([]string{"outside the field of view", "number in doubt", "canal not traced"})
	lengths := rapid.SampledFrom([]string{
		evidence.DistanceMM, evidence.WholeLengthMM, evidence.BoneHeightMM, evidence.SizeMM,
	})
	states := rapid.SampledFrom([]evidence.State{evidence.Present, evidence.Absent, evidence.NotAssessed})
	record := evidence.Record{Schema: evidence.Schema, Teeth: map[evidence.FDI]evidence.Tooth{}}
	for _, position := range evidence.Positions() {
		tooth := evidence.Tooth{State: states.Draw(t, "state")}
		if tooth.State == evidence.NotAssessed {
			tooth.Reason = reasons.Draw(t, "reason")
		}
		record.Teeth[position] = tooth
	}
	for i := range rapid.IntRange(0, 40).Draw(t, "findings") {
		f := subject(t)
		f.ID = fmt.Sprint("f", i+1)
		f.Confidence = rapid.SampledFrom([]float64{0, 0.6, 0.9}).Draw(t, "confidence")
		f.Source = rapid.SampledFrom([]evidence.Source{evidence.Measured, evidence.Reporter}).Draw(t, "source")
		if f.Label == evidence.Impacted {
			f.Details = details(t)
		}
		names := rapid.SampledFrom([]string{
			evidence.DistanceMM, evidence.LengthMM, evidence.AngleDeg, evidence.ResolutionMM,
			evidence.ApexGapMM, evidence.BoneLossMM, evidence.ThicknessMM,
		})
		f.Measurements = rapid.MapOfN(names, rapid.Float64Range(0, 30), 0, 2).Draw(t, "measurements")
		f.Calipers = rapid.MapOfN(names, rapid.Just(evidence.Caliper{}), 0, 2).Draw(t, "calipers")
		if f.Tooth != 0 || f.Side != "" {
			f.Withheld = rapid.MapOfN(lengths, reasons, 0, 1).Draw(t, "withheld")
		}
		record.Findings = append(record.Findings, f)
	}
	for range rapid.IntRange(0, 8).Draw(t, "negatives") {
		s := subject(t)
		record.Negatives = append(record.Negatives, evidence.Negative{Label: s.Label, Tooth: s.Tooth, Side: s.Side})
	}
	for range rapid.IntRange(0, 8).Draw(t, "not assessed") {
		s := subject(t)
		record.NotAssessed = append(record.NotAssessed,
			evidence.Unassessed{Label: s.Label, Tooth: s.Tooth, Side: s.Side, Reason: reasons.Draw(t, "reason")})
	}
	return record
}

func details(t *rapid.T) map[string]string {
	drawn := map[string]string{}
	for _, d := range rapid.SliceOfN(rapid.SampledFrom(evidence.Details()), 0, 4).Draw(t, "details") {
		drawn[d.Name] = d.Value
	}
	return drawn
}

// subject draws a label with a place that suits it. Few teeth are used, so that findings meet.
func subject(t *rapid.T) evidence.Finding {
	f := evidence.Finding{Label: rapid.SampledFrom(evidence.Labels()).Draw(t, "label")}
	switch {
	case f.Label.Side() != "":
		f.Side = f.Label.Side()
	case f.Label.Kind() == evidence.ToothKind && rapid.IntRange(0, 4).Draw(t, "numbered") > 0:
		f.Tooth = rapid.SampledFrom([]evidence.FDI{16, 21, 36, 37, 38, 48}).Draw(t, "tooth")
	case f.Label == evidence.ToothCloseToCanal:
		f.Tooth = rapid.SampledFrom([]evidence.FDI{0, 37, 38}).Draw(t, "tooth")
	default:
		f.Side = rapid.SampledFrom([]evidence.Side{"", evidence.Left, evidence.Right}).Draw(t, "side")
	}
	return f
}
