package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"dentinel/conf"
	"dentinel/internal/node/delivery/release"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
	"dentinel/internal/volume"
)

// Planned is a series with the job that Plan made of it.
type Planned struct {
	Job      index.Job
	Contents spool.Contents
}

// Plan reads a series' headers, and changes nothing. Doubt says why more of it may still come.
func (s *Jobs) Plan(ctx context.Context, contents spool.Contents) (job index.Job, doubt string, err error) {
	first := contents.Instances[0]
	scanner := s.Settings().Scanner(first.Sender)
	job = index.Job{
		SeriesID: contents.ID, StudyUID: first.Study, SeriesUID: first.Series, Key: contents.Key(), LogSize: contents.Size,
		Instances: len(contents.Instances), Sender: first.Sender, Incomplete: contents.Interrupted,
		Direction: scanner.SliceDirection, State: index.Queued,
	}
	if contents.Interrupted {
		doubt = "its sender broke off, or an instance could not be stored"
	}
	sources, options := contents.Sources(s.Dir), volume.Options{
		SliceDirection: scanner.SliceDirection, Charset: scanner.CharacterSet,
	}
	var plan *volume.Plan
	// Any other fault of the series is for the analysis to report.
	switch fault := retry.Recover(func() (err error) {
		// The latest instance names the patient, so that even one that comes again under another identity is noticed.
		job.Header.Dataset = volume.FirstHeader(slices.SortedFunc(slices.Values(sources), func(a, b volume.Source) int {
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

// Preview changes nothing. It returns the request that Begin would give if a job were settled now
// beside others of its study, or nil if that job would not be the next to be analysed.
func (s *Jobs) Preview(ctx context.Context, job index.Job, beside []index.Job) (*analyze.Request, error) {
	var settlements []index.Settlement
	for _, j := range slices.Concat([]index.Job{job}, beside) {
		settlements = append(settlements, index.Settlement{Job: j})
	}
	jobID, study, err := s.Index.DryRun(ctx, settlements, s.Started)
	l := findLineage(study, jobID)
	if err != nil || !l.queued() || l.better != nil || l.skipReason() != "" {
		return nil, err
	}
	return s.analysis(ctx, l)
}

// Settle records complete series of one study in one transaction: their jobs, and who is owed their instances.
func (s *Jobs) Settle(ctx context.Context, study []Planned) error {
	settings := s.Settings()
	settlements := make([]index.Settlement, len(study))
	for i, p := range study {
		if err := s.applyRejectionNotes(ctx, p.Contents); err != nil {
			return err
		}
		p.Job.Created, p.Job.Shadow = cmp.Or(p.Job.Created, index.Now()), settings.Shadowed(p.Job.Sender)
		settlements[i].Job = p.Job
		for _, instance := range p.Contents.Instances {
			settlements[i].Sources = append(settlements[i].Sources, release.Route(settings, index.Standing{Shadow: p.Job.Shadow,
				Object: index.Object{
					SeriesID: p.Contents.ID, Kind: conf.Source, Sender: instance.Sender,
					UID: instance.UID, ClassUID: instance.Class, SeriesUID: instance.Series, Extent: instance.Extent,
				}}))
		}
	}
	s.mu.Lock()
	// A resend retries a failed job once for each start of the node: any more, and a PACS that routes back would loop.
	added, err := s.Index.Settle(ctx, settlements, s.Started)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	for i, job := range added {
		s.logSettled(ctx, study[i].Job, job)
	}
	s.Changed()
	return nil
}

func (s *Jobs) logSettled(ctx context.Context, planned, added index.Job) {
	if slices.ContainsFunc(s.Settings().Folders, func(f conf.Folder) bool { return f.Name == planned.Sender }) {
		s.Audit.Note(ctx, index.Entry{Actor: planned.Sender, Action: audit.Store, Scan: planned.SeriesID})
	}
	log := s.Log.With("series", planned.SeriesID, "sender", planned.Sender, "instances", planned.Instances)
	switch added.State {
	case index.Queued:
		log.Info("job queued", "job", added.ID)
	case index.Skipped:
		s.Metrics.Job(string(added.State))
		log.Info("series skipped", "job", added.ID, "reason", added.Reason)
	case index.Held:
		s.Metrics.Job(string(added.State))
		log.Warn("job held for an administrator", "job", added.ID, "reason", added.Reason)
	default:
		log.Info("series came again unchanged, and makes no new report")
	}
}
