package picture

import (
	"fmt"
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/pipeline/evidence"
)

// Cut is the direction of a slice.
type Cut string

// The cuts.
const (
	Across Cut = "across" // the arch, upright
	Along  Cut = "along"  // the arch, upright and as the panoramic view has it
	Axial  Cut = "axial"  // parallel to the bite, seen from below
)

// Slice is a flat cut through the scan, with the canals outlined.
type Slice struct {
	Image image.Image
	// Left, Right, Top and Bottom say what lies at each edge.
	Left, Right, Top, Bottom string
	WidthMM                  float64
}

// Slice cuts the scan around a point, or some millimetres before or behind it.
func (v *View) Slice(at evidence.Point, cut Cut, shiftMM float64) (Slice, error) {
	const width = 360
	if cut != Across && cut != Along && cut != Axial {
		return Slice{}, fmt.Errorf("there is no cut %q; use %s, %s or %s", cut, Across, Along, Axial)
	}
	s := sectionAt(v.panorama.arch, at, cut)
	s.centre = r3.Add(s.centre, r3.Scale(shiftMM, s.normal()))
	if !(r3.Norm(s.centre) < 1e6) {
		return Slice{}, fmt.Errorf("%v is no place in a patient", s.centre)
	}
	picture, err := s.render(v, width)
	s.Image = picture
	return s.Slice, err
}

// The size of an upright section, and of an axial one, which shows enough of the arch to count teeth. In millimetres.
const sectionWidth, sectionHeight, axialSide = 36.0, 38.0, 72.0

// A section is a slice yet to be rendered.
type section struct {
	Slice
	centre, right, up r3.Vec
	heightMM          float64
}

func (s section) normal() r3.Vec { return r3.Cross(s.right, s.up) }

func sectionAt(a *arch, at evidence.Point, cut Cut) section {
	along, height := a.locate(at)
	_, outwards := a.at(along)
	s := section{Slice{Left: "R", Right: "L", Top: "superior", Bottom: "inferior", WidthMM: sectionWidth}, vector(at), r3.Cross(a.up, outwards), a.up, sectionHeight}
	switch {
	case cut == Axial:
		s.right = r3.Unit(r3.Cross(r3.Vec{Y: 1}, a.up))
		s.up = r3.Cross(s.right, a.up)
		s.Top, s.Bottom, s.WidthMM, s.heightMM = "anterior", "posterior", axialSide, axialSide
	case cut == Across && height > 0:
		s.right, s.Left, s.Right = outwards, "palatal", "buccal"
	case cut == Across:
		s.right, s.Left, s.Right = outwards, "lingual", "buccal"
	case outwards.X < -0.3:
		s.Left, s.Right = "distal", "mesial"
	case outwards.X > 0.3:
		s.Left, s.Right = "mesial", "distal"
	}
	return s
}

// render draws the section at a width in pixels.
func (s section) render(v *View, width int) (*image.RGBA, error) {
	pixel := s.WidthMM / float64(width)
	height := int(math.Round(s.heightMM / pixel))
	place := func(x, y int) r3.Vec {
		return r3.Add(s.centre, r3.Add(r3.Scale((float64(x)-float64(width-1)/2)*pixel, s.right), r3.Scale((float64(height-1)/2-float64(y))*pixel, s.up)))
	}
	corners := []r3.Vec{place(0, 0), place(width, 0), place(0, height), place(width, height)}
	shades, err := v.shades.part(boxAround(v.shades.Grid, corners))
	if err != nil {
		return nil, err
	}
	labels, err := v.labels.part(boxAround(v.labels.Grid, corners))
	if err != nil {
		return nil, err
	}

	picture, canal, crossed := image.NewRGBA(image.Rect(0, 0, width, height)), newPlane(width, height), false
	inShades, inLabels := newIndexer(shades.Grid), newIndexer(labels.Grid)
	shadeStep, labelStep := spotOf(inShades.step(r3.Scale(pixel, s.right))), inLabels.step(r3.Scale(pixel, s.right))
	for y := range height {
		shadeAt, labelAt := spotOf(inShades.index(place(0, y))), inLabels.index(place(0, y))
		for x := range width {
			shade, into := shades.between(shadeAt), picture.Pix[4*(y*width+x):][:4]
			into[0], into[1], into[2], into[3] = shade, shade, shade, 0xFF
			if label := labels.nearest(labelAt); label == anatomy.LeftCanal || label == anatomy.RightCanal {
				canal.values[y*width+x], crossed = 1, true
			}
			shadeAt, labelAt = shadeAt.plus(shadeStep), r3.Add(labelAt, labelStep)
		}
	}
	if crossed {
		outlineCanal(picture, canal.blur(0.36/pixel, 0.36/pixel))
	}
	return picture, nil
}

// outlineCanal draws the edge of a blurred mask.
func outlineCanal(picture *image.RGBA, mask plane) {
	for i, value := range mask.values {
		if cover := 0.85 - 6*max(value-0.4, 0.4-value); cover > 0 {
			for channel, ink := range [3]uint8{canalInk.R, canalInk.G, canalInk.B} {
				picture.Pix[4*i+channel] = uint8(mix(float32(picture.Pix[4*i+channel]), float32(ink), cover))
			}
		}
	}
}
