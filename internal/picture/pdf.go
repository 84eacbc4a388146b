package picture

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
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
	arch *arch
}

func writePDF(study Study, a *arch, panorama image.Image) ([]byte, error) {
	p, err := newPaper()
	if err != nil {
		return nil, err
	}
	d := document{p, study, a}
	d.SetTitle("Dental cone-beam CT: draft report", false)
	d.SetCreator("Dentinel", false)
	d.SetLang("en")
	d.SetCreationDate(study.Time)
	d.SetModificationDate(study.Time)
	d.AddPage()

	d.title()
	d.identity()
	d.panorama(panorama)
	d.toothChart()
	d.prose("Impression", report.Impression)
	d.prose("Findings", report.Scan, report.Maxilla, report.Mandible, report.General)
	d.prose("Limitations", report.Limitations)
	d.prose("Notice", report.Notice)
	d.sections()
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
	d.fill(rgb(0xFFF3CD))
	d.pen(rgb(0xD9A400), 0.3)
	d.RoundedRect(pageRight-76, 11.5, 76, 11, 1.2, "1234", "FD")
	d.writeCentred(pageRight-38, 16.3, style{9.5, true, rgb(0x6B4A00)}, draftNotice)
	d.writeCentred(pageRight-38, 20.3, style{7.5, false, rgb(0x6B4A00)}, "Made automatically. No clinician has reviewed it.")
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
	id, spacing := d.Identity, d.Volume.Spacing()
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
			"[U+…] stands for a character that no font on this node has. Installing fonts-noto-core and fonts-noto-cjk mends that.")
	}
	d.y += 4
}

func (d document) panorama(picture image.Image) {
	height := pageWidth * float64(picture.Bounds().Dy()) / float64(picture.Bounds().Dx())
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
	sections := slices.DeleteFunc(slices.Clone(d.Report.Sections), func(s report.Section) bool { return !slices.Contains(titles, s.Title) })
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

// sections shows each site in two cuts, two sites to a row.
func (d document) sections() {
	const gap, captionLine = 6.0, 3.8
	const cardWidth = (pageWidth - gap) / 2
	const scale = (cardWidth - 1) / 2 / sectionWidth // millimetres of paper to one of the patient
	caption := style{8.5, false, black}
	first := true
	for row := range slices.Chunk(sitesOf(d.Record, d.arch), 2) {
		captions, height := make([][]string, len(row)), 0.0
		for i, s := range row {
			for _, f := range s.findings {
				captions[i] = append(captions[i], d.wrap(caption, cardWidth, report.Describe(f))...)
			}
			captions[i] = slices.Compact(captions[i])
			height = max(height, 8+sectionHeight*scale+captionLine*float64(len(captions[i])))
		}
		if first {
			d.heading("Sections through the findings", height+5)
			d.write(pageLeft, d.y+2.5, smallStyle, "Across the arch, then along it. The ticks point to the finding. Orange outlines the mandibular canal, where it was traced.")
			d.y, first = d.y+5, false
		}
		d.need(height)
		for i, s := range row {
			x := pageLeft + float64(i)*(cardWidth+gap)
			d.write(x, d.y+3.4, style{9.5, true, black}, d.siteTitle(s))
			for n, cut := range sectionsAt(d.arch, s) {
				d.section(cut, x+float64(n)*(sectionWidth*scale+1), d.y+5, scale)
			}
			for n, line := range captions[i] {
				d.write(x, d.y+5+sectionHeight*scale+captionLine*float64(n+1), caption, line)
			}
		}
		d.y += height
	}
}

func (d document) siteTitle(s site) string {
	switch side := s.findings[0].Laterality(); {
	case s.position.Valid() && d.Universal:
		return fmt.Sprintf("Position %d (Universal %s)", s.position, universal(s.position))
	case s.position.Valid():
		return fmt.Sprint("Position ", s.position)
	case side == evidence.Left:
		return "Left side"
	case side == evidence.Right:
		return "Right side"
	}
	return "No tooth position"
}

func (d document) section(cut section, x, y, scale float64) {
	width, height := sectionWidth*scale, sectionHeight*scale
	// fpdf orders images by their width alone, so each has its own, or the file would differ between runs.
	d.image(cut.render(d.Study, 200+d.images), x, y, width, height)
	label := style{6.5, false, white}
	d.fill(rgb(0))
	d.SetAlpha(0.55, "Normal")
	d.Rect(x, y, width, 3.6, "F")
	d.Rect(x, y+height-3.6, width, 3.6, "F")
	d.SetAlpha(1, "Normal")
	d.write(x+1, y+2.6, label, cut.leftEdge)
	d.writeRight(x+width-1, y+2.6, label, cut.rightEdge)

	d.pen(white, 0.25)
	bar := y + height - 1.3
	d.Line(x+1.5, bar, x+1.5+10*scale, bar)
	for _, mm := range []float64{0, 5, 10} {
		d.Line(x+1.5+mm*scale, bar, x+1.5+mm*scale, bar-1)
	}
	d.write(x+2.2+10*scale, bar+0.2, style{6, false, white}, "10 mm")

	d.pen(absence.onDark, 0.3)
	finding := point{x + width/2, y + height/2 - cut.findingHeight*scale}
	d.Line(x, finding.y, x+3, finding.y)
	d.Line(x+width, finding.y, x+width-3, finding.y)
	d.Line(finding.x, y, finding.x, y+3.6)
	d.Line(finding.x, y+height, finding.x, y+height-3.6)
}

// margins make each page say whose it is and that it is a draft, should it be printed alone.
func (d document) margins(page int) {
	// fpdf skips a font that it believes is set, but its belief comes from another page.
	d.SetFont("sans", "B", 1)
	if page > 1 {
		end := d.write(pageLeft, 15, style{8.5, false, black}, joined("  ·  ", "ID "+cmp.Or(field(d.Identity.PatientID), "not recorded"), date(d.Identity.StudyDate)))
		name := style{8.5, true, black}
		room := max(pageRight-end-6, 40)
		d.writeWithin(pageRight-min(room, d.width(name, d.patientName()[0])), 15, room, name, d.patientName()[0])
		d.pen(rule, 0.2)
		d.Line(pageLeft, 17, pageRight, 17)
	}
	d.pen(rule, 0.2)
	d.Line(pageLeft, pageBottom+3, pageRight, pageBottom+3)
	end := d.write(pageLeft, pageBottom+7, style{7.5, true, absence.onPaper}, draftNotice)
	d.writeWithin(end+3, pageBottom+7, pageRight-end-23, smallStyle, strings.Join([]string{
		"Not a certified medical device",
		joined(" ", "Model", d.Record.Model.Name, d.Record.Model.Version),
		fmt.Sprintf("Revision %d, %s", d.Revision, d.Time.Format("2 Jan 2006 15:04")),
	}, " · "))
	d.writeRight(pageRight, pageBottom+7, smallStyle, fmt.Sprintf("Page %d of %d", page, d.PageCount()))
}
