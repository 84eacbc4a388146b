package delivery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
)

const (
	// After this many broken sessions in a row the batch ends, since no single object can be the cause.
	maxBreaks = 3
	// After this many refusals an object is offered only once a day, or when the settings change.
	maxRefusals = 20
)

type item struct {
	index.Delivery
	object Object
}

// A batch is what is due of one series, sent under one version of the settings.
type batch struct {
	*Sender
	settings    *conf.Settings
	destination conf.Destination
	breaks      int
	tallies     map[string]*tally // by job
}

// collect lists the objects to send, and checks each against its checksum.
func (b *batch) collect(ctx context.Context, scanID string) ([]item, error) {
	if waits, err := b.Index.GivesWay(ctx, b.route()); waits || err != nil {
		return nil, err
	}
	due, err := b.Index.Due(ctx, b.route(), scanID)
	if err != nil {
		return nil, err
	}
	var items []item
	for _, d := range due {
		it := item{Delivery: d}
		fault := it.load(b.Dir)
		if fault == nil {
			items = append(items, it)
			continue
		}
		b.count(d, fault)
		if err := b.Index.Postpone(ctx, b.Name, d.Number, fault.Error(), index.MaxDelay); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (it *item) load(dir *datadir.Dir) (err error) {
	extent := datadir.Extent(it.Extent)
	if err := dir.Verify(extent); err != nil {
		return err
	}
	it.object, err = NewObject(func() (io.ReadCloser, error) { return dir.Open(extent) })
	it.object.UID = it.UID // The index has the data set's, which a scanner's command may have contradicted.
	return err
}

func (b *batch) deliver(ctx context.Context, items []item) error {
	transport, err := NewTransport(b.settings, b.destination)
	for err == nil && len(items) > 0 {
		objects := make([]Object, len(items))
		for i, it := range items {
			objects[i] = it.object
		}
		var session Session
		if session, err = transport.Open(ctx, objects); err == nil {
			items, err = b.sendUntilBroken(ctx, session, items)
			session.Close()
		}
	}
	return err
}

// sendUntilBroken sends items until the session fails, and returns those that are left for a new session.
func (b *batch) sendUntilBroken(ctx context.Context, session Session, items []item) ([]item, error) {
	for i, it := range items {
		if b.Settings() != b.settings {
			return nil, nil // The rest goes in another batch, if it is still owed under the new settings.
		}
		if waits, err := b.Index.GivesWay(ctx, b.route()); waits || err != nil {
			return nil, err
		}
		if owed, err := b.Index.Offer(ctx, b.Name, it.Object); err != nil {
			return nil, err
		} else if !owed {
			continue
		}
		fault := session.Send(ctx, it.object)
		if fault == nil {
			b.breaks = 0
			b.count(it.Delivery, nil)
			if err := b.Index.Delivered(context.WithoutCancel(ctx), b.Name, it.Number); err != nil {
				return nil, err
			}
			continue
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		b.count(it.Delivery, b.loggable(fault))
		delay := Backoff(b.settings).After(it.Failures + 1)
		if Refused(fault) && !outOfResources(fault) && it.Failures >= maxRefusals {
			delay = index.MaxDelay
		}
		if err := b.Index.Postpone(ctx, b.Name, it.Number, fault.Error(), delay); err != nil {
			return nil, err
		}
		if Refused(fault) {
			continue
		}
		if b.breaks++; b.breaks == maxBreaks || timedOut(fault) { // One long wait is enough for the other series.
			return nil, fault
		}
		return items[i+1:], nil
	}
	return nil, nil
}

// putOff delays a series that fails although its destination is up, for longer with each try.
func (b *batch) putOff(ctx context.Context, scanID string, items []item, fault error) error {
	failures, reason := 0, fault.Error()
	for _, it := range items {
		failures += it.Failures
	}
	delay := Backoff(b.settings).After(1 + failures/maxBreaks)
	if timedOut(fault) {
		reason += "; if it is only slow, raise delivery.timeout"
	}
	b.Log.Warn("put off a series that the destination does not take", "series", scanID, "job", items[0].JobID,
		"error", reason, "pause", delay)
	if b.breaks == 0 { // No session opened, so nothing has counted this failure.
		if err := b.Index.Postpone(ctx, b.Name, items[0].Number, reason, delay); err != nil {
			return err
		}
	}
	return b.Index.PutOff(ctx, b.route(), scanID, reason, delay)
}

func timedOut(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// loggable leaves out a PACS's own comment, which may name the patient. The index keeps it.
func (b *batch) loggable(fault error) error {
	if answer, ok := errors.AsType[*dimse.StatusError](fault); ok && b.destination.URL == "" {
		return &dimse.StatusError{Status: answer.Status}
	}
	return fault
}

func outOfResources(err error) bool {
	answer, ok := errors.AsType[*dimse.StatusError](err)
	return ok && answer.Status&0xFF00 == dimse.StatusOutOfResources
}

// A tally counts the outcomes of a job's objects, so that they make one line in the log.
type tally struct {
	delivered, failed int
	lastFault         error
	since             time.Time // when a delivered result became owed
}

func (b *batch) count(d index.Delivery, fault error) {
	b.Metrics.Delivery(b.Name, fault == nil)
	if b.tallies[d.JobID] == nil {
		b.tallies[d.JobID] = new(tally)
	}
	sum := b.tallies[d.JobID]
	if fault != nil {
		sum.failed, sum.lastFault = sum.failed+1, fmt.Errorf("%s: %w", d.Kind, fault)
		return
	}
	if sum.delivered++; d.Kind != conf.Source {
		sum.since = d.Since.Time
	}
}

func (b *batch) report(log *slog.Logger) {
	for job, sum := range b.tallies {
		if !sum.since.IsZero() {
			b.Metrics.Stage("delivery", time.Since(sum.since))
		}
		if sum.delivered > 0 {
			log.Info("delivered", "job", job, "objects", sum.delivered)
		}
		if sum.failed > 0 {
			log.Warn("not delivered, and still owed", "job", job, "objects", sum.failed, "error", sum.lastFault)
		}
	}
}
