package jobs

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/node/delivery/release"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
)

// ErrConflict matches every Conflict, for errors.Is.
var ErrConflict = errors.New("the scan's state does not allow that")

// Conflict says why something cannot be done to a job now, and what can be done instead.
type Conflict string

func (c Conflict) Error() string { return string(c) }

// Is reports whether target is ErrConflict.
func (Conflict) Is(target error) bool { return target == ErrConflict }

const errRemoved = Conflict("its results have been removed; reanalyze it, or send the scan again")

// Case says what can be done to a job: each method returns nil or a Conflict.
type Case struct {
	lineage
	study []index.Job
}

// Case looks a job up.
func (s *Jobs) Case(ctx context.Context, jobID string) (Case, error) {
	study, err := s.Index.JobsBeside(ctx, jobID)
	if err == nil && len(study) == 0 {
		err = index.ErrNotFound
	}
	return Case{findLineage(study, jobID), study}, err
}

// Series lists the jobs of the job's series, oldest first.
func (c Case) Series() []index.Job {
	return slices.DeleteFunc(slices.Clone(c.study), func(j index.Job) bool { return j.SeriesID != c.job.SeriesID })
}

// latest is the patient's last job in the series, which has seen the most of it.
func (c Case) latest() index.Job {
	own := slices.DeleteFunc(c.Series(), func(j index.Job) bool { return !j.SamePatient(c.job) })
	return own[len(own)-1]
}

// CanRelease returns nil for a held job.
func (c Case) CanRelease() error {
	if c.job.State != index.Held {
		return Conflict("only a held scan can be released, and this one is not held; to send its results again, resend it")
	}
	return nil
}

// CanReanalyze returns nil for a finished job whose scan is still there.
func (c Case) CanReanalyze() error {
	switch last := c.latest(); {
	case last.State == index.Held:
		return Conflict("it is held; release or retract it")
	case last.State == index.Queued:
		return Conflict("it is waiting for its analysis already")
	case last.ScanRemoved:
		return Conflict("the scan has been removed; send it again")
	case isSigned(last) && last.Current():
		return Conflict("its report is signed, and no analysis replaces that; retract it first")
	case last.State == index.Skipped && last.Reconstruction == "":
		return Conflict("it is no scan that could be analysed")
	}
	return nil
}

// CanSign returns nil for a current report, signed or not.
func (c Case) CanSign() error {
	switch {
	case c.job.State != index.Analysed:
		return Conflict("it has no report to sign")
	case !c.job.Current():
		return Conflict("job " + c.job.Successor + " has replaced this report; open that one")
	case c.pending:
		return Conflict("a newer analysis of this scan is under way or held; wait for its report")
	case c.job.Removed:
		return errRemoved
	}
	return nil
}

// CanResend returns nil for current results.
func (c Case) CanResend() error {
	switch {
	case !c.job.Current():
		return Conflict("it has no current results")
	case c.job.Shadow:
		return Conflict("it was analysed in shadow mode; turn that off and reanalyze it")
	case c.job.Withheld:
		return Conflict("a signed report stands; sign this draft, or resend that report")
	case c.job.Removed:
		return errRemoved
	}
	return nil
}

// CanRetract returns nil for a job that is not retracted already.
func (c Case) CanRetract() error {
	if len(c.withdrawal()) == 0 {
		return Conflict("it is retracted already")
	}
	return nil
}

// change calls do if allowed returns nil for the job. No other job changes meanwhile.
func (s *Jobs) change(ctx context.Context, jobID string, allowed func(Case) error, do func(Case) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := s.Case(ctx, jobID)
	if err != nil {
		return err
	}
	if err := allowed(c); err != nil {
		return err
	}
	defer s.Changed()
	return do(c)
}

// Release queues a held job.
func (s *Jobs) Release(ctx context.Context, jobID string) error {
	return s.change(ctx, jobID, Case.CanRelease, func(Case) error { return s.Index.Release(ctx, jobID) })
}

