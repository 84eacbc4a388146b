package canal

import (
	"context"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume/geom"
)

// A mapKind is one of the network's maps, in the order of MAPS in train/dentinel_train/fine/canal.py.
type mapKind int

const (
	centerMap mapKind = iota // a thin tube around the centre line
	lumenMap
	foramenMap // both foramina
	boneMap
)

// cell is the spacing of the maps within a section.
const cell = 2 * model.FinePixel

// A frame is one cross-section's place in the patient.
type frame struct{ center, buccal, up r3.Vec }

// A slab is the jaw straightened along a guide, with the network's maps of it. Its own coordinates are in
// millimetres: X toward the cheek and Y up from the guide, and Z along the guide, which is also the section's number.
type slab struct {
	Tracer
	frames []frame
	cells  int // along each side of a map's section
	maps   []float32
}

type runner func(name model.Fine, grey []float32, size [3]int) ([]float32, error)

// look runs the network along a guide, and some millimetres beyond its ends.
func (t Tracer) look(ctx context.Context, guide []r3.Vec, beyond, pixels int, run runner) (s *slab, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s = &slab{Tracer: t, frames: t.framesAlong(guide, beyond), cells: pixels / 2}
	s.maps, err = run(model.Canal, t.sample(s.frames, pixels), [3]int{pixels, pixels, len(s.frames)})
	return s, err
}

// framesAlong lays an even number of sections along a smoothed guide. They reach farther up and toward
// the cheek than down and toward the tongue, since the roots and the mental foramen lie that way.
func (t Tracer) framesAlong(guide []r3.Vec, beyond int) []frame {
	const smoothing, shift = 6, 2
	line := geom.Resample(geom.Smooth(geom.Resample(guide, 1), smoothing, beyond), 1)
	frames := make([]frame, len(line)&^1)
	for k := range frames {
		heading := r3.Unit(r3.Sub(line[min(k+1, len(line)-1)], line[max(k-1, 0)]))
		up := r3.Unit(r3.Cross(heading, t.Buccal))
		buccal := r3.Cross(up, heading)
		// The two sides are mirror images, so the cross product points down on one of them.
		frames[k] = frame{line[k], buccal, r3.Scale(-math.Copysign(1, t.Buccal.X), up)}
		frames[k].center = frames[k].at(shift, shift)
	}
	return frames
}

// sample reads each section from the scan, averaged over its millimetre so that no voxel of a fine scan goes unused.
func (t Tracer) sample(frames []frame, pixels int) []float32 {
	spacing := t.Scan.Spacing()
	layers := min(max(int(math.Round(1/slices.Min(spacing[:]))), 2), 5)
	index := func(p r3.Vec) r3.Vec {
		x, y, z := t.Scan.Index(p)
		return r3.Vec{X: x, Y: y, Z: z}
	}
	grey, half := make([]float32, 0, len(frames)*pixels*pixels), model.FinePixel*float64(pixels-1)/2
	for _, f := range frames {
		center := index(f.center)
		across := r3.Sub(index(r3.Add(f.center, f.buccal)), center)
		up := r3.Sub(index(r3.Add(f.center, f.up)), center)
		along := r3.Sub(index(r3.Add(f.center, r3.Cross(f.buccal, f.up))), center)
		for o := range pixels * pixels {
			x, y := float64(o%pixels)*model.FinePixel-half, float64(o/pixels)*model.FinePixel-half
			if !t.InView(f.at(x, y)) {
				grey = append(grey, model.FineDarkest)
				continue
			}
			sum, middle := 0.0, geom.Along(geom.Along(center, across, x), up, y)
			for layer := range layers {
				at := geom.Along(middle, along, (float64(layer)+0.5)/float64(layers)-0.5)
				sum += t.Scan.Interpolate(at.X, at.Y, at.Z)
			}
			value := (sum/float64(layers) - t.Soft) / (t.Cortex - t.Soft)
			grey = append(grey, float32(min(max(value, model.FineDarkest), model.FineBrightest)))
		}
	}
	return grey
}

