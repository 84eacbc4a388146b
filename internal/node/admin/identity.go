package admin

import (
	"context"

	"dentinel/internal/identity"
	"dentinel/internal/node/jobs"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

// ConfirmIdentity records that a scan is its patient's, whatever a copy of it says.
func (s *Scans) ConfirmIdentity(ctx context.Context, by Actor, id string) error {
	return s.act(ctx, by, id, ConfirmIdentity, "", func(job index.Listed) error {
		return s.node.Jobs.Confirm(ctx, job.ID)
	})
}

// CorrectIdentity has draw write a scan's reports anew under an identity, commits them as new jobs, and retracts the
// old ones. The new jobs belong to another scan if the identity is another patient's.
func (s *Scans) CorrectIdentity(
	ctx context.Context, by Actor, id string, right identity.Identity, draw jobs.Draw,
) (reissued []Job, err error) {
	var added []*lifecycle.Job
	err = s.act(ctx, by, id, CorrectIdentity, "", func(job index.Listed) error {
		right = right.Tidy()
		if err := right.Check(job.Identity().Tidy()); err != nil {
			return Fail(ErrInvalid, "%v", err)
		}
		scanID, err := s.node.Spool.ScanID(ctx, spool.UIDs{Study: job.StudyUID, Series: job.SeriesUID}, right)
		if err != nil {
			return err
		}
		if s.node.Spool.Has(scanID) || s.node.Spool.Has(job.ScanID) {
			return Fail(ErrConflict, "a copy of the scan is still being received; try again when that has ended")
		}
		if added, err = s.node.Jobs.Correct(ctx, job.ID, scanID, right, draw); err == nil && scanID != job.ScanID {
			s.node.record(ctx, by, index.Entry{
				Action: string(CorrectIdentity), Scan: scanID, Job: added[0].ID, Detail: "from scan " + job.ScanID,
			})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, job := range added {
		shown, err := s.Job(context.WithoutCancel(ctx), job.ID)
		if err != nil {
			return nil, err
		}
		reissued = append(reissued, shown)
	}
	return reissued, nil
}
