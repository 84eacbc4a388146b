package spool

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"dentinel/internal/identity"
	"dentinel/internal/node/store/datadir"
)

// series appends to one log. Its lock is held for disk work only, never while waiting for a sender.
type series struct {
	id    string
	spool *Spool

	feeds     int               // guarded by the spool's lock
	idleSince time.Time         // likewise
	forgive   func() error      // likewise; see departure
	previews  int               // likewise
	uids      UIDs              // of its study and series; likewise
	patient   identity.Identity // likewise

	// resumedFrom is the size at which the log was last settled, if it had grown beyond that when the node started.
	resumedFrom *int64

	mu     sync.Mutex
	state  *logState // nil until loaded
	linked bool      // the folder's entry for the log is on disk
	// offered holds, by sender, the instances that it has offered since its last feed that did not end in good order.
	offered map[string]map[int]string
}

// load reads the log if that is still to do, and cuts off a record that a crash left unfinished.
func (s *series) load() error {
	if s.state != nil {
		return nil
	}
	dir := s.spool.dir
	path := dir.Path(File(s.id))
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		s.state = replay(nil)
		return nil
	} else if err != nil {
		return err
	}
	records, err := readRecords(dir, s.id, info.Size())
	if err != nil {
		return err
	}
	// Each record is synced before the next is written, so only the last can be torn.
	if last := len(records) - 1; last >= 0 {
		if err := dir.Verify(records[last].body); errors.Is(err, datadir.ErrDamaged) {
			records = records[:last]
		} else if err != nil {
			return err
		}
	}
	state := replay(records)
	if state.size < info.Size() {
		if err := os.Truncate(path, state.size); err != nil {
			return err
		}
	}
	// A killed process may have left these bytes in the cache, and a resend is answered from them.
	if err := errors.Join(s.spool.sync(path), s.spool.sync(dir.Path(datadir.Spool))); err != nil {
		return err
	}
	s.state, s.linked = state, true
	if s.resumedFrom != nil && cameInPieces(records, *s.resumedFrom) && !state.interrupted() {
		if err := s.append(record{note: note{Event: restarted}}, nil); err != nil {
			state.cutOff() // The disk may be full. The next start tries again.
		}
	}
	return nil
}

// cameInPieces reports whether the last two feeds that brought instances after an offset both ended in good order. With
// such a sender the end of an association says nothing about the end of the series.
func cameInPieces(records []record, after int64) bool {
	var feeds []string
	ended, seen := map[string]bool{}, map[string]bool{}
	for _, r := range records {
		switch {
		case r.Event == released:
			ended[r.Feed] = true
		case r.Event == restarted:
			feeds = nil
		case r.Event == stored && !seen[fmt.Sprint(r.UID, r.Place)]:
			if seen[fmt.Sprint(r.UID, r.Place)] = true; r.start >= after {
				feeds = append(feeds, r.Feed)
			}
		}
	}
	feeds = slices.Compact(feeds)
	return len(feeds) > 1 && ended[feeds[len(feeds)-1]] && ended[feeds[len(feeds)-2]]
}

// locked runs use on the loaded series.
func (s *series) locked(use func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return err
	}
	return use()
}

// store returns the instance's index in the scan.
func (s *series) store(n note, staged *stage) (i int, err error) {
	err = s.locked(func() error {
		if i = s.state.find(n); i < len(s.state.instances) {
			if err := staged.sum(); err != nil {
				return err
			}
			n.Digest = staged.digest
			if twin, ok := s.state.duplicate(i, n); ok && s.spool.dir.Verify(twin) == nil {
				return nil
			}
		}
		if err := s.spool.dir.Room(staged.size); err != nil {
			return err
		}
		return s.append(record{note: n}, staged)
	})
	return i, err
}

// append returns once the record, whose body may be nil, is on disk. After an error the log is as it was.
func (s *series) append(r record, body *stage) error {
	r.Time, r.body.File = time.Now().UTC(), File(s.id)
	file, err := os.OpenFile(s.spool.dir.Path(r.body.File), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := s.write(file, &r, body); err != nil {
		return errors.Join(err, file.Truncate(s.state.size))
	}
	s.state.apply(r)
	return nil
}

func (s *series) write(file *os.File, r *record, body *stage) error {
	if body != nil {
		if err := s.writeBody(file, r, body); err != nil {
			return err
		}
	}
	head, err := r.encode(s.state.size)
	if err != nil {
		return err
	}
	r.body.Offset = s.state.size + int64(len(head))
	if _, err := file.WriteAt(head, s.state.size); err != nil {
		return err
	}
	if err := s.spool.sync(file.Name()); err != nil {
		return err
	}
	if !s.linked {
		if err := s.spool.sync(s.spool.dir.Path(datadir.Spool)); err != nil {
			return err
		}
		s.linked = true
	}
	return nil
}

// writeBody goes first and leaves room for the head, so that the checksums are computed while it is written.
func (s *series) writeBody(file *os.File, r *record, body *stage) error {
	r.Digest = strings.Repeat("0", 2*sha256.Size)
	draft, err := r.encode(s.state.size)
	if err != nil {
		return err
	}
	summed := make(chan error)
	go func() { summed <- body.sum() }()
	err = body.copyTo(file, s.state.size+int64(len(draft)))
	err = errors.Join(err, <-summed)
	r.Digest, r.body.Size, r.body.CRC = body.digest, body.size, body.crc
	return err
}
