package dispatch

import (
	"context"
	"slices"
	"time"

	"dentinel/internal/node/queue"
)

// localName stands for the node's own worker. A name from elsewhere has a random part.
const localName = "local"

// waiting lists the runs that want a worker: those with a job first, and then the early ones.
func waiting(all []view) []view {
	var jobs, early []view
	for _, v := range all {
		switch {
		case v.worker != "" || v.ctx.Err() != nil:
		case v.job.ID != "":
			jobs = append(jobs, v)
		default:
			early = append(early, v)
		}
	}
	return append(jobs, early...)
}

func offers(views []view, prefix string) []queue.Item {
	items := make([]queue.Item, len(views))
	for i, v := range views {
		items[i] = queue.Item{Slot: prefix + v.id, Ref: prefix + v.id}
	}
	return items
}

func busyHere(all []view) int {
	return count(all, func(v view) bool { return v.worker == localName && !v.over })
}

func (d *Dispatcher) offerHere(context.Context) ([]queue.Item, error) {
	if d.Local.Settings.Workers == 0 {
		return nil, nil
	}
	return offers(waiting(d.snapshot()), ""), nil
}

// offerElsewhere gives a free local worker a head start, as it needs no copy of the scan.
func (d *Dispatcher) offerElsewhere(context.Context) ([]queue.Item, error) {
	if !slices.ContainsFunc(d.Workers(), func(w Worker) bool { return w.Fits && !w.Local }) {
		return nil, nil
	}
	all := d.snapshot()
	free := d.Local.Settings.Workers - busyHere(all)
	return offers(slices.DeleteFunc(waiting(all), func(v view) bool {
		free--
		return free >= 0 && time.Since(v.offered) < tick
	}), d.Dir.ID+"."), nil
}

// find returns a run, or nil if no worker may begin or continue it. The caller must hold the lock.
func (d *Dispatcher) find(id string) *run {
	i := slices.IndexFunc(d.runs, func(r *run) bool { return r.id == id && !r.over && r.ctx.Err() == nil })
	if i < 0 {
		return nil
	}
	return d.runs[i]
}

// assign gives a run to a worker. The caller must hold the lock.
func (d *Dispatcher) assign(r *run, name string) {
	r.worker, r.started = name, time.Now()
	close(r.claimed)
	d.Kick()
	d.pool.Kick()
}

// holdSlot holds one of the local worker's slots for as long as a run needs it.
func (d *Dispatcher) holdSlot(id string) error {
	d.mu.Lock()
	r := d.find(id)
	if r == nil || r.worker != "" {
		d.mu.Unlock()
		return nil
	}
	d.assign(r, localName)
	d.mu.Unlock()
	select {
	case err := <-r.slot:
		return err
	case <-r.gone:
		return nil
	}
}
