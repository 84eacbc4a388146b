// Package anatomy finds the jaws and teeth in a scan, and numbers the teeth.
package anatomy

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/canal"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// The label scheme is ToothFairy2's: these structures, and each tooth under its FDI number.
const (
	Background uint8 = 0
	Mandible   uint8 = 1
	Maxilla    uint8 = 2
	LeftCanal  uint8 = 3
	RightCanal uint8 = 4
	LeftSinus  uint8 = 5
	RightSinus uint8 = 6
	Pontic     uint8 = 8
	Crown      uint8 = 9
	Implant    uint8 = 10
	// Unnumbered is a tooth whose number is in doubt.
	Unnumbered uint8 = 50
)

// Map is where each structure lies in a scan.
type Map struct {
	// Grid is aligned with the patient's axes, and is usually coarser than the scan's.
	volume.Grid
	Labels []uint8
	// Arch follows the dental arch from the patient's right to the left, a point each millimetre,
	// near the plane of the bite. Its ends may lie outside the field of view.
	Arch []r3.Vec
	// Centerlines are the canals as the record gives them. The labels hold their seen stretches.
	Centerlines map[evidence.Side][]evidence.CanalPoint
}

// Anatomy is all that the segmenter saw in a scan.
type Anatomy struct {
	Map
	Scan  *volume.Volume
	Grey  Grey
	Image []float32 // calibrated grey values, NaN outside the field of view
	Parts []Part
	Sites map[evidence.FDI]*Site
	// Loose are the teeth, implants and pontics whose position is in doubt.
	Loose []*Object
	// Canals holds each mandibular canal of which enough was seen.
	Canals map[evidence.Side]*canal.Canal

	sampled *volume.Grid // from which Grey was read; nil for all of the image
}

// Site is one of the 32 positions.
type Site struct {
	State      evidence.State
	Confidence float64
	Reason     string  // why it was not assessed
	Object     *Object // what stands there, if anything
	// Crest is the top of the bone where there is no tooth, if it is in view.
	Crest    *r3.Vec
	Outlines []*Outline // of the ridge in a few sections, at a gap that could take an implant
	Place    r3.Vec     // where the centre of its tooth is or would be, if its jaw is in view
	Distal   r3.Vec     // the level direction of the arch, away from the midline
}

// The reasons to refuse a scan.
var (
	ErrNoJaws     = errors.New("no jaws were found, so this is not a dental scan")
	ErrUnreadable = errors.New("the scan seems to show jaws, but no tooth position could be made out")
)

// Find segments a scan and numbers its teeth.
func Find(ctx context.Context, scan *volume.Volume, bundle *model.Bundle) (*Anatomy, error) {
	if bundle.Segmenter.Kind == model.NNUNet {
		return findLabelled(ctx, scan, bundle)
	}
	a, err := locate(ctx, scan, bundle)
	if err != nil {
		return nil, err
	}
	cells, err := a.segmentCells(ctx, bundle)
	if err != nil {
		return nil, err
	}
	if err := a.checkSegmented(ctx, bundle, cells); err != nil {
		return nil, err
	}
	seen := a.sight(cells)
	if err := checkSides(seen.objects); err != nil {
		return nil, err
	}
	arches := a.numberJaws(seen)
	if doubts := a.doubts(); len(doubts) > 0 {
		if err := a.lookCloser(ctx, bundle, cells, doubts); err != nil {
			return nil, err
		}
		seen = a.sight(cells)
		arches = a.numberJaws(seen)
	}
	if a.recentre(&seen, arches) {
		arches = a.numberJaws(seen)
	}
	return a, a.finish(ctx, bundle, seen, arches)
}

// A sighting is what any segmenter gives, beside the parts.
type sighting struct {
	objects   []*Object
	placeless []*Object     // which nothing in the scan could number
	ridges    [2][]landmark // of the upper and the lower jaw, if the segmenter knows positions on bone
	// canal is the chance that a voxel lies in a canal.
	canal func(offset int) float32
	// rough outlines give way to the tooth network's. An imported segmenter has learned its own from real scans.
	rough bool
}

func (a *Anatomy) numberJaws(seen sighting) (arches [2]*arch) {
	a.Sites, a.Loose = map[evidence.FDI]*Site{}, slices.Clone(seen.placeless)
	for i, j := range jaws {
		arches[i] = a.number(j, seen.objects, seen.ridges[i])
	}
	return arches
}

// finish runs the fine networks and labels the voxels, unless the scan must be refused.
func (a *Anatomy) finish(ctx context.Context, bundle *model.Bundle, seen sighting, arches [2]*arch) error {
	if arches == [2]*arch{} {
		return ErrNoJaws
	}
	assessed := func(number evidence.FDI) bool { return a.Sites[number].State != evidence.NotAssessed }
	if !slices.ContainsFunc(evidence.Positions(), assessed) && len(a.Loose) < 2 {
		return ErrUnreadable
	}
	a.Arch = biteLine(arches)
	if err := a.readTeeth(ctx, bundle, seen.rough); err != nil {
		return err
	}
	// A root that turns out not to be there changes what the positions beside it can be.
	seen.objects = slices.DeleteFunc(seen.objects, func(o *Object) bool { return o.Volume == 0 })
	seen.placeless = slices.DeleteFunc(seen.placeless, func(o *Object) bool { return o.Volume == 0 })
	if arches = a.numberJaws(seen); arches != [2]*arch{} {
		a.Arch = biteLine(arches)
	}
	if err := a.traceCanals(ctx, bundle, seen.canal); err != nil {
		return err
	}
	a.label()
	return a.outlineRidges(ctx, bundle)
}
