package findings

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// implants reports each implant, by its side alone if its position is in doubt.
func (s *sheet) implants() {
	for _, number := range evidence.Positions() {
		site := s.Sites[number]
		if site.Object != nil && site.Object.Kind == anatomy.Screw && !s.implant(site.Object, number, "") {
			// What was taken for an implant may be a tooth with a post, so the position is not known to be a gap.
			site.Withhold(anatomy.Unexplained)
		}
	}
	for _, object := range s.Loose {
		if object.Kind == anatomy.Screw {
			s.implant(object, 0, s.SideOf(object.Center))
		}
	}
	s.conclude(true, "", evidence.Implant)
}

// implant returns false if the object cannot be one.
func (s *sheet) implant(object *anatomy.Object, number evidence.FDI, side evidence.Side) bool {
	const least, leastCap = 20, 80 // cubic millimetres; a smaller cap is a healing abutment
	metal := s.voxelsOf(object, anatomy.Fixture)
	if object.Of[anatomy.CrownCap] < leastCap || len(metal) == 0 {
		dense := 2 * s.Grey.Hard()
		metal = list.Filter(object.Voxels, func(o int) bool {
			return s.Parts[o] == anatomy.Fixture || float64(s.Image[o]) > dense
		})
	}
	f := evidence.Finding{
		Label: evidence.Implant, Tooth: number, Side: side, Confidence: margin(s.volumeOf(metal), least, least),
		At: point(s.Centroid(metal)),
	}
	if !s.add(f, s.measureImplant(object, metal)...) {
		return false
	}
	if cap := s.voxelsOf(object, anatomy.CrownCap); s.volumeOf(cap) > leastCap {
		s.add(evidence.Finding{
			Label: evidence.Crown, Tooth: number, Side: side, Confidence: margin(s.volumeOf(cap), leastCap, leastCap/2),
			At: point(s.Centroid(cap)),
		})
	}
	return true
}

// A fixture is an implant as the scan's own voxels show it. Places on its axis count toward the tip.
type fixture struct {
	*sheet
	axis   ray
	level  float64 // halfway from the bone to the metal, in units of dentine
	radius float64
}

func (s *sheet) measureImplant(object *anatomy.Object, metal []int) []measure {
	unmeasured := func(reason string) []measure {
		return []measure{
			withheld(evidence.LengthMM, reason), withheld(evidence.WholeLengthMM, reason), withheld(evidence.DiameterMM, reason),
		}
	}
	x := s.fitFixture(metal, object.Upper)
	tip, sawTip := x.end(1)
	top, sawTop := x.end(-1)
	if !sawTip {
		return unmeasured(anatomy.OutOfView)
	}
	shoulder := x.shoulder(top, tip)
	measures := []measure{
		length(evidence.LengthMM, x.axis.at(shoulder), x.axis.at(tip)),
		length(evidence.WholeLengthMM, x.axis.at(top), x.axis.at(tip)),
		x.diameter(shoulder, tip),
	}
	if !sawTop {
		if measures[1] = withheld(evidence.WholeLengthMM, anatomy.OutOfView); shoulder == top {
			measures[0] = withheld(evidence.LengthMM, anatomy.OutOfView)
		}
	}
	const chin, farthest = 18, 10 // millimetres along the arch, and from the canal
	if center := x.axis.from; !object.Upper {
		distance := s.toCanal(s.SideOf(center), x.surface(shoulder, tip)...)
		if distance.given() && distance.value < farthest || !distance.given() && s.AlongArch(center) > chin {
			measures = append(measures, distance)
		}
	}
	return measures
}

// fitFixture starts from the segmenter's voxels, and then lays the axis through the middles of the cross-sections.
func (s *sheet) fitFixture(metal []int, upper bool) fixture {
	center, points := s.Centroid(metal), s.Points(metal)
	direction, elongation := geom.Principal(points)
	if elongation < 1.2 {
		direction = rootward(upper) // A short, wide implant has no long axis to go by.
	}
	x := fixture{
		sheet: s, axis: thinRay(center, r3.Scale(math.Copysign(1, r3.Dot(direction, rootward(upper))), direction)),
	}
	var inside, around []float64
	for at := -2.0; at <= 2; at++ {
		for _, outward := range geom.Ring(r3.Vec{}, direction, 1) {
			inside = append(inside, s.Fine(geom.Along(x.axis.at(at), outward, 1)))
			around = append(around, s.Fine(geom.Along(x.axis.at(at), outward, 3.8)))
		}
	}
	// The tip may lie in cortex, which is about as dense as dentine. A scanner may clip the metal not far above that.
	bright := list.Quantile(inside, 0.5) / s.Grey.Hard()
	x.level = (bright + max(list.Quantile(around, 0.5)/s.Grey.Hard(), min(1, bright/2))) / 2
	first, last := geom.Reach(points, center, x.axis.direction)
	for range 2 {
		var middles []r3.Vec
		var radii []float64
		for at := 0.6 * first; at <= 0.7*last; at += 0.5 {
			middle, radius := x.section(at)
			middles, radii = append(middles, middle), append(radii, radius)
		}
		x.radius = list.Quantile(radii, 0.5)
		if line := geom.Smooth(middles, 100, 0); len(line) > 6 {
			heading := r3.Unit(r3.Sub(line[len(line)-1], line[0]))
			x.axis = thinRay(geom.Along(line[0], heading, r3.Dot(r3.Sub(center, line[0]), heading)), heading)
		}
	}
	return x
}

