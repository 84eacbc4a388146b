package picture

import (
	"cmp"
	"image"
	"slices"

	"golang.org/x/image/draw"

	"dentinel/pipeline/evidence"
)

// Strips is the number of a plan's pictures.
func (p Plan) Strips() int { return 1 + len(p.rows()) }

// rows fills each row with as many sections as the page's width holds.
func (p Plan) rows() (rows [][]tile) {
	room := 0.0
	for _, t := range slices.Concat(p.measured, p.series) {
		if t.WidthMM > room {
			rows, room = append(rows, nil), pageWidth
		}
		rows[len(rows)-1], room = append(rows[len(rows)-1], t), room-t.WidthMM-tileGap
	}
	return rows
}

const tileGap = 0.25 // millimetres

// Strip draws one of a plan's pictures, each as wide as a page. The first shows where the series lies in the panoramic
// view, and each other one is a row of sections.
func (p Plan) Strip(n int) (*image.RGBA, error) {
	if n == 0 {
		return p.overview()
	}
	row := p.rows()[n-1]
	tallest := slices.MaxFunc(row, func(s, t tile) int { return cmp.Compare(s.heightMM, t.heightMM) })
	strip := image.NewRGBA(image.Rect(0, 0, pageWidth*planScale, tallest.size().Y))
	draw.Draw(strip, strip.Rect, image.White, image.Point{}, draw.Src)
	var corner image.Point
	for _, t := range row {
		c, err := t.draw(p.view)
		if err != nil {
			return nil, err
		}
		draw.Draw(strip, c.Rect.Add(corner), c.RGBA, image.Point{}, draw.Src)
		corner.X += c.Rect.Dx() + tileGap*planScale
	}
	return strip, nil
}

// overview shows the panoramic view around a plan, with a tick for each section and a number for each fifth.
func (p Plan) overview() (*image.RGBA, error) {
	const height = 42 // millimetres
	c, err := newCanvas(pageWidth*planScale, height*planScale)
	if err != nil {
		return nil, err
	}
	s := sheet{canvas: c, panorama: p.view.panorama, scale: planScale}
	size := s.panorama.size()
	s.area = image.Rect(0, 0, int(size.x*planScale), int(size.y*planScale))
	pixelOf := func(t tile) point { return s.pixelOf(s.panorama.cell(pointOf(t.centre))) }
	first, last := pixelOf(p.series[0]), pixelOf(p.series[len(p.series)-1])
	middle := point{(first.x + last.x) / 2, pixelOf(p.series[len(p.series)/2]).y}
	// The view stays in the strip's middle, unless that would cut the site off.
	left := (c.Rect.Dx() - s.area.Dx()) / 2
	left = min(max(left, 20-int(first.x)), c.Rect.Dx()-20-int(last.x))
	s.area = s.area.Add(image.Pt(left, c.Rect.Dy()/2-int(middle.y)))
	s.radiograph(draw.ApproxBiLinear)

	bottom := float64(c.Rect.Dy())
	for i, t := range p.series {
		x := pixelOf(t).x
		c.line(point{x, bottom - 14}, point{x, bottom}, 1.6, absence.onDark, 1)
		if i == 0 || (i+1)%5 == 0 {
			c.dots(point{x, 28}, point{x, bottom}, absence.onDark)
			c.centred(point{x, 12}, c.tiny, absence.onDark, t.name)
		}
	}
	c.centred(point{16, bottom / 2}, c.normal, white, "R")
	c.centred(point{float64(c.Rect.Dx() - 16), bottom / 2}, c.normal, white, "L")
	return c.RGBA, nil
}

// A Section is one flat picture of a plan, with its place in the patient.
type Section struct {
	Image       *image.RGBA
	Description string
	PixelMM     float64
	// Corner is the middle of the first pixel. Right and Down are the directions of a row and of a column.
	Corner, Right, Down evidence.Point
}

// Sections draws those of all a study's plans. Each says whether it is a draft, since it may be seen by itself.
func Sections(study Study) (sections []Section, err error) {
	var tiles []tile
	for _, p := range study.View.Plans(study.Record) {
		for i, t := range slices.Concat(p.measured, p.series) {
			description := p.Title + ", section " + t.name
			if i < len(p.measured) {
				description = p.Title + ", measured " + t.name
			}
			tiles, sections = append(tiles, t), append(sections, Section{
				Description: description, PixelMM: 1.0 / planScale, Corner: pointOf(t.place(0, 0, t.size())),
				Right: pointOf(t.right), Down: evidence.Point{-t.up.X, -t.up.Y, -t.up.Z},
			})
		}
	}
	view, mark := study.View.WithCanals(study.Record.Canals), "DRAFT"
	if study.Signer != "" {
		mark = "VERIFIED"
	}
	return sections, eachOrFail(len(tiles), func(i int) error {
		c, err := tiles[i].draw(view)
		if err == nil {
			c.centred(point{float64(c.Rect.Dx()) - textWidth(c.tiny, mark)/2 - 6, float64(c.Rect.Dy() - 12)}, c.tiny,
				study.standing().ink.onDark, mark)
			sections[i].Image = c.RGBA
		}
		return err
	})
}
