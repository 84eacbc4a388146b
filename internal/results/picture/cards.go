package picture

import (
	"fmt"
	"image/color"
	"slices"

	"dentinel/pipeline/evidence"
)

// A card is a site with its two sections, rendered and compressed.
type card struct {
	site
	cuts   [2]section
	images [2]compressed
}

func cardsOf(study Study, plans []Plan) ([]card, error) {
	a := study.View.panorama.arch
	var cards []card
	for _, s := range sitesOf(study.Record, a, plans) {
		cards = append(cards, card{site: s, cuts: s.sections(a)})
	}
	return cards, eachOrFail(2*len(cards), func(i int) error {
		// fpdf orders images by their width alone, so each has its own, or the file would differ between runs.
		picture, err := cards[i/2].cuts[i%2].render(study.View, 180+i)
		if err == nil {
			cards[i/2].images[i%2], err = compress(picture)
		}
		return err
	})
}

// sections shows each site in two cuts, two sites to a row.
func (d document) sections(cards []card) {
	const gap, captionLine = 6.0, 3.8
	const cardWidth = (pageWidth - gap) / 2
	const scale = (cardWidth - 1) / 2 / sectionWidth // millimetres of paper to one of the patient
	caption := style{8.5, false, black}
	first := true
	for row := range slices.Chunk(cards, 2) {
		captions, height := make([][]string, len(row)), 0.0
		for i, s := range row {
			var texts []string
			for _, f := range s.findings {
				texts = append(texts, d.Report.Describe(f))
			}
			for _, text := range slices.Compact(texts) {
				captions[i] = append(captions[i], d.wrap(caption, cardWidth, text)...)
			}
			height = max(height, 8+sectionHeight*scale+captionLine*float64(len(captions[i])))
		}
		if first {
			d.heading("Sections through the findings", height+8.5)
			d.write(pageLeft, d.y+2.5, smallStyle, "Across the arch, then along it. The ticks point to the finding or its "+
				"tooth. Orange outlines the mandibular canal, dashed where it was not seen.")
			d.write(pageLeft, d.y+6, smallStyle, "A blue line shows where a length was taken, in millimetres. "+
				"A section is tilted to hold its line, or is axial if marked R and L.")
			d.y, first = d.y+8.5, false
		}
		d.need(height)
		for i, s := range row {
			x := pageLeft + float64(i)*(cardWidth+gap)
			d.write(x, d.y+3.4, style{9.5, true, black}, d.siteTitle(s.site))
			for n := range s.cuts {
				d.section(s, n, x+float64(n)*(sectionWidth*scale+1), d.y+5, scale)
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

func (d document) section(c card, n int, x, y, scale float64) {
	cut, width, height := c.cuts[n], sectionWidth*scale, sectionHeight*scale
	scale = width / cut.WidthMM
	d.image(c.images[n], x, y, width, height)
	label := style{6.5, false, white}
	d.fill(rgb(0))
	d.SetAlpha(0.55, "Normal")
	d.Rect(x, y, width, 3.6, "F")
	d.Rect(x, y+height-3.6, width, 3.6, "F")
	d.SetAlpha(1, "Normal")
	d.write(x+1, y+2.6, label, cut.Left)
	d.writeRight(x+width-1, y+2.6, label, cut.Right)

	d.pen(white, 0.25)
	bar := y + height - 1.3
	d.Line(x+1.5, bar, x+1.5+10*scale, bar)
	for _, mm := range []float64{0, 5, 10} {
		d.Line(x+1.5+mm*scale, bar, x+1.5+mm*scale, bar-1)
	}
	d.write(x+2.2+10*scale, bar+0.2, style{6, false, white}, "10 mm")

	onPaper := func(at [2]float64) point { return point{x + width/2 + at[0]*scale, y + height/2 + at[1]*scale} }
	for _, line := range cut.lines(Calipers(c.findings...)) {
		d.caliper(onPaper(line.From), onPaper(line.To), onPaper(line.Label), line.Text)
	}

	d.pen(absence.onDark, 0.3)
	at := cut.project(vector(c.at))
	finding := onPaper([2]float64{at.x, at.y})
	if finding.x < x || finding.x > x+width || finding.y < y || finding.y > y+height {
		return
	}
	d.Line(x, finding.y, x+3, finding.y)
	d.Line(x+width, finding.y, x+width-3, finding.y)
	d.Line(finding.x, y, finding.x, y+3.6)
	d.Line(finding.x, y+height, finding.x, y+height-3.6)
}

// caliper has a dark rim, so that it shows on metal and on marrow.
func (d document) caliper(from, to, label point, text string) {
	for _, pen := range []struct {
		ink   color.RGBA
		width float64
	}{{rgb(0), 0.45}, {treatment.onDark, 0.2}} {
		d.pen(pen.ink, pen.width)
		d.Line(from.x, from.y, to.x, to.y)
		d.Circle(from.x, from.y, 0.2, "D")
		d.Circle(to.x, to.y, 0.2, "D")
	}
	figure := style{6.5, true, treatment.onDark}
	half := d.width(figure, text) / 2
	d.fill(rgb(0))
	d.SetAlpha(0.7, "Normal")
	d.Rect(label.x-half-0.4, label.y-1.3, 2*half+0.8, 2.6, "F")
	d.SetAlpha(1, "Normal")
	d.write(label.x-half, label.y+0.8, figure, text)
}
