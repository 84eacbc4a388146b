// Package delivery sends each destination what the index says that it is owed, at least once.
package delivery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/datadir"
	"dentinel/internal/node/index"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/retry"
)

const (
	// A destination that breaks off so often in a row is down, and not just choking on one object.
	maxBreaks = 3
	// An object that is refused so often waits for a change in the settings, and is offered only once a day.
	maxRefusals = 20
)

// Courier serves one destination.
type Courier struct {
	destination conf.Destination
	link        link
	backoff     retry.Backoff
	dir         *datadir.Dir
	index       *index.Index
	log         *slog.Logger
}

// link is a way to a destination.
type link interface {
	// connect prepares to send the parcels. It fails if the destination is down.
	connect(ctx context.Context, parcels []parcel) (session, error)
}

type session interface {
	// send returns an error for which refused holds if the session can go on.
	send(ctx context.Context, p parcel) error
	close()
}

type parcel struct {
	index.Delivery
	instance dimse.Instance
	open     func() (io.ReadCloser, error)
}

// NewCourier returns the courier for a destination.
func NewCourier(s *conf.Settings, d conf.Destination, dir *datadir.Dir, x *index.Index, log *slog.Logger) (*Courier, error) {
	c := &Courier{
		destination: d, backoff: retry.Backoff{First: s.Delivery.RetryAfter, Max: s.Delivery.RetryMax},
		dir: dir, index: x, log: log.With("destination", d.Name),
	}
	var err error
	if d.URL != "" {
		c.link, err = newWebLink(d)
	} else {
		var remote dimse.Remote
		remote, err = Remote(s, d.AETitle, d.Address, d.TLS)
		c.link = dimseLink{remote}
	}
	return c, err
}

// Due lists the series of which something is due.
func (c *Courier) Due(ctx context.Context) ([]queue.Item, error) {
	series, err := c.index.DueSeries(ctx, c.destination.Name, 8)
	items := make([]queue.Item, len(series))
	for i, id := range series {
		items[i] = queue.Item{Slot: id, Ref: id}
	}
	return items, err
}

// Handle sends what is due of a series and its results. It returns an error if the destination is down.
func (c *Courier) Handle(ctx context.Context, seriesID string) error {
	var t tally
	defer t.report(c.log.With("series", seriesID))
	parcels, err := c.pack(ctx, seriesID, &t)
	if err != nil {
		return err
	}
	for len(parcels) > 0 {
		session, err := c.link.connect(ctx, parcels)
		if err != nil {
			return err
		}
		parcels, err = c.sendUntilBroken(ctx, session, parcels, &t)
		session.close()
		if err != nil {
			return err
		}
	}
	return nil
}

// pack checks each object against its checksum, and against settings that may have changed since it became owed.
func (c *Courier) pack(ctx context.Context, seriesID string, t *tally) ([]parcel, error) {
	due, err := c.index.Due(ctx, c.destination.Name, seriesID)
	if err != nil {
		return nil, err
	}
	var parcels []parcel
	for _, d := range due {
		p, fault := c.wrap(d)
		if fault == nil {
			parcels = append(parcels, p)
			continue
		}
		t.fail(d.Kind, fault)
		if err := c.index.Postpone(ctx, c.destination.Name, d.Number, fault.Error(), index.MaxDelay); err != nil {
			return nil, err
		}
	}
	return parcels, nil
}

func (c *Courier) wrap(d index.Delivery) (p parcel, err error) {
	if !c.destination.Serves(d.Sender) || !d.Notice && !c.destination.Takes(d.Kind, d.Sender) {
		return p, errors.New("the destination's send or modalities no longer include it")
	}
	if err := c.dir.Verify(d.Extent); err != nil {
		return p, err
	}
	p.Delivery, p.open = d, func() (io.ReadCloser, error) { return c.dir.Open(d.Extent) }
	p.instance, err = dimse.NewInstance(p.open)
	return p, err
}

// sendUntilBroken returns the parcels that need a new session.
func (c *Courier) sendUntilBroken(ctx context.Context, s session, parcels []parcel, t *tally) ([]parcel, error) {
	for i, p := range parcels {
		fault := s.send(ctx, p)
		if fault == nil {
			t.delivered, t.breaks = t.delivered+1, 0
			if err := c.index.Delivered(context.WithoutCancel(ctx), c.destination.Name, p.Number); err != nil {
				return nil, err
			}
			continue
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		t.fail(p.Kind, c.loggable(fault))
		delay := c.backoff.After(p.Failures + 1)
		if refused(fault) && !outOfResources(fault) && p.Failures >= maxRefusals {
			delay = index.MaxDelay
		}
		if err := c.index.Postpone(ctx, c.destination.Name, p.Number, fault.Error(), delay); err != nil {
			return nil, err
		}
		if refused(fault) {
			continue
		}
		if t.breaks++; t.breaks == maxBreaks {
			return nil, fault
		}
		return parcels[i+1:], nil
	}
	return nil, nil
}

// loggable leaves out a PACS's own comment, which may name the patient. The index keeps it.
func (c *Courier) loggable(fault error) error {
	if answer, ok := errors.AsType[*dimse.StatusError](fault); ok && c.destination.URL == "" {
		return &dimse.StatusError{Status: answer.Status}
	}
	return fault
}

func refused(err error) bool {
	_, answered := errors.AsType[*dimse.StatusError](err)
	return answered || errors.Is(err, dimse.ErrNotAccepted)
}

func outOfResources(err error) bool {
	answer, ok := errors.AsType[*dimse.StatusError](err)
	return ok && answer.Status&0xFF00 == dimse.StatusOutOfResources
}

// tally makes one line of a whole series.
type tally struct {
	delivered, failed, breaks int
	lastFault                 error
}

func (t *tally) fail(kind string, fault error) {
	t.failed, t.lastFault = t.failed+1, fmt.Errorf("%s: %w", kind, fault)
}

func (t *tally) report(log *slog.Logger) {
	if t.delivered > 0 {
		log.Info("delivered", "objects", t.delivered)
	}
	if t.failed > 0 {
		log.Warn("not delivered, and still owed", "objects", t.failed, "error", t.lastFault)
	}
}
