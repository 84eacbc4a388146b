package findings

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A ridge lower than this many millimetres, over the canal or under the sinus, is atrophic.
const (
	lowRidge     = 10.0
	veryLowRidge = 5.0
)

// GapDepth is how many millimetres straight below its crest, or above it in the maxilla, the place of a gap lies.
const GapDepth = 2

// A gap is a position behind the first premolar whose bone height was looked for.
type gap struct {
	at     *evidence.Point
	height measure
}

// positions records each position's state, and measures the ridge at each gap.
func (s *sheet) positions() {
	gaps := map[bool][]gap{} // of the upper jaw, and of the lower
	for _, number := range evidence.Positions() {
		site := s.Sites[number]
		state := evidence.Tooth{State: site.State, Confidence: confidence(site.Confidence), Reason: site.Reason}
		if site.State == evidence.Present {
			state.Center = point(site.Object.Center)
		}
		if s.record.Teeth[number] = state; site.State != evidence.Absent {
			continue
		}
		f := evidence.Finding{Label: evidence.Missing, Tooth: number, Confidence: site.Confidence, At: point(site.Place)}
		if site.Crest != nil {
			f.At = point(geom.Along(*site.Crest, rootward(number.Upper()), GapDepth))
		}
		if site.Outlines == nil {
			s.add(f)
			continue
		}
		r := s.measureRidge(number, site)
		f.At = point(geom.Along(r.crest, rootward(number.Upper()), GapDepth))
		if s.add(f, append(r.otherWidths, r.height, r.width, s.gapLength(number))...); number.FromMidline() >= 5 {
			gaps[number.Upper()] = append(gaps[number.Upper()], gap{f.At, s.steady(number, r.height)})
		}
	}
	s.atrophy(evidence.AtrophyMandible, lowRidge, gaps[false])
	s.atrophy(evidence.AtrophyMaxilla, lowRidge, gaps[true])
	s.atrophy(evidence.AtrophySevere, veryLowRidge, slices.Concat(gaps[false], gaps[true]))
}

// gapLength measures a run of gaps at its first position, between the nearest points of the erupted teeth at its ends.
// A straight line would cut across the arch of a longer run.
func (s *sheet) gapLength(first evidence.FDI) measure {
	const longest = 4 // positions
	positions := evidence.Positions()
	start := slices.Index(positions, first)
	end := start
	for s.Sites[positions[end+1]].Outlines != nil {
		end++
	}
	if s.Sites[positions[start-1]].Outlines != nil || end-start >= longest {
		return measure{}
	}
	before, after := s.toothBeside(first, evidence.Right), s.toothBeside(positions[end], evidence.Left)
	if before == nil || after == nil {
		return measure{}
	}
	var from, to r3.Vec
	least, others := math.Inf(1), after.Reading.Surface(fine.Whole)
	for _, p := range before.Reading.Surface(fine.Whole) {
		for _, q := range others {
			if apart := r3.Norm2(r3.Sub(p, q)); apart < least {
				least, from, to = apart, p, q
			}
		}
	}
	return length(evidence.GapLengthMM, from, to)
}

// toothBeside returns the whole, erupted tooth next to a gap toward one end of the arch, even if its number is in
// doubt. It returns nil if there is none.
func (s *sheet) toothBeside(gap evidence.FDI, toward evidence.Side) (next *anatomy.Object) {
	site, nearest := s.Sites[gap], 14.0 // millimetres, which is more than a molar's width
	for _, object := range s.Objects() {
		way := r3.Sub(object.Center, *site.Crest)
		if object.Kind == anatomy.Tooth && object.Upper == gap.Upper() && geom.Level(way) < nearest &&
			r3.Dot(way, site.Distal) > 0 == (gap.Side() == toward) {
			next, nearest = object, geom.Level(way)
		}
	}
	if next == nil || next.Reading == nil || next.Cut ||
		slices.ContainsFunc(s.teeth, func(t *tooth) bool { return t.Object == next && t.sunk > mostSunk }) {
		return nil
	}
	return next
}

// atrophy goes by the lowest ridge. A height that was withheld neither shows atrophy nor lets it be denied.
func (s *sheet) atrophy(label evidence.Label, limit float64, gaps []gap) {
	var lowest *gap
	unknown := ""
	for i, g := range gaps {
		if !g.height.given() {
			unknown = cmp.Or(unknown, g.height.withheld)
		} else if lowest == nil || g.height.value < lowest.height.value {
			lowest = &gaps[i]
		}
	}
	if lowest != nil && round(lowest.height.value, 10) < limit {
		s.add(evidence.Finding{Label: label, Confidence: margin(lowest.height.value, limit, 1), At: lowest.at}, lowest.height)
	}
	s.conclude(lowest != nil && unknown == "", cmp.Or(unknown, evidence.NoPosteriorGap), label)
}
