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

// The actions that more than one package knows.
const (
	Store    = "store"
	Query    = "query"
	Retrieve = "retrieve"
	Deliver  = "deliver"
	Fetch    = "fetch"

	UpdatePatient = "update patient"

	View   = "view"
	Search = "search"

	SignIn       = "sign-in"
	FailedSignIn = "failed sign-in"
	SignOut      = "sign-out"
	UseToken     = "use token"
	FailedToken  = "failed token"
	Denied       = "denied"

	Read   = "read audit"
	Export = "export audit"

	Start = "start"
	Stop  = "stop"
)

// A scanner may open an association for each slice, a page asks for many pictures, and a program repeats its calls. So
// these make one line for a while.
var folded = []string{Store, Query, View, Search, UseToken, FailedToken, Read}

const foldTime = 5 * time.Minute

// Trail is safe for concurrent use.
type Trail struct {
	Index *index.Index
	Log   *slog.Logger
	// Subject is set if there is an audit repository, which is then owed each line. It returns what is known of a scan.
	Subject func(ctx context.Context, scanID string) index.Subject

	mu     sync.Mutex
	recent map[index.Entry]time.Time
}

// Record adds lines even if ctx has ended, since the action has happened. It logs those that it cannot add.
func (t *Trail) Record(ctx context.Context, entries ...index.Entry) error {
	ctx, entries = context.WithoutCancel(ctx), t.withoutRepeats(entries)
	if len(entries) == 0 {
		return nil
	}
	stored := slices.Clone(entries)
	for i, e := range stored {
		if t.Subject != nil && e.Scan != "" && e.StudyUID == "" {
			stored[i].Subject = t.Subject(ctx, e.Scan)
		}
	}
	err := t.Index.Audit(ctx, stored, t.Subject != nil)
	if err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, e := range entries {
			t.Log.Error("cannot write the audit log", "actor", e.Actor, "action", e.Action, "series", e.Scan,
				"job", e.Job, "error", err)
			delete(t.recent, e)
		}
	}
	return err
}

// Note is Record for an action that cannot be undone, whose caller has no use for the error.
func (t *Trail) Note(ctx context.Context, e index.Entry) {
	_ = t.Record(ctx, e) // Record has logged the failure.
}

func (t *Trail) withoutRepeats(entries []index.Entry) (fresh []index.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recent == nil {
		t.recent = map[index.Entry]time.Time{}
	}
	maps.DeleteFunc(t.recent, func(_ index.Entry, at time.Time) bool { return time.Since(at) > foldTime })
	for _, e := range entries {
		if _, seen := t.recent[e]; seen {
			continue
		}
		if fresh = append(fresh, e); slices.Contains(folded, e.Action) {
			t.recent[e] = time.Now()
		}
	}
	return fresh
}
