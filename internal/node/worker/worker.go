// Package worker runs each analysis in a child process, so that a scan that crashes or hangs it costs that job alone.
// It keeps no state. Inside a node it reads scans where they lie; on its own it gets them through NATS.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/results/analyze"
)

// Backoff is how long a worker that cannot work waits before it takes another scan.
var Backoff = retry.Backoff{First: 500 * time.Millisecond, Max: 30 * time.Second}

// Worker is safe for concurrent use.
type Worker struct {
	Program  string // the dentinel binary
	Settings conf.Analysis
}

// Ending is how a try at a scan ended. The zero value means that its folder holds an outcome.
type Ending struct {
	Failure string `json:"failure,omitempty"` // counts against the scan, and is fit for a report
	Final   bool   `json:"final,omitempty"`   // another try would fail the same way
}

// Check has a child load ONNX Runtime and the model.
func (w *Worker) Check(ctx context.Context) error {
	err := w.runChild(ctx, "", analyze.JobCommand, "--check",
		"--runtime", string(w.Settings.Runtime), "--bundle", string(w.Settings.Bundle), "--provider", w.Settings.Provider)
	if exit, ok := errors.AsType[*exitError](err); ok && exit.message() != "" {
		return errors.New(exit.message())
	} else if err != nil {
		return fmt.Errorf("cannot load the model: %w; check the settings under analysis", err)
	}
	return nil
}

// Analyse answers a request in an empty folder. An error says nothing about the scan: ctx has ended, or this worker
// cannot work.
func (w *Worker) Analyse(
	ctx context.Context, folder string, request analyze.Request, log *slog.Logger,
) (Ending, error) {
	if err := analyze.WriteRequest(folder, request); err != nil {
		return Ending{}, err
	}
	err := w.runChild(ctx, request.Rewriter.APIKey, analyze.JobCommand, folder)
	if err == nil {
		_, err = analyze.ReadOutcome(folder)
	}
	_, overLimit := errors.AsType[limitError](err)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return Ending{}, context.Cause(ctx)
	case err == nil:
		return Ending{}, nil
	case overLimit:
		return Ending{Failure: err.Error(), Final: true}, nil
	case exited && exit.ExitCode() == analyze.ExitDiskFull:
		return Ending{}, errors.New("the disk has no room for the results; free some space")
	}
	log.Error("the analysis crashed", "error", err)
	return Ending{Failure: "the analysis stopped unexpectedly"}, w.Check(ctx)
}

// Draw answers a request with a Reissue, or for Voxels, in an empty folder. It needs no model.
func (w *Worker) Draw(ctx context.Context, folder string, request analyze.Request) (analyze.Outcome, error) {
	if err := analyze.WriteRequest(folder, request); err != nil {
		return analyze.Outcome{}, err
	}
	err := w.runChild(ctx, "", analyze.JobCommand, folder)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == analyze.ExitDiskFull {
		return analyze.Outcome{}, fmt.Errorf("%w, and has no room for the report; free some space", datadir.ErrFull)
	} else if err != nil {
		return analyze.Outcome{}, fmt.Errorf("cannot draw the report: %w", err)
	}
	return analyze.ReadOutcome(folder)
}
