// Package retention removes scans and results that have been kept for long enough.
// It counts only the time that the node has run, so that a wrong date removes nothing.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/datadir"
	"dentinel/internal/node/index"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/spool"
)

// Janitor keeps the uptime clock even where all is kept for ever, so that a limit that is set later applies at once.
type Janitor struct {
	Settings conf.Storage
	Dir      *datadir.Dir
	Spool    *spool.Spool
	Index    *index.Index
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
		err := errors.Join(j.Index.Age(ctx, interval), j.removeScans(ctx), j.removeResults(ctx))
		trouble.Report(ctx, j.Log, "cannot remove what has expired", err)
	}
}

// removeScans changes the index first: a log that a crash leaves behind is merely settled again.
func (j *Janitor) removeScans(ctx context.Context) error {
	keep := j.Settings.KeepScans
	if keep == 0 {
		return nil
	}
	expired, err := j.Index.ExpiredScans(ctx, keep)
	for _, id := range expired {
		removed, fault := j.Spool.Remove(id, func() (bool, error) { return j.Index.ForgetScan(ctx, id, keep) })
		if fault != nil {
			err = fault
		} else if removed {
			j.Log.Info("scan removed", "series", id)
		}
	}
	return err
}

// removeResults changes the index last: a folder that it has forgotten would stay for ever.
func (j *Janitor) removeResults(ctx context.Context) error {
	if j.Settings.KeepResults == 0 {
		return nil
	}
	expired, err := j.Index.ExpiredResults(ctx, j.Settings.KeepResults)
	for _, id := range expired {
		fault := os.RemoveAll(j.Dir.Path(datadir.Results, id))
		if fault == nil {
			fault = j.Index.ForgetResults(ctx, id)
		}
		if fault != nil {
			err = fault
		} else {
			j.Log.Info("results removed", "job", id)
		}
	}
	return err
}
