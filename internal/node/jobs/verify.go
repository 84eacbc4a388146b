package jobs

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/spool"
)

// Verify returns datadir.ErrDamaged unless some files of a job, or with no names all, are as they were committed.
func (s *Jobs) Verify(ctx context.Context, jobID string, names ...string) error {
	if err := s.Dir.VerifyResults(jobID, names...); err != nil {
		return err
	}
	// The index also has the rejection notes, which came later, and the true checksums of an upgraded folder's objects.
	objects, err := s.Index.JobResults(ctx, jobID)
	for _, o := range objects {
		if len(names) == 0 || slices.Contains(names, filepath.Base(o.File)) {
			if err := s.Dir.Verify(datadir.Extent(o.Extent)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return err
}

// Damaged reads all that is settled, and lists the scans of which a file is missing or damaged. Nothing may be removed
// meanwhile.
func (s *Jobs) Damaged(ctx context.Context) (scanIDs []string, err error) {
	jobs, err := s.Index.StoredJobs(ctx)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		var fault error
		if job.Results {
			fault = s.Verify(ctx, job.JobID)
		}
		if job.LogSize > 0 && fault == nil {
			fault = spool.Verify(ctx, s.Dir, job.ScanID, job.LogSize, job.Key)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if fault != nil && !slices.Contains(scanIDs, job.ScanID) {
			s.Log.Error("a stored file cannot be trusted; check the disk", "series", job.ScanID, "error", fault)
			scanIDs = append(scanIDs, job.ScanID)
		}
	}
	return scanIDs, nil
}
