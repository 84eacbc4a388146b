package dimse

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// Bits of a fragment's message control header (PS3.8 annex E).
const (
	fragmentOfCommand = 1
	lastFragment      = 2
)

const (
	// maxFragmentSize bounds the buffer for sending, whatever the peer would take.
	maxFragmentSize = 256 << 10
	// maxArgumentSize bounds a data set that is held in memory: a query, or a list of instances to commit.
	maxArgumentSize = 4 << 20
)

// A message is a command and, unless data is nil, a data set that is still on the wire.
// The data set must be read or discarded before the next message is received.
type message struct {
	command
	context presentationContext
	data    *fragments
}

// receive returns errReleaseRequested in place of a message. Any other error has ended the association.
func (a *association) receive() (*message, error) {
	stream := &fragments{a: a, kind: fragmentOfCommand, limit: maxCommandSize}
	encoded, err := io.ReadAll(stream)
	if errors.Is(err, errReleaseRequested) {
		return nil, err
	}
	if err != nil {
		return nil, a.abort(err)
	}
	m := &message{}
	if m.command, err = decodeCommand(encoded); err != nil {
		return nil, a.abort(err)
	}
	var accepted bool
	if m.context, accepted = a.context(func(c presentationContext) bool { return c.id == stream.context }); !accepted {
		return nil, a.abort(invalid("a message on presentation context %d, which was not accepted", stream.context))
	}
	if m.hasDataSet() {
		m.data = &fragments{a: a, context: stream.context, begun: true, limit: maxArgumentSize}
	}
	return m, nil
}

// argument reads a small data set whole.
func (m *message) argument() ([]byte, error) {
	if m.data == nil {
		return nil, nil
	}
	return io.ReadAll(m.data)
}

func (m *message) discard() error {
	if m.data == nil {
		return nil
	}
	_, err := m.data.WriteTo(io.Discard)
	return err
}

// fragments reads one command or data set from its PDVs. It gives io.EOF only after the last of them.
type fragments struct {
	a       *association
	kind    byte // fragmentOfCommand or 0
	context byte
	limit   int64

	begun, last bool
	left        int // in the current fragment
	total       int64
	err         error
}

func (f *fragments) Read(p []byte) (int, error) {
	if err := f.fill(); err != nil {
		return 0, err
	}
	n, err := f.a.in.Read(p[:min(len(p), f.left)])
	f.left, f.err = f.left-n, err
	return n, err
}

// WriteTo passes the bytes on from where they arrived, with no copy.
func (f *fragments) WriteTo(w io.Writer) (written int64, err error) {
	in := f.a.in
	for f.fill() == nil {
		if _, f.err = in.Peek(1); f.err != nil {
			break
		}
		chunk, _ := in.Peek(min(f.left, in.Buffered()))
		n, err := w.Write(chunk)
		_, _ = in.Discard(n)
		f.left, written = f.left-n, written+int64(n)
		if err != nil {
			return written, err
		}
	}
	if errors.Is(f.err, io.EOF) {
		return written, nil
	}
	return written, f.err
}

func (f *fragments) fill() error {
	for f.err == nil && f.left == 0 {
		f.err = f.next()
	}
	return f.err
}

func (f *fragments) next() error {
	if f.last {
		return io.EOF
	}
	a := f.a
	for a.pduLeft == 0 {
		kind, length, err := a.readHeader()
		switch {
		case err != nil:
			return err
		case kind == pduReleaseRequest && !f.begun:
			if _, err := a.in.Discard(length); err != nil {
				return err
			}
			return errReleaseRequested
		case kind != pduData:
			return unexpected(kind)
		}
		a.pduLeft = length
	}
	if a.pduLeft < pdvHeaderSize {
		return invalid("a fragment's header runs past the end of its PDU")
	}
	var header [pdvHeaderSize]byte
	if _, err := io.ReadFull(a.in, header[:]); err != nil {
		return err
	}
	a.pduLeft -= pdvHeaderSize
	size, context, control := int64(binary.BigEndian.Uint32(header[:]))-2, header[4], header[5]
	switch {
	case size < 0 || size > int64(a.pduLeft):
		return invalid("a fragment of %d bytes where its PDU has %d left", size, a.pduLeft)
	case control&fragmentOfCommand != f.kind:
		return invalid("fragments of a command and of a data set are out of order")
	case f.begun && context != f.context:
		return invalid("one message on presentation contexts %d and %d", f.context, context)
	case f.total+size > f.limit:
		return &StatusError{StatusOutOfResources, fmt.Sprintf("Larger than the limit of %d bytes", f.limit)}
	}
	f.begun, f.last, f.context = true, control&lastFragment != 0, context
	f.left, f.total = int(size), f.total+size
	a.pduLeft -= f.left
	return nil
}

// send writes a command and, unless data is nil, its data set. An error has ended the association.
func (a *association) send(context byte, c command, data io.Reader) error {
	c.setNumber(dataSetType, noDataSet)
	if data != nil {
		c.setNumber(dataSetType, withDataSet)
	}
	if err := a.sendFragments(context, fragmentOfCommand, bytes.NewReader(c.encode())); err != nil || data == nil {
		return err
	}
	return a.sendFragments(context, 0, data)
}

func (a *association) sendFragments(context, control byte, from io.Reader) error {
	const headers = pduHeaderSize + pdvHeaderSize
	if a.out == nil {
		limit := int64(a.peerLimit)
		if limit == 0 {
			limit = math.MaxUint32
		}
		// Fragments have an even length. One byte more is read ahead, to learn which is the last.
		a.out = make([]byte, headers+min(limit-pdvHeaderSize, maxFragmentSize)&^1+1)
	}
	payload, held := a.out[headers:], 0
	for control&lastFragment == 0 {
		n, err := readUpTo(from, payload[held:])
		if err != nil {
			return a.abort(fmt.Errorf("reading the object to send: %w", err))
		}
		size := min(held+n, len(payload)-1)
		if size == held+n {
			control |= lastFragment
		}
		a.out[0], a.out[1], a.out[10], a.out[11] = pduData, 0, context, control
		binary.BigEndian.PutUint32(a.out[2:], uint32(pdvHeaderSize+size))
		binary.BigEndian.PutUint32(a.out[6:], uint32(2+size))
		if err := a.write(a.out[:headers+size]); err != nil {
			return err
		}
		payload[0], held = payload[size], 1
	}
	return nil
}

// readUpTo is io.ReadFull, except that it can tell the end of a source from a source that reports being cut short.
func readUpTo(r io.Reader, p []byte) (total int, err error) {
	for total < len(p) && err == nil {
		var n int
		n, err = r.Read(p[total:])
		total += n
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		err = nil
	}
	return total, err
}

// result reads the outcome from the response to request. Only a *StatusError leaves the association open.
func (a *association) result(request command, response *message) (Status, error) {
	if err := response.discard(); err != nil {
		return StatusProcessingFailure, a.abort(invalid("in a response: %v", err))
	}
	// A late response, or one to another message, must not be taken for the response to this request.
	if response.number(commandField) != request.number(commandField)|responseBit ||
		response.number(respondedID) != request.number(messageID) || response.number(statusCode) < 0 {
		return StatusProcessingFailure,
			a.abort(invalid("the peer's message is no response to request %d", request.number(messageID)))
	}
	status := Status(response.number(statusCode))
	if status == StatusSuccess || status.IsWarning() {
		return status, nil
	}
	return status, &StatusError{status, longString(response.text(errorComment))}
}
