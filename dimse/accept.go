package dimse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"runtime/debug"
	"syscall"
	"time"
)

// serve takes one connection from its first byte to its close.
func (s *Server) serve(a *association) {
	defer s.running.Done()
	ctx, cancel := context.WithCancel(s.alive)
	defer cancel()
	defer context.AfterFunc(s.alive, func() { _ = a.abort(ErrServerClosed) })()
	log := s.log().With("address", a.conn.RemoteAddr().String())
	err := protect(log, func() error {
		request, err := s.handshake(ctx, a)
		if err != nil {
			level := slog.LevelWarn
			if errors.Is(err, errDisconnected) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, ErrServerClosed) {
				level = slog.LevelDebug // a monitor that only checks the port
			}
			log.Log(ctx, level, "connection ended before an association", "error", err)
			return err
		}
		log := log.With("calling_ae", request.calling, "called_ae", request.called)
		return s.associate(ctx, &session{association: a, server: s, log: log}, request)
	})
	_ = a.abort(err)
}

// protect turns a panic into an error, so that it costs one association and no more.
func protect(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("panic in a DICOM exchange", "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return work()
}

func (s *Server) handshake(ctx context.Context, a *association) (*associate, error) {
	defer s.endHandshake(a)
	timeout := cmp.Or(s.HandshakeTimeout, defaultHandshakeTimeout)
	defer time.AfterFunc(timeout, func() { a.drop(fmt.Errorf("no association request within %v", timeout)) }).Stop()
	if secured, ok := a.conn.(*tls.Conn); ok {
		if err := secured.HandshakeContext(ctx); err != nil {
			return nil, a.close(explainTLS(err))
		}
	}
	if err := a.await(); err != nil {
		return nil, err
	}
	kind, length, err := a.readHeader()
	if err != nil {
		return nil, err
	}
	if kind != pduAssociateRequest {
		return nil, unexpected(kind)
	}
	body, err := a.readBody(length)
	if err != nil {
		return nil, err
	}
	return decodeAssociate(body)
}

// associate answers the request, and serves the association if it is accepted.
func (s *Server) associate(ctx context.Context, session *session, request *associate) error {
	session.peer = Peer{CallingAE: request.calling, CalledAE: request.called}
	session.peer.Addr, _ = netip.ParseAddrPort(session.conn.RemoteAddr().String()) // zero on other networks than IP
	if secured, ok := session.conn.(*tls.Conn); ok {
		session.peer.TLS = new(secured.ConnectionState())
	}
	var rejection error
	err := func() error {
		if !s.occupy() {
			rejection = fmt.Errorf("%w: the limit of %d associations is reached",
				ErrBusy, cmp.Or(s.MaxAssociations, defaultMaxAssociations))
			return nil
		}
		// The slot is freed before the peer is told, so that a peer that reconnects at once is not rejected as busy.
		defer s.vacate()
		if session.Services, rejection = s.admit(ctx, session, request); rejection != nil {
			return nil
		}
		return session.run(ctx, request)
	}()
	switch {
	case rejection != nil:
		session.log.Warn("association rejected", "reason", rejection)
		if s.Rejected != nil {
			s.Rejected(session.peer, rejection)
		}
		_ = session.write(encodeReject(rejection))
		return session.close(rejection)
	case err != nil:
		session.log.Warn("association ended without a release", "error", err)
		return err
	}
	_ = session.write(encodeRelease(pduReleaseResponse))
	return session.close(errReleased)
}

func (s *Server) admit(ctx context.Context, session *session, request *associate) (Services, error) {
	switch {
	case request.version&1 == 0:
		return Services{}, fmt.Errorf("%w: expected 1, got %d", errProtocolVersion, request.version)
	case request.application != applicationContext:
		return Services{}, fmt.Errorf("%w: expected %s, got %.80q",
			errApplicationContext, applicationContext, request.application)
	case request.calling == "":
		return Services{}, fmt.Errorf("%w: it is blank; give the sender an AE title", ErrCallingAE)
	}
	if s.Accept == nil {
		return Services{}, nil
	}
	return s.Accept(ctx, session.peer)
}
