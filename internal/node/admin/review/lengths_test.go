package review

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// straightJaw has a left canal along y at a depth of 20, under a gap at 36 (y 10), an implant at 37 (y 20) whose tip is
// at 14.5, and a tooth 38 (y 32) whose apex is at 15.5. The canal's radius is 1.5.
func straightJaw() *editor {
	labels := &anatomy.Map{Grid: volume.Aligned([3]int{20, 60, 30}, r3.Vec{X: 15, Y: -10, Z: -29}, 1)}
	labels.Labels = make([]uint8, labels.Len())
	for o := range labels.Labels {
		switch p := labels.At(o); {
		case math.Hypot(p.X-25, p.Y-20) < 2 && p.Z > -14.5:
			labels.Labels[o] = anatomy.Implant
		case math.Hypot(p.X-25, p.Y-32) < 2 && p.Z > -15.5:
			labels.Labels[o] = 38
		case p.Z < -6:
			labels.Labels[o] = anatomy.Mandible
		}
	}
	for i := range 161 {
		labels.Arch = append(
			labels.Arch,
			r3.Vec{X: min(max(float64(i-80), -25), 25), Y: max(math.Abs(float64(i-80))-25, 0) - 10},
		)
	}
	record := machine()
	height := evidence.Caliper{{25, 10, -6}, {25, 10, -18.5}}
	record.Teeth[37], record.Canals = evidence.Tooth{State: evidence.Absent}, map[evidence.Side][]evidence.CanalPoint{}
	record.Findings = []evidence.Finding{
		{
			ID: "gap", Label: evidence.Missing, Tooth: 36, At: &evidence.Point{25, 10, -8},
			Measurements: map[string]float64{evidence.BoneHeightMM: 12.5, evidence.ResolutionMM: 0.3},
			Calipers:     map[string]evidence.Caliper{evidence.BoneHeightMM: height},
		},
		{ID: "gap37", Label: evidence.Missing, Tooth: 37},
		{ID: "implant", Label: evidence.Implant, Tooth: 37, At: &evidence.Point{25, 20, -10}},
		{ID: "buried", Label: evidence.Impacted, Tooth: 38, At: &evidence.Point{25, 32, -8}, Details: map[string]string{
			evidence.Direction: evidence.Vertical, evidence.CanalWall: evidence.WallPresent,
		}},
		{ID: "course", Label: evidence.LeftCanalLingual, Side: evidence.Left},
	}
	for y := range 46 {
		record.Canals[evidence.Left] = append(record.Canals[evidence.Left],
			evidence.CanalPoint{At: evidence.Point{25, float64(y), -20}, Radius: 1.5, Seen: y < 42})
	}
	return &editor{machine: record, labels: func() (*anatomy.Map, error) { return labels, nil }}
}

func drag(from, to evidence.Point) Edit { return Edit{Op: Redraw, Line: &evidence.Caliper{from, to}} }

func TestHeightsAndDistancesFollowTheCanal(t *testing.T) {
	e := straightJaw()
	must.Do(e.do(ann, drag(evidence.Point{25, 10, -20}, evidence.Point{25, 10, -16})))
	wantText(t, e.text(history{}), "position 36 (bone height from crest to canal 8.5 mm)",
		"Added or corrected by Dr Ann Lee: Mandibular alveolar atrophy (bone height from crest to canal 8.5 mm",
		"Added or corrected by Dr Ann Lee: The line of the left mandibular canal is redrawn.",
		"Implant in position 37.", "bone between tooth and canal", "lingual course", "Tooth 38 does not lie close")

	must.Do(e.do(bob, drag(evidence.Point{25, 32, -20}, evidence.Point{25, 32, -18}),
		drag(evidence.Point{25, 20, -20}, evidence.Point{25, 20, -19})))
	wantText(
		t,
		e.text(history{}),
		"Added or corrected by bob: Tooth 38 lies close to the left mandibular canal (distance "+
			"to the canal 1.0 mm",
		"Implant in position 37 (distance to the canal 3.0 mm",
		"not bone between",
		"not does not lie",
	)

	must.Do(e.do(bob, drag(evidence.Point{25, 32, -18}, evidence.Point{28, 32, -23}),
		drag(evidence.Point{25, 10, -16}, evidence.Point{25, 10, -20})))
	wantText(t, e.text(history{}), "not 38 lies close", "The least distance to the canal in position 38 is", "not atrophy",
		"not runs a predominantly", "crest to canal 12.5 mm")
	if original := straightJaw().machine.Canals[evidence.Left]; !slices.Equal(e.machine.Canals[evidence.Left], original) {
		t.Error("the model's line has changed")
	}
	if err := e.do(ann, drag(evidence.Point{25, 10, -20}, evidence.Point{25, 10, 40})); err == nil {
		t.Error("the canal has left the jaw")
	}
}

