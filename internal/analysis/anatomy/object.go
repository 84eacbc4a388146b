package anatomy

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	"dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
)

// Kind says what an object is.
type Kind int

// The kinds of object.
const (
	Tooth Kind = iota // natural, or what is left of one
	Screw             // an implant, with its crown if it has one
	Dummy             // a pontic, or a tooth of a denture or a scan template
)

// Object is a tooth, an implant or a pontic.
type Object struct {
	Kind   Kind
	Upper  bool
	Voxels []int
	Center r3.Vec
	Volume float64            // in cubic millimetres
	Of     [partCount]float64 // the volume of each part
	// Cut objects run out of the field of view.
	Cut bool
	// Extra teeth stand on an arch that has no position left for them.
	Extra bool
	// Reading is what the tooth network saw, or nil if it could not outline the object.
	Reading *tooth.Reading
	height  float64
	// contested teeth have the grey values of an implant or a pontic, so their position stays in doubt.
	contested bool
	// mistaken objects are rootless teeth that the segmenter took for natural ones.
	mistaken bool

	// Sums over the voxels: the chance of each place on the arch, of the upper jaw, and whether they agree on the centre.
	odds            [perArch]float64
	upper, agreeing float64
}

// Volumes in cubic millimetres. The smallest whole tooth has about 200.
const (
	crumb    = 20.0
	fragment = 110.0
)

// joinPieces joins each piece to the object that it broke from, and drops the smallest.
func (a *Anatomy) joinPieces(objects []*Object) []*Object {
	slices.SortStableFunc(objects, func(x, y *Object) int { return cmp.Compare(len(x.Voxels), len(y.Voxels)) })
	owner := map[int]*Object{}
	for _, object := range objects {
		a.describe(object)
		for _, o := range object.Voxels {
			owner[o] = object
		}
	}
	var kept []*Object
	for _, object := range objects {
		a.describe(object)
		if host := a.host(object, owner); host != nil {
			host.absorb(object)
			for _, o := range object.Voxels {
				owner[o] = host
			}
		} else {
			kept = append(kept, object)
		}
	}
	for _, object := range kept {
		a.describe(object)
	}
	return slices.DeleteFunc(kept, func(object *Object) bool { return object.Volume < crumb || a.isMarrow(object) })
}

// isMarrow holds for a small object that is too dark to be dentine.
func (a *Anatomy) isMarrow(object *Object) bool {
	hard := float32(0.6 * a.Grey.Hard())
	return object.Volume < 2*fragment &&
		3*len(list.Filter(object.Voxels, func(o int) bool { return a.Image[o] > hard })) < len(object.Voxels)
}

// host returns the larger object of which this one is only a piece, if there is one.
func (a *Anatomy) host(piece *Object, owner map[int]*Object) *Object {
	contact := map[*Object]int{}
	var host *Object
	for _, o := range piece.Voxels {
		for next := range a.Neighbours(o) {
			if other := owner[next]; other != nil && other != piece && len(other.Voxels) >= len(piece.Voxels) {
				if contact[other]++; contact[other] > contact[host] {
					host = other
				}
			}
		}
	}
	if host == nil || piece.Volume < crumb {
		return host
	}
	// Neighbours touch at a spot. A piece shares a whole face with its tooth.
	shared := float64(contact[host]) / math.Pow(float64(len(piece.Voxels)), 2.0/3)
	apart := geom.Level(r3.Sub(piece.Center, host.Center)) / host.width()
	stacked := apart < 0.55 && piece.Upper == host.Upper
	// With its crown out of view, each root of a molar may find a centre of its own.
	twins := apart < 0.75 && piece.Upper == host.Upper && math.Abs(piece.likeliest()-host.likeliest()) < 0.35
	crowned := piece.Kind != host.Kind && stacked
	scrap := piece.Volume < fragment/2 && !piece.Cut || piece.coherence() < 0.5
	if shared > 0.6 && (stacked || scrap) || crowned || twins && piece.Cut {
		return host
	}
	return nil
}

// width is the mean room on the arch of the tooth that the network takes this for.
func (o *Object) width() float64 {
	return geom.Distance(o.jaw().mean(o.likeliest()+0.5), o.jaw().mean(o.likeliest()-0.5))
}

func (o *Object) absorb(piece *Object) {
	o.Voxels = append(o.Voxels, piece.Voxels...)
	o.upper += piece.upper
	o.agreeing += piece.agreeing
	for place, chance := range piece.odds {
		o.odds[place] += chance
	}
}

