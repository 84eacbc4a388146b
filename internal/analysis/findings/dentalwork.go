package findings

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// The least cubic millimetres that make a finding.
const (
	leastFilling = 4.0
	leastBracket = 4.0
)

// dentalWork reports crowns, fillings, root fillings and posts.
func (s *sheet) dentalWork() {
	labels := []evidence.Label{evidence.Crown, evidence.Restoration, evidence.EndodonticTreatment, evidence.Post}
	braces := s.appliance()
	for _, t := range s.readTeeth(labels...) {
		s.restoration(t, braces[t.Upper])
		s.rootFilling(t)
	}
	s.conclude(len(s.teeth) > 0, evidence.NoTeeth, labels...)
}

// restoration reports a crown or a filling. Under streaks only a large filling can be told, and in a jaw with braces
// only one that lies away from the brackets.
func (s *sheet) restoration(t *tooth, braces bool) {
	if t.Crowned() {
		crown := list.Filter(t.Voxels, func(o int) bool { return isCap(s.Parts[o]) })
		sure := margin(s.volumeOf(crown), anatomy.LeastCrown, anatomy.LeastCrown/2)
		s.add(t.finding(evidence.Crown, sure, s.Centroid(crown)))
		return
	}
	r, filling := t.Reading, t.Reading.Cells(fine.Filling)
	if braces {
		middle := geom.Mean(r.Points(r.OwnCrown()))
		filling = list.Filter(filling, func(o int) bool { return r3.Dot(r3.Sub(r.At(o), middle), s.buccal(t.number)) < 1 })
	}
	switch volume := r.VolumeOf(filling); {
	case volume < 5*leastFilling && (braces || t.isStreaked()):
		s.leaveOpen(evidence.Restoration, t.number, "", streaked)
	case volume >= leastFilling:
		s.add(t.finding(evidence.Restoration, margin(volume, leastFilling, leastFilling/2), geom.Mean(r.Points(filling))))
	}
}

// rootFilling reports a root filling and a post. A post is set into a root filling, even where little of that shows.
func (s *sheet) rootFilling(t *tooth) {
	const leastLength, leastPost = 3.0, 5.0 // millimetres, and cubic millimetres
	r := t.Reading
	inRoot := func(part fine.Part) []r3.Vec {
		return r.Points(list.Filter(r.Cells(part), func(o int) bool { return r.Maps[fine.Root][o] > 0.5 }))
	}
	filling, post := inRoot(fine.RootFilling), inRoot(fine.Post)
	hasPost := len(post) > 0 && r.Volume(fine.Post) >= leastPost
	if hasPost {
		s.add(t.finding(evidence.Post, margin(r.Volume(fine.Post), leastPost, leastPost/2), geom.Mean(post)))
	}
	if from, to := geom.Reach(filling, geom.Mean(filling), t.axis); to-from >= leastLength {
		f := t.finding(evidence.EndodonticTreatment, margin(to-from, leastLength, 1), geom.Mean(filling))
		s.add(f, s.apexGap(t, slices.Concat(filling, post)))
	} else if hasPost {
		s.add(t.finding(evidence.EndodonticTreatment, 0.6, geom.Mean(post)))
	}
}

// apexGap is the greatest distance by which a filled canal ends short of its own root's apex.
func (s *sheet) apexGap(t *tooth, filling []r3.Vec) measure {
	const apart = 2.2 // Canals that end nearer to each other than this count as one.
	slices.SortStableFunc(filling, func(p, q r3.Vec) int { return cmp.Compare(t.depthOf(q), t.depthOf(p)) })
	greatest := withheld(evidence.ApexGapMM, "end of the root filling not clear")
	for i, end := range filling {
		if geom.Nearest(filling[:i], end) < apart || t.depthOf(end) < t.crownHeight()+2 {
			continue
		}
		apex := t.apexBeyond(end)
		// The network may have missed a stretch of the filling, which then goes on nearer to this apex.
		end = slices.MinFunc(filling, func(p, q r3.Vec) int {
			return cmp.Compare(geom.Distance(p, apex), geom.Distance(q, apex))
		})
		end = geom.Mean(list.Filter(filling, func(p r3.Vec) bool { return geom.Distance(p, end) < 0.7 }))
		if end, _ = s.onSurface(end, t.axis, true); t.depthOf(end) > t.depthOf(apex) {
			apex = end
		}
		if _, inView := s.PartAt(geom.Along(apex, t.axis, 1)); !inView {
			return withheld(evidence.ApexGapMM, outOfView)
		}
		if gap := length(evidence.ApexGapMM, end, apex).on(fineCell); !greatest.given() || gap.value > greatest.value {
			greatest = gap
		}
	}
	return greatest
}

// apexBeyond follows the middle of a root from a point in it to its tip.
func (t *tooth) apexBeyond(p r3.Vec) r3.Vec {
	const step, reach = 0.3, 1.5
	for range 60 {
		next := geom.Along(p, t.axis, step)
		section := list.Filter(slices.Concat(geom.Ring(next, t.axis, reach/3), geom.Ring(next, t.axis, reach)),
			func(q r3.Vec) bool { return t.Reading.Holds(fine.Whole, q) })
		if len(section) == 0 {
			break
		}
		p = geom.Along(next, r3.Sub(geom.Mean(section), next), 0.4)
	}
	return p
}

// appliance reports the teeth that carry a bracket, a band or a wire, and says which jaws have any: the upper
// is true. One tooth alone would not carry one.
func (s *sheet) appliance() (braces map[bool]bool) {
	const reach, leastTeeth = 1.6, 3
	found := map[bool][]evidence.Finding{}
	for _, t := range s.readTeeth(evidence.Appliance) {
		r, cells := t.Reading, t.Reading.Cells(fine.Appliance)
		if len(cells) == 0 {
			continue
		}
		crown := r.Points(r.OwnCrown())
		cells = list.Filter(cells, func(o int) bool { return geom.Nearest(crown, r.At(o)) < reach })
		if volume := r.VolumeOf(cells); volume >= leastBracket {
			found[t.Upper] = append(found[t.Upper],
				t.finding(evidence.Appliance, margin(volume, leastBracket, leastBracket/2), geom.Mean(r.Points(cells))))
		}
	}
	braces = map[bool]bool{}
	for _, upper := range []bool{true, false} {
		if braces[upper] = len(found[upper]) >= leastTeeth; braces[upper] {
			for _, f := range found[upper] {
				s.add(f)
			}
		}
	}
	s.conclude(len(s.teeth) > 0, evidence.NoTeeth, evidence.Appliance)
	return braces
}
