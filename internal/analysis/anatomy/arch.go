package anatomy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// perArch counts the places of an arch: 0 is the right third molar, and 15 the left.
const perArch = 16

// A jaw holds the mean layout of one arch.
type jaw struct {
	upper bool
	bone  Part
	// For positions 1 to 8: how far a tooth's centre lies beside and behind the central incisors'
	// in millimetres, and its volume in cubic millimetres. The centres are ToothFairy2's means.
	beside, behind, volume [8]float64
}

var jaws = [2]*jaw{
	{
		upper: true, bone: UpperBone,
		beside: [8]float64{4.15, 10.65, 15.7, 18.15, 20.25, 22.6, 24.9, 25.5},
		behind: [8]float64{0, 2.8, 7.8, 14.2, 20.5, 28.3, 37, 45.5},
		volume: [8]float64{520, 370, 610, 520, 510, 1050, 920, 750},
	},
	{
		bone:   LowerBone,
		beside: [8]float64{2.35, 6.85, 12, 16.35, 19.3, 22.55, 25.85, 30},
		behind: [8]float64{0, 1.2, 4.2, 9.1, 15.5, 24, 34.3, 44.2},
		volume: [8]float64{234, 287, 485, 401, 450, 950, 895, 799},
	},
}

// position counts from 0 at the midline.
func position(place int) int { return max(place-perArch/2, perArch/2-1-place) }

func (j *jaw) number(place int) evidence.FDI {
	if j.upper {
		return evidence.Positions()[place]
	}
	return evidence.Positions()[perArch+place]
}

// rootward points from the bite into this jaw.
func (j *jaw) rootward() r3.Vec {
	if j.upper {
		return r3.Vec{Z: 1}
	}
	return r3.Vec{Z: -1}
}

// mean returns a place's centre in the mean arch. It runs on straight behind the third molars.
func (j *jaw) mean(place float64) r3.Vec {
	at := func(place int) r3.Vec {
		i := position(place)
		return r3.Vec{X: math.Copysign(j.beside[i], float64(place)-7.5), Y: j.behind[i] - 20}
	}
	before := min(max(int(math.Floor(place)), 0), perArch-2)
	return r3.Add(at(before), r3.Scale(place-float64(before), r3.Sub(at(before+1), at(before))))
}

// A landmark ties a place of the arch to a point, give or take some millimetres.
type landmark struct {
	place     float64
	at        r3.Vec
	deviation float64
}

// An arch is the mean arch, bent to pass near some landmarks by Gaussian process regression.
type arch struct {
	*jaw
	marks   []landmark
	weights mat.Dense
}

func (j *jaw) fit(marks []landmark) *arch {
	a := &arch{jaw: j, marks: marks}
	covariance, residuals := mat.NewDense(len(marks), len(marks), nil), mat.NewDense(len(marks), 3, nil)
	for i, m := range marks {
		for k, other := range marks {
			covariance.Set(i, k, j.covariance(m.place, other.place))
		}
		covariance.Set(i, i, covariance.At(i, i)+m.deviation*m.deviation)
		r := r3.Sub(r3.Sub(m.at, marks[0].at), j.mean(m.place))
		residuals.SetRow(i, []float64{r.X, r.Y, r.Z})
	}
	// Each landmark's deviation keeps the matrix well conditioned.
	_ = a.weights.Solve(covariance, residuals)
	return a
}

// covariance allows any shift, some turning and stretching, and a little bending.
func (j *jaw) covariance(p, q float64) float64 {
	const shift, stretch, bend, bendReach = 100.0, 0.12, 1.5, 2.5
	return shift*shift + stretch*stretch*r3.Dot(j.mean(p), j.mean(q)) +
		bend*bend*math.Exp(-(p-q)*(p-q)/(2*bendReach*bendReach))
}

// fitMost fits an arch to those landmarks that agree with one another, or returns nil if there are none.
func (j *jaw) fitMost(marks []landmark) *arch {
	for len(marks) > 0 {
		a := j.fit(marks)
		worst, most := -1, 2.5
		for i, m := range marks {
			miss := r3.Sub(m.at, a.at(m.place))
			if off := math.Hypot(geom.Level(miss), miss.Z/2.5) / m.deviation; off > most {
				worst, most = i, off
			}
		}
		if worst < 0 {
			return a
		}
		marks = slices.Delete(slices.Clone(marks), worst, worst+1)
	}
	return nil
}

