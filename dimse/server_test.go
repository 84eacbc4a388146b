package dimse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestRejections(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*associate)
		want   [4]byte
		log    string
	}{
		"called": {
			func(a *associate) { a.called = "OTHER" }, [4]byte{0, 1, 1, 7},
			`called_ae=OTHER reason="called AE title not recognized: expected NODE"`,
		},
		"calling":     {func(a *associate) { a.calling = "STRANGER" }, [4]byte{0, 1, 1, 3}, "calling_ae=STRANGER"},
		"blank":       {func(a *associate) { a.calling = " \x00" }, [4]byte{0, 1, 1, 3}, "it is blank"},
		"application": {func(a *associate) { a.application = "1.2" }, [4]byte{0, 1, 1, 2}, "application context"},
		"version":     {func(a *associate) { a.version = 2 }, [4]byte{0, 1, 2, 2}, "protocol version"},
	} {
		t.Run(name, func(t *testing.T) {
			var node archive
			s, request := connect(t, node.serve(t, nil, nil)), proposal()
			test.change(request)
			s.send(request.encode(pduAssociateRequest))
			equal(t, [4]byte(s.expect(pduAssociateReject)), test.want)
			s.expectClose()
			node.wantLog(t, test.log)
			node.wantLog(t, "address="+s.conn.LocalAddr().String())
		})
	}
}

func TestBadOpenings(t *testing.T) {
	changed := func(change func(*associate)) []byte {
		request := proposal()
		change(request)
		return request.encode(pduAssociateRequest)
	}
	good := proposal().encode(pduAssociateRequest)
	for log, test := range map[string]struct {
		send   []byte
		reason byte
	}{
		"does not speak DICOM":    {[]byte("GET / HTTP/1.1\r\n\r\n"), abortUnrecognizedPDU},
		"the peer speaks TLS":     {[]byte{22, 3, 1, 2, 0, 1}, abortUnrecognizedPDU},
		"over the limit":          {[]byte{1, 0, 255, 255, 255, 255}, abortInvalidValue},
		"of only 10 bytes":        {encodePDU(1, make([]byte, 10)), abortInvalidValue},
		"runs past the end":       {encodePDU(1, good[6:len(good)-3]), abortInvalidValue},
		"occurs twice":            {changed(func(a *associate) { a.contexts[1].id = 1 }), abortInvalidValue},
		"can carry nothing":       {changed(func(a *associate) { a.maxLength = 6 }), abortInvalidValue},
		"type 2 came out of turn": {proposal().encode(pduAssociateAccept), abortUnexpectedPDU},
		"type 3 came out of turn": {encodeReject(ErrBusy), abortUnexpectedPDU},
		"type 4 came out of turn": {echoMessage(), abortUnexpectedPDU},
		"type 5 came out of turn": {encodeRelease(pduReleaseRequest), abortUnexpectedPDU},
		"type 6 came out of turn": {encodeRelease(pduReleaseResponse), abortUnexpectedPDU},
	} {
		t.Run(log, func(t *testing.T) {
			var node archive
			address := node.serve(t, nil, nil)
			s := connect(t, address)
			s.send(test.send)
			s.expectAbort(2, test.reason)
			node.wantLog(t, log)
			must.Succeed(t, remote(address).Echo(t.Context()))
		})
	}
}

