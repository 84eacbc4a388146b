package spool

import "time"

// Idle is a series that no open feed has touched, and that is not yet settled.
type Idle struct {
	ID     string
	Study  string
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
			idle = append(idle, Idle{id, series.uids.Study, series.idleSince, series})
		}
	}
	return idle
}

// Contents reads the series.
func (i Idle) Contents() (Contents, error) { return i.series.contents() }

// Forgive takes back the interruption by a sender that was cut off for its silence, and has not come again.
func (i Idle) Forgive() error {
	s := i.series.spool
	return s.Settling(func() error {
		s.mu.Lock()
		forgive, undisturbed := i.series.forgive, i.undisturbed()
		s.mu.Unlock()
		if forgive == nil || !undisturbed {
			return nil
		}
		return forgive()
	})
}

// Previews is how often the series has paused for long enough to be looked at, since it was last settled.
func (i Idle) Previews() int {
	i.series.spool.mu.Lock()
	defer i.series.spool.mu.Unlock()
	return i.series.previews
}

// CountPreview adds one.
func (i Idle) CountPreview() {
	i.series.spool.mu.Lock()
	defer i.series.spool.mu.Unlock()
	i.series.previews++
}

// Unchanged reports whether no feed or removal has come since the series was listed.
func (i Idle) Unchanged() bool {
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

func (i Idle) undisturbed() bool {
	return i.series.spool.active[i.ID] == i.series && i.series.feeds == 0 && i.series.idleSince.Equal(i.Since)
}

// Settling runs record while no series is removed, so that one that is Unchanged keeps its log.
func (s *Spool) Settling(record func() error) error {
	s.settling.Lock()
	defer s.settling.Unlock()
	return record()
}
