package picture

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"dentinel/pipeline/report"
)

var (
	black, grey, rule, navy = rgb(0x1B1F24), rgb(0x5B636D), rgb(0xC9CED4), rgb(0x143A5A)

	headingStyle = style{11, true, navy}
	bodyStyle    = style{9.5, false, black}
	smallStyle   = style{7.5, false, grey}
)

const bodyLine = 4.6

// A document is the PDF of a study.
type document struct {
	*paper
	Study
}

func (d document) output(panorama []byte, size image.Point, cards []card) ([]byte, error) {
	d.SetTitle("Dental cone-beam CT: "+d.standing().title, false)
	d.SetCreator("Dentinel", false)
	d.SetLang("en")
	d.SetCreationDate(d.Time)
	d.SetModificationDate(d.Time)
	d.AddPage()

	d.title()
	d.identity()
	d.panorama(panorama, size)
	d.toothChart()
	d.prose("Impression", report.Impression)
	d.prose("Findings", report.Scan, report.Maxilla, report.Mandible, report.General)
	d.prose("Limitations", report.Limitations)
	d.prose("Notice", report.Notice)
	d.sections(cards)
	for page := 1; page <= d.PageCount(); page++ {
		d.SetPage(page)
		d.margins(page)
	}

	var file bytes.Buffer
	if err := d.Output(&file); err != nil {
		return nil, fmt.Errorf("writing the PDF: %w", err)
	}
	return file.Bytes(), nil
}

func (d document) title() {
	d.write(pageLeft, 19, style{16, true, navy}, "Dental cone-beam CT report")
	const width, middle = 76, pageRight - 38
	standing := d.standing()
	d.fill(standing.ground)
	d.pen(standing.ink.onPaper, 0.3)
	d.RoundedRect(pageRight-width, 11.5, width, 11, 1.2, "1234", "FD")
	d.writeCentred(middle, 16.3, style{9.5, true, standing.ink.onPaper}, standing.notice)
	detail := style{7.5, false, standing.ink.onPaper}
	d.writeWithin(middle-min(d.width(detail, standing.detail), width-4)/2, 20.3, width-4, detail, standing.detail)
	d.y = 26
}

func (d document) patientName() []string {
	if forms := nameForms(d.Identity.PatientName); forms != nil {
		return forms
	}
	return []string{"Name not recorded"}
}

func (d document) identity() {
	const column = pageWidth / 2
	id, spacing := d.Identity, d.View.spacing
	d.pen(navy, 0.4)
	d.Line(pageLeft, d.y, pageRight, d.y)
	d.y += 1.5
	for i, form := range d.patientName() {
		d.y += 5.6
		d.writeWithin(pageLeft, d.y, pageWidth, style{13, i == 0, black}, form)
	}
	d.y += 1
	voxels := fmt.Sprintf("%.2f × %.2f × %.2f mm", spacing[0], spacing[1], spacing[2])
	columns := [2][][2]string{
		{
			{"Patient ID", cmp.Or(field(id.PatientID), "not recorded")},
			{"Born", date(id.BirthDate)},
			{"Sex", map[string]string{"M": "Male", "F": "Female", "O": "Other"}[id.Sex]},
			{"Referred by", joined(" / ", nameForms(id.Referrer)...)},
			{"Institution", id.Institution},
		},
		{
			{"Scanned", cmp.Or(joined(", ", date(id.StudyDate), clock(id.StudyTime)), "not recorded")},
			{"Accession", id.Accession},
			{"Study", id.Description},
			{"Scanner", id.Scanner},
			{"Voxels", voxels},
		},
	}
	top := d.y
	for i, rows := range columns {
		x, y := pageLeft+float64(i)*column, top
		for _, row := range rows {
			if value := field(row[1]); value != "" {
				y += 4.4
				d.write(x, y, style{8, false, grey}, row[0])
				d.writeWithin(x+19, y, column-22, style{9, false, black}, value)
			}
		}
		d.y = max(d.y, y)
	}
	if d.substituted {
		d.y += 4.6
		d.writeWithin(pageLeft, d.y, pageWidth, style{8, false, attention.onPaper},
			"[U+…] stands for a character that no font on this node has. Installing fonts-noto-core and "+
				"fonts-noto-cjk fixes that.")
	}
	d.y += 4
}

