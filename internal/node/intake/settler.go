package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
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
	// When to look at each series. One that is fed again is another spool.Idle, and so starts with the quiet time again.
	schedule map[spool.Idle]time.Time
}

type candidate struct {
	spool.Idle
	contents spool.Contents
}

// Run settles series until ctx ends.
func (s *Settler) Run(ctx context.Context) {
	s.started = time.Now()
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
	var settlements []index.Settlement
	for _, c := range study {
		job, doubt, err := s.plan(ctx, c.contents)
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
			settlements = append(settlements, index.Settlement{SeriesUID: c.contents.Instances[0].Series, Job: job, Sources: s.route(c.contents)})
		}
	}
	// A resend retries a failed job once for each start of the node: any more, and a PACS that routes back would loop.
	ids, err := s.Index.Settle(ctx, settlements, s.started)
	if err != nil {
		return err
	}
	for i, c := range complete {
		switch job := settlements[i].Job; {
		case ids[i] == "":
			s.logger(c).Info("series came again unchanged, and makes no new report")
		case job.State == index.Skipped:
			s.logger(c).Info("series skipped", "job", ids[i], "reason", job.Reason)
		default:
			s.logger(c).Info("job queued", "job", ids[i])
		}
		c.Settle()
	}
	s.Settled()
	return nil
}

func (s *Settler) logger(c candidate) *slog.Logger {
	return s.Log.With("series", c.ID, "sender", c.contents.Instances[0].Sender, "instances", len(c.contents.Instances))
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