func TestAReporterDrawsACanalThatWasNotTraced(t *testing.T) {
	e := straightJaw()
	e.machine.Canals = nil
	gap := &e.machine.Findings[0]
	gap.Measurements, gap.Withheld = map[string]float64{
		evidence.BoneWidthMM: 8,
	}, map[string]string{
		evidence.BoneHeightMM: "canal not traced",
	}
	gap.Calipers = map[string]evidence.Caliper{evidence.BoneWidthMM: {}}
	for _, y := range []float64{12, 3, 22} {
		must.Do(e.do(ann, drag(evidence.Point{25, y, -21}, evidence.Point{25, y, -21})))
	}
	record, _ := replay(e.machine, e.Steps).result()
	if line := record.Canals[evidence.Left]; len(line) != 20 || line[0].At[1] != 3 || !line[10].Seen {
		t.Errorf("the line is %v", line)
	}
	wantText(t, e.text(history{}), "crest to canal 13.5 mm", "not canal not traced): bone height")
}

func TestADragLeavesEarlierPointsWhereTheyWerePut(t *testing.T) {
	d := drawnCanal{line: straightJaw().machine.Canals[evidence.Left]}
	for _, y := range []float64{40, 42} {
		d = must.Get(d.through(r3.Vec{X: 25, Y: y, Z: -20}, r3.Vec{X: 25, Y: y, Z: y/2 - 38}))
	}
	if d.line[40].At[2] != -18 || d.line[42].At[2] != -17 || d.line[34].At[2] != -20 || !d.line[45].Seen ||
		len(d.line) != 46 {
		t.Errorf("the line is %v", d.line[34:])
	}
}

func TestWhatWasConcludedFromALengthFollowsItsCaliper(t *testing.T) {
	e := &editor{machine: machine()}
	measure := func(id, name string, x, mm float64) Edit {
		return Edit{Op: Measure, Finding: id, Measurement: name, Line: &evidence.Caliper{{x}, {x, 0, -mm}}}
	}
	must.Do(e.do(ann, measure("gap", evidence.BoneHeightMM, 36, 4), measure("near", evidence.DistanceMM, 48, 1.5)))
	wantText(t, e.text(history{}), "Mandibular alveolar atrophy (bone height from crest to canal 4.0 mm)",
		"Severe alveolar atrophy (bone height 4.0 mm)", "by Dr Ann Lee: Tooth 48 lies close to the right mandibular canal "+
			"(distance to the canal 1.5 mm)", "not 0.8 mm", "not 7.0 mm")
	must.Do(e.do(bob, measure("gap", evidence.BoneHeightMM, 36, 11), measure("near", evidence.DistanceMM, 48, 2.5)))
	wantText(t, e.text(history{}), "by bob: Tooth 36 is missing (bone height from crest to canal 11.0 mm)", "not atrophy",
		"not 48 lies close")
	must.Do(e.do(bob, Edit{Op: Renumber, Tooth: 37, To: 36}))
	wantText(t, e.text(history{}), "not 11.0 mm")
}
