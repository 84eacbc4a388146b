package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"dentinel/internal/dicom"
	"dentinel/internal/dicom/query"
	"dentinel/internal/node/delivery/release"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/results/analyze"
)

// maxTries is how often an analysis may crash. A stop or a kill of the node is not counted.
const maxTries = 3

var states = map[analyze.State]index.State{
	analyze.Analysed: index.Analysed, analyze.Refused: index.Refused, analyze.Skipped: index.Skipped,
	analyze.Failed: index.Failed,
}

// Commit makes the results in a folder the job's own, unless it has some already or has been superseded.
// The folder is moved first and the index written second, and only what the index names is ever sent.
func (s *Jobs) Commit(
	ctx context.Context, jobID string, request analyze.Request, outcome analyze.Outcome, folder string,
) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.lineage(ctx, jobID)
	if err != nil || !l.queued() || l.revision != request.Revision {
		return err // If other results overtook these, the job is still due, and runs again as their successor.
	}
	verdict := index.Verdict{JobID: jobID, State: states[outcome.State], Reason: outcome.Reason}
	if verdict.State == "" {
		return s.finish(ctx, index.Verdict{
			JobID: jobID, State: index.Failed, Reason: "the analysis ended in an unknown state",
		})
	}
	if len(outcome.Objects) == 0 || l.outranks(verdict.State) {
		return s.finish(ctx, verdict)
	}

	verdict.Revision, verdict.Replaces = l.revision, l.drafts()
	if l.signed() {
		verdict.Withheld, verdict.Reason = true,
			"a signed report stands, so this draft stays on the node unless it is signed too"
	}
	if err := s.addResults(l.job, &verdict, outcome, folder); err != nil {
		return s.finish(ctx, index.Verdict{JobID: jobID, State: index.Failed, Reason: err.Error()})
	}
	if err := s.install(folder, jobID); err != nil {
		return err
	}
	return s.finish(ctx, verdict)
}

// addResults adds an outcome's objects to a verdict, each with those who are to get it.
func (s *Jobs) addResults(job index.Job, v *index.Verdict, outcome analyze.Outcome, folder string) error {
	settings := s.Settings()
	v.Shadow = job.Shadow || settings.Shadowed(job.Sender)
	for _, made := range outcome.Objects {
		result, err := describe(job, made, folder)
		if err != nil {
			return fmt.Errorf("a result is unreadable: %w", err)
		}
		v.Results = append(v.Results, release.Route(settings, index.Standing{
			Object: result, State: v.State, Shadow: v.Shadow, Withheld: v.Withheld, Signed: isSigned(job),
		}))
	}
	return nil
}

func (s *Jobs) install(folder, jobID string) error {
	if err := os.RemoveAll(s.Dir.Path(resultsFolder(jobID))); err != nil { // left by a crash before the index was written
		return err
	}
	return s.Dir.Install(folder, resultsFolder(jobID))
}

func resultsFolder(jobID string) string { return filepath.Join(datadir.Results, jobID) }

func describe(job index.Job, made analyze.Object, folder string) (r index.Object, err error) {
	file, err := os.OpenInRoot(folder, made.File)
	if err != nil {
		return r, err
	}
	defer func() { _ = file.Close() }()
	sum := datadir.NewCRC()
	size, err := io.Copy(sum, file)
	if err != nil {
		return r, err
	}
	header, err := dicom.ReadHeader(io.NewSectionReader(file, 0, size))
	if err != nil {
		return r, err
	}
	return index.Object{
		SeriesID: job.SeriesID, JobID: job.ID, Kind: made.Kind, Sender: job.Sender,
		UID: made.SOPInstanceUID, ClassUID: made.SOPClassUID, SeriesUID: made.SeriesInstanceUID,
		Attributes: query.Index(header.Dataset),
		Extent:     datadir.Extent{File: filepath.Join(resultsFolder(job.ID), made.File), Size: size, CRC: sum.Sum32()},
	}, nil
}

// Fail counts a try that gave no outcome. After the last, or a final one, the job ends with a "Not analysed" report.
func (s *Jobs) Fail(ctx context.Context, jobID string, request analyze.Request, reason string, final bool) error {
	l, err := s.lineage(ctx, jobID)
	if err != nil || !l.queued() {
		return err
	}
	if final || l.job.Failures+1 >= maxTries {
		return s.giveUp(ctx, jobID, request, reason)
	}
	return errors.Join(fmt.Errorf("job %s will be tried again: %s", jobID, reason),
		s.Index.CountFailure(ctx, jobID, reason))
}

func (s *Jobs) giveUp(ctx context.Context, jobID string, request analyze.Request, reason string) error {
	folder, err := os.MkdirTemp(s.Dir.Path(datadir.Work), "job-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	var outcome analyze.Outcome
	err = retry.Recover(func() (err error) {
		outcome, err = analyze.NotAnalysed(ctx, folder, request, reason)
		return err
	})
	if ctx.Err() != nil || errors.Is(err, syscall.ENOSPC) {
		return err
	} else if err != nil {
		s.Log.Error(`cannot write a "Not analysed" report`, "job", jobID, "error", err)
		outcome = analyze.Outcome{State: analyze.Failed, Reason: reason}
	}
	return s.Commit(ctx, jobID, request, outcome, folder)
}
