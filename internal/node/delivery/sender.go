// Package delivery sends each destination what the index says that it is owed, at least once.
package delivery

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/metrics"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
)

// Sender delivers results to one destination, or else forwards scans to it. Each has a Sender of its own, so that a
// scan on which the destination hangs holds up no result. It looks the destination up by name for each batch, so it
// follows changes to the settings.
type Sender struct {
	Name     string
	Forwards bool
	Settings func() *conf.Settings
	// Reconcile returns the settings in force, once the index has what is owed under them.
	Reconcile func(context.Context) (*conf.Settings, error)
	Dir       *datadir.Dir
	Index     *index.Index
	Audit     *audit.Trail
	Metrics   *metrics.Metrics
	Log       *slog.Logger

	mu       sync.Mutex
	outages  int // tries in a row that found the destination down
	resumeAt time.Time
}

func (s *Sender) route() index.Route { return index.Route{Destination: s.Name, Forwards: s.Forwards} }

// Wake ends the pause that follows an outage.
func (s *Sender) Wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outages, s.resumeAt = 0, time.Time{}
}

func (s *Sender) startPause() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outages++
	pause := Backoff(s.Settings()).After(s.outages)
	s.resumeAt = time.Now().Add(pause)
	return pause
}

func (s *Sender) paused() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.resumeAt)
}

// Backoff is the pause between tries to reach a peer.
func Backoff(s *conf.Settings) retry.Backoff {
	return retry.Backoff{First: s.Delivery.RetryAfter, Max: s.Delivery.RetryMax}
}

// Due lists the series of which something is due.
func (s *Sender) Due(ctx context.Context) ([]queue.Item, error) {
	if s.paused() {
		return nil, nil
	}
	if _, err := s.Reconcile(ctx); err != nil {
		return nil, err
	}
	if waits, err := s.Index.GivesWay(ctx, s.route()); waits || err != nil {
		return nil, err
	}
	series, err := s.Index.DueScans(ctx, s.route(), 8)
	items := make([]queue.Item, len(series))
	for i, id := range series {
		items[i] = queue.Item{Slot: id, Ref: id}
	}
	return items, err
}

// Handle sends what is due of a series. If that fails, the series is put off, or the sender pauses if the destination
// is down.
func (s *Sender) Handle(ctx context.Context, seriesID string) error {
	settings, err := s.Reconcile(ctx)
	if err != nil {
		return err
	}
	destination, known := peers.Destination(settings, s.Name)
	if !known || s.paused() {
		return nil
	}
	b := batch{Sender: s, settings: settings, destination: destination, tallies: map[string]*tally{}}
	defer b.report(s.Log.With("series", seriesID))
	defer b.record(ctx, seriesID)
	items, err := b.collect(ctx, seriesID)
	if err != nil || len(items) == 0 {
		return err
	}
	if err = b.deliver(ctx, items); err == nil || ctx.Err() != nil {
		s.Wake()
		return err
	}
	s.Metrics.Delivery(s.Name, false)
	if !errors.Is(err, dimse.ErrBusy) && answers(ctx, settings, destination) {
		s.Wake()
		return b.putOff(ctx, seriesID, items, err)
	}
	s.Log.Warn("paused after a failure", "series", seriesID, "job", items[0].JobID, "error", err, "pause", s.startPause())
	reason := withHint(err, settings, destination).Error()
	if b.breaks > 0 { // This series may have brought the destination down, so the others go first next time.
		if err := s.Index.PutOff(ctx, s.route(), seriesID, reason, 0); err != nil {
			return err
		}
	}
	return s.Index.Unreachable(ctx, s.Name, reason)
}

// answers reports whether a destination is up. One that only refuses the echo is.
func answers(ctx context.Context, s *conf.Settings, d conf.Destination) bool {
	err := Echo(ctx, s, d)
	return err == nil || Refused(err)
}
