package review

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// edited returns the correction of a record to which some findings were added.
func edited(findings []evidence.Finding, edits ...Edit) *correction {
	record := machine()
	record.Findings = append(record.Findings, findings...)
	var steps []step
	for _, edit := range edits {
		steps = append(steps, step{Edit: edit, By: ann})
	}
	return replay(record, steps)
}

func itemOf(c *correction, id string) Item {
	_, items := c.result()
	return items[slices.IndexFunc(items, func(item Item) bool { return item.ID == id })]
}

func TestDetailsStayOnlyWhereTheyHold(t *testing.T) {
	direction := map[string]string{evidence.Direction: evidence.Horizontal}
	all := map[string]string{evidence.CanalSide: evidence.CanalLingual, evidence.CanalWall: evidence.WallAbsent}
	maps.Copy(all, direction)
	molar := []evidence.Finding{{ID: "molar", Label: evidence.Impacted, Tooth: 48, Details: all}}
	for name, c := range map[string]struct {
		edits []Edit
		want  map[string]string
	}{
		"accepted":            {[]Edit{{Op: Accept, Finding: "molar"}}, all},
		"now a second molar":  {[]Edit{{Op: Renumber, Tooth: 48, To: 47}}, nil},
		"by the other canal":  {[]Edit{{Op: Renumber, Finding: "molar", To: 38}}, direction},
		"renumbered and back": {[]Edit{{Op: Renumber, Tooth: 48, To: 47}, {Op: Renumber, Tooth: 47, To: 48}}, all},
		"added again":         {[]Edit{{Op: Reject, Finding: "molar"}, {Op: Add, Label: evidence.Impacted, Tooth: 48}}, nil},
	} {
		if got := itemOf(edited(molar, c.edits...), "molar").Details; !maps.Equal(got, c.want) {
			t.Errorf("%s: the details are %v", name, got)
		}
	}
}

func TestAReporterGivesOrReplacesDetails(t *testing.T) {
	own := map[string]string{evidence.Direction: evidence.Vertical, evidence.CanalSide: evidence.CanalBuccal}
	add := func(tooth evidence.FDI) Edit {
		return Edit{Op: Add, Label: evidence.Impacted, Tooth: tooth, Details: own}
	}
	molar := []evidence.Finding{{
		ID: "molar", Label: evidence.Impacted, Tooth: 48, Measurements: map[string]float64{evidence.AngleDeg: 84},
		Details: map[string]string{evidence.Direction: evidence.Horizontal, evidence.CanalWall: evidence.WallAbsent},
	}}
	const both = " is impacted or malerupted (vertical, canal buccal to the roots)."
	for _, c := range []struct {
		id, want string
		edits    []Edit
	}{
		{"r1", "Tooth 38" + both, []Edit{add(38)}},
		{"r1", "Tooth 28 is impacted or malerupted (vertical).", []Edit{add(38), {Op: Renumber, Finding: "r1", To: 28}}},
		{"molar", "Tooth 48" + both, []Edit{add(48)}},
		{"molar", "Tooth 48" + both, []Edit{add(48), {Op: Reopen, Finding: "molar"}}},
		{"molar", "Tooth 38" + both, []Edit{{Op: Renumber, Finding: "molar", To: 38}, add(38)}},
	} {
		if got := itemOf(edited(molar, c.edits...), c.id); got.Text != c.want || got.Source != evidence.Reporter {
			t.Errorf("%+v gives %+v", c.edits, got)
		}
	}
	for want, edit := range map[string]Edit{
		"only its direction": add(28),
		"has details":        add(37),
		"third molar":        {Op: Add, Label: evidence.Post, Tooth: 38, Details: own},
		"is unknown":         {Op: Add, Label: evidence.Impacted, Tooth: 38, Details: map[string]string{"direction": "up"}},
	} {
		if _, err := extend(machine(), nil, step{Edit: edit, By: ann}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v", edit, err)
		}
	}
}

func TestAToothsOwnMeasurementFollowsIt(t *testing.T) {
	loss := []evidence.Finding{{
		ID: "loss", Label: evidence.BoneLoss, Tooth: 37, Measurements: map[string]float64{evidence.BoneLossMM: 5},
	}}
	got := itemOf(edited(loss, Edit{Op: Renumber, Tooth: 37, To: 36}), "loss")
	if got.Tooth != 36 || got.Measurements[evidence.BoneLossMM] != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestRejectingALesionRejectsBothItsLabels(t *testing.T) {
	at := &evidence.Point{1, 2, 3}
	lesion := []evidence.Finding{
		{ID: "lesion", Label: evidence.LesionRelated, Tooth: 37, At: at},
		{ID: "same", Label: evidence.OsteolyticLesion, At: at},
		{ID: "other", Label: evidence.OsteolyticLesion, At: &evidence.Point{}},
	}
	c := edited(lesion, Edit{Op: Reject, Finding: "lesion"})
	if itemOf(c, "same").stands() || !itemOf(c, "other").stands() {
		t.Errorf("got %+v and %+v", itemOf(c, "same"), itemOf(c, "other"))
	}
}

func TestARootlessToothNeedsAGap(t *testing.T) {
	template := []evidence.Finding{{ID: "template", Label: evidence.RootlessTooth, Tooth: 36, At: &evidence.Point{}}}
	c := edited(template, Edit{Op: SetState, Tooth: 36, State: evidence.Present})
	mask := &anatomy.Map{Grid: volume.Aligned([3]int{1, 1, 1}, r3.Vec{}, 1), Labels: []uint8{anatomy.Pontic}}
	if c.relabeling().Apply(mask); itemOf(c, "template").Verdict != Dropped || mask.Labels[0] != 36 {
		t.Errorf("got %+v, and the label %d", itemOf(c, "template"), mask.Labels[0])
	}
}
