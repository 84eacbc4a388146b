package findings

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// bridges reports each pontic with the crowns that carry it, and their span. Rootless teeth that no crown carries are
// those of a denture or a scan template.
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
			units := list.Filter(arch[max(first-1, 0):min(last+2, len(arch))], func(number evidence.FDI) bool {
				object := s.Sites[number].Object
				return object != nil && (object.Kind == anatomy.Dummy || object.Of[anatomy.CrownCap] > anatomy.LeastCrown/2)
			})
			if rootless := arch[first : last+1]; len(units) > len(rootless) && s.isCast(rootless) {
				s.bridge(units)
			} else {
				s.rootless(rootless)
			}
			first = last
		}
	}
	s.conclude(true, "", evidence.ProsthesisRelated, evidence.RootlessTooth)
}

// isCast holds for rootless teeth that are denser than dentine, as metal and ceramic are and resin is not.
func (s *sheet) isCast(numbers []evidence.FDI) bool {
	var greys []float64
	for _, number := range numbers {
		greys = append(greys, s.greys(s.Sites[number].Object.Voxels)...)
	}
	return list.Quantile(greys, 0.6) > 1.2*s.Grey.Hard()
}

func (s *sheet) rootless(numbers []evidence.FDI) {
	for _, number := range numbers {
		site := s.Sites[number]
		s.add(evidence.Finding{
			Label: evidence.RootlessTooth, Tooth: number, Confidence: 0.9 * site.Confidence, At: point(site.Object.Center),
		})
	}
}

func isCap(p anatomy.Part) bool { return p == anatomy.CrownCap || p == anatomy.PonticBody }

func (s *sheet) bridge(units []evidence.FDI) {
	centers, caps := make([]r3.Vec, len(units)), make([][]r3.Vec, len(units))
	for i, number := range units {
		voxels := list.Filter(s.Sites[number].Object.Voxels, func(o int) bool { return isCap(s.Parts[o]) })
		centers[i], caps[i] = s.Centroid(voxels), s.Points(voxels)
	}
	for i, number := range units {
		if !slices.ContainsFunc(s.record.Findings, func(f evidence.Finding) bool {
			return f.Label == evidence.ProsthesisRelated && f.Tooth == number
		}) {
			f := evidence.Finding{
				Label: evidence.ProsthesisRelated, Tooth: number, Confidence: 0.9 * s.Sites[number].Confidence,
				At: point(centers[i]),
			}
			s.add(f, s.span(centers, caps, s.Sites[number].Distal))
		}
	}
}

// span runs from one end of a bridge to the other. A line between two points can show it only if the bridge is nearly
// straight.
func (s *sheet) span(centers []r3.Vec, caps [][]r3.Vec, distal r3.Vec) measure {
	const mostCurved = 1.05
	first, last := centers[0], centers[len(centers)-1]
	if len(centers) == 1 {
		return s.extent(evidence.SpanMM, caps[0], first, distal, true)
	}
	alongArch := 0.0
	for i := 1; i < len(centers); i++ {
		alongArch += geom.Distance(centers[i-1], centers[i])
	}
	if alongArch > mostCurved*geom.Distance(first, last) {
		return withheld(evidence.SpanMM, "the bridge is curved")
	}
	return s.extent(evidence.SpanMM, slices.Concat(caps...), first, r3.Unit(r3.Sub(last, first)), true)
}
