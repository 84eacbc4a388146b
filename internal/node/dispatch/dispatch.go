// Package dispatch gets each job analysed, by a worker in the node or elsewhere, and has its results committed.
//
// A run is one try at one request. It lives in memory only: the index says which jobs are due, and each gets
// a run for as long as it is. A run may start before its job exists, while the series' quiet time passes.
// The job adopts it only if their requests are equal, and a request holds the hash of every instance.
package dispatch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/node/worker"
	"dentinel/internal/results/analyze"
)

const (
	// maxWaiting bounds the runs that wait for a worker or for their job. A longer backlog stays in the index.
	maxWaiting = 16
	tick       = time.Second
)

// Jobs is the data folder's side of an analysis. Only the first commit for a job counts.
type Jobs interface {
	// Due lists the jobs that may run now, oldest first.
	Due(ctx context.Context, limit int) ([]lifecycle.Job, error)
	// Begin returns nil if there is nothing to do for the job.
	Begin(ctx context.Context, jobID string) (*analyze.Request, error)
	// Commit may move the folder away.
	Commit(ctx context.Context, jobID string, request analyze.Request, outcome analyze.Outcome, folder string) error
	// Fail reports a try without an outcome. It is final if another would end the same way.
	Fail(ctx context.Context, jobID string, request analyze.Request, reason string, final bool) error
}

// Config is what a Dispatcher works with.
type Config struct {
	Jobs  Jobs
	Dir   *datadir.Dir
	Spool *spool.Spool
	Queue *queue.Queue
	Local *worker.Worker // its settings may give it no slots
	Log   *slog.Logger
	// Observe is told of each run that gave its job an outcome, before the commit.
	Observe func(Report)
}

// Report says how a job's outcome came about.
type Report struct {
	JobID, Worker           string
	Early                   bool // it was offered before the job existed
	Offered, Started, Ended time.Time
	Outcome                 analyze.Outcome
}

// Dispatcher is safe for concurrent use.
type Dispatcher struct {
	Config
	kind         worker.Kind
	here, pool   *queue.Lane
	kicked       chan struct{}
	staleBuckets chan struct{}
	stopping     context.Context
	stop         context.CancelFunc
	runners      sync.WaitGroup

	mu       sync.Mutex
	runs     []*run // oldest first
	remote   map[string]remoteWorker
	held     map[string]hold // by run
	losses   map[string]int  // how many workers were lost on a scan, by its key
	failures int             // the node's own, in a row
}

// New starts to listen to the workers elsewhere.
func New(ctx context.Context, config Config) (d *Dispatcher, err error) {
	d = &Dispatcher{
		Config: config, kicked: make(chan struct{}, 1), staleBuckets: make(chan struct{}, 1),
		remote: map[string]remoteWorker{}, held: map[string]hold{}, losses: map[string]int{},
	}
	d.stopping, d.stop = context.WithCancel(context.Background())
	if d.kind, err = worker.KindOf(string(d.Local.Settings.Bundle)); err != nil {
		return nil, err
	}
	d.here, d.pool = d.Queue.Lane("analysis"), d.Queue.Pool(d.kind.Pool())
	if d.Queue.External() {
		err = errors.Join(queue.Answer(ctx, d.Queue, d.answer), queue.Listen(d.Queue, d.noteAnnouncement))
	}
	return d, err
}

// Kick makes the dispatcher look at the jobs now.
func (d *Dispatcher) Kick() { signal(d.kicked) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Run dispatches until ctx ends. A job that a worker is analysing may go on until draining ends.
func (d *Dispatcher) Run(ctx, draining context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { d.here.Reconcile(ctx, tick, d.offerHere) })
	for range d.Local.Settings.Workers {
		loops.Go(func() { d.here.Consume(ctx, worker.Backoff, d.holdSlot) })
	}
	if d.Queue.External() {
		loops.Go(func() { d.pool.Reconcile(ctx, tick, d.offerElsewhere) })
		loops.Go(func() { d.sweepBuckets(ctx) })
	}
	var errorLog, workerLog retry.ErrorLog
	for ctx.Err() == nil {
		errorLog.Report(ctx, d.Log, "cannot start a job", retry.Recover(func() error { return d.reconcile(ctx) }))
		workerLog.Report(ctx, d.Log, "scans are waiting", d.checkWorkers())
		select {
		case <-ctx.Done():
		case <-d.kicked:
		case <-time.After(tick):
		}
	}

	d.mu.Lock() // StartEarly launches nothing after this.
	d.stop()
	d.mu.Unlock()
	d.cancel(func(r *run) bool { return r.job.ID == "" || r.worker == "" })
	defer context.AfterFunc(draining, func() { d.cancel(func(*run) bool { return true }) })()
	d.runners.Wait()
	loops.Wait()
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = d.deleteBuckets(cleanup) // What is left goes at the next start, or expires.
}

