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

// A sheet is a panorama on a canvas.
type sheet struct {
	*canvas
	study    Study
	panorama panorama
	area     image.Rectangle // of the radiograph
	scale    float64         // pixels to the millimetre
}

func annotate(study Study) (*image.RGBA, error) {
	s := sheet{study: study, panorama: study.View.panorama}
	width, height := s.panorama.size().x, s.panorama.size().y
	s.scale = min((viewWidth-2*viewMargin)/width, maxImageHeight/height)
	band := 44
	if study.Universal {
		band += 22
	}
	s.area = image.Rect(0, 0, int(width*s.scale), int(height*s.scale))
	s.area = s.area.Add(image.Pt((viewWidth-s.area.Dx())/2, titleHeight+band))

	var err error
	if s.canvas, err = newCanvas(viewWidth, s.area.Max.Y+band+3*legendLine); err != nil {
		return nil, err
	}
	s.radiograph(draw.CatmullRom)
	s.numberTeeth(true)
	s.numberTeeth(false)
	shown := s.markFindings()

	middle := float64(s.area.Min.Y+s.area.Max.Y) / 2
	s.centred(point{float64(s.area.Min.X - viewMargin/2), middle}, s.large, white, "R")
	s.centred(point{float64(s.area.Max.X + viewMargin/2), middle}, s.large, white, "L")
	end := s.text(point{20, 33}, s.normal, study.standing().ink.onDark, study.standing().notice)
	s.text(point{end + 24, 33}, s.small, pale,
		"Automatic reconstruction from cone-beam CT, not for measuring. Not a certified medical device.")
	numbering := "FDI numbers"
	if study.Universal {
		numbering += ", #Universal"
	}
	s.text(point{viewWidth - 20 - textWidth(s.small, numbering), 33}, s.small, pale, numbering)
	bottom := s.legend(float64(s.area.Max.Y+band), shown)
	return s.SubImage(image.Rect(0, 0, viewWidth, bottom)).(*image.RGBA), nil
}

func (s sheet) pixelOf(cell point) point {
	corner := s.panorama.extent.Min
	return point{
		float64(s.area.Min.X) + (cell.x-float64(corner.X))*s.scale,
		float64(s.area.Min.Y) + (cell.y-float64(corner.Y))*s.scale,
	}
}

// find returns the pixel of a point of the patient; ok is false if the picture does not show it.
func (s sheet) find(at *evidence.Point) (pixel point, ok bool) {
	if at == nil {
		return point{}, false
	}
	pixel = s.pixelOf(s.panorama.cell(*at))
	return pixel, image.Pt(int(pixel.x), int(pixel.y)).In(s.area)
}

// radiograph draws the panorama, and traces the canals on it.
func (s sheet) radiograph(scaler draw.Scaler) {
	scaler.Scale(s.RGBA, s.area, s.panorama.Gray, s.panorama.Rect, draw.Src, nil)
	s.traceCanals()
}

// numberTeeth writes one arch's numbers beside the radiograph, where they hide nothing, each with
// dots to its tooth. Only what the record calls present or absent gets a number.
func (s sheet) numberTeeth(upper bool) {
	type label struct {
		position evidence.FDI
		tooth    point
		ink      color.RGBA
	}
	var labels []label
	for _, position := range evidence.Positions() {
		tooth := s.study.Record.Teeth[position]
		at, ink := siteOf(s.study.Record, position), white
		if tooth.State == evidence.Absent {
			ink = absence.onDark
		}
		if pixel, ok := s.find(at); ok && position.Upper() == upper && tooth.State != evidence.NotAssessed {
			labels = append(labels, label{position, pixel, ink})
		}
	}
	slices.SortStableFunc(labels, func(a, b label) int { return cmp.Compare(a.tooth.x, b.tooth.x) })
	xs := make([]float64, len(labels))
	for i, l := range labels {
		xs[i] = l.tooth.x
	}
	spread(xs, 38)

	edge, away := float64(s.area.Max.Y), 1.0
	if upper {
		edge, away = float64(s.area.Min.Y), -1
	}
	for i, l := range labels {
		if tip := l.tooth.y + away*10*s.scale; (edge-tip)*away > 0 {
			s.dots(point{xs[i], edge + away*6}, point{l.tooth.x, tip}, l.ink)
		}
		s.centred(point{xs[i], edge + away*22}, s.normal, l.ink, fmt.Sprint(l.position))
		if s.study.Universal {
			s.centred(point{xs[i], edge + away*47}, s.small, pale, universal(l.position))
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
func (s sheet) markFindings() (shown []evidence.Finding) {
	const radius = 9
	type sign struct {
		mark
		at    point
		upper bool
	}
	var signs []sign
	var taken []point
	for _, f := range Pictured(s.study.Record) {
		at, ok := s.find(placeOf(s.study.Record, f))
		for _, m := range marksOf(f) {
			doubled := slices.ContainsFunc(signs, func(other sign) bool {
				return other.sign == m.sign && distance(other.at, at) < radius
			})
			if !ok || doubled || replaced(s.study.Record, f) {
				continue
			}
			shown, taken = append(shown, f), append(taken, at)
			if f.Label == evidence.Missing {
				s.centred(at, s.large, m.ink.onDark, m.sign)
			} else {
				s.ring(at, radius, m.ink.onDark)
				signs = append(signs, sign{m, at, f.Position().Upper()})
			}
		}
	}
	for _, sign := range signs {
		at := freeSpot(sign.at, sign.upper, taken)
		taken = append(taken, at)
		s.centred(at, s.normal, sign.ink.onDark, sign.sign)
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
func (s sheet) legend(top float64, shown []evidence.Finding) int {
	at := point{20, top + 20}
	entry := func(sign string, ink color.RGBA, meaning string) {
		if at.x+textWidth(s.small, sign+meaning)+28 > viewWidth {
			at = point{20, at.y + legendLine}
		}
		if sign != "" {
			at.x = s.text(at, s.small, ink, sign) + 8
		}
		at.x = s.text(at, s.small, pale, meaning) + 28
	}
	if s.panorama.canals != nil {
		entry("—", canalInk, "mandibular canal")
	}
	if s.panorama.unseen != nil {
		entry("- - -", canalInk, "canal not seen: an estimate")
	}
	for _, m := range marksOf(shown...) {
		entry(m.sign, m.ink.onDark, m.meaning)
	}
	entry("", pale, "Unmarked does not mean normal: see the report.")
	return min(int(at.y+16)&^1, s.Rect.Max.Y)
}
