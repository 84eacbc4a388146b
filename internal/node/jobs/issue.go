package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/results/analyze"
)

// Draw writes into an empty folder the objects of a revision that a person makes of the report of the job from. The
// request has no instances.
type Draw func(from, dir string, request analyze.Request) (analyze.Outcome, error)

// Sign commits the signed revision of a job's report as a new job.
func (s *Jobs) Sign(ctx context.Context, jobID, signer string, draw Draw) (*lifecycle.Job, error) {
	issued, err := s.issue(ctx, jobID, draw, func(c lifecycle.Case) ([]*lifecycle.Job, error) {
		signed, err := c.Sign(signer)
		return []*lifecycle.Job{signed}, err
	})
	if err != nil {
		return nil, err
	}
	s.Log.Info("report signed", "job", issued[0].ID, "original", issued[0].Original, "revision", issued[0].Revision)
	return issued[0], nil
}

// Correct reissues the reports of a job's scan under an identity, as jobs of the scan that belongs to that.
func (s *Jobs) Correct(
	ctx context.Context, jobID, scanID string, right identity.Identity, draw Draw,
) ([]*lifecycle.Job, error) {
	return s.issue(ctx, jobID, draw, func(c lifecycle.Case) ([]*lifecycle.Job, error) {
		return c.Correct(scanID, right)
	}, scanID)
}

// A drawn revision waits in its scratch folder.
type drawn struct {
	plan    []string
	folder  string
	results []lifecycle.Object
}

// planOf lists all that a revision's objects assume of the other jobs.
func planOf(f *lifecycle.Facts, job *lifecycle.Job) []string {
	plan := []string{job.ID, fmt.Sprint(job.Revision)}
	c, _ := f.Case(job.ID)
	for _, old := range c.Predecessors() {
		plan = append(plan, old.ID)
	}
	return plan
}

// issue does an action that adds revisions twice: on a copy of the facts, to learn what to draw while no lock is held,
// and then on the stored ones.
func (s *Jobs) issue(
	ctx context.Context, jobID string, draw Draw, action func(lifecycle.Case) ([]*lifecycle.Job, error), scans ...string,
) (issued []*lifecycle.Job, err error) {
	s.drawing.RLock()
	defer s.drawing.RUnlock()
	trial, err := s.Case(ctx, jobID, scans...)
	if err != nil {
		return nil, err
	}
	planned, err := action(trial)
	if err != nil {
		return nil, err
	}
	revisions := make([]drawn, len(planned))
	for i, job := range planned {
		folder, err := os.MkdirTemp(s.Dir.Path(datadir.Work), "revision-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		if revisions[i], err = s.draw(ctx, trial.Facts, job, cmp.Or(job.Reissues, jobID), folder, draw); err != nil {
			return nil, err
		}
	}
	err = s.act(ctx, jobID, func(c lifecycle.Case) error {
		c.Now = trial.Now
		if issued, err = action(c); err != nil {
			return err
		}
		if !slices.EqualFunc(issued, revisions, func(job *lifecycle.Job, d drawn) bool {
			return slices.Equal(planOf(c.Facts, job), d.plan)
		}) {
			return errChanged
		}
		for i, job := range issued {
			c.AddResults(job, revisions[i].results)
			if err := s.install(revisions[i].folder, job.ID); err != nil {
				return err
			}
		}
		return nil
	}, scans...)
	return issued, err
}

func (s *Jobs) draw(
	ctx context.Context, f *lifecycle.Facts, job *lifecycle.Job, from, folder string, draw Draw,
) (d drawn, err error) {
	c, _ := f.Case(job.ID)
	request, err := s.request(ctx, c)
	if err != nil {
		return d, err
	}
	request.Seed = dicom.DeriveUID(request.Seed, job.ID)
	outcome, err := draw(from, folder, request)
	if err != nil {
		return d, err
	}
	d = drawn{plan: planOf(f, job), folder: folder}
	if d.results, err = describeAll(job.ID, outcome, folder); err != nil {
		return d, err
	}
	return d, errors.Join(s.Dir.Seal(folder), datadir.SyncAll(folder))
}

// AwaitDrawing returns once the revisions that are being drawn have left the scratch folder.
func (s *Jobs) AwaitDrawing() {
	s.drawing.Lock()
	defer s.drawing.Unlock()
}
