package dimse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"
)

// A session is the acceptor's side of an established association.
// Its methods return an error only when the association cannot go on; a failed operation is answered instead.
type session struct {
	*association
	Services
	server *Server
	peer   Peer
	log    *slog.Logger

	arriving chan arrival // not nil while a goroutine reads, or its result waits
}

type arrival struct {
	*message
	err error
}

// run returns nil when the peer asks for a release.
func (s *session) run(ctx context.Context, request *associate) error {
	err := protect(s.log, func() error {
		if err := s.accept(request); err != nil {
			return err
		}
		for {
			m, err := s.next()
			if err == nil {
				err = s.dispatch(ctx, m)
			}
			if err != nil {
				return err
			}
		}
	})
	if errors.Is(err, errReleaseRequested) {
		err = nil
	} else {
		err = s.abort(err)
	}
	if s.arriving != nil {
		<-s.arriving
	}
	if s.Closed != nil {
		s.Closed(err)
	}
	return err
}

func (s *session) accept(request *associate) error {
	var answer *associate
	answer, s.contexts = s.negotiate(request)
	s.peerLimit = request.maxLength
	s.log.Debug("association accepted", "contexts", len(s.contexts), "proposed", len(request.contexts))
	if len(s.contexts) == 0 && len(request.contexts) > 0 {
		first := request.contexts[0]
		s.log.Warn("none of the peer's SOP classes and transfer syntaxes is offered to it", "proposed", len(request.contexts),
			"first_class", longString(first.class),
			"first_syntaxes", fmt.Sprintf("%.64s", first.syntaxes[:min(8, len(first.syntaxes))]))
	}
	return s.write(answer.encode(pduAssociateAccept))
}

// listen receives the next command in the background, so that an operation can look out for a C-CANCEL.
func (s *session) listen() <-chan arrival {
	if s.arriving == nil {
		arriving := make(chan arrival, 1)
		s.arriving = arriving
		go func() {
			var m *message
			err := protect(s.log, func() (err error) {
				if err = s.await(); err == nil {
					m, err = s.receive()
				}
				return err
			})
			arriving <- arrival{m, err}
		}()
	}
	return s.arriving
}

func (s *session) next() (*message, error) {
	timeout := cmp.Or(s.server.IdleTimeout, defaultIdleTimeout)
	idle := time.NewTimer(timeout)
	defer idle.Stop()
	for draining := s.server.draining.Done(); ; {
		select {
		case got := <-s.listen():
			s.arriving = nil
			return got.message, got.err
		case <-draining:
			draining = nil
			idle.Reset(shutdownGrace)
		case <-idle.C:
			if draining == nil {
				return nil, s.abort(ErrServerClosed)
			}
			return nil, s.abort(fmt.Errorf("%w for %v", ErrIdle, timeout))
		}
	}
}

// cancelled reports, without waiting, whether the peer has cancelled the request.
func (s *session) cancelled(request *message) (bool, error) {
	select {
	case got := <-s.listen():
		if got.err == nil && got.number(commandField) == cCancel {
			s.arriving = nil
			return got.cancels(request), got.discard()
		}
		s.arriving <- got // It is handled after this operation.
		return false, s.err()
	default:
		return false, nil
	}
}

func (m *message) cancels(request *message) bool {
	return m.number(respondedID) == request.number(messageID)
}

func (s *session) dispatch(ctx context.Context, m *message) error {
	field := m.number(commandField)
	switch {
	case field == cCancel:
		return m.discard() // The cancel arrived after its operation had ended.
	case field&responseBit != 0 || m.number(messageID) < 0:
		return invalid("command %#04x is no request", field)
	case field == cStore:
		return s.store(ctx, m)
	case serviceClasses[field] != m.context.class:
		return s.finish(m, &StatusError{StatusUnrecognizedOperation, "Not an operation of this SOP class"}, 0)
	case field == cEcho:
		return s.finish(m, nil, 0)
	}
	argument, err := m.argument()
	if err != nil {
		return s.finish(m, err, StatusProcessingFailure)
	}
	query := Query{Syntax: m.context.syntax, Identifier: argument}
	switch field {
	case cFind:
		return s.find(ctx, m, query)
	case cMove:
		return s.move(ctx, m, query)
	case cGet:
		return s.get(ctx, m, query)
	default:
		return s.finish(m, s.commit(ctx, m, argument), StatusProcessingFailure)
	}
}

// finish sends the final response. If the error carries no status, the status in otherwise is sent.
func (s *session) finish(request *message, err error, otherwise Status) error {
	if broken := request.discard(); broken != nil {
		// The rest of a data set that is too large may never end, so the peer hears why and is then cut off.
		if tooLarge, ok := errors.AsType[*StatusError](broken); ok {
			_ = s.respond(request, request.response(tooLarge.Status, tooLarge.Comment), nil)
		}
		return broken
	}
	status, comment := outcome(err, otherwise)
	if err != nil && !status.IsWarning() {
		s.log.Warn("DICOM request failed", "class", longString(request.context.class), "error", err)
	}
	return s.respond(request, request.response(status, comment), nil)
}

func (s *session) respond(request *message, response command, dataSet []byte) error {
	var data io.Reader
	if dataSet != nil {
		data = bytes.NewReader(dataSet)
	}
	return s.send(request.context.id, response, data)
}
