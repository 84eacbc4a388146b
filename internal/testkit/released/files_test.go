package released

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"dentinel/internal/testkit/must"
	"dentinel/pipeline/evidence"
)

func TestTheEvidenceIsReadWholeAndItsReportPasses(t *testing.T) {
	t.Parallel()
	text := read(t, release, "evidence.json")
	again, err := json.Marshal(decode[evidence.Record](t, text))
	must.Succeed(t, err)
	for _, difference := range lacks("evidence.json ", decode[any](t, text), decode[any](t, string(again))) {
		t.Error(difference)
	}
	dentinel(t, "report", "check", "--evidence", release+"/evidence.json", release+"/report.txt")
}

func TestTheBankFindsTheRecordOfItsOwnScan(t *testing.T) {
	t.Parallel()
	dir := unpack(t, t.TempDir(), "bank", "bundle", "scan", "expected")
	got := dentinel(t, "record", filepath.Join(dir, "scan"), "--bank", filepath.Join(dir, "bank"),
		"--bundle", filepath.Join(dir, "bundle"), "--authority", "full", "--json")
	want := decode[any](t, read(t, dir, "expected/record.json"))
	for _, difference := range lacks("the record ", want, decode[any](t, got)) {
		t.Error(difference)
	}
}

// The branches give each label a chance of its own, so logits that are read in another order show.
func TestTheBundleGivesTheSameChances(t *testing.T) {
	t.Parallel()
	dir := unpack(t, t.TempDir(), "bundle", "scan", "expected")
	dentinel(t, "analyze", filepath.Join(dir, "scan"), "--bundle", filepath.Join(dir, "bundle"),
		"--out", filepath.Join(dir, "out"))
	want := decode[evidence.Record](t, read(t, dir, "expected/bundle-evidence.json"))
	got := decode[evidence.Record](t, read(t, dir, "out/evidence.json"))
	if got.Model.SHA256 != want.Model.SHA256 {
		t.Errorf("the model is %+v, and was %+v", got.Model, want.Model)
	}
	wantImplants(t, got)
	// The sample's canal does not show, and no branch may speak of a canal that was not seen.
	needCanal := []evidence.Label{evidence.ToothCloseToCanal, evidence.AtrophyMandible}
	chances := meanChances(got)
	for label, chance := range meanChances(want) {
		// A branch only confirms what a detector now measures, and so gives no chance for it.
		isMeasured := chances[label] == 0 && slices.ContainsFunc(got.Findings, func(f evidence.Finding) bool {
			return f.Label == label
		})
		if !slices.Contains(needCanal, label) && !isMeasured && math.Abs(chances[label]-chance) > 0.015 {
			t.Errorf("the branches give %s a chance of %.3f, and gave %.3f", label, chances[label], chance)
		}
	}
}

// meanChances averages over the teeth, since a better analysis may outline them differently.
func meanChances(record evidence.Record) map[evidence.Label]float64 {
	means, counts := map[evidence.Label]float64{}, map[evidence.Label]float64{}
	for _, f := range record.Findings {
		if f.Source == evidence.Network {
			counts[f.Label]++
			means[f.Label] += (f.Confidence - means[f.Label]) / counts[f.Label]
		}
	}
	return means
}

// wantImplants checks an analysis of the sample scan against the phantom's two implants.
func wantImplants(t *testing.T, record evidence.Record) {
	t.Helper()
	var positions []evidence.FDI
	for _, f := range record.Findings {
		if f.Label == evidence.Implant {
			positions = append(positions, f.Tooth)
		}
	}
	if slices.Sort(positions); !slices.Equal(positions, []evidence.FDI{14, 31}) {
		t.Errorf("the implants are at %v, want 14 and 31", positions)
	}
}
