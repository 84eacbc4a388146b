// Package spool stores incoming instances: one append-only log for each series, and one sync for each instance.
// It also knows which series are still being fed, and since when the others have been quiet.
package spool

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"dentinel/internal/node/datadir"
)

const logSuffix = ".log"

// Spool is safe for concurrent use.
type Spool struct {
	dir     *datadir.Dir
	sync    func(path string) error
	changed chan struct{}

	mu     sync.Mutex
	active map[string]*series // being fed, or not yet settled
}

// Open resumes each series whose log has grown beyond the size at which it was settled.
// Their quiet time starts anew, because no sender could go on while the node was down.
func Open(dir *datadir.Dir, settledSize func(id string) (int64, error)) (*Spool, error) {
	s := &Spool{dir: dir, sync: datadir.Sync, changed: make(chan struct{}, 1), active: map[string]*series{}}
	entries, err := os.ReadDir(dir.Path(datadir.Spool))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	for _, entry := range entries {
		id, isLog := strings.CutSuffix(entry.Name(), logSuffix)
		if !isLog {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		if settled, err := settledSize(id); err != nil {
			return nil, err
		} else if settled != info.Size() {
			s.active[id] = &series{id: id, spool: s, idleSince: now}
		}
	}
	return s, nil
}

func (s *Spool) enter(id string) *series {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active[id] == nil {
		s.active[id] = &series{id: id, spool: s}
	}
	s.active[id].feeds++
	return s.active[id]
}

// leave gives all the series of a feed the same time, so that they fall due together.
func (s *Spool) leave(left []*series) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, series := range left {
		series.feeds--
		series.idleSince = now
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Remove deletes the log of a settled series if forget agrees. A feed that comes meanwhile waits, and starts a new log.
func (s *Spool) Remove(id string, forget func() (bool, error)) (removed bool, err error) {
	doomed := &series{id: id, spool: s, feeds: 1}
	doomed.mu.Lock()
	defer doomed.mu.Unlock()
	s.mu.Lock()
	_, unsettled := s.active[id]
	if !unsettled {
		s.active[id] = doomed
	}
	s.mu.Unlock()
	if unsettled {
		return false, nil
	}
	defer s.leave([]*series{doomed})
	if forgotten, err := forget(); err != nil || !forgotten {
		return false, err
	}
	return true, os.RemoveAll(s.dir.Path(File(id)))
}

// Changed signals that Idle may have a new answer.
func (s *Spool) Changed() <-chan struct{} { return s.changed }

// Unsettled returns the UIDs of the instances in each series that is not yet settled.
func (s *Spool) Unsettled() (map[string]bool, error) {
	s.mu.Lock()
	active := slices.Collect(maps.Values(s.active))
	s.mu.Unlock()
	uids := map[string]bool{}
	for _, series := range active {
		err := series.locked(func() error {
			for uid := range series.ledger.place {
				uids[uid] = true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return uids, nil
}

// Idle is a series that no open feed has touched, and that is not yet settled.
type Idle struct {
	ID     string
	Since  time.Time
	series *series
}

// Idle lists such series.
func (s *Spool) Idle() []Idle {
	s.mu.Lock()
	defer s.mu.Unlock()
	var idle []Idle
	for id, series := range s.active {
		if series.feeds == 0 {
			idle = append(idle, Idle{id, series.idleSince, series})
		}
	}
	return idle
}

// Contents reads the series.
func (i Idle) Contents() (c Contents, err error) {
	err = i.series.locked(func() error {
		c = i.series.ledger.contents(i.ID)
		return nil
	})
	return c, err
}

// Still reports whether no feed has come since the series was listed.
func (i Idle) Still() bool {
	i.series.spool.mu.Lock()
	defer i.series.spool.mu.Unlock()
	return i.undisturbed()
}

// Settle forgets the series until a feed comes again, unless one has come already.
func (i Idle) Settle() {
	s := i.series.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	if i.undisturbed() {
		delete(s.active, i.ID)
	}
}

func (i Idle) undisturbed() bool { return i.series.feeds == 0 && i.series.idleSince.Equal(i.Since) }