func (f frame) at(x, y float64) r3.Vec { return geom.Along(geom.Along(f.center, f.buccal, x), f.up, y) }

// place converts a point of the slab to the patient's coordinates.
func (s *slab) place(p r3.Vec) r3.Vec {
	k := min(max(int(p.Z), 0), len(s.frames)-2)
	from, to := s.frames[k].at(p.X, p.Y), s.frames[k+1].at(p.X, p.Y)
	return geom.Along(from, r3.Sub(to, from), p.Z-float64(k))
}

func (s *slab) places(line []point) []r3.Vec {
	places := make([]r3.Vec, len(line))
	for i, p := range line {
		places[i] = s.place(p.Vec)
	}
	return places
}

// values returns one map, with the cells of a row together and the rows of a section.
func (s *slab) values(kind mapKind) []float32 {
	size := len(s.frames) * s.cells * s.cells
	return s.maps[int(kind)*size:][:size]
}

// at is the centre of the cell at an offset in a map.
func (s *slab) at(offset int) r3.Vec {
	half := float64(s.cells-1) / 2
	return r3.Vec{
		X: (float64(offset%s.cells) - half) * cell,
		Y: (float64(offset/s.cells%s.cells) - half) * cell,
		Z: float64(offset / s.cells / s.cells),
	}
}

// index is the inverse of at, in cells.
func (s *slab) index(p r3.Vec) (x, y, z float64) {
	half := float64(s.cells-1) / 2
	return p.X/cell + half, p.Y/cell + half, p.Z
}

// offset is that of the cell nearest to a point.
func (s *slab) offset(p r3.Vec) int {
	x, y, z := s.index(p)
	within := func(at float64, size int) int { return min(max(int(math.Round(at)), 0), size-1) }
	return within(x, s.cells) + s.cells*(within(y, s.cells)+s.cells*within(z, len(s.frames)))
}

// neighbours yields the cells that touch one, even at a corner.
func (s *slab) neighbours(offset int) iter.Seq[int] {
	return func(yield func(int) bool) {
		column, row, section := offset%s.cells, offset/s.cells%s.cells, offset/s.cells/s.cells
		for n := range 27 {
			i, j, k := column+n%3-1, row+n/3%3-1, section+n/9-1
			inside := min(i, j, k) >= 0 && max(i, j) < s.cells && k < len(s.frames)
			if inside && !yield(i+s.cells*(j+s.cells*k)) {
				return
			}
		}
	}
}

// chance interpolates a map. It is NaN outside the slab.
func (s *slab) chance(kind mapKind, p r3.Vec) float64 {
	x, y, z := s.index(p)
	if min(x, y, z) < 0 || max(x, y) > float64(s.cells-1) || z > float64(len(s.frames)-1) {
		return math.NaN()
	}
	i, j, k := min(int(x), s.cells-2), min(int(y), s.cells-2), min(int(z), len(s.frames)-2)
	values := s.values(kind)[i+s.cells*(j+s.cells*k):]
	mix := func(a, b, part float64) float64 { return a + part*(b-a) }
	row := func(o int) float64 { return mix(float64(values[o]), float64(values[o+1]), x-float64(i)) }
	section := func(o int) float64 { return mix(row(o), row(o+s.cells), y-float64(j)) }
	return mix(section(0), section(s.cells*s.cells), z-float64(k))
}

// crossing returns how far from a point a map first passes a level, or NaN if it does not within the reach and the
// view.
func (s *slab) crossing(kind mapKind, level float64, from, direction r3.Vec, reach float64) float64 {
	const step = model.FinePixel
	before := s.chance(kind, from) - level
	for d := step; d <= reach; d += step {
		p := geom.Along(from, direction, d)
		here := s.chance(kind, p) - level
		if before*here <= 0 && before != here {
			if !s.InView(s.place(geom.Along(p, direction, cell))) {
				break
			}
			return d - step*here/(here-before)
		}
		before = here
	}
	return math.NaN()
}
