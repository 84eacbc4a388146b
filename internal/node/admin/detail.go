package admin

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dentinel/internal/node/lifecycle"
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
	for _, add := range []func(context.Context, *Detail, *lifecycle.Job) error{
		s.addHistory, s.addFiles, s.addActions, s.addTimeline,
	} {
		if err := add(ctx, &d, job.Job); err != nil {
			return Detail{}, err
		}
	}
	return d, nil
}

func (s *Scans) addHistory(ctx context.Context, d *Detail, job *lifecycle.Job) error {
	history, err := s.node.Index.History(ctx, d.Scan, s.live())
	if err != nil {
		return err
	}
	d.Jobs = convert(history, show)
	groups, err := s.node.Index.DeliveryGroups(ctx, d.Scan)
	if err != nil {
		return err
	}
	d.Deliveries = convert(groups, showDelivery)
	if job.State == Retracted {
		d.Copies, err = s.copies(ctx, job, true)
	}
	return err
}

func (s *Scans) addFiles(ctx context.Context, d *Detail, job *lifecycle.Job) error {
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
		if err != nil || !info.Mode().IsRegular() || entry.Name() == datadir.Checksums {
			continue // Retention may be removing it.
		}
		file := File{Name: entry.Name(), Size: info.Size()}
		i := slices.IndexFunc(objects, func(o lifecycle.Object) bool { return filepath.Base(o.File) == file.Name })
		if i >= 0 {
			file.Kind = objects[i].Kind
		}
		d.Files = append(d.Files, file)
	}
	return nil
}

func (s *Scans) addActions(ctx context.Context, d *Detail, job *lifecycle.Job) error {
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
	blockages, err := s.blockages(ctx, d.Scan)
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
	add(SkipMessage, blockages != nil)
	add(Sign, c.CanSign() == nil)
	add(ConfirmIdentity, c.CanConfirm() == nil)
	add(CorrectIdentity, c.CanCorrect() == nil)
	add(Retract, d.State != Skipped && c.CanRetract() == nil)
	add(Delete, true)
	return s.addDoubts(ctx, d, c)
}

func (s *Scans) addDoubts(ctx context.Context, d *Detail, c lifecycle.Case) error {
	if offered, ok := c.Offered(); ok {
		d.Offered = &offered
	}
	rival := c.Rival()
	if rival == nil {
		return nil
	}
	other, err := s.Job(ctx, rival.ID)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	d.Conflict = &other
	return err
}

func retryable(state State) bool { return state == Failed || state == Refused }

func owed(d Delivery) bool { return d.State == string(lifecycle.Owed) }

func stuck(d Delivery) bool { return owed(d) && d.Reason != "" }

// Copies lists what has left the node of a scan.
func (s *Scans) Copies(ctx context.Context, id string) ([]Copy, error) {
	job, err := s.find(ctx, id)
	if errors.Is(err, ErrConflict) {
		return []Copy{}, nil
	} else if err != nil {
		return nil, err
	}
	return s.copies(ctx, job.Job, false)
}

// copies are those of the job's scan, or of what a retraction of the job covers.
func (s *Scans) copies(ctx context.Context, job *lifecycle.Job, retraction bool) ([]Copy, error) {
	c, err := s.node.Jobs.Case(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	jobs := c.Covered(c.Latest().Rejection)
	if !retraction {
		jobs = c.JobsOf(job.ScanID)
	}
	holdings, err := s.node.Index.Holdings(ctx, convert(jobs, func(j *lifecycle.Job) string { return j.ID }))
	return convert(holdings, func(h index.Holding) Copy {
		return Copy{h.Destination, h.Kind, job.StudyUID, h.SeriesUID, h.Objects, h.Note}
	}), err
}

func showDelivery(c index.DeliveryGroup) Delivery {
	return Delivery{
		Destination: c.Destination, Job: c.Job, What: c.What, State: string(c.State),
		Objects: c.Objects, Failures: c.Failures, Reason: c.Reason, Since: c.Since.Time,
	}
}
