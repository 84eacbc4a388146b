package review

import (
	"context"
	"errors"

	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/results/analyze"
	"dentinel/sr"
)

// draw has a child process answer a request whose Reissue has a record and its report. The revision is a draft unless
// the history is signed.
func (s *Service) draw(
	ctx context.Context, from jobReview, h history, dir string, request analyze.Request,
) (outcome analyze.Outcome, err error) {
	if request.Reissue.From, err = s.node.Scans.Folder(ctx, from.job.ID, analyze.ReissueFiles...); err != nil {
		return outcome, err
	}
	if h.Signed != nil {
		c := replay(from.machine, h.Steps)
		request.Time, request.Reissue.Relabeling, request.Reissue.KeyImages = h.Signed.Time, c.relabeling(), c.keyImages()
		request.Reissue.Signature = &sr.Signature{
			Name: h.Signed.By.name(), Organization: s.node.Node.Settings().Results.Institution,
		}
		err := errors.Join(analyze.WriteJSON(dir, MachineFile, from.machine), analyze.WriteJSON(dir, ReviewFile, h))
		if err != nil {
			return outcome, err
		}
	}
	return s.node.Node.Work.Draw(ctx, dir, request)
}

// CorrectIdentity reissues a scan's reports under another identity, and retracts the old ones. A signed report keeps
// its content, its signer and its time, and edits that are not signed carry over. It returns the last of the new jobs.
func (s *Service) CorrectIdentity(
	ctx context.Context, by admin.Actor, id string, right identity.Identity,
) (admin.Job, error) {
	job, err := s.node.Scans.Job(ctx, id)
	if err != nil {
		return job, err
	}
	lock := s.lockOf(job)
	lock.Lock()
	defer lock.Unlock()
	reissued, err := s.node.Scans.CorrectIdentity(ctx, by, id, right,
		func(from, dir string, request analyze.Request) (analyze.Outcome, error) {
			r, err := s.load(ctx, from)
			if err != nil {
				return analyze.Outcome{}, err
			}
			request.Reissue = new(analyze.Reissue)
			if err := errors.Join(analyze.ReadJSON(r.folder, analyze.EvidenceFile, &request.Reissue.Record),
				analyze.ReadJSON(r.folder, analyze.PublishedFile, &request.Reissue.Report)); err != nil {
				return analyze.Outcome{}, err
			}
			return s.draw(ctx, r, r.signed, dir, request)
		})
	if err != nil {
		return admin.Job{}, err
	}
	for _, job = range reissued {
		if err := s.carryOver(context.WithoutCancel(ctx), job); err != nil {
			s.node.Node.Log.Warn("a report is reissued, but its edits have not carried over", "job", job.ID, "error", err)
		}
	}
	return job, nil
}

// carryOver gives a reissued job the unsigned edits of the one that it repeats, and a tally if it is signed.
func (s *Service) carryOver(ctx context.Context, job admin.Job) error {
	_, edits, err := s.node.Node.Index.Review(ctx, job.Reissues)
	if edits != nil {
		err = s.node.Node.Index.SaveReview(ctx, job.ID, job.Revision*versionsPerRevision+1, edits)
	}
	if err == nil && job.SignedBy != "" {
		_, err = s.tally(ctx, job.ID)
	}
	return err
}
