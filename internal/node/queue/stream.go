package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// stream holds lanes. It is named by a node's ID, or is the one that all nodes share.
type stream string

const poolStream stream = "pool"

var errNoStream = errors.New("no node has used this NATS account yet")

func (s stream) name() string   { return "DENTINEL_" + string(s) }
func (s stream) prefix() string { return "dentinel." + string(s) + "." }

func (q *Queue) config(s stream) jetstream.StreamConfig {
	config := jetstream.StreamConfig{
		Name: s.name(), Subjects: []string{s.prefix() + ">"}, Retention: jetstream.WorkQueuePolicy, Replicas: q.replicas,
		// A subject holds one message, which makes publishing idempotent for as long as the work takes.
		MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
		// A message that a failing server mislays would block its subject. It expires, and is published again.
		MaxAge: 4 * q.Lease,
		// Some accounts take no stream without a size. This one holds thousands of messages.
		MaxBytes: 1 << 20,
	}
	if q.embedded != nil {
		config.Storage = jetstream.MemoryStorage // No lease outlives a crash, and a full disk cannot shut it down.
	}
	return config
}

// open makes the stream if it is absent, and else gives it the lease of the settings, and more replicas if they ask for
// more. A worker leaves all that to the nodes.
func (q *Queue) open(ctx context.Context, s stream) (jetstream.Stream, error) {
	if err := q.connected(); err != nil {
		return nil, err
	}
	found, err := q.js.Stream(ctx, s.name())
	absent := errors.Is(err, jetstream.ErrStreamNotFound)
	switch {
	case absent && q.node == "":
		return nil, errNoStream
	case absent:
		found, err = q.js.CreateStream(ctx, q.config(s))
	case err == nil && q.node != "":
		config, want := found.CachedInfo().Config, q.config(s)
		if config.Replicas < want.Replicas || config.MaxAge != want.MaxAge && !q.hasSetLease(s.name()) {
			config.Replicas, config.MaxAge = max(config.Replicas, want.Replicas), want.MaxAge
			config.MaxBytes = max(config.MaxBytes, want.MaxBytes)
			config.Duplicates = 0 // The server fits it to MaxAge, which it may not exceed.
			found, err = q.js.UpdateStream(ctx, config)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("JetStream has no working stream %s (%w); check nats.replicas, the account's limits, "+
			"and that most of the cluster's servers run", s.name(), err)
	}
	q.leaseSet.Store(s.name(), true)
	return found, nil
}

// hasSetLease reports whether a stream or consumer has had this process's lease. It gets that only once, or processes
// with different settings would keep changing what they share.
func (q *Queue) hasSetLease(name string) bool {
	_, set := q.leaseSet.Load(name)
	return set
}
