package findings

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// isStreaked reports whether metal throws streaks beside a crown that are brighter than half its dentine.
func (s *sheet) isStreaked(t *tooth) bool {
	metal := list.Quantile(s.greys(t.Voxels), 0.98) > 2.5*t.dentine
	var beside []float64
	for depth := 1.0; depth < t.crownHeight(); depth++ {
		for _, p := range geom.Ring(geom.Along(t.tip, t.axis, depth), t.axis, 8) {
			if part, ok := s.PartAt(p); ok && part == anatomy.Nothing {
				beside = append(beside, s.Fine(p))
			}
		}
	}
	return len(beside) > 10 && list.Quantile(beside, 0.9) > 0.5*t.dentine &&
		(metal || list.Quantile(beside, 0.75) > 0.4*t.dentine)
}

// quality reports a scan in which many teeth are streaked, or a jaw has moved. The mandible can move by itself.
func (s *sheet) quality() {
	const mostStreaked, loudestEcho = 0.4, 0.2
	sure, looked := 0.0, false
	if streaks := float64(len(list.Filter(s.teeth, s.isStreaked))) /
		float64(max(len(s.teeth), 4)); streaks > mostStreaked {
		sure = margin(streaks, mostStreaked, 0.1)
	}
	for arch := range slices.Chunk(evidence.Positions(), 16) {
		strength, ok := s.echo(s.spreadOver(arch))
		if looked = looked || ok; strength > loudestEcho {
			s.moved, sure = append(s.moved, arch...), max(sure, margin(strength, loudestEcho, 0.03))
		}
	}
	if sure > 0 {
		s.add(evidence.Finding{Label: evidence.PoorQuality, Confidence: sure})
	}
	s.conclude(looked, "too little of the jaws in view", evidence.PoorQuality)
}

// spreadOver returns the teeth and ridges of an arch that lie at least half a block apart.
func (s *sheet) spreadOver(arch []evidence.FDI) (places []r3.Vec) {
	for _, number := range arch {
		site := s.Sites[number]
		at := site.Place
		if site.Crest != nil {
			at = *site.Crest
		}
		if site.Reason != anatomy.OutOfView &&
			(len(places) == 0 || geom.Distance(at, places[len(places)-1]) > blockSide*blockStep/2) {
			places = append(places, at)
		}
	}
	return places
}

// fine are the labels that rest on detail of a millimetre or two, which a double contour fakes or hides.
var fine = []evidence.Label{
	evidence.Restoration, evidence.EndodonticTreatment, evidence.Caries, evidence.RootFracture, evidence.RootRemnant,
	evidence.LesionRelated, evidence.ToothCloseToCanal, evidence.Tooth38CloseToCanal, evidence.Tooth48CloseToCanal,
}

// hasMoved reports whether a position's jaw moved during the scan. With no position given, either jaw counts.
func (s *sheet) hasMoved(position evidence.FDI) bool {
	return slices.Contains(s.moved, position) || position == 0 && len(s.moved) > 0
}

// withholdBlurred takes back the fine labels in a jaw that moved.
func (s *sheet) withholdBlurred() {
	r := &s.record
	isBlurred := func(number evidence.FDI) bool { return slices.Contains(s.moved, number) }
	r.Findings = slices.DeleteFunc(r.Findings, func(f evidence.Finding) bool {
		return isBlurred(f.Position()) && slices.Contains(fine, f.Label)
	})
	teeth := list.Filter(s.teeth, func(t *tooth) bool { return isBlurred(t.number) })
	for _, label := range fine {
		for _, t := range teeth {
			open := evidence.Unassessed{Label: label, Tooth: t.number, Reason: blurred}
			if label.Tooth() == t.number {
				open.Tooth, open.Side = 0, label.Side()
			} else if label.Tooth() != 0 || label == evidence.ToothCloseToCanal && !t.number.OverCanal() {
				continue
			}
			r.Negatives = slices.DeleteFunc(r.Negatives, func(n evidence.Negative) bool { return n.Label == label })
			r.NotAssessed = append(slices.DeleteFunc(r.NotAssessed, func(u evidence.Unassessed) bool {
				return u.Label == label && u.Tooth == open.Tooth && u.Side == open.Side
			}), open)
		}
	}
}
