package picture

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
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

// The pictures of a PDF, rendered and compressed.
type figures struct {
	panorama compressed
	cards    []card
	plans    []drawnPlan
}

func (d document) output(f figures) ([]byte, error) {
	d.SetTitle("Dental cone-beam CT: "+d.standing().title, false)
	d.SetCreator("Dentinel", false)
	d.SetLang("en")
	d.SetCreationDate(d.Time)
	d.SetModificationDate(d.Time)
	d.AddPage()

	if err := d.letterhead(); err != nil {
		return nil, err
	}
	d.title()
	d.identity()
	d.prose("Amendment", report.Amendment)
	d.prose("Impression", report.Impression)
	d.panorama(f.panorama)
	d.toothChart()
	d.prose("Findings", report.Scan, report.Maxilla, report.Mandible, report.General)
	d.prose("Limitations", report.Limitations)
	d.prose("Notice", report.Notice)
	d.keyImages()
	d.sections(f.cards)
	d.plans(f.plans)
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

func (d document) panorama(picture compressed) {
	height := pageWidth * float64(picture.size.Y) / float64(picture.size.X)
	d.y += 1
	d.need(height)
	d.image(picture, pageLeft, d.y, pageWidth, height)
	d.y += height + 1
}

// keyImages shows those of the reporters' own findings, two to a row.
func (d document) keyImages() {
	const gap, captionLine, mostLines = 6.0, 3.8, 8
	const side = (pageWidth - gap) / 2
	caption, first := style{8.5, false, black}, true
	for row := range slices.Chunk(slices.DeleteFunc(slices.Clone(d.Record.Notes), func(n evidence.Note) bool {
		return d.KeyImages[n.ID] == nil
	}), 2) {
		if first {
			d.heading("Key images", side+captionLine*mostLines)
		}
		d.need(side + captionLine*mostLines)
		lines := 0
		for i, note := range row {
			x := pageLeft + float64(i)*(side+gap)
			d.image(compressed{jpeg: d.KeyImages[note.ID]}, x, d.y, side, side)
			// The findings have the whole text.
			for n, text := range d.wrap(caption, side, field(note.Author)+": "+line(note.Text, 200)) {
				d.writeWithin(x, d.y+side+captionLine*float64(n+1), side, caption, text)
				lines = max(lines, n+1)
			}
		}
		d.y, first = d.y+side+captionLine*float64(lines)+3, false
	}
}

func (d document) paragraph(s style, lineHeight float64, text string) {
	for _, line := range d.wrap(s, pageWidth, text) {
		d.need(lineHeight)
		d.write(pageLeft, d.y+0.74*lineHeight, s, line)
		d.y += lineHeight
	}
}

// table sets rows under their headings. The last column takes the room that is left.
func (d document) table(left float64, rows [][]string) {
	const gap = 5
	heading, cell := style{8.5, true, black}, style{9, false, black}
	d.need(bodyLine * float64(len(rows)))
	for n, row := range rows {
		x := left
		for i, text := range row {
			s := cell
			if n == 0 {
				s = heading
			}
			d.writeWithin(x, d.y+3.4, pageRight-x, s, text)
			x += max(d.width(heading, rows[0][i]), d.width(cell, "00.0 mm")) + gap
		}
		d.y += bodyLine
		d.pen(rule, 0.1)
		d.Line(left, d.y, pageRight, d.y)
	}
	d.y += min(float64(len(rows)), 1.2)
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
		var rows [][]string
		for n, lines := range sentences {
			if cells := section.Sentences[n].Cells; cells != nil {
				if rows = append(rows, cells); n+1 == len(sentences) || section.Sentences[n+1].Cells == nil {
					d.table(x+3.5, rows)
					rows = nil
				}
				continue
			}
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
