package picture

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"golang.org/x/image/draw"

	"dentinel/pipeline/evidence"
)

// The layout of the annotated panoramic view, in pixels.
const (
	viewWidth      = 1800
	viewMargin     = 64 // at each side, for R and L
	maxImageHeight = 820
	titleHeight    = 46
	legendLine     = 30
)

var white, pale = rgb(0xFFFFFF), rgb(0xB8BEC6)

// A view is a panorama on a canvas.
type view struct {
	*canvas
	study    Study
	panorama panorama
	area     image.Rectangle // of the radiograph
	scale    float64         // pixels to the millimetre
}

func annotate(study Study, p panorama) (*image.RGBA, error) {
	v := view{study: study, panorama: p}
	width, height := float64(p.Rect.Dx())*p.pixel, float64(p.Rect.Dy())*p.pixel
	v.scale = min((viewWidth-2*viewMargin)/width, maxImageHeight/height)
	band := 44
	if study.Universal {
		band += 22
	}
	v.area = image.Rect(0, 0, int(width*v.scale), int(height*v.scale))
	v.area = v.area.Add(image.Pt((viewWidth-v.area.Dx())/2, titleHeight+band))

	var err error
	if v.canvas, err = newCanvas(viewWidth, v.area.Max.Y+band+3*legendLine); err != nil {
		return nil, err
	}
	draw.CatmullRom.Scale(v.RGBA, v.area, p.Gray, p.Rect, draw.Src, nil)
	v.traceCanals()
	v.numberTeeth(true)
	v.numberTeeth(false)
	shown := v.markFindings()

	middle := float64(v.area.Min.Y+v.area.Max.Y) / 2
	v.centred(point{float64(v.area.Min.X - viewMargin/2), middle}, v.large, white, "R")
	v.centred(point{float64(v.area.Max.X + viewMargin/2), middle}, v.large, white, "L")
	end := v.text(point{20, 33}, v.normal, absence.onDark, draftNotice)
	v.text(point{end + 24, 33}, v.small, pale, "Automatic reconstruction from cone-beam CT, not for measuring. Not a certified medical device.")
	numbering := "FDI numbers"
	if study.Universal {
		numbering += ", #Universal"
	}
	v.text(point{viewWidth - 20 - textWidth(v.small, numbering), 33}, v.small, pale, numbering)
	bottom := v.legend(float64(v.area.Max.Y+band), shown)
	return v.SubImage(image.Rect(0, 0, viewWidth, bottom)).(*image.RGBA), nil
}

func (v view) pixelOf(cell point) point {
	corner := v.panorama.extent.Min
	return point{float64(v.area.Min.X) + (cell.x-float64(corner.X))*v.scale, float64(v.area.Min.Y) + (cell.y-float64(corner.Y))*v.scale}
}

// find returns the pixel of a point of the patient; ok is false if the picture does not show it.
func (v view) find(at *evidence.Point) (pixel point, ok bool) {
	if at == nil {
		return point{}, false
	}
	pixel = v.pixelOf(v.panorama.cell(*at))
	return pixel, image.Pt(int(pixel.x), int(pixel.y)).In(v.area)
}

func (v view) traceCanals() {
	for _, line := range v.panorama.canals {
		for i := 1; i < len(line); i++ {
			v.line(v.pixelOf(line[i-1]), v.pixelOf(line[i]), 2.2, canalInk, 0.9)
		}
	}
}