// reconcile gives each due job a run, and cancels the runs that nobody needs.
func (d *Dispatcher) reconcile(ctx context.Context) error {
	before := d.snapshot()
	// The early runs are checked before the jobs are listed, so that a series that has just settled has its job in the
	// list.
	overtaken := map[*run]bool{}
	for _, v := range before {
		overtaken[v.run] = v.job.ID == "" && !v.expected()
	}
	jobs, err := d.Jobs.Due(ctx, maxWaiting+count(before, func(v view) bool { return v.worker != "" }))
	if err != nil {
		return err
	}
	jobs = slices.DeleteFunc(jobs, func(job lifecycle.Job) bool { return d.Spool.KeyChanged(job.ScanID, job.Key) })
	for _, job := range jobs {
		if !slices.ContainsFunc(before, func(v view) bool { return v.job.ID == job.ID }) {
			err = errors.Join(err, d.begin(ctx, job))
		}
	}
	for _, v := range d.snapshot() {
		needed := slices.ContainsFunc(jobs, func(job lifecycle.Job) bool { return job.ID == v.job.ID })
		if v.job.ID == "" {
			// A study's jobs are due one at a time, so this run's may just be waiting its turn.
			needed = !overtaken[v.run] || !d.Spool.KeyChanged(v.job.ScanID, v.job.Key) &&
				slices.ContainsFunc(jobs, func(job lifecycle.Job) bool { return job.StudyUID == v.job.StudyUID })
		}
		if !needed {
			v.cancel()
		}
	}
	return err
}

func (d *Dispatcher) begin(ctx context.Context, job lifecycle.Job) error {
	request, err := d.Jobs.Begin(ctx, job.ID)
	if err != nil || request == nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.runs {
		if r.job.ID == "" && r.job.ScanID == job.ScanID && r.ctx.Err() == nil {
			if r.adopt(job, *request) {
				return nil
			}
			r.cancel()
		}
	}
	r := newRun(job, *request)
	close(r.adopted)
	d.launch(r)
	return nil
}

// StartEarly starts a run for a series that is expected to settle as a job, unless jobs are waiting for workers.
// Expected must turn false when the series is fed again, settles or is removed.
func (d *Dispatcher) StartEarly(job lifecycle.Job, request analyze.Request, expected func() bool) {
	d.cancel(func(r *run) bool { return r.job.ID == "" && r.job.ScanID == job.ScanID })
	d.mu.Lock()
	defer d.mu.Unlock()
	backlog := slices.ContainsFunc(d.runs, func(r *run) bool { return r.job.ID != "" && r.worker == "" })
	if !backlog && d.stopping.Err() == nil && count(d.runs, func(r *run) bool { return r.job.ID == "" }) < maxWaiting {
		r := newRun(job, request)
		r.expected = expected
		d.launch(r)
	}
}

// launch starts a run. The caller must hold the lock.
func (d *Dispatcher) launch(r *run) {
	d.runs = append(d.runs, r)
	d.runners.Go(func() { d.execute(r) })
	d.here.Kick()
	d.pool.Kick()
}

// Purge stops the runs of series that are gone from the index and the spool, and removes all that they left in
// the scratch folder and the object store. It waits for each worker elsewhere to remove its copy. After an error the
// node goes on trying.
func (d *Dispatcher) Purge(ctx context.Context, seriesIDs ...string) error {
	for _, r := range d.cancel(func(r *run) bool { return slices.Contains(seriesIDs, r.job.ScanID) }) {
		select {
		case <-r.gone:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errors.Join(d.deleteBuckets(ctx), d.awaitRelease(ctx, seriesIDs))
}

func (d *Dispatcher) cancel(which func(*run) bool) (cancelled []*run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.runs {
		if which(r) {
			r.cancel()
			cancelled = append(cancelled, r)
		}
	}
	return cancelled
}

func count[T any](all []T, which func(T) bool) (n int) {
	for _, one := range all {
		if which(one) {
			n++
		}
	}
	return n
}
