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
		if site := s.Sites[number]; site.Object != nil && site.Object.Kind == anatomy.Screw {
			s.implant(site.Object, number, "")
		}
	}
	for _, object := range s.Loose {
		if object.Kind == anatomy.Screw {
			s.implant(object, 0, s.SideOf(object.Center))
		}
	}
	s.conclude(true, "", evidence.Implant)
}

func (s *sheet) implant(object *anatomy.Object, number evidence.FDI, side evidence.Side) {
	const least = 20 // cubic millimetres
	metal := s.voxelsOf(object, anatomy.Fixture)
	if object.Of[anatomy.CrownCap] < leastCrown || len(metal) == 0 {
		dense := 2 * s.Grey.Hard()
		metal = list.Filter(object.Voxels, func(o int) bool { return s.Parts[o] == anatomy.Fixture || float64(s.Image[o]) > dense })
	}
	center, points := s.Centroid(metal), s.points(metal)
	f := evidence.Finding{Label: evidence.Implant, Tooth: number, Side: side, Confidence: margin(s.volumeOf(metal), least, least), At: point(center)}
	axis, _ := principal(points, center)
	axis = r3.Scale(math.Copysign(1, r3.Dot(axis, rootward(object.Upper))), axis)
	if !object.Cut {
		_, tip := reach(points, center, axis)
		f.Measurements = measurements{
			evidence.LengthMM:   tip - s.shoulder(points, center, axis),
			evidence.DiameterMM: s.diameter(center, axis),
		}
		if near, ok := s.toCanal(s.SideOf(center), points); ok && !object.Upper && near.distance < 10 {
			f.Measurements[evidence.DistanceMM] = near.distance
		}
	}
	s.add(f)
	if cap := s.voxelsOf(object, anatomy.CrownCap); s.volumeOf(cap) > leastCrown {
		s.add(evidence.Finding{Label: evidence.Crown, Tooth: number, Side: side, Confidence: margin(s.volumeOf(cap), leastCrown, leastCrown/2), At: point(s.Centroid(cap))})
	}
}

// shoulder is where an implant enters the bone, along its axis. An abutment above that is the same metal.
func (s *sheet) shoulder(points []r3.Vec, center, axis r3.Vec) float64 {
	top, tip := reach(points, center, axis)
	for at := top; at < tip; at += 0.2 {
		inBone := list.Filter(ring(geom.Along(center, axis, at), axis, 3.2), func(p r3.Vec) bool {
			part, _ := s.PartAt(p)
			return isBone(part)
		})

		if len(inBone) >= 6 {
			return at
		}
	}
	return top
}

// diameter is taken at half the metal's brightness over its surroundings, in the scan's own voxels.
func (s *sheet) diameter(center, axis r3.Vec) float64 {
	const step, farthest = 0.05, 4.5
	var diameters []float64
	for at := -1.0; at <= 1; at++ {
		middle := geom.Along(center, axis, at)
		directions := ring(r3.Vec{}, axis, 1)
		radii := make([]float64, len(directions))
		for i, direction := range directions {
			half := (s.Fine(geom.Along(middle, direction, 1)) + s.Fine(geom.Along(middle, direction, 3.6))) / 2
			for radii[i] = 1; radii[i] < farthest && s.Fine(geom.Along(middle, direction, radii[i])) > half; {
				radii[i] += step
			}
		}
		for i, radius := range radii[:len(radii)/2] {
			diameters = append(diameters, radius+radii[i+len(radii)/2])
		}
	}
	return list.Quantile(diameters, 0.5)
}

// bridges reports each pontic with the crowns that carry it, and their span.
func (s *sheet) bridges() {
	is := func(number evidence.FDI, kind anatomy.Kind) bool {
		object := s.Sites[number].Object
		return object != nil && object.Kind == kind
	}
	for arch := range slices.Chunk(evidence.Positions(), 16) {
		for first := 0; first < len(arch); first++ {
			if !is(arch[first], anatomy.Dummy) {
				continue
			}
			last := first
			for last+1 < len(arch) && is(arch[last+1], anatomy.Dummy) {
				last++
			}
			s.bridge(list.Filter(arch[max(first-1, 0):min(last+2, len(arch))], func(number evidence.FDI) bool {
				object := s.Sites[number].Object
				return object != nil && object.Of[anatomy.CrownCap]+object.Of[anatomy.PonticBody] > 30
			}))
			first = last
		}
	}
	s.conclude(true, "", evidence.ProsthesisRelated)
}

func (s *sheet) bridge(units []evidence.FDI) {
	centers, span := make([]r3.Vec, len(units)), 0.0
	for i, number := range units {
		site := s.Sites[number]
		cap := list.Filter(site.Object.Voxels, func(o int) bool { return isCap(s.Parts[o]) })
		centers[i] = s.Centroid(cap)
		if i > 0 {
			span += geom.Distance(centers[i-1], centers[i])
		}
		from, to := reach(s.points(cap), centers[i], site.Distal)
		span += (to - from) / 2 * (bonus(i == 0, 1) + bonus(i == len(units)-1, 1))
	}
	for i, number := range units {
		if !slices.ContainsFunc(s.record.Findings, func(f evidence.Finding) bool { return f.Label == evidence.ProsthesisRelated && f.Tooth == number }) {
			s.add(evidence.Finding{
				Label: evidence.ProsthesisRelated, Tooth: number, Confidence: 0.9 * s.Sites[number].Confidence,
				At: point(centers[i]), Measurements: measurements{evidence.SpanMM: span},
			})
		}
	}
}
