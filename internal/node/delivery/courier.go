// Package delivery sends each destination what the index says that it is owed, at least once.
package delivery

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/metrics"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
)

// Courier serves the destination of one name, under whatever settings it has at the time.
type Courier struct {
	Name     string
	Settings func() *conf.Settings
	Dir      *datadir.Dir
	Index    *index.Index
	Metrics  *metrics.Metrics
	Log      *slog.Logger

	mu       sync.Mutex
	outages  int // tries in a row that found the destination down
	resumeAt time.Time
}

// Wake ends the pause that follows an outage.
func (c *Courier) Wake() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outages, c.resumeAt = 0, time.Time{}
}

func (c *Courier) rest() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outages++
	pause := Backoff(c.Settings()).After(c.outages)
	c.resumeAt = time.Now().Add(pause)
	return pause
}

func (c *Courier) resting() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Before(c.resumeAt)
}

// Backoff is the pause between tries to reach a peer.
func Backoff(s *conf.Settings) retry.Backoff {
	return retry.Backoff{First: s.Delivery.RetryAfter, Max: s.Delivery.RetryMax}
}

// Due lists the series of which something is due.
func (c *Courier) Due(ctx context.Context) ([]queue.Item, error) {
	if c.resting() {
		return nil, nil
	}
	series, err := c.Index.DueSeries(ctx, c.Name, 8)
	items := make([]queue.Item, len(series))
	for i, id := range series {
		items[i] = queue.Item{Slot: id, Ref: id}
	}
	return items, err
}

// Handle sends what is due of a series and its results. If the destination is down, the courier rests.
func (c *Courier) Handle(ctx context.Context, seriesID string) error {
	settings := c.Settings()
	destination, known := peers.Destination(settings, c.Name)
	if !known || c.resting() {
		return nil
	}
	t := trip{Courier: c, settings: settings, destination: destination, tallies: map[string]*tally{}}
	defer t.report(c.Log.With("series", seriesID))
	parcels, err := t.pack(ctx, seriesID)
	if err != nil || len(parcels) == 0 {
		return err
	}
	if err = t.deliver(ctx, parcels); err == nil || ctx.Err() != nil {
		c.Wake()
		return err
	}
	c.Metrics.Delivery(c.Name, false)
	c.Log.Warn("paused after a failure", "series", seriesID, "job", parcels[0].JobID, "error", err, "pause", c.rest())
	return c.Index.Unreachable(ctx, c.Name, mend(err, settings, destination).Error())
}
