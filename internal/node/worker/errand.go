package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"dentinel/internal/node/retry"
)

var (
	errWithdrawn = errors.New("its node has withdrawn it")
	errSilent    = errors.New("its node does not answer")
)

// errand is a run that a node elsewhere has offered.
type errand struct {
	*service
	node      string
	claim     Claim
	analysing atomic.Bool
	log       *slog.Logger
}

// take returns an error if this worker should pause.
func (s *service) take(draining context.Context, offer string) error {
	if kind, err := KindOf(string(s.Settings.Bundle)); err != nil || kind != s.kind {
		return errors.Join(err, errors.New("analysis.bundle has changed since the start; restart this worker"))
	}
	node, run, _ := strings.Cut(offer, ".")
	e := &errand{service: s, node: node, claim: Claim{Run: run, Worker: s.name, Slot: rand.Text()}, log: s.log.With("node", node, "run", run)}
	// If the node still wants it and the call was lost, it offers the run again.
	if ours, _ := e.call(draining, Transferring, Ending{}); !ours {
		return nil
	}
	s.busy.Add(1)
	defer s.busy.Add(-1)

	ctx, stop := context.WithCancelCause(draining)
	var holding sync.WaitGroup
	holding.Go(func() { stop(e.hold(ctx)) })
	started := time.Now()
	ending, err := e.work(ctx)
	interruption := context.Cause(ctx)
	stop(nil)
	holding.Wait()
	if err == nil {
		e.log.Info("analysis ended", "took", time.Since(started).Round(time.Millisecond), "failure", ending.Failure)
		e.report(draining, ending)
		return nil
	}
	_, _ = e.call(context.WithoutCancel(draining), Abandoned, Ending{}) // It only saves the node a lease.
	if interruption != nil {
		e.log.Info("analysis stopped", "reason", interruption)
		return nil
	}
	return err
}

func (e *errand) call(ctx context.Context, stage Stage, ending Ending) (bool, error) {
	claim := e.claim
	claim.Stage, claim.Ending = stage, ending
	return e.queue.Call(ctx, e.node, claim)
}

func (e *errand) interval() time.Duration { return min(time.Second, e.queue.Lease/10) }

// hold renews the claim until ctx ends, or returns why the run is no longer this worker's.
func (e *errand) hold(ctx context.Context) error {
	for heard := time.Now(); retry.Sleep(ctx, e.interval()); {
		stage := Transferring
		if e.analysing.Load() {
			stage = Analysing
		}
		switch ours, err := e.call(ctx, stage, Ending{}); {
		case ours:
			heard = time.Now()
		case err == nil:
			return errWithdrawn
		case time.Since(heard) > e.queue.Lease:
			return errSilent
		}
	}
	return nil
}

// report tries for a lease, so that the loss of a server does not cost the results.
func (e *errand) report(ctx context.Context, ending Ending) {
	ctx, cancel := context.WithTimeout(ctx, e.queue.Lease)
	defer cancel()
	for {
		if _, err := e.call(ctx, Ended, ending); err == nil || !retry.Sleep(ctx, e.interval()) {
			return
		}
	}
}

func (e *errand) work(ctx context.Context) (Ending, error) {
	folder, err := os.MkdirTemp(e.scratch.Name(), "run-")
	if err != nil {
		return Ending{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	results := filepath.Join(folder, "results")
	if err := os.Mkdir(results, 0o700); err != nil {
		return Ending{}, err
	}
	bucket, err := e.queue.OpenBucket(ctx, e.node, e.claim.Run)
	if err != nil {
		return Ending{}, fmt.Errorf("cannot open the scan's bucket: %w", err)
	}
	request, err := readScan(bucket.Get(ctx, ScanObject), filepath.Join(folder, "scan"))
	if err != nil {
		return Ending{}, fmt.Errorf("cannot fetch the scan: %w", err)
	}
	request.Runtime, request.Bundle, request.Provider = string(e.Settings.Runtime), string(e.Settings.Bundle), e.Settings.Provider
	if own := e.settings.Rewriter; request.Rewriter.URL != "" && own.URL != "" {
		request.Rewriter.URL, request.Rewriter.APIKey = own.URL, own.Key
	}
	if request.Bank != "" {
		request.Bank = string(e.settings.Bank.Dir)
	}

	// The node hears of this first, as it counts the workers that vanish over a scan.
	e.analysing.Store(true)
	_, _ = e.call(ctx, Analysing, Ending{})
	e.log.Info("analysing", "instances", len(request.Instances))
	ending, err := e.Analyse(ctx, results, request, e.log)
	e.analysing.Store(false)
	if err != nil || ending.Failure != "" {
		return ending, err
	}
	if err := bucket.Put(ctx, ResultsObject, func(w io.Writer) error { return writeResults(w, results) }); err != nil {
		return Ending{}, fmt.Errorf("cannot return the results: %w", err)
	}
	return ending, nil
}