// numberTeeth writes one arch's numbers beside the radiograph, where they hide nothing, each with
// dots to its tooth. Only what the record calls present or absent gets a number.
func (v view) numberTeeth(upper bool) {
	type label struct {
		position evidence.FDI
		tooth    point
		ink      color.RGBA
	}
	var labels []label
	for _, position := range evidence.Positions() {
		tooth := v.study.Record.Teeth[position]
		at, ink := tooth.Center, white
		if tooth.State == evidence.Absent {
			ink = absence.onDark
			for _, f := range findingsAt(v.study.Record, position) {
				at = cmp.Or(at, f.At)
			}
		}
		if pixel, ok := v.find(at); ok && position.Upper() == upper && tooth.State != evidence.NotAssessed {
			labels = append(labels, label{position, pixel, ink})
		}
	}
	slices.SortStableFunc(labels, func(a, b label) int { return cmp.Compare(a.tooth.x, b.tooth.x) })
	xs := make([]float64, len(labels))
	for i, l := range labels {
		xs[i] = l.tooth.x
	}
	spread(xs, 38)

	edge, away := float64(v.area.Max.Y), 1.0
	if upper {
		edge, away = float64(v.area.Min.Y), -1
	}
	for i, l := range labels {
		if tip := l.tooth.y + away*10*v.scale; (edge-tip)*away > 0 {
			v.dots(point{xs[i], edge + away*6}, point{l.tooth.x, tip}, l.ink)
		}
		v.centred(point{xs[i], edge + away*22}, v.normal, l.ink, fmt.Sprint(l.position))
		if v.study.Universal {
			v.centred(point{xs[i], edge + away*47}, v.small, pale, universal(l.position))
		}
	}
}

// spread pushes sorted values apart until neighbours keep a gap.
func spread(values []float64, gap float64) {
	for range 100 {
		for i := 1; i < len(values); i++ {
			if overlap := gap - (values[i] - values[i-1]); overlap > 0 {
				values[i-1] -= overlap / 2
				values[i] += overlap / 2
			}
		}
	}
}

// markFindings rings each finding and sets its sign beside the ring. It returns those that it marked.
func (v view) markFindings() (shown []evidence.Finding) {
	const radius = 9
	type sign struct {
		mark
		at    point
		upper bool
	}
	var signs []sign
	var taken []point
	for _, f := range v.study.Record.Findings {
		at, ok := v.find(placeOf(v.study.Record, f))
		for _, m := range marksOf(f) {
			doubled := slices.ContainsFunc(signs, func(s sign) bool { return s.sign == m.sign && distance(s.at, at) < radius })
			if !ok || doubled || replaced(v.study.Record, f) {
				continue
			}
			shown, taken = append(shown, f), append(taken, at)
			if f.Label == evidence.Missing {
				v.centred(at, v.large, m.ink.onDark, m.sign)
			} else {
				v.ring(at, radius, m.ink.onDark)
				signs = append(signs, sign{m, at, f.Position().Upper()})
			}
		}
	}
	for _, s := range signs {
		at := freeSpot(s.at, s.upper, taken)
		taken = append(taken, at)
		v.centred(at, v.normal, s.ink.onDark, s.sign)
	}
	return shown
}

// freeSpot returns a place near a point that keeps clear of others, towards the root if it can,
// so that a sign stays on its own tooth.
func freeSpot(near point, upper bool, taken []point) point {
	var spot point
	for _, shift := range []point{{0, -1}, {0, -2}, {0, 1}, {0, -3}, {1, 0}, {-1, 0}, {0, -4}} {
		if !upper {
			shift.y = -shift.y
		}
		spot = point{near.x + 25*shift.x, near.y + 25*shift.y}
		if !slices.ContainsFunc(taken, func(p point) bool { return distance(p, spot) < 22 }) {
			break
		}
	}
	return spot
}

func distance(a, b point) float64 { return math.Hypot(a.x-b.x, a.y-b.y) }

// legend explains the signs in use, and returns the y at which the picture ends.
func (v view) legend(top float64, shown []evidence.Finding) int {
	at := point{20, top + 20}
	entry := func(sign string, ink color.RGBA, meaning string) {
		if at.x+textWidth(v.small, sign+meaning)+28 > viewWidth {
			at = point{20, at.y + legendLine}
		}
		if sign != "" {
			at.x = v.text(at, v.small, ink, sign) + 8
		}
		at.x = v.text(at, v.small, pale, meaning) + 28
	}
	if v.panorama.canals != nil {
		entry("—", canalInk, "mandibular canal, where traced")
	}
	for _, m := range marksOf(shown...) {
		entry(m.sign, m.ink.onDark, m.meaning)
	}
	entry("", pale, "Unmarked does not mean normal: see the report.")
	return min(int(at.y+16)&^1, v.Rect.Max.Y)
}
