package picture

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"dentinel/pipeline/evidence"
)

// A canvas draws smooth lines and text over a picture.
type canvas struct {
	*image.RGBA
	tiny, small, normal, large font.Face
}

// newCanvas is black.
func newCanvas(width, height int) (*canvas, error) {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := 3; i < len(picture.Pix); i += 4 {
		picture.Pix[i] = 0xFF
	}
	return canvasOver(picture)
}

func canvasOver(picture *image.RGBA) (*canvas, error) {
	c := &canvas{RGBA: picture}
	bold, err := opentype.Parse(liberationsansbold.TTF)
	if err != nil {
		return nil, err
	}
	for size, face := range map[float64]*font.Face{16: &c.tiny, 20: &c.small, 25: &c.normal, 48: &c.large} {
		if *face, err = opentype.NewFace(bold, &opentype.FaceOptions{Size: size, DPI: 72}); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// paint colours the pixels near a box, each by how far inside a shape it lies.
func (c *canvas) paint(from, to point, margin float64, ink color.RGBA, opacity float64, inside func(point) float64) {
	box := image.Rect(int(from.x), int(from.y), int(to.x), int(to.y)).Inset(-int(margin) - 2).Intersect(c.Rect)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			cover := float32(opacity * min(max(inside(point{float64(x) + 0.5, float64(y) + 0.5})+0.5, 0), 1))
			pixel := c.Pix[c.PixOffset(x, y):]
			for i, channel := range [3]uint8{ink.R, ink.G, ink.B} {
				pixel[i] = uint8(mix(float32(pixel[i]), float32(channel), cover))
			}
		}
	}
}

func (c *canvas) line(from, to point, width float64, ink color.RGBA, opacity float64) {
	dx, dy := to.x-from.x, to.y-from.y
	c.paint(from, to, width, ink, opacity, func(p point) float64 {
		t := min(max(((p.x-from.x)*dx+(p.y-from.y)*dy)/(dx*dx+dy*dy+1e-9), 0), 1)
		return width/2 - math.Hypot(p.x-from.x-t*dx, p.y-from.y-t*dy)
	})
}

// dots draws a dotted line, since a solid one could be mistaken for a fracture.
func (c *canvas) dots(from, to point, ink color.RGBA) {
	const pitch = 10
	for t := 0.0; t < 1; t += pitch / distance(from, to) {
		at := point{from.x + t*(to.x-from.x), from.y + t*(to.y-from.y)}
		c.line(at, at, 2.2, ink, 0.6)
	}
}

// ring has a dark rim, so that it shows on metal too.
func (c *canvas) ring(centre point, radius float64, ink color.RGBA) {
	off := func(p point) float64 { return math.Abs(math.Hypot(p.x-centre.x, p.y-centre.y) - radius) }
	c.paint(centre, centre, radius+3, rgb(0), 0.6, func(p point) float64 { return 2.4 - off(p) })
	c.paint(centre, centre, radius+3, ink, 1, func(p point) float64 { return 1.2 - off(p) })
}

func textWidth(face font.Face, text string) float64 {
	return float64(font.MeasureString(face, text)) / 64
}

// text writes from the left end of a baseline, and returns the x at which it ends.
func (c *canvas) text(at point, face font.Face, ink color.RGBA, text string) float64 {
	drawer := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(ink), Face: face, Dot: fixed.P(int(at.x+0.5), int(at.y+0.5))}
	drawer.DrawString(text)
	return float64(drawer.Dot.X) / 64
}

// centred writes text around a point, with a dark rim.
func (c *canvas) centred(at point, face font.Face, ink color.RGBA, text string) {
	start := point{at.x - textWidth(face, text)/2, at.y + float64(face.Metrics().CapHeight)/128}
	for _, shift := range []point{{-2, 0}, {2, 0}, {0, -2}, {0, 2}, {-1, -1}, {1, 1}, {-1, 1}, {1, -1}} {
		c.text(point{start.x + shift.x, start.y + shift.y}, face, rgb(0), text)
	}
	c.text(start, face, ink, text)
}

// annotate writes on a picture of a section what lies at its sides, and draws its scale and the calipers that it holds.
func (c *canvas) annotate(s section, calipers []evidence.Caliper, face font.Face) {
	width, height := float64(c.Rect.Dx()), float64(c.Rect.Dy())
	perMM, top := width/s.WidthMM, float64(face.Metrics().CapHeight)/128+6
	c.centred(point{textWidth(face, s.Left)/2 + 5, top}, face, pale, s.Left)
	c.centred(point{width - textWidth(face, s.Right)/2 - 5, top}, face, pale, s.Right)

	bar := min(10, math.Floor(s.WidthMM/2))
	c.line(point{6, height - 5}, point{6 + bar*perMM, height - 5}, 2, white, 1)
	c.centred(point{8 + textWidth(face, "10 mm")/2, height - 4 - top}, face, white, fmt.Sprint(bar, " mm"))

	pixelOf := func(at [2]float64) point { return point{width/2 + at[0]*perMM, height/2 + at[1]*perMM} }
	lines := s.lines(calipers)
	for _, l := range lines {
		from, to := pixelOf(l.From), pixelOf(l.To)
		c.line(from, to, 3.2, rgb(0), 0.7)
		c.line(from, to, 1.4, treatment.onDark, 1)
		c.line(from, from, 4, treatment.onDark, 1)
		c.line(to, to, 4, treatment.onDark, 1)
	}
	for _, l := range lines {
		c.centred(pixelOf(l.Label), face, treatment.onDark, l.Text)
	}
}
