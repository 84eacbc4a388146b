package intake

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/datadir"
	"dentinel/internal/node/index"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/spool"
	"dentinel/internal/volume"
)

const pauseAfterError = 10 * time.Second

// Settler decides when a series is complete, and records its job and who is owed its instances.
type Settler struct {
	Settings *conf.Settings
	Dir      *datadir.Dir
	Spool    *spool.Spool
	Index    *index.Index
	Log      *slog.Logger
	Settled  func() // called when there is new work

	started time.Time
}

// Run settles series until ctx ends.
func (s *Settler) Run(ctx context.Context) {
	s.started = time.Now()
	// A series that is fed again is another spool.Idle, and so starts with the quiet time again.
	postponed := map[spool.Idle]time.Time{}
	for {
		now := time.Now()
		next, waiting, settled := now.Add(time.Hour), map[spool.Idle]time.Time{}, false
		for _, idle := range s.Spool.Idle() {
			due, known := postponed[idle]
			if !known {
				due = idle.Since.Add(s.Settings.DICOM.Quiet)
			}
			if !due.After(now) {
				if due = s.try(ctx, idle); due.IsZero() {
					settled = true
					continue
				}
			}
			waiting[idle] = due
			if due.Before(next) {
				next = due
			}
		}
		postponed = waiting
		if settled {
			s.Settled()
		}
		select {
		case <-ctx.Done():
			return
		case <-s.Spool.Changed():
		case <-time.After(time.Until(next)):
		}
	}
}

// try returns when to look at the series again, or the zero time if it is dealt with.
func (s *Settler) try(ctx context.Context, idle spool.Idle) (again time.Time) {
	err := retry.Guard(func() (err error) {
		again, err = s.settle(ctx, idle)
		return err
	})
	if err == nil {
		return again
	}
	if ctx.Err() == nil {
		s.Log.Error("cannot settle a series, and will try again", "series", idle.ID, "error", err)
	}
	return time.Now().Add(pauseAfterError)
}

func (s *Settler) settle(ctx context.Context, idle spool.Idle) (again time.Time, err error) {
	contents, still, err := idle.Contents()
	if err != nil || !still {
		return again, err
	}
	if len(contents.Instances) == 0 {
		idle.Settle()
		return again, nil
	}
	log := s.Log.With("series", contents.ID, "sender", contents.Instances[0].Sender, "instances", len(contents.Instances))
	job, doubt, err := s.plan(ctx, contents)
	if err != nil {
		return again, err
	}
	if deadline := idle.Since.Add(s.Settings.DICOM.IncompleteAfter); doubt != "" && time.Now().Before(deadline) {
		log.Warn("waiting for the rest of a series", "reason", doubt, "wait", time.Until(deadline).Round(time.Second))
		return deadline, nil
	}
	if _, still, err := idle.Contents(); err != nil || !still {
		return again, err
	}
	// A resend retries a failed job once for each start of the node: any more, and a PACS that routes back would loop.
	id, err := s.Index.Settle(ctx, index.Settlement{SeriesUID: contents.Instances[0].Series, Job: job, Sources: s.route(contents), RetryBefore: s.started})
	switch {
	case err != nil:
		return again, err
	case id == "":
		log.Info("series came again unchanged, and makes no new report")
	case job.State == index.Skipped:
		log.Info("series skipped", "job", id, "reason", job.Reason)
	default:
		log.Info("job queued", "job", id, "possibly_incomplete", doubt != "")
	}
	idle.Settle()
	return again, nil
}

// plan reads the series' headers. Doubt says why more of it may still come.
func (s *Settler) plan(ctx context.Context, contents spool.Contents) (job index.Job, doubt string, err error) {
	first := contents.Instances[0]
	job = index.Job{
		SeriesID: contents.ID, StudyUID: first.Study, Key: contents.Key(), LogSize: contents.Size,
		Sender: first.Sender, Incomplete: contents.Interrupted, State: index.Queued,
	}
	if contents.Interrupted {
		doubt = "its sender broke off, or an instance could not be stored"
	}
	scanner := s.Settings.Scanner(first.Sender)
	job.Direction = scanner.SliceDirection
	var plan *volume.Plan
	// Any other fault of the series is for the analysis to report.
	switch fault := retry.Guard(func() (err error) {
		plan, err = volume.PlanSeries(ctx, contents.Sources(s.Dir), volume.Options{SliceDirection: scanner.SliceDirection, Charset: scanner.CharacterSet})
		return err
	}); {
	case fault == nil:
		if plan.PossiblyIncomplete {
			job.Incomplete, doubt = true, "its headers hint at more slices"
		}
		if !plan.DirectionStated {
			job.Direction = ""
		}
		text, err := json.Marshal(plan.Reconstruction)
		job.Reconstruction = string(text)
		return job, doubt, err
	case errors.Is(fault, volume.ErrNotAScan):
		job.State, job.Reason, doubt = index.Skipped, fault.Error(), ""
	case errors.Is(fault, volume.ErrIncomplete):
		doubt = fault.Error()
	}
	return job, doubt, ctx.Err()
}

// route sends no instance back to the peer that it came from.
func (s *Settler) route(contents spool.Contents) []index.Routed {
	routed := make([]index.Routed, len(contents.Instances))
	for i, instance := range contents.Instances {
		routed[i].Object = index.Object{
			SeriesID: contents.ID, Kind: conf.Source, Sender: instance.Sender,
			UID: instance.UID, ClassUID: instance.Class, SeriesUID: instance.Series, Extent: instance.Extent,
		}
		for _, d := range s.Settings.Destinations {
			if d.Takes(conf.Source, instance.Sender) && string(d.AETitle) != instance.Sender {
				routed[i].To = append(routed[i].To, d.Name)
			}
		}
	}
	return routed
}
