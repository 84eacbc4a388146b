package dimse

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"
)

// replay is a connection that gives fixed bytes and records each write.
type replay struct {
	net.Conn
	in     io.Reader
	writes [][]byte
}

func (r *replay) Read(p []byte) (int, error) { return r.in.Read(p) }
func (r *replay) Write(p []byte) (int, error) {
	r.writes = append(r.writes, slices.Clone(p))
	return len(p), nil
}
func (*replay) Close() error                     { return nil }
func (*replay) RemoteAddr() net.Addr             { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
func (*replay) SetReadDeadline(time.Time) error  { return nil }
func (*replay) SetWriteDeadline(time.Time) error { return nil }

// play serves one connection, and checks what holds for any input: no panic, one write for each PDU,
// and one call of Closed for an accepted association.
func play(t *testing.T, input []byte) *archive {
	t.Helper()
	node := &archive{
		instances: []Instance{raw("1.1", []byte{1, 2})},
		find: func(_ context.Context, match func(Status, []byte) error) error {
			return match(StatusPending, []byte{1, 2})
		},
	}
	server := &Server{
		Accept: node.accept, Log: slog.New(slog.NewTextHandler(node, &slog.HandlerOptions{Level: slog.LevelError})),
	}
	server.init()
	conn := &replay{in: bytes.NewReader(input)}
	a := newAssociation(conn, time.Minute)
	server.spawn(a)
	server.serve(a)
	equal(t, node.log.String(), "")
	equal(t, len(node.endings), len(node.peers))
	for _, pdu := range conn.writes {
		if !bytes.Equal(pdu, encodePDU(pdu[0], pdu[pduHeaderSize:])) {
			t.Errorf("a write is not one PDU: %q", pdu)
		}
	}
	return node
}

func conversations(t testing.TB) [][]byte {
	receiving := proposal()
	receiving.roles = []role{{ct, true, true}}
	open, release := receiving.encode(pduAssociateRequest), encodeRelease(pduReleaseRequest)
	return [][]byte{
		slices.Concat(open, echoMessage(), encodeAbort(nil)),
		slices.Concat(open, whole(onStore, storeCommand("1.1"), noise(20)), release),
		slices.Concat(open, findMessage(), cancelMessage(onFind, 5), moveMessage("PACS"), release),
		slices.Concat(open, whole(onGet, newRequest(cGet, 5, studyRootGet), nil),
			bare(onStore, newRequest(cStore, 1, ct).response(0, "")), release),
		slices.Concat(open, commitMessage(t, commitmentInstance, 1, oneCommitment().dataset()), release),
	}
}

func FuzzServer(f *testing.F) {
	for _, seed := range conversations(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input []byte) { play(t, input) })
}

func FuzzClient(f *testing.F) {
	request := proposal()
	accept, release := acceptance(request).encode(pduAssociateAccept), encodeRelease(pduReleaseResponse)
	f.Add(slices.Concat(accept, bare(onStore, newRequest(cStore, 1, ct).response(StatusOutOfResources, "Full")), release))
	f.Add(encodeReject(ErrBusy))
	f.Fuzz(func(t *testing.T, input []byte) {
		client := &Client{newAssociation(&replay{in: bytes.NewReader(input)}, time.Minute)}
		if client.a.propose(request) != nil {
			return
		}
		if status, err := client.Store(t.Context(), raw("1.1", []byte{1, 2})); err == nil && status != StatusSuccess &&
			!status.IsWarning() {
			t.Errorf("status %v passed for success", status)
		}
		if _ = client.Close(); client.Err() == nil {
			t.Error("still open after Close")
		}
	})
}

func FuzzCommand(f *testing.F) {
	f.Add(storeCommand("1.1").setNumber(dataSetType, withDataSet).encode())
	f.Fuzz(func(t *testing.T, input []byte) {
		c, err := decodeCommand(input)
		if err != nil {
			return
		}
		if again, err := decodeCommand(c.encode()); err != nil || !maps.EqualFunc(c, again, bytes.Equal) {
			t.Errorf("%v came back as %v, %v", c, again, err)
		}
	})
}

func TestPropertyAnyFragmentationGivesTheSameObject(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		var pdvs [][]byte
		split := func(control byte, data []byte) {
			for last := false; !last; {
				n := random.IntN(len(data) + 1) // empty fragments too
				if last = n == len(data) && random.IntN(2) == 0; last {
					control |= lastFragment
				}
				pdvs, data = append(pdvs, pdv(onStore, control, data[:n])), data[n:]
			}
		}
		objects := [][]byte{noise(random.IntN(2000)), noise(random.IntN(2000))}
		for i, data := range objects {
			split(fragmentOfCommand, storeCommand(fmt.Sprint(i)).setNumber(dataSetType, withDataSet).encode())
			split(0, data)
		}
		input := proposal().encode(pduAssociateRequest)
		for len(pdvs) > 0 {
			n := random.IntN(min(len(pdvs), 5) + 1)
			input, pdvs = append(input, pdata(pdvs[:n]...)...), pdvs[n:]
		}
		node := play(t, append(input, encodeRelease(pduReleaseRequest)...))
		for i, data := range objects {
			if got := node.object(fmt.Sprint(i)); got.syntax == "" || !bytes.Equal(got.data, data) || node.endings[0] != nil {
				t.Fatalf("seed %d: object %d arrived changed: %v", seed, i, node.endings)
			}
		}
	}
}

func TestPropertyDamageBreaksOnlyTheAssociation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, conversation := range conversations(t) {
		for range 300 {
			input := slices.Clone(conversation)
			for range 1 + random.IntN(3) {
				input[random.IntN(len(input))] = byte(random.Uint32())
			}
			play(t, input[:len(input)-random.IntN(2)*random.IntN(len(input))])
		}
	}
}
