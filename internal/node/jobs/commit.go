package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

	"dentinel/internal/dicom"
	"dentinel/internal/dicom/query"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/results/analyze"
)

// maxTries is how often an analysis may crash. A stop or a kill of the node is not counted.
const maxTries = 3

// An ending is how a job's analysis came out.
type ending struct {
	state    lifecycle.State
	reason   string
	revision int // for which the results were made
	results  []lifecycle.Object
	folder   string
}

// Commit makes the results in a folder the job's own, unless it has some already or has been superseded.
func (s *Jobs) Commit(
	ctx context.Context, jobID string, request analyze.Request, outcome analyze.Outcome, folder string,
) error {
	results, err := describeAll(jobID, outcome, folder)
	if err != nil {
		return s.finish(ctx, jobID, ending{state: lifecycle.Failed, reason: err.Error()})
	}
	if err := s.Dir.Seal(folder); err != nil {
		return err
	}
	return s.finish(ctx, jobID, ending{lifecycle.State(outcome.State), outcome.Reason, request.Revision, results, folder})
}

var errOvertaken = errors.New("the job has ended, or other results have overtaken these")

// finish ends a job, unless it was superseded, retracted or deleted meanwhile. One whose results were overtaken is
// still due, and runs again as their successor. The folder is moved first and the index written second, and only what
// the index names is ever sent.
func (s *Jobs) finish(ctx context.Context, jobID string, e ending) error {
	var job *lifecycle.Job
	err := s.record(ctx, jobID, func(c lifecycle.Case) error {
		if job = c.Subject(); job.State != lifecycle.Queued || e.revision != 0 && e.revision != c.Revision() {
			return errOvertaken
		}
		if c.Finish(e.state, e.reason, e.results) {
			return s.install(e.folder, jobID)
		}
		e.results = nil
		return nil
	})
	if errors.Is(err, errOvertaken) || errors.Is(err, index.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	level := slog.LevelInfo
	if job.State == lifecycle.Failed || job.State == lifecycle.Refused {
		level = slog.LevelWarn
	}
	s.Metrics.Job(string(job.State))
	s.Log.Log(ctx, level, "job finished", "job", jobID, "state", job.State, "revision", job.Revision,
		"objects", len(e.results), "reason", job.Reason)
	return nil
}

func (s *Jobs) install(folder, jobID string) error {
	if err := os.RemoveAll(s.Dir.Path(resultsFolder(jobID))); err != nil { // left by a crash before the index was written
		return err
	}
	return s.Dir.Install(folder, resultsFolder(jobID))
}

func resultsFolder(jobID string) string { return filepath.Join(datadir.Results, jobID) }

func describeAll(jobID string, outcome analyze.Outcome, folder string) (results []lifecycle.Object, err error) {
	for _, made := range outcome.Objects {
		result, err := describe(jobID, made, folder)
		if err != nil {
			return nil, fmt.Errorf("a result is unreadable: %w", err)
		}
		results = append(results, result)
	}
	return results, nil
}

func describe(jobID string, made analyze.Object, folder string) (r lifecycle.Object, err error) {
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
	return lifecycle.Object{
		Kind: made.Kind, UID: made.SOPInstanceUID, ClassUID: made.SOPClassUID, SeriesUID: made.SeriesInstanceUID,
		Attributes: query.Index(header.Dataset),
		Extent:     lifecycle.Extent{File: filepath.Join(resultsFolder(jobID), made.File), Size: size, CRC: sum.Sum32()},
	}, nil
}

// Fail counts a try that gave no outcome. After the last, or a final one, the job ends with a "Not analysed" report.
func (s *Jobs) Fail(ctx context.Context, jobID string, request analyze.Request, reason string, final bool) error {
	c, ok, err := s.queued(ctx, jobID)
	if !ok {
		return err
	}
	if final || c.Subject().Failures+1 >= maxTries {
		return s.giveUp(ctx, jobID, request, reason)
	}
	return errors.Join(fmt.Errorf("job %s will be tried again: %s", jobID, reason),
		s.record(ctx, jobID, func(c lifecycle.Case) error {
			c.Retry(reason)
			return nil
		}))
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
