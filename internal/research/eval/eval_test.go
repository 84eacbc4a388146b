package eval

import (
	"math"
	"slices"
	"testing"

	"dentinel/pipeline/evidence"
)

func missing(teeth ...evidence.FDI) (r evidence.Record) {
	for _, tooth := range teeth {
		r.Findings = append(r.Findings, evidence.Finding{Label: evidence.Missing, Tooth: tooth})
	}
	return r
}

func TestSetF1AveragesOverCasesFirst(t *testing.T) {
	var tally Tally
	tally.Add(missing(18, 28), missing(18, 36, 38, 48)) // precision 1/2, recall 1/4
	tally.Add(missing(18), missing(18))
	tally.Add(missing(), missing(18))
	precision, recall := 1.5/3, 1.25/3
	if got, want := tally.SetF1(), 2*precision*recall/(precision+recall); math.Abs(got-want) > 1e-9 {
		t.Errorf("set-F1 %g, want %g", got, want)
	}
	if got := tally.Labels[evidence.Missing]; got != (Counts{Right: 2, False: 1, Missed: 4}) {
		t.Errorf("counts %+v", got)
	}
}

func TestSetF1IsOverThePapersLabels(t *testing.T) {
	got, truth := missing(18), missing(18)
	got.Findings = append(got.Findings, evidence.Finding{Label: evidence.Appliance, Tooth: 11})
	truth.Findings = append(truth.Findings, evidence.Finding{Label: evidence.Post, Tooth: 21})
	var tally Tally
	tally.Add(got, truth)
	if tally.SetF1() != 1 || tally.Labels[evidence.Appliance].False != 1 || tally.Labels[evidence.Post].Missed != 1 {
		t.Errorf("set-F1 %g, with %+v", tally.SetF1(), tally.Labels)
	}
}

func TestDriftsPairAMirroredToothWithItsTwin(t *testing.T) {
	gap := func(tooth evidence.FDI, values map[string]float64) evidence.Record {
		return evidence.Record{Findings: []evidence.Finding{{Label: evidence.Missing, Tooth: tooth, Measurements: values}}}
	}
	before := gap(36, map[string]float64{
		evidence.AngleDeg: 10, evidence.BoneHeightMM: 12, evidence.BoneWidthMM: 7, evidence.SizeMM: 3,
	})
	after := gap(46, map[string]float64{evidence.AngleDeg: 15, evidence.BoneHeightMM: 12.6, evidence.BoneWidthMM: 7.7})
	var steady []bool
	for _, d := range Mirror().Drifts(before, after) {
		steady = append(steady, d.Steady())
	}
	if !slices.Equal(steady, []bool{true, true, false, false}) {
		t.Errorf("steady: %v", steady)
	}
}

func TestTheConstantRecordKeepsWhatIsCommon(t *testing.T) {
	got := Constant([]evidence.Record{missing(18, 11), missing(18, 21), missing(18, 31), missing(18, 41)})
	if len(got.Findings) != 1 || got.Findings[0].Tooth != 18 {
		t.Errorf("constant record %+v", got.Findings)
	}
}

func present(xs map[evidence.FDI]float64) evidence.Record {
	r := evidence.Record{Teeth: map[evidence.FDI]evidence.Tooth{}}
	for number, x := range xs {
		r.Teeth[number] = evidence.Tooth{State: evidence.Present, Center: &evidence.Point{x}}
	}
	return r
}

func TestANumberOnAnotherToothIsWrong(t *testing.T) {
	var tally Tally
	tally.Add(present(map[evidence.FDI]float64{21: 4, 22: 17}), present(map[evidence.FDI]float64{21: 4, 22: 11, 23: 17}))
	if tally.Teeth != (Counts{Right: 1, False: 1, Missed: 1}) {
		t.Errorf("teeth %+v", tally.Teeth)
	}
}

func TestMirroredAnswersMustSwapSides(t *testing.T) {
	before := present(map[evidence.FDI]float64{36: 20})
	if changed := Mirror().Changed(before, present(map[evidence.FDI]float64{46: -20})); changed != nil {
		t.Errorf("changed %v", changed)
	}
	if changed := Mirror().Changed(before, present(map[evidence.FDI]float64{36: -20})); !slices.Equal(changed,
		[]evidence.FDI{46, 36}) {
		t.Errorf("changed %v", changed)
	}
}

func TestDice(t *testing.T) {
	dice := Dice([]uint8{3, 3, 3, 0, 5}, []uint8{3, 0, 0, 4, 0})
	if dice[3] != 0.5 || dice[4] != 0 || !math.IsNaN(dice[5]) {
		t.Errorf("dice %v", dice[:6])
	}
}
