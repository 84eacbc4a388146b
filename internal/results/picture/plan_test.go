package picture

import (
	"image"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// withGaps returns the example with some teeth absent, each over a ridge that is 10 mm high.
func withGaps(positions ...evidence.FDI) Study {
	study := example()
	study.Record.Teeth, study.Record.Findings = maps.Clone(study.Record.Teeth), nil
	for position, tooth := range study.Record.Teeth {
		if tooth.State == evidence.Absent {
			study.Record.Teeth[position] = evidence.Tooth{State: evidence.NotAssessed}
		}
	}
	for _, position := range positions {
		crest, _ := study.View.Tooth(example().Record, position)
		study.Record.Teeth[position] = evidence.Tooth{State: evidence.Absent}
		study.Record.Findings = append(study.Record.Findings, evidence.Finding{
			Label: evidence.Missing, Tooth: position, At: &crest, Measurements: map[string]float64{evidence.BoneHeightMM: 10},
			Calipers: map[string]evidence.Caliper{evidence.BoneHeightMM: {crest, {crest[0], crest[1], crest[2] - 10}}},
		})
	}
	study.Report = report.Render(study.Record)
	return study
}

func TestNeighbouringGapsShareAPlan(t *testing.T) {
	study := withGaps(18, 14, 35, 37, 46)
	var titles []string
	for _, p := range study.View.Plans(study.Record) {
		titles = append(titles, strings.TrimPrefix(p.Title, "Implant site: "))
	}
	if want := []string{"position 14", "position 46", "positions 35 to 37"}; !slices.Equal(titles, want) {
		t.Errorf("got %q, want %q", titles, want)
	}
	study = withGaps(34, 35, 37)
	study.Record.Findings[0].Measurements[evidence.GapLengthMM] = 14
	if fact := study.View.Plans(study.Record)[0].Facts[0]; !strings.HasPrefix(fact, "The gap from 34 to 35 is 14.0 mm") {
		t.Error(fact)
	}
}

func TestSerialSectionsLieAMillimetreApartRoundTheWholeArch(t *testing.T) {
	study := withGaps(evidence.Positions()[17:31]...)
	series := study.View.Plans(study.Record)[0].series
	for i, next := range series[1:] {
		if apart := math.Abs(series[i].depthOf(next.centre)); math.Abs(apart-1) > 0.05 {
			t.Errorf("section %s lies %.2f mm after the one before", next.name, apart)
		}
	}
	if first, last := series[0].centre, series[len(series)-1].centre; len(series) < 100 || first.X > 0 || last.X < 0 {
		t.Errorf("%d sections run from %v to %v", len(series), first, last)
	}
}

func TestASectionShowsABeadWhereItsGeometrySays(t *testing.T) {
	study := withGaps(36)
	middle := study.View.Plans(study.Record)[0].series[4]
	bead := geom.Along(geom.Along(middle.centre, middle.right, 5), middle.up, -6)
	study.View = must.Get(NewView(withBead(field1mm, bead), jaws(), greys))
	sections := must.Get(Sections(study))
	s := sections[slices.IndexFunc(sections, func(s Section) bool {
		return strings.HasSuffix(s.Description, "section 5")
	})]
	// The lettering at the edges is brighter than the bead.
	const edge = 28
	inner := image.NewRGBA(s.Image.Rect)
	for y := edge; y < inner.Rect.Dy()-2*edge; y++ {
		copy(
			inner.Pix[inner.PixOffset(edge, y):inner.PixOffset(inner.Rect.Dx()-edge, y)],
			s.Image.Pix[inner.PixOffset(edge, y):],
		)
	}
	at := brightest(inner)
	shown := geom.Along(
		geom.Along(vector(s.Corner), vector(s.Right), (at.x-0.5)*s.PixelMM),
		vector(s.Down),
		(at.y-0.5)*s.PixelMM,
	)
	if off := geom.Distance(shown, bead); off > 0.8 {
		t.Errorf("the bead shows %.1f mm from its place", off)
	}
}

func TestAPlanIsAtTrueScale(t *testing.T) {
	study, path := withGaps(36), filepath.Join(t.TempDir(), "report.pdf")
	pdf := must.Get(Draw(study)).PDF
	pages := textOf(t, pdf)
	for _, want := range []string{"Implant site: position 36", "36 10.0 mm", "true scale", PlanCaution, "DRAFT"} {
		if !strings.Contains(pages[len(pages)-1], want) {
			t.Errorf("the last page lacks %q: %s", want, pages[len(pages)-1])
		}
	}
	must.Do(os.WriteFile(path, pdf, 0o600))
	list := peertest.Run(t, peertest.Tool(t, "pdfimages", "poppler-utils"), "-list", "-f", strconv.Itoa(len(pages)), path)
	images, perInch := strings.Split(strings.TrimSpace(list), "\n")[2:], strconv.Itoa(int(math.Round(planScale*25.4)))
	if want := study.View.Plans(study.Record)[0].Strips(); len(images) != want {
		t.Errorf("want %d pictures:\n%s", want, list)
	}
	for _, line := range images {
		if columns := strings.Fields(line); columns[12] != perInch || columns[13] != perInch {
			t.Errorf("want %s pixels to an inch: %s", perInch, line)
		}
	}
}

func TestAFrameHasTheScansOwnGreyValues(t *testing.T) {
	// The values rise evenly with the place, so an interpolated one is exact too. The sides are no multiples of a cube.
	scan, grey := empty(
		phantom.Field([3]int{101, 97, 65}, 0.9),
	), func(p r3.Vec) float64 { return 100*p.X - 70*p.Y + 130*p.Z }
	for o := range scan.Voxels {
		scan.Voxels[o] = int16(math.Round(grey(scan.At(o))))
	}
	file := must.Get(os.Create(filepath.Join(t.TempDir(), "voxels")))
	must.Do(WriteVoxels(file, scan))
	must.Do(file.Close())
	voxels := must.Get(OpenVoxels(file.Name()))
	defer func() { must.Do(voxels.Close()) }()
	for _, cut := range Cuts {
		f := must.Get(example().View.Frame(voxels, Look{At: *example().Record.Teeth[33].Center, Cut: cut, WidthMM: 120}))
		inside := 0
		for i, got := range f.Greys {
			mm := func(pixel int) float64 { return ((float64(pixel)+0.5)/FrameSize - 0.5) * f.WidthMM }
			p := geom.Along(geom.Along(vector(f.Centre), vector(f.Right), mm(i%FrameSize)), vector(f.Up), -mm(i/FrameSize))
			x, y, z := scan.Index(p)
			switch margin := min(x, y, z, 100-x, 96-y, 64-z); {
			case margin < -1 && got != Outside, margin > 0 && math.Abs(float64(got)-grey(p)) > 1.5:
				t.Fatalf("%s: the value at %v is %d, want %.0f inside the scan", cut, p, got, grey(p))
			case margin > 0:
				inside++
			}
		}
		if inside < len(f.Greys)/10 || inside == len(f.Greys) || f.IsCopy || f.VoxelMM != 0.9 {
			t.Errorf("%s: %d pixels lie in the scan, whose voxels are %v mm", cut, inside, f.VoxelMM)
		}
	}
}
