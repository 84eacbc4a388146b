// Package canal traces a mandibular canal in a scan's own voxels.
//
// It straightens the jaw along a rough guide line, has a network mark the canal in each cross-section, and takes the
// best continuous path through those marks. It then does the same along its own result, until the line stops growing.
package canal

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// Canal is one traced canal.
type Canal struct {
	// Sections run from the mental foramen to the mandibular foramen, or as far as the view goes, a millimetre apart.
	Sections []Section
	// Mental and Mandibular say whether each end is its foramen. Where it is not, the canal goes on unseen.
	Mental, Mandibular bool
}

// Section is a place on a canal's centre line.
type Section struct {
	Center r3.Vec
	Radius float64
	// Seen is false where the image does not show the canal, and the line is only an estimate.
	Seen bool
	// Buccal and Lingual are the distances from the centre to the jaw's two surfaces, up to 8 mm, or NaN.
	Buccal, Lingual float64
}

// Centerline returns the sections as a record holds them, to a hundredth of a millimetre.
func (c *Canal) Centerline() []evidence.CanalPoint {
	round := func(mm float64) float64 { return math.Round(mm*100)/100 + 0 }
	line := make([]evidence.CanalPoint, len(c.Sections))
	for i, s := range c.Sections {
		at := evidence.Point{round(s.Center.X), round(s.Center.Y), round(s.Center.Z)}
		line[i] = evidence.CanalPoint{At: at, Radius: round(s.Radius), Seen: s.Seen}
	}
	return line
}

// Along undoes Centerline. A record does not say whether a line ends at a foramen, so it is taken to go on.
func Along(line []evidence.CanalPoint) *Canal {
	c := &Canal{Sections: make([]Section, len(line))}
	for i, p := range line {
		c.Sections[i] = Section{Center: r3.Vec{X: p.At[0], Y: p.At[1], Z: p.At[2]}, Radius: p.Radius, Seen: p.Seen}
	}
	return c
}

// Tracer traces the canal of one side of a scan.
type Tracer struct {
	Scan   *volume.Volume
	InView func(r3.Vec) bool
	// AlongArch is a point's distance from the midline along the dental arch, which says where a foramen can lie.
	AlongArch func(r3.Vec) float64
	Bundle    *model.Bundle
	// Soft and Cortex are the scan's grey values of soft tissue and of cortical bone on this side.
	Soft, Cortex float64
	// Buccal points roughly toward the cheek.
	Buccal r3.Vec
}

// The sizes of the slabs. The first must hold the canal even where the guide is a centimetre off.
const (
	widePixels, narrowPixels = 88, 72
	wideBeyond, narrowBeyond = 16, 10 // millimetres past each end of the guide
	mostWidePasses           = 4
)

// leastSeen is how many millimetres of a canal must be seen for it to count as one.
const leastSeen = 10

// Trace follows the canal near a guide that runs from front to back. It returns nil if it sees none.
func (t Tracer) Trace(ctx context.Context, guide []r3.Vec) (*Canal, error) {
	expected := guide
	for range mostWidePasses {
		s, err := t.look(ctx, guide, wideBeyond, widePixels, t.Bundle.RunFine)
		if err != nil {
			return nil, err
		}
		line, ends := s.withinForamina(s.mainLine())
		first, last, seen := seenSpan(line)
		if seen < leastSeen/2 {
			return nil, nil
		}
		guide = s.places(line[first : last+1])
		const margin = 4
		if (ends.mental >= 0 || line[first].Z > margin) &&
			(ends.mandibular || line[last].Z < float64(len(s.frames)-1-margin)) {
			break
		}
	}
	s, err := t.look(ctx, guide, narrowBeyond, narrowPixels, t.Bundle.RunFineTwice)
	if err != nil {
		return nil, err
	}
	line, ends := s.withinForamina(s.mainLine())
	if _, _, seen := seenSpan(line); seen < leastSeen {
		return nil, nil
	}
	if line = s.trim(line, expected, ends); ends.mental >= 0 {
		line = s.fromMentalForamen(line, ends.mental)
	}
	return &Canal{s.sections(line), ends.mental >= 0, ends.mandibular}, nil
}

// seenSpan returns the first and the last point of a line that were seen, and how many were.
func seenSpan(line []point) (first, last, count int) {
	first = slices.IndexFunc(line, func(p point) bool { return p.seen })
	for i, p := range line {
		if p.seen {
			last, count = i, count+1
		}
	}
	return first, last, count
}
