package analyze

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"dentinel/internal/analysis/model"
	"dentinel/internal/bank"
	"dentinel/internal/dicom"
	"dentinel/internal/dicom/codec"
	"dentinel/internal/results/llm"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// RunJob answers the request in a folder, and writes the outcome last. An error means
// that the cause lies outside the scan, and that there is no outcome.
func RunJob(ctx context.Context, dir string) error {
	var request Request
	if err := readVersioned(dir, RequestFile, &request, &request.Version); err != nil {
		return err
	}
	if request.Reissue != nil {
		return reissue(dir, request)
	}
	if request.Stored != nil {
		return exportStored(dir, request)
	}
	if request.Voxels {
		return writeVoxels(ctx, dir, request)
	}
	request.Rewriter.APIKey = os.Getenv(llm.KeyVariable)
	if err := errors.Join(request.Check(), clearResults(dir)); err != nil {
		return err
	}
	a := analyser{progress: func(string, int) {}, forReview: true}
	a.clock.start()
	defer a.close()
	sources := request.sources(dir)
	var outcome Outcome
	plan, err := volume.PlanSeries(ctx, sources, request.volumeOptions())
	if err == nil {
		outcome, err = a.series(ctx, dir, request, plan)
	}
	if err != nil {
		if outcome, err = outcomeOf(ctx, err, volume.FirstHeader(sources, request.volumeOptions())); err != nil {
			return err
		}
	}
	_, err = writeOutcome(dir, request, outcome)
	return err
}

// CheckModel returns an error unless the request's runtime and bundle can be opened.
func CheckModel(request Request) error {
	var a analyser
	defer a.close()
	return a.open(request)
}

// A fault is an error that is not caused by the scan.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// outcomeOf turns an error into an outcome, unless the scan is not its cause. The header may be nil.
func outcomeOf(ctx context.Context, err error, header *dicom.Dataset) (Outcome, error) {
	_, ours := errors.AsType[fault](err)
	_, disk := errors.AsType[*fs.PathError](err)
	_, library := errors.AsType[*codec.LibraryError](err)
	switch {
	case ctx.Err() != nil:
		return Outcome{}, context.Cause(ctx)
	case ours || disk || library || errors.Is(err, volume.ErrPanic):
		return Outcome{}, err
	case errors.Is(err, volume.ErrNotAScan), claimsElsewhere(header),
		errors.Is(err, pipeline.ErrNoJaws) && !claimsDental(header):
		return Outcome{State: Skipped, Reason: err.Error()}, nil
	case errors.Is(err, dicom.ErrTruncated), errors.Is(err, dicom.ErrNoImage):
		return Outcome{State: Refused, Reason: err.Error() + "; copy or send the scan again"}, nil
	}
	return Outcome{State: Refused, Reason: err.Error()}, nil
}

// An analyser opens the model when the first scan needs it, and keeps it for the next.
type analyser struct {
	bundle   *model.Bundle
	progress Progress
	clock    clock
	// forReview also keeps what the console and a signature need.
	forReview bool
}

func (a *analyser) open(request Request) (err error) {
	if a.bundle == nil {
		if a.bundle, err = model.Open(model.Options{
			Runtime: request.Runtime, Bundle: request.Bundle, CUDA: request.cuda(),
		}); err != nil {
			return fault{err}
		}
	}
	return nil
}

func (a *analyser) close() {
	if a.bundle != nil {
		_ = a.bundle.Close()
	}
}

func (a *analyser) reading(slices int) { a.progress("reading slices", slices) }

func (a *analyser) series(ctx context.Context, dir string, request Request, plan *volume.Plan) (Outcome, error) {
	scan, err := plan.Load(ctx, a.reading)
	if err != nil {
		return Outcome{}, err
	}
	scan.Header = request.Header(scan.Header)
	var caveats []evidence.Caveat
	if request.PossiblyIncomplete || plan.PossiblyIncomplete {
		caveats = append(caveats, evidence.PossiblyIncomplete)
	}
	if plan.DirectionStated {
		caveats = append(caveats, evidence.DirectionFromSettings)
	}
	outcome, err := a.scan(ctx, dir, request, scan, caveats)
	outcome.LeftOut = append(outcome.LeftOut, plan.LeftOut...)
	return outcome, err
}

func (a *analyser) scan(
	ctx context.Context, dir string, request Request, scan *volume.Scan, caveats []evidence.Caveat,
) (Outcome, error) {
	a.clock.lap("read")
	if err := a.open(request); err != nil {
		return Outcome{}, err
	}
	a.clock.lap("model")
	directed := slices.Contains(caveats, evidence.DirectionFromSettings)
	if request.volumeOptions().Restates() {
		caveats = append(caveats, evidence.AxesFromSettings)
	}
	analysis, err := pipeline.Analyze(ctx, scan.Volume, a.bundle, pipeline.Options{
		Caveats:  caveats,
		Assert:   request.Assert,
		AgeYears: volume.AgeYears(scan.Header),
		Progress: func(stage string) { a.progress(stage, 0) },
	})
	if errors.Is(err, pipeline.ErrNoJaws) || errors.Is(err, pipeline.ErrUnreadable) {
		return Outcome{}, withSetting(err, request, directed)
	} else if err != nil {
		return Outcome{}, fault{err}
	}
	a.clock.lap("inference")
	outcome, err := a.publish(ctx, dir, Results{Request: request, Scan: scan, Analysis: analysis, ForReview: a.forReview})
	if err != nil {
		return Outcome{}, fault{err}
	}
	return outcome, nil
}

// publish writes the results, with the optional ones that the request asks for.
func (a *analyser) publish(ctx context.Context, dir string, results Results) (outcome Outcome, err error) {
	request := results.Request
	if request.Rewriter.URL != "" {
		a.progress("rewriting the draft", 0)
		client, err := llm.New(request.Rewriter)
		if err != nil {
			return outcome, err
		}
		if results.Rewriting = client.Rewrite(ctx, results.Analysis.Record); ctx.Err() != nil {
			return outcome, ctx.Err()
		}
		for _, attempt := range results.Rewriting.Sections {
			if attempt.Verdict != report.Accepted {
				outcome.LeftOut = append(outcome.LeftOut,
					fmt.Sprintf("the rewrite of %s (%s; see %s)", attempt.Title, attempt.Verdict, RewriteFile))
			}
		}
		a.clock.lap("rewrite")
	}
	a.progress("writing results", 0)
	if outcome.Objects, err = results.Write(dir); err != nil {
		return outcome, err
	}
	a.clock.lap("results")
	if request.Bank != "" {
		// Only the console uses the embedding, so a broken bank must not hold up a report.
		if err := embed(ctx, dir, request, results.Scan.Volume); err != nil {
			outcome.LeftOut = append(outcome.LeftOut, "the embedding for the bank: "+err.Error())
		}
		a.clock.lap("embedding")
	}
	outcome.State, outcome.Stages = Analysed, a.clock.stages
	return outcome, ctx.Err()
}

func embed(ctx context.Context, dir string, request Request, scan *volume.Volume) error {
	embedding, err := bank.Embed(ctx, request.Bank, request.Runtime, scan)
	if err != nil {
		return err
	}
	return WriteJSON(dir, EmbeddingFile, embedding)
}

// A clock times the stages of one analysis.
type clock struct {
	since  time.Time
	stages []Stage
}

func (c *clock) start() { *c = clock{since: time.Now()} }

// lap ends a stage.
func (c *clock) lap(name string) {
	c.stages, c.since = append(c.stages, Stage{name, time.Since(c.since).Seconds()}), time.Now()
}
