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

// remoteRun is a run that a node elsewhere has offered.
type remoteRun struct {
	*service
	node      string
	claim     Claim
	analysing atomic.Bool
	log       *slog.Logger
}

// take claims an offered run and analyses it. An error means that this worker should pause.
func (s *service) take(draining context.Context, offer string) error {
	if kind, err := KindOf(string(s.Settings.Bundle)); err != nil || kind != s.kind {
		return errors.Join(err, errors.New("analysis.bundle has changed since the start; restart this worker"))
	}
	node, run, _ := strings.Cut(offer, ".")
	r := &remoteRun{
		service: s, node: node, claim: Claim{Run: run, Worker: s.name, Slot: rand.Text()},
		log: s.log.With("node", node, "run", run),
	}
	// If the node still wants it and the call was lost, it offers the run again.
	if ours, _ := r.call(draining, Transferring, Ending{}); !ours {
		return nil
	}
	s.busy.Add(1)
	defer s.busy.Add(-1)

	ctx, stop := context.WithCancelCause(draining)
	var holding sync.WaitGroup
	holding.Go(func() { stop(r.renewClaim(ctx)) })
	started := time.Now()
	ending, err := r.work(ctx)
	interruption := context.Cause(ctx)
	stop(nil)
	holding.Wait()
	if err == nil {
		r.log.Info("analysis ended", "took", time.Since(started).Round(time.Millisecond), "failure", ending.Failure)
		r.report(draining, ending)
		return nil
	}
	// If this fails, the node waits for the lease to run out.
	_, _ = r.call(context.WithoutCancel(draining), Abandoned, Ending{})
	if interruption != nil {
		r.log.Info("analysis stopped", "reason", interruption)
		return nil
	}
	return err
}

func (r *remoteRun) call(ctx context.Context, stage Stage, ending Ending) (bool, error) {
	claim := r.claim
	claim.Stage, claim.Ending = stage, ending
	return r.queue.Call(ctx, r.node, claim)
}

func (r *remoteRun) interval() time.Duration { return min(time.Second, r.queue.Lease/10) }

// renewClaim renews the claim until ctx ends, or returns why the run is no longer this worker's.
func (r *remoteRun) renewClaim(ctx context.Context) error {
	for heard := time.Now(); retry.Sleep(ctx, r.interval()); {
		stage := Transferring
		if r.analysing.Load() {
			stage = Analysing
		}
		switch ours, err := r.call(ctx, stage, Ending{}); {
		case ours:
			heard = time.Now()
		case err == nil:
			return errWithdrawn
		case time.Since(heard) > r.queue.Lease:
			return errSilent
		}
	}
	return nil
}

// report sends the ending, and tries again for the length of a lease, so that the loss of a NATS server does not lose
// the results.
func (r *remoteRun) report(ctx context.Context, ending Ending) {
	ctx, cancel := context.WithTimeout(ctx, r.queue.Lease)
	defer cancel()
	for {
		if _, err := r.call(ctx, Ended, ending); err == nil || !retry.Sleep(ctx, r.interval()) {
			return
		}
	}
}

func (r *remoteRun) work(ctx context.Context) (Ending, error) {
	folder, err := os.MkdirTemp(r.scratch.Name(), "run-")
	if err != nil {
		return Ending{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	results := filepath.Join(folder, "results")
	if err := os.Mkdir(results, 0o700); err != nil {
		return Ending{}, err
	}
	bucket, err := r.queue.OpenBucket(ctx, r.node, r.claim.Run)
	if err != nil {
		return Ending{}, fmt.Errorf("cannot open the scan's bucket: %w", err)
	}
	request, err := readScan(bucket.Get(ctx, ScanObject), filepath.Join(folder, "scan"))
	if err != nil {
		return Ending{}, fmt.Errorf("cannot fetch the scan: %w", err)
	}
	request.Runtime, request.Bundle, request.Provider = string(r.Settings.Runtime), string(r.Settings.Bundle),
		r.Settings.Provider
	if own := r.settings.Rewriter; request.Rewriter.URL != "" && own.URL != "" {
		request.Rewriter.URL, request.Rewriter.APIKey = own.URL, own.Key
	}
	if request.Bank != "" {
		request.Bank = string(r.settings.Bank.Dir)
	}

	// The node is told before the analysis starts, since it counts the workers that are lost while they analyse a scan.
	r.analysing.Store(true)
	_, _ = r.call(ctx, Analysing, Ending{})
	r.log.Info("analysing", "instances", len(request.Instances))
	ending, err := r.Analyse(ctx, results, request, r.log)
	r.analysing.Store(false)
	if err != nil || ending.Failure != "" {
		return ending, err
	}
	if err := bucket.Put(ctx, ResultsObject, func(w io.Writer) error { return writeResults(w, results) }); err != nil {
		return Ending{}, fmt.Errorf("cannot return the results: %w", err)
	}
	return ending, nil
}
