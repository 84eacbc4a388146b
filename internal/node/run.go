package node

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/datadir"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/jobs"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/retention"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/watch"
)

var analysisBackoff = retry.Backoff{First: 500 * time.Millisecond, Max: 30 * time.Second}

// Run serves until ctx ends. It then takes no new work, gives what is under way the drain
// time to finish, and closes the node. Whatever is left resumes at the next start.
func (n *Node) Run(ctx context.Context) error {
	s := n.settings
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	draining, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()

	var loops sync.WaitGroup
	n.startLoops(ctx, draining, &loops)
	scp := &dimse.Server{
		Accept: n.accept, Log: n.log,
		MaxAssociations: s.DICOM.MaxAssociations, MaxInstanceSize: int64(s.DICOM.MaxInstanceSize),
		IdleTimeout: s.DICOM.IdleTimeout, StallTimeout: s.DICOM.IdleTimeout,
	}
	web := &http.Server{
		Handler: n.health(ctx), ErrorLog: slog.NewLogLogger(n.log.Handler(), slog.LevelWarn),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: time.Minute,
	}
	failed := make(chan error, 2)
	go func() { failed <- scp.Serve(n.dicomListener) }()
	go func() { failed <- web.Serve(n.httpListener) }()
	n.announce()

	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	stop()
	n.log.Info("stopping", "drain", s.Drain)
	defer time.AfterFunc(s.Drain, abandon).Stop()
	_ = scp.Shutdown(draining) // It logs each association that it has to abort.
	loops.Wait()
	return errors.Join(err, web.Close(), n.close())
}

// startLoops starts all that runs in the background. They stop with ctx; a job or a delivery in hand stops with draining.
func (n *Node) startLoops(ctx, draining context.Context, loops *sync.WaitGroup) {
	s := n.settings
	var lanes []*queue.Lane
	kick := func() {
		for _, lane := range lanes {
			lane.Kick()
		}
	}
	var start []func()
	serve := func(name string, consumers int, pause retry.Backoff, due func(context.Context) ([]queue.Item, error), handle func(context.Context, string) error) {
		lane := n.queue.Lane(name)
		lanes = append(lanes, lane)
		start = append(start, func() { lane.Reconcile(ctx, min(time.Second, s.Delivery.RetryAfter), due) })
		for range consumers {
			start = append(start, func() { lane.Consume(ctx, pause, func(ref string) error { return handle(draining, ref) }) })
		}
	}

	store := &jobs.Jobs{Settings: s, Dir: n.dir, Index: n.index, Log: n.log, Finished: kick}
	n.worker.Jobs, n.worker.Scratch = store, n.dir.Path(datadir.Work)
	serve("analysis", s.Analysis.Workers, analysisBackoff, store.Due, n.worker.Handle)
	for name, courier := range n.couriers {
		serve("to "+name, 1, n.backoff(), courier.Due, courier.Handle)
	}
	for _, run := range start { // only now that kick knows every lane
		loops.Go(run)
	}

	settler := &intake.Settler{Settings: s, Dir: n.dir, Spool: n.spool, Index: n.index, Log: n.log, Settled: kick}
	loops.Go(func() { settler.Run(ctx) })
	for _, folder := range s.Folders {
		watcher := &watch.Watcher{
			Folder: folder, MaxSize: int64(s.DICOM.MaxInstanceSize), Spool: n.spool, Index: n.index, Log: n.log.With("folder", folder.Name),
		}
		loops.Go(func() { watcher.Run(ctx) })
	}
	janitor := &retention.Janitor{Settings: s.Storage, Dir: n.dir, Spool: n.spool, Index: n.index, Log: n.log}
	loops.Go(func() { janitor.Run(ctx) })
	for _, clerk := range n.clerks {
		loops.Go(func() { clerk.Run(ctx) })
	}
}

func (n *Node) announce() {
	s := n.settings
	for _, missing := range dicom.MissingCodecs() {
		n.log.Warn(missing)
	}
	if len(s.Modalities)+len(s.Folders) == 0 {
		n.log.Warn("nobody may send a scan; add one of modalities or folders to the settings")
	}
	if len(s.Destinations) == 0 {
		n.log.Warn("results go nowhere; add destinations to the settings")
	}
	n.log.Info("listening", "ae_title", s.DICOM.AETitle, "dicom", n.DICOMAddress(), "tls", s.DICOM.TLS != nil,
		"http", n.httpListener.Addr().String(), "data_dir", s.DataDir)
}
