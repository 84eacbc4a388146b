package spool

import (
	"os"
	"slices"
	"time"

	"dentinel/internal/node/store/datadir"
)

// Progress is how far a series has come that is not yet settled.
type Progress struct {
	ID, Sender  string
	Instances   int
	Bytes       int64
	Feeds       int            // that are open
	First, Last time.Time      // when an instance arrived
	Sample      datadir.Extent // the first instance
}

// Active lists the unsettled series that hold an instance and can be read, oldest first.
func (s *Spool) Active() []Progress {
	var all []Progress
	for series, feeds := range s.snapshot() {
		_ = series.locked(func() error { // The settler reports a log that cannot be read.
			if l := series.state; len(l.instances) > 0 {
				all = append(all, Progress{
					series.id, l.instances[0].Sender, len(l.instances), l.size, feeds, l.first, l.last, l.instances[0].Extent,
				})
			}
			return nil
		})
	}
	slices.SortFunc(all, func(a, b Progress) int { return a.First.Compare(b.First) })
	return all
}

// Unsettled returns, for the UID of each instance that a sender has brought, the unsettled scans that hold it.
func (s *Spool) Unsettled(sender string) (map[string][]string, error) {
	scans := map[string][]string{}
	for series := range s.snapshot() {
		err := series.locked(func() error {
			for uid, same := range series.state.byUID {
				if series.state.instances[same[0]].Sender == sender {
					scans[uid] = append(scans[uid], series.id)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return scans, nil
}

// snapshot gives the number of open feeds of each unsettled series.
func (s *Spool) snapshot() map[*series]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	feeds := make(map[*series]int, len(s.active))
	for _, series := range s.active {
		feeds[series] = series.feeds
	}
	return feeds
}

func (s *Spool) find(id string) *series {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.active[id]
}

// Has reports whether a series is being fed, or waits to be settled.
func (s *Spool) Has(id string) bool { return s.find(id) != nil }

// Contents reads a series as it is now, settled or not.
func (s *Spool) Contents(id string) (Contents, error) {
	if series := s.find(id); series != nil {
		return series.contents()
	}
	info, err := os.Stat(s.dir.Path(File(id)))
	if err != nil {
		return Contents{}, err
	}
	return Read(s.dir, id, info.Size())
}

// KeyChanged reports whether instances have arrived that give a series another key, and so will give it another job.
func (s *Spool) KeyChanged(id, key string) bool {
	series := s.find(id)
	if series == nil {
		return false
	}
	contents, err := series.contents()
	return err == nil && contents.Key() != key
}

func (s *series) contents() (c Contents, err error) {
	err = s.locked(func() error {
		c = s.state.contents(s.id)
		return nil
	})
	return c, err
}
