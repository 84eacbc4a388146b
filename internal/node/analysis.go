package node

import (
	"context"
	"errors"
	"sync"
	"time"

	"dentinel/internal/node/datadir"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/worker"
)

var analysisBackoff = retry.Backoff{First: 500 * time.Millisecond, Max: 30 * time.Second}

// analysis takes a series from its last instance to its results. It is an admin.Work.
type analysis struct {
	worker  *worker.Worker
	running sync.Map // of job IDs
}

func (n *Node) openAnalysis(ctx context.Context, program string) error {
	n.analysis.worker = &worker.Worker{Program: program, Settings: n.settings.Analysis, Scratch: n.dir.Path(datadir.Work), Jobs: n.jobs, Log: n.log}
	return n.analysis.worker.Check(ctx)
}

func (n *Node) startAnalysis(ctx, draining context.Context, loops *sync.WaitGroup) {
	lane := n.queue.Lane("analysis")
	n.bell.Listen(lane.Kick)
	loops.Go(func() {
		lane.Reconcile(ctx, time.Second, func(ctx context.Context) (items []queue.Item, err error) {
			due, err := n.jobs.Due(ctx, 16*n.settings.Analysis.Workers)
			for _, job := range due {
				items = append(items, queue.Item{Slot: job.StudyUID, Ref: job.ID})
			}
			return items, err
		})
	})
	for range n.settings.Analysis.Workers {
		loops.Go(func() {
			lane.Consume(ctx, analysisBackoff, func(jobID string) error {
				n.analysis.running.Store(jobID, nil)
				defer n.analysis.running.Delete(jobID)
				return n.analysis.worker.Handle(draining, jobID)
			})
		})
	}
	settler := &intake.Settler{Settings: n.settings, Spool: n.spool, Jobs: n.jobs, Log: n.log}
	loops.Go(func() { settler.Run(ctx) })
}

func (a *analysis) ready() error { return nil }

func (a *analysis) Analysing() (jobIDs []string) {
	for id := range a.running.Range {
		jobIDs = append(jobIDs, id.(string))
	}
	return jobIDs
}

func (a *analysis) Doubt(string) string { return "" }

func (a *analysis) Complete(context.Context, string) error { return errors.ErrUnsupported }

func (a *analysis) Purge(context.Context, string) error { return nil }
