package analyze

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/volume"
)

// Progress is called for each step of a stage, perhaps from several goroutines, or once with 0 for a stage without
// steps.
type Progress func(stage string, steps int)

// Options are those of the analyze command.
type Options struct {
	// Settings are the fields of a Request from SliceDirection on.
	Settings Request
	Progress Progress
	// Done is called for each series when it is finished, the skipped ones first.
	Done func(Result)
}

// Result is the outcome of one series among those that Path found.
type Result struct {
	Outcome
	Name string // such as "series-3"
	Dir  string // of its files, if it was analysed
}

// RefusedError says that a scan, or the input as a whole, gave no report, through no fault of the program.
type RefusedError struct{ error }

// A candidate is a series with its plan, or with why it has none.
type candidate struct {
	*volume.Series
	name string
	plan *volume.Plan
	err  error
}

// Path analyses every scan in a file, zip or folder. One scan's results go into out, and those of several into a folder
// each in out. A scan that is refused leaves no file, and does not stop the others.
func Path(ctx context.Context, input, out string, options Options) error {
	options.Progress("looking for scans", 0)
	found, err := volume.Discover(ctx, input)
	if err != nil {
		if _, err := outcomeOf(ctx, err, nil); err != nil {
			return err
		}
		return RefusedError{err}
	}
	defer found.Close()
	found.Series = withoutExports(found.Series)
	// A folder that cannot be written should fail now, and not after the analysis.
	if err := os.MkdirAll(out, 0o750); err != nil {
		return fmt.Errorf("cannot make the output folder: %w", err)
	}
	if err := clearResults(out); err != nil {
		return err
	}
	scans, others := planAll(ctx, found.Series, options.Settings)
	a := analyser{progress: options.Progress}
	defer a.close()
	var results []Result
	for _, c := range slices.Concat(others, scans) {
		result := Result{Name: c.name, Dir: out}
		if len(scans) > 1 {
			result.Dir = filepath.Join(out, c.name)
			if err := clearResults(result.Dir); err != nil {
				return err
			}
		}
		if result.Outcome, err = a.candidate(ctx, result.Dir, options.Settings, c); err != nil {
			return err
		}
		if results = append(results, result); result.State == Analysed || len(found.Series) > 1 {
			options.Done(result)
		}
	}
	return verdict(results)
}

// planAll sets apart the series that are not meant to be volumes. Of those with too few slices, one stands for all.
func planAll(ctx context.Context, all []*volume.Series, settings Request) (scans, others []candidate) {
	uses, fragment, fragments := map[int]int{}, 0, 0
	for _, series := range all {
		c := candidate{Series: series, name: fmt.Sprint("series-", series.Number)}
		if uses[series.Number]++; uses[series.Number] > 1 {
			c.name += fmt.Sprint("-", uses[series.Number])
		}
		if !series.NIfTI {
			c.plan, c.err = volume.PlanSeries(ctx, series.Sources, settings.volumeOptions())
		}
		switch {
		case errors.Is(c.err, volume.ErrNotAScan):
			others = append(others, c)
		case !errors.Is(c.err, volume.ErrFragment):
			scans = append(scans, c)
		case fragments == 0:
			scans, fragment, fragments = append(scans, c), len(scans), 1
		default:
			fragments++
		}
	}
	if fragments > 1 {
		scans[fragment].err = fmt.Errorf("%w; %d more series are as short", scans[fragment].err, fragments-1)
	}
	return scans, others
}

func (a *analyser) candidate(
	ctx context.Context, dir string, request Request, c candidate,
) (outcome Outcome, err error) {
	// The objects state the time of this run, so no other run may share their UIDs.
	request.Seed, request.Time = rand.Text(), time.Now()
	request.PossiblyIncomplete = len(c.Damaged) > 0
	a.clock.start()
	var header *dicom.Dataset
	switch err = c.err; {
	case c.NIfTI:
		var scan *volume.Scan
		if scan, err = volume.LoadNIfTI(ctx, c.Sources[0], request.volumeOptions(), a.reading); err == nil {
			outcome, err = a.scan(ctx, dir, request, scan, nil)
		}
	case err == nil:
		header = c.plan.Header
		outcome, err = a.series(ctx, dir, request, c.plan)
	case errors.Is(err, volume.ErrIncomplete) && len(c.Damaged) > 0:
		err = fmt.Errorf("%w: %w", volume.ErrIncomplete, c.Damaged[0])
	}
	if err != nil {
		return outcomeOf(ctx, err, header)
	}
	for _, damage := range c.Damaged {
		outcome.LeftOut = append(outcome.LeftOut, damage.Error())
	}
	return outcome, nil
}

// verdict is nil if some scan was analysed and none refused.
func verdict(results []Result) error {
	in := func(state State) int {
		return slices.IndexFunc(results, func(r Result) bool { return r.State == state })
	}
	switch refused, last := in(Refused), results[len(results)-1]; {
	case refused < 0 && in(Analysed) >= 0:
		return nil
	case len(results) == 1:
		return RefusedError{errors.New(last.Reason)}
	case refused >= 0:
		return RefusedError{fmt.Errorf("%s: %s", results[refused].Name, results[refused].Reason)}
	default:
		return RefusedError{
			fmt.Errorf("none of the %d series is a dental scan; %s: %s", len(results), last.Name, last.Reason),
		}
	}
}
