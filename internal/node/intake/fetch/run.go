package fetch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

const (
	// maxTries is how often a PACS that answers is asked for a study.
	maxTries = 3
	// headroom is the free space, above the reserve, that a fetch leaves for live scans.
	headroom = 4 << 30
	// busyPause is the time between two looks at whether the node has other work.
	busyPause = 250 * time.Millisecond
)

// An attempt is one try at one study.
type attempt struct {
	index.FetchStudy
	cancel   context.CancelFunc
	received atomic.Int64
	transfer atomic.Pointer[transfer] // nil between series
}

// Kick makes Run look for work now.
func (f *Fetcher) Kick() {
	select {
	case f.kicked <- struct{}{}:
	default:
	}
}

// Run retrieves studies until ctx ends.
func (f *Fetcher) Run(ctx context.Context) {
	var errorLog retry.ErrorLog
	for failures := 0; ctx.Err() == nil; {
		var pause time.Duration
		err := retry.Recover(func() (err error) {
			pause, err = f.step(ctx)
			return err
		})
		if errorLog.Report(ctx, f.Log, "cannot fetch, and will try again", err); err != nil {
			failures++
			pause = delivery.Backoff(f.Settings()).After(failures)
		} else {
			failures = 0
		}
		select {
		case <-ctx.Done():
		case <-f.kicked:
		case <-time.After(pause):
		}
	}
}

// step deals with one study at most, and returns how long to wait before the next. A fetch whose PACS is down does not
// hold up another.
func (f *Fetcher) step(ctx context.Context) (pause time.Duration, err error) {
	next, err := f.Index.NextStudies(ctx)
	if err != nil || len(next) == 0 {
		return time.Hour, err
	}
	waits := map[int64]string{}
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.waits = waits
	}()
	if waits[next[0].Fetch], err = f.obstacle(ctx); err != nil || waits[next[0].Fetch] != "" {
		return busyPause, err
	}
	for _, study := range next {
		if err = f.try(ctx, study); err == nil {
			break
		}
		waits[study.Fetch] = "waiting to try again: " + err.Error()
	}
	return 0, err
}

// obstacle says what a fetch must yield to, or returns "". It also yields to its own last study, so that a live scan
// never has more than that one ahead of it.
func (f *Fetcher) obstacle(ctx context.Context) (string, error) {
	// A series leaves the spool's list only after it has entered the index, so in this order none is missed.
	if slices.ContainsFunc(f.Spool.Active(), func(p spool.Progress) bool { return f.Doubt(p.ID) == "" }) {
		return "waiting for the scans that are arriving", nil
	}
	if queued, _, err := f.Index.Backlog(ctx); err != nil || queued > 0 {
		return "waiting for the scans that are being analysed", err
	}
	if f.Dir.Room(headroom) != nil {
		return "waiting for disk space: it leaves 4 GiB above storage.reserve for live scans", nil
	}
	return "", nil
}

// try stores what came of an attempt. An error means that the study is still waiting.
func (f *Fetcher) try(ctx context.Context, study index.FetchStudy) error {
	d, pacs, err := f.remote(study.Destination)
	if err != nil {
		return err
	}
	own, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &attempt{FetchStudy: study, cancel: cancel}
	f.setCurrent(a)
	defer f.setCurrent(nil)

	lacking, err := f.lacking(own, pacs, study.StudyUID)
	if _, answered := errors.AsType[*dimse.StatusError](err); err != nil && !answered && own.Err() == nil {
		return f.explain(d, err) // An outage is no fault of this study.
	}
	if err == nil {
		err = f.retrieveAll(own, a, d, pacs, lacking)
	}
	switch {
	case own.Err() != nil:
		return ctx.Err()
	case err == nil && len(lacking) == 0:
		a.State, a.Reason = index.FetchSkipped, ""
	case err == nil:
		a.State, a.Reason, a.Asked = index.Fetched, "", index.Time{}
		f.setAsked(asking{pacs.CalledAE, a.StudyUID}, time.Time{})
		f.Log.Info("study fetched", "fetch", a.Fetch, "series", len(lacking), "instances", a.received.Load())
	default:
		if a.Failures, a.Reason = a.Failures+1, err.Error(); a.Failures >= maxTries {
			f.Log.Warn("a study cannot be fetched", "fetch", a.Fetch, "error", err)
			a.State, err = index.FetchFailed, nil
		}
	}
	return cmp.Or(f.Index.SaveStudy(ctx, a.FetchStudy), err)
}

// retrieveAll goes on after a series that fails.
func (f *Fetcher) retrieveAll(
	ctx context.Context, a *attempt, d conf.Destination, pacs dimse.Remote, lacking []series,
) (err error) {
	for _, s := range lacking {
		a.Asked = index.Now()
		if err := f.Index.SaveStudy(ctx, a.FetchStudy); err != nil {
			return err
		}
		f.setAsked(asking{pacs.CalledAE, a.StudyUID}, a.Asked.Time)
		err = cmp.Or(f.retrieve(ctx, a, d, pacs, s), err)
	}
	return err
}

func (f *Fetcher) setCurrent(a *attempt) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current = a
}
