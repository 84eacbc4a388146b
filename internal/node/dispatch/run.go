package dispatch

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/node/worker"
	"dentinel/internal/results/analyze"
)

type run struct {
	id       string
	request  analyze.Request
	offered  time.Time
	expected func() bool // nil unless it started early
	ctx      context.Context
	cancel   context.CancelFunc

	claimed, adopted, gone chan struct{}     // closed when it has a worker, has a job, and has left nothing behind
	slot                   chan error        // frees a local worker, and says whether it must pause
	last                   chan worker.Claim // of a worker elsewhere

	state // guarded by the dispatcher's lock
}

type state struct {
	job     lifecycle.Job // without an ID until it is adopted
	worker  string
	started time.Time
	holder  worker.Claim // the latest, of a worker elsewhere
	heard   time.Time
	over    bool // its worker has no more to do with it
}

// view is a run with a copy of its state.
type view struct {
	*run
	state
}

func newRun(job lifecycle.Job, request analyze.Request) *run {
	r := &run{
		id: rand.Text()[:12], request: request, offered: time.Now(), state: state{job: job},
		claimed: make(chan struct{}), adopted: make(chan struct{}), gone: make(chan struct{}),
		slot: make(chan error, 1), last: make(chan worker.Claim, 1),
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// adopt makes an early run a job's own, if their requests are equal. The caller must hold the lock.
func (r *run) adopt(job lifecycle.Job, request analyze.Request) bool {
	early, _ := json.Marshal(r.request)
	wanted, err := json.Marshal(request)
	if err != nil || !bytes.Equal(early, wanted) {
		return false
	}
	r.job = job
	close(r.adopted)
	return true
}

func (r *run) await(event chan struct{}) bool {
	select {
	case <-event:
	case <-r.ctx.Done():
	}
	return r.ctx.Err() == nil
}

func (d *Dispatcher) snapshot() []view {
	d.mu.Lock()
	defer d.mu.Unlock()
	views := make([]view, len(d.runs))
	for i, r := range d.runs {
		views[i] = view{r, r.state}
	}
	return views
}

func (d *Dispatcher) view(r *run) view {
	d.mu.Lock()
	defer d.mu.Unlock()
	return view{r, r.state}
}

func (d *Dispatcher) logger(r *run) *slog.Logger {
	v := d.view(r)
	log := d.Log.With("series", v.job.ScanID, "run", r.id, "worker", v.worker)
	if v.job.ID == "" {
		return log.With("early", true)
	}
	return log.With("job", v.job.ID)
}

// execute takes a run from its claim to its end. After a failure of the node's own it pauses before it ends the run,
// which delays the job's next one.
func (d *Dispatcher) execute(r *run) {
	var err error
	if r.await(r.claimed) {
		err = retry.Recover(func() error { return d.try(r) })
	}
	if err != nil && r.ctx.Err() == nil {
		d.mu.Lock()
		d.failures++
		pause := worker.Backoff.After(d.failures)
		d.mu.Unlock()
		d.logger(r).Warn("the analysis will be tried again", "error", err, "pause", pause)
		defer context.AfterFunc(d.stopping, r.cancel)()
		retry.Sleep(r.ctx, pause)
	}
	r.cancel()
	d.mu.Lock()
	d.runs = slices.DeleteFunc(d.runs, func(other *run) bool { return other == r })
	d.mu.Unlock()
	close(r.gone)
	d.Kick()
}

// errWorker marks a try that came to nothing because of its worker. Another may start at once.
var errWorker = errors.New("its worker gave up")

func (d *Dispatcher) try(r *run) error {
	folder, err := os.MkdirTemp(d.Dir.Path(datadir.Work), "job-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	d.logger(r).Info("analysing", "instances", len(r.request.Instances),
		"possibly_incomplete", r.request.PossiblyIncomplete)
	ending, err := d.analyse(r, folder)
	ended := time.Now()
	switch {
	case r.ctx.Err() != nil:
		d.logger(r).Info("analysis cancelled")
		return nil
	case errors.Is(err, errWorker):
		return nil
	case err != nil:
		return err
	}
	var outcome analyze.Outcome
	if ending.Failure == "" {
		if outcome, err = analyze.ReadOutcome(folder); err != nil {
			return err
		}
		d.logger(r).Info("analysis ended", "took", ended.Sub(d.view(r).started).Round(time.Millisecond),
			"left_out", outcome.LeftOut)
	}

	// Syncing now uses the quiet time, and leaves the commit little to sync.
	if err := datadir.SyncAll(folder); err != nil {
		return err
	}
	if !r.await(r.adopted) {
		return nil
	}
	v := d.view(r)
	if d.Spool.KeyChanged(v.job.ScanID, v.job.Key) {
		return nil
	}
	// A committed job is no longer due, which cancels r.ctx, so the commit must not depend on that.
	ctx := context.WithoutCancel(r.ctx)
	if ending.Failure != "" {
		return d.Jobs.Fail(ctx, v.job.ID, r.request, ending.Failure, ending.Final)
	}
	d.Observe(Report{v.job.ID, v.worker, r.expected != nil, r.offered, v.started, ended, outcome})
	if err := d.Jobs.Commit(ctx, v.job.ID, r.request, outcome, folder); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failures = 0
	delete(d.losses, v.job.Key)
	return nil
}

// analyse checks the stored scan while the worker reads it, so that neither waits for the other.
func (d *Dispatcher) analyse(r *run, folder string) (ending worker.Ending, err error) {
	v := d.view(r)
	group, ctx := errgroup.WithContext(r.ctx)
	group.Go(func() error { return spool.Verify(ctx, d.Dir, v.job.ScanID, v.job.LogSize, v.job.Key) })
	if v.worker == localName {
		ending, err = d.analyseHere(ctx, r, folder)
	} else {
		ending, err = d.analyseElsewhere(ctx, r, folder)
	}
	d.mu.Lock()
	r.over = true
	d.mu.Unlock()
	if v.worker != localName {
		signal(d.staleBuckets)
	}
	damage := group.Wait()
	if damage == nil || r.ctx.Err() != nil {
		return ending, err
	}
	d.logger(r).Error("a stored scan cannot be trusted; check the disk", "error", damage)
	if _, disk := errors.AsType[*fs.PathError](damage); disk && !errors.Is(damage, syscall.EIO) &&
		!errors.Is(damage, fs.ErrNotExist) {
		return ending, damage // A passing error, such as too many open files, is no damage.
	}
	return worker.Ending{Failure: "the stored copy of the scan is damaged", Final: true}, nil
}

func (d *Dispatcher) analyseHere(ctx context.Context, r *run, folder string) (worker.Ending, error) {
	ending, err := d.Local.Analyse(ctx, folder, r.request, d.logger(r))
	if ctx.Err() != nil {
		err = nil
	}
	if r.slot <- err; err != nil {
		return ending, errWorker
	}
	return ending, ctx.Err()
}
