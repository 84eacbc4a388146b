package picture

import (
	"fmt"
	"slices"

	"codeberg.org/go-pdf/fpdf"

	"dentinel/pipeline/evidence"
)

// The tooth chart, in millimetres.
const (
	chartCell               = 10.4
	crownHeight, rootLength = 4.4, 7.0
	signsHeight             = 4.0
)

var unknownFill, workFill = rgb(0xE4E7EB), rgb(0xBFDDF5)

// toothChart draws the 32 positions as one faces the patient, with the numbers between the arches.
func (d document) toothChart() {
	numbers := 4.6
	if d.Universal {
		numbers += 3
	}
	half := numbers + crownHeight + rootLength + signsHeight
	d.heading("Tooth chart", 2*half+8)
	left, bite := pageLeft+(pageWidth-16*chartCell)/2, d.y+half
	d.pen(rule, 0.2)
	d.Line(left, bite, left+16*chartCell, bite)
	d.Line(left+8*chartCell, d.y, left+8*chartCell, bite+half)
	d.writeCentred(pageLeft+3, bite+1.4, headingStyle, "R")
	d.writeCentred(pageRight-3, bite+1.4, headingStyle, "L")

	var charted []evidence.Finding
	for i, position := range evidence.Positions() {
		x, away := left+(float64(i%16)+0.5)*chartCell, 1.0
		if position.Upper() {
			away = -1
		}
		state, findings := d.Record.Teeth[position].State, findingsAt(d.Record, position)
		glyph{d.paper, position, point{x, bite + away*numbers}, away}.draw(state, findings)

		number := style{8.5, true, black}
		if state == evidence.Absent {
			number.ink = absence.onPaper
		} else if state != evidence.Present {
			number = style{8.5, false, grey}
		}
		d.writeCentred(x, bite+away*2.3+1.05, number, fmt.Sprint(position))
		if d.Universal {
			d.writeCentred(x, bite+away*5.5+0.8, style{6.5, false, grey}, universal(position))
		}
		findings = slices.DeleteFunc(findings, func(f evidence.Finding) bool { return f.Label == evidence.Missing })
		d.signs(x, bite+away*(half-signsHeight/2)+0.9, marksOf(findings...))
		charted = append(charted, findings...)
	}
	d.y = bite + half + 1
	d.chartLegend(marksOf(charted...))
}

// signs sets a tooth's marks side by side, smaller if they would crowd its neighbours.
func (d document) signs(centre, y float64, marks []mark) {
	text, width := style{points: 7.5, bold: true}, 0.0
	for _, m := range marks {
		width += d.width(text, m.sign+" ")
	}
	shrink := min(1, chartCell/width)
	text.points *= shrink
	x := centre - (width*shrink-d.width(text, " "))/2
	for _, m := range marks {
		text.ink = m.ink.onPaper
		x = d.write(x, y, text, m.sign+" ")
	}
}

func (d document) chartLegend(shown []mark) {
	entries := append([]mark{
		{sign: "×", meaning: "missing", ink: absence},
		{sign: "?", meaning: "not assessed", ink: ink{onPaper: grey}},
	}, shown...)
	entries = append(entries, mark{meaning: "A plain tooth is present, which does not mean sound."})
	if slices.ContainsFunc(findingsAt(d.Record, 0), func(f evidence.Finding) bool {
		return f.Label.Kind() == evidence.ToothKind
	}) {
		entries = append(entries, mark{meaning: "Findings of undetermined position are not charted."})
	}
	if d.Universal {
		entries = append(entries, mark{meaning: "Numbers are FDI; # marks Universal."})
	}
	x := pageLeft
	for _, m := range entries {
		if x+d.width(smallStyle, m.sign+m.meaning)+2 > pageRight {
			x, d.y = pageLeft, d.y+3.6
		}
		if m.sign != "" {
			x = d.write(x, d.y+2.6, style{7.5, true, m.ink.onPaper}, m.sign) + 1
		}
		x = d.write(x, d.y+2.6, smallStyle, m.meaning) + 4
	}
	d.y += 3.6
}

// A glyph is the drawing of one position. Its own y runs from the biting edge to the root.
type glyph struct {
	*paper
	position evidence.FDI
	edge     point
	away     float64
}