func TestBadEventsOnceEstablished(t *testing.T) {
	begun := slices.Concat(opening(onStore, storeCommand("1.1")), pdata(pdv(onStore, 0, noise(10))))
	for name, test := range map[string]struct {
		send   []byte
		reason byte
	}{
		"a second request":          {proposal().encode(pduAssociateRequest), abortUnexpectedPDU},
		"an acceptance":             {proposal().encode(pduAssociateAccept), abortUnexpectedPDU},
		"a rejection":               {encodeReject(ErrBusy), abortUnexpectedPDU},
		"a release response":        {encodeRelease(pduReleaseResponse), abortUnexpectedPDU},
		"an unknown PDU":            {encodePDU(9, nil), abortUnrecognizedPDU},
		"a PDU over the limit":      {[]byte{4, 0, 0, 0x20, 0, 0}, abortInvalidValue},
		"a fragment over its PDU":   {pdata(pdv(onEcho, 3, noise(20))[:12]), abortInvalidValue},
		"a fragment with no header": {pdata([]byte{0, 0, 0, 1, 1, 3}), abortInvalidValue},
		"an unknown context":        {bare(99, newRequest(cEcho, 1, verification)), abortInvalidValue},
		"data before its command":   {pdata(pdv(onStore, 2, noise(10))), abortInvalidValue},
		"noise for a command":       {pdata(pdv(onEcho, 3, noise(40))), abortInvalidValue},
		"an unasked response":       {bare(onEcho, newRequest(cEcho, 1, verification).response(0, "")), abortInvalidValue},
		"a release in mid-message":  {slices.Concat(begun, encodeRelease(pduReleaseRequest)), abortUnexpectedPDU},
		"a command in mid-message":  {slices.Concat(begun, opening(onStore, storeCommand("1.2"))), abortInvalidValue},
		"a change of context":       {slices.Concat(begun, pdata(pdv(onFind, 2, nil))), abortInvalidValue},
	} {
		t.Run(name, func(t *testing.T) {
			var node archive
			s := established(t, node.serve(t, nil, nil))
			s.send(test.send)
			s.expectAbort(2, test.reason)
			contains(t, node.ending(t, 1), "protocol error")
			equal(t, node.object("1.1").syntax, "")
		})
	}
}

func TestEndingsAreToldApart(t *testing.T) {
	var node archive
	address := node.serve(t, nil, nil)
	established(t, address).release()
	must.Succeed(t, node.ending(t, 1))
	established(t, address).send(encodeAbort(nil))
	wantError(t, node.ending(t, 2), errAborted)
	must.Succeed(t, established(t, address).conn.Close())
	wantError(t, node.ending(t, 3), errDisconnected)
}

func TestACutDataSetNeverEndsCleanly(t *testing.T) {
	message := slices.Concat(pdata(pdv(onStore, 0, noise(4))), pdata(pdv(onStore, 2, noise(4))))
	read := make(chan error, 1)
	node := archive{store: func(_ context.Context, request *StoreRequest) error {
		_, err := io.ReadAll(request.Data)
		read <- err
		return nil
	}}
	address := node.serve(t, nil, nil)
	for cut := range len(message) {
		s := established(t, address)
		s.send(opening(onStore, storeCommand("1.1")), message[:cut])
		must.Succeed(t, s.conn.(*net.TCPConn).CloseWrite())
		wantError(t, <-read, errDisconnected)
		s.expectClose() // and no response, though the handler returned nil
	}
}

func TestNegotiation(t *testing.T) {
	const private = "1.3.46.670589.33.1.4.1"
	var node archive
	request := newAssociate("NODE\x00junk", " STORE_ONLY\x00")
	cases := []struct {
		class    string
		syntaxes []string
		result   byte
		chosen   string
	}{
		{ct + "\x00", []string{private, explicitLittle + "\x00"}, contextAccepted, explicitLittle},
		{ct, []string{dicom.JPEGLosslessSV1, explicitLittle}, contextAccepted, dicom.JPEGLosslessSV1},
		{ct, []string{dicom.JPEGBaseline, implicitLittle}, contextAccepted, implicitLittle},
		{ct, []string{dicom.JPEGBaseline}, contextAccepted, dicom.JPEGBaseline},
		{ct, []string{private}, contextSyntaxRejected, implicitLittle},
		{ct, nil, contextSyntaxRejected, implicitLittle},
		{"", []string{explicitLittle}, contextClassRejected, implicitLittle},
		{"1.2.3", []string{explicitLittle}, contextClassRejected, implicitLittle},
		{studyRootFind, []string{explicitLittle}, contextClassRejected, implicitLittle},
		{commitment, []string{explicitLittle}, contextClassRejected, implicitLittle},
		{verification, []string{implicitLittle, explicitLittle}, contextAccepted, explicitLittle},
		{dicom.SegmentationStorage, []string{explicitLittle}, contextUserRejection, implicitLittle},
	}
	request.roles = []role{{class: dicom.SegmentationStorage, scp: true}, {class: ct, scu: true, scp: true}}
	for i := range maxContexts {
		c := cases[i%len(cases)]
		request.contexts = append(request.contexts, contextItem{id: byte(2*i + 1), class: c.class, syntaxes: c.syntaxes})
	}
	answer := connect(t, node.serve(t, nil, nil)).associate(request)
	equal(t, len(answer.contexts), maxContexts)
	for i, got := range answer.contexts {
		want := cases[i%len(cases)]
		equal(t, fmt.Sprint(got.id, got.result, got.syntaxes), fmt.Sprint(2*i+1, want.result, []string{want.chosen}))
	}
	equal(t, fmt.Sprint(answer.roles), fmt.Sprint([]role{{class: ct, scu: true}}))
}

