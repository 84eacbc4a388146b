package jobs

import (
	"context"
	"errors"
	"os"
	"slices"

	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/sr"
)

// Release queues a held job.
func (s *Jobs) Release(ctx context.Context, jobID string) error {
	return s.act(ctx, jobID, lifecycle.Case.Release)
}

// Confirm records that a scan's identity is right.
func (s *Jobs) Confirm(ctx context.Context, jobID string) error {
	return s.act(ctx, jobID, lifecycle.Case.Confirm)
}

// Offer puts an identity for a job's scan before an administrator.
func (s *Jobs) Offer(ctx context.Context, jobID string, offered identity.Identity) error {
	return s.act(ctx, jobID, func(c lifecycle.Case) error { return c.Offer(offered) })
}

// Resend owes a job's results again to a destination, or with "" to each, as far as they may go there.
func (s *Jobs) Resend(ctx context.Context, jobID, destination string) error {
	return s.act(ctx, jobID, func(c lifecycle.Case) error { return c.Resend(destination) })
}

// Skip gives up on the message to a RIS that an object of a job's scan stands for.
func (s *Jobs) Skip(ctx context.Context, jobID, ris, uid string) error {
	return s.act(ctx, jobID, func(c lifecycle.Case) error { return c.Skip(ris, uid) })
}

// Retract withdraws a job with its family. Each destination that may have some of their results is owed a rejection
// note for those.
func (s *Jobs) Retract(ctx context.Context, jobID, reason string, code sr.Rejection) error {
	err := s.act(ctx, jobID, func(c lifecycle.Case) error { return c.Retract(reason, code) })
	if err == nil { // The reason is a person's text, and may name the patient.
		s.Log.Warn("job retracted", "job", jobID)
	}
	return err
}

// Reanalyze adds a job for a job's scan, under the settings and the model of today.
func (s *Jobs) Reanalyze(ctx context.Context, jobID string) error {
	c, err := s.Case(ctx, jobID)
	if err != nil {
		return err
	}
	if err := c.CanReanalyze(); err != nil {
		return err
	}
	last := c.Latest()
	contents, err := spool.Read(s.Dir, last.ScanID, last.LogSize)
	if errors.Is(err, os.ErrNotExist) || err == nil && contents.Key() != last.Key {
		return lifecycle.Refusal("the scan has been removed or is damaged; send it again")
	} else if err != nil {
		return err
	}
	planned, _, err := s.Plan(ctx, contents)
	if err != nil {
		return err
	}
	var added *lifecycle.Job
	err = s.act(ctx, jobID, func(c lifecycle.Case) (err error) {
		if c.Latest().ID != last.ID {
			return errChanged
		}
		added, err = c.Reanalyze(planned)
		return err
	})
	if err == nil {
		s.logAdded(added)
	}
	return err
}

const errChanged = lifecycle.Refusal("the scan has just changed; look at it again, then repeat what still applies")

// Delete removes a scan's log, results and rows. The caller must see that nothing is added to the scan meanwhile.
//
// The files go first, which makes room for the change of the index. After a crash half-way the scan is still listed,
// and can be deleted again.
func (s *Jobs) Delete(ctx context.Context, scanID string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	study, err := s.Index.StudyOf(ctx, scanID)
	if errors.Is(err, index.ErrNotFound) { // It is not settled yet.
		return nil
	} else if err != nil {
		return err
	}
	orphans, err := s.orphans(ctx)
	if err != nil {
		return err
	}
	err = s.commit(ctx, index.Scope{StudyUID: study}, func(f *lifecycle.Facts) error {
		paths := append(orphans, spool.File(scanID))
		for _, job := range f.JobsOf(scanID) {
			paths = append(paths, resultsFolder(job.ID))
		}
		for _, name := range paths {
			if err := os.RemoveAll(s.Dir.Path(name)); err != nil {
				return err
			}
		}
		f.Delete(scanID)
		return errors.Join(datadir.Sync(s.Dir.Path(datadir.Spool)), datadir.Sync(s.Dir.Path(datadir.Results)))
	})
	if err != nil {
		return err
	}
	return s.Index.Scrub(ctx)
}

// orphans lists the folders of revisions that a crash kept from reaching the index. They may be anybody's. It needs the
// lock.
func (s *Jobs) orphans(ctx context.Context) (folders []string, err error) {
	ids, err := s.Index.JobIDs(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	entries, err := os.ReadDir(s.Dir.Path(datadir.Results))
	for _, entry := range entries {
		_, known := slices.BinarySearch(ids, entry.Name())
		if _, err := os.Stat(s.Dir.Path(resultsFolder(entry.Name()), datadir.Checksums)); !known && err == nil {
			folders = append(folders, resultsFolder(entry.Name()))
		}
	}
	return folders, err
}
