package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// relateToCanal says on which side of a lower tooth its canal passes, and whether bone lies between the two.
// It returns the distance, unless that is close and so has a finding of its own.
func (s *sheet) relateToCanal(t *tooth, f *evidence.Finding) (clearance measure) {
	const farthest, contact, apart = 5, 0.3, 0.8 // millimetres
	if t.Upper {
		return clearance
	}
	gap := s.toothToCanal(t)
	if !gap.isClose() && !t.Cut {
		clearance = gap
		clearance.name = evidence.ClearanceMM
	}
	if !gap.given() || gap.value > farthest {
		return clearance
	}
	root, wall := gap.ends[0], gap.ends[1]
	sections := s.Canals[t.number.Side()].Sections
	nearest := sections[0]
	for _, section := range sections {
		if geom.Distance(section.Center, wall) < geom.Distance(nearest.Center, wall) {
			nearest = section
		}
	}
	f.Details = with(f.Details, evidence.CanalSide, s.canalSide(t, nearest.Center, root))
	// Between those two limits a wall would be thinner than the scan can show.
	if gap.value <= contact {
		f.Details[evidence.CanalWall] = evidence.WallAbsent
	} else if gap.value >= apart && t.Reading.Holds(fine.Bone, geom.Mean(gap.ends)) {
		f.Details[evidence.CanalWall] = evidence.WallPresent
	}
	return clearance
}

// canalSide looks from the canal's centre toward the cheek and the tongue, and then at the nearest point of the tooth.
func (s *sheet) canalSide(t *tooth, canal, root r3.Vec) string {
	buccal := s.buccal(t.number)
	meetsRoot := func(sign float64) bool {
		for d := 0.0; d < 5; d += 0.3 {
			if t.Reading.Holds(fine.Whole, geom.Along(canal, buccal, sign*d)) {
				return true
			}
		}
		return false
	}
	away := r3.Sub(canal, root)
	outward := r3.Dot(away, buccal)
	switch {
	case meetsRoot(1) && meetsRoot(-1) && !t.Reading.Holds(fine.Whole, canal):
		return evidence.CanalBetween
	case math.Abs(outward) < r3.Norm(away)*math.Sqrt2/2:
		return evidence.CanalBelow
	case outward > 0:
		return evidence.CanalBuccal
	}
	return evidence.CanalLingual
}
