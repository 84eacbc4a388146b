package dimse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
)

// storing sends the instances and closes, and returns the first error.
func storing(ctx context.Context, instances ...Instance) func(Remote) error {
	return func(r Remote) error {
		client, err := r.Dial(ctx, instances)
		if err != nil {
			return err
		}
		for _, instance := range instances {
			if _, err := client.Store(ctx, instance); err != nil {
				return errors.Join(err, client.Close())
			}
		}
		return client.Close()
	}
}

func TestClientProposesOnlyWhatItSends(t *testing.T) {
	file := fileInstance(t, imageFile(t, dicom.SegmentationStorage, "1.3"))
	s, request, result := answering(t, storing(t.Context(), raw("1.1", nil), raw("1.2", nil), file))
	equal(t, fmt.Sprint(request.contexts), fmt.Sprint([]contextItem{
		{1, 0, ct, []string{explicitLittle}},
		{3, 0, dicom.SegmentationStorage, []string{explicitLittle}},
		{5, 0, dicom.SegmentationStorage, []string{implicitLittle}},
	}))
	s.send(encodeReject(ErrCalledAE))
	wantError(t, <-result, ErrCalledAE)
}

func TestClientMeetsBadAnswersToItsRequest(t *testing.T) {
	for want, answer := range map[string][]byte{
		"no reason given":      encodePDU(pduAssociateReject, nil),
		"aborted":              encodeAbort(nil),
		"out of turn":          echoMessage(),
		"does not speak DICOM": []byte("HTTP/1.1 400 Bad Request\r\n"),
		"without a release":    nil,
	} {
		s, _, result := answering(t, storing(t.Context(), raw("1.1", nil)))
		s.send(answer)
		must.Succeed(t, s.conn.Close())
		contains(t, <-result, want)
	}
}

func TestClientUsesOnlyWhatWasAccepted(t *testing.T) {
	for name, contexts := range map[string][]contextItem{
		"rejected, with no syntax": {{id: 1, result: contextClassRejected}},
		"accepted, with no syntax": {{id: 1}},
		"another syntax":           {{id: 1, syntaxes: []string{implicitLittle}}},
		"another context":          {{id: 3, syntaxes: []string{explicitLittle}}},
	} {
		t.Run(name, func(t *testing.T) {
			s, request, result := answering(t, storing(t.Context(), raw("1.1", nil)))
			answer := acceptance(request)
			answer.contexts = contexts
			s.send(answer.encode(pduAssociateAccept))
			s.expect(pduReleaseRequest)
			s.send(encodeRelease(pduReleaseResponse))
			wantError(t, <-result, ErrNotAccepted)
		})
	}
}

func TestClientKeepsWithinThePeersLimit(t *testing.T) {
	for limit, longest := range map[uint32]int{8: 8, 4097: 4096, 0: maxFragmentSize + 6, 1<<32 - 1: maxFragmentSize + 6} {
		data := noise(2 * (longest - 6)) // ends exactly with a fragment
		s, request, result := answering(t, storing(t.Context(), raw("1.1", data)))
		answer := acceptance(request)
		answer.maxLength, s.longest = limit, 0
		s.send(answer.encode(pduAssociateAccept))
		store, got := s.message()
		equal(t, slices.Equal(got, data), true)
		equal(t, s.longest, longest)
		// A warning is a success, and two releases may cross.
		s.send(bare(1, store.response(0xB007, "")), encodeRelease(pduReleaseRequest))
		s.expect(pduReleaseRequest)
		s.expect(pduReleaseResponse)
		s.send(encodeRelease(pduReleaseResponse))
		must.Succeed(t, <-result)
	}
}

func TestClientTakesNoOtherMessageForItsAnswer(t *testing.T) {
	for name, reply := range map[string]func(command) []byte{
		"another ID":        func(c command) []byte { return bare(1, c.response(0, "").setNumber(respondedID, 99)) },
		"another operation": func(c command) []byte { return bare(1, c.setNumber(commandField, cEcho).response(0, "")) },
		"no status": func(c command) []byte {
			response := c.response(0, "")
			delete(response, statusCode)
			return bare(1, response)
		},
		"a release": func(command) []byte { return encodeRelease(pduReleaseRequest) },
	} {
		t.Run(name, func(t *testing.T) {
			s, request, result := answering(t, storing(t.Context(), raw("1.1", noise(2))))
			s.send(acceptance(request).encode(pduAssociateAccept))
			store, _ := s.message()
			s.send(reply(store))
			s.expect(pduAbort)
			equal(t, <-result != nil, true)
		})
	}
}

