package anatomy

import (
	"context"
	"errors"
	"math"
	"slices"

	"dentinel/internal/analysis/model"
	"dentinel/internal/analysis/nnunet"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// Numberless is why no position is assessed with a segmenter that does not tell the teeth apart.
const Numberless = "this model does not number teeth"

// findLabelled is Find for a segmenter that gives each voxel a label of the shared scheme.
func findLabelled(ctx context.Context, scan *volume.Volume, bundle *model.Bundle) (*Anatomy, error) {
	const finest, coarsest = 0.5, 0.7
	plan := bundle.Segmenter
	// Such a segmenter does not say how sure it is, so the built-in one finds the jaws and checks how they lie.
	builtIn, err := bundle.BuiltIn()
	if err != nil {
		return nil, err
	}
	a, err := locate(ctx, scan, builtIn)
	if err != nil {
		return nil, err
	}
	if err := a.checkOrientation(ctx, builtIn, a.survey().mouth()); err != nil {
		return nil, err
	}
	field := a.inField()
	grid := field.Cover(min(max(slices.Min(plan.Spacing[:]), finest), coarsest))
	if a, err = prepare(ctx, field, grid, a.sampled); err != nil {
		return nil, err
	}
	labels, err := nnunet.Segment(ctx, bundle, field, a.Grey.Hounsfield, a.Grid)
	if err != nil {
		return nil, err
	}
	for o, class := range labels {
		labels[o] = uint8(plan.Classes[class])
	}
	return a, a.interpretLabels(ctx, bundle, labels, plan.NumbersTeeth())
}

// Hounsfield leaves a scale alone that is roughly Hounsfield's, as those of the training scans are, and rescales any
// other.
func (g Grey) Hounsfield(value float64) float64 {
	if math.Abs(g.Soft) < 400 && math.Abs(g.Air+1000) < 500 {
		return value
	}
	return 1000 * g.Calibrated(value)
}

func (a *Anatomy) interpretLabels(ctx context.Context, bundle *model.Bundle, labels []uint8, numbered bool) error {
	a.partsFrom(labels)
	teeth := a.numberedTeeth(labels)
	if err := checkSides(teeth); err != nil {
		return err
	}
	seen := sighting{canal: func(o int) float32 {
		if labels[o] == LeftCanal || labels[o] == RightCanal {
			return 1
		}
		return 0
	}}
	var arches [2]*arch
	arches, seen.ridges = a.sketchArches(teeth)
	seen.objects = a.complete(teeth, arches)
	if len(teeth) == 0 {
		// Bone alone cannot tell an implant's position.
		seen.placeless, seen.objects = seen.objects, nil
	}
	var volumes [256]float64
	for o, label := range labels {
		if a.Parts[o] != Nothing {
			volumes[label] += a.VoxelVolume()
		}
	}
	const leastJaw = 3000 // cubic millimetres
	switch err := a.finish(ctx, bundle, seen, a.numberJaws(seen)); {
	case errors.Is(err, ErrNoJaws) && volumes[Mandible]+volumes[Maxilla] > leastJaw:
		return ErrUnreadable
	case err != nil:
		return err
	}
	a.withholdDisputed(&volumes, numbered)
	return nil
}

// withholdDisputed takes back what the segmenter's labels do not bear out: a number that it mostly did not
// give to that tooth, and a gap whose number it gave to a root's worth of voxels.
func (a *Anatomy) withholdDisputed(volumes *[256]float64, numbered bool) {
	for i, number := range evidence.Positions() {
		site, reason := a.Sites[number], InDoubt
		disputed := volumes[number] > 2*crumb && (site.State == evidence.Absent || site.Reason == OutOfView)
		if site.State == evidence.Present {
			disputed = site.Object.chance(i%perArch) < 0.5
		}
		if !numbered {
			disputed, reason = true, Numberless
		}
		if disputed && site.Object != nil {
			a.Loose = append(a.Loose, site.Object)
		}
		if disputed {
			site.Withhold(reason)
		}
	}
	a.label()
}

func (a *Anatomy) partsFrom(labels []uint8) {
	parts := [256]Part{
		Mandible: LowerBone, Maxilla: UpperBone, LeftCanal: Canal, RightCanal: Canal, LeftSinus: Sinus, RightSinus: Sinus,
		Pontic: PonticBody, Crown: CrownCap, Implant: Fixture, Unnumbered: LowerTooth,
	}
	for _, number := range evidence.Positions() {
		if parts[number] = LowerTooth; number.Upper() {
			parts[number] = UpperTooth
		}
	}
	a.Parts = make([]Part, a.Len())
	for o, label := range labels {
		if a.InView(o) {
			a.Parts[o] = parts[label]
		}
	}
	a.dropIslands(func(p Part) bool { return p == LowerBone || p == Canal })
	a.dropIslands(func(p Part) bool { return p == UpperBone })
	a.dropIslands(func(p Part) bool { return p == Sinus })
}

// regions splits the voxels into those that touch and have the same key. Key 0 is left out.
func (a *Anatomy) regions(key func(offset int) uint8) [][]int {
	var regions [][]int
	taken := make([]bool, a.Len())
	for start := range taken {
		if taken[start] || key(start) == 0 {
			continue
		}
		region := []int{start}
		taken[start] = true
		for i := 0; i < len(region); i++ {
			for next := range a.Neighbours(region[i]) {
				if !taken[next] && key(next) == key(start) {
					region, taken[next] = append(region, next), true
				}
			}
		}
		regions = append(regions, region)
	}
	return regions
}

// numberedTeeth takes the segmenter's numbers as its opinion, which the order of the arch must bear out.
func (a *Anatomy) numberedTeeth(labels []uint8) []*Object {
	const deviation = 0.36 // in places: one number in twenty-five is a neighbour's
	var teeth []*Object
	for _, region := range a.regions(func(o int) uint8 {
		if a.Parts[o] == Nothing || !evidence.FDI(labels[o]).Valid() {
			return 0
		}
		return labels[o]
	}) {
		index := slices.Index(evidence.Positions(), evidence.FDI(labels[region[0]]))
		teeth = append(teeth, newObject(region, index < perArch).believedAt(float64(index%perArch), deviation))
	}
	return a.joinPieces(teeth)
}

func newObject(voxels []int, upper bool) *Object {
	object := &Object{Voxels: voxels, Upper: upper}
	if upper {
		object.upper = float64(len(voxels))
	}
	return object
}

// believedAt gives an object the opinion that a segmenter of cells would have had of its place.
func (o *Object) believedAt(place, deviation float64) *Object {
	o.agreeing = float64(len(o.Voxels))
	for other := range o.odds {
		o.odds[other] = o.agreeing * math.Exp(logNormal(float64(other)-place, deviation))
	}
	return o
}
