package findings

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/canal"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A mouth is anatomy built from rods and boxes, so that every true length is known and no network has to run.
// The bite lies at z = 0. The arch is a half circle in front, and runs straight back from the first molars on.
type mouth struct {
	*anatomy.Anatomy
	owners   []evidence.FDI // of each voxel of the parts
	markings []marking
	shaken   bool // The mandible shifted by 2 mm halfway through the scan.
}

// The grey values, with dentine at 1000.
const (
	airGrey, softGrey, marrowGrey, cortexGrey = -1000, 0, 300, 900
	dentineGrey, enamelGrey, metalGrey        = 1000, 1600, 5000
)

// The sizes, in millimetres. Depths count from the bite.
const (
	voxel, archRadius, halfRidge        = 0.35, 22.0, 6.0
	crestDepth, apexDepth               = 9.0, 20.0
	canalDepth, canalRadius, floorDepth = 26.0, 1.5, 23.0
)

var toothPlaces = [8]float64{3, 9, 15, 22, 29.5, 39, 50, 61}

// onArch returns the point at a distance to the patient's left of the midline, toward the cheek, and above the bite.
func onArch(along, buccal, z float64) r3.Vec {
	angle, side := min(math.Abs(along)/archRadius, math.Pi/2), math.Copysign(1, along)
	sin, cos := math.Sincos(angle)
	return r3.Vec{
		X: side * (archRadius + buccal) * sin, Y: -(archRadius+buccal)*cos + math.Abs(along) - angle*archRadius, Z: z,
	}
}

// at returns a point on the axis of a position.
func at(number evidence.FDI, depth float64) r3.Vec {
	along := toothPlaces[number.FromMidline()-1]
	if number.Side() == evidence.Right {
		along = -along
	}
	return onArch(along, 0, depth*rootward(number.Upper()).Z)
}

// A shape is its signed distance, negative inside, within some bounds.
type shape struct {
	low, high r3.Vec
	distance  func(r3.Vec) float64
}

func rod(from, to r3.Vec, radius float64) shape {
	bounds, span := r3.Box{Min: from, Max: to}.Canon(), r3.Sub(to, from)
	margin := r3.Vec{X: radius, Y: radius, Z: radius}
	return shape{r3.Sub(bounds.Min, margin), r3.Add(bounds.Max, margin), func(p r3.Vec) float64 {
		part := min(max(r3.Dot(r3.Sub(p, from), span)/(r3.Norm2(span)+1e-9), 0), 1)
		return geom.Distance(p, geom.Along(from, span, part)) - radius
	}}
}

// cylinder is a rod with flat ends.
func cylinder(from, to r3.Vec, radius float64) shape {
	s, axis := rod(from, to, radius), r3.Unit(r3.Sub(to, from))
	return shape{s.low, s.high, func(p r3.Vec) float64 {
		return max(s.distance(p), r3.Dot(r3.Sub(from, p), axis), r3.Dot(r3.Sub(p, to), axis))
	}}
}

func ball(center r3.Vec, radius float64) shape { return rod(center, center, radius) }

func box(low, high r3.Vec) shape {
	b := r3.Box{Min: low, Max: high}.Canon()
	return shape{b.Min, b.Max, func(p r3.Vec) float64 {
		return max(b.Min.X-p.X, p.X-b.Max.X, b.Min.Y-p.Y, p.Y-b.Max.Y, b.Min.Z-p.Z, p.Z-b.Max.Z)
	}}
}

// jawBone follows the arch between two heights.
func jawBone(low, high, half float64) shape {
	return shape{r3.Vec{X: -30, Y: -30, Z: low}, r3.Vec{X: 30, Y: 42, Z: high}, func(p r3.Vec) float64 {
		return max(math.Abs(geom.Level(r3.Vec{X: p.X, Y: min(p.Y, 0)})-archRadius)-half, low-p.Z, p.Z-high, p.Y-42)
	}}
}

func (s shape) each(grid volume.Grid, visit func(offset int, distance float64)) {
	i0, j0, k0 := grid.Index(s.low)
	i1, j1, k1 := grid.Index(s.high)
	k0, k1 = min(k0, k1), max(k0, k1)
	for k := max(int(k0)-1, 0); k < min(int(k1)+3, grid.Size[2]); k++ {
		for j := max(int(j0)-1, 0); j < min(int(j1)+3, grid.Size[1]); j++ {
			for i := max(int(i0)-1, 0); i < min(int(i1)+3, grid.Size[0]); i++ {
				visit(grid.Offset(i, j, k), s.distance(grid.Point(float64(i), float64(j), float64(k))))
			}
		}
	}
}

