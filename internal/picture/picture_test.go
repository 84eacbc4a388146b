package picture

import (
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/anatomy"
	"dentinel/internal/peertest"
	"dentinel/internal/phantom"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// example is a phantom's anatomy and truth, over an empty scan. Tests must not change what it points to.
var example = sync.OnceValue(func() Study {
	jaws, grid := phantom.New(1, phantom.Sound), phantom.Field([3]int{110, 110, 84}, 1)
	study := Study{
		Volume: &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}, Anatomy: jaws.Anatomy(grid), Record: jaws.Truth(grid),
		Grey: anatomy.Grey{Air: -1000, Soft: 0, Dentine: 1500}, Revision: 1, Time: time.Date(2030, 5, 6, 7, 8, 0, 0, time.UTC),
	}
	study.Report = report.Render(study.Record)
	return study
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withBead returns the study with a small dense ball in its scan.
func withBead(study Study, at evidence.Point) Study {
	study.Volume = &volume.Volume{Grid: study.Volume.Grid, Voxels: make([]int16, study.Volume.Len())}
	i, j, k := study.Volume.Index(vector(at))
	for n := range 7 * 7 * 7 {
		x, y, z := int(i)+n%7-3, int(j)+n/7%7-3, int(k)+n/49-3
		off := r3.Norm(r3.Sub(study.Volume.Point(float64(x), float64(y), float64(z)), vector(at)))
		study.Volume.Voxels[study.Volume.Offset(x, y, z)] = int16(1500 * math.Exp(-off*off/3))
	}
	return study
}

func brightest(picture image.Image) (at point) {
	var most uint8
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if value := color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y; value > most {
				at, most = point{float64(x) + 0.5, float64(y) + 0.5}, value
			}
		}
	}
	return at
}

func TestPanoramaShowsEachThingWhereItIsMarked(t *testing.T) {
	a := must(newArch(example().Anatomy.Arch))
	for _, position := range []evidence.FDI{13, 33} {
		centre := example().Record.Teeth[position].Center
		p := reconstruct(withBead(example(), *centre), a)
		bead := brightest(p.Gray)
		cell := point{float64(p.extent.Min.X) + bead.x*p.pixel, float64(p.extent.Min.Y) + bead.y*p.pixel}
		if off := distance(cell, p.cell(*centre)); off > 1 {
			t.Errorf("a bead in tooth %d shows %.1f mm from where it would be marked", position, off)
		}
		onRight, above := cell.x > float64(len(a.points))/2, cell.y < troughTop
		if onRight != (position.Side() == evidence.Left) || above != position.Upper() {
			t.Errorf("tooth %d shows at %v, in the wrong quadrant", position, cell)
		}
	}
}

func TestSectionsAreToScaleAndRightlyLabelled(t *testing.T) {
	a := must(newArch(example().Anatomy.Arch))
	middle, gap := float64(len(a.points))/2, []evidence.Finding{{Label: evidence.Missing}}
	for _, along := range []float64{middle - 40, middle + 40} {
		centre, outwards := a.at(along)
		forwards := r3.Cross(a.up, outwards)
		forwards = r3.Scale(-math.Copysign(1, forwards.Y), forwards)
		if outwards.X*centre.X <= 0 {
			t.Fatalf("at %v the cheek lies towards %v", centre, outwards)
		}
		for i, c := range []struct {
			towards r3.Vec
			edge    string
		}{{outwards, "buccal"}, {forwards, "mesial"}} {
			bead := r3.Add(centre, r3.Add(r3.Scale(10, c.towards), r3.Scale(5, a.up)))
			cut := sectionsAt(a, site{at: evidence.Point{centre.X, centre.Y, centre.Z}, position: 36, findings: gap})[i]
			study := withBead(example(), evidence.Point{bead.X, bead.Y, bead.Z})
			study.Anatomy = &anatomy.Map{Grid: volume.Aligned([3]int{}, r3.Vec{}, 1)}
			want := point{sectionWidth/2 + 10, sectionHeight/2 - cut.findingHeight - 5}
			if cut.rightEdge != c.edge {
				want.x -= 20
			}
			got := brightest(cut.render(study, 5*sectionWidth))
			if distance(point{got.x / 5, got.y / 5}, want) > 1 {
				t.Errorf("a bead 10 mm %s shows at %v of a cut from %s to %s", c.edge, got, cut.leftEdge, cut.rightEdge)
			}
		}
	}
}

func TestCanalsAreNotDrawnAcrossGaps(t *testing.T) {
	canal := newPlane(30, 10)
	for x := range canal.width {
		if x < 10 || x >= 13 && x < 22 || x == 26 {
			canal.row(4)[x] = 1
		}
	}
	lines := centreLines(canal)
	if len(lines) != 2 || len(lines[0]) != 10 || lines[1][0] != (point{13, 4}) {
		t.Errorf("lines = %v", lines)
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

	pages := textOf(t, must(Draw(study)).PDF)
	for i, page := range pages {
		for _, want := range []string{"O'Neil (\\), Zoë", "P-1", draftNotice, "Not a certified medical device"} {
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
		if !strings.Contains(captions, report.Describe(f)) {
			t.Errorf("no section shows %q", report.Describe(f))
		}
	}
}

func TestOddAnatomy(t *testing.T) {
	study := example()
	labels := *study.Anatomy
	study.Anatomy, labels.Labels = &labels, make([]uint8, labels.Len())
	for name, arch := range map[string][]r3.Vec{
		"straight":         {{X: -1}, {}, {X: 1}},
		"outside the scan": {{X: 900}, {X: 901, Y: -1}, {X: 902}},
	} {
		labels.Arch = arch
		if pictures, err := Draw(study); err != nil || pictures.Panorama.Rect.Dx() != viewWidth {
			t.Errorf("an arch that is %s: %v", name, err)
		}
	}
	labels.Arch = nil
	if _, err := Draw(study); err == nil {
		t.Error("no arch, and no error")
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
