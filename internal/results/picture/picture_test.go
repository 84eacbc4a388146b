package picture

import (
	"image"
	"image/color"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

var (
	field1mm = phantom.Field([3]int{110, 110, 84}, 1)
	jaws     = sync.OnceValue(func() *anatomy.Map { return phantom.New(1, phantom.Sound).Anatomy(field1mm) })
	greys    = anatomy.Grey{Air: -1000, Soft: 0, Dentine: 1500}
)

// example is a phantom's anatomy and truth, over an empty scan. Tests must not change what it points to.
var example = sync.OnceValue(func() Study {
	study := Study{
		View: must.Get(NewView(empty(field1mm), jaws(), greys)), Record: phantom.New(1, phantom.Sound).Truth(field1mm),
		Revision: 1, Time: time.Date(2030, 5, 6, 7, 8, 0, 0, time.UTC),
	}
	study.Report = report.Render(study.Record)
	return study
})

func empty(grid volume.Grid) *volume.Volume {
	return &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}
}

// withBead returns a scan that holds only a small dense ball.
func withBead(grid volume.Grid, at r3.Vec) *volume.Volume {
	scan, side := empty(grid), int(7/grid.Spacing()[0])
	i, j, k := grid.Index(at)
	for n := range side * side * side {
		x, y, z := int(i)+n%side-side/2, int(j)+n/side%side-side/2, int(k)+n/side/side-side/2
		off := r3.Norm(r3.Sub(grid.Point(float64(x), float64(y), float64(z)), at))
		scan.Voxels[grid.Offset(x, y, z)] = int16(1500 * math.Exp(-off*off/3))
	}
	return scan
}

// stored writes a view to a file and opens it again.
func stored(t *testing.T, v *View) *View {
	t.Helper()
	file := must.Get(os.Create(filepath.Join(t.TempDir(), "view")))
	must.Get(v.WriteTo(file))
	must.Get(0, file.Close())
	opened := must.Get(OpenView(file.Name()))
	t.Cleanup(func() { must.Get(0, opened.Close()) })
	return opened
}

func brightest(picture image.Image) (at point) {
	var most uint8
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			// a canal's line is not grey
			if c := color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA); c.R == c.B && c.R > most {
				at, most = point{float64(x) + 0.5, float64(y) + 0.5}, c.R
			}
		}
	}
	return at
}

func TestPanoramaShowsEachThingWhereItIsMarked(t *testing.T) {
	// The second scan is too large to be kept as it is, and is stored from the head down.
	fine := phantom.Field([3]int{480, 480, 360}, 0.22)
	fine.Origin, fine.Steps[2] = fine.Point(0, 0, 359), r3.Scale(-1, fine.Steps[2])
	for position, grid := range map[evidence.FDI]volume.Grid{13: field1mm, 33: fine} {
		centre := *example().Record.Teeth[position].Center
		v := stored(t, must.Get(NewView(withBead(grid, vector(centre)), jaws(), greys)))
		if shrunk := v.shades.Steps != grid.Steps; shrunk != (grid == fine) || v.shades.Len() > maxVoxels {
			t.Errorf("a scan of %v is kept as %v", grid.Size, v.shades.Size)
		}
		picture, size := v.Panorama(), v.panorama.size()
		bead, perMM := brightest(picture), float64(picture.Bounds().Dx())/size.x
		x, y, _ := v.Locate(centre)
		if off := distance(point{bead.x / perMM, bead.y / perMM}, point{x * size.x, y * size.y}); off > 1 {
			t.Errorf("a bead in tooth %d shows %.1f mm from where it would be marked", position, off)
		}
		cell := v.panorama.cell(centre)
		onRight, above := cell.x > float64(len(v.panorama.arch.points))/2, cell.y < troughTop
		if onRight != (position.Side() == evidence.Left) || above != position.Upper() {
			t.Errorf("tooth %d shows at %v, in the wrong quadrant", position, cell)
		}
	}
}

