// Package audit records who stored, retrieved, viewed or changed what. It names scans by their ids, and never a
// patient.
package audit

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"dentinel/internal/node/store/index"
)

// The actions of DICOM peers.
const (
	Store    = "store"
	Query    = "query"
	Retrieve = "retrieve"
)

// A scanner may open an association for each slice, and a page asks for many pictures. So these make one line for a
// while.
var folded = []string{Store, Query, "view"}

const foldTime = 5 * time.Minute

// Trail is safe for concurrent use.
type Trail struct {
	Index *index.Index
	Log   *slog.Logger

	mu     sync.Mutex
	recent map[index.Entry]time.Time
}

// Record adds a line even if ctx has ended, since the action has happened. It logs a line that it cannot add.
func (t *Trail) Record(ctx context.Context, e index.Entry) error {
	if slices.Contains(folded, e.Action) && t.repeats(e) {
		return nil
	}
	err := t.Index.Audit(context.WithoutCancel(ctx), e)
	if err != nil {
		t.Log.Error("cannot write the audit log", "actor", e.Actor, "action", e.Action, "series", e.Scan,
			"job", e.Job, "error", err)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.recent, e)
	}
	return err
}

// Note is Record for an action that cannot be undone, whose caller has no use for the error.
func (t *Trail) Note(ctx context.Context, e index.Entry) {
	_ = t.Record(ctx, e) // Record has logged the failure.
}

func (t *Trail) repeats(e index.Entry) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.recent, func(_ index.Entry, at time.Time) bool { return time.Since(at) > foldTime })
	if _, seen := t.recent[e]; seen {
		return true
	}
	if t.recent == nil {
		t.recent = map[index.Entry]time.Time{}
	}
	t.recent[e] = time.Now()
	return false
}
