// Package jobs carries out the rules of package lifecycle on the data folder. It makes a job of a complete series, says
// which job is next, commits its results once, does what people ask, and removes what has expired.
package jobs

import (
	"context"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/metrics"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

// Jobs is safe for concurrent use.
type Jobs struct {
	Settings func() *conf.Settings
	Dir      *datadir.Dir
	Index    *index.Index
	Spool    *spool.Spool
	Audit    *audit.Trail
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	Started  time.Time // when the node started
	Changed  func()    // called when there may be something new to analyse or to deliver

	mu         sync.Mutex // held while facts or rules change, and never while anything is drawn
	rules      lifecycle.Rules
	reconciled atomic.Pointer[conf.Settings] // from which the rules came
	drawing    sync.RWMutex                  // held for reading while a report is drawn in a scratch folder
	exporting  sync.Mutex
}

// Case returns a job among the facts of its study and of some further scans, without the objects. Nothing that is done
// to it is stored.
func (s *Jobs) Case(ctx context.Context, jobID string, scans ...string) (lifecycle.Case, error) {
	study, err := s.Index.StudyOf(ctx, jobID)
	if err != nil {
		return lifecycle.Case{}, err
	}
	f, err := s.look(ctx, index.Scope{StudyUID: study, Scans: scans})
	if err != nil {
		return lifecycle.Case{}, err
	}
	return caseOf(f, jobID)
}

func (s *Jobs) look(ctx context.Context, scope index.Scope) (*lifecycle.Facts, error) {
	f, err := s.Index.Facts(ctx, scope)
	if err == nil {
		f.Rules = f.Rules.With(s.Settings())
	}
	return f, err
}

func caseOf(f *lifecycle.Facts, jobID string) (lifecycle.Case, error) {
	c, found := f.Case(jobID)
	if !found {
		return c, index.ErrNotFound
	}
	return c, nil
}

// act is change for a job's case.
func (s *Jobs) act(ctx context.Context, jobID string, do func(lifecycle.Case) error, scans ...string) error {
	study, err := s.Index.StudyOf(ctx, jobID)
	if err != nil {
		return err
	}
	return s.actIn(ctx, index.Scope{StudyUID: study, Scans: scans}, jobID, do)
}

// record is act for a step of the job's analysis, which needs little of its study.
func (s *Jobs) record(ctx context.Context, jobID string, do func(lifecycle.Case) error) error {
	scope, err := s.Index.ScopeOf(ctx, jobID)
	if err != nil {
		return err
	}
	return s.actIn(ctx, scope, jobID, do)
}

func (s *Jobs) actIn(ctx context.Context, scope index.Scope, jobID string, do func(lifecycle.Case) error) error {
	return s.change(ctx, scope, func(f *lifecycle.Facts) error {
		c, err := caseOf(f, jobID)
		if err != nil {
			return err
		}
		return do(c)
	})
}

// change stores what do makes of some facts, with all that follows from it under the settings in force.
func (s *Jobs) change(ctx context.Context, scope index.Scope, do func(*lifecycle.Facts) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.applySettings(ctx); err != nil {
		return err
	}
	return s.commit(ctx, scope, do)
}

// commit needs the lock.
func (s *Jobs) commit(ctx context.Context, scope index.Scope, do func(*lifecycle.Facts) error) error {
	defer s.Changed()
	return s.Index.Change(ctx, scope, func(f *lifecycle.Facts) error {
		f.Rules = s.rules
		if err := do(f); err != nil {
			return err
		}
		f.Reconcile()
		return s.makeNotes(f)
	})
}

// Reconcile returns the settings in force, once the index has what is owed under them.
func (s *Jobs) Reconcile(ctx context.Context) (*conf.Settings, error) {
	if settings := s.Settings(); settings == s.reconciled.Load() {
		return settings, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.applySettings(ctx)
	return s.reconciled.Load(), err
}

// applySettings stores the rules last, so that it is done again after a crash. It needs the lock.
func (s *Jobs) applySettings(ctx context.Context) error {
	settings := s.Settings()
	if settings == s.reconciled.Load() {
		return nil
	}
	stored, err := s.Index.Rules(ctx)
	if err != nil {
		return err
	}
	if s.rules = stored.With(settings); !reflect.DeepEqual(s.rules, stored) {
		if err := s.commitEverywhere(ctx, func(*lifecycle.Facts) {}); err != nil {
			return err
		}
	}
	s.reconciled.Store(settings)
	return nil
}

// commitEverywhere changes each study that the rules bear on, and then stores the rules. It needs the lock.
func (s *Jobs) commitEverywhere(ctx context.Context, do func(*lifecycle.Facts)) error {
	var rejecting []string
	for _, d := range s.rules.Destinations {
		if d.RejectReplaced {
			rejecting = append(rejecting, d.Name)
		}
	}
	studies, err := s.Index.OpenStudies(ctx, rejecting)
	if err != nil {
		return err
	}
	for _, uid := range studies {
		err := s.commit(ctx, index.Scope{StudyUID: uid}, func(f *lifecycle.Facts) error {
			do(f)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return s.Index.SaveRules(ctx, s.rules)
}

// Abandon cancels what a removed destination is owed, and ends its claim to later revisions.
func (s *Jobs) Abandon(ctx context.Context, destination string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.applySettings(ctx); err != nil {
		return err
	}
	s.rules = s.rules.Without(destination)
	defer s.reconciled.Store(nil) // The rules are read again, in case this fails or the destination has just come back.
	return s.commitEverywhere(ctx, func(f *lifecycle.Facts) { f.Abandon(destination) })
}