func (a *Anatomy) describe(object *Object) {
	object.Center, object.Volume = a.Centroid(object.Voxels), float64(len(object.Voxels))*a.VoxelVolume()
	object.Upper = object.upper > float64(len(object.Voxels))/2
	object.Of = [partCount]float64{}
	atEdge := 0
	for _, o := range object.Voxels {
		object.Of[a.Parts[o]] += a.VoxelVolume()
		if a.AtEdge(o) {
			atEdge++
		}
	}
	object.Cut = atEdge > 8
	object.Kind = a.kindOf(object)
	// A crown or a post can outshine the thin root of an incisor.
	natural := (object.Of[UpperTooth] + object.Of[LowerTooth]) / object.Volume
	object.contested = object.Kind == Screw && natural > 0.5 ||
		object.Kind == Dummy && natural > 0.25 && object.height > 13
	if object.contested {
		object.Kind = Tooth
	}
}

// kindOf goes by the root, since crowns look alike on teeth, implants and bridges.
func (a *Anatomy) kindOf(object *Object) Kind {
	depth := func(o int) float64 { return a.At(o).Z * object.jaw().rootward().Z }
	dense := float32(2 * a.Grey.Hard())
	var depths, crown []float64
	for _, o := range object.Voxels {
		depths = append(depths, depth(o))
		if part := a.Parts[o]; part == CrownCap || part == PonticBody || part == Filling {
			crown = append(crown, depth(o))
		}
	}
	top, apex := list.Quantile(depths, 0.01), list.Quantile(depths, 0.99)
	object.height = apex - top
	beyond := func(level float64) []int {
		return list.Filter(object.Voxels, func(o int) bool { return depth(o) >= level })
	}
	apical := beyond((top + apex) / 2)
	metal := list.Filter(apical, func(o int) bool { return a.Parts[o] == Fixture || a.Image[o] > dense })
	around := a.Ball(a.Centroid(apical), 4.5)
	inBone := 8*len(list.Filter(around, func(o int) bool { return a.Parts[o] == object.jaw().bone })) > len(around)
	mostlyMetal := 3*len(metal) > len(apical)
	if object.Of[PonticBody] > object.Volume/2 {
		return Dummy
	}
	// The apical half of a tooth holds a root filling at most. Where a scanner clips metal, the network hesitates.
	if mostlyMetal && (inBone || object.Of[Fixture] > object.Volume/4) &&
		(object.Of[Fixture] > crumb || float64(len(metal))*a.VoxelVolume() > 2*crumb) {
		return Screw
	}
	if !object.Cut &&
		(mostlyMetal && !inBone || 2*len(crown) > len(depths) && 6*len(beyond(list.Quantile(crown, 0.9)+1.5)) < len(depths)) {
		return Dummy
	}
	return Tooth
}

// LeastCrown is the volume of the smallest artificial crown, in cubic millimetres.
const LeastCrown = 40.0

// Crowned reports whether the object has an artificial crown, and not just a large filling.
func (o *Object) Crowned() bool {
	return o.Of[CrownCap]+o.Of[PonticBody] >= max(LeastCrown, o.Of[Filling])
}

// glimpsed objects are cut too short to show what tooth they are.
func (o *Object) glimpsed() bool { return o.Cut && (o.height < 12 || o.Volume < fragment) }

func (o *Object) jaw() *jaw {
	if o.Upper {
		return jaws[0]
	}
	return jaws[1]
}

// AtEdge reports whether a voxel is the last before the edge of the field of view.
func (a *Anatomy) AtEdge(offset int) bool {
	seen := 0
	for next := range a.Neighbours(offset) {
		if a.InView(next) {
			seen++
		}
	}
	return seen < 6
}

// chance returns how likely the network finds this place of the arch.
func (o *Object) chance(place int) float64 {
	sum := 1e-9
	for _, chance := range o.odds {
		sum += chance
	}
	return o.odds[place] / sum
}

// likeliest returns the median of the places that the network gives.
func (o *Object) likeliest() float64 {
	below := 0.0
	for place := range perArch {
		chance := o.chance(place)
		if below+chance >= 0.5 {
			return min(max(float64(place)-0.5+(0.5-below)/chance, 0), perArch-1)
		}
		below += chance
	}
	return perArch / 2
}

// coherence is the share of the object's voxels that agree on its centre. Bone that was taken for a tooth has little.
func (o *Object) coherence() float64 { return o.agreeing / float64(len(o.Voxels)) }

func median(points []r3.Vec) r3.Vec {
	of := func(coordinate func(r3.Vec) float64) float64 {
		values := make([]float64, len(points))
		for i, p := range points {
			values[i] = coordinate(p)
		}
		return list.Quantile(values, 0.5)
	}
	return r3.Vec{
		X: of(func(p r3.Vec) float64 { return p.X }),
		Y: of(func(p r3.Vec) float64 { return p.Y }),
		Z: of(func(p r3.Vec) float64 { return p.Z }),
	}
}
