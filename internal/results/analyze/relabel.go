package analyze

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/pipeline/evidence"
)

// Relabeling makes the model's map of structures agree with a corrected record.
type Relabeling struct {
	Labels [256]uint8 `json:"labels"` // what each label becomes, apart from those of Work
	Work   []Work     `json:"work"`
}

// Work is one piece of dental work. The map has one label for all work of a kind, so each voxel with that label goes
// with the nearest piece.
type Work struct {
	Label   uint8          `json:"label"`
	At      evidence.Point `json:"at"`
	Becomes uint8          `json:"becomes"`
}

// Correct gives a map the labels and the canals of a signed record.
func (r *Relabeling) Correct(m *anatomy.Map, signed evidence.Record) {
	r.Apply(m)
	m.Redraw(signed.Canals)
}

// Apply changes a map's labels.
func (r *Relabeling) Apply(m *anatomy.Map) {
	var pieces [256][]Work
	for _, w := range r.Work {
		pieces[w.Label] = append(pieces[w.Label], w)
	}
	for offset, label := range m.Labels {
		m.Labels[offset] = r.Labels[label]
		least := math.Inf(1)
		for _, w := range pieces[label] {
			if distance := r3.Norm2(r3.Sub(r3.Vec{X: w.At[0], Y: w.At[1], Z: w.At[2]}, m.At(offset))); distance < least {
				m.Labels[offset], least = w.Becomes, distance
			}
		}
	}
}
