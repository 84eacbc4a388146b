package intake

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/jobs"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/spool"
)

const pauseAfterError = 10 * time.Second

// Settler decides when a series is complete, and records its job and who is owed its instances.
type Settler struct {
	Settings *conf.Settings
	Spool    *spool.Spool
	Jobs     *jobs.Jobs
	Log      *slog.Logger

	// When to look at each series. One that is fed again is another spool.Idle, and so starts with the quiet time again.
	schedule map[spool.Idle]time.Time
}

type candidate struct {
	spool.Idle
	contents spool.Contents
}

// Run settles series until ctx ends.
func (s *Settler) Run(ctx context.Context) {
	for ctx.Err() == nil {
		due, next := s.due()
		if len(due) > 0 {
			s.sweep(ctx, due)
			continue
		}
		select {
		case <-ctx.Done():
		case <-s.Spool.Changed():
		case <-time.After(next):
		}
	}
}

// due lists the series whose time has come, oldest first, and says how long it is until the next.
func (s *Settler) due() (due []spool.Idle, next time.Duration) {
	now, schedule := time.Now(), map[spool.Idle]time.Time{}
	next = time.Hour
	for _, idle := range s.Spool.Idle() {
		at := cmp.Or(s.schedule[idle], idle.Since.Add(s.Settings.DICOM.Quiet))
		if !at.After(now) {
			due, at = append(due, idle), now.Add(pauseAfterError) // unless it is settled or put off
		}
		schedule[idle], next = at, min(next, at.Sub(now))
	}
	s.schedule = schedule
	slices.SortFunc(due, func(a, b spool.Idle) int { return a.Since.Compare(b.Since) })
	return due, next
}

// sweep settles the series of each study at one stroke, so that no worker starts on
// a reconstruction before it can know of a better one that came with it.
func (s *Settler) sweep(ctx context.Context, due []spool.Idle) {
	var studies [][]candidate
	place := map[string]int{}
	for _, idle := range due {
		switch contents, err := idle.Contents(); {
		case err != nil:
			s.Log.Error("cannot read a series, and will try again", "series", idle.ID, "error", err)
		case len(contents.Instances) == 0:
			idle.Settle()
		default:
			uid := contents.Instances[0].Study
			if _, known := place[uid]; !known {
				place[uid], studies = len(studies), append(studies, nil)
			}
			studies[place[uid]] = append(studies[place[uid]], candidate{idle, contents})
		}
	}
	for _, study := range studies {
		if err := retry.Guard(func() error { return s.settle(ctx, study) }); err != nil && ctx.Err() == nil {
			s.Log.Error("cannot settle a series, and will try again", "series", study[0].ID, "error", err)
		}
	}
}

func (s *Settler) settle(ctx context.Context, study []candidate) error {
	var complete []candidate
	var settlements []jobs.Planned
	for _, c := range study {
		job, doubt, err := s.Jobs.Plan(ctx, c.contents)
		if err != nil {
			return err
		}
		switch deadline := c.Since.Add(s.Settings.DICOM.IncompleteAfter); {
		case !c.Still():
		case doubt != "" && time.Now().Before(deadline):
			s.logger(c).Warn("waiting for the rest of a series", "reason", doubt, "wait", time.Until(deadline).Round(time.Second))
			s.schedule[c.Idle] = deadline
		default:
			complete = append(complete, c)
			settlements = append(settlements, jobs.Planned{Job: job, Contents: c.contents})
		}
	}
	if err := s.Jobs.Settle(ctx, settlements); err != nil {
		return err
	}
	for _, c := range complete {
		c.Settle()
	}
	return nil
}

func (s *Settler) logger(c candidate) *slog.Logger {
	return s.Log.With("series", c.ID, "sender", c.contents.Instances[0].Sender, "instances", len(c.contents.Instances))
}
