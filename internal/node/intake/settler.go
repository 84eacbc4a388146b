package intake

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/jobs"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
)

const (
	// firstPause is how long after an association ends the early analysis starts. It doubles each time that more slices
	// follow, so that a sender that opens an association for each slice causes a few starts and not hundreds.
	firstPause      = 150 * time.Millisecond
	pauseAfterError = 10 * time.Second
	// mostTogether is how many series of a study are settled in one change. The rest wait a round, behind other studies.
	mostTogether = 32
)

// Why a series cannot be completed.
var (
	ErrBeingFed   = spool.ErrBeingFed
	ErrNotWaiting = errors.New("the series is not waiting for more slices")
)

// Dispatcher runs analyses before their jobs exist.
type Dispatcher interface {
	// StartEarly starts an analysis. Expected turns false when the series gets more instances, settles or is removed.
	StartEarly(job lifecycle.Job, request analyze.Request, expected func() bool)
	// Kick makes the dispatcher call each expected function again.
	Kick()
}

// Settler decides when a series is complete, and has its analysis started while it waits to be sure.
type Settler struct {
	Settings   func() *conf.Settings
	Spool      *spool.Spool
	Jobs       *jobs.Jobs
	Dispatcher Dispatcher
	Log        *slog.Logger

	mu sync.Mutex
	// A series that gets more instances has a new spool.Idle as its key, so its wait starts again.
	waits map[spool.Idle]*wait
}

type wait struct {
	previewAt time.Time // zero once that is done
	settleAt  time.Time
	doubt     string
}

// Run settles series until ctx ends.
func (s *Settler) Run(ctx context.Context) {
	var errorLog retry.ErrorLog
	for ctx.Err() == nil {
		settings := s.Settings().DICOM
		expiry, err := s.Spool.Expire(settings.Quiet, settings.IncompleteAfter)
		errorLog.Report(ctx, s.Log, "cannot record the end of a series", err)
		started := time.Now()
		paused, quiet, next := s.due()
		// However many series wait, listing them takes a tenth of the time at most.
		again := time.Now().Add(min(9*time.Since(started), firstPause))
		s.sweep(ctx, quiet, func(study []candidate) error { return s.settle(ctx, study) })
		s.Dispatcher.Kick()
		s.sweep(ctx, paused, func(study []candidate) error { return s.preview(ctx, study) })
		retry.Sleep(ctx, time.Until(again))
		select {
		case <-ctx.Done():
		case <-s.Spool.Changed():
		case <-time.After(min(time.Until(next), time.Until(expiry))):
		}
	}
}

// due lists the series whose pause has passed, and those whose quiet time has, oldest first.
func (s *Settler) due() (paused, quiet []spool.Idle, next time.Time) {
	all := s.Spool.Idle()
	slices.SortFunc(all, func(a, b spool.Idle) int { return a.Since.Compare(b.Since) })
	s.mu.Lock()
	defer s.mu.Unlock()
	now, waits := time.Now(), map[spool.Idle]*wait{}
	next = now.Add(time.Hour)
	settling, previewing := map[string]int{}, map[string]int{} // by study
	for _, idle := range all {
		w := s.waits[idle]
		if w == nil {
			w = &wait{
				previewAt: idle.Since.Add(firstPause << min(idle.Previews(), 10)),
				settleAt:  idle.Since.Add(s.Settings().DICOM.Quiet),
			}
		}
		switch {
		case !w.settleAt.After(now):
			if settling[idle.Study]++; settling[idle.Study] <= mostTogether {
				quiet = append(quiet, idle)
				w.previewAt, w.settleAt = time.Time{}, now.Add(pauseAfterError) // unless it is settled or put off
			}
		case !w.previewAt.IsZero() && !w.previewAt.After(now):
			if previewing[idle.Study]++; previewing[idle.Study] <= mostTogether {
				paused = append(paused, idle)
			}
			w.previewAt = time.Time{}
			idle.CountPreview()
		}
		waits[idle] = w
		for _, at := range []time.Time{w.previewAt, w.settleAt} {
			if !at.IsZero() && at.Before(next) {
				next = at
			}
		}
	}
	s.waits = waits
	if quiet != nil {
		next = now // A series that is put off has a new time.
	}
	return paused, quiet, next
}

type candidate struct {
	spool.Idle
	jobs.Planned
	doubt   string // why more of it may still come
	overdue bool   // it had been idle for too long to wait for that, when it was planned
}

