package picture

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// centerlines are the canals of a scan, as its record has them.
type centerlines = map[evidence.Side][]evidence.CanalPoint

// unroll returns the stretches of the canals that were seen, and those that were not, in the panorama's cells.
func (p panorama) unroll(canals centerlines) (seen, unseen [][]point) {
	for _, side := range []evidence.Side{evidence.Right, evidence.Left} {
		line := canals[side]
		wasSeen := func(i int) bool { return line[i-1].Seen && line[i].Seen }
		for i := 1; i < len(line); {
			stretch, kind := []point{p.cell(line[i-1].At)}, wasSeen(i)
			for ; i < len(line) && wasSeen(i) == kind; i++ {
				stretch = append(stretch, p.cell(line[i].At))
			}
			if kind {
				seen = append(seen, stretch)
			} else {
				unseen = append(unseen, stretch)
			}
		}
	}
	return seen, unseen
}

// traceCanals draws the seen stretches solid, and the rest dashed.
func (s sheet) traceCanals() {
	for _, line := range s.panorama.canals {
		for i := 1; i < len(line); i++ {
			s.line(s.pixelOf(line[i-1]), s.pixelOf(line[i]), 2.2, canalInk, 0.9)
		}
	}
	// The points lie a millimetre apart, so each piece gives one dash.
	for _, line := range s.panorama.unseen {
		for i := 1; i < len(line); i++ {
			from, to := s.pixelOf(line[i-1]), s.pixelOf(line[i])
			along := func(part float64) point { return point{from.x + part*(to.x-from.x), from.y + part*(to.y-from.y)} }
			s.line(along(0.35), along(0.65), 2.2, canalInk, 0.9)
		}
	}
}

// outlineCanals draws where a section cuts the canals' walls, dashed where they were not seen.
func (s section) outlineCanals(picture *image.RGBA, canals centerlines) {
	const halfLine, dash = 0.11, 0.55 // millimetres
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	pixel := s.WidthMM / float64(width)
	type wall struct {
		outside float64
		seen    bool
	}
	walls := map[image.Point]wall{}
	for _, line := range canals {
		for i := 1; i < len(line); i++ {
			from, to, radius := vector(line[i-1].At), vector(line[i].At), (line[i-1].Radius+line[i].Radius)/2
			span, reach := r3.Sub(to, from), radius+geom.Distance(from, to)+halfLine+pixel
			if math.Abs(s.depthOf(from)) > reach {
				continue
			}
			at := s.project(from)
			middle := image.Pt(width/2+int(at.x/pixel), height/2+int(at.y/pixel))
			box := image.Rectangle{middle, middle}.Inset(-int(reach/pixel) - 2).Intersect(picture.Rect)
			for y := box.Min.Y; y < box.Max.Y; y++ {
				for x := box.Min.X; x < box.Max.X; x++ {
					p := s.place(x, y, picture.Rect.Size())
					part := min(max(r3.Dot(r3.Sub(p, from), span)/(r3.Norm2(span)+1e-9), 0), 1)
					outside := geom.Distance(p, geom.Along(from, span, part)) - radius
					if known, ok := walls[image.Pt(x, y)]; !ok || outside < known.outside {
						walls[image.Pt(x, y)] = wall{outside, line[i-1].Seen && line[i].Seen}
					}
				}
			}
		}
	}
	for at, w := range walls {
		if w.seen || (int(float64(at.X)*pixel/dash)+int(float64(at.Y)*pixel/dash))%2 == 0 {
			tint(picture, at.Y*width+at.X, canalInk, float32(0.85*min((halfLine-math.Abs(w.outside))/pixel+0.5, 1)))
		}
	}
}

// outlineLabels draws where a section cuts some structures of the view's map, smoothed over some millimetres.
func (s section) outlineLabels(
	picture *image.RGBA,
	v *View,
	ink color.RGBA,
	smooth float64,
	structures ...uint8,
) error {
	size := picture.Rect.Size()
	labels, err := v.labels.part(boxAround(v.labels.Grid, s.corners(size)))
	if err != nil {
		return err
	}
	index, mask := newIndexer(labels.Grid), newPlane(size.X, size.Y)
	step := index.step(r3.Scale(s.WidthMM/float64(size.X), s.right))
	for y := range size.Y {
		at := index.index(s.place(0, y, size))
		for x := range size.X {
			if slices.Contains(structures, labels.nearest(at)) {
				mask.row(y)[x] = 1
			}
			at = r3.Add(at, step)
		}
	}
	if !slices.Contains(mask.values, 1) {
		return nil
	}
	blur := smooth * float64(size.X) / s.WidthMM
	for i, value := range mask.blur(blur, blur).values {
		tint(picture, i, ink, 0.85-16*float32(smooth)*max(value-0.45, 0.45-value))
	}
	return nil
}

func tint(picture *image.RGBA, pixel int, with color.RGBA, cover float32) {
	for channel, ink := range [3]uint8{with.R, with.G, with.B} {
		at := &picture.Pix[4*pixel+channel]
		*at = uint8(mix(float32(*at), float32(ink), max(cover, 0)))
	}
}
