// Package queue dispatches work over NATS JetStream. Its messages only point at work that the
// data folder records, so one that is lost is published again, and one that is doubled does no harm.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"dentinel/conf"
)

// forgetAfter clears the lanes of destinations that were removed.
const forgetAfter = 7 * 24 * time.Hour

// Queue is one node's stream.
type Queue struct {
	log      *slog.Logger
	embedded *server.Server // nil with an external one
	conn     *nats.Conn
	js       jetstream.JetStream
	stream   jetstream.StreamConfig
	prefix   string
}

// Open embeds a server that keeps its files in scratch, or connects to the one in the settings.
// That one need not be up: the node can receive without it, and keeps trying.
func Open(settings conf.NATS, nodeID, scratch string, log *slog.Logger) (*Queue, error) {
	q := &Queue{log: log, prefix: "dentinel." + nodeID}
	q.stream = jetstream.StreamConfig{
		Name:      "DENTINEL_" + nodeID,
		Subjects:  []string{q.prefix + ".>"},
		Retention: jetstream.WorkQueuePolicy,
		MaxAge:    forgetAfter,
		// A subject holds one message, which makes publishing idempotent for as long as the work takes.
		MaxMsgsPerSubject:    1,
		Discard:              jetstream.DiscardNew,
		DiscardNewPerSubject: true,
	}
	var options []nats.Option
	var err error
	if settings.URL == "" {
		options, err = q.embed(scratch)
	} else {
		options, err = q.external(settings)
	}
	if err == nil {
		q.conn, err = nats.Connect(settings.URL, append(options, nats.Name("dentinel"))...)
	}
	if err == nil {
		q.js, err = jetstream.New(q.conn)
	}
	if err != nil {
		q.Close()
		return nil, fmt.Errorf("cannot start NATS (%w); check the settings under nats", err)
	}
	return q, nil
}

// embed keeps the stream in memory: it dies with the node, so no lease outlives
// a crash, and a full disk cannot shut it down.
func (q *Queue) embed(scratch string) ([]nats.Option, error) {
	embedded, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: scratch, SyncAlways: true, JetStreamMaxMemory: 64 << 20,
	})
	if err != nil {
		return nil, err
	}
	q.embedded, q.stream.Storage = embedded, jetstream.MemoryStorage
	embedded.Start()
	if !embedded.ReadyForConnections(time.Minute) {
		return nil, errors.New("the embedded server did not come up")
	}
	return []nats.Option{nats.InProcessServer(embedded)}, nil
}

func (q *Queue) external(settings conf.NATS) ([]nats.Option, error) {
	options := []nats.Option{
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { q.log.Warn("NATS reports an error", "error", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { q.log.Info("connected to NATS") }),
	}
	if settings.Credentials != "" {
		options = append(options, nats.UserCredentials(string(settings.Credentials)))
	}
	secure, err := settings.TLS.Config()
	if secure != nil {
		options = append(options, nats.Secure(secure))
	}
	return options, err
}

func (q *Queue) connected() error {
	if q.conn.IsConnected() {
		return nil
	}
	if cause := q.conn.LastError(); cause != nil {
		return fmt.Errorf("no connection to NATS (%w); check nats.url and the server", cause)
	}
	return errors.New("no connection to NATS; check nats.url and the server")
}

// Ping reports whether JetStream answers.
func (q *Queue) Ping(ctx context.Context) error {
	if err := q.connected(); err != nil {
		return err
	}
	_, err := q.js.AccountInfo(ctx)
	return err
}

// Close disconnects, and stops the embedded server.
func (q *Queue) Close() {
	if q.conn != nil {
		q.conn.Close()
	}
	if q.embedded != nil {
		q.embedded.Shutdown()
		q.embedded.WaitForShutdown()
	}
}