func (d document) panorama(picture []byte, size image.Point) {
	height := pageWidth * float64(size.Y) / float64(size.X)
	d.image(picture, pageLeft, d.y, pageWidth, height)
	d.y += height + 1
}

// heading starts a part, on a page that has room for some of its content too.
func (d document) heading(text string, content float64) {
	d.need(9 + content)
	d.write(pageLeft, d.y+6, headingStyle, text)
	d.pen(rule, 0.2)
	d.Line(pageLeft, d.y+7.6, pageRight, d.y+7.6)
	d.y += 9
}

// prose sets some sections of the report under one heading; several of them get their titles in the margin.
func (d document) prose(heading string, titles ...string) {
	sections := slices.DeleteFunc(slices.Clone(d.Report.Sections), func(s report.Section) bool {
		return !slices.Contains(titles, s.Title)
	})
	x := pageLeft
	if len(titles) > 1 {
		x += 27
	}
	for i, section := range sections {
		var sentences [][]string
		for _, sentence := range section.Sentences {
			sentences = append(sentences, d.wrap(bodyStyle, pageRight-x-3.5, sentence.Text))
		}
		// A short section stays on one page.
		together := bodyLine * float64(min(len(slices.Concat(sentences...)), 8))
		if i == 0 {
			d.heading(heading, together)
		}
		d.need(together)
		for n, lines := range sentences {
			d.need(bodyLine * float64(min(len(lines), 4)))
			if len(titles) > 1 && (n == 0 || d.y == pageTop) {
				d.write(pageLeft, d.y+3.4, style{9.5, true, black}, section.Title)
			}
			d.fill(grey)
			d.Circle(x+0.8, d.y+2.3, 0.45, "F")
			for _, line := range lines {
				d.need(bodyLine)
				d.writeWithin(x+3.5, d.y+3.4, pageRight-x-3.5, bodyStyle, line)
				d.y += bodyLine
			}
		}
		d.y += 1.4
	}
}

// margins prints the patient and the signing status on every page, in case a page is printed alone.
func (d document) margins(page int) {
	// fpdf does not set a font that it thinks is current, but what it remembers is the font of another page.
	d.SetFont("sans", "B", 1)
	if page > 1 {
		end := d.write(pageLeft, 15, style{8.5, false, black},
			joined("  ·  ", "ID "+cmp.Or(field(d.Identity.PatientID), "not recorded"), date(d.Identity.StudyDate)))
		name := style{8.5, true, black}
		room := max(pageRight-end-6, 40)
		d.writeWithin(pageRight-min(room, d.width(name, d.patientName()[0])), 15, room, name, d.patientName()[0])
		d.pen(rule, 0.2)
		d.Line(pageLeft, 17, pageRight, 17)
	}
	d.pen(rule, 0.2)
	d.Line(pageLeft, pageBottom+3, pageRight, pageBottom+3)
	end := d.write(pageLeft, pageBottom+7, style{7.5, true, d.standing().ink.onPaper}, d.standing().notice)
	d.writeWithin(end+3, pageBottom+7, pageRight-end-23, smallStyle, strings.Join([]string{
		"Not a certified medical device",
		joined(" ", "Model", d.Record.Model.Name, d.Record.Model.Version),
		fmt.Sprintf("Revision %d, %s", d.Revision, d.Time.Format(timeForm)),
	}, " · "))
	d.writeRight(pageRight, pageBottom+7, smallStyle, fmt.Sprintf("Page %d of %d", page, d.PageCount()))
}