// shade draws a shape in the scan alone, with each voxel as bright as its share of the shape.
func (m *mouth) shade(s shape, grey float64) {
	s.each(m.Scan.Grid, func(o int, distance float64) {
		if share := min(0.5-distance/voxel, 1); share > 0 {
			m.Scan.Voxels[o] += int16(share * (grey - float64(m.Scan.Voxels[o])))
		}
	})
	s.each(m.Grid, func(o int, distance float64) {
		if distance < 0 {
			m.Image[o] = float32(m.Grey.Calibrated(grey))
		}
	})
}

// draw also marks the shape as a segmenter would.
func (m *mouth) draw(s shape, grey float64, part anatomy.Part, owner evidence.FDI) {
	m.shade(s, grey)
	m.mark(s, owner, finePartsOf[part]...)
	s.each(m.Grid, func(o int, distance float64) {
		if distance < 0 {
			m.Parts[o], m.owners[o] = part, owner
		}
	})
}

// sinus is the cavity over the back teeth of one side, from some depth up to another.
func sinus(side evidence.Side, from, to float64) shape {
	x := map[evidence.Side]float64{evidence.Right: -archRadius, evidence.Left: archRadius}[side]
	return box(r3.Vec{X: x - 9, Y: -4, Z: from}, r3.Vec{X: x + 9, Y: 32, Z: to})
}

var jaws = sync.OnceValue(func() *mouth {
	scan := &volume.Volume{Grid: volume.Aligned([3]int{196, 220, 228}, r3.Vec{X: -34, Y: -32, Z: -38}, voxel)}
	scan.Voxels = make([]int16, scan.Len())
	m := &mouth{
		Anatomy: &anatomy.Anatomy{Scan: scan, Grey: anatomy.Grey{Air: airGrey, Soft: softGrey, Dentine: dentineGrey}},
	}
	m.Grid = scan.Cover(2 * voxel)
	m.Image, m.Parts, m.owners = make([]float32, m.Len()), make([]anatomy.Part, m.Len()), make([]evidence.FDI, m.Len())
	for along := -100.0; along <= 100; along++ {
		m.Arch = append(m.Arch, onArch(along, 0, 0))
	}
	m.draw(jawBone(-35, -crestDepth, halfRidge), cortexGrey, anatomy.LowerBone, 0)
	m.shade(jawBone(-34, -crestDepth-1, halfRidge-1), marrowGrey)
	m.draw(jawBone(crestDepth, 28, halfRidge), cortexGrey, anatomy.UpperBone, 0)
	m.shade(jawBone(crestDepth+1, 27, halfRidge-1), marrowGrey)
	for _, side := range sides {
		m.setFloor(side, floorDepth)
	}
	return m
})

// newMouth returns two toothless jaws. Its left canal runs lingually, and its right one buccally.
func newMouth() *mouth {
	base := jaws()
	a := *base.Anatomy
	a.Scan = &volume.Volume{Grid: a.Scan.Grid, Voxels: slices.Clone(a.Scan.Voxels)}
	a.Image, a.Parts, a.Canals = slices.Clone(a.Image), slices.Clone(a.Parts), map[evidence.Side]*canal.Canal{}
	m := &mouth{Anatomy: &a, owners: slices.Clone(base.owners), markings: base.markings}
	m.setCanal(evidence.Left, canalDepth)
	m.setCanal(evidence.Right, canalDepth)
	return m
}

func (m *mouth) setFloor(side evidence.Side, depth float64) {
	m.draw(sinus(side, depth-0.8, depth), cortexGrey, anatomy.UpperBone, 0)
	m.draw(sinus(side, depth, 40), airGrey, anatomy.Sinus, 0)
}

// setCanal lays a level canal straight under the teeth. Only its distances to the cortices say how it runs.
func (m *mouth) setCanal(side evidence.Side, depth float64) {
	c, sign := &canal.Canal{Mental: true, Mandibular: true},
		map[evidence.Side]float64{evidence.Right: -1, evidence.Left: 1}[side]
	for along := 22.0; along <= 74; along++ {
		section := canal.Section{
			Center: onArch(sign*along, 0, -depth), Radius: canalRadius, Seen: true, Buccal: 6 + 2*sign, Lingual: 6 - 2*sign,
		}
		c.Sections = append(c.Sections, section)
	}
	m.Canals[side] = c
}

// hideCanal marks the canal as unseen within some millimetres of a position.
func (m *mouth) hideCanal(number evidence.FDI, reach float64) {
	sections := m.Canals[number.Side()].Sections
	for i, s := range sections {
		sections[i].Seen = s.Seen && geom.Level(r3.Sub(s.Center, at(number, 0))) > reach
	}
}

func toothRadius(number evidence.FDI) float64 {
	if number.Kind() == "molar" {
		return 4.2
	}
	return 2.7
}

