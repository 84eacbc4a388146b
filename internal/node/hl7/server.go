package hl7

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"
)

// maxConnections bounds those that are open. A sender keeps its own for days.
const maxConnections = 32

// Server receives messages over MLLP, and answers each before it reads the next.
type Server struct {
	Us      Party
	Charset Charset // of a message that names none
	// Admits decides on each connection, before anything is read.
	Admits func(ctx context.Context, from netip.Addr) bool
	// Handle returns nil once the message is on disk.
	Handle func(ctx context.Context, m *Message, from netip.Addr) error
	Log    *slog.Logger
}

// Serve closes the listener and all its connections when ctx ends, and returns once each handler has.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	var running sync.WaitGroup
	defer running.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for places := make(chan struct{}, maxConnections); ; {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // Running out of file descriptors is temporary.
			s.Log.Warn("cannot accept an HL7 connection", "error", err)
			time.Sleep(time.Second)
			continue
		}
		running.Go(func() {
			defer func() { _ = conn.Close() }()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			address, _ := netip.ParseAddrPort(conn.RemoteAddr().String()) // The zero address is admitted by nobody.
			from := address.Addr().Unmap()
			if err := s.admit(ctx, conn, from, places); err != nil && !errors.Is(err, io.EOF) && ctx.Err() == nil {
				s.Log.Warn("HL7 connection ended", "address", from, "error", err)
			}
		})
	}
}

func (s *Server) admit(ctx context.Context, conn net.Conn, from netip.Addr, places chan struct{}) error {
	if !s.Admits(ctx, from) {
		return errors.New("this host may not send; add it to hl7.hosts")
	}
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
	default:
		return errors.New("too many connections are open")
	}
	if secured, ok := conn.(*tls.Conn); ok {
		_ = conn.SetDeadline(time.Now().Add(timeout)) // It fails only where the handshake will.
		if err := secured.HandshakeContext(ctx); err != nil {
			return err
		}
	}
	for in := bufio.NewReader(conn); ; {
		if err := s.exchange(ctx, conn, in, from); err != nil {
			return err
		}
	}
}

// exchange answers one message. After an error the connection cannot go on.
func (s *Server) exchange(ctx context.Context, conn net.Conn, in *bufio.Reader, from netip.Addr) error {
	answer := func(m *Message, fault error) error {
		if fault != nil {
			s.Log.Warn("HL7 message not accepted", "address", from, "error", fault)
		}
		_ = conn.SetDeadline(time.Now().Add(timeout)) // It fails only where the write will.
		return writeBlock(conn, acknowledge(m, fault, s.Us))
	}
	_ = conn.SetDeadline(time.Time{})
	if err := awaitBlock(in); errors.Is(err, errNoBlock) {
		return errors.Join(err, answer(new(Message), err))
	} else if err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Now().Add(timeout))
	data, err := readBlock(in)
	m, fault := Parse(data, s.Charset)
	switch {
	case errors.Is(err, errTooLarge):
		return errors.Join(answer(m, err), skipBlock(in))
	case err != nil:
		return err
	case fault == nil:
		fault = s.Handle(ctx, m, from)
	}
	return answer(m, fault)
}
