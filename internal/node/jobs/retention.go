package jobs

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

// Retention removes scans and results that have been kept for long enough. It counts only the time that the node
// has run, so that a wrong date removes nothing.
// It keeps the uptime clock even where all is kept for ever, so that a limit that is set later applies at once.
type Retention struct {
	Settings conf.Storage
	Dir      *datadir.Dir
	Spool    *spool.Spool
	Index    *index.Index
	Removals sync.Locker // held while files are removed
	Log      *slog.Logger

	KeepAudit time.Duration // for ever if 0
}

// Run sweeps until ctx ends.
func (r *Retention) Run(ctx context.Context) {
	interval := time.Minute
	for _, keep := range []time.Duration{r.Settings.KeepScans, r.Settings.KeepResults, r.KeepAudit} {
		if keep > 0 {
			interval = min(interval, keep)
		}
	}
	var errorLog retry.ErrorLog
	for retry.Sleep(ctx, interval) {
		errorLog.Report(ctx, r.Log, "cannot remove what has expired",
			r.Dir.WithSpare(func() error { return r.sweep(ctx, interval) }))
	}
}

func (r *Retention) sweep(ctx context.Context, elapsed time.Duration) error {
	if err := r.Index.Age(ctx, elapsed); err != nil {
		return err
	}
	return errors.Join(
		r.expire(ctx, "scan removed", "series", r.Settings.KeepScans, r.Index.ExpiredScans, r.removeScan),
		r.expire(ctx, "results removed", "job", r.Settings.KeepResults, r.Index.ExpiredResults, r.removeResults),
		r.expireAudit(ctx),
	)
}

func (r *Retention) expireAudit(ctx context.Context) error {
	if r.KeepAudit == 0 {
		return nil
	}
	removed, err := r.Index.ExpireAudit(ctx, r.KeepAudit)
	if removed > 0 && err == nil {
		r.Log.Info("lines of the audit log removed", "lines", removed)
	}
	return err
}

func (r *Retention) expire(ctx context.Context, message, key string, keep time.Duration,
	list func(context.Context, time.Duration) ([]string, error), remove func(context.Context, string) (bool, error),
) error {
	if keep == 0 {
		return nil
	}
	expired, err := list(ctx, keep)
	for _, id := range expired {
		r.Removals.Lock()
		removed, fault := remove(ctx, id)
		r.Removals.Unlock()
		if fault != nil {
			err = fault
		} else if removed {
			r.Log.Info(message, key, id)
		}
	}
	if err != nil || len(expired) == 0 {
		return err
	}
	return r.Index.Scrub(ctx)
}

// removeScan changes the index first, since a log that a crash leaves behind only gets settled again.
func (r *Retention) removeScan(ctx context.Context, id string) (bool, error) {
	return r.Spool.Remove(id, func() (bool, error) { return r.Index.ForgetScan(ctx, id, r.Settings.KeepScans) })
}

// removeResults changes the index last, since nothing would ever remove a folder that the index has forgotten.
func (r *Retention) removeResults(ctx context.Context, id string) (bool, error) {
	return r.Index.ForgetResults(ctx, id, r.Settings.KeepResults, func() error {
		return os.RemoveAll(r.Dir.Path(datadir.Results, id))
	})
}
