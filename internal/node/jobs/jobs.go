// Package jobs keeps a scan's jobs in the data folder. It makes a job of a complete series, says which job is next,
// commits its results once, carries out what people do to it, and removes it when it expires.
package jobs

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/metrics"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/llm"
	"dentinel/pipeline/evidence"
)

// Jobs is safe for concurrent use.
type Jobs struct {
	Settings func() *conf.Settings
	Dir      *datadir.Dir
	Index    *index.Index
	Audit    *audit.Trail
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	Started  time.Time // when the node started
	Changed  func()    // called when there may be something new to analyse or to deliver

	mu sync.Mutex // held from looking at a study's jobs to changing them
}

// Due lists the next job of the studies that have waited longest. A study's
// jobs run in turn, because each must know which results it replaces.
func (s *Jobs) Due(ctx context.Context, limit int) ([]index.Job, error) {
	queued, err := s.Index.QueuedJobs(ctx, limit)
	if err != nil {
		return nil, err
	}
	var due []index.Job
	for _, job := range queued {
		if slices.ContainsFunc(due, func(other index.Job) bool { return other.StudyUID == job.StudyUID }) {
			continue
		}
		l, err := s.lineage(ctx, job.ID)
		if err != nil {
			return nil, err
		}
		if l.better != nil {
			job = *l.better
		}
		due = append(due, job)
	}
	return due, nil
}

func (s *Jobs) lineage(ctx context.Context, jobID string) (lineage, error) {
	study, err := s.Index.JobsBeside(ctx, jobID)
	return findLineage(study, jobID), err
}

// Begin returns the request for a job, or nil if there is nothing to analyse. It does not check the scan's bytes.
func (s *Jobs) Begin(ctx context.Context, jobID string) (*analyze.Request, error) {
	l, err := s.lineage(ctx, jobID)
	if err != nil || !l.queued() {
		return nil, err
	}
	if reason := l.skipReason(); reason != "" {
		return nil, s.finish(ctx, index.Verdict{JobID: jobID, State: index.Skipped, Reason: reason})
	}
	request, err := s.analysis(ctx, l)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.finish(ctx, index.Verdict{
			JobID: jobID, State: index.Failed, Reason: "the scan is gone from the data folder",
		})
	}
	return request, err
}

// analysis builds a job's request. It uses nothing that a retry or a restart changes, so that the results' UIDs stay
// the same.
func (s *Jobs) analysis(ctx context.Context, l lineage) (*analyze.Request, error) {
	contents, err := spool.Read(s.Dir, l.job.SeriesID, l.job.LogSize)
	if err != nil {
		return nil, err
	}
	request, err := s.request(ctx, l.job, l.revision, l.drafts())
	request.Instances = contents.Sources(s.Dir)
	return &request, err
}

func (s *Jobs) request(
	ctx context.Context, job index.Job, revision int, replaces []index.Job,
) (analyze.Request, error) {
	settings := s.Settings()
	request := analyze.Request{
		Version:            analyze.Version,
		Seed:               job.Key + s.Dir.Epoch,
		Revision:           revision,
		Time:               time.UnixMilli(job.Created.UnixMilli()),
		PossiblyIncomplete: job.Incomplete,
		SliceDirection:     job.Direction,
		Charset:            settings.Scanner(job.Sender).CharacterSet,
		Universal:          settings.Results.UniversalNumbers,
		Runtime:            string(settings.Analysis.Runtime),
		Bundle:             string(settings.Analysis.Bundle),
		Provider:           settings.Analysis.Provider,
		Bank:               string(settings.Bank.Dir),
	}
	if r := settings.Rewriter; r.URL != "" {
		request.Rewriter = llm.Config{URL: r.URL, Model: r.Model, APIKey: r.Key, Timeout: r.Timeout}
	}
	for _, label := range settings.Analysis.Assert {
		request.Assert = append(request.Assert, evidence.Label(label))
	}
	for _, old := range replaces {
		results, err := s.Index.JobResults(ctx, old.ID)
		if err != nil {
			return request, err
		}
		for _, o := range results {
			request.Predecessors = append(request.Predecessors, analyze.Object{
				Kind: o.Kind, File: filepath.Base(o.File), SOPClassUID: o.ClassUID, SOPInstanceUID: o.UID,
				SeriesInstanceUID: o.SeriesUID,
			})
		}
	}
	return request, nil
}

// finish ends a job. It is no error if the job was superseded or retracted meanwhile.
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
	s.Metrics.Job(string(v.State))
	s.Log.Log(ctx, level, "job finished", "job", v.JobID, "state", v.State, "revision", v.Revision,
		"objects", len(v.Results), "reason", v.Reason)
	s.Changed()
	return nil
}