// addTooth draws a tooth from the tip of its crown to its apex.
func (m *mouth) addTooth(number evidence.FDI, tip, apex r3.Vec) {
	part, axis, radius := anatomy.LowerTooth, r3.Unit(r3.Sub(apex, tip)), toothRadius(number)
	if number.Upper() {
		part = anatomy.UpperTooth
	}
	m.draw(cylinder(tip, geom.Along(tip, axis, 7), radius), enamelGrey, part, number)
	body := rod(geom.Along(tip, axis, 1.2+radius-1), geom.Along(apex, axis, 1-radius), radius-1)
	m.draw(body, dentineGrey, part, number)
	m.mark(shape{body.low, body.high, func(p r3.Vec) float64 {
		return max(body.distance(p), 7-r3.Dot(r3.Sub(p, tip), axis))
	}}, number, fine.Whole, fine.Root)
}

// addTeeth gives each position but the third molars, and those left out, an upright tooth.
func (m *mouth) addTeeth(leftOut ...evidence.FDI) {
	for _, number := range evidence.Positions() {
		if !number.ThirdMolar() && !slices.Contains(leftOut, number) {
			m.addTooth(number, at(number, 0.5), at(number, apexDepth))
		}
	}
}

// anatomy numbers what was drawn, as package anatomy would.
func (m *mouth) anatomy() *anatomy.Anatomy {
	m.expose()
	objects := map[evidence.FDI]*anatomy.Object{}
	m.Labels, m.Sites = make([]uint8, m.Len()), map[evidence.FDI]*anatomy.Site{}
	for o, number := range m.owners {
		if isBone(m.Parts[o]) {
			m.Labels[o] = anatomy.Mandible // No detector asks which jaw.
		}
		if number == 0 {
			continue
		}
		if objects[number] == nil {
			objects[number] = &anatomy.Object{Upper: number.Upper()}
		}
		object := objects[number]
		object.Voxels, object.Volume, m.Labels[o] = append(object.Voxels, o), object.Volume+m.VoxelVolume(), uint8(number)
		object.Of[m.Parts[o]] += m.VoxelVolume()
	}
	for _, number := range evidence.Positions() {
		site := &anatomy.Site{State: evidence.Absent, Confidence: 1, Object: objects[number], Place: at(number, 10)}
		m.Sites[number], site.Distal = site, m.DistalAt(site.Place)
		if object := site.Object; object != nil {
			object.Center = m.Centroid(object.Voxels)
			object.Reading = m.reading(number, object)
			switch {
			case object.Of[anatomy.Fixture] > 0:
				object.Kind = anatomy.Screw
			case object.Of[anatomy.PonticBody] > 0:
				object.Kind = anatomy.Dummy
			default:
				site.State = evidence.Present
				continue
			}
		}
		crest := at(number, crestDepth+0.4)
		if site.Crest = &crest; !number.ThirdMolar() && (site.Object == nil || site.Object.Kind == anatomy.Dummy) {
			site.Outlines = []*anatomy.Outline{m.outline(number, site)}
		}
	}
	return m.Anatomy
}

// outline stands in for the ridge network, and is as coarse as the parts are.
func (m *mouth) outline(number evidence.FDI, site *anatomy.Site) *anatomy.Outline {
	const cell, cells = 0.6, 52
	inward := rootward(number.Upper())
	across := r3.Cross(site.Distal, inward)
	o := &anatomy.Outline{
		Grid: volume.Grid{
			Size: [3]int{cells, cells, 1}, Steps: [3]r3.Vec{r3.Scale(cell, across), r3.Scale(-cell, inward), site.Distal},
		},
	}
	o.Origin = r3.Sub(at(number, 1), o.Point(cells/2, cells-1, 0))
	o.Bone, o.Sinus = make([]float32, o.Len()), make([]float32, o.Len())
	for i := range o.Bone {
		for _, p := range geom.Ring(o.At(i), site.Distal, cell/2) {
			if part, _ := m.PartAt(p); isBone(part) {
				o.Bone[i] += 1.0 / 16
			} else if part == anatomy.Sinus {
				o.Sinus[i] += 1.0 / 16
			}
		}
	}
	return o
}

// expose adds noise, without which any regular shape passes for a double contour, and then any motion.
func (m *mouth) expose() {
	voxels, random := m.Scan.Voxels, rand.NewPCG(1, 1)
	for o := range voxels {
		voxels[o] += int16(random.Uint64()%161) - 80
	}
	_, _, bite := m.Scan.Index(r3.Vec{})
	for o := 0; m.shaken && o < m.Scan.Offset(0, 0, int(bite)); o++ {
		voxels[o] = voxels[o]/2 + voxels[o+m.Scan.Offset(0, 6, 0)]/2
	}
}

// cropAbove takes all above a height out of the field of view.
func (m *mouth) cropAbove(height float64) {
	box(r3.Vec{X: -99, Y: -99, Z: height}, r3.Vec{X: 99, Y: 99, Z: 99}).each(m.Grid, func(o int, distance float64) {
		if distance < 0 {
			m.Image[o], m.Parts[o], m.owners[o] = float32(math.NaN()), anatomy.Nothing, 0
		}
	})
}
