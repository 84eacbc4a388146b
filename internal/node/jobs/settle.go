package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"

	"dentinel/conf"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
	"dentinel/internal/volume"
)

// Planned is a series with the job that Plan made of it.
type Planned struct {
	Job      lifecycle.Job
	Contents spool.Contents
}

// Plan reads a series' headers, and changes nothing. Doubt says why more of it may still come.
func (s *Jobs) Plan(ctx context.Context, contents spool.Contents) (job lifecycle.Job, doubt string, err error) {
	first := contents.Instances[0]
	scanner := s.Settings().Scanner(first.Sender)
	job = lifecycle.Job{
		ScanID: contents.ID, StudyUID: first.Study, SeriesUID: first.Series, Key: contents.Key(), LogSize: contents.Size,
		Instances: len(contents.Instances), Sender: first.Sender, Incomplete: contents.Interrupted,
		Direction: lifecycle.JoinDirection(scanner.SliceDirection, scanner.Axes), State: lifecycle.Queued,
	}
	if contents.Interrupted {
		doubt = "its sender broke off, or an instance could not be stored"
	}
	sources, options := contents.Sources(s.Dir), volume.Options{
		SliceDirection: scanner.SliceDirection, Axes: volume.Axes(scanner.Axes), Charset: scanner.CharacterSet,
	}
	var plan *volume.Plan
	// Any other fault of the series is for the analysis to report.
	switch fault := retry.Recover(func() (err error) {
		// The latest instance gives the details, so that even one that comes again with a corrected name is noticed.
		job.Header = volume.FirstHeader(slices.SortedFunc(slices.Values(sources), func(a, b volume.Source) int {
			return cmp.Compare(b.Offset, a.Offset)
		}), options)
		if plan, err = volume.PlanSeries(ctx, sources, options); err == nil {
			job.Pixels, err = contents.Pixels(s.Dir)
		}
		return err
	}); {
	case plan != nil:
		if plan.PossiblyIncomplete {
			job.Incomplete, doubt = true, "its headers hint at more slices"
		}
		if !plan.DirectionStated {
			job.Direction = lifecycle.JoinDirection("", scanner.Axes)
		}
		text, err := json.Marshal(plan.Reconstruction)
		job.Reconstruction = string(text)
		return job, doubt, err
	case errors.Is(fault, volume.ErrNotAScan):
		job.State, job.Reason, doubt = lifecycle.Skipped, fault.Error(), ""
	case errors.Is(fault, volume.ErrIncomplete):
		job.Fragment, doubt = errors.Is(fault, volume.ErrFragment), fault.Error()
	}
	return job, doubt, ctx.Err()
}

// Preview changes nothing. It returns the request that Begin would give for the first of a study's series if they were
// settled now, or nil if its job would not be the next to be analysed.
func (s *Jobs) Preview(ctx context.Context, study []Planned) (*analyze.Request, error) {
	arrivals, scope, err := s.arrivals(ctx, study)
	if err != nil {
		return nil, err
	}
	f, err := s.look(ctx, scope)
	if err != nil {
		return nil, err
	}
	var added []*lifecycle.Job
	for _, a := range arrivals {
		a.Sources = nil // The facts have no objects, so all of them would pass for new.
		added = append(added, f.Settle(a, s.Started))
	}
	if added[0] == nil || added[0].State != lifecycle.Queued {
		return nil, nil
	}
	if c, _ := f.Case(added[0].ID); c.Next() == added[0] && c.Needless() == "" {
		return s.analysis(ctx, c)
	}
	return nil, nil
}

// arrivals describes series of one study, and returns the scope of the facts that they bear on.
func (s *Jobs) arrivals(ctx context.Context, study []Planned) (all []lifecycle.Arrival, scope index.Scope, err error) {
	scope.StudyUID = study[0].Job.StudyUID
	for _, p := range study {
		a := lifecycle.Arrival{Job: p.Job, ShadowUntil: p.Contents.ShadowUntil}
		if c := p.Contents.Copy; c.Size > 0 {
			a.Copy, a.CopyUntil = spool.Header(s.Dir, c.Extent, s.Settings().Scanner(c.Sender).CharacterSet), c.Offset+c.Size
		}
		var uids []string
		for _, instance := range p.Contents.Instances {
			uids, a.Sources = append(uids, instance.UID), append(a.Sources, lifecycle.Object{
				Kind: conf.Source, Sender: instance.Sender, UID: instance.UID, ClassUID: instance.Class,
				SeriesUID: instance.Series, Extent: lifecycle.Extent(instance.Extent),
			})
		}
		if a.Sharing, err = s.Index.Sharing(ctx, uids); err != nil {
			return nil, scope, err
		}
		if a.Rejected, err = s.Index.Rejected(ctx, p.Job.StudyUID, p.Job.SeriesUID); err != nil {
			return nil, scope, err
		}
		makers, err := s.Index.Makers(ctx, uids) // if a PACS is sending results back
		if err != nil {
			return nil, scope, err
		}
		scope.Series = append(scope.Series, p.Job.SeriesUID)
		scope.Scans = slices.Concat(scope.Scans, []string{p.Job.ScanID}, a.Sharing, makers)
		scope.Pixels = append(scope.Pixels, p.Job.Pixels)
		all = append(all, a)
	}
	return all, scope, nil
}

// Settle records complete series of one study in one transaction: their jobs, and who is owed their instances.
func (s *Jobs) Settle(ctx context.Context, study []Planned) error {
	for _, p := range study {
		if err := s.applyRejectionNotes(ctx, p.Contents); err != nil {
			return err
		}
	}
	arrivals, scope, err := s.arrivals(ctx, study)
	if err != nil {
		return err
	}
	added, scans := make([]*lifecycle.Job, len(study)), make([]*lifecycle.Scan, len(study))
	err = s.change(ctx, scope, func(f *lifecycle.Facts) error {
		for i, a := range arrivals {
			added[i], scans[i] = f.Settle(a, s.Started), f.Scan(a.Job.ScanID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, p := range study {
		if slices.ContainsFunc(s.Settings().Folders, func(f conf.Folder) bool { return f.Name == p.Job.Sender }) {
			s.Audit.Note(ctx, index.Entry{Actor: p.Job.Sender, Action: audit.Store, Scan: p.Job.ScanID})
		}
		switch {
		case added[i] != nil:
			s.logAdded(added[i])
		case scans[i].Offer != nil:
			s.logOf(&p.Job).Warn("series came again with other patient details; correct or confirm its identity")
		default:
			s.logOf(&p.Job).Info("series came again unchanged, and makes no new report")
		}
	}
	return nil
}

func (s *Jobs) logOf(job *lifecycle.Job) *slog.Logger {
	return s.Log.With("series", job.ScanID, "sender", job.Sender, "instances", job.Instances)
}

func (s *Jobs) logAdded(job *lifecycle.Job) {
	switch log := s.logOf(job); job.State {
	case lifecycle.Skipped:
		s.Metrics.Job(string(job.State))
		log.Info("series skipped", "job", job.ID, "reason", job.Reason)
	case lifecycle.Held:
		s.Metrics.Job(string(job.State))
		log.Warn("job held for an administrator", "job", job.ID, "reason", job.Reason)
	default:
		log.Info("job queued", "job", job.ID)
	}
}
