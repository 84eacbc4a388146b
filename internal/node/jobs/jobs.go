// Package jobs is the data folder's side of an analysis: which job is next, what it
// is given, which results it replaces, and the one commit of its own.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"dentinel/conf"
	"dentinel/internal/analyze"
	"dentinel/internal/node/datadir"
	"dentinel/internal/node/index"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/spool"
	"dentinel/pipeline/evidence"
)

// Jobs implements worker.Jobs.
type Jobs struct {
	Settings *conf.Settings
	Dir      *datadir.Dir
	Index    *index.Index
	Log      *slog.Logger
	Finished func() // called when there may be new results

	committing sync.Mutex
}

// Due lists the next job of the studies that have waited longest. A study's jobs
// share a slot and so run in turn, because each must know which results it replaces.
func (s *Jobs) Due(ctx context.Context) ([]queue.Item, error) {
	queued, err := s.Index.QueuedJobs(ctx, 16*s.Settings.Analysis.Workers)
	if err != nil {
		return nil, err
	}
	var items []queue.Item
	for _, job := range queued {
		if slices.ContainsFunc(items, func(item queue.Item) bool { return item.Slot == job.StudyUID }) {
			continue
		}
		l, _, err := s.trace(ctx, job.ID)
		if err != nil {
			return nil, err
		}
		if l.better != nil {
			job = *l.better
		}
		items = append(items, queue.Item{Slot: job.StudyUID, Ref: job.ID})
	}
	return items, nil
}

func (s *Jobs) trace(ctx context.Context, jobID string) (lineage, bool, error) {
	study, err := s.Index.JobsBeside(ctx, jobID)
	l, queued := trace(study, jobID)
	return l, queued, err
}

// Begin returns the request for a job, or nil if there is nothing to analyse.
func (s *Jobs) Begin(ctx context.Context, jobID string) (*analyze.Request, error) {
	l, queued, err := s.trace(ctx, jobID)
	if err != nil || !queued {
		return nil, err
	}
	if rival, ok := l.rival(); ok && !beats(l.job, rival) {
		reason := "job " + rival.ID + " reported on a reconstruction of this acquisition that is at least as good"
		return nil, s.finish(ctx, index.Verdict{JobID: jobID, State: index.Skipped, Reason: reason})
	}
	contents, err := spool.Read(s.Dir, l.job.SeriesID, l.job.LogSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.finish(ctx, index.Verdict{JobID: jobID, State: index.Failed, Reason: "the scan is gone from the data folder"})
	} else if err != nil {
		return nil, err
	}
	request, err := s.request(ctx, l, contents)
	if err != nil {
		return nil, err
	}
	if err := s.verify(l.job, contents); err != nil {
		s.Log.Error("a stored scan cannot be trusted; check the disk", "job", jobID, "error", err)
		return nil, s.giveUp(ctx, jobID, *request, "the stored copy of the scan is damaged")
	}
	return request, nil
}

func (s *Jobs) verify(job index.Job, contents spool.Contents) error {
	if contents.Key() != job.Key {
		return fmt.Errorf("%w in %s", datadir.ErrDamaged, spool.File(job.SeriesID))
	}
	for _, instance := range contents.Instances {
		if err := s.Dir.Verify(instance.Extent); err != nil {
			return err
		}
	}
	return nil
}

// request depends on nothing that a retry or a restart changes, so that the results' UIDs stay the same.
func (s *Jobs) request(ctx context.Context, l lineage, contents spool.Contents) (*analyze.Request, error) {
	request := &analyze.Request{
		Version:            analyze.Version,
		Instances:          contents.Sources(s.Dir),
		Seed:               l.job.Key,
		Revision:           l.revision,
		Time:               l.job.Created,
		PossiblyIncomplete: l.job.Incomplete,
		SliceDirection:     l.job.Direction,
		Charset:            s.Settings.Scanner(l.job.Sender).CharacterSet,
		Universal:          s.Settings.Results.UniversalNumbers,
		Runtime:            string(s.Settings.Analysis.Runtime),
		Bundle:             string(s.Settings.Analysis.Bundle),
		Provider:           s.Settings.Analysis.Provider,
	}
	for _, label := range s.Settings.Analysis.Assert {
		request.Assert = append(request.Assert, evidence.Label(label))
	}
	for _, old := range l.replaces {
		results, err := s.Index.JobResults(ctx, old.ID)
		if err != nil {
			return nil, err
		}
		for _, o := range results {
			request.Predecessors = append(request.Predecessors, analyze.Object{
				Kind: o.Kind, File: filepath.Base(o.File), SOPClassUID: o.ClassUID, SOPInstanceUID: o.UID, SeriesInstanceUID: o.SeriesUID,
			})
		}
	}
	return request, nil
}

// finish takes it calmly if the job was superseded meanwhile.
func (s *Jobs) finish(ctx context.Context, v index.Verdict) error {
	if err := s.Index.Finish(ctx, v); errors.Is(err, index.ErrFinished) {
		return nil
	} else if err != nil {
		return err
	}
	level := slog.LevelInfo
	if v.State == index.Failed || v.State == index.Refused {
		level = slog.LevelWarn
	}
	s.Log.Log(ctx, level, "job finished", "job", v.JobID, "state", v.State, "revision", v.Revision, "objects", len(v.Results), "reason", v.Reason)
	s.Finished()
	return nil
}
