// Package spool stores incoming instances: one append-only log for each series, and one sync for each instance.
// It also knows which series are still being fed, and since when the others have been quiet.
package spool

import (
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"dentinel/internal/node/store/datadir"
)

const logSuffix = ".log"

// ErrBeingFed means that an association or an import is still adding to a series.
var ErrBeingFed = errors.New("the series is still being sent; try again when its sender has finished")

// Spool is safe for concurrent use.
type Spool struct {
	dir     *datadir.Dir
	sync    func(path string) error
	changed chan struct{}

	settling sync.Mutex // keeps a removal and the recording of a job apart

	mu     sync.Mutex
	active map[string]*series // being fed, or not yet settled
}

// Open resumes each series whose log has grown beyond the size at which it was settled.
// Their quiet time starts anew, because no sender could go on while the node was down.
func Open(dir *datadir.Dir, settledSize func(id string) (int64, error)) (*Spool, error) {
	s := &Spool{dir: dir, sync: datadir.Sync, changed: make(chan struct{}, 1), active: map[string]*series{}}
	ids, err := s.IDs()
	if err != nil {
		return nil, err
	}
	now := time.Now()
	for _, id := range ids {
		info, err := os.Stat(dir.Path(File(id)))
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
	s.signal()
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
	s.signal()
}

func (s *Spool) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Changed signals that Idle may have a new answer.
func (s *Spool) Changed() <-chan struct{} { return s.changed }

// IDs lists every series that has a log, settled or not.
func (s *Spool) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(s.dir.Path(datadir.Spool))
	for _, entry := range entries {
		if id, isLog := strings.CutSuffix(entry.Name(), logSuffix); isLog {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Remove deletes the log of a settled series if forget agrees. A feed that comes meanwhile waits, and starts a new log.
func (s *Spool) Remove(id string, forget func() (bool, error)) (removed bool, err error) {
	removed, err = s.remove(id, false, forget)
	if errors.Is(err, ErrBeingFed) {
		return false, nil
	}
	return removed, err
}

// Discard is Remove for any series that is not being fed.
func (s *Spool) Discard(id string, forget func() error) error {
	_, err := s.remove(id, true, func() (bool, error) { return true, forget() })
	return err
}

func (s *Spool) remove(id string, evenUnsettled bool, forget func() (bool, error)) (bool, error) {
	s.settling.Lock()
	defer s.settling.Unlock()
	doomed := &series{id: id, spool: s, feeds: 1}
	doomed.mu.Lock()
	defer doomed.mu.Unlock()
	s.mu.Lock()
	unsettled := s.active[id]
	if unsettled != nil && (unsettled.feeds > 0 || !evenUnsettled) {
		s.mu.Unlock()
		return false, ErrBeingFed
	}
	s.active[id] = doomed
	s.mu.Unlock()
	defer s.leave([]*series{doomed})
	if forgotten, err := forget(); err != nil || !forgotten {
		return false, err
	}
	if err := os.RemoveAll(s.dir.Path(File(id))); err != nil {
		return false, err
	}
	return true, s.sync(s.dir.Path(datadir.Spool))
}