func TestAFailedRequestIsAnsweredAndTheAssociationGoesOn(t *testing.T) {
	failures := map[string]error{
		"1.1": &StatusError{StatusOutOfResources, "é\\" + strings.Repeat("x", 100)},
		"1.2": errors.New("open /secret/path"),
		"1.3": &StatusError{StatusSuccess, "an error is never a success"},
	}
	node := archive{store: func(_ context.Context, request *StoreRequest) error { return failures[request.InstanceUID] }}
	s := established(t, node.serve(t, nil, nil))
	for _, test := range []struct {
		send    []byte
		want    Status
		comment string
	}{
		{whole(onStore, storeCommand("1.1"), noise(300_000)), StatusOutOfResources, "??" + strings.Repeat("x", 62)},
		{whole(onStore, storeCommand("1.2"), noise(2)), StatusProcessingFailure, "Internal error"},
		{whole(onStore, storeCommand("1.3"), noise(2)), StatusProcessingFailure, "Internal error"},
		{whole(onStore, storeCommand(""), noise(2)), StatusInvalidInstance, "Instance UID"},
		{whole(onStore, storeCommand("1.4").setUID(affectedClass, "1.2"), noise(2)), StatusClassNotSupported, "class"},
		{whole(onEcho, storeCommand("1.4"), noise(2)), StatusClassNotSupported, "class"},
		{bare(onStore, storeCommand("1.4")), StatusCannotUnderstand, "No data set"},
		{whole(onStore, newRequest(cFind, 1, ct), noise(2)), StatusUnrecognizedOperation, "operation"},
		{bare(onCommit, newRequest(0x0150, 1, commitment)), StatusUnrecognizedOperation, "operation"},
		{slices.Concat(cancelMessage(onFind, 1), echoMessage()), StatusSuccess, ""},
	} {
		s.send(test.send)
		response, _ := s.expectStatus(test.want)
		contains(t, response.text(errorComment), test.comment)
		equal(t, len(response[errorComment]) <= 64, true)
	}
	s.release()
	node.wantLog(t, "/secret/path")
}

func TestAnInstanceOverTheLimitIsRefusedAtOnce(t *testing.T) {
	var node archive
	s := established(t, node.serve(t, &Server{MaxInstanceSize: 100}, nil))
	s.send(whole(onStore, storeCommand("1.1"), noise(100)))
	s.expectStatus(StatusSuccess)
	s.send(opening(onStore, storeCommand("1.2")), pdata(pdv(onStore, 0, noise(102)))[:12])
	s.expectStatus(StatusOutOfResources)
	s.expectAbort(0, 0)
	contains(t, node.ending(t, 1), "limit of 100 bytes")
}

