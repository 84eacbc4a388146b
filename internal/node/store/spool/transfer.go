package spool

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"dentinel/internal/identity"
)

// A transfer is a feed's part in one series. It has a visit for each patient under whom the series comes.
type transfer struct {
	visits map[string]*visit // by scan
	routes map[identity.Identity]*visit
	since  time.Time // of its last instance, or since the sender moved on
	busy   bool      // an instance is arriving
	// movedOn is set once the sender has turned to something else. That says nothing of a series to which it has come
	// back before, since it may be sending several in turn.
	movedOn, resumed bool
}

// Association starts a feed that may stay open for days. Expire ends its part in each series that it has finished.
func (s *Spool) Association(sender Sender) *Feed {
	f := s.Feed(sender)
	f.association = true
	return f
}

func (s *Spool) openAssociations() []*Feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.associations))
}

func (f *Feed) setOpen(open bool) {
	f.spool.mu.Lock()
	defer f.spool.mu.Unlock()
	if delete(f.spool.associations, f); open {
		f.spool.associations[f] = true
	}
}

// turnTo makes a series the current one. It needs the lock.
func (f *Feed) turnTo(series UIDs) *transfer {
	t := f.transfers[series]
	if t == nil {
		t = &transfer{visits: map[string]*visit{}, routes: map[identity.Identity]*visit{}}
		f.transfers[series] = t
		f.setOpen(f.association) // Not before, since an association that is rejected is never closed.
	} else if t != f.current {
		t.resumed = true
	}
	if last := f.current; last != nil && last != t && !last.resumed {
		f.moveOn(last)
	}
	f.current, t.busy, t.movedOn = t, true, false
	return t
}

func (f *Feed) moveOn(t *transfer) {
	if !t.movedOn {
		t.movedOn, t.since = true, time.Now()
		f.spool.signal()
	}
}

// MoveOn notes that a sender has said that it is done with some scans, on whichever association.
func (s *Spool) MoveOn(sender string, scanIDs map[string]bool) {
	for _, f := range s.openAssociations() {
		f.mu.Lock()
		for _, t := range f.transfers {
			for id := range t.visits {
				if f.sender.Name == sender && scanIDs[id] && !t.busy {
					f.moveOn(t)
				}
			}
		}
		f.mu.Unlock()
	}
}

// Expire ends in good order each transfer of an open association that has been quiet for long enough: for one time if
// its sender has moved on, and otherwise for another. It returns when to call it again, unless Changed signals first.
func (s *Spool) Expire(afterMovingOn, otherwise time.Duration) (next time.Time, err error) {
	now := time.Now()
	next = now.Add(time.Hour)
	for _, f := range s.openAssociations() {
		f.mu.Lock()
		latest := f.latestByStudy(now)
		for series, t := range f.transfers {
			since, deadline := t.since, t.since.Add(otherwise)
			if t.busy {
				deadline = now.Add(otherwise)
			} else if t.movedOn {
				// The rest of its study may be a better reconstruction, which is worth a wait that has an end.
				since = since.Add(min(latest[series.Study].Sub(since), max(otherwise-afterMovingOn, 0)))
				deadline = since.Add(afterMovingOn)
			}
			if !t.busy && !deadline.After(now) {
				left, fault := f.record(series, inGoodOrder, since)
				f.leave(left)
				err = errors.Join(err, fault)
			} else if deadline.Before(next) {
				next = deadline
			}
		}
		f.mu.Unlock()
	}
	return next, err
}

// latestByStudy says when the feed last brought something of each study. It needs the lock.
func (f *Feed) latestByStudy(now time.Time) map[string]time.Time {
	latest := map[string]time.Time{}
	for series, t := range f.transfers {
		if t.busy {
			latest[series.Study] = now
		} else if t.since.After(latest[series.Study]) {
			latest[series.Study] = t.since
		}
	}
	return latest
}

// An ending is how a transfer stopped.
type ending int

const (
	inGoodOrder ending = iota
	brokenOff
	fellSilent
)

// Close ends the feed. Unless it ended in good order, each series that it was adding to counts as interrupted.
func (f *Feed) Close(released bool) error {
	if released {
		return f.close(inGoodOrder)
	}
	return f.close(brokenOff)
}

// CloseSilent ends a feed whose sender was cut off for its silence. Each series that it was adding to counts as
// interrupted until Idle.Forgive is called.
func (f *Feed) CloseSilent() error { return f.close(fellSilent) }

func (f *Feed) close(how ending) (err error) {
	f.setOpen(false)
	f.mu.Lock()
	defer f.mu.Unlock()
	// All its series leave at once and with one time, so that they fall due together.
	var left []departure
	now := time.Now()
	for series, t := range f.transfers {
		own, since := how, now
		if f.association && t.movedOn {
			own = inGoodOrder
		} else if how == fellSilent {
			since = t.since
		}
		departures, fault := f.record(series, own, since)
		left, err = append(left, departures...), errors.Join(err, fault)
	}
	f.leave(left)
	return err
}

func (f *Feed) leave(left []departure) {
	f.spool.leave(left...)
	for i := 0; f.Ended != nil && i < len(left); i++ {
		f.Ended(left[i].id)
	}
}

// record forgets a transfer, and writes to the log of each of its scans how it ended.
func (f *Feed) record(series UIDs, how ending, since time.Time) (left []departure, err error) {
	t := f.transfers[series]
	if delete(f.transfers, series); f.current == t {
		f.current = nil
	}
	maps.DeleteFunc(f.recent, func(_ string, v *visit) bool { return t.visits[v.id] == v })
	for _, v := range t.visits {
		d := departure{series: v.series, since: since}
		fault := v.locked(func() error {
			switch {
			case how == brokenOff || v.failed || t.divided(v):
				delete(v.offered, f.sender.Name)
			case how == fellSilent:
				d.forgive = func() error { return v.locked(func() error { return f.release(v) }) }
			default:
				return f.release(v)
			}
			return nil
		})
		if left = append(left, d); fault != nil {
			err = errors.Join(err, fmt.Errorf("series %s: %w", v.id, fault))
		}
	}
	return left, err
}

// release records that a visit ended in good order, unless the log implies that.
func (f *Feed) release(v *visit) error {
	if len(v.state.unended) == 0 && v.state.holeUntil == 0 {
		return nil
	}
	// A sender with an association for each instance makes up for an interruption over many feeds.
	if v.offered == nil {
		v.offered = map[string]map[int]string{}
	}
	maps.Copy(v.brought, v.offered[f.sender.Name])
	v.offered[f.sender.Name] = v.brought
	r := record{note: f.note(released)}
	r.Since, r.Sent = v.since, len(v.brought)
	return v.append(r, nil)
}

// divided reports whether instances of a visit's series came under another patient alone.
func (t *transfer) divided(v *visit) bool {
	for _, other := range t.visits {
		for _, uid := range other.brought {
			if v.state.byUID[uid] == nil {
				return true
			}
		}
	}
	return false
}
