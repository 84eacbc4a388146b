package findings

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/canal"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// The reasons for which a ridge is not measured.
const (
	noCrest = "crest not clear"
	noSides = "sides of the ridge not clear"
	noFloor = "sinus floor not seen"
)

// In millimetres.
const (
	implantGlare = 3.0 // how far a neighbouring implant hides a ridge's outline
	outlineError = 0.5 // how far the network's outline may lie off an edge
)

// A ridge is the section across the arch at a gap. The ridge network says where its surfaces lie,
// and the scan's own voxels then fix each end of a length.
type ridge struct {
	*sheet
	outline                *anatomy.Outline
	across, inward, distal r3.Vec
}

// A ridgeReading is what one section says of a gap. The height runs from the crest to the canal or the sinus floor.
type ridgeReading struct {
	crest         r3.Vec
	height, width measure
	otherWidths   []measure
}

func unread(site *anatomy.Site, reason string) ridgeReading {
	return ridgeReading{
		*site.Crest, withheld(evidence.BoneHeightMM, reason), withheld(evidence.BoneWidthMM, reason), nil,
	}
}

// measureRidge reads each section at a gap, and returns the reading that agrees best with the others.
func (s *sheet) measureRidge(number evidence.FDI, site *anatomy.Site) ridgeReading {
	inward := s.BiteNormal(number.Upper())
	if slices.ContainsFunc(s.Ball(geom.Along(*site.Crest, inward, 1), implantGlare), func(o int) bool {
		return s.Parts[o] == anatomy.Fixture
	}) {
		return unread(site, streaked)
	}
	var readings []ridgeReading
	for _, outline := range site.Outlines {
		readings = append(readings,
			ridge{s, outline, outline.Across(), inward, r3.Cross(inward, outline.Across())}.read(number, site))
	}
	apart := func(a, b measure) float64 {
		const lacking = 5 // millimetres, so that a figure is given where most sections have one
		if a.given() != b.given() {
			return lacking
		}
		return bonus(a.given(), math.Abs(a.value-b.value))
	}
	disagreement := func(r ridgeReading) (sum float64) {
		for _, other := range readings {
			sum += 2*apart(r.height, other.height) + apart(r.width, other.width)
		}
		return sum
	}
	return slices.MinFunc(readings, func(a, b ridgeReading) int { return cmp.Compare(disagreement(a), disagreement(b)) })
}

func (r ridge) read(number evidence.FDI, site *anatomy.Site) ridgeReading {
	crest, ok := r.crest(geom.Along(*site.Crest, r.distal, r3.Dot(r3.Sub(r.outline.Origin, *site.Crest), r.distal)))
	// The ridge network may take a rootless tooth for the top of the bone.
	if !ok || site.Object != nil && r3.Dot(r3.Sub(crest, site.Object.Center), r.inward) < 1 {
		return unread(site, noCrest)
	}
	// The top of a healing socket or a graft is too faint to hold an implant, so the crest may lie well below the outline.
	crest, grid := r.sharpen(crest, r3.Scale(-1, r.inward), 2)
	var height measure
	switch {
	case number.FromMidline() < 4:
		height = withheld(evidence.BoneHeightMM, evidence.NothingBeyondRidge)
	case number.Upper():
		height = r.heightToSinus(crest, number)
	default:
		height = r.heightToCanal(crest, number.Side())
	}
	if height.given() && r.leavesBone(height.ends[0], height.ends[1]) {
		return unread(site, noCrest)
	}
	return ridgeReading{crest, height.on(grid), r.width(evidence.BoneWidthMM, crest, 3), []measure{
		r.width(evidence.BoneWidth1MM, crest, 1), r.width(evidence.BoneWidth5MM, crest, 5),
		r.width(evidence.BoneWidth7MM, crest, 7),
	}}
}

