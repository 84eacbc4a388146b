package anatomy

import (
	"context"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	"dentinel/internal/analysis/model"
	"dentinel/internal/analysis/tooth"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// readTeeth has the tooth network read each object on the arches. If it redraws them, its outlines replace the
// segmenter's.
func (a *Anatomy) readTeeth(ctx context.Context, bundle *model.Bundle, redraws bool) error {
	objects := slices.DeleteFunc(a.Objects(), (*Object).glimpsed)
	if len(objects) == 0 {
		return nil
	}
	scan, err := a.Scan.CoarsenAround(ctx, a.boxAround(objects), model.FinePixel)
	if err != nil {
		return err
	}
	reader := tooth.Reader{Scan: scan, Bundle: bundle, Soft: a.Grey.Soft, Dentine: a.Grey.Dentine}
	owners := make([]uint8, a.Len())
	for i, object := range objects {
		for _, o := range object.Voxels {
			owners[o] = uint8(i + 1)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, object := range objects {
		group.Go(func() (err error) {
			object.Reading, err = reader.Read(ctx, a.guess(object, func(p r3.Vec) bool {
				o, ok := a.Locate(p)
				return ok && owners[o] == uint8(i+1)
			}))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	objects = list.Filter(objects, func(object *Object) bool { return a.keepReading(object, redraws) })
	if redraws {
		a.takeOutlines(objects)
	}
	a.takeLesions(list.Filter(objects, func(object *Object) bool { return object.Reading != nil }))
	return nil
}

// Objects returns the teeth, implants and pontics that have a position, in the order of the arches, and then the rest.
func (a *Anatomy) Objects() (objects []*Object) {
	for _, j := range jaws {
		for place := range perArch {
			if object := a.Sites[j.number(place)].Object; object != nil && !slices.Contains(objects, object) {
				objects = append(objects, object)
			}
		}
	}
	return append(objects, a.Loose...)
}

// boxAround returns a grid that holds the crop of each object.
func (a *Anatomy) boxAround(objects []*Object) volume.Grid {
	const reach = 24 // millimetres from an object's centre
	low, high := objects[0].Center, objects[0].Center
	for _, object := range objects {
		c := object.Center
		low = r3.Vec{X: min(low.X, c.X), Y: min(low.Y, c.Y), Z: min(low.Z, c.Z)}
		high = r3.Vec{X: max(high.X, c.X), Y: max(high.Y, c.Y), Z: max(high.Z, c.Z)}
	}
	span := r3.Sub(high, low)
	size := [3]int{int(span.X) + 2*reach, int(span.Y) + 2*reach, int(span.Z) + 2*reach}
	return volume.Aligned(size, geom.Along(low, r3.Vec{X: 1, Y: 1, Z: 1}, -reach), 1)
}

// fineParts gives the tooth network's name for each of the segmenter's kinds of dental work. A later one lies over an
// earlier one.
var fineParts = []struct {
	Part
	fine tooth.Part
}{
	{RootFilling, tooth.RootFilling}, {RootFilling, tooth.Post}, {Filling, tooth.Filling}, {Fixture, tooth.Implant},
	{CrownCap, tooth.Crown}, {PonticBody, tooth.Rootless},
}

func (a *Anatomy) guess(object *Object, holds func(r3.Vec) bool) tooth.Guess {
	g := tooth.Guess{
		Number: object.jaw().number(int(math.Round(object.likeliest()))), Points: a.Points(object.Voxels), Holds: holds,
		Rootward: a.BiteNormal(object.Upper), Distal: a.DistalAt(object.Center), Shares: map[tooth.Part]float64{},
	}
	for _, p := range fineParts {
		g.Shares[p.fine] = object.Of[p.Part] / object.Volume
	}
	return g
}

// keepReading drops a reading that cannot be trusted. One that takes the object for another kind than the segmenter did
// changes the position's state, so it must be clear. If it is not, the position stays in doubt.
func (a *Anatomy) keepReading(object *Object, mayOverrule bool) bool {
	r := object.Reading
	body, volume := r.Body()
	differs := kinds[body] != object.Kind
	// What has no root does not lie in bone.
	inBone := list.Filter(object.Voxels, func(o int) bool { return r.Holds(tooth.Bone, a.At(o)) })
	isClear := r.IsClear() && (body != tooth.Rootless || 4*len(inBone) < len(object.Voxels))
	switch {
	case volume+r.Volume(tooth.Crown) < max(crumb, object.Volume/4), differs && !mayOverrule:
	case differs && !isClear:
		object.Kind, object.contested = Tooth, true
	default:
		return true
	}
	object.Reading = nil
	return false
}

var kinds = map[tooth.Part]Kind{tooth.Whole: Tooth, tooth.Implant: Screw, tooth.Rootless: Dummy}

func (a *Anatomy) takeOutlines(objects []*Object) {
	for _, object := range objects {
		for _, o := range object.Voxels {
			if a.Parts[o] = Nothing; object.Reading.Holds(tooth.Bone, a.At(o)) {
				a.Parts[o] = object.jaw().bone
			}
		}
	}
	for _, object := range objects {
		if a.takeOutline(object); object.Kind == Dummy {
			a.clearAround(object)
		}
	}
}

// clearAround erases what the segmenter took for bone in and beside a rootless tooth, which would pass for the crest.
func (a *Anatomy) clearAround(object *Object) {
	const reach, unlikely = 7, 0.1
	for _, o := range a.Ball(object.Center, reach) {
		if a.Parts[o] == object.jaw().bone && object.Reading.Share(tooth.Bone, a.At(o)) < unlikely {
			a.Parts[o] = Nothing
		}
	}
}

// takeLesions replaces the segmenter's lesions near the teeth, most of which are fatty marrow.
func (a *Anatomy) takeLesions(objects []*Object) {
	for o, part := range a.Parts {
		if part != Lesion {
			continue
		}
		for _, object := range objects {
			if _, inCrop := object.Reading.Locate(a.At(o)); inCrop {
				a.Parts[o] = object.jaw().bone
			}
		}
	}
	for _, object := range objects {
		for _, piece := range object.Lesions() {
			for _, o := range a.voxelsIn(object.Reading, tooth.Lesion, piece) {
				a.Parts[o] = Lesion
			}
		}
	}
}

// voxelsIn returns the voxels in view that lie in some cells of a part, and that no object has taken.
func (a *Anatomy) voxelsIn(r *tooth.Reading, part tooth.Part, cells []int) (voxels []int) {
	tried := map[int]bool{}
	try := func(o int) {
		if !tried[o] && a.InView(o) && a.Parts[o] < UpperTooth && r.Holds(part, a.At(o)) {
			voxels = append(voxels, o)
		}
		tried[o] = true
	}
	for _, cell := range cells {
		if o, ok := a.Locate(r.At(cell)); ok {
			try(o)
			for next := range a.Neighbours(o) {
				try(next)
			}
		}
	}
	return voxels
}

func (a *Anatomy) takeOutline(object *Object) {
	r, natural := object.Reading, LowerTooth
	if object.Upper {
		natural = UpperTooth
	}
	body, _ := r.Body()
	var voxels []int
	for _, part := range []tooth.Part{body, tooth.Crown} {
		for _, o := range a.voxelsIn(r, part, r.Cells(part)) {
			a.Parts[o], voxels = natural, append(voxels, o)
			for _, p := range fineParts {
				if r.Holds(p.fine, a.At(o)) {
					a.Parts[o] = p.Part
				}
			}
		}
	}
	if float64(len(voxels))*a.VoxelVolume() < crumb {
		// A neighbour's outline has taken its place, so it was a piece of that tooth.
		object.Reading, object.Volume = nil, 0
		return
	}
	// The segmenter's votes were summed over the old voxels.
	growth := float64(len(voxels)) / float64(len(object.Voxels))
	object.Voxels, object.upper, object.agreeing = voxels, object.upper*growth, object.agreeing*growth
	object.mistaken = object.Kind == Tooth && body == tooth.Rootless
	a.describe(object)
	object.Kind, object.contested = kinds[body], false
}

// Lesions returns the cells of each radiolucency that touches the end of a natural tooth's roots.
func (o *Object) Lesions() [][]int {
	const least, touching = 4, 1.3 // cubic millimetres, and millimetres between the centres of two cells
	r := o.Reading
	if r == nil || o.Kind != Tooth {
		return nil
	}
	pieces := list.Filter(r.Pieces(tooth.Lesion), func(piece []int) bool { return r.VolumeOf(piece) >= least })
	if len(pieces) == 0 {
		return nil
	}
	ends := o.RootEnds()
	return list.Filter(pieces, func(piece []int) bool {
		return slices.ContainsFunc(piece, func(cell int) bool { return geom.Nearest(ends, r.At(cell)) < touching })
	})
}

// RootEnds returns the points in the last 4 mm of the roots of a tooth that has a Reading. The network may also mark
// the tip of a neighbour's root where a lesion has laid it bare, so small pieces are left out.
func (o *Object) RootEnds() []r3.Vec {
	r := o.Reading
	all := len(r.Cells(tooth.Root))
	root := r.Points(slices.Concat(list.Filter(r.Pieces(tooth.Root), func(piece []int) bool {
		return 5*len(piece) > all
	})...))
	axis := r3.Unit(r.Steps[2])
	_, apex := geom.Reach(root, o.Center, axis)
	return list.Filter(root, func(p r3.Vec) bool { return r3.Dot(r3.Sub(p, o.Center), axis) > apex-4 })
}
