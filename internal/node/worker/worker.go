// Package worker runs each analysis in a child process, so that a scan that crashes or hangs it costs that job alone.
// It keeps no state: all that it knows comes from Jobs.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"dentinel/conf"
	"dentinel/internal/analyze"
)

// Jobs is where a worker gets its input and leaves its results. A job may be handed out
// more than once, also at the same time; the first commit counts, and the others do nothing.
type Jobs interface {
	// Begin returns nil if there is nothing to do for the job.
	Begin(ctx context.Context, jobID string) (*analyze.Request, error)
	// Commit may move the folder away.
	Commit(ctx context.Context, jobID string, request analyze.Request, outcome analyze.Outcome, folder string) error
	// Fail reports a try without an outcome. It is final if another would end the same way.
	Fail(ctx context.Context, jobID string, request analyze.Request, reason string, final bool) error
}

// Worker is safe for concurrent use.
type Worker struct {
	Program  string // the dentinel binary
	Settings conf.Analysis
	Scratch  string
	Jobs     Jobs
	Log      *slog.Logger
}

// Check has a child load ONNX Runtime and the model.
func (w *Worker) Check(ctx context.Context) error {
	err := w.runChild(ctx, analyze.JobCommand, "--check",
		"--runtime", string(w.Settings.Runtime), "--bundle", string(w.Settings.Bundle), "--provider", w.Settings.Provider)
	if exit, ok := errors.AsType[*exitError](err); ok && exit.complaint() != "" {
		return errors.New(exit.complaint())
	} else if err != nil {
		return fmt.Errorf("cannot load the model: %w; check the settings under analysis", err)
	}
	return nil
}

// Handle runs one job. If ctx ends first, the job stays as it was.
func (w *Worker) Handle(ctx context.Context, jobID string) error {
	request, err := w.Jobs.Begin(ctx, jobID)
	if err != nil || request == nil {
		return err
	}
	folder, err := os.MkdirTemp(w.Scratch, "job-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := analyze.WriteRequest(folder, *request); err != nil {
		return err
	}

	log, started := w.Log.With("job", jobID), time.Now()
	log.Info("analysing", "instances", len(request.Instances), "possibly_incomplete", request.PossiblyIncomplete)
	var outcome analyze.Outcome
	if err = w.runChild(ctx, analyze.JobCommand, folder); err == nil {
		outcome, err = analyze.ReadOutcome(folder)
	}
	_, overLimit := errors.AsType[limitError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		log.Info("analysis ended", "took", time.Since(started).Round(time.Millisecond), "left_out", outcome.LeftOut)
		return w.Jobs.Commit(ctx, jobID, *request, outcome, folder)
	case overLimit:
		return w.Jobs.Fail(ctx, jobID, *request, err.Error(), true)
	}
	log.Error("the analysis crashed", "error", err)
	if err := w.Check(ctx); err != nil {
		return err // No scan could be analysed now, so this one waits.
	}
	return w.Jobs.Fail(ctx, jobID, *request, "the analysis stopped unexpectedly", false)
}