// outline returns points around the metal at a place on the axis. The middle may be hollow, so it is searched from
// outside.
func (x fixture) outline(at float64) []r3.Vec {
	const widest = 4.2
	points := geom.Ring(r3.Vec{}, x.axis.direction, 1)
	for i, outward := range points {
		spoke, radius := ray{x.axis.at(at), outward, []r3.Vec{{}}}, 0.0
		values := x.profile(spoke, 0, widest)
		if first := slices.IndexFunc(values, func(v float64) bool { return v > x.level }); first >= 0 &&
			float64(first)*profileStep < 2 {
			radius = widest
			if n := slices.IndexFunc(values[first:], func(v float64) bool { return v <= x.level }); n > 0 {
				before, after := values[first+n-1], values[first+n]
				radius = (float64(first+n) - (x.level-after)/(before-after)) * profileStep
			}
		}
		points[i] = spoke.at(radius)
	}
	return points
}

// section returns the middle and the median radius of the metal at a place on the axis.
func (x fixture) section(at float64) (middle r3.Vec, radius float64) {
	outline := x.outline(at)
	var radii []float64
	for i, p := range outline {
		radii = append(radii, geom.Distance(p, outline[(i+len(outline)/2)%len(outline)])/2)
	}
	// The mean of the outline lies only halfway from the axis to the true middle.
	return geom.Along(x.axis.at(at), r3.Sub(geom.Mean(outline), x.axis.at(at)), 2), list.Quantile(radii, 0.5)
}

// end returns where the metal ends toward the tip (1) or the top (-1), or widens into a crown, and whether that is in
// view.
func (x fixture) end(sign float64) (at float64, seen bool) {
	const step, longest, flare, beyond = 0.1, 60, 0.8, 0.7
	for ; math.Abs(at) < longest; at += sign * step {
		if _, inScan := x.Scan.Locate(x.axis.at(at + sign*beyond)); !inScan {
			return at, false
		}
		if _, radius := x.section(at + sign*step); radius < 0.3*x.radius || sign < 0 && radius > x.radius+flare {
			break
		}
	}
	return at + sign*step/2, true
}

// shoulder is where the implant enters the bone: the median level of the bone around it.
func (x fixture) shoulder(top, tip float64) float64 {
	const clearance = 1.4 // Nearer than this, the metal's glare passes for bone.
	var levels []float64
	for _, start := range geom.Ring(x.axis.at(top), x.axis.direction, x.radius+clearance) {
		for depth := 0.0; depth < tip-top; depth += 2 * profileStep {
			first := geom.Along(start, x.axis.direction, depth)
			if part, _ := x.PartAt(first); isBone(part) {
				if out, ok := x.edge(thinRay(first, r3.Scale(-1, x.axis.direction)), -2.5, 2); ok {
					depth -= out
				}
				levels = append(levels, top+max(depth, 0))
				break
			}
		}
	}
	if len(levels) < 3 {
		return tip
	}
	return list.Quantile(levels, 0.5)
}

// diameter is the median one in the upper half of the part in bone, where most implants do not yet taper.
// Its caliper lies across the arch, so that the section across the arch shows it.
func (x fixture) diameter(shoulder, tip float64) measure {
	var radii []float64
	for part := 0.2; part < 0.55; part += 0.05 {
		_, radius := x.section(shoulder + part*(tip-shoulder))
		radii = append(radii, radius)
	}
	middle, radius := x.axis.at(shoulder+0.35*(tip-shoulder)), list.Quantile(radii, 0.5)
	across := r3.Unit(r3.Cross(x.axis.direction, x.DistalAt(middle)))
	return length(evidence.DiameterMM, geom.Along(middle, across, -radius), geom.Along(middle, across, radius))
}

// surface returns points on the metal between two places on the axis.
func (x fixture) surface(from, to float64) []r3.Vec {
	points := []r3.Vec{x.axis.at(to)}
	for at := to; at > from; at -= 0.25 {
		_, radius := x.section(at)
		points = append(points, geom.Ring(x.axis.at(at), x.axis.direction, min(radius, x.radius+0.3))...)
	}
	return points
}
