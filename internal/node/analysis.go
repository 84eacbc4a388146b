package node

import (
	"context"
	"sync"
	"time"

	"dentinel/internal/node/dispatch"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/worker"
	"dentinel/internal/results/analyze"
)

// analysis takes a series from its last instance to its results. It is an admin.Work.
type analysis struct {
	*intake.Settler
	dispatcher *dispatch.Dispatcher
}

func (n *Node) openAnalysis(ctx context.Context, program string) error {
	local := &worker.Worker{Program: program, Settings: n.settings.Analysis}
	if local.Settings.Workers > 0 { // A node that only receives needs no ONNX Runtime.
		if err := local.Check(ctx); err != nil {
			return err
		}
	}
	dispatcher, err := dispatch.New(ctx, dispatch.Config{
		Jobs: n.jobs, Dir: n.dir, Spool: n.spool, Queue: n.queue, Local: local, Log: n.log, Observe: n.observe,
	})
	n.analysis = analysis{
		&intake.Settler{Settings: n.Settings, Spool: n.spool, Jobs: n.jobs, Dispatcher: dispatcher, Log: n.log}, dispatcher,
	}
	return err
}

func (n *Node) startAnalysis(ctx, draining context.Context, loops *sync.WaitGroup) {
	n.newWork.Listen(n.analysis.dispatcher.Kick)
	loops.Go(func() { n.analysis.dispatcher.Run(ctx, draining) })
	loops.Go(func() { n.analysis.Run(ctx) })
}

func (n *Node) observe(r dispatch.Report) {
	n.metrics.Stage("queue", r.Started.Sub(r.Offered))
	n.metrics.Stage("analysis", r.Ended.Sub(r.Started))
	for _, stage := range r.Outcome.Stages {
		n.metrics.Stage(stage.Name, time.Duration(stage.Seconds*float64(time.Second)))
	}
}

func (a *analysis) ready() error { return a.dispatcher.Ready() }

func (a *analysis) Analysing() []string { return a.dispatcher.Analysing() }

func (a *analysis) Draw(ctx context.Context, dir string, request analyze.Request) (analyze.Outcome, error) {
	return a.dispatcher.Local.Draw(ctx, dir, request)
}

func (a *analysis) Purge(ctx context.Context, seriesID string) error {
	return a.dispatcher.Purge(ctx, seriesID)
}
