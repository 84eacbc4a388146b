package review

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/findings"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A labelSource reads the model's map of structures, which only the redrawing of a canal needs.
type labelSource func() (*anatomy.Map, error)

// In millimetres.
const (
	pullReach   = 6   // how far along a canal a drag bends it
	seenReach   = 3   // how far to each side of their point a reporter vouches for the canal
	longestDrag = 15  // to a new place, or from the end of the line to a new point
	usualRadius = 1.5 // of a canal that a reporter begins
)

// A drawnCanal is a centre line, with the points through which reporters have said that it runs.
type drawnCanal struct {
	line   []evidence.CanalPoint
	pinned []evidence.Point
}

// through returns the canal with its point nearest to from moved to another place. Past an end, the line grows instead.
func (d drawnCanal) through(from, to r3.Vec) (drawnCanal, error) {
	placed := evidence.CanalPoint{At: rounded(to), Radius: usualRadius, Seen: true}
	line := slices.Clone(d.line)
	if len(line) == 0 {
		return drawnCanal{[]evidence.CanalPoint{placed}, []evidence.Point{placed.At}}, nil
	}
	at := func(i int) r3.Vec { return vector(d.line[i].At) }
	nearest := 0
	for i := range line {
		if geom.Distance(at(i), from) < geom.Distance(at(nearest), from) {
			nearest = i
		}
	}
	shift, last := r3.Sub(to, at(nearest)), len(line)-1
	if r3.Norm(shift) > longestDrag {
		return d, invalid("that is over %d mm from the canal's line; go there in smaller steps", longestDrag)
	}
	inner := min(max(nearest, min(3, last)), max(last-3, 0))
	if placed.Radius = line[nearest].Radius; (nearest == 0 || nearest == last) && geom.Distance(from, at(nearest)) > 1 &&
		(last == 0 || r3.Dot(r3.Sub(from, at(nearest)), r3.Unit(r3.Sub(at(nearest), at(inner)))) > 1) {
		// A line runs from the front to the back.
		return drawnCanal{
			extended(line, placed, nearest == 0 && (last > 0 || shift.Y < 0)), append(slices.Clone(d.pinned), placed.At),
		}, nil
	}
	pinned := slices.DeleteFunc(slices.Clone(d.pinned), func(p evidence.Point) bool { return p == line[nearest].At })
	// The point moves across the line, and its neighbours follow less and less, up to the next one that is pinned.
	for _, step := range []int{-1, 1} {
		reach := 1
		for i := nearest + step; reach < pullReach && (i < 0 || i > last || !slices.Contains(pinned, line[i].At)); i += step {
			reach++
		}
		for n, i := 1, nearest+step; n < reach && i >= 0 && i <= last; n, i = n+1, i+step {
			line[i].At = rounded(geom.Along(at(i), shift, (1+math.Cos(math.Pi*float64(n)/float64(reach)))/2))
			line[i].Seen = line[i].Seen || n <= seenReach
		}
	}
	line[nearest] = placed
	line = slices.CompactFunc(line, func(p, q evidence.CanalPoint) bool { return p.At == q.At })
	return drawnCanal{line, append(pinned, placed.At)}, nil
}

// extended goes straight from an end of a line to a new point, in steps of about a millimetre.
func extended(line []evidence.CanalPoint, to evidence.CanalPoint, atFront bool) []evidence.CanalPoint {
	if atFront {
		slices.Reverse(line)
	}
	end := vector(line[len(line)-1].At)
	way := r3.Sub(vector(to.At), end)
	for n, steps := 1.0, math.Round(r3.Norm(way)); n < steps; n++ {
		line = append(line, evidence.CanalPoint{At: rounded(geom.Along(end, way, n/steps)), Radius: to.Radius, Seen: true})
	}
	if line = append(line, to); atFront {
		slices.Reverse(line)
	}
	return line
}

func rounded(v r3.Vec) evidence.Point {
	return evidence.Point{math.Round(v.X*100) / 100, math.Round(v.Y*100) / 100, math.Round(v.Z*100) / 100}
}

// redraw applies a step that planRedraw has completed.
func (c *correction) redraw(s *step) error {
	before := c.canals[s.Side]
	after, err := before.through(vector(s.Line[0]), vector(s.Line[1]))
	if err != nil {
		return err
	}
	c.canals[s.Side] = after
	for _, f := range s.Follows {
		c.follow(s, f)
	}
	const leastTurn = 2 // millimetres aside, which may put the canal in the other half of the jaw
	for _, e := range c.entries {
		if isCourse := e.Label.Rival() != "" && e.Label.Side() == s.Side; isCourse && !e.added &&
			geom.Level(r3.Sub(vector(s.Line[1]), vector(s.Line[0]))) > leastTurn {
			e.outdated = "it was read off the line before that was moved"
		}
	}
	return nil
}

