package phantom

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/pipeline/evidence"
)

// details describes an impacted third molar, and how the canal passes it if that is close and can be seen.
func (t *truth) details(j *jaw, s *site) map[string]string {
	details := map[string]string{evidence.Direction: s.direction(j)}
	if j.upper {
		return details
	}
	distance, at := t.toCanal(s.pose, s.solid())
	nearest := j.pose.inward(at)
	if distance > closeToCanal || !t.showsCanal(nearest) {
		return details
	}
	canal := slices.MinFunc(slices.Concat(t.canals[0].path, t.canals[1].path), func(a, b r3.Vec) int {
		return cmp.Compare(r3.Norm2(r3.Sub(a, nearest)), r3.Norm2(r3.Sub(b, nearest)))
	})
	// The offset is from the tooth's axis, since a point where the two overlap may lie anywhere in the canal.
	onAxis := s.pose.outward(r3.Vec{Z: s.pose.inward(canal).Z})
	switch buccal := r3.Dot(r3.Sub(canal, onAxis), j.arch.normal(s.along)); {
	case buccal > s.form.thickness/3:
		details[evidence.CanalSide] = evidence.CanalBuccal
	case buccal < -s.form.thickness/3:
		details[evidence.CanalSide] = evidence.CanalLingual
	default:
		details[evidence.CanalSide] = evidence.CanalBelow
	}
	// Between these distances, the ligament leaves less than a voxel of bone.
	if distance < 0.3 {
		details[evidence.CanalWall] = evidence.WallAbsent
	} else if distance > 0.3+detail {
		details[evidence.CanalWall] = evidence.WallPresent
	}
	return details
}

// direction is Winter's class, from the degrees by which a third molar's crown leans forward.
func (s *site) direction(j *jaw) string {
	const upright, level = 15, 70
	axis, distal := s.pose.axes[2], r3.Scale(math.Copysign(1, s.along), j.arch.tangent(s.along))
	switch forward := math.Atan2(r3.Dot(axis, distal), axis.Z*j.rootward()) * 180 / math.Pi; {
	case forward < -upright:
		return evidence.Distoangular
	case forward <= upright:
		return evidence.Vertical
	case forward < level:
		return evidence.Mesioangular
	}
	return evidence.Horizontal
}
