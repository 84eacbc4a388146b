package findings

import (
	"cmp"
	"slices"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A ridge lower than this many millimetres, over the canal or under the sinus, is atrophic.
const (
	lowRidge     = 10.0
	veryLowRidge = 5.0
)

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
			f.At = point(geom.Along(*site.Crest, rootward(number.Upper()), 2))
		}
		if site.Outlines == nil {
			s.add(f)
			continue
		}
		r := s.measureRidge(number, site)
		f.At = point(geom.Along(r.crest, rootward(number.Upper()), 2))
		if s.add(f, r.height, r.width); number.FromMidline() >= 5 {
			gaps[number.Upper()] = append(gaps[number.Upper()], gap{f.At, s.steady(number, r.height)})
		}
	}
	s.atrophy(evidence.AtrophyMandible, lowRidge, gaps[false])
	s.atrophy(evidence.AtrophyMaxilla, lowRidge, gaps[true])
	s.atrophy(evidence.AtrophySevere, veryLowRidge, slices.Concat(gaps[false], gaps[true]))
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
	s.conclude(lowest != nil && unknown == "", cmp.Or(unknown, "no posterior gap was measured"), label)
}