// sweep takes the series of each study together, so that no worker starts on a reconstruction while a better one that
// came with it is still unknown.
func (s *Settler) sweep(ctx context.Context, due []spool.Idle, take func([]candidate) error) {
	var studies [][]candidate
	places := map[string]int{}
	for _, idle := range due {
		c, err := s.plan(ctx, idle, s.Settings().DICOM.IncompleteAfter)
		if errors.Is(err, ErrNotWaiting) {
			idle.Settle()
			continue
		} else if err != nil {
			s.logFailure(ctx, idle, err)
			continue
		}
		i, known := places[c.Job.StudyUID]
		if !known {
			i, places[c.Job.StudyUID], studies = len(studies), len(studies), append(studies, nil)
		}
		studies[i] = append(studies[i], c)
	}
	for _, study := range studies {
		s.logFailure(ctx, study[0].Idle, retry.Recover(func() error { return take(study) }))
	}
}

func (s *Settler) logFailure(ctx context.Context, idle spool.Idle, err error) {
	if err != nil && ctx.Err() == nil && idle.Unchanged() {
		s.Log.Error("cannot settle a series, and will try again", "series", idle.ID, "error", err)
	}
}

// plan takes a sender that has been silent for timeout to have finished.
func (s *Settler) plan(ctx context.Context, idle spool.Idle, timeout time.Duration) (c candidate, err error) {
	if c.Idle, c.overdue = idle, time.Since(idle.Since) >= timeout; c.overdue {
		if err := idle.Forgive(); err != nil {
			return c, err
		}
	}
	if c.Planned.Contents, err = idle.Contents(); err != nil {
		return c, err
	} else if len(c.Planned.Contents.Instances) == 0 {
		return c, ErrNotWaiting
	}
	err = retry.Recover(func() (err error) {
		c.Job, c.doubt, err = s.Jobs.Plan(ctx, c.Planned.Contents)
		return err
	})
	c.Job.Created = time.UnixMilli(idle.Since.UnixMilli()) // the same in the early request and in the index
	return c, err
}

func (s *Settler) preview(ctx context.Context, study []candidate) error {
	study = slices.DeleteFunc(slices.Clone(study), func(c candidate) bool {
		return c.doubt != "" || c.Job.State != lifecycle.Queued || !c.Unchanged()
	})
	for _, c := range study {
		planned := []jobs.Planned{c.Planned}
		for _, other := range study {
			if other.ID != c.ID {
				planned = append(planned, other.Planned)
			}
		}
		request, err := s.Jobs.Preview(ctx, planned)
		if err != nil {
			return err
		} else if request != nil {
			s.Dispatcher.StartEarly(c.Job, *request, c.Unchanged)
		}
	}
	return nil
}

// settle makes jobs of a study's series. It postpones one that may be incomplete until that is overdue.
func (s *Settler) settle(ctx context.Context, study []candidate) error {
	return s.Spool.Settling(func() error {
		var complete []spool.Idle
		var planned []jobs.Planned
		for _, c := range study {
			switch {
			case !c.Unchanged():
			case c.doubt != "" && !c.overdue:
				s.postpone(c, c.Since.Add(s.Settings().DICOM.IncompleteAfter))
			default:
				complete, planned = append(complete, c.Idle), append(planned, c.Planned)
			}
		}
		if planned == nil {
			return nil
		}
		if err := s.Jobs.Settle(ctx, planned); err != nil {
			return err
		}
		for _, idle := range complete {
			idle.Settle()
		}
		return nil
	})
}

func (s *Settler) postpone(c candidate, deadline time.Time) {
	s.mu.Lock()
	s.waits[c.Idle] = &wait{settleAt: deadline, doubt: c.doubt}
	s.mu.Unlock()
	s.Log.Warn("waiting for the rest of a series", "series", c.ID, "sender", c.Job.Sender,
		"instances", len(c.Planned.Contents.Instances),
		"reason", c.doubt, "wait", time.Until(deadline).Round(time.Second))
}

// Doubt says why a series waits for longer than the quiet time, or returns "".
func (s *Settler) Doubt(seriesID string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for idle, w := range s.waits {
		if idle.ID == seriesID && idle.Unchanged() {
			return w.doubt
		}
	}
	return ""
}

// Complete settles a series now. One that is in doubt keeps its mark as possibly incomplete.
func (s *Settler) Complete(ctx context.Context, seriesID string) error {
	all := s.Spool.Idle()
	i := slices.IndexFunc(all, func(idle spool.Idle) bool { return idle.ID == seriesID })
	if i >= 0 {
		c, err := s.plan(ctx, all[i], 0)
		if err == nil {
			err = s.settle(ctx, []candidate{c})
		}
		if err != nil {
			return err
		}
	}
	switch {
	case s.Spool.Has(seriesID):
		return ErrBeingFed
	case i < 0:
		return ErrNotWaiting
	}
	return nil
}
