// Package phantom makes synthetic heads with known findings, and scans them.
package phantom

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// Phantom is one synthetic patient. The same seed and traits always give the same patient.
type Phantom struct {
	seed         uint64
	upper, lower *jaw
	sinuses      [2]sinus // right, left
	canals       [2]canal
	erased       [2]float64 // the stretch along the arch in which no canal is drawn
	lesions      []lesion
	periodontal  bool
	moved        bool // during the scan
}

// Trait is a feature that a phantom has only on request, whatever its seed.
type Trait int

// The traits.
const (
	// Sound has 28 upright teeth and no finding but the absent third molars.
	Sound Trait = iota + 1
	// MixedDentition has primary canines and molars, over the germs of their successors.
	MixedDentition
	// ExtraTooth has a supernumerary tooth beside the lower left premolars.
	ExtraTooth
	// Restless shifts halfway through the scan, and is otherwise Sound.
	Restless
	// NoCanals has plain marrow where its canals run.
	NoCanals
	// BrokenCanal has plain marrow where its left canal passes the first and second molars.
	BrokenCanal
)

// New makes a patient. Findings are about as frequent as in Tables 5–7 of the EviDent-CBCT paper.
func New(seed uint64, traits ...Trait) *Phantom {
	r := newDice(seed, 0)
	h := newHistory(r, traits)
	head := upright.
		turned(r3.Vec{X: 1}, r.normal(0.08, 0.08)).
		turned(r3.Vec{Y: 1}, r.normal(0, 0.03)).
		turned(r3.Vec{Z: 1}, r.normal(0, 0.05))
	head.origin = r3.Vec{X: r.normal(0, 1), Y: r.normal(-38, 1.5), Z: r.normal(-3, 1)}
	p := &Phantom{
		seed: seed, periodontal: h.recession > healthyRecession,
		moved: r.chance(0.035*h.disease) || slices.Contains(traits, Restless),
	}
	p.upper = newJaw(r, h, true, head)
	p.lower = newJaw(r, h, false, bite(r, head))
	for i, side := range sides {
		p.sinuses[i] = newSinus(r, h, side)
		p.canals[i] = newCanal(r, newDice(seed, uint64(3+i)), p.lower, side)
	}
	if slices.Contains(traits, NoCanals) {
		p.erased = [2]float64{math.Inf(-1), math.Inf(1)}
	} else if slices.Contains(traits, BrokenCanal) {
		p.erased = [2]float64{36, 54}
	}
	p.lesions = newLesions(r, h, p.upper, p.lower)
	if len(traits) == 0 {
		// This stream gives none to seeds 1 to 4, on which the demo, the benchmarks and many tests rest.
		p.addDevices(newDice(seed, 27))
	}
	return p
}

// Field returns a field of view that is centred on the jaws.
func Field(size [3]int, spacing float64) volume.Grid {
	extent := r3.Vec{X: float64(size[0] - 1), Y: float64(size[1] - 1), Z: float64(size[2] - 1)}
	origin := r3.Scale(-spacing/2, extent)
	// A wide field gains more behind the teeth than in front of them.
	origin.Y += max(0, extent.Y*spacing/2-62)
	return volume.Aligned(size, origin, spacing)
}

// bite sets the mandible under the skull, closed or held apart.
func bite(r dice, head pose) pose {
	opening := 0.0
	if r.chance(0.5) {
		opening = r.between(0.02, 0.11)
	}
	hinge := r3.Vec{Y: 87, Z: 33}
	open := head.moved(hinge).turned(head.axes[0], opening)
	return open.moved(r3.Sub(r3.Vec{X: r.normal(0, 0.6), Y: r.normal(3, 0.8)}, hinge))
}

// sides are the signs of x on the patient's right and left.
var sides = [2]float64{-1, 1}

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(p float64) bool             { return d.Float64() < p }
func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// normal is cut off at two and a half standard deviations, so that every patient is plausible.
func (d dice) normal(mean, deviation float64) float64 {
	return mean + deviation*math.Max(-2.5, math.Min(2.5, d.NormFloat64()))
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
