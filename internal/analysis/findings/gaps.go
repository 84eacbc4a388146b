package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A ridge lower than this many millimetres, over the canal or under the sinus, is atrophic.
const (
	lowRidge     = 10.0
	veryLowRidge = 5.0
)

// positions records each position's state, and measures the ridge at each gap.
func (s *sheet) positions() {
	var lowest [2]*evidence.Finding // of the lower and the upper jaw
	for _, number := range evidence.Positions() {
		site := s.Sites[number]
		state := evidence.Tooth{State: site.State, Confidence: confidence(site.Confidence), Reason: site.Reason}
		if site.State == evidence.Present {
			state.Center = point(site.Object.Center)
		}
		if s.record.Teeth[number] = state; site.State != evidence.Absent {
			continue
		}
		gap := evidence.Finding{Label: evidence.Missing, Tooth: number, Confidence: site.Confidence, At: point(site.Place)}
		if site.Crest != nil {
			gap.At = point(geom.Along(*site.Crest, rootward(number.Upper()), 2))
			// Nobody replaces a third molar, and an implant's site is taken.
			if number%10 < 8 && (site.Object == nil || site.Object.Kind != anatomy.Screw) {
				gap.Measurements = s.ridge(number, site)
			}
		}
		s.add(gap)
		jaw := &lowest[int(bonus(number.Upper(), 1))]
		if height, ok := gap.Measurements[evidence.BoneHeightMM]; ok && number%10 >= 5 && (*jaw == nil || height < (*jaw).Measurements[evidence.BoneHeightMM]) {
			*jaw = &gap
		}
	}
	s.atrophy(evidence.AtrophyMandible, lowRidge, lowest[0])
	s.atrophy(evidence.AtrophyMaxilla, lowRidge, lowest[1])
	s.atrophy(evidence.AtrophySevere, veryLowRidge, lowest[:]...)
}

// ridge measures the bone's height to the canal or the sinus floor, and its width just below the crest.
func (s *sheet) ridge(number evidence.FDI, site *anatomy.Site) measurements {
	values, inward := measurements{}, s.biteNormal(number.Upper())
	// The crest is the centre of the first voxel of bone.
	top := geom.Along(*site.Crest, inward, -s.Steps[0].X/2)
	if number.Upper() {
		if height, ok := s.walk(top, inward, 20, only(anatomy.Sinus)); ok && number%10 > 3 {
			// A thick lining looks like marrow, so go back to the floor's cortex in the scan's own voxels.
			for height > 1 && s.Fine(geom.Along(top, inward, height-0.3)) < 0.25 {
				height -= 0.1
			}
			values[evidence.BoneHeightMM] = height
		}
	} else if near, ok := s.toCanal(number.Side(), []r3.Vec{top}); ok && number%10 > 4 && math.Abs(r3.Dot(r3.Sub(near.canal, top), site.Distal)) < 9 {
		values[evidence.BoneHeightMM] = near.distance
	}
	below, across := geom.Along(top, inward, 3), r3.Unit(r3.Cross(site.Distal, inward))
	leaves := func(p anatomy.Part) bool { return !isBone(p) && p != anatomy.Canal }
	one, sawOne := s.walk(below, across, 12, leaves)
	other, sawOther := s.walk(below, r3.Scale(-1, across), 12, leaves)
	if sawOne && sawOther && one+other > 0 {
		values[evidence.BoneWidthMM] = one + other
	}
	return values
}

func (s *sheet) atrophy(label evidence.Label, limit float64, gaps ...*evidence.Finding) {
	gaps = list.Filter(gaps, func(gap *evidence.Finding) bool { return gap != nil })
	for _, gap := range gaps {
		if height := gap.Measurements[evidence.BoneHeightMM]; height < limit && !s.found(label) {
			s.add(evidence.Finding{Label: label, Confidence: margin(height, limit, 1), At: gap.At, Measurements: measurements{evidence.BoneHeightMM: height}})
		}
	}
	s.conclude(len(gaps) > 0, "no posterior gap was measured", label)
}
