package picture

import (
	"fmt"
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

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
	size := image.Pt(width, int(math.Round(s.heightMM/pixel)))
	corners := []r3.Vec{
		s.place(0, 0, size), s.place(size.X, 0, size), s.place(0, size.Y, size), s.place(size.X, size.Y, size),
	}
	shades, err := v.shades.part(boxAround(v.shades.Grid, corners))
	if err != nil {
		return nil, err
	}
	picture, index := image.NewRGBA(image.Rectangle{Max: size}), newIndexer(shades.Grid)
	step := spotOf(index.step(r3.Scale(pixel, s.right)))
	for y := range size.Y {
		at := spotOf(index.index(s.place(0, y, size)))
		for x := range size.X {
			shade, into := shades.between(at), picture.Pix[4*(y*width+x):][:4]
			into[0], into[1], into[2], into[3] = shade, shade, shade, 0xFF
			at = at.plus(step)
		}
	}
	if v.centerlines != nil || v.panorama.canals == nil {
		s.outlineCanals(picture, v.centerlines)
		return picture, nil
	}
	labels, err := v.labels.part(boxAround(v.labels.Grid, corners))
	if err != nil {
		return nil, err
	}
	s.outlineLabels(picture, labels)
	return picture, nil
}
