package findings

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// damage looks for cavities and cracks in the scan's own voxels, since the segmenter's are too coarse.
func (s *sheet) damage() {
	for _, t := range s.teeth {
		switch {
		case t.Cut:
		case t.isStreaked():
			s.leaveOpen(evidence.Caries, t.number, "", streaked)
			s.leaveOpen(evidence.RootFracture, t.number, "", streaked)
		default:
			if at, ok := s.cavity(t); ok && !t.Crowned() && !(t.sunk > mostSunk) {
				s.add(t.finding(evidence.Caries, 0.5, at))
			}
			if at, ok := s.crack(t); ok {
				s.add(t.finding(evidence.RootFracture, 0.5, at))
			}
		}
	}
	s.conclude(len(s.teeth) > 0, evidence.NoTeeth, evidence.Caries, evidence.RootFracture)
}

// cavity finds a dark spot in the mesial or distal wall of a crown, with hard tissue on both its flanks and below it.
func (s *sheet) cavity(t *tooth) (r3.Vec, bool) {
	distal := s.Sites[t.number].Distal
	buccal := r3.Unit(r3.Cross(t.axis, distal))
	hard := func(p r3.Vec) bool { return s.Fine(p) > 0.7*t.dentine }
	middle := geom.Along(t.tip, t.axis, t.crownHeight()/2)
	crown := list.Filter(t.points, func(p r3.Vec) bool { return t.depthOf(p) < t.crownHeight() })
	mesialmost, distalmost := geom.Reach(crown, middle, distal)
	for _, wall := range []float64{mesialmost + 1.3, distalmost - 1.3} {
		p := geom.Along(middle, distal, wall)
		dark := s.Fine(p) < 0.3*t.dentine && s.Fine(geom.Along(p, t.axis, 0.8)) < 0.4*t.dentine &&
			s.Fine(geom.Along(p, t.axis, -0.8)) < 0.4*t.dentine
		inner := geom.Along(middle, distal, wall*0.7)
		if dark && hard(geom.Along(inner, buccal, 2.6)) && hard(geom.Along(inner, buccal, -2.6)) &&
			hard(geom.Along(inner, t.axis, 3.2)) {
			return p, true
		}
	}
	return r3.Vec{}, false
}

// crack finds a thin plane across the root that is much darker than the dentine on both its sides.
func (s *sheet) crack(t *tooth) (r3.Vec, bool) {
	const thickness = 1.0
	root := s.Points(s.interior(t.Voxels, 1, func(o int) bool { return s.Parts[o] >= anatomy.UpperTooth }))
	for _, lean := range append(geom.Ring(r3.Vec{}, t.axis, 1), r3.Vec{}) {
		normal := r3.Unit(r3.Add(t.axis, lean))
		for depth := t.crownHeight() + 2; depth < t.length-4; depth += thickness / 2 {
			center := geom.Along(t.tip, t.axis, depth)
			var within, split float64
			for _, p := range root {
				if off := r3.Dot(r3.Sub(p, center), normal); off > -thickness/2 && off < thickness/2 {
					p = geom.Along(p, normal, -off)
					within++
					split += bonus(s.Fine(p) < 0.8*
						min(s.Fine(geom.Along(p, normal, thickness)), s.Fine(geom.Along(p, normal, -thickness))), 1)
				}
			}
			if within > 15 && split > 0.6*within {
				return center, true
			}
		}
	}
	return r3.Vec{}, false
}
