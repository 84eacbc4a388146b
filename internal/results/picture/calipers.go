package picture

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// Line is a caliper on a slice. Its places are in millimetres to the right of the slice's centre, and below it.
type Line struct {
	From, To [2]float64
	// Text is the length, and Label the place for its middle.
	Text  string
	Label [2]float64
}

// inPlane is how many millimetres off a section both ends of a caliper may lie for it to be drawn there.
const inPlane = 0.5

// Calipers lists those of some findings, each once, in the order in which they choose their sections.
// A ridge's widths come first, which keeps the section across the arch upright. The longest follow.
func Calipers(findings ...evidence.Finding) []evidence.Caliper {
	var across, others []evidence.Caliper
	for _, f := range findings {
		for _, name := range slices.Sorted(maps.Keys(f.Calipers)) {
			switch c := f.Calipers[name]; {
			case slices.Contains(widths, name):
				across = append(across, c)
			case !slices.Contains(others, c):
				others = append(others, c)
			}
		}
	}
	slices.SortStableFunc(others, func(a, b evidence.Caliper) int { return cmp.Compare(lengthOf(b), lengthOf(a)) })
	return append(across, others...)
}

func lengthOf(c evidence.Caliper) float64 { return geom.Distance(vector(c[0]), vector(c[1])) }

// sectionsAt returns the three cuts at a place. Each is moved and tilted to hold the first caliper that
// no earlier cut shows, unless that would turn it into another kind of cut.
func sectionsAt(a *arch, at evidence.Point, calipers []evidence.Caliper) map[Cut]section {
	const mostTilt = 0.75 // the sine of the angle
	cuts, left := map[Cut]section{}, slices.Clone(calipers)
	for _, cut := range Cuts {
		s := sectionAt(a, at, cut)
		lead := slices.IndexFunc(left, func(c evidence.Caliper) bool {
			return math.Abs(s.depthOf(vector(c[1]))-s.depthOf(vector(c[0]))) <= max(mostTilt*lengthOf(c), inPlane)
		})
		if lead >= 0 {
			s = s.through(left[lead])
		}
		left, cuts[cut] = slices.DeleteFunc(left, s.shows), s.framing(calipers)
	}
	return cuts
}

// through returns the nearest section that holds a caliper. A short one needs no tilt.
func (s section) through(c evidence.Caliper) section {
	from, to := vector(c[0]), vector(c[1])
	s.centre = geom.Along(from, r3.Sub(to, from), 0.5)
	if math.Abs(s.depthOf(to)) > inPlane/2 {
		direction := r3.Unit(r3.Sub(to, from))
		return s.facing(s.centre, r3.Unit(geom.Along(s.normal(), direction, -r3.Dot(s.normal(), direction))))
	}
	return s
}

// holdingMost turns a section a little about the first of some calipers, if it then shows more of them.
func (s section) holdingMost(calipers []evidence.Caliper) section {
	const leastCosine = 0.9
	from, axis := vector(calipers[0][0]), r3.Sub(vector(calipers[0][1]), vector(calipers[0][0]))
	hidden := func(s section) int { return len(slices.DeleteFunc(slices.Clone(calipers), s.shows)) }
	best := s
	for _, c := range calipers[1:] {
		normal := r3.Unit(r3.Cross(axis, r3.Sub(vector(c[1]), from)))
		if cosine := r3.Dot(normal, s.normal()); math.Abs(cosine) > leastCosine {
			if turned := s.facing(from, r3.Scale(math.Copysign(1, cosine), normal)); hidden(turned) < hidden(best) {
				best = turned
			}
		}
	}
	return best
}

// facing returns the section through a point with another normal, and as upright as that allows.
func (s section) facing(centre, normal r3.Vec) section {
	s.centre, s.right = centre, r3.Unit(r3.Cross(s.up, normal))
	s.up = r3.Cross(normal, s.right)
	return s
}

func (s section) shows(c evidence.Caliper) bool {
	return math.Abs(s.depthOf(vector(c[0]))) <= inPlane && math.Abs(s.depthOf(vector(c[1]))) <= inPlane
}

// framing centres a section that shows any of some calipers on them all, and widens it if they need more room.
func (s section) framing(calipers []evidence.Caliper) section {
	const margin = 10 // millimetres, for the labels at the edges
	if !slices.ContainsFunc(calipers, s.shows) {
		return s
	}
	s, extent := s.centredOn(calipers)
	zoom := max(1, (extent.x+margin)/sectionWidth, (extent.y+margin)/sectionHeight)
	s.WidthMM, s.heightMM = zoom*sectionWidth, zoom*sectionHeight
	return s
}

// centredOn moves a section in its plane to the middle of some calipers, and says how far they extend.
func (s section) centredOn(calipers []evidence.Caliper) (section, point) {
	var xs, ys []float64
	for _, c := range calipers {
		from, to := s.project(vector(c[0])), s.project(vector(c[1]))
		xs, ys = append(xs, from.x, to.x), append(ys, from.y, to.y)
	}
	left, right, top, bottom := slices.Min(xs), slices.Max(xs), slices.Min(ys), slices.Max(ys)
	s.centre = geom.Along(geom.Along(s.centre, s.right, (left+right)/2), s.up, -(top+bottom)/2)
	return s, point{right - left, bottom - top}
}

// lines returns the calipers that lie in a section. Each label keeps clear of the lines, and of the labels before it.
func (s section) lines(calipers []evidence.Caliper) (lines []Line) {
	const beside = 4.0 // millimetres
	var taken []point
	for _, c := range calipers {
		if s.shows(c) {
			from, to := s.project(vector(c[0])), s.project(vector(c[1]))
			lines = append(lines, Line{
				From: [2]float64{from.x, from.y}, To: [2]float64{to.x, to.y},
				Text: fmt.Sprintf("%.1f", math.Round(10*lengthOf(c))/10),
			})
			for part := 0.0; part <= 1; part += 0.1 {
				taken = append(taken, point{from.x + part*(to.x-from.x), from.y + part*(to.y-from.y)})
			}
		}
	}
	for i, l := range lines {
		// A level line is labelled past its ends, and an upright one beside its middle or its start.
		spots := []point{
			{max(l.From[0], l.To[0]) + beside, (l.From[1] + l.To[1]) / 2},
			{min(l.From[0], l.To[0]) - beside, (l.From[1] + l.To[1]) / 2},
		}
		if math.Abs(l.To[1]-l.From[1]) > math.Abs(l.To[0]-l.From[0]) {
			spots = nil
			for _, part := range []float64{0.5, 0.25, 0.75, 1} {
				x, y := l.From[0]+part*(l.To[0]-l.From[0]), l.From[1]+part*(l.To[1]-l.From[1])
				spots = append(spots, point{x + beside, y}, point{x - beside, y})
			}
		}
		room := func(spot point) float64 {
			least := beside - 0.5
			for _, p := range taken {
				least = min(least, math.Hypot(p.x-spot.x, 1.5*(p.y-spot.y)))
			}
			return min(least, s.WidthMM/2-math.Abs(spot.x))
		}
		best := slices.MaxFunc(spots, func(p, q point) int { return cmp.Compare(room(p), room(q)) })
		lines[i].Label, taken = [2]float64{best.x, best.y},
			append(taken, best, point{best.x - 2, best.y}, point{best.x + 2, best.y})
	}
	return lines
}
