package findings

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// fineCell is the spacing of the tooth network's maps.
const fineCell = 2 * model.FinePixel

// A measure is one figure of a finding, or the reason why it cannot be given.
type measure struct {
	name  string
	value float64
	ends  []r3.Vec // of a length
	// grid is the spacing of the coarsest grid that the figure rests on, or zero for the scan's own voxels.
	grid     float64
	withheld string
}

// length rounds its ends first, so that anyone who measures between those of the record gets its figure.
func length(name string, from, to r3.Vec) measure {
	from = r3.Vec{X: round(from.X, 100), Y: round(from.Y, 100), Z: round(from.Z, 100)}
	to = r3.Vec{X: round(to.X, 100), Y: round(to.Y, 100), Z: round(to.Z, 100)}
	return measure{name: name, value: geom.Distance(from, to), ends: []r3.Vec{from, to}}
}

func withheld(name, reason string) measure { return measure{name: name, withheld: reason} }

func (m measure) given() bool { return m.name != "" && m.withheld == "" }

func (m measure) caliper() evidence.Caliper {
	from, to := m.ends[0], m.ends[1]
	return evidence.Caliper{{from.X, from.Y, from.Z}, {to.X, to.Y, to.Z}}
}

// on notes that a measure rests on a grid other than the scan's.
func (m measure) on(spacings ...float64) measure {
	m.grid = max(m.grid, slices.Max(spacings))
	return m
}

// possible holds the range that anatomy allows for each figure that a finding's own shape gives, in millimetres.
var possible = map[string][2]float64{
	evidence.LengthMM:      {3, 60}, // Short implants have 4, and zygomatic ones up to 55.
	evidence.WholeLengthMM: {4, 70},
	evidence.DiameterMM:    {1.5, 8},
	evidence.SpanMM:        {3, 80},
	evidence.SizeMM:        {2, 120},
}

func (m measure) impossible() bool {
	limits, limited := possible[m.name]
	return limited && m.given() && !(m.value >= limits[0] && m.value <= limits[1])
}

// steady withholds a measure that was taken in a jaw that moved, since a double contour shifts every edge.
// With no position given, either jaw counts.
func (s *sheet) steady(position evidence.FDI, m measure) measure {
	if m.given() && s.hasMoved(position) {
		return withheld(m.name, blurred)
	}
	return m
}

// measured returns a finding with its figures, rounded to what they are worth.
func (s *sheet) measured(f evidence.Finding, measures []measure) evidence.Finding {
	spacing := s.Scan.Spacing()
	resolution := 0.0
	for _, m := range measures {
		isStated := !evidence.Measurement(m.name).ForPlanning()
		switch m = s.steady(f.Position(), m); {
		case m.given():
			f.Measurements = with(f.Measurements, m.name, round(m.value, 10))
			resolution = max(resolution, bonus(isStated, max(m.grid, slices.Max(spacing[:]))))
			if m.ends != nil {
				f.Calipers = with(f.Calipers, m.name, m.caliper())
			}
		case m.withheld != "" && isStated:
			f.Withheld = with(f.Withheld, m.name, m.withheld)
		}
	}
	if resolution > 0 {
		f.Measurements[evidence.ResolutionMM] = round(resolution, 100)
	}
	return f
}

func with[T any](values map[string]T, name string, value T) map[string]T {
	if values == nil {
		values = map[string]T{}
	}
	values[name] = value
	return values
}

func round(x, parts float64) float64 { return math.Round(x*parts)/parts + 0 }

func point(v r3.Vec) *evidence.Point {
	return &evidence.Point{round(v.X, 10), round(v.Y, 10), round(v.Z, 10)}
}
