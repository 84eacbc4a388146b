package delivery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/delivery/release"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
)

const (
	// A destination that breaks off so often in a row is down, and not just choking on one object.
	maxBreaks = 3
	// An object that is refused so often waits for a change in the settings, and is offered only once a day.
	maxRefusals = 20
)

type parcel struct {
	index.Delivery
	object Object
}

// trip is one round of sending, under one state of the settings.
type trip struct {
	*Courier
	settings    *conf.Settings
	destination conf.Destination
	breaks      int
	tallies     map[string]*tally // by job
}

// pack checks each object against its checksum, and against settings that may have changed since it became owed.
func (t *trip) pack(ctx context.Context, seriesID string) ([]parcel, error) {
	due, err := t.Index.Due(ctx, t.Name, seriesID)
	if err != nil {
		return nil, err
	}
	var parcels []parcel
	var deferred []index.Standing
	for _, d := range due {
		later, fault := release.Judge(t.settings, t.destination, d.Standing)
		if later {
			deferred = append(deferred, d.Standing)
			continue
		}
		p := parcel{Delivery: d}
		if fault == nil {
			fault = p.wrap(t.Dir)
		}
		if fault == nil {
			parcels = append(parcels, p)
			continue
		}
		t.count(d, fault)
		if err := t.Index.Postpone(ctx, t.Name, d.Number, fault.Error(), index.MaxDelay); err != nil {
			return nil, err
		}
	}
	return parcels, t.Index.Defer(ctx, t.Name, deferred)
}

func (p *parcel) wrap(dir *datadir.Dir) (err error) {
	extent := p.Extent
	if err := dir.Verify(extent); err != nil {
		return err
	}
	p.object, err = NewObject(func() (io.ReadCloser, error) { return dir.Open(extent) })
	p.object.UID = p.UID // The index has the data set's, which a scanner's command may have contradicted.
	return err
}

func (t *trip) deliver(ctx context.Context, parcels []parcel) error {
	transport, err := NewTransport(t.settings, t.destination)
	for err == nil && len(parcels) > 0 {
		objects := make([]Object, len(parcels))
		for i, p := range parcels {
			objects[i] = p.object
		}
		var s Session
		if s, err = transport.Open(ctx, objects); err == nil {
			parcels, err = t.sendUntilBroken(ctx, s, parcels)
			s.Close()
		}
	}
	return err
}

// sendUntilBroken returns the parcels that need a new session.
func (t *trip) sendUntilBroken(ctx context.Context, s Session, parcels []parcel) ([]parcel, error) {
	for i, p := range parcels {
		if t.Settings() != t.settings {
			return nil, nil // The rest stays due, and is judged again.
		}
		if owed, err := t.Index.Offer(ctx, t.Name, p.Number); err != nil {
			return nil, err
		} else if !owed {
			continue
		}
		fault := s.Send(ctx, p.object)
		if fault == nil {
			t.breaks = 0
			t.count(p.Delivery, nil)
			if err := t.Index.Delivered(context.WithoutCancel(ctx), t.Name, p.Number); err != nil {
				return nil, err
			}
			continue
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		t.count(p.Delivery, t.loggable(fault))
		delay := Backoff(t.settings).After(p.Failures + 1)
		if Refused(fault) && !outOfResources(fault) && p.Failures >= maxRefusals {
			delay = index.MaxDelay
		}
		if err := t.Index.Postpone(ctx, t.Name, p.Number, fault.Error(), delay); err != nil {
			return nil, err
		}
		if Refused(fault) {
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
func (t *trip) loggable(fault error) error {
	if answer, ok := errors.AsType[*dimse.StatusError](fault); ok && t.destination.URL == "" {
		return &dimse.StatusError{Status: answer.Status}
	}
	return fault
}

func outOfResources(err error) bool {
	answer, ok := errors.AsType[*dimse.StatusError](err)
	return ok && answer.Status&0xFF00 == dimse.StatusOutOfResources
}

// tally makes one line of all a job's objects.
type tally struct {
	delivered, failed int
	lastFault         error
	since             time.Time // that a result which was delivered had been owed
}

func (t *trip) count(d index.Delivery, fault error) {
	t.Metrics.Delivery(t.Name, fault == nil)
	if t.tallies[d.JobID] == nil {
		t.tallies[d.JobID] = new(tally)
	}
	sum := t.tallies[d.JobID]
	if fault != nil {
		sum.failed, sum.lastFault = sum.failed+1, fmt.Errorf("%s: %w", d.Kind, fault)
		return
	}
	if sum.delivered++; d.Kind != conf.Source {
		sum.since = d.Since.Time
	}
}

func (t *trip) report(log *slog.Logger) {
	for job, sum := range t.tallies {
		if !sum.since.IsZero() {
			t.Metrics.Stage("delivery", time.Since(sum.since))
		}
		if sum.delivered > 0 {
			log.Info("delivered", "job", job, "objects", sum.delivered)
		}
		if sum.failed > 0 {
			log.Warn("not delivered, and still owed", "job", job, "objects", sum.failed, "error", sum.lastFault)
		}
	}
}
