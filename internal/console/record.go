package console

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/audit"
)

// audit records what was done already, so a failure to record it can only be logged.
func (c *console) audit(r *request, action, detail string) {
	_ = c.Audit.Record(r.Context(), r.actor(), admin.Entry{Action: action, Detail: detail}) // It logs a failure.
}

// auditAccess comes before a scan is shown, so that nobody sees one unrecorded.
func (c *console) auditAccess(r *request, action string, job admin.Job, detail string) error {
	return c.auditList(r, action, []admin.Job{job}, detail)
}

// auditList is auditAccess for each scan of a list. An empty list makes one line too.
func (c *console) auditList(r *request, action string, jobs []admin.Job, detail string) error {
	if len(jobs) == 0 {
		jobs = []admin.Job{{}}
	}
	var entries []admin.Entry
	for _, job := range jobs {
		entries = append(entries, admin.Entry{Action: action, Scan: job.Scan, Job: job.ID, Detail: detail})
	}
	if r.isPoll() {
		entries = c.shown.unseen(r.session, entries)
	}
	if err := c.Audit.Record(r.Context(), r.actor(), entries...); err != nil {
		return fmt.Errorf("cannot write the audit log: %w", err)
	}
	if r.session != "" && len(entries) > 0 {
		c.shown.add(r.session, entries, c.Node.Settings().HTTP.SessionMax)
	}
	return nil
}

// listScans records each scan that a search finds, and never the words.
func (c *console) listScans(r *request, filter admin.Filter) (admin.Page[admin.Job], error) {
	found, err := c.Scans.List(r.Context(), filter)
	if err == nil && filter.Text != "" {
		err = c.auditList(r, audit.Search, found.Items, "")
	}
	return found, err
}

// shown remembers what each session is on record as having seen. A page's own refresh is no further view of that, yet
// a request cannot stay off the record by calling itself a refresh.
type shown struct {
	mu    sync.Mutex
	since map[sight]time.Time
}

type sight struct{ session, action, scan string }

func (s *shown) unseen(session string, entries []admin.Entry) []admin.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(entries, func(e admin.Entry) bool {
		return !s.since[sight{session, e.Action, e.Scan}].IsZero()
	})
}

func (s *shown) add(session string, entries []admin.Entry, longestSession time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.since == nil {
		s.since = map[sight]time.Time{}
	}
	maps.DeleteFunc(s.since, func(_ sight, at time.Time) bool { return time.Since(at) > longestSession })
	for _, e := range entries {
		s.since[sight{session, e.Action, e.Scan}] = time.Now()
	}
}