// planRedraw finds a step's side, and measures again all that the change of the line affects. The step keeps the
// results, so that a replay needs no map.
func (c *correction) planRedraw(s *step, source labelSource) error {
	if err := checkLine(s.Line); err != nil {
		return err
	}
	labels, err := source()
	if err != nil {
		return err
	}
	to := vector(s.Line[1])
	if !slices.ContainsFunc(labels.Ball(to, 5), func(o int) bool { return labels.Labels[o] == anatomy.Mandible }) {
		return invalid("that place is not in the mandible")
	}
	s.Side, s.Follows = labels.SideOf(to), nil
	before := c.canals[s.Side]
	after, err := before.through(vector(s.Line[0]), to)
	if err != nil {
		return err
	}
	// Only what the change alters is replaced, since the model measured more finely than the map allows.
	remeasure := func(f follow, take func([]evidence.CanalPoint) findings.Remeasured) {
		if f.Remeasured = take(after.line); f.Remeasured != take(before.line) {
			s.Follows = append(s.Follows, f)
		}
	}
	_, items := c.result()
	items = slices.DeleteFunc(items, func(item Item) bool {
		return !item.stands() || item.Laterality() != s.Side || item.Position().Upper()
	})
	distance := func(f follow, voxels []int, known evidence.Finding) {
		var surface []evidence.Point
		for _, name := range []string{evidence.DistanceMM, evidence.ClearanceMM} {
			if caliper, ok := known.Calipers[name]; ok {
				surface = append(surface, caliper[0])
			}
		}
		f.Grid = math.Round(labels.Steps[0].X*100) / 100
		remeasure(f, func(line []evidence.CanalPoint) findings.Remeasured {
			return findings.DistanceTo(line, labels, voxels, surface...)
		})
	}
	for _, position := range evidence.Positions() {
		if position.OverCanal() && position.Side() == s.Side && c.states[position] == evidence.Present {
			known := evidence.Finding{Calipers: map[string]evidence.Caliper{}}
			for _, item := range items {
				if item.Position() == position {
					maps.Copy(known.Calipers, item.Calipers)
				}
			}
			distance(follow{Tooth: position}, voxelsOf(labels, uint8(c.origins[position]), nil), known)
		}
	}
	for _, item := range items {
		switch crest, hasCrest := crestOf(item.Finding); {
		case item.Label == evidence.Implant && item.At != nil:
			distance(follow{Finding: item.ID, Name: evidence.DistanceMM}, voxelsOf(labels, anatomy.Implant, func(p r3.Vec) bool {
				return c.nearestImplant(p) == item.ID
			}), item.Finding)
		case item.Label == evidence.Missing && item.Tooth.FromMidline() >= 4 && hasCrest:
			remeasure(
				follow{Finding: item.ID, Name: evidence.BoneHeightMM},
				func(line []evidence.CanalPoint) findings.Remeasured {
					return findings.HeightTo(line, labels, crest)
				},
			)
		case item.At != nil && (item.Label == evidence.LesionCloseToCanal || item.Measurements[evidence.BoneHeightMM] > 0) &&
			findings.DistanceTo(before.line, labels, nil, *item.At) != findings.DistanceTo(after.line, labels, nil, *item.At):
			// The map has no lesions, and the first release kept no crests, so their old figures can only go.
			name := map[bool]string{true: evidence.BoneHeightMM, false: evidence.DistanceMM}[item.Label == evidence.Missing]
			s.Follows = append(
				s.Follows,
				follow{Finding: item.ID, Name: name, Remeasured: findings.Remeasured{Withheld: unmeasured}},
			)
		}
	}
	return nil
}

// crestOf returns where a gap's height begins. Without a height, that is over the middle of its width.
func crestOf(gap evidence.Finding) (evidence.Point, bool) {
	if height, ok := gap.Calipers[evidence.BoneHeightMM]; ok {
		// A reporter may have drawn it from the canal upward.
		return slices.MaxFunc(height[:], func(p, q evidence.Point) int { return cmp.Compare(p[2], q[2]) }), true
	}
	if _, ok := gap.Calipers[evidence.BoneWidthMM]; !ok || gap.At == nil || gap.Source == evidence.Reporter &&
		gap.Withheld[evidence.BoneHeightMM] == "" {
		return evidence.Point{}, false
	}
	return rounded(geom.Along(vector(*gap.At), r3.Vec{Z: 1}, findings.GapDepth)), true
}

func voxelsOf(labels *anatomy.Map, label uint8, counts func(r3.Vec) bool) (voxels []int) {
	for o, l := range labels.Labels {
		if l == label && (counts == nil || counts(labels.At(o))) {
			voxels = append(voxels, o)
		}
	}
	return voxels
}

// nearestImplant returns the ID of the implant to which a voxel of implant metal belongs.
func (c *correction) nearestImplant(p r3.Vec) (id string) {
	least := math.Inf(1)
	for _, f := range c.machine.Findings {
		if f.Label == evidence.Implant && f.At != nil && geom.Distance(p, vector(*f.At)) < least {
			id, least = f.ID, geom.Distance(p, vector(*f.At))
		}
	}
	return id
}
