package picture

import (
	"fmt"
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume/geom"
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

// Cuts lists them.
var Cuts = []Cut{Across, Along, Axial}

// Slice is a flat cut through the scan, with the canals outlined.
type Slice struct {
	Image image.Image
	// Left, Right, Top and Bottom say what lies at each edge.
	Left, Right, Top, Bottom string
	WidthMM                  float64
}

// Slice cuts the scan around a point, or some millimetres before or behind it.
func (v *View) Slice(at evidence.Point, cut Cut, shiftMM float64) (Slice, error) {
	slice, _, err := v.MeasuredSlice(at, nil, cut, shiftMM)
	return slice, err
}

// MeasuredSlice is Slice for a finding with calipers. Between them, its three cuts show every caliper.
func (v *View) MeasuredSlice(
	at evidence.Point, calipers []evidence.Caliper, cut Cut, shiftMM float64,
) (Slice, []Line, error) {
	const width = 360
	s, known := sectionsAt(v.panorama.arch, at, calipers)[cut]
	if !known {
		return Slice{}, nil, fmt.Errorf("there is no cut %q; use %s, %s or %s", cut, Across, Along, Axial)
	}
	s.centre = r3.Add(s.centre, r3.Scale(shiftMM, s.normal()))
	if !(r3.Norm(s.centre) < 1e6) {
		return Slice{}, nil, fmt.Errorf("%v is no place in a patient", s.centre)
	}
	picture, err := s.render(v, width)
	s.Image = picture
	return s.Slice, s.lines(calipers), err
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

// depthOf is how far a point lies off the section.
func (s section) depthOf(p r3.Vec) float64 { return r3.Dot(r3.Sub(p, s.centre), s.normal()) }

// project returns the millimetres by which a point lies to the right of the section's centre, and below it.
func (s section) project(p r3.Vec) point {
	return point{r3.Dot(r3.Sub(p, s.centre), s.right), -r3.Dot(r3.Sub(p, s.centre), s.up)}
}

// place returns the point of the patient at a pixel of a picture of the section.
func (s section) place(x, y int, size image.Point) r3.Vec {
	pixel := s.WidthMM / float64(size.X)
	aside, up := (float64(x)-float64(size.X-1)/2)*pixel, (float64(size.Y-1)/2-float64(y))*pixel
	return geom.Along(geom.Along(s.centre, s.right, aside), s.up, up)
}

func sectionAt(a *arch, at evidence.Point, cut Cut) section {
	along, height := a.locate(at)
	_, outwards := a.at(along)
	s := section{
		Slice{Left: "R", Right: "L", Top: "superior", Bottom: "inferior", WidthMM: sectionWidth}, vector(at),
		r3.Cross(a.up, outwards), a.up, sectionHeight,
	}
	switch {
	case cut == Axial:
		s.right = r3.Unit(r3.Cross(r3.Vec{Y: 1}, a.up))
		s.up = r3.Cross(s.right, a.up)
		s.Top, s.Bottom, s.WidthMM, s.heightMM = "anterior", "posterior", axialSide, axialSide
	case cut == Across:
		s = sectionAcross(a, along, s.centre).inJaw(height > 0)
	case outwards.X < -0.3:
		s.Left, s.Right = "distal", "mesial"
	case outwards.X > 0.3:
		s.Left, s.Right = "mesial", "distal"
	}
	return s
}

func sectionAcross(a *arch, along float64, centre r3.Vec) section {
	_, outwards := a.at(along)
	return section{
		Slice{Left: "lingual", Right: "buccal", Top: "superior", Bottom: "inferior", WidthMM: sectionWidth}, centre,
		outwards, a.up, sectionHeight,
	}
}

// inJaw names the inner side of a section across the arch. Its height alone would not do, since a crown may reach past
// the plane of the bite.
func (s section) inJaw(upper bool) section {
	if s.Right == "buccal" {
		s.Left = map[bool]string{true: "palatal", false: "lingual"}[upper]
	}
	return s
}

// render draws the section at a width in pixels.
func (s section) render(v *View, width int) (*image.RGBA, error) {
	picture := image.NewRGBA(image.Rect(0, 0, width, int(math.Round(s.heightMM*float64(width)/s.WidthMM))))
	if err := s.shade(v, picture.Rect.Size(), func(pixel int, shade uint8) {
		*(*[4]uint8)(picture.Pix[4*pixel:]) = [4]uint8{shade, shade, shade, 0xFF}
	}); err != nil {
		return nil, err
	}
	if v.centerlines == nil && v.panorama.canals != nil { // The first release stored no centre lines.
		return picture, s.outlineLabels(picture, v, canalInk, 0.36, anatomy.LeftCanal, anatomy.RightCanal)
	}
	s.outlineCanals(picture, v.centerlines)
	return picture, nil
}

// shade gives the brightness of each pixel of a picture of the section.
func (s section) shade(v *View, size image.Point, set func(pixel int, shade uint8)) error {
	shades, err := v.shades.part(boxAround(v.shades.Grid, s.corners(size)))
	if err != nil {
		return err
	}
	index := newIndexer(shades.Grid)
	step := spotOf(index.step(r3.Scale(s.WidthMM/float64(size.X), s.right)))
	for y := range size.Y {
		at := spotOf(index.index(s.place(0, y, size)))
		for x := range size.X {
			set(y*size.X+x, shades.between(at))
			at = at.plus(step)
		}
	}
	return nil
}

func (s section) corners(size image.Point) []r3.Vec {
	return []r3.Vec{s.place(0, 0, size), s.place(size.X, 0, size), s.place(0, size.Y, size), s.place(size.X, size.Y, size)}
}
