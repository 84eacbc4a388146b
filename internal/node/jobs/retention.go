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

// Janitor removes scans and results that have been kept for long enough. It counts only the time that the node
// has run, so that a wrong date removes nothing.
// It keeps the uptime clock even where all is kept for ever, so that a limit that is set later applies at once.
type Janitor struct {
	Settings conf.Storage
	Dir      *datadir.Dir
	Spool    *spool.Spool
	Index    *index.Index
	Removals sync.Locker // held while files are removed
	Log      *slog.Logger
}

// Run sweeps until ctx ends.
func (j *Janitor) Run(ctx context.Context) {
	interval := time.Minute
	for _, keep := range []time.Duration{j.Settings.KeepScans, j.Settings.KeepResults} {
		if keep > 0 {
			interval = min(interval, keep)
		}
	}
	var trouble retry.Trouble
	for retry.Sleep(ctx, interval) {
		trouble.Report(ctx, j.Log, "cannot remove what has expired", j.sweep(ctx, interval))
	}
}

func (j *Janitor) sweep(ctx context.Context, elapsed time.Duration) error {
	if err := j.Index.Age(ctx, elapsed); err != nil {
		return err
	}
	return errors.Join(
		j.expire(ctx, "scan removed", "series", j.Settings.KeepScans, j.Index.ExpiredScans, j.removeScan),
		j.expire(ctx, "results removed", "job", j.Settings.KeepResults, j.Index.ExpiredResults, j.removeResults),
	)
}

func (j *Janitor) expire(ctx context.Context, message, key string, keep time.Duration,
	list func(context.Context, time.Duration) ([]string, error), remove func(context.Context, string) (bool, error),
) error {
	if keep == 0 {
		return nil
	}
	expired, err := list(ctx, keep)
	for _, id := range expired {
		j.Removals.Lock()
		removed, fault := remove(ctx, id)
		j.Removals.Unlock()
		if fault != nil {
			err = fault
		} else if removed {
			j.Log.Info(message, key, id)
		}
	}
	if err != nil || len(expired) == 0 {
		return err
	}
	return j.Index.Scrub(ctx)
}

// removeScan changes the index first: a log that a crash leaves behind is merely settled again.
func (j *Janitor) removeScan(ctx context.Context, id string) (bool, error) {
	return j.Spool.Remove(id, func() (bool, error) { return j.Index.ForgetScan(ctx, id, j.Settings.KeepScans) })
}

// removeResults changes the index last: a folder that it has forgotten would stay for ever.
func (j *Janitor) removeResults(ctx context.Context, id string) (bool, error) {
	return j.Index.ForgetResults(ctx, id, j.Settings.KeepResults, func() error { return os.RemoveAll(j.Dir.Path(datadir.Results, id)) })
}
