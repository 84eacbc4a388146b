package dimse

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	readBufferSize = 128 << 10
	// abortTimeout limits how long sending an A-ABORT may take, since the peer may no longer be reading.
	abortTimeout = time.Second
)

var (
	errReleaseRequested = errors.New("the peer asked to release the association")
	errReleased         = errors.New("the association was released")
	errAborted          = errors.New("the peer aborted the association")
	errDisconnected     = errors.New("the peer closed the connection without a release")
)

// An association carries PDUs over one connection. One goroutine may read while another writes, and any may end it.
type association struct {
	conn      net.Conn
	stall     time.Duration // for each read and each write
	contexts  []presentationContext
	peerLimit uint32 // the longest PDU that the peer takes; 0 is no limit

	in       *bufio.Reader
	awaiting bool // between messages, where the caller keeps the time
	pduLeft  int  // unread bytes of the current P-DATA-TF

	writing  sync.Mutex
	out      []byte
	quickAck func()
	lastID   int // of our requests

	cause atomic.Pointer[error] // why it ended
}

// presentationContext is an accepted pair of SOP class and transfer syntax.
type presentationContext struct {
	id            byte
	class, syntax string
	serve, use    bool // whether we are its SCP, its SCU
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func newAssociation(conn net.Conn, stall time.Duration) *association {
	a := &association{conn: conn, stall: stall, quickAck: quickAck(conn)}
	a.in = bufio.NewReaderSize(readerFunc(a.read), readBufferSize)
	return a
}

// read never returns io.EOF, so that nobody can take a lost connection for the end of a data set.
func (a *association) read(p []byte) (int, error) {
	var deadline time.Time
	if !a.awaiting {
		deadline = time.Now().Add(a.stall)
	}
	_ = a.conn.SetReadDeadline(deadline) // fails only where the read will
	n, err := a.conn.Read(p)
	switch {
	case n > 0 || err == nil:
		return n, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return 0, a.close(errDisconnected)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, a.abort(fmt.Errorf("the peer sent nothing for %v: %w", a.stall, os.ErrDeadlineExceeded))
	}
	return 0, a.close(err)
}

// await blocks, with no deadline, until there is something to read.
func (a *association) await() error {
	a.awaiting = true
	_, err := a.in.Peek(1)
	a.awaiting = false
	return err
}

func (a *association) readHeader() (kind byte, length int, err error) {
	var header [pduHeaderSize]byte
	if _, err := io.ReadFull(a.in, header[:]); err != nil {
		return 0, 0, err
	}
	kind, size := header[0], binary.BigEndian.Uint32(header[2:])
	const tlsAlert, tlsHandshake = 21, 22
	switch {
	case kind == tlsAlert || kind == tlsHandshake:
		return 0, 0, &protocolError{abortUnrecognizedPDU, "the peer speaks TLS and this side does not: set both alike"}
	case kind < pduAssociateRequest || kind > pduAbort:
		return 0, 0, &protocolError{
			abortUnrecognizedPDU, fmt.Sprintf("the peer does not speak DICOM (it sent %q): check the port", header),
		}
	case kind == pduAbort:
		return 0, 0, a.close(errAborted)
	case size > maxPDU+maxPDUSlack:
		return 0, 0, invalid("a PDU of %d bytes is over the limit of %d", size, maxPDU)
	}
	return kind, int(size), nil
}

// readBody allocates as bytes arrive, so that a false length in a header cannot exhaust the memory.
func (a *association) readBody(length int) ([]byte, error) {
	return io.ReadAll(io.LimitReader(a.in, int64(length)))
}

func unexpected(kind byte) error {
	return &protocolError{abortUnexpectedPDU, fmt.Sprintf("a PDU of type %d came out of turn", kind)}
}

// write sends a whole PDU in one call, so that no part of it waits for an acknowledgement.
func (a *association) write(pdu []byte) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	_ = a.conn.SetWriteDeadline(time.Now().Add(a.stall)) // fails only where the write will
	_, err := a.conn.Write(pdu)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("the peer took nothing for %v: %w", a.stall, os.ErrDeadlineExceeded)
	}
	if err != nil {
		return a.close(err)
	}
	a.quickAck()
	return nil
}

// abort sends an A-ABORT (PS3.8 section 9.3.8) and closes the connection. Like close, it returns the cause for which
// the association first ended.
func (a *association) abort(cause error) error {
	if !a.cause.CompareAndSwap(nil, &cause) {
		return a.err()
	}
	// In the middle of another PDU, the peer would take the abort for data.
	if a.writing.TryLock() {
		defer a.writing.Unlock()
		_ = a.conn.SetWriteDeadline(time.Now().Add(abortTimeout))
		_, _ = a.conn.Write(encodeAbort(cause))
	}
	_ = a.conn.Close()
	return cause
}

func (a *association) close(cause error) error {
	if a.cause.CompareAndSwap(nil, &cause) {
		_ = a.conn.Close()
	}
	return a.err()
}

// drop closes the connection without sending TLS's closing alert, so it never blocks.
func (a *association) drop(cause error) {
	a.cause.CompareAndSwap(nil, &cause)
	_ = socket(a.conn).Close()
}

// err is nil while the association is open.
func (a *association) err() error {
	if cause := a.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

func (a *association) context(match func(presentationContext) bool) (presentationContext, bool) {
	for _, c := range a.contexts {
		if match(c) {
			return c, true
		}
	}
	return presentationContext{}, false
}
