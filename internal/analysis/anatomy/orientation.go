package anatomy

import (
	"context"
	"math"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
)

// OrientationError is an ErrUnreadable for a scan that does not lie as its header says. Axes say how it does lie,
// except that anatomy cannot tell left from right.
type OrientationError struct{ Axes volume.Axes }

func (e *OrientationError) Error() string {
	how := "lie on their side"
	switch {
	case e.Axes == "LPI":
		how = "are upside down"
	case e.Axes[2] == 'S':
		how = "do not face forward"
	case e.Axes[2] == 'I':
		how = "are upside down, and do not face forward"
	}
	return "the anatomy contradicts the scan's orientation: as its slices are placed, the jaws " + how
}

func (*OrientationError) Unwrap() error { return ErrUnreadable }

// turns are the ways in which a head can lie, beside LPS, if each stands also for its mirror images from left to right
// and from top to bottom.
var turns = []volume.Axes{"LAS", "PLS", "ALS", "LSP", "LSA", "PSL", "ASL", "SLP", "SLA", "SPL", "SAL"}

// clearly is how many times better another orientation must fit than the header's.
const clearly = 1.2

// checkOrientation holds the anatomy against the header. The segmenter has only seen upright heads, so it is asked how
// well it knows the same voxels when they are turned. It finds plausible teeth in jaws that are upside down, so its
// first answer alone proves nothing.
func (a *Anatomy) checkOrientation(ctx context.Context, bundle *model.Bundle, mouth r3.Vec) error {
	axes := volume.LPS
	own, err := a.glance(bundle, mouth, axes)
	if err != nil {
		return err
	}
	best := own
	for _, turn := range turns {
		if best.isSure() {
			break
		} else if err := ctx.Err(); err != nil {
			return err
		}
		g, err := a.glance(bundle, mouth, turn)
		if err != nil {
			return err
		}
		if g.fit > best.fit && g.fitsBetter(own) && g.showsJaws() {
			best, axes = g, turn
		}
	}
	flipped := volume.Axes(strings.Replace(string(axes), "S", "I", 1))
	other, err := a.glance(bundle, mouth, flipped)
	if err != nil {
		return err
	}
	// Only the header's own word needs to be outweighed clearly.
	jaws, landmarks := other.uprightness(best)
	if axes != volume.LPS && jaws*landmarks > 1 || jaws > 1 && jaws*landmarks > clearly && other.showsJaws() {
		axes = flipped
	}
	if axes != volume.LPS {
		return &OrientationError{axes}
	}
	return nil
}

// ratio compares two volumes, which count for little while both are less than some amount.
func ratio(a, b, little float64) float64 { return (a + little) / (b + little) }

func (g glance) fitsBetter(other glance) bool { return ratio(g.fit, other.fit, leastFit) > clearly }

// uprightness compares a glance with one of the same voxels upside down. The first ratio says how much better the
// segmenter knows the teeth and the bone, and the second how much more it finds of what only one jaw has: canals in the
// mandible, and sinuses above the teeth.
func (g glance) uprightness(other glance) (jaws, landmarks float64) {
	const canalWeight, little = 5, 1000 // The cube holds about five times as much sinus as canal.
	found := func(g glance) float64 { return max(canalWeight*g.canal+g.sinus, 0) }
	jaws = ratio(g.fit, other.fit, leastFit) * ratio(g.bone, other.bone, leastFit) * ratio(g.sureness, other.sureness, 1)
	return jaws, math.Sqrt(ratio(found(g), found(other), little))
}

// checkSegmented is checkOrientation for an image that has been segmented. Most scans need no further look, because
// their sinuses lie above teeth of which the segmenter is sure.
func (a *Anatomy) checkSegmented(ctx context.Context, bundle *model.Bundle, c *cellMap) error {
	const leastSinus = 2000
	if mouth, found := a.middleOfTeeth(); found {
		if g := a.sumUp(c, mouth); g.isSure() && g.sinus > leastSinus {
			return nil
		} else if g.isSure() {
			return a.checkOrientation(ctx, bundle, mouth)
		}
	}
	return a.checkOrientation(ctx, bundle, a.survey().mouth())
}
