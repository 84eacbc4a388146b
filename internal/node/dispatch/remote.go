package dispatch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"dentinel/internal/node/retry"
	"dentinel/internal/node/worker"
)

// maxLosses is how many workers may vanish while they analyse one scan. A child process shields its worker
// from most things, but not from a container that is killed whole for the memory that a scan took.
const maxLosses = 5

var errLost = errors.New("its worker fell silent")

// answer tells a worker elsewhere whether a run is its own. The first to ask gets it.
func (d *Dispatcher) answer(claim worker.Claim) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.noteHold(claim)
	r := d.find(claim.Run)
	switch {
	case r == nil || claim.Slot == "" || claim.Worker == "" || claim.Worker == localName:
		return false
	case r.worker == "":
		d.assign(r, claim.Worker)
	case r.holder.Slot != claim.Slot:
		return false
	}
	r.holder, r.heard = claim, time.Now()
	d.held[r.id] = hold{scan: r.job.ScanID, slot: claim.Slot}
	if claim.Stage == worker.Ended || claim.Stage == worker.Abandoned {
		select {
		case r.last <- claim:
		default: // The worker has repeated its last claim.
		}
	}
	return true
}

// A hold is a copy of a scan in the scratch folder of a worker elsewhere. It outlasts a run that is cancelled.
type hold struct {
	scan, slot string
	heard      time.Time
}

// noteHold ends a hold at the worker's last claim, before which it has removed its copy. The caller must hold the lock.
func (d *Dispatcher) noteHold(claim worker.Claim) {
	// A worker that is silent for two leases has stopped, or has given up by itself.
	maps.DeleteFunc(d.held, func(id string, h hold) bool {
		return id != claim.Run && time.Since(h.heard) > 2*d.Queue.Lease
	})
	switch h, ok := d.held[claim.Run]; {
	case !ok || h.slot != claim.Slot:
	case claim.Stage == worker.Ended || claim.Stage == worker.Abandoned:
		delete(d.held, claim.Run)
	default:
		h.heard = time.Now()
		d.held[claim.Run] = h
	}
}

// awaitRelease returns once no worker elsewhere holds one of some scans, or says that one has fallen silent.
func (d *Dispatcher) awaitRelease(ctx context.Context, scanIDs []string) error {
	for {
		d.mu.Lock()
		holds := slices.DeleteFunc(slices.Collect(maps.Values(d.held)), func(h hold) bool {
			return !slices.Contains(scanIDs, h.scan)
		})
		d.mu.Unlock()
		switch {
		case len(holds) == 0:
			return nil
		case !slices.ContainsFunc(holds, func(h hold) bool { return time.Since(h.heard) < d.Queue.Lease }):
			return errors.New("a worker that has the scan is silent; its scratch folder is cleared when it goes on or restarts")
		case !retry.Sleep(ctx, 50*time.Millisecond):
			return ctx.Err()
		}
	}
}

// analyseElsewhere sends the scan only now that a worker is ready for it, so the object store never holds a backlog.
func (d *Dispatcher) analyseElsewhere(ctx context.Context, r *run, folder string) (worker.Ending, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	steady := d.Queue.Steady()
	var size int64
	for _, instance := range r.request.Instances {
		size += instance.Size
	}
	bucket, err := d.Queue.CreateBucket(ctx, r.id, size)
	if err != nil {
		return worker.Ending{}, fmt.Errorf("cannot make a bucket in the object store: %w", err)
	}
	group, sending := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := bucket.Put(sending, worker.ScanObject, func(w io.Writer) error {
			return worker.WriteScan(w, r.request)
		}); err != nil {
			return fmt.Errorf("cannot put the scan into the object store: %w", err)
		}
		return nil
	})
	var last worker.Claim
	group.Go(func() (err error) {
		last, err = d.awaitWorker(sending, r)
		return err
	})
	switch err := group.Wait(); {
	case errors.Is(err, errLost):
		return d.workerLost(r, steady())
	case err != nil || last.Ending.Failure != "":
		return last.Ending, err
	}
	if err := worker.ReadResults(bucket.Get(ctx, worker.ResultsObject), folder, r.request); err != nil {
		return worker.Ending{}, fmt.Errorf("cannot fetch the results from the object store: %w", err)
	}
	return worker.Ending{}, nil
}

func (d *Dispatcher) awaitWorker(ctx context.Context, r *run) (worker.Claim, error) {
	for {
		select {
		case <-ctx.Done():
			return worker.Claim{}, ctx.Err()
		case last := <-r.last:
			if last.Stage == worker.Abandoned {
				d.logger(r).Warn("a worker gave a scan back, and its log says why")
				return last, errWorker
			}
			return last, nil
		case <-time.After(d.Queue.Lease - time.Since(d.view(r).heard)):
			if time.Since(d.view(r).heard) >= d.Queue.Lease {
				return worker.Claim{}, errLost
			}
		}
	}
}

// workerLost counts a lost worker against the scan, but only if the worker was analysing and the node's own connection
// was up.
func (d *Dispatcher) workerLost(r *run, connected bool) (worker.Ending, error) {
	d.logger(r).Warn("a worker fell silent, so its scan goes to another")
	d.mu.Lock()
	defer d.mu.Unlock()
	if connected && r.holder.Stage == worker.Analysing {
		d.losses[r.job.Key]++
	}
	if d.losses[r.job.Key] < maxLosses {
		return worker.Ending{}, errWorker
	}
	delete(d.losses, r.job.Key)
	return worker.Ending{
		Failure: fmt.Sprintf("%d workers were lost while they analysed this scan", maxLosses), Final: true,
	}, nil
}

// sweepBuckets deletes the buckets of runs as they end, and also those that a crash or an outage left.
func (d *Dispatcher) sweepBuckets(ctx context.Context) {
	var errorLog retry.ErrorLog
	for ctx.Err() == nil {
		errorLog.Report(ctx, d.Log, "cannot clear the object store, and will try again", d.deleteBuckets(ctx))
		select {
		case <-ctx.Done():
		case <-d.staleBuckets:
		case <-time.After(d.Queue.Lease):
		}
	}
}

func (d *Dispatcher) deleteBuckets(ctx context.Context) error {
	if !d.Queue.External() {
		return nil
	}
	return d.Queue.DeleteBuckets(ctx, func(id string) bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		return d.find(id) != nil
	})
}
