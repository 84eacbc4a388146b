package dimse

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// A script is a peer that sends exactly the bytes that a test gives it.
type script struct {
	t       *testing.T
	conn    net.Conn
	longest int // of the PDUs read
}

func newScript(t *testing.T, conn net.Conn) *script {
	t.Cleanup(func() { _ = conn.Close() })
	must.Succeed(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return &script{t: t, conn: conn}
}

func connect(t *testing.T, address string) *script {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	must.Succeed(t, err)
	return newScript(t, conn)
}

// The contexts of proposal.
const (
	onEcho   = 1
	onStore  = 3
	onFind   = 5
	onMove   = 7
	onGet    = 9
	onCommit = 11
)

func proposal() *associate {
	request := newAssociate("NODE", "SCANNER")
	for i, class := range []string{verification, ct, studyRootFind, studyRootMove, studyRootGet, commitment} {
		request.contexts = append(request.contexts, contextItem{
			id: byte(2*i + 1), class: class, syntaxes: []string{explicitLittle},
		})
	}
	return request
}

func established(t *testing.T, address string) *script {
	t.Helper()
	s := connect(t, address)
	s.associate(proposal())
	return s
}

// answering runs a client against a script, which has read the association request.
func answering(t *testing.T, client func(Remote) error) (*script, *associate, <-chan error) {
	t.Helper()
	listener, result := peertest.Listen(t), make(chan error, 1)
	go func() { result <- client(remote(listener.Addr().String())) }()
	conn, err := listener.Accept()
	must.Succeed(t, err)
	s := newScript(t, conn)
	request, err := decodeAssociate(s.expect(pduAssociateRequest))
	must.Succeed(t, err)
	return s, request, result
}

// acceptance accepts each context in its first syntax.
func acceptance(request *associate) *associate {
	answer := newAssociate(request.called, request.calling)
	for _, c := range request.contexts {
		answer.contexts = append(answer.contexts, contextItem{id: c.id, syntaxes: c.syntaxes[:1]})
	}
	return answer
}

func (s *script) associate(request *associate) *associate {
	s.t.Helper()
	s.send(request.encode(pduAssociateRequest))
	answer, err := decodeAssociate(s.expect(pduAssociateAccept))
	must.Succeed(s.t, err)
	return answer
}

func (s *script) send(parts ...[]byte) {
	s.t.Helper()
	_, err := s.conn.Write(slices.Concat(parts...))
	must.Succeed(s.t, err)
}

func (s *script) expect(kind byte) []byte {
	s.t.Helper()
	header := make([]byte, 6)
	_, err := io.ReadFull(s.conn, header)
	must.Succeed(s.t, err)
	body := make([]byte, binary.BigEndian.Uint32(header[2:]))
	_, err = io.ReadFull(s.conn, body)
	must.Succeed(s.t, err)
	if header[0] != kind {
		s.t.Fatalf("got a PDU of type %d, want %d: %.100q", header[0], kind, body)
	}
	s.longest = max(s.longest, len(body))
	return body
}

func (s *script) expectAbort(source, reason byte) {
	s.t.Helper()
	equal(s.t, [4]byte(s.expect(pduAbort)), [4]byte{0, 0, source, reason})
	s.expectClose()
}

func (s *script) expectClose() {
	s.t.Helper()
	n, err := s.conn.Read(make([]byte, 1))
	if timeout, ok := err.(net.Error); n > 0 ||
		ok && timeout.Timeout() { //nolint:errorlint // straight from the connection
		s.t.Errorf("the connection is still open: read %d, %v", n, err)
	}
}

func (s *script) release() {
	s.t.Helper()
	s.send(encodeRelease(pduReleaseRequest))
	s.expect(pduReleaseResponse)
	s.expectClose()
}

// message reads a command and its data set, sent as one fragment to a PDU.
func (s *script) message() (command, []byte) {
	s.t.Helper()
	read := func() (whole []byte) {
		for {
			body := s.expect(pduData)
			if whole = append(whole, body[6:]...); body[5]&lastFragment != 0 {
				return whole
			}
			equal(s.t, len(body)%2, 0)
		}
	}
	c, err := decodeCommand(read())
	must.Succeed(s.t, err)
	if c.hasDataSet() {
		return c, read()
	}
	return c, nil
}

func (s *script) expectStatus(want Status) (command, []byte) {
	s.t.Helper()
	response, data := s.message()
	if got := Status(response.number(statusCode)); got != want {
		s.t.Fatalf("got status %v (%s), want %v", got, response.text(errorComment), want)
	}
	return response, data
}

func pdv(context, control byte, data []byte) []byte {
	return append(append(binary.BigEndian.AppendUint32(nil, uint32(len(data)+2)), context, control), data...)
}

func pdata(pdvs ...[]byte) []byte {
	return encodePDU(pduData, bytes.Join(pdvs, nil))
}

// bare is a whole message with no data set.
func bare(context byte, c command) []byte {
	return pdata(pdv(context, 3, c.setNumber(dataSetType, noDataSet).encode()))
}

// opening is a command that a data set is to follow.
func opening(context byte, c command) []byte {
	return pdata(pdv(context, 3, c.setNumber(dataSetType, withDataSet).encode()))
}

func whole(context byte, c command, data []byte) []byte {
	return append(opening(context, c), pdata(pdv(context, 2, data))...)
}

func storeCommand(uid string) command {
	return newRequest(cStore, 7, ct).setUID(affectedInstance, uid)
}

func echoMessage() []byte {
	return bare(onEcho, newRequest(cEcho, 1, verification))
}

func cancelMessage(context byte, id int) []byte {
	return bare(context, command{}.setNumber(commandField, cCancel).setNumber(respondedID, id))
}
