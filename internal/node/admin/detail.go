package admin

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
)

// Get returns a job with all that is known of its scan.
func (s *Scans) Get(ctx context.Context, id string) (Detail, error) {
	job, err := s.lookUp(ctx, id)
	if err != nil {
		return Detail{}, err
	}
	d := Detail{Job: show(job), Files: []File{}, Actions: []Action{}}
	for _, add := range []func(context.Context, *Detail, index.Job) error{
		s.addHistory, s.addConflict, s.addFiles, s.addActions, s.addTimeline,
	} {
		if err := add(ctx, &d, job.Job); err != nil {
			return Detail{}, err
		}
	}
	return d, nil
}

func (s *Scans) addHistory(ctx context.Context, d *Detail, job index.Job) error {
	history, err := s.node.Index.History(ctx, d.Scan, s.node.Work.Analysing())
	if err != nil {
		return err
	}
	d.Jobs = convert(history, show)
	groups, err := s.node.Index.DeliveryGroups(ctx, d.Scan)
	if err != nil {
		return err
	}
	d.Deliveries = convert(groups, showDelivery)
	if job.State == index.Retracted {
		d.Copies, err = s.copies(ctx, job, true)
	}
	return err
}

func (s *Scans) addConflict(ctx context.Context, d *Detail, job index.Job) error {
	others, err := s.node.Index.HeldFor(ctx, d.Scan)
	if err != nil {
		return err
	}
	for _, id := range append([]string{job.Conflict}, others...) {
		if id == "" || id == job.ID {
			continue
		}
		other, err := s.node.Index.Find(ctx, id, s.node.Work.Analysing())
		if errors.Is(err, ErrNotFound) {
			continue
		}
		d.Conflict = new(show(other))
		return err
	}
	return nil
}

func (s *Scans) addFiles(ctx context.Context, d *Detail, job index.Job) error {
	if job.ID == "" {
		return nil
	}
	objects, err := s.node.Index.JobResults(ctx, job.ID)
	if err != nil || objects == nil {
		return err
	}
	entries, err := os.ReadDir(s.node.Dir.Path(datadir.Results, job.ID))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			continue // Retention may be removing it.
		}
		file := File{Name: entry.Name(), Size: info.Size()}
		if i := slices.IndexFunc(objects, func(o index.Standing) bool { return filepath.Base(o.File) == file.Name }); i >= 0 {
			file.Kind = objects[i].Kind
		}
		d.Files = append(d.Files, file)
	}
	return nil
}

func (s *Scans) addActions(ctx context.Context, d *Detail, job index.Job) error {
	if d.State == Receiving {
		if p, _ := s.progress(d.Scan); p.Feeds == 0 {
			d.Actions = []Action{Complete, Delete}
		}
		return nil
	}
	c, err := s.node.Jobs.Case(ctx, job.ID)
	if err != nil {
		return err
	}
	add := func(action Action, allowed bool) {
		if allowed {
			d.Actions = append(d.Actions, action)
		}
	}
	add(Release, c.CanRelease() == nil)
	add(Retry, retryable(d.State) && c.CanReanalyze() == nil || slices.ContainsFunc(d.Deliveries, stuck))
	add(Reanalyze, !retryable(d.State) && c.CanReanalyze() == nil)
	add(Resend, c.CanResend() == nil)
	add(Sign, c.CanSign() == nil)
	add(Retract, d.State != Skipped && c.CanRetract() == nil)
	add(Delete, true)
	return nil
}

func retryable(state State) bool { return state == Failed || state == Refused }

func owed(d Delivery) bool { return d.State == "owed" }

func stuck(d Delivery) bool { return owed(d) && d.Reason != "" }

// Copies lists what has left the node of a scan, under any identity.
func (s *Scans) Copies(ctx context.Context, id string) ([]Copy, error) {
	job, err := s.find(ctx, id)
	if errors.Is(err, ErrConflict) {
		return []Copy{}, nil
	} else if err != nil {
		return nil, err
	}
	return s.copies(ctx, job.Job, false)
}

// copies are those of the job's series, or of what a retraction of the job covers.
func (s *Scans) copies(ctx context.Context, job index.Job, retraction bool) ([]Copy, error) {
	c, err := s.node.Jobs.Case(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	ids := c.Family()
	if !retraction {
		ids = convert(c.Series(), func(j index.Job) string { return j.ID })
	}
	holdings, err := s.node.Index.Holdings(ctx, ids)
	return convert(holdings, func(h index.Holding) Copy {
		return Copy{h.Destination, h.Kind, job.StudyUID, h.SeriesUID, h.Objects, h.Note}
	}), err
}

func showDelivery(c index.DeliveryGroup) Delivery {
	return Delivery{
		Destination: c.Destination, Job: c.Job, What: c.What, State: c.State,
		Objects: c.Objects, Failures: c.Failures, Reason: c.Reason, Since: c.Since.Time,
	}
}
