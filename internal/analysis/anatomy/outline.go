package anatomy

import (
	"context"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// Outline is what the ridge network saw in the section across the arch at a gap.
type Outline struct {
	// Grid is one cell thick. Its columns run across the arch, and its rows from the depth of the jaw toward the bite.
	volume.Grid
	Bone, Sinus []float32 // the chance at each cell; the nose counts as a sinus
}

// Chance interpolates one of the outline's maps at a point of its plane. It is zero outside the outline.
func (o *Outline) Chance(of []float32, p r3.Vec) float64 {
	x, y, _ := o.Index(p)
	i, j := int(math.Floor(x)), int(math.Floor(y))
	if i < 0 || j < 0 || i+1 >= o.Size[0] || j+1 >= o.Size[1] {
		return 0
	}
	row := func(j int) float64 {
		at := of[o.Offset(i, j, 0):]
		return float64(at[0]) + (x-float64(i))*float64(at[1]-at[0])
	}
	return row(j) + (y-float64(j))*(row(j+1)-row(j))
}

// Across returns the direction of the outline's columns.
func (o *Outline) Across() r3.Vec { return r3.Unit(o.Steps[0]) }

// BiteNormal points from the plane of the bite into a jaw, allowing for the tilt of the head.
func (m *Map) BiteNormal(upper bool) r3.Vec {
	middle := len(m.Arch) / 2
	normal := r3.Unit(r3.Cross(r3.Sub(m.Arch[middle+40], m.Arch[middle]), r3.Sub(m.Arch[middle-40], m.Arch[middle])))
	if normal.Z > 0 != upper {
		return r3.Scale(-1, normal)
	}
	return normal
}

// outlineRidges runs the ridge network at each gap that could take an implant.
// Nobody replaces a third molar, and an implant's site is taken.
func (a *Anatomy) outlineRidges(ctx context.Context, bundle *model.Bundle) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for number, site := range a.Sites {
		if site.Crest == nil || number.ThirdMolar() || site.Object != nil && site.Object.Kind == Screw {
			continue
		}
		site.Outlines = make([]*Outline, 3)
		for i, aside := range []float64{0, -1, 1} {
			plane := sectionThrough(geom.Along(*site.Crest, site.Distal, aside), a.BiteNormal(number.Upper()), site.Distal)
			group.Go(func() (err error) {
				if err = ctx.Err(); err == nil {
					site.Outlines[i], err = a.outline(bundle, plane)
				}
				return err
			})
		}
	}
	return group.Wait()
}

func (a *Anatomy) outline(bundle *model.Bundle, plane volume.Grid) (*Outline, error) {
	maps, err := bundle.RunFineTwice(model.Ridge, a.sampleSection(plane), plane.Size)
	if err != nil {
		return nil, err
	}
	cells := volume.Grid{
		Size: [3]int{plane.Size[0] / 2, plane.Size[1] / 2, 1}, Origin: plane.Point(0.5, 0.5, 0), Steps: plane.Steps,
	}
	cells.Steps[0], cells.Steps[1] = r3.Scale(2, plane.Steps[0]), r3.Scale(2, plane.Steps[1])
	return &Outline{cells, maps[:cells.Len()], maps[cells.Len():]}, nil
}

// sectionThrough lays the network's pixels across the arch, from well inside the jaw to beyond its crest.
func sectionThrough(crest, inward, distal r3.Vec) volume.Grid {
	const columns, rows, beyond = 104, 112, 8.0
	across := r3.Unit(r3.Cross(distal, inward))
	plane := volume.Grid{
		Size:  [3]int{columns, rows, 1},
		Steps: [3]r3.Vec{r3.Scale(model.FinePixel, across), r3.Scale(-model.FinePixel, inward), r3.Cross(inward, across)},
	}
	plane.Origin = r3.Sub(geom.Along(crest, inward, -beyond), plane.Point((columns-1)/2.0, rows-1, 0))
	return plane
}

// sampleSection averages the scan's own voxels over two millimetres along the arch, in units of dentine.
func (a *Anatomy) sampleSection(plane volume.Grid) []float32 {
	const layers = 7
	grey := make([]float32, plane.Len())
	dx, dy, dz := a.Scan.Index(geom.Along(a.Scan.Origin, plane.Steps[2], model.FinePixel))
	for o := range grey {
		grey[o] = model.FineDarkest
		if _, inScan := a.Scan.Locate(plane.At(o)); inScan {
			x, y, z := a.Scan.Index(plane.At(o))
			sum := 0.0
			for layer := -float64(layers / 2); layer <= layers/2; layer++ {
				sum += a.Scan.Interpolate(x+layer*dx, y+layer*dy, z+layer*dz)
			}
			grey[o] = float32(min(max(a.Grey.Calibrated(sum/layers)/a.Grey.Hard(), model.FineDarkest), model.FineBrightest))
		}
	}
	return grey
}
