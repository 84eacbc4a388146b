// Package queue dispatches work over NATS JetStream. Its messages only point at work that the
// data folder records, so one that is lost is published again, and one that is doubled does no harm.
package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"dentinel/conf"
)

// Queue is a node's or a worker's connection.
type Queue struct {
	// Lease is how long a silent consumer or a stalled transfer is waited for.
	Lease time.Duration

	node     string // "" in a worker
	replicas int
	log      *slog.Logger
	embedded *server.Server // nil with an external one
	conn     *nats.Conn
	js       jetstream.JetStream
	refusal  atomic.Pointer[error] // why the last try to connect failed
	leaseSet sync.Map              // the names of streams and consumers
	faults   sync.Map              // for each loop of a lane, the result of its latest try to open its stream or consumer
}

// Open embeds a server that keeps its files in scratch, or connects to the one in the settings.
// That one need not be up: the node can receive without it, and keeps trying.
func Open(settings conf.NATS, nodeID, scratch string, log *slog.Logger) (*Queue, error) {
	q := &Queue{Lease: settings.Lease, node: nodeID, replicas: settings.Replicas, log: log}
	var options []nats.Option
	var err error
	if settings.URL == "" {
		options, err = q.embed(scratch)
	} else {
		options, err = credentials(settings)
		options = append(options, q.reconnectOptions()...)
	}
	if err == nil {
		err = q.connect(settings.URL, options)
	}
	if err != nil {
		q.Close()
		return nil, fmt.Errorf("cannot start NATS (%w); check the settings under nats", err)
	}
	return q, nil
}

// Join connects a worker to the external server, which need not be up.
func Join(settings conf.NATS, log *slog.Logger) (*Queue, error) { return Open(settings, "", "", log) }

// Check connects to the external server once, and makes the stream and the consumers that a node with one destination
// needs. It removes them again.
func Check(ctx context.Context, settings conf.NATS) error {
	q := &Queue{Lease: settings.Lease, node: "check-" + rand.Text(), replicas: settings.Replicas}
	defer q.Close()
	options, err := credentials(settings)
	if err == nil {
		err = q.connect(settings.URL, options)
	}
	if err != nil {
		return fmt.Errorf("no connection to NATS (%w); check the settings under nats, and the server", err)
	}
	if err := q.Ping(ctx); err != nil {
		return err
	}
	defer func() { _ = q.js.DeleteStream(context.WithoutCancel(ctx), stream(q.node).name()) }() // It may not exist.
	for _, name := range []string{"analysis", "results", "scans"} {
		if _, err := (&Lane{queue: q, stream: stream(q.node), token: name}).join(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) connect(url string, options []nats.Option) (err error) {
	if q.conn, err = nats.Connect(url, append(options, nats.Name("dentinel "+q.node))...); err == nil {
		q.js, err = jetstream.New(q.conn)
	}
	return err
}

func (q *Queue) embed(scratch string) ([]nats.Option, error) {
	embedded, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: scratch, SyncAlways: true, JetStreamMaxMemory: 64 << 20,
	})
	if err != nil {
		return nil, err
	}
	q.embedded, q.replicas = embedded, 1
	embedded.Start()
	if !embedded.ReadyForConnections(time.Minute) {
		return nil, errors.New("the embedded server did not come up")
	}
	return []nats.Option{nats.InProcessServer(embedded)}, nil
}

func credentials(settings conf.NATS) (options []nats.Option, err error) {
	if settings.Credentials != "" {
		options = append(options, nats.UserCredentials(string(settings.Credentials)))
	}
	options = append(options, nats.UserInfo(settings.Username, settings.Password), nats.Token(settings.Token))
	secure, err := settings.TLS.Config()
	if secure != nil {
		options = append(options, nats.Secure(secure))
	}
	return options, err
}

// reconnectOptions make the client reconnect for ever, and leave a silent server within half a lease. It buffers
// nothing meanwhile, since whatever matters is sent again from the data folder.
func (q *Queue) reconnectOptions() []nats.Option {
	return []nats.Option{
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectBufSize(-1),
		nats.ReconnectWait(time.Second), nats.PingInterval(max(q.Lease/6, time.Second)), nats.MaxPingsOutstanding(2),
		nats.FlusherTimeout(q.Lease),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			q.log.Warn("NATS reports an error", "error", err)
		}),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { q.refusal.Store(&err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			q.refusal.Store(nil)
			q.log.Info("connected to NATS", "server", conn.ConnectedAddr())
		}),
	}
}

// External reports whether workers elsewhere can reach this queue.
func (q *Queue) External() bool { return q.embedded == nil }

// Steady returns a function that reports whether the connection has lasted since this call.
func (q *Queue) Steady() func() bool {
	before := q.conn.Stats().Reconnects
	return func() bool { return q.conn.IsConnected() && q.conn.Stats().Reconnects == before }
}

func (q *Queue) connected() error {
	if q.conn.IsConnected() {
		return nil
	}
	cause := q.conn.LastError()
	if refusal := q.refusal.Load(); cause == nil && refusal != nil {
		cause = *refusal
	}
	if cause != nil {
		return fmt.Errorf("no connection to NATS (%w); check the settings under nats, and the server", cause)
	}
	return errors.New("no connection to NATS; check nats.url and the server")
}

// Ping reports whether JetStream answers, and has let each lane have its stream and consumer.
func (q *Queue) Ping(ctx context.Context) (fault error) {
	if err := q.connected(); err != nil {
		return err
	}
	if _, err := q.js.AccountInfo(ctx); err != nil {
		return fmt.Errorf("JetStream does not answer (%w); enable it for this account, "+
			"and start most of the cluster's servers", err)
	}
	q.faults.Range(func(_, latest any) bool {
		fault, _ = latest.(error)
		return fault == nil
	})
	return fault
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