func (a *arch) at(place float64) r3.Vec {
	p := r3.Add(a.marks[0].at, a.mean(place))
	for i, m := range a.marks {
		w := a.weights.RawRowView(i)
		p = r3.Add(p, r3.Scale(a.covariance(place, m.place), r3.Vec{X: w[0], Y: w[1], Z: w[2]}))
	}
	return p
}

// humanSized reports whether the arch is within a third of the mean, across and from front to back.
func (a *arch) humanSized() bool {
	for _, chord := range [][2]float64{{2, 13}, {2, 7.5}, {7.5, 13}} {
		ratio := geom.Distance(a.at(chord[0]), a.at(chord[1])) / geom.Distance(a.mean(chord[0]), a.mean(chord[1]))
		if ratio < 0.7 || ratio > 1.35 {
			return false
		}
	}
	return true
}

// anchored reports whether a landmark lies near enough to a place for the arch to be trusted there.
func (a *arch) anchored(place int) bool {
	return slices.ContainsFunc(a.marks, func(m landmark) bool { return math.Abs(m.place-float64(place)) < 3.5 })
}

// nearest returns the place that is closest to a point as seen from above, and the way from there to the point.
func (a *arch) nearest(p r3.Vec) (place float64, away r3.Vec) {
	away.X = math.Inf(1)
	for at := -1.5; at <= perArch+0.5; at += 0.05 {
		if d := r3.Sub(p, a.at(at)); geom.Level(d) < geom.Level(away) {
			place, away = at, d
		}
	}
	return place, away
}

func (a *arch) distal(place float64) r3.Vec {
	d := r3.Sub(a.at(place+0.5), a.at(place-0.5))
	d.Z = 0
	return r3.Scale(math.Copysign(1/r3.Norm(d), place-7.5), d)
}

// biteLine runs between the arches, and on past the rami, with the midline at its middle.
func biteLine(arches [2]*arch) []r3.Vec {
	const reach, toBite = 100, 9.0
	at := func(place float64) r3.Vec {
		var sum r3.Vec
		var weights float64
		for _, a := range arches {
			if a == nil {
				continue
			}
			// Behind the teeth, the line follows the mandible's flare.
			weight := 1.0
			if a.upper {
				weight = 1 / (1 + math.Exp(math.Abs(place-7.5)-7))
			}
			sum, weights = r3.Add(sum, r3.Scale(weight, r3.Sub(a.at(place), r3.Scale(toBite, a.rootward())))), weights+weight
		}
		return r3.Scale(1/weights, sum)
	}
	smooth := func(place float64) r3.Vec {
		var sum r3.Vec
		for d := -0.8; d < 0.9; d += 0.4 {
			sum = r3.Add(sum, at(place+d))
		}
		return r3.Scale(0.2, sum)
	}
	line := make([]r3.Vec, 2*reach+1)
	line[reach] = smooth(7.5)
	for _, side := range []int{-1, 1} {
		place := 7.5
		for i := reach + side; i >= 0 && i < len(line); i += side {
			const probe = 0.1
			place += float64(side) * probe / geom.Distance(smooth(place+float64(side)*probe), line[i-side])
			line[i] = smooth(place)
		}
	}
	return line
}

// AlongArch returns how many millimetres from the midline the arch passes nearest to a point, as seen from above.
func (m *Map) AlongArch(p r3.Vec) float64 {
	return math.Abs(float64(m.nearestOnArch(p) - len(m.Arch)/2))
}

// DistalAt returns the direction of the arch, away from the midline, where it passes nearest to a point.
func (m *Map) DistalAt(p r3.Vec) r3.Vec {
	i := min(max(m.nearestOnArch(p), 1), len(m.Arch)-2)
	return r3.Scale(math.Copysign(1, float64(i-len(m.Arch)/2)), r3.Unit(r3.Sub(m.Arch[i+1], m.Arch[i-1])))
}

func (m *Map) nearestOnArch(p r3.Vec) (index int) {
	for i, q := range m.Arch {
		if geom.Level(r3.Sub(p, q)) < geom.Level(r3.Sub(p, m.Arch[index])) {
			index = i
		}
	}
	return index
}
