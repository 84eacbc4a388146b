package phantom

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// A jaw is a plate of bone that follows an arch. Its frame has the bite at z = 0.
type jaw struct {
	upper  bool
	pose   pose
	arch   *arch
	sites  []*site
	extras []*site
	crest  curve // distance from the bite to the bone, along the arch
	// By place along the arch and distance from the bite: depth inside the jaw's outline seen from
	// the side, half its thickness, and how far its middle lies towards the cheek.
	outline, thickness, shift table
	height, ramus             float64 // of the mandible, as shares of the mean
}

func newJaw(r dice, h history, upper bool, at pose) *jaw {
	j := &jaw{upper: upper, pose: at, arch: newArch(r, upper), height: r.normal(1, 0.05), ramus: r.normal(1, 0.08)}
	j.sites = newSites(r, h, j)
	j.extras = newExtras(r, h, j)
	var lean curve
	for _, s := range j.sites {
		j.crest = append(j.crest, [2]float64{s.along, s.crest})
		lean = append(lean, [2]float64{s.along, j.arch.buccal.at(s.socket.X, s.socket.Y) / 14})
	}
	outline := j.outlineOver(j.crest)
	stout, chin := r.normal(1, 0.07), r.between(0, 4)
	over := func(f func(s, d float64) float64) table { return tabulate(-archReach, archReach, -45, 50, f) }
	j.outline = over(outline.depth)
	j.thickness = over(func(s, d float64) float64 { return stout * j.halfThickness(math.Abs(s), d) })
	j.shift = over(func(s, d float64) float64 {
		if upper {
			return lean.at(s) * clamp(d, 0, 22)
		}
		behind := clamp((math.Abs(s)-56)/16, 0, 1)
		return mix(lean.at(s)*clamp(d, 0, 23)+chin*clamp((d-23)/12, 0, 1)*clamp(1.5-math.Abs(s)/16, 0, 1), 7, behind)
	})
	return j
}

// rootward is the sign of z from the bite to this jaw's roots.
func (j *jaw) rootward() float64 {
	if j.upper {
		return 1
	}
	return -1
}

func (j *jaw) outlineOver(crest curve) polygon {
	end := crest[len(crest)-1][0]
	half := polygon{{end + 4, 9}, {end + 7, 16}, {end + 6, 30}, {24, 30}, {10, 24}}
	if !j.upper {
		half = polygon{
			{67, 2}, {69, -12}, {73, -30}, {78, -29}, {84, -17}, {91, -17}, {98, -31}, {105, -31},
			{101, -8}, {96, 16}, {89, 27}, {66, 32}, {44, 37}, {12, 40},
		}
		for i, p := range half {
			half[i][1] = p[1] * mix(j.ramus, j.height, clamp(p[1], 0, 1))
		}
	}
	outline := slices.Concat(polygon(crest), half)
	for _, p := range slices.Backward(half) {
		outline = append(outline, [2]float64{-p[0], p[1]})
	}
	return outline
}

func (j *jaw) halfThickness(s, d float64) float64 {
	if j.upper {
		return curve{{8, 4.2}, {24, 5.2}, {40, 6.8}, {62, 6.3}}.at(s) + 0.06*max(0, d-12)
	}
	body := curve{{8, 3.7}, {24, 4.8}, {42, 6}, {56, 7.4}}.at(s) + curve{{18, 0}, {32, 2.6}}.at(d)*clamp(1-s/30, -0.5, 1)
	ramus := curve{{-28, 1.8}, {-10, 2.6}, {6, 4.6}, {16, 4}, {26, 2.8}}.at(d)
	return mix(body, ramus, clamp((s-60)/16, 0, 1))
}

// solid is the plate with its edges rounded.
func (j *jaw) solid() solid {
	low, high := vec(-62, -10, -48), vec(62, 100, 42)
	if j.upper {
		low, high = vec(-42, -6, 3), vec(42, 68, 32)
	}
	return solid{low, high, func(q r3.Vec) float64 {
		s, d := j.arch.along.at(q.X, q.Y), q.Z*j.rootward()
		half := j.thickness.at(s, d)
		round := min(half, mix(3, 6, clamp((d-15)/10, 0, 1)))
		across := math.Abs(j.arch.buccal.at(q.X, q.Y)-j.shift.at(s, d)) - half + round
		edge := round - j.outline.at(s, d)
		return round - length(max(across, 0), max(edge, 0), 0) - min(max(across, edge), 0)
	}}
}

// middle is a place in the middle of the bone, or off it by a share of its half thickness.
func (j *jaw) middle(s, d, buccal float64) r3.Vec {
	return j.arch.point(s, j.shift.at(s, d)+buccal*j.thickness.at(s, d), d*j.rootward())
}

func (j *jaw) condyle(side float64) solid {
	return ellipsoid(j.middle(side*101.5, -31*j.ramus, -0.5), vec(9, 4.6, 5.5))
}

// A sinus lies within the maxilla's frame.
type sinus struct {
	solid
	floor  float64
	lining float64 // height of thickened mucosa above the floor
}

func newSinus(r dice, h history, side float64) sinus {
	radii := vec(r.between(11, 13.5), r.between(16, 20), r.between(15, 18))
	s := sinus{floor: r.between(15, 22)}
	s.solid = ellipsoid(vec(side*r.normal(24.5, 0.8), r.normal(33, 1.2), s.floor+radii.Z), radii).rough(r, 0.8, 26)
	if r.chance(0.08 * h.disease) {
		s.lining = r.between(7, 16)
	}
	return s
}

// A lesion is a ball of lost or of dense bone.
type lesion struct {
	jaw       *jaw
	site      *site // whose apex it surrounds, if any
	center    r3.Vec
	radius    float64
	sclerotic bool
}

func newLesions(r dice, h history, upper, lower *jaw) []lesion {
	var lesions []lesion
	for _, j := range []*jaw{upper, lower} {
		for _, s := range j.sites {
			if (s.rootFilled || s.decayed || s.kind == remnant) && r.chance(0.22) {
				lesions = append(lesions, lesion{j, s, s.pose.outward(s.form.apex()), r.between(2.3, 4), false})
			}
		}
	}
	for _, sclerotic := range []bool{false, true} {
		if r.chance(0.06 * h.disease) {
			center := lower.middle(r.between(-22, 22), 31*lower.height, 0)
			lesions = append(lesions, lesion{lower, nil, center, r.between(2.8, 3.8), sclerotic})
		}
	}
	return lesions
}
