package findings

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// isStreaked reports whether streaks from metal reach much of a tooth's crown.
func (t *tooth) isStreaked() bool {
	return t.Reading != nil && t.Reading.Mean(fine.Streaks, t.Reading.OwnCrown()) > 0.3
}

// quality reports a scan in which many teeth are streaked, or a jaw has moved. The mandible can move by itself.
func (s *sheet) quality() {
	const mostStreaked = 0.4
	sure, looked := 0.0, false
	streaks := float64(len(list.Filter(s.teeth, (*tooth).isStreaked))) / float64(max(len(s.teeth), 4))
	if streaks > mostStreaked {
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

// detailed are the labels that rest on detail of a millimetre or two, which a double contour fakes or hides.
var detailed = []evidence.Label{
	evidence.Restoration, evidence.EndodonticTreatment, evidence.Caries, evidence.RootFracture, evidence.RootRemnant,
	evidence.LesionRelated, evidence.ToothCloseToCanal, evidence.Tooth38CloseToCanal, evidence.Tooth48CloseToCanal,
	evidence.Post, evidence.BoneLoss,
}

// hasMoved reports whether a position's jaw moved during the scan. With no position given, either jaw counts.
func (s *sheet) hasMoved(position evidence.FDI) bool {
	return slices.Contains(s.moved, position) || position == 0 && len(s.moved) > 0
}

// withholdBlurred takes back the detailed labels in a jaw that moved.
func (s *sheet) withholdBlurred() {
	r := &s.record
	isBlurred := func(number evidence.FDI) bool { return slices.Contains(s.moved, number) }
	r.Findings = slices.DeleteFunc(r.Findings, func(f evidence.Finding) bool {
		return isBlurred(f.Position()) && slices.Contains(detailed, f.Label)
	})
	teeth := list.Filter(s.teeth, func(t *tooth) bool { return isBlurred(t.number) })
	for _, label := range detailed {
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
