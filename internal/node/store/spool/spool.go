// Package spool stores incoming instances: one append-only log for each scan, which is one series of one patient, and
// one sync for each instance.
// It also knows which series are still being fed, and since when the others have been quiet.
package spool

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
)

const logSuffix = ".log"

// ErrBeingFed means that an association or an import is still adding to a series.
var ErrBeingFed = errors.New("the series is still being sent; try again when its sender has finished")

// Settled tells of the scans that the index has.
type Settled interface {
	// SettledSize is how much of a scan's log has been settled.
	SettledSize(ctx context.Context, scanID string) (int64, error)
	// KnownScans lists those of a series.
	KnownScans(ctx context.Context, studyUID, seriesUID string) ([]lifecycle.Known, error)
}

// Spool is safe for concurrent use.
type Spool struct {
	dir     *datadir.Dir
	settled Settled
	sync    func(path string) error
	changed chan struct{}

	settling sync.Mutex // keeps a removal and the recording of a job apart
	naming   sync.Mutex // keeps two feeds from starting two logs for one scan

	mu           sync.Mutex
	active       map[string]*series // being fed, or not yet settled
	associations map[*Feed]bool     // that are open
}

// Open resumes each series whose log has grown beyond the size at which it was settled.
// Their quiet time starts anew, because no sender could go on while the node was down.
func Open(ctx context.Context, dir *datadir.Dir, settled Settled, settings *conf.Settings) (*Spool, error) {
	s := &Spool{
		dir: dir, settled: settled, sync: datadir.Sync, changed: make(chan struct{}, 1), active: map[string]*series{},
		associations: map[*Feed]bool{},
	}
	ids, err := IDs(dir)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	for _, id := range ids {
		info, err := os.Stat(dir.Path(File(id)))
		if err != nil {
			return nil, err
		}
		size, err := settled.SettledSize(ctx, id)
		if err != nil {
			return nil, err
		} else if size == info.Size() {
			continue
		}
		resumed := &series{id: id, spool: s, idleSince: now, resumedFrom: &size}
		if first, _ := FirstVersion(dir, id); first != nil { // The settler reports a log that cannot be read.
			header := Header(dir, first[0].Extent, settings.Scanner(first[0].Sender).CharacterSet)
			resumed.uids, resumed.patient = first[0].UIDs, identity.Of(header)
		}
		s.active[id] = resumed
	}
	return s, nil
}

// ScanID names a patient's scan of a series, whether it is settled, arriving or new.
func (s *Spool) ScanID(ctx context.Context, uids UIDs, patient identity.Identity) (string, error) {
	known, err := s.known(ctx, uids)
	return lifecycle.ScanID(uids.Study, uids.Series, patient, known), err
}

// known lists the scans of a series. One that is settled and arriving again is listed twice.
func (s *Spool) known(ctx context.Context, uids UIDs) ([]lifecycle.Known, error) {
	// A series leaves this list only after it has entered the index, so in this order none is missed.
	var arriving []lifecycle.Known
	s.mu.Lock()
	for id, other := range s.active {
		if other.uids.Series == uids.Series && other.uids.Study == uids.Study {
			arriving = append(arriving, lifecycle.Known{ID: id, Identity: other.patient})
		}
	}
	s.mu.Unlock()
	slices.SortFunc(arriving, func(a, b lifecycle.Known) int { return strings.Compare(a.ID, b.ID) })
	known, err := s.settled.KnownScans(ctx, uids.Study, uids.Series)
	return append(known, arriving...), err
}

// enter counts a feed on a patient's scan, unless the feed is there already.
func (s *Spool) enter(uids UIDs, patient identity.Identity, entered func(id string) bool) (*series, error) {
	s.naming.Lock()
	defer s.naming.Unlock()
	known, err := s.known(context.Background(), uids) // An instance that has arrived is stored even in a drain.
	if err != nil {
		return nil, err
	}
	id, ids := lifecycle.ScanID(uids.Study, uids.Series, patient, known), map[string]bool{}
	for _, k := range known {
		ids[k.ID] = true
	}
	if !ids[id] && len(ids) >= maxPatients {
		return nil, ErrTooManyPatients
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active[id] == nil {
		s.active[id] = &series{id: id, spool: s}
	}
	scan := s.active[id]
	if scan.uids.Series == "" {
		scan.uids, scan.patient = uids, patient
	}
	if !entered(id) {
		scan.feeds++
	}
	s.signal()
	return scan, nil
}

// A departure is the end of a feed's part in a scan.
type departure struct {
	*series
	since   time.Time
	forgive func() error // records that a sender which fell silent had finished; nil for any other
}

func (s *Spool) leave(left ...departure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range left {
		if d.feeds--; d.since.After(d.idleSince) {
			d.idleSince = d.since
		}
		d.series.forgive = d.forgive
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
func IDs(dir *datadir.Dir) (ids []string, err error) {
	entries, err := os.ReadDir(dir.Path(datadir.Spool))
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
	defer s.leave(departure{series: doomed, since: time.Now()})
	if forgotten, err := forget(); err != nil || !forgotten {
		return false, err
	}
	if err := os.RemoveAll(s.dir.Path(File(id))); err != nil {
		return false, err
	}
	return true, s.sync(s.dir.Path(datadir.Spool))
}
