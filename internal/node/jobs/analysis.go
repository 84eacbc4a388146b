package jobs

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/llm"
	"dentinel/pipeline/evidence"
	"dentinel/sr"
)

// Due lists the next job of the studies that have waited longest. A study's
// jobs run in turn, because each must know which results it replaces.
func (s *Jobs) Due(ctx context.Context, limit int) (due []lifecycle.Job, err error) {
	queued, err := s.Index.QueuedJobs(ctx, limit)
	if err != nil {
		return nil, err
	}
	for _, job := range queued {
		ofItsStudy := func(other lifecycle.Job) bool { return other.StudyUID == job.StudyUID }
		if len(due) == limit || slices.ContainsFunc(due, ofItsStudy) {
			continue
		}
		if c, ok, err := s.queued(ctx, job.ID); err != nil {
			return nil, err
		} else if ok {
			due = append(due, *c.Next())
		}
	}
	return due, nil
}

// queued returns a job's case, unless the job has ended or gone.
func (s *Jobs) queued(ctx context.Context, jobID string) (c lifecycle.Case, ok bool, err error) {
	scope, err := s.Index.ScopeOf(ctx, jobID)
	if errors.Is(err, index.ErrNotFound) {
		return c, false, nil
	} else if err != nil {
		return c, false, err
	}
	f, err := s.look(ctx, scope)
	if err != nil {
		return c, false, err
	}
	c, found := f.Case(jobID)
	return c, found && c.Subject().State == lifecycle.Queued, nil
}

// Begin returns the request for a job, or nil if there is nothing to analyse. It does not check the scan's bytes.
func (s *Jobs) Begin(ctx context.Context, jobID string) (*analyze.Request, error) {
	c, ok, err := s.queued(ctx, jobID)
	if !ok {
		return nil, err
	}
	if reason := c.Needless(); reason != "" {
		return nil, s.finish(ctx, jobID, ending{state: lifecycle.Skipped, reason: reason})
	}
	request, err := s.analysis(ctx, c)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.finish(ctx, jobID, ending{state: lifecycle.Failed, reason: "the scan is gone from the data folder"})
	}
	return request, err
}

func (s *Jobs) analysis(ctx context.Context, c lifecycle.Case) (*analyze.Request, error) {
	contents, err := spool.Read(s.Dir, c.Subject().ScanID, c.Subject().LogSize)
	if err != nil {
		return nil, err
	}
	stray, err := s.Spool.Stray(ctx, contents)
	if err != nil {
		return nil, err
	}
	// With that slice the analysis refuses the series, as it refuses the same files in a folder.
	contents.Instances = append(contents.Instances, stray...)
	request, err := s.request(ctx, c)
	request.Instances = contents.Sources(s.Dir)
	return &request, err
}

// request uses nothing that a retry or a restart changes, so that the results' UIDs stay the same.
func (s *Jobs) request(ctx context.Context, c lifecycle.Case) (analyze.Request, error) {
	settings, job := s.Settings(), c.Subject()
	direction, axes := lifecycle.SplitDirection(job.Direction)
	request := analyze.Request{
		Version:            analyze.Version,
		Seed:               job.Key + job.ScanID + s.Dir.Epoch,
		Revision:           c.Revision(),
		Time:               time.UnixMilli(job.Created.UnixMilli()),
		PossiblyIncomplete: job.Incomplete,
		SliceDirection:     direction,
		Axes:               axes,
		Charset:            settings.Scanner(job.Sender).CharacterSet,
		Universal:          settings.Results.UniversalNumbers,
		FractionalSeg:      settings.Results.FractionalSeg,
		Runtime:            string(settings.Analysis.Runtime),
		Bundle:             string(settings.Analysis.Bundle),
		Provider:           settings.Analysis.Provider,
		Bank:               string(settings.Bank.Dir),
	}
	request.Sections = slices.ContainsFunc(settings.Destinations, func(d conf.Destination) bool {
		return slices.Contains(d.Send, string(sr.Sections))
	})
	logo, err := settings.Results.ReadLogo()
	if err != nil { // A report must not wait for it.
		s.Log.Warn("the report has no logo; check results.logo", "job", job.ID, "error", err)
	}
	request.Site = sr.Site{Name: settings.Results.Institution, Logo: logo}
	if job.Corrected {
		request.Identity = new(job.Identity())
	}
	if r := settings.Rewriter; r.URL != "" {
		request.Rewriter = llm.Config{URL: r.URL, Model: r.Model, APIKey: r.Key, Timeout: r.Timeout}
	}
	for _, label := range settings.Analysis.Assert {
		request.Assert = append(request.Assert, evidence.Label(label))
	}
	for _, old := range c.Predecessors() {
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