// leavesBone reports whether a height crosses soft tissue. It then starts on something else than the crest, such as
// the tooth of a scan template, and would be far too great.
func (r ridge) leavesBone(crest, end r3.Vec) bool {
	const step, spared, most = 0.25, 2.5, 1.0 // millimetres; a canal's top or a thin floor may not count as bone
	direction, outside := r3.Unit(r3.Sub(end, crest)), 0.0
	for d := 1.0; d < geom.Distance(crest, end)-spared; d += step {
		outside += bonus(r.outline.Chance(r.outline.Bone, geom.Along(crest, direction, d)) < 0.3, step)
	}
	return outside > most
}

// pass returns how far from a point a map first rises through one half (1), or falls through it (-1).
func (r ridge) pass(of []float32, sign float64, from, direction r3.Vec, reach float64) (distance float64, ok bool) {
	const step = 0.15
	chance := func(d float64) float64 { return sign * (r.outline.Chance(of, geom.Along(from, direction, d)) - 0.5) }
	for d := step; d <= reach; d += step {
		if before, here := chance(d-step), chance(d); before < 0 && here >= 0 {
			return d - step*here/(here-before), true
		}
	}
	return 0, false
}

// isClear holds for a surface of the bone that the network is sure of, and that is not the edge of the view.
func (r ridge) isClear(surface, outward r3.Vec) bool {
	beyond := geom.Along(surface, outward, 1)
	_, inScan := r.Scan.Locate(beyond)
	return inScan && r.outline.Chance(r.outline.Bone, beyond) < 0.3
}

// sharpen moves a point of the network's outline to the edge in the scan's own voxels, at most some millimetres inward.
// Where those show no edge, the point stays, and the network's pixel size is returned with it.
func (r ridge) sharpen(surface, outward r3.Vec, inward float64) (at r3.Vec, grid float64) {
	const blur = 0.7 // how far to each side an edge spreads
	line, aside := ray{from: surface, direction: outward}, r3.Cross(outward, r.distal)
	for i := range 5 {
		line.beside = append(line.beside, geom.Along(r3.Scale(float64(i-2)/2, r.distal), aside, 0.15*float64(i%3-1)))
	}
	d, ok := r.edge(line, -inward-blur, outlineError+blur)
	if ok && d >= -inward && d <= outlineError {
		return line.at(d), 0
	}
	return surface, model.FinePixel
}

// crest returns the bone's surface over the middle of the ridge's top, near the segmenter's guess. The highest point
// would not do, since on a flat or hollow ridge it lies on whichever rim happens to be higher.
func (r ridge) crest(near r3.Vec) (r3.Vec, bool) {
	const (
		reach, step  = 9.0, 0.2
		above, below = 6.0, 10.0
		top, spread  = 2.0, 4.0 // the depth that counts as the top, and how far aside it may reach
	)
	start := func(aside float64) r3.Vec { return geom.Along(geom.Along(near, r.across, aside), r.inward, -above) }
	var asides, depths []float64
	for aside := -reach; aside <= reach; aside += step {
		if depth, ok := r.pass(r.outline.Bone, 1, start(aside), r.inward, above+below); ok {
			asides, depths = append(asides, aside), append(depths, depth)
		}
	}
	if depths == nil {
		return r3.Vec{}, false
	}
	middle := 0.0
	for range 5 {
		highest := math.Inf(1)
		for i, depth := range depths {
			highest = min(highest, depth+math.Pow((asides[i]-middle)/spread, 4))
		}
		var moment, total float64
		for i, depth := range depths {
			off := (asides[i] - middle) / spread
			weight := math.Exp(-off*off/2) / (1 + math.Exp(2*(depth-highest-top)))
			moment, total = moment+weight*asides[i], total+weight
		}
		middle = moment / total
	}
	depth, ok := r.pass(r.outline.Bone, 1, start(middle), r.inward, above+below)
	crest := geom.Along(start(middle), r.inward, depth)
	return crest, ok && r.isClear(crest, r3.Scale(-1, r.inward))
}

// gapReach is how many millimetres along the arch a canal still counts as lying below a gap.
const gapReach = 5

