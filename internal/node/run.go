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
	"dentinel/internal/node/intake"
	"dentinel/internal/node/jobs"
)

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
		Accept: n.accept, Rejected: n.reject, Log: n.log,
		MaxAssociations: s.DICOM.MaxAssociations, MaxInstanceSize: int64(s.DICOM.MaxInstanceSize),
		IdleTimeout: s.DICOM.IdleTimeout, StallTimeout: s.DICOM.IdleTimeout,
	}
	web := &http.Server{
		Handler: n.handler(), ErrorLog: slog.NewLogLogger(n.log.Handler(), slog.LevelWarn),
		// A backup may take hours to write.
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: time.Minute,
	}
	failed := make(chan error, 2)
	go func() { failed <- scp.Serve(n.dicomListener) }()
	go func() { failed <- web.Serve(n.httpListener) }()
	n.logStart(ctx)

	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	n.stopping.Store(true)
	stop()
	n.log.Info("stopping", "drain", s.Drain)
	defer time.AfterFunc(s.Drain, abandon).Stop()
	// Retention waits for a backup in progress, and would delay the exit.
	context.AfterFunc(draining, func() { _ = web.Close() })
	_ = scp.Shutdown(draining) // It logs each association that it has to abort.
	loops.Wait()
	_ = web.Shutdown(draining) // It fails only if the drain has run out.
	return errors.Join(err, n.Close())
}

// startLoops starts the background loops. They stop when ctx ends, but a job or delivery in progress may go on until
// draining ends.
func (n *Node) startLoops(ctx, draining context.Context, loops *sync.WaitGroup) {
	n.finishErasures(ctx)
	n.applyPeers(ctx)
	n.startAnalysis(ctx, draining, loops)
	loops.Go(func() { n.runSenders(ctx, draining) })
	loops.Go(func() { n.runCommitters(ctx) })
	loops.Go(func() { n.runAuditRepository(ctx) })
	loops.Go(func() { n.fetcher.Run(ctx) })
	n.peersUp.Listen(n.fetcher.Kick)
	n.startADT(ctx, loops)
	if n.console != nil {
		loops.Go(func() { n.console.Run(ctx) })
	}
	for _, folder := range n.settings.Folders {
		watcher := &intake.Watcher{
			Folder: folder, MaxSize: int64(n.settings.DICOM.MaxInstanceSize), Spool: n.spool, Index: n.index,
			Log: n.log.With("folder", folder.Name),
		}
		loops.Go(func() { watcher.Run(ctx) })
	}
	retention := &jobs.Retention{
		Settings: n.settings.Storage, Dir: n.dir, Spool: n.spool, Index: n.index, Removals: &n.removals, Log: n.log,
		KeepAudit: n.settings.Audit.Keep,
	}
	loops.Go(func() { retention.Run(ctx) })
}

func (n *Node) logStart(ctx context.Context) {
	s := n.Settings()
	if paused, _ := n.index.Paused(ctx); paused { // The senders log an index that does not answer.
		n.log.Warn("all delivery is paused; resume it in the console")
	}
	n.warnOfOverrides()
	for _, missing := range dicom.MissingCodecs() {
		n.log.Warn(missing)
	}
	if len(s.Modalities)+len(s.Folders) == 0 {
		n.log.Warn("nobody may send a scan; add one of modalities or folders to the settings")
	}
	if len(s.Destinations) == 0 {
		n.log.Warn("results go nowhere; add destinations to the settings")
	}
	if n.hl7Listener != nil {
		n.log.Info("taking ADT messages", "address", n.HL7Address(), "tls", s.HL7.TLS != nil)
	}
	n.log.Info("listening", "ae_title", s.DICOM.AETitle, "dicom", n.DICOMAddress(), "tls", s.DICOM.TLS != nil,
		"http", n.HTTPAddress(), "https", s.HTTP.TLS != nil, "data_dir", s.DataDir)
}
