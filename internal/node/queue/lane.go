package queue

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"dentinel/internal/node/retry"
)

const (
	messageVersion = 1
	fetchWait      = 5 * time.Second
	forgetAfter    = 7 * 24 * time.Hour // clears the lanes of removed destinations, and of earlier releases
)

type message struct {
	Version int    `json:"v"`
	Ref     string `json:"ref"`
}

// Item is a piece of work. Of items with the same slot, one at a time is on the queue.
type Item struct{ Slot, Ref string }

// Lane is one kind of work, with a consumer of its own, so that a lane that is stuck holds up no other.
type Lane struct {
	queue  *Queue
	stream stream
	token  string
	log    *slog.Logger
	kicked chan struct{}
}

// Lane returns this node's lane of a name, which may be any text.
func (q *Queue) Lane(name string) *Lane {
	return &Lane{q, stream(q.node), token(name), q.log.With("lane", name), make(chan struct{}, 1)}
}

// Pool returns a lane that all nodes and workers on the cluster share, if they give the same name.
func (q *Queue) Pool(name string) *Lane {
	return &Lane{q, poolStream, token(name), q.log.With("lane", "workers"), make(chan struct{}, 1)}
}

// token keeps names and UIDs out of subjects.
func token(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func (l *Lane) subject(last string) string { return l.stream.prefix() + l.token + "." + last }

// Kick makes Reconcile look for work now.
func (l *Lane) Kick() {
	select {
	case l.kicked <- struct{}{}:
	default:
	}
}

// Reconcile publishes what is due, at each kick and each interval, until ctx ends.
func (l *Lane) Reconcile(ctx context.Context, interval time.Duration, due func(context.Context) ([]Item, error)) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var errorLog retry.ErrorLog
	defer l.queue.faults.Delete(&errorLog)
	for sound := false; ; {
		var err error
		if !sound {
			_, err = l.queue.open(ctx, l.stream)
			l.queue.faults.Store(&errorLog, err)
		}
		if err == nil {
			err = l.publishDue(ctx, due)
		}
		sound = err == nil
		errorLog.Report(ctx, l.log, "cannot queue work", err)
		select {
		case <-ctx.Done():
			return
		case <-l.kicked:
		case <-ticker.C:
		}
	}
}

func (l *Lane) publishDue(ctx context.Context, due func(context.Context) ([]Item, error)) error {
	items, err := due(ctx)
	if err != nil {
		return err
	}
	for _, item := range items {
		if err := l.publish(ctx, item); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lane) publish(ctx context.Context, item Item) error {
	body, err := json.Marshal(message{messageVersion, item.Ref})
	if err != nil {
		return err
	}
	if err := l.queue.connected(); err != nil {
		return err
	}
	_, err = l.queue.js.Publish(ctx, l.subject(token(item.Slot)), body)
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok &&
		refusal.Description == server.ErrMaxMsgsPerSubject.Error() {
		return nil
	}
	return err
}

// Consume hands out one item at a time until ctx ends, and returns when the last call of handle has.
// An item leaves the queue whatever handle returns, and comes again for as long as it is due.
// After an error the lane pauses, longer each time.
func (l *Lane) Consume(ctx context.Context, pause retry.Backoff, handle func(ref string) error) {
	var consumer jetstream.Consumer
	var alone sync.Once
	var errorLog retry.ErrorLog
	defer l.queue.faults.Delete(&errorLog)
	for failures := 0; ctx.Err() == nil; {
		var msg jetstream.Msg
		var err error
		if consumer == nil {
			consumer, err = l.join(ctx)
			l.queue.faults.Store(&errorLog, err)
		}
		if err == nil {
			msg, err = fetch(ctx, consumer)
		}
		if errors.Is(err, errNoStream) {
			alone.Do(func() { l.log.Info("waiting for a node", "reason", err) })
		} else if !errors.Is(err, nats.ErrNoResponders) { // A consumer that is new, or moving, answers in a moment.
			errorLog.Report(ctx, l.log, "cannot fetch work", err)
		}
		if msg == nil {
			consumer = nil // A server that lost the stream or the consumer may just stay silent.
			if err != nil {
				retry.Sleep(ctx, time.Second)
			}
			continue
		}
		if err := l.work(msg, consumer.CachedInfo().Config.AckWait, handle); err == nil {
			failures = 0
		} else if failures++; ctx.Err() == nil {
			l.log.Warn("paused after a failure", "error", err, "pause", pause.After(failures))
			retry.Sleep(ctx, pause.After(failures))
		}
	}
}

// join makes the consumer if it is absent, and else gives it the lease of the settings.
func (l *Lane) join(ctx context.Context) (jetstream.Consumer, error) {
	stream, err := l.queue.open(ctx, l.stream)
	if err != nil {
		return nil, err
	}
	consumer, err := stream.Consumer(ctx, l.token)
	switch {
	case errors.Is(err, jetstream.ErrConsumerNotFound):
		consumer, err = stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: l.token, FilterSubject: l.subject("*"),
			AckPolicy: jetstream.AckExplicitPolicy, AckWait: l.queue.Lease, InactiveThreshold: forgetAfter,
		})
	case err == nil && consumer.CachedInfo().Config.AckWait != l.queue.Lease && !l.queue.hasSetLease(l.subject("*")):
		config := consumer.CachedInfo().Config
		config.AckWait = l.queue.Lease
		consumer, err = stream.UpdateConsumer(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("JetStream has no working consumer on %s (%w); check the account's limits",
			l.stream.name(), err)
	}
	l.queue.leaseSet.Store(l.subject("*"), true)
	return consumer, nil
}

// fetch asks for one message only, as the leases of others would run out while they wait. It returns nil if none came.
func fetch(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	batch, err := consumer.Fetch(1, jetstream.FetchContext(ctx))
	if err != nil {
		return nil, err
	}
	if msg := <-batch.Messages(); msg != nil || ctx.Err() != nil {
		return msg, nil
	}
	return nil, batch.Error()
}

// work renews the message within ackWait, which a process with other settings may have set.
func (l *Lane) work(msg jetstream.Msg, ackWait time.Duration, handle func(ref string) error) error {
	done := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(min(l.queue.Lease, ackWait) / 3):
				_ = msg.InProgress() // If this fails, the message is only delivered twice.
			}
		}
	})
	defer func() {
		close(done)
		renewing.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = msg.DoubleAck(ctx) // If this fails, the message is only delivered twice.
		l.Kick()
	}()

	var m message
	if json.Unmarshal(msg.Data(), &m) != nil || m.Version != messageVersion {
		return fmt.Errorf("dropped a message that is not of version %d", messageVersion)
	}
	return retry.Recover(func() error { return handle(m.Ref) })
}