// Reanalyze queues a new job for a job's scan, under the settings and the model of today.
func (s *Jobs) Reanalyze(ctx context.Context, jobID string) error {
	return s.change(ctx, jobID, Case.CanReanalyze, func(c Case) error {
		last := c.latest()
		contents, err := s.Contents(last)
		if err != nil {
			return err
		}
		job, _, err := s.Plan(ctx, contents)
		if err != nil {
			return err
		}
		job.ID, job.Created, job.Conflict, job.Shadow = job.NextID(c.Series()), index.Now(), last.Conflict,
			s.Settings().Shadowed(job.Sender)
		if err := s.Index.AddJob(ctx, job); err != nil {
			return err
		}
		s.logSettled(ctx, job, job)
		return nil
	})
}

// Contents returns the instances that a job was made from.
func (s *Jobs) Contents(job index.Job) (spool.Contents, error) {
	contents, err := spool.Read(s.Dir, job.SeriesID, job.LogSize)
	if errors.Is(err, os.ErrNotExist) || err == nil && contents.Key() != job.Key {
		err = Conflict("the scan has been removed or is damaged; send it again")
	}
	return contents, err
}

// Resend owes a job's results again to a destination, or with "" to each, as far as they may go there.
func (s *Jobs) Resend(ctx context.Context, jobID, destination string) error {
	return s.change(ctx, jobID, Case.CanResend, func(Case) error {
		results, err := s.Index.JobResults(ctx, jobID)
		if err != nil {
			return err
		}
		var owed []index.Routed
		for _, o := range results {
			routed := release.Route(s.Settings(), o)
			routed.To = slices.DeleteFunc(routed.To, func(name string) bool { return destination != "" && name != destination })
			if len(routed.To) > 0 {
				owed = append(owed, routed)
			}
		}
		if owed == nil {
			return Conflict(cmp.Or(destination, "each destination") +
				" takes none of these results, or only once they are signed")
		}
		return s.Index.Owe(ctx, owed)
	})
}

// Sign commits what build writes into a folder as the signed revision of a job's report, and returns the new job's ID.
// The machine's results stay as they are.
func (s *Jobs) Sign(
	ctx context.Context, jobID, signer string, build func(dir string, r analyze.Request) (analyze.Outcome, error),
) (signedID string, err error) {
	err = s.change(ctx, jobID, Case.CanSign, func(c Case) error {
		job := c.job
		job.ID, job.Created, job.Reason = job.NextID(c.Series()), index.Now(), ""
		job.SignedBy, job.Original = signer, cmp.Or(job.Original, jobID)
		request, err := s.request(ctx, job, c.revision, c.current)
		if err != nil {
			return err
		}
		request.Seed = dicom.DeriveUID(request.Seed, "signed", job.ID)
		folder, err := os.MkdirTemp(s.Dir.Path(datadir.Work), "signed-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		outcome, err := build(folder, request)
		if err != nil {
			return err
		}
		verdict := index.Verdict{JobID: job.ID, State: index.Analysed, Revision: c.revision, Replaces: c.current}
		if err := s.addResults(job, &verdict, outcome, folder); err != nil {
			return err
		}
		if err := s.install(folder, job.ID); err != nil {
			return err
		}
		if err := s.Index.AddSigned(ctx, job, verdict); err != nil {
			return errors.Join(err, os.RemoveAll(s.Dir.Path(resultsFolder(job.ID))))
		}
		signedID = job.ID
		s.Log.Info("report signed", "job", job.ID, "original", job.Original, "revision", c.revision)
		return nil
	})
	return signedID, err
}

// Delete removes a series' log, results and rows. The caller must see that nothing is added to the series meanwhile.
func (s *Jobs) Delete(ctx context.Context, seriesID string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.Changed()
	jobs, err := s.Index.SeriesJobs(ctx, seriesID)
	if err != nil {
		return err
	}
	paths := []string{spool.File(seriesID)}
	for _, job := range jobs {
		// A crash may have left the folder of a signed revision that never reached the index.
		paths = append(paths, resultsFolder(job.ID), resultsFolder(job.NextID(jobs)))
	}
	return s.Index.DeleteScan(ctx, seriesID, func() error {
		for _, name := range paths {
			if err := os.RemoveAll(s.Dir.Path(name)); err != nil {
				return err
			}
		}
		return errors.Join(datadir.Sync(s.Dir.Path(datadir.Spool)), datadir.Sync(s.Dir.Path(datadir.Results)))
	})
}