func belowCrest(c *canal.Canal, crest, distal r3.Vec) canal.Approach {
	return c.NearestWhere(func(center r3.Vec) bool {
		return math.Abs(r3.Dot(r3.Sub(center, crest), distal)) < gapReach
	}, crest)
}

// heightToCanal is the least distance to the part of the canal that lies below the gap.
func (r ridge) heightToCanal(crest r3.Vec, side evidence.Side) measure {
	c := r.Canals[side]
	if c == nil {
		return withheld(evidence.BoneHeightMM, untraced)
	}
	near := belowCrest(c, crest, r.distal)
	if math.IsInf(min(near.Distance, near.Unseen), 1) && c.Mental &&
		r.AlongArch(crest) < r.AlongArch(c.Sections[0].Center) {
		return withheld(evidence.BoneHeightMM, evidence.NothingBeyondRidge)
	}
	// Where the canal ends short of the gap, the way to it is no height.
	if way := r3.Sub(near.Wall, near.From); math.Abs(r3.Dot(way, r.distal)) > max(r3.Dot(way, r.inward), 0.5) &&
		c.Mental &&
		geom.Distance(near.Wall, c.Sections[0].Center) < 2*gapReach {
		return withheld(evidence.BoneHeightMM, "mental foramen beside the gap")
	}
	return approach(evidence.BoneHeightMM, near)
}

// heightToSinus is the least distance to the sinus floor, among the directions that an implant could take.
func (r ridge) heightToSinus(crest r3.Vec, number evidence.FDI) measure {
	const mostTilt, step, reach = 30.0, 2.0, 25.0 // degrees, and millimetres
	height := withheld(evidence.BoneHeightMM, noFloor)
	for tilt := -mostTilt; tilt <= mostTilt; tilt += step {
		direction := r3.Rotate(r.inward, tilt*math.Pi/180, r.distal)
		d, ok := r.pass(r.outline.Sinus, 1, crest, direction, reach)
		if floor := geom.Along(crest, direction, d); ok && (!height.given() || d < height.value) &&
			r.isSinus(floor, direction, number) {
			height = length(evidence.BoneHeightMM, crest, floor)
		}
	}
	if !height.given() {
		return height
	}
	floor, grid := r.sharpen(height.ends[1], r3.Unit(r3.Sub(height.ends[1], crest)), outlineError)
	return length(evidence.BoneHeightMM, crest, floor).on(grid)
}

// isSinus asks the segmenter, since the ridge network cannot tell the sinus from the nose.
// Behind the first premolar, any air above the ridge will do.
func (r ridge) isSinus(floor, direction r3.Vec, number evidence.FDI) bool {
	const reach, air = 8, -0.4 // A segmenter may take a thick lining for bone.
	for d := 0.0; d < reach; d += 0.2 {
		p := geom.Along(floor, direction, d)
		if part, inView := r.PartAt(p); part == anatomy.Sinus || inView && number.FromMidline() > 4 && r.Fine(p) < air {
			return true
		}
	}
	return false
}

// width runs across the ridge between the outer surfaces of its two cortices, some millimetres below the crest.
func (r ridge) width(name string, crest r3.Vec, depth float64) measure {
	const reach = 14.0
	middle := geom.Along(crest, r.inward, depth)
	if r.outline.Chance(r.outline.Sinus, middle) > 0.5 {
		return withheld(name, "ridge too low")
	}
	var ends []r3.Vec
	var grids []float64
	for _, outward := range []r3.Vec{r3.Scale(-1, r.across), r.across} {
		d, ok := r.pass(r.outline.Bone, -1, middle, outward, reach)
		side := geom.Along(middle, outward, d)
		if !ok || r.outline.Chance(r.outline.Bone, middle) < 0.5 || !r.isClear(side, outward) {
			return withheld(name, noSides)
		}
		side, grid := r.sharpen(side, outward, outlineError)
		ends, grids = append(ends, side), append(grids, grid)
	}
	return length(name, ends[0], ends[1]).on(grids...)
}
