// Package verify tries a bundle on a phantom whose left differs from its right.
package verify

import (
	"context"
	"errors"
	"fmt"
	"math"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/model"
	"dentinel/internal/research/phantom"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

// ErrFailed marks a bundle that ran, and must not be used.
var ErrFailed = errors.New("the bundle did not pass")

var errMirrored = fmt.Errorf(
	"%w: its left and right are mirrored; import it again with another --orientation, or with --swap-sides", ErrFailed)

var field = phantom.Field([3]int{128, 124, 104}, 0.7)

// Result counts the phantom's teeth that a bundle numbered rightly and wrongly.
type Result struct {
	// Of the teeth: all, those that got their number, and those that got another.
	Teeth, Numbered, Misnumbered int
	// Of the positions that differ from their twins: all, those given their own state, and those given the twin's.
	Lopsided, Straight, Mirrored int
}

// Run analyses the phantom. It shows that a bundle runs and knows left from right, and not how good it is.
func Run(ctx context.Context, bundle *model.Bundle) (Result, error) {
	patient, truth := lopsided()
	analysis, err := pipeline.Analyze(ctx, patient.Scan(field), bundle, pipeline.Options{})
	switch {
	case errors.Is(err, anatomy.ErrMirrored):
		return Result{}, errMirrored
	case errors.Is(err, pipeline.ErrNoJaws) || errors.Is(err, pipeline.ErrUnreadable):
		return Result{}, fmt.Errorf("%w: it made out no jaws in the phantom; check its orientation and labels", ErrFailed)
	case err != nil:
		return Result{}, err
	}
	r := compare(analysis.Record, truth)
	switch {
	case !bundle.Segmenter.NumbersTeeth(): // and so states no side of its own
	case r.Mirrored > r.Straight:
		return r, errMirrored
	case 2*r.Numbered < r.Teeth || r.Straight == r.Mirrored:
		return r, fmt.Errorf("%w: it numbered %d of the phantom's %d teeth and told %d of %d lopsided positions, "+
			"too few to prove its sides; check its orientation and labels",
			ErrFailed, r.Numbered, r.Teeth, r.Straight, r.Lopsided)
	}
	return r, nil
}

// lopsided returns the first patient with most teeth, and at least three that lack their twin.
func lopsided() (*phantom.Phantom, evidence.Record) {
	const leastTeeth, leastPositions = 23, 6
	for seed := uint64(1); ; seed++ {
		patient := phantom.New(seed)
		truth := patient.Truth(field)
		if r := compare(truth, truth); r.Teeth >= leastTeeth && r.Lopsided >= leastPositions {
			return patient, truth
		}
	}
}

func compare(got, truth evidence.Record) (r Result) {
	const near = 3.5 // millimetres, as seen from above
	for number, want := range truth.Teeth {
		tooth, other := got.Teeth[number], truth.Teeth[number.Twin()]
		if want.State == evidence.Present {
			r.Teeth++
		}
		if tooth.Center != nil && want.Center != nil &&
			math.Hypot(tooth.Center[0]-want.Center[0], tooth.Center[1]-want.Center[1]) < near {
			r.Numbered++
		} else if tooth.Center != nil {
			r.Misnumbered++
		}
		if want.State == other.State || want.State == evidence.NotAssessed || other.State == evidence.NotAssessed {
			continue
		}
		r.Lopsided++
		switch tooth.State {
		case want.State:
			r.Straight++
		case other.State:
			r.Mirrored++
		}
	}
	return r
}
