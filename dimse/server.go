package dimse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	defaultMaxAssociations  = 64
	defaultMaxInstanceSize  = 4 << 30
	defaultHandshakeTimeout = 30 * time.Second
	defaultIdleTimeout      = 5 * time.Minute
	defaultStallTimeout     = time.Minute

	// maxHandshakes bounds the connections that have not yet said who they are. One more displaces the oldest,
	// so that silent connections cannot lock a scanner out.
	maxHandshakes = 128
	// shutdownGrace replaces the idle timeout during a shutdown: long enough for the pause between two slices.
	shutdownGrace = time.Second
)

// ErrServerClosed is what Serve returns after Shutdown, and the cause of an association that Shutdown ended.
var ErrServerClosed = errors.New("the DICOM server is shutting down")

// ErrIdle is the cause of an association that was aborted because no message came within IdleTimeout.
var ErrIdle = errors.New("the peer was idle")

// A Server accepts associations. Set its fields before the first call of Serve.
type Server struct {
	// Accept decides on each association. An error rejects it, and is logged with the peer's titles and address:
	// wrap ErrCallingAE, ErrCalledAE or ErrBusy, and say what was expected. If Accept is nil, anyone may verify and no
	// more. Its context, which the handlers get too, ends when Shutdown runs out of time, or else after Closed.
	Accept func(context.Context, Peer) (Services, error)
	// Rejected, if not nil, is told of each association that is rejected, by Accept or before it. The peer's titles may be
	// blank.
	Rejected func(Peer, error)

	Log              *slog.Logger  // slog.Default if nil
	MaxAssociations  int           // open at once; 64 if 0
	MaxInstanceSize  int64         // bytes of one data set; 4 GiB if 0
	HandshakeTimeout time.Duration // from connection to association request, TLS included; 30 s if 0
	IdleTimeout      time.Duration // between messages; 5 min if 0
	StallTimeout     time.Duration // for each read and write within a message; 1 min if 0

	setup    sync.Once
	draining context.Context // ends when Shutdown begins
	drain    context.CancelFunc
	alive    context.Context // ends when Shutdown runs out of time
	kill     context.CancelCauseFunc
	running  sync.WaitGroup

	mu           sync.Mutex
	handshakes   []*association // oldest first
	associations int
}

// A Peer is the other end of an association.
type Peer struct {
	CallingAE string // never blank in Accept
	CalledAE  string
	Addr      netip.AddrPort
	TLS       *tls.ConnectionState // nil without TLS
}

// Services are what one association may use. The contexts of a nil handler are refused. Verification is always offered.
// An association calls its handlers one at a time.
type Services struct {
	Store  StoreHandler
	Query  QueryHandler
	Commit CommitHandler

	// Closed, if not nil, is called once, after the last handler has returned: with nil for a release,
	// before that is confirmed to the peer, and otherwise with what ended the association.
	Closed func(error)
}

func (s *Server) init() {
	s.setup.Do(func() {
		s.draining, s.drain = context.WithCancel(context.Background())
		s.alive, s.kill = context.WithCancelCause(context.Background())
	})
}

// Serve serves each connection in a goroutine until Shutdown, and closes the listener. It may run on several listeners.
// For TLS, give it tls.NewListener(listener, TLSProfile(config)).
func (s *Server) Serve(listener net.Listener) error {
	s.init()
	defer func() { _ = listener.Close() }()
	if !s.spawn(nil) {
		return ErrServerClosed
	}
	defer s.running.Done()
	defer context.AfterFunc(s.draining, func() { _ = listener.Close() })()
	for pause := time.Duration(0); ; {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			pause = 0
			a := newAssociation(conn, cmp.Or(s.StallTimeout, defaultStallTimeout))
			if s.spawn(a) {
				go s.serve(a)
			} else {
				_ = conn.Close()
			}
		case s.draining.Err() != nil:
			return ErrServerClosed
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			// An error such as running out of file descriptors is temporary, so the server tries again.
			pause = min(2*pause+5*time.Millisecond, time.Second)
			s.log().Warn("cannot accept a DICOM connection", "error", err, "retry_in", pause)
			time.Sleep(pause)
		}
	}
}

// Shutdown stops listening and lets associations run until they are released or fall idle for a second.
// When ctx ends, it aborts the rest and returns ctx's error. Either way it waits for the handlers to return.
func (s *Server) Shutdown(ctx context.Context) error {
	s.init()
	s.mu.Lock()
	s.drain()
	for _, a := range s.handshakes {
		a.drop(ErrServerClosed)
	}
	s.mu.Unlock()
	inTime := context.AfterFunc(ctx, func() { s.kill(ErrServerClosed) })
	s.running.Wait()
	if !inTime() {
		return ctx.Err()
	}
	return nil
}

var errDisplaced = errors.New("too many connections are waiting to associate")

// spawn counts one more goroutine, and its connection if it has one, unless the server is shutting down.
func (s *Server) spawn(a *association) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Err() != nil {
		return false
	}
	s.running.Add(1)
	if a != nil {
		s.handshakes = append(s.handshakes, a)
	}
	if len(s.handshakes) > maxHandshakes {
		s.handshakes[0].drop(errDisplaced)
		s.handshakes = slices.Delete(s.handshakes, 0, 1)
	}
	return true
}

func (s *Server) endHandshake(a *association) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handshakes = slices.DeleteFunc(s.handshakes, func(other *association) bool { return other == a })
}

// occupy takes one of the places for associations, if one is free. vacate gives it back.
func (s *Server) occupy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.associations >= cmp.Or(s.MaxAssociations, defaultMaxAssociations) {
		return false
	}
	s.associations++
	return true
}

func (s *Server) vacate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.associations--
}

func (s *Server) log() *slog.Logger {
	return cmp.Or(s.Log, slog.Default())
}