func TestTimeouts(t *testing.T) {
	const short = 50 * time.Millisecond
	t.Run("handshake", func(t *testing.T) {
		var node archive
		s := connect(t, node.serve(t, &Server{HandshakeTimeout: short}, nil))
		s.send([]byte{1, 0})
		s.expectClose()
		node.wantLog(t, "no association request within 50ms")
	})
	t.Run("idle", func(t *testing.T) {
		var node archive
		established(t, node.serve(t, &Server{IdleTimeout: short}, nil)).expectAbort(0, 0)
		contains(t, node.ending(t, 1), "idle for 50ms")
	})
	t.Run("stall", func(t *testing.T) {
		var node archive
		s := established(t, node.serve(t, &Server{StallTimeout: 10 * short}, nil))
		s.send(opening(onStore, storeCommand("1.1")))
		s.expectAbort(0, 0)
		wantError(t, node.ending(t, 1), os.ErrDeadlineExceeded)
	})
	t.Run("a peer that does not read", func(t *testing.T) {
		node := archive{find: endless(noise(1 << 20))}
		established(t, node.serve(t, &Server{StallTimeout: 10 * short}, nil)).send(findMessage())
		contains(t, node.ending(t, 1), "took nothing")
	})
}

func TestLimitOnAssociations(t *testing.T) {
	var node archive
	address := node.serve(t, &Server{MaxAssociations: 1}, nil)
	s := established(t, address)
	wantError(t, remote(address).Echo(t.Context()), ErrBusy)
	s.release()
	for range 20 { // as a scanner that opens one for each slice
		must.Succeed(t, remote(address).Echo(t.Context()))
	}
}

func TestSilentConnectionsLockNobodyOut(t *testing.T) {
	var node archive
	address := node.serve(t, &Server{MaxAssociations: 1}, nil)
	oldest := connect(t, address)
	for range maxHandshakes {
		connect(t, address)
	}
	must.Succeed(t, remote(address).Echo(t.Context()))
	oldest.expectClose()
	node.wantLog(t, errDisplaced.Error())
}

func TestAPanicCostsOneAssociation(t *testing.T) {
	node := archive{store: func(context.Context, *StoreRequest) error { panic("boom") }}
	address := node.serve(t, &Server{MaxAssociations: 1}, nil)
	s := established(t, address)
	s.send(whole(onStore, storeCommand("1.1"), noise(2)))
	s.expectAbort(0, 0)
	contains(t, node.ending(t, 1), "boom")
	peertest.Eventually(t, "the place to be free", func() bool { return remote(address).Echo(t.Context()) == nil })
}

func TestShutdownLetsAMessageFinish(t *testing.T) {
	entered := make(chan struct{})
	node := archive{store: func(_ context.Context, request *StoreRequest) error {
		close(entered)
		_, err := io.Copy(io.Discard, request.Data)
		return err
	}}
	server, done := &Server{}, make(chan error, 1)
	address := node.serve(t, server, nil)
	silent, idle, busy := connect(t, address), established(t, address), established(t, address)
	busy.send(opening(onStore, storeCommand("1.1")))
	<-entered
	go func() { done <- server.Shutdown(t.Context()) }()
	silent.expectClose()
	idle.expectAbort(0, 0)
	wantError(t, node.ending(t, 1), ErrServerClosed)
	contains(t, remote(address).Echo(t.Context()), "refused")
	busy.send(pdata(pdv(onStore, 2, noise(2))), encodeRelease(pduReleaseRequest))
	busy.expectStatus(StatusSuccess)
	busy.expect(pduReleaseResponse)
	must.Succeed(t, <-done)
	wantError(t, server.Serve(peertest.Listen(t)), ErrServerClosed)
}

func TestShutdownAbortsWhenItsTimeIsUp(t *testing.T) {
	ctx, timeUp := context.WithCancel(t.Context())
	defer timeUp()
	node := archive{store: func(ctx context.Context, _ *StoreRequest) error {
		timeUp()
		<-ctx.Done()
		return ctx.Err()
	}}
	server := &Server{}
	s := established(t, node.serve(t, server, nil))
	s.send(opening(onStore, storeCommand("1.1")))
	wantError(t, server.Shutdown(ctx), context.Canceled)
	equal(t, len(node.endings), 1)
	s.expectAbort(0, 0)
}
