package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"dentinel/internal/node/worker"
)

// absentAfter is how long a worker stays listed after its last announcement.
const absentAfter = 5 * worker.AnnounceEvery

// Analysing lists the jobs that a worker is analysing.
func (d *Dispatcher) Analysing() (jobIDs []string) {
	for _, v := range d.snapshot() {
		if v.job.ID != "" && v.worker != "" && v.ctx.Err() == nil {
			jobIDs = append(jobIDs, v.job.ID)
		}
	}
	return jobIDs
}

// Worker is one that the node knows of. It gets this node's scans only if it Fits: has the same release and model.
type Worker struct {
	Name, Release, Model string
	Slots, Busy          int
	Local, Fits          bool
}

type remoteWorker struct {
	worker.Announcement
	at time.Time
}

func (d *Dispatcher) noteAnnouncement(a worker.Announcement) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgetAbsent()
	_, known := d.remote[a.Name]
	d.remote[a.Name] = remoteWorker{a, time.Now()}
	switch {
	case a.Slots == 0:
		delete(d.remote, a.Name)
	case known:
	case a.Kind == d.kind:
		d.Log.Info("worker joined", "worker", a.Name, "slots", a.Slots)
		d.pool.Kick()
	default:
		d.Log.Warn("a worker of another release or model gets no scans from this node", "worker", a.Name,
			"has", a.Kind.String(), "needs", d.kind.String())
	}
}

// forgetAbsent drops the workers that have stopped announcing themselves. The caller must hold the lock.
func (d *Dispatcher) forgetAbsent() {
	maps.DeleteFunc(d.remote, func(_ string, s remoteWorker) bool { return time.Since(s.at) > absentAfter })
}

// Workers lists the node's own worker, and then those that it has heard from lately.
func (d *Dispatcher) Workers() []Worker {
	var all, remote []Worker
	if slots := d.Local.Settings.Workers; slots > 0 {
		all = append(all, Worker{localName, d.kind.Release, d.kind.Model, slots, busyHere(d.snapshot()), true, true})
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgetAbsent()
	for _, s := range d.remote {
		remote = append(remote, Worker{s.Name, s.Kind.Release, s.Kind.Model, s.Slots, s.Busy, false, s.Kind == d.kind})
	}
	slices.SortFunc(remote, func(a, b Worker) int { return cmp.Compare(a.Name, b.Name) })
	return append(all, remote...)
}

// Ready returns an error unless some worker could analyse a scan.
func (d *Dispatcher) Ready() error {
	switch all := d.Workers(); {
	case slices.ContainsFunc(all, func(w Worker) bool { return w.Fits }):
		return nil
	case all != nil:
		return fmt.Errorf("no worker fits this node; start `dentinel worker` of %s", d.kind)
	}
	return errors.New("no worker is connected; start `dentinel worker`, or raise analysis.workers")
}

// checkWorkers returns an error if a scan waits and no worker could take it. It first gives workers time to announce
// themselves.
func (d *Dispatcher) checkWorkers() error {
	if !slices.ContainsFunc(waiting(d.snapshot()), func(v view) bool {
		return time.Since(v.offered) > 2*worker.AnnounceEvery
	}) {
		return nil
	}
	return d.Ready()
}