func TestSlicesAreToScaleAndRightlyLabelled(t *testing.T) {
	a := example().View.panorama.arch
	middle := float64(len(a.points)) / 2
	for _, along := range []float64{middle - 40, middle + 40} {
		centre, outwards := a.at(along)
		forwards := r3.Cross(a.up, outwards)
		forwards = r3.Scale(-math.Copysign(1, forwards.Y), forwards)
		if outwards.X*centre.X <= 0 {
			t.Fatalf("at %v the cheek lies towards %v", centre, outwards)
		}
		level := func(v r3.Vec) r3.Vec { return r3.Unit(r3.Sub(v, r3.Scale(r3.Dot(v, a.up), a.up))) }
		for _, c := range []struct {
			cut           Cut
			aside, upward r3.Vec
			edge, top     string
		}{
			{Across, outwards, a.up, "buccal", "superior"},
			{Along, forwards, a.up, "mesial", "superior"},
			{Axial, level(r3.Vec{X: 1}), level(r3.Vec{Y: -1}), "L", "anterior"},
		} {
			v := stored(t,
				must.Get(NewView(withBead(field1mm, r3.Add(centre, r3.Add(r3.Scale(10, c.aside), r3.Scale(5, c.upward)))),
					jaws(), greys)))
			slice := must.Get(v.Slice(evidence.Point{centre.X, centre.Y, centre.Z}, c.cut, 0))
			size := slice.Image.Bounds().Size()
			want, got, pixel := point{10, -5}, brightest(slice.Image), slice.WidthMM/float64(size.X)
			if slice.Right != c.edge {
				want.x = -10
			}
			if distance(point{(got.x - float64(size.X)/2) * pixel, (got.y - float64(size.Y)/2) * pixel}, want) > 1 ||
				slice.Top != c.top {
				t.Errorf("a bead 10 mm %s shows at %v of a cut from %s to %s", c.edge, got, slice.Left, slice.Right)
			}
			if aside := must.Get(v.Slice(evidence.Point{centre.X, centre.Y, centre.Z}, c.cut, 6)); aside.Image.At(int(got.x),
				int(got.y)) == slice.Image.At(int(got.x), int(got.y)) {
				t.Errorf("the bead still shows 6 mm behind the cut %s", c.cut)
			}
		}
	}
	for _, shift := range []float64{math.NaN(), math.Inf(1)} {
		if _, err := example().View.Slice(evidence.Point{}, Across, shift); err == nil {
			t.Errorf("a shift of %v gives a slice", shift)
		}
	}
	must.Get(stored(t, example().View).Slice(evidence.Point{900, -900, 900}, Axial, 0))
}

func TestAPositionWithoutAPlaceIsEstimated(t *testing.T) {
	for position, tooth := range example().Record.Teeth {
		if tooth.Center == nil || position.ThirdMolar() {
			continue
		}
		record := evidence.Record{Teeth: maps.Clone(example().Record.Teeth)}
		delete(record.Teeth, position)
		if at, known := example().View.Tooth(record, position); known ||
			r3.Norm(r3.Sub(vector(at), vector(*tooth.Center))) > 8 {
			t.Errorf("tooth %d lies at %v, and is looked for at %v", position, *tooth.Center, at)
		}
	}
}

func TestAViewsFileGivesTheSamePictures(t *testing.T) {
	study := example()
	study.View = must.Get(NewView(withBead(field1mm, vector(*study.Record.Teeth[33].Center)), jaws(), greys))
	want := must.Get(Draw(study))
	study.View = stored(t, study.View)
	if got := must.Get(Draw(study)); !slices.Equal(got.Panorama.Pix, want.Panorama.Pix) {
		t.Error("the panoramic views differ")
	}
	path := study.View.file.(*os.File).Name()
	must.Get(0, os.Truncate(path, must.Get(os.Stat(path)).Size()-1))
	if _, err := OpenView(path); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a file that is cut short gives %v", err)
	}
}

// textOf returns what poppler reads on each page, with single spaces.
func textOf(t *testing.T, pdf []byte) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.pdf")
	if err := os.WriteFile(path, pdf, 0o600); err != nil {
		t.Fatal(err)
	}
	text := peertest.Run(t, peertest.Tool(t, "pdftotext", "poppler-utils"), "-raw", path, "-")
	if strings.Contains(text, "Syntax") {
		t.Errorf("poppler complains:\n%s", text)
	}
	pages := strings.Split(strings.TrimSuffix(text, "\f"), "\f")
	for i, page := range pages {
		pages[i] = strings.Join(strings.Fields(page), " ")
	}
	return pages
}