func TestClientAbortsAfterATimeoutOrCancellation(t *testing.T) {
	for _, want := range []error{os.ErrDeadlineExceeded, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		instance := raw("1.1", noise(2))
		s, request, result := answering(t, func(r Remote) error {
			if errors.Is(want, os.ErrDeadlineExceeded) {
				r.Timeout = time.Second
			}
			client, err := r.Dial(ctx, []Instance{instance})
			if err != nil {
				return err
			}
			_, _ = client.Store(ctx, instance)
			_, err = client.Store(t.Context(), instance) // must send nothing
			wantError(t, client.Err(), want)
			return err
		})
		s.send(acceptance(request).encode(pduAssociateAccept))
		s.message()
		if errors.Is(want, context.Canceled) {
			cancel()
		}
		wantError(t, <-result, want)
		if rest, _ := io.ReadAll(s.conn); len(rest) > 0 && rest[0] != pduAbort {
			t.Errorf("sent %q", rest)
		}
		cancel()
	}
}

func TestClientGoesOnAfterARefusal(t *testing.T) {
	node := archive{store: func(_ context.Context, request *StoreRequest) error {
		if request.InstanceUID == "1.1" {
			return &StatusError{StatusOutOfResources, "Disk full"}
		}
		return nil
	}}
	private, lost := raw("1.2", nil), raw("1.3", nil)
	private.ClassUID, lost.Open = "1.2.3", func(string) (io.ReadCloser, error) { return nil, os.ErrNotExist }
	client, err := remote(node.serve(t, nil, nil)).Dial(t.Context(), []Instance{private, lost})
	must.Succeed(t, err)
	_, err = client.Store(t.Context(), raw("1.1", noise(2)))
	contains(t, err, "A700 (out of resources): Disk full")
	_, err = client.Store(t.Context(), private)
	wantError(t, err, ErrNotAccepted)
	_, err = client.Store(t.Context(), lost)
	wantError(t, err, os.ErrNotExist)
	_, err = client.Store(t.Context(), raw("1.4", noise(2)))
	must.Succeed(t, errors.Join(err, client.Close(), node.ending(t, 1)))
}

func TestClientNeverPassesOffHalfAnObject(t *testing.T) {
	var node archive
	cut := raw("1.1", nil)
	cut.Open = func(string) (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(io.LimitReader(zeros{}, 1<<20), iotest.ErrReader(io.ErrUnexpectedEOF))), nil
	}
	wantError(t, storing(t.Context(), cut)(remote(node.serve(t, nil, nil))), io.ErrUnexpectedEOF)
	wantError(t, node.ending(t, 1), errAborted)
	equal(t, node.object("1.1").syntax, "")
}

func TestClientChecksItsTitles(t *testing.T) {
	var node archive
	r := remote(node.serve(t, nil, nil))
	for _, r.CallingAE = range []string{"", "  ", "SEVENTEEN_LETTERS", `A\B`, "É"} {
		contains(t, r.Echo(t.Context()), "is not 1 to 16 ASCII characters")
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestMemoryStaysFlat(t *testing.T) {
	const size = 128 << 20
	received := make(chan int64, 1)
	node := archive{store: func(_ context.Context, request *StoreRequest) error {
		n, err := io.Copy(io.Discard, request.Data)
		received <- n
		return err
	}}
	large := raw("1.1", nil)
	large.Open = func(string) (io.ReadCloser, error) { return io.NopCloser(io.LimitReader(zeros{}, size)), nil }
	address := node.serve(t, nil, nil)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must.Succeed(t, storing(t.Context(), large)(remote(address)))
	runtime.ReadMemStats(&after)
	equal(t, <-received, size)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2<<20 {
		t.Errorf("both sides together allocated %d bytes", allocated)
	}
}
