package branches

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

var leaning = r3.Unit(r3.Vec{X: 0.3, Y: -0.4, Z: 1})

// rods has teeth 36 and 37 as leaning rods of 20 mm, and a filling at the top of 36.
func rods(filling int16) *anatomy.Anatomy {
	grid := volume.Aligned([3]int{100, 80, 70}, r3.Vec{X: -20, Y: -15, Z: -17}, 0.5)
	labels, scan := make([]uint8, grid.Len()), &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}
	for o := range labels {
		for number, center := range map[uint8]r3.Vec{36: {X: 20}, 37: {X: 20, Y: 10}} {
			p := r3.Sub(grid.At(o), center)
			if up := r3.Dot(p, leaning); math.Abs(up) < 10 && r3.Norm(r3.Cross(p, leaning)) < 3 {
				if labels[o], scan.Voxels[o] = number, 1500; number == 36 && up > 7 {
					scan.Voxels[o] = filling
				}
			}
		}
	}
	a := labelled(grid, labels)
	a.Scan, a.Grey, a.Image = scan, anatomy.Grey{Air: -1000, Dentine: 1500}, make([]float32, grid.Len())
	a.Arch = slices.Repeat([]r3.Vec{{X: -100}}, 101)
	return a
}

func TestAToothLiesAlongItsCrop(t *testing.T) {
	views := Profiles["paper"]
	c := NewCutter(rods(9000), views)
	grid := c.toothGrid(36)
	if r3.Cos(grid.Steps[0], leaning) < 0.999 || r3.Cos(grid.Steps[1], r3.Vec{Y: 1}) < 0.9 {
		t.Errorf("the crop's axes are %v", grid.Steps)
	}
	if length := grid.Spacing()[0] * float64(grid.Size[0]); math.Abs(length-(20+2*6)) > 1 {
		t.Errorf("the crop is %.1f mm long", length)
	}
	planes := slices.Collect(slices.Chunk(c.Tooth(36), grid.Len()))
	at := func(p r3.Vec) [3]int16 {
		o, _ := grid.Locate(p)
		return [3]int16{planes[0][o], planes[1][o], planes[2][o]}
	}
	const dentine, saturated = 2788, 11098 // (1500 and 3558, less 809.5) / 1014.369, in parts of 4096
	for p, want := range map[r3.Vec][3]int16{
		{X: 20}:         {dentine, 0, teethMask | targetMask},
		{X: 20, Y: 8.2}: {dentine, 0, teethMask},
		r3.Add(r3.Vec{X: 20}, r3.Scale(8.5, leaning)): {saturated, unit, teethMask | targetMask},
	} {
		if got := at(p); got != want {
			t.Errorf("at %v: %v, want %v", p, got, want)
		}
	}
}

func TestMetalShowsWhereAScannerSaturatesAndEnamelDoesNot(t *testing.T) {
	for grey, shows := range map[int16]bool{2300: false, 3071: true} {
		planes := NewCutter(rods(grey), Profiles["small"]).Tooth(36)
		if brightest := slices.Max(planes[len(planes)/3 : 2*len(planes)/3]); brightest > unit/4 != shows {
			t.Errorf("a grey value of %d gives %d", grey, brightest)
		}
	}
}

func TestTheLeftMandibleComesFirst(t *testing.T) {
	planes := NewCutter(rods(0), Profiles["small"]).Relation()
	if left, right := planes[len(planes)/4:len(planes)/2], planes[3*len(planes)/4:]; !slices.Contains(left, teethMask) ||
		slices.Max(right) != 0 {
		t.Error("the left teeth are not in the first side alone")
	}
}

func TestAWithheldToothIsNotCut(t *testing.T) {
	a := rods(0)
	a.Sites[37].State = evidence.NotAssessed
	if got := NewCutter(a, Profiles["small"]).Positions; !slices.Equal(got, []evidence.FDI{36}) {
		t.Errorf("got %v", got)
	}
}

func TestEachMemberLiesInOneWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := model.Segmenter{
			Kind: rapid.SampledFrom([]string{model.Cells, model.NNUNet}).Draw(t, "kind"), Stride: 16, Window: [3]int{64, 32, 48},
		}
		var image [3]int
		members := make([]member, rapid.IntRange(0, 20).Draw(t, "members"))
		for axis := range image {
			image[axis] = rapid.IntRange(1, 200).Draw(t, "side")
			for i := range members {
				members[i].at[axis] = rapid.IntRange(0, image[axis]-1).Draw(t, "at")
			}
		}
		count := 0
		for _, w := range windows(members, image, plan) {
			for _, m := range w.members {
				count++
				for axis, at := range m.at {
					if at < w.start[axis] || at >= w.start[axis]+w.size[axis] || w.size[axis] > plan.Window[axis] ||
						w.size[axis]%16 != 0 {
						t.Fatalf("%v in a window of %v from %v", m.at, w.size, w.start)
					}
				}
			}
		}
		if count != len(members) {
			t.Fatalf("%d of %d members", count, len(members))
		}
	})
}

func TestMerge(t *testing.T) {
	measured := evidence.Finding{
		Label: evidence.Impacted, Tooth: 48, Source: evidence.Measured,
		Measurements: map[string]float64{evidence.AngleDeg: 70},
	}
	center := &evidence.Point{1, 2, 3}
	record := evidence.Record{
		Teeth: map[evidence.FDI]evidence.Tooth{
			48: {State: evidence.Present}, 47: {State: evidence.Present, Center: center}, 46: {State: evidence.Absent},
			38: {State: evidence.NotAssessed}, 36: {State: evidence.Present},
		},
		Findings:  []evidence.Finding{measured},
		Negatives: []evidence.Negative{{Label: evidence.Caries}},
		NotAssessed: []evidence.Unassessed{
			{Label: evidence.Caries, Tooth: 36}, {Label: evidence.SinusPathology},
			{Label: evidence.ToothCloseToCanal, Side: evidence.Left},
		},
	}
	for name, opinion := range map[string]Opinion{
		"a confirmed measurement":        {evidence.Impacted, 48, 0.9, true},
		"a position that is in doubt":    {evidence.Crown, 38, 0.9, true},
		"a label that names one":         {evidence.Tooth38CloseToCanal, 0, 0.9, true},
		"a tooth under streaks":          {evidence.Caries, 36, 0.9, true},
		"a sinus that was not seen":      {evidence.SinusPathology, 0, 0.9, true},
		"a canal that was not traced":    {evidence.ToothCloseToCanal, 0, 0.9, true},
		"an implant in a tooth's place":  {evidence.Implant, 47, 0.9, true},
		"a remnant where there is a gap": {evidence.RootRemnant, 46, 0.9, true},
	} {
		if got := (Opinions{opinion}).Merge(record); !reflect.DeepEqual(got, record) {
			t.Errorf("%s changed the record: %+v", name, got)
		}
	}

	got := Opinions{{evidence.Caries, 47, 0.999, true}, {evidence.Impacted, 48, 0.1, false}}.Merge(record)
	want := record
	want.Findings = []evidence.Finding{
		{Label: evidence.Caries, Tooth: 47, Confidence: 0.99, Source: evidence.Network, At: center},
	}
	want.Negatives = []evidence.Negative{{Label: evidence.Impacted}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}
