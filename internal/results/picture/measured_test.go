package picture

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/testkit/must"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// orange counts the pixels that have the canal's colour.
func orange(picture image.Image) (count int) {
	for pixel := range slices.Chunk(picture.(*image.RGBA).Pix, 4) {
		if int(pixel[0]) > int(pixel[2])+60 {
			count++
		}
	}
	return count
}

func TestAnUnseenCanalIsDashed(t *testing.T) {
	var panoramas, slices [2]int
	for i, seen := range []bool{true, false} {
		labels := *jaws()
		line := append([]evidence.CanalPoint{}, labels.Centerlines[evidence.Left]...)
		for k := range line {
			line[k].Seen = seen
		}
		labels.Centerlines = centerlines{evidence.Left: line}
		v := stored(t, must.Get(NewView(empty(field1mm), &labels, greys)))
		panoramas[i], slices[i] = orange(v.Panorama()), orange(must.Get(v.Slice(line[25].At, Across, 0)).Image)
	}
	for name, counts := range map[string][2]int{"panorama": panoramas, "slice": slices} {
		if share := float64(counts[1]) / float64(counts[0]); counts[0] < 100 || share < 0.3 || share > 0.8 {
			t.Errorf("the %s has %d pixels of a seen canal, and %d of an unseen one", name, counts[0], counts[1])
		}
	}
}

func TestAViewStoredWithoutCentreLinesStillOutlinesItsCanals(t *testing.T) {
	v := *example().View
	v.centerlines = nil
	if orange(must.Get(v.Slice(jaws().Centerlines[evidence.Left][25].At, Across, 0)).Image) < 100 {
		t.Error("no canal is outlined")
	}
}

func TestACaliperInAnyDirectionIsShownWhole(t *testing.T) {
	random, a := rand.New(rand.NewPCG(1, 2)), example().View.panorama.arch
	anywhere := func() r3.Vec {
		return r3.Unit(r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()})
	}
	for range 300 {
		at := *example().Record.Teeth[[]evidence.FDI{16, 23, 36, 41}[random.IntN(4)]].Center
		from, length := geom.Along(vector(at), anywhere(), 3), 45*random.Float64()*random.Float64()
		caliper := evidence.Caliper{pointOf(from), pointOf(geom.Along(from, anywhere(), length))}
		f, shown := evidence.Finding{Calipers: map[string]evidence.Caliper{evidence.SizeMM: caliper}}, false
		for _, cut := range (site{at: at, findings: []evidence.Finding{f}}).sections(a) {
			for _, l := range cut.lines(Calipers(f)) {
				inside := max(math.Abs(l.From[0]), math.Abs(l.To[0])) < cut.WidthMM/2 &&
					max(math.Abs(l.From[1]), math.Abs(l.To[1])) < cut.heightMM/2
				shown = shown || inside && math.Abs(math.Hypot(l.To[0]-l.From[0], l.To[1]-l.From[1])-length) <= inPlane
			}
		}
		if !shown {
			t.Fatalf("no section of the PDF shows %v at %v", caliper, at)
		}
	}
}

func TestACaliperIsDrawnOnWhatItMeasures(t *testing.T) {
	at := *example().Record.Teeth[36].Center
	end := r3.Add(vector(at), r3.Vec{X: 2, Y: 5, Z: -11})
	v, calipers := must.Get(NewView(withBead(field1mm, end), jaws(), greys)), []evidence.Caliper{{at, pointOf(end)}}
	slice, lines, err := v.MeasuredSlice(at, calipers, Across, 0)
	if err != nil || len(lines) != 1 || lines[0].Text != "12.2" {
		t.Fatalf("got %v, %v", lines, err)
	}
	size, bead := slice.Image.Bounds().Size(), brightest(slice.Image)
	pixel := slice.WidthMM / float64(size.X)
	if off := math.Hypot((bead.x-float64(size.X)/2)*pixel-lines[0].To[0],
		(bead.y-float64(size.Y)/2)*pixel-lines[0].To[1]); off > 0.8 {
		t.Errorf("the line ends %.1f mm from the bead", off)
	}
	if _, lines, _ := v.MeasuredSlice(at, calipers, Across, 2); lines != nil {
		t.Errorf("a slice 2 mm away shows %v", lines)
	}

	study := example()
	study.Record.Findings = []evidence.Finding{
		{
			Label: evidence.Missing, Tooth: 36, At: &at,
			Calipers: map[string]evidence.Caliper{evidence.BoneHeightMM: calipers[0]},
		},
	}
	study.Report = report.Render(study.Record)
	if !strings.Contains(strings.Join(textOf(t, must.Get(Draw(study)).PDF), " "), "12.2") {
		t.Error("the PDF does not label the caliper")
	}
}
