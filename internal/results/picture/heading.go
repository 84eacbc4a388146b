package picture

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	_ "image/png" // A logo is a PNG or a JPEG file.

	"golang.org/x/image/draw"

	"dentinel/pipeline/report"
)

// Identity says whose scan it is, and why it was made. Names and dates are in DICOM's forms, and any field may be
// empty.
type Identity struct {
	PatientName, PatientID, BirthDate, Sex       string
	StudyDate, StudyTime, Accession, Description string
	Referrer, Reason, Institution, Scanner       string
}

// Heading is the identity in words, for a report's text.
func (id Identity) Heading() report.Heading {
	return report.Heading{
		Patient: cmp.Or(PersonName(id.PatientName), "not recorded"), PatientID: field(id.PatientID),
		Born: date(id.BirthDate), Scanned: joined(", ", date(id.StudyDate), clock(id.StudyTime)),
		Accession: field(id.Accession), Referrer: PersonName(id.Referrer), Reason: line(id.Reason, longestReason),
		Site: field(id.Institution),
	}
}

const longestReason = 600 // characters

// letterhead shows the site's logo and name, if the settings give them.
func (d document) letterhead() error {
	const height, room = 12.0, 48.0 // millimetres
	d.y = 11.5
	if d.Site.Name == "" && d.Site.Logo == nil {
		return nil
	}
	x := pageLeft
	if d.Site.Logo != nil {
		logo, _, err := image.Decode(bytes.NewReader(d.Site.Logo))
		if err != nil {
			return fmt.Errorf("reading the site's logo: %w", err)
		}
		// On white and at a width that no other image has, it needs no transparency and keeps its place in the file.
		const perMM = 20
		size := logo.Bounds().Size()
		scale := perMM * min(room/float64(size.X), height/float64(size.Y))
		width, top := int(scale*float64(size.X)), int(height*perMM-scale*float64(size.Y))/2
		flat := image.NewRGBA(image.Rect(0, 0, room*perMM, height*perMM))
		draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
		draw.CatmullRom.Scale(flat, image.Rect(0, top, width, height*perMM-top), logo, logo.Bounds(), draw.Over, nil)
		file, err := compress(flat)
		if err != nil {
			return err
		}
		d.image(file, x, 8, room, height)
		x += float64(width)/perMM + 4
	}
	d.writeWithin(x, 15.6, pageRight-x, style{12, true, black}, field(d.Site.Name))
	d.y = 22
	return nil
}

func (d document) title() {
	title := "Dental cone-beam CT report"
	if d.Report.Amended {
		title = "Amended dental cone-beam CT report"
	}
	d.write(pageLeft, d.y+7.5, style{16, true, navy}, title)
	const width, middle = 76, pageRight - 38
	standing := d.standing()
	d.fill(standing.ground)
	d.pen(standing.ink.onPaper, 0.3)
	d.RoundedRect(pageRight-width, d.y, width, 11, 1.2, "1234", "FD")
	d.writeCentred(middle, d.y+4.8, style{9.5, true, standing.ink.onPaper}, standing.notice)
	detail := style{7.5, false, standing.ink.onPaper}
	d.writeWithin(middle-min(d.width(detail, standing.detail), width-4)/2, d.y+8.8, width-4, detail, standing.detail)
	d.y += 14.5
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
	if reason := line(id.Reason, longestReason); reason != "" {
		d.write(pageLeft, d.y+4.4, style{8, false, grey}, "Reason")
		for _, text := range d.wrap(style{9, false, black}, pageWidth-19, reason) {
			d.y += 4.4
			d.writeWithin(pageLeft+19, d.y, pageWidth-19, style{9, false, black}, text)
		}
	}
	if d.substituted {
		d.y += 4.6
		d.writeWithin(pageLeft, d.y, pageWidth, style{8, false, attention.onPaper},
			"[U+…] stands for a character that no font on this node has. Installing fonts-noto-core and "+
				"fonts-noto-cjk fixes that.")
	}
	d.y += 4
}
