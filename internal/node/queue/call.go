package queue

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
)

// Calls and announcements bypass JetStream: each is repeated every second or so, and worthless once it is old.

const workersSubject = "dentinel.workers"

func callSubject(node string) string { return "dentinel.call." + node }

// Call asks a node a question that it answers with yes or no.
func (q *Queue) Call(ctx context.Context, node string, question any) (yes bool, err error) {
	body, err := json.Marshal(question)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, q.Lease/3)
	defer cancel()
	reply, err := q.conn.RequestWithContext(ctx, callSubject(node), body)
	if err != nil {
		return false, err
	}
	err = json.Unmarshal(reply.Data, &yes)
	return yes, err
}

// Answer serves the calls to this node, one at a time, until the queue is closed.
// It refuses to if a node with the same ID answers already, as the two would take each other's work.
func Answer[T any](ctx context.Context, q *Queue, answer func(T) bool) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := q.Call(ctx, q.node, new(T)); err == nil {
		return errors.New("another node on this NATS account runs from a copy of this data folder; stop it, " +
			"or give each its own account")
	}
	_, err := q.conn.Subscribe(callSubject(q.node), func(msg *nats.Msg) {
		var question T
		reply, _ := json.Marshal(json.Unmarshal(msg.Data, &question) == nil && answer(question))
		_ = msg.Respond(reply) // The caller asks again.
	})
	return err
}

// Announce tells every node of a worker, if they can be reached.
func (q *Queue) Announce(worker any) {
	if body, err := json.Marshal(worker); err == nil {
		_ = q.conn.Publish(workersSubject, body)
	}
}

// Listen passes on what workers announce, until the queue is closed.
func Listen[T any](q *Queue, handle func(T)) error {
	_, err := q.conn.Subscribe(workersSubject, func(msg *nats.Msg) {
		var worker T
		if json.Unmarshal(msg.Data, &worker) == nil {
			handle(worker)
		}
	})
	return err
}