func (g glyph) draw(state evidence.State, findings []evidence.Finding) {
	has := func(labels ...evidence.Label) bool { return hasLabel(findings, labels...) }
	switch state {
	case evidence.Present:
		g.pen(black, 0.22)
		g.fill(white)
		g.roots("FD")
		if !has(evidence.RootRemnant) {
			g.crown("FD")
		}
	case evidence.Absent:
		if !has(evidence.Implant, evidence.ProsthesisRelated, evidence.Crown) {
			g.pen(rule, 0.15)
			g.roots("D")
			g.fill(white)
			g.crown("FD")
			g.pen(absence.onPaper, 0.45)
			g.stroke(-2.4, 1.6, 2.4, 7.4)
			g.stroke(2.4, 1.6, -2.4, 7.4)
		}
	default:
		g.fill(unknownFill)
		g.roots("F")
		g.crown("F")
		g.writeCentred(g.edge.x, g.edge.y+g.away*crownHeight/2+1, style{8, true, grey}, "?")
	}

	g.pen(treatment.onPaper, 0.25)
	g.fill(workFill)
	if has(evidence.Implant) {
		g.shape("FD", point{-1.4, crownHeight}, point{1.4, crownHeight}, point{1.1, 10.2}, point{0, 11}, point{-1.1, 10.2})
		for y := crownHeight + 1; y < 10; y += 1.1 {
			g.stroke(-1.8, y, 1.8, y+0.4)
		}
	}
	if has(evidence.Crown, evidence.ProsthesisRelated) {
		g.crown("FD")
	}
	if has(evidence.Restoration) {
		g.fill(treatment.onPaper)
		g.Ellipse(g.edge.x, g.edge.y+g.away*1.9, 1.2, 0.9, 0, "F")
	}
	if has(evidence.EndodonticTreatment) {
		g.pen(treatment.onPaper, 0.5)
		for _, x := range g.apices() {
			g.stroke(x*0.8, crownHeight+0.2, x, crownHeight+rootLength-1.4)
		}
	}
	if x := g.apices()[0]; has(evidence.Post) {
		g.pen(treatment.onPaper, 1.1)
		g.stroke(x*0.8, crownHeight-0.8, x*0.9, crownHeight+rootLength/3)
	}
}

func (g glyph) halfWidth() float64 {
	return [8]float64{2.5, 2.2, 2.5, 2.7, 2.7, 4.1, 3.9, 3.6}[g.position.FromMidline()-1]
}

func (g glyph) molar() bool { return g.position.Kind() == "molar" }

func (g glyph) apices() []float64 {
	if g.molar() {
		return []float64{-g.halfWidth() / 2, g.halfWidth() / 2}
	}
	return []float64{0}
}

func (g glyph) crown(style string) {
	w, neck := g.halfWidth(), g.halfWidth()*0.78
	cusps := []point{{-w * 0.9, 0.2}, {w * 0.9, 0.2}}
	if g.molar() {
		cusps = []point{{-w * 0.6, 0.1}, {0, 0.9}, {w * 0.6, 0.1}}
	} else if g.position.Kind() != "incisor" {
		cusps = []point{{0, -0.1}}
	}
	g.rounded(style, slices.Concat(
		[]point{{-neck, crownHeight}, {-neck, crownHeight}, {-w * 1.08, 1.6}}, cusps,
		[]point{{w * 1.08, 1.6}, {neck, crownHeight}, {neck, crownHeight}}))
}

func (g glyph) roots(style string) {
	neck, tip := g.halfWidth()*0.78, crownHeight+rootLength+0.6
	outline := []point{
		{-neck, crownHeight}, {-neck, crownHeight}, {-neck * 0.75, 8}, {-0.3, tip - 0.6}, {0.3, tip - 0.6}, {neck * 0.75, 8},
	}
	if g.molar() {
		outline = []point{
			{-neck, crownHeight}, {-neck, crownHeight}, {-neck * 1.05, 8}, {-neck * 0.65, tip}, {-0.6, 6.6},
			{0.6, 6.6}, {neck * 0.65, tip}, {neck * 1.05, 8},
		}
	}
	g.rounded(style, append(outline, point{neck, crownHeight}, point{neck, crownHeight}))
}

func (g glyph) onPage(p point) point { return point{g.edge.x + p.x, g.edge.y + g.away*p.y} }

// rounded draws a closed spline inside a polygon. A corner given twice stays sharp.
func (g glyph) rounded(style string, corners []point) {
	middle := func(i int) point {
		a, b := corners[i%len(corners)], corners[(i+1)%len(corners)]
		return g.onPage(point{(a.x + b.x) / 2, (a.y + b.y) / 2})
	}
	g.MoveTo(middle(0).x, middle(0).y)
	for i := 1; i <= len(corners); i++ {
		from, control, to := middle(i-1), g.onPage(corners[i%len(corners)]), middle(i)
		g.CurveBezierCubicTo((from.x+2*control.x)/3, (from.y+2*control.y)/3, (to.x+2*control.x)/3,
			(to.y+2*control.y)/3, to.x, to.y)
	}
	g.ClosePath()
	g.DrawPath(style)
}

func (g glyph) shape(style string, corners ...point) {
	polygon := make([]fpdf.PointType, len(corners))
	for i, corner := range corners {
		polygon[i] = fpdf.PointType{X: g.onPage(corner).x, Y: g.onPage(corner).y}
	}
	g.Polygon(polygon, style)
}

func (g glyph) stroke(x1, y1, x2, y2 float64) {
	from, to := g.onPage(point{x1, y1}), g.onPage(point{x2, y2})
	g.Line(from.x, from.y, to.x, to.y)
}
