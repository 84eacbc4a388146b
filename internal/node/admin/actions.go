package admin

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"dentinel/internal/node/jobs"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/sr"
)

const maxReason = 1000 // characters

// ErrNoReason refuses a reason in which there is nothing to read.
var ErrNoReason = Fail(ErrInvalid, "the reason is blank; say why the results are retracted")

// act does something to a job, and audits it if it was done.
func (s *Scans) act(
	ctx context.Context, by Actor, id string, action Action, detail string, do func(index.Listed) error,
) error {
	asked := index.Now()
	job, err := s.find(ctx, id)
	if err != nil {
		return err
	}
	if err := do(job); err != nil {
		return err
	}
	s.node.record(ctx, by, index.Entry{
		Time: asked, Action: string(action), Scan: job.ScanID, Job: job.ID, Detail: detail,
	})
	return nil
}

// Complete ends a series' wait for more instances. Its report still says if it may be incomplete.
func (s *Scans) Complete(ctx context.Context, by Actor, id string) error {
	asked := index.Now()
	job, err := s.lookUp(ctx, id)
	if err != nil {
		return err
	}
	switch p, waiting := s.progress(job.ScanID); {
	case !waiting:
		return Fail(ErrConflict, "the scan is not waiting for more instances")
	case p.Feeds > 0:
		return errBeingFed
	}
	if err := s.node.Work.Complete(ctx, job.ScanID); err != nil {
		return Fail(ErrConflict, "%v", err)
	}
	s.node.record(ctx, by, index.Entry{Time: asked, Action: string(Complete), Scan: job.ScanID})
	return nil
}

var errBeingFed = Fail(ErrConflict, "its sender is still connected; try again when that has ended")

// Release lets a held job be analysed and delivered under the identity that it came with.
func (s *Scans) Release(ctx context.Context, by Actor, id string) error {
	return s.act(ctx, by, id, Release, "", func(job index.Listed) error { return s.node.Jobs.Release(ctx, job.ID) })
}

// Retry analyses a failed or refused scan again, and tries at once to deliver whatever is owed of any scan.
func (s *Scans) Retry(ctx context.Context, by Actor, id string) error {
	return s.act(ctx, by, id, Retry, "", func(job index.Listed) error {
		owing := job.Summary.Owing
		if owing {
			defer s.node.Server.Wake()
			if err := s.node.Index.MakeDue(ctx, job.ScanID); err != nil {
				return err
			}
		}
		switch {
		case retryable(job.Summary.Shown()):
			return s.node.Jobs.Reanalyze(ctx, job.ID)
		case !owing:
			return Fail(ErrConflict, "it has not failed, and nothing of it is owed; reanalyze or resend it instead")
		}
		return nil
	})
}

// Reanalyze makes a new revision with the model and the settings of today.
func (s *Scans) Reanalyze(ctx context.Context, by Actor, id string) error {
	return s.act(ctx, by, id, Reanalyze, "", func(job index.Listed) error { return s.node.Jobs.Reanalyze(ctx, job.ID) })
}

// Resend sends the stored results again to a destination, or with "" to each that may have them.
func (s *Scans) Resend(ctx context.Context, by Actor, id, destination string) error {
	if _, err := (&Peers{s.node}).destination(destination); destination != "" && err != nil {
		return err
	}
	defer s.node.Server.Wake()
	return s.act(ctx, by, id, Resend, destination, func(job index.Listed) error {
		if err := s.node.Jobs.Resend(ctx, job.ID, destination); err != nil {
			return err
		}
		return s.node.Index.MakeDue(ctx, job.ScanID)
	})
}

// Sign has draw write a signed revision, commits that as a new job, and delivers it.
func (s *Scans) Sign(ctx context.Context, by Actor, jobID string, draw jobs.Draw) (Job, error) {
	if by.Name == "" {
		return Job{}, Fail(ErrInvalid, "a signature needs a name")
	}
	var signed *lifecycle.Job
	err := s.act(ctx, by, jobID, Sign, "", func(job index.Listed) (err error) {
		signed, err = s.node.Jobs.Sign(ctx, job.ID, by.Name, draw)
		return err
	})
	if err != nil {
		return Job{}, err
	}
	return s.Job(context.WithoutCancel(ctx), signed.ID)
}

// Retract withdraws all revisions of a scan: it cancels what is queued, and owes a rejection note to each
// destination that may have results. A PACS need not heed the note, so it returns the copies to check by hand.
func (s *Scans) Retract(
	ctx context.Context, by Actor, id, reason string, wrongPatient bool,
) (copies []Copy, err error) {
	if reason != "" && !strings.ContainsFunc(reason, func(r rune) bool { return unicode.IsPrint(r) && r != ' ' }) {
		return nil, ErrNoReason
	}
	if reason = strings.TrimSpace(reason); utf8.RuneCountInString(reason) > maxReason {
		return nil, Fail(ErrInvalid, "the reason is too long; keep it to %d characters", maxReason)
	}
	code := sr.RejectedForQuality
	if wrongPatient {
		code = sr.RejectedForPatientSafety
	}
	var retracted *lifecycle.Job
	err = s.act(ctx, by, id, Retract, code.Meaning(), func(job index.Listed) error {
		retracted = job.Job
		return s.node.Jobs.Retract(ctx, job.ID, reason, code)
	})
	if err != nil {
		return nil, err
	}
	return s.copies(ctx, retracted, true)
}

// Delete removes a scan from the node, with all its jobs and results and the patient's details. What was delivered
// stays where it is. Without force, it refuses while a destination is owed some of it.
func (s *Scans) Delete(ctx context.Context, by Actor, id string, force bool) error {
	job, err := s.lookUp(ctx, id)
	if err != nil {
		return err
	}
	if settled, err := s.find(ctx, id); err != nil && !errors.Is(err, ErrConflict) {
		return err
	} else if settled.Summary.Owing && !force {
		return Fail(ErrConflict, "a destination is still owed some of it; wait for the delivery, or delete it by force")
	}
	ctx = context.WithoutCancel(ctx)
	err = s.node.Dir.WithSpare(func() error {
		s.node.Removals.Lock()
		defer s.node.Removals.Unlock()
		err := s.node.Spool.Discard(job.ScanID, func() error {
			if err := s.node.Index.RememberPatient(ctx, job.Job); err != nil {
				return err
			}
			if err := s.node.Index.DropUpdate(ctx, job.ScanID); err != nil {
				return err
			}
			return s.node.Jobs.Delete(ctx, job.ScanID)
		})
		if err == nil {
			s.node.record(ctx, by, index.Entry{
				Action: string(Delete), Scan: job.ScanID, Job: job.ID, Subject: index.SubjectOf(job.Job),
			})
		}
		return err
	})
	if errors.Is(err, spool.ErrBeingFed) {
		return errBeingFed
	} else if err != nil {
		return err
	}
	s.node.Jobs.AwaitDrawing()
	if err := s.node.Work.Purge(ctx, job.ScanID); err != nil {
		return Fail(ErrUnreachable, "the scan is deleted, but a copy on NATS or at a worker stays for now (%v)", err)
	}
	return nil
}
