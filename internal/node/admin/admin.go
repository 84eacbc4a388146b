// Package admin is all that a person can see of a running node, and do to it. Each change is audited here;
// who may make it is for the caller to decide.
package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"dentinel/internal/node/intake/fetch"
	"dentinel/internal/node/jobs"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
)

// The kinds of error whose text is one line for the user.
var (
	ErrNotFound    = index.ErrNotFound
	ErrConflict    = lifecycle.ErrRefusal
	ErrDamaged     = datadir.ErrDamaged
	ErrInvalid     = errors.New("the request is not valid")
	ErrUnreachable = errors.New("the peer does not answer")
)

type failure struct {
	kind error
	text string
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.kind }

// Fail returns one line for the user, as an error of one of those kinds.
func Fail(kind error, format string, args ...any) error {
	return failure{kind, fmt.Sprintf(format, args...)}
}

// API is safe for concurrent use.
type API struct {
	Scans   *Scans
	Peers   *Peers
	Node    *Node
	Audit   *Audit
	Fetches *Fetches
}

// Parts are those of the node that the API works on.
type Parts struct {
	Dir   *datadir.Dir
	Index *index.Index
	Spool *spool.Spool
	Log   *slog.Logger
	// Removals is held for writing while files are removed from the data folder, so whoever copies it holds it for
	// reading.
	Removals *sync.RWMutex

	Jobs     *jobs.Jobs
	Registry *peers.Registry
	Rejected *peers.Rejections
	Trail    *audit.Trail
	Fetcher  *fetch.Fetcher
	Work     Work
	Server   Server
}

// Work is the part of the node that takes a series from its last instance to its results.
type Work interface {
	// Analysing lists the jobs that a worker is analysing.
	Analysing() []string
	// Doubt says why an unsettled series waits for longer than the quiet time, or returns "".
	Doubt(seriesID string) string
	// Complete returns once the series is settled.
	Complete(ctx context.Context, seriesID string) error
	// Draw answers a request with a Reissue, or for Voxels, in a child process.
	Draw(ctx context.Context, dir string, request analyze.Request) (analyze.Outcome, error)
	// Purge stops what runs for a deleted series, and removes its copies outside the data folder.
	Purge(ctx context.Context, seriesID string) error
}

// Server is the part of the node that talks to its peers.
type Server interface {
	DICOMAddress() string
	HL7Address() string
	Associations() int
	// Ready returns why the node cannot take and analyse a scan.
	Ready(ctx context.Context) error
	// Wake has each destination tried at once, whatever its last failure.
	Wake()
}

// New returns the API of a node.
func New(p Parts) *API {
	scans := &Scans{&p}
	return &API{scans, &Peers{&p}, &Node{&p, scans}, &Audit{&p}, &Fetches{&p}}
}

// record adds a change to the audit log.
func (p *Parts) record(ctx context.Context, by Actor, e index.Entry) {
	e.Actor, e.Address = by.Name, by.Address
	p.Trail.Note(ctx, e)
	p.Log.Info("changed by a user", "user", by.Name, "action", e.Action, "series", e.Scan, "job", e.Job,
		"detail", e.Detail)
}

func window(offset, limit int) (int, int) {
	if limit <= 0 {
		limit = 50
	}
	return max(offset, 0), min(limit, 500)
}

// convert never returns nil, so that JSON has an empty list and not null.
func convert[From, To any](from []From, each func(From) To) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = each(value)
	}
	return to
}