func TestPDF(t *testing.T) {
	study := example()
	study.Universal = true
	study.Identity = Identity{
		PatientName: "O'Neil (\\)^Zoë=山田^太郎", PatientID: "P-1", BirthDate: "19700102", StudyDate: "20300506",
		Institution: "\U0010FFFD", Description: strings.Repeat("long\x00 ", 5000),
	}
	study.Record.Findings = nil
	for i, label := range evidence.Labels() {
		position := []evidence.FDI{13, 23, 33, 43}[i%4]
		at := *study.Record.Teeth[position].Center
		at[0] += float64(i) / 2
		study.Record.Findings = append(study.Record.Findings,
			evidence.Finding{Label: label, At: &at, Measurements: map[string]float64{evidence.SizeMM: float64(i)}})
	}
	study.Record.Findings = append(study.Record.Findings, evidence.Finding{Label: evidence.Restoration, Tooth: 33})
	study.Report = report.Render(study.Record)

	pages := textOf(t, must.Get(Draw(study)).PDF)
	for i, page := range pages {
		for _, want := range []string{
			"O'Neil (\\), Zoë", "P-1", "DRAFT: PRELIMINARY, UNVERIFIED", "Not a certified medical device",
		} {
			if !strings.Contains(page, want) {
				t.Errorf("page %d lacks %q", i+1, want)
			}
		}
	}
	prose, captions, _ := strings.Cut(strings.Join(pages, " "), "Sections through the findings")
	wanted := []string{"山田 太郎", "2 Jan 1970", "no font on this node", "33 #22"}
	for _, section := range study.Report.Sections {
		for _, sentence := range section.Sentences {
			wanted = append(wanted, sentence.Text)
		}
	}
	for _, want := range wanted {
		if !strings.Contains(prose, want) {
			t.Errorf("the PDF lacks %q", want)
		}
	}
	for _, f := range study.Record.Findings {
		if !f.Label.Info().Widespread && !strings.Contains(captions, report.Describe(f)) {
			t.Errorf("no section shows %q", report.Describe(f))
		}
	}
}

func TestOddAnatomy(t *testing.T) {
	study, labels := example(), anatomy.Map{Grid: field1mm, Labels: make([]uint8, field1mm.Len())}
	for name, arch := range map[string][]r3.Vec{
		"straight":         {{X: -1}, {}, {X: 1}},
		"outside the scan": {{X: 900}, {X: 901, Y: -1}, {X: 902}},
	} {
		labels.Arch = arch
		study.View = stored(t, must.Get(NewView(empty(field1mm), &labels, greys)))
		if pictures, err := Draw(study); err != nil || pictures.Panorama.Rect.Dx() != viewWidth {
			t.Errorf("an arch that is %s: %v", name, err)
		}
	}
	labels.Arch = nil
	if _, err := NewView(empty(field1mm), &labels, greys); err == nil {
		t.Error("no arch, and no error")
	}
}

func TestALongWordIsBrokenAndNotShrunk(t *testing.T) {
	p, word := must.Get(newPaper()), strings.Repeat("歯根", 60)
	p.AddPage()
	lines := p.wrap(bodyStyle, 100, word)
	if strings.Join(lines, "") != word || slices.ContainsFunc(lines, func(line string) bool {
		return p.width(bodyStyle, line) > 100
	}) {
		t.Errorf("lines = %q", lines)
	}
}

func TestNameForms(t *testing.T) {
	for name, want := range map[string][]string{
		"Adams^John^Quincy^Dr.^Jr.": {"Adams, Dr. John Quincy, Jr."},
		"Yamada^Tarou==やまだ^たろう":     {"Yamada, Tarou", "やまだ たろう"},
		"Anna Müller":               {"Anna Müller"},
		"^^^^":                      nil,
	} {
		if got := nameForms(name); !slices.Equal(got, want) {
			t.Errorf("%s gives %q", name, got)
		}
	}
}
