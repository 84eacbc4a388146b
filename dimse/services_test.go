package dimse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func endless(identifier []byte) func(context.Context, func(Status, []byte) error) error {
	return func(_ context.Context, match func(Status, []byte) error) error {
		for {
			if err := match(StatusPending, identifier); err != nil {
				return err
			}
		}
	}
}

func findMessage() []byte {
	return whole(onFind, newRequest(cFind, 5, studyRootFind), noise(2))
}

func moveMessage(destination string) []byte {
	return whole(onMove, newRequest(cMove, 5, studyRootMove).setText(moveDestination, destination), noise(2))
}

// final skips the pending responses.
func (s *script) final() (command, []byte) {
	s.t.Helper()
	for {
		if response, data := s.message(); Status(response.number(statusCode)) != StatusPending {
			return response, data
		}
	}
}

// tally is a response's status, and its remaining, completed, failed and warning counts, -1 where absent.
func tally(response command) string {
	return fmt.Sprintf("%04X %d %d %d %d", response.number(statusCode), response.number(remainingOperations),
		response.number(completedOperations), response.number(failedOperations), response.number(warningOperations))
}

func failedList(t *testing.T, data []byte) string {
	t.Helper()
	identifier, err := dicom.Decode(bytes.NewReader(data), explicitLittle)
	must.Succeed(t, err)
	return identifier.String(dicom.FailedSOPInstanceUIDList)
}

func TestFindStopsOnCancelOrAbort(t *testing.T) {
	node := archive{find: endless(noise(1000))}
	s := established(t, node.serve(t, nil, nil))
	s.send(findMessage(), cancelMessage(onFind, 5))
	response, _ := s.final()
	equal(t, Status(response.number(statusCode)), StatusCancelled)
	s.send(echoMessage())
	s.expectStatus(StatusSuccess)
	s.send(findMessage(), encodeAbort(nil))
	wantError(t, node.ending(t, 1), errAborted)
}

func TestFindIgnoresACancelForAnotherRequest(t *testing.T) {
	node := archive{find: func(_ context.Context, match func(Status, []byte) error) error {
		for range 200 {
			if err := match(StatusPending, noise(2)); err != nil {
				return err
			}
		}
		return nil
	}}
	s := established(t, node.serve(t, nil, nil))
	s.send(findMessage(), cancelMessage(onFind, 4), encodeRelease(pduReleaseRequest))
	for range 200 {
		s.expectStatus(StatusPending)
	}
	s.expectStatus(StatusSuccess)
	s.expect(pduReleaseResponse)
}

func TestMoveCountsItsSubOperations(t *testing.T) {
	pacs := archive{store: func(_ context.Context, request *StoreRequest) error {
		switch request.InstanceUID {
		case "1.2":
			return &StatusError{Status: 0xB000}
		case "1.3":
			panic("the association is lost, and the next object needs a new one")
		}
		return nil
	}}
	node := archive{
		instances:    []Instance{raw("1.1", nil), raw("1.2", nil), raw("1.3", nil), raw("1.4", nil)},
		destinations: map[string]Remote{"PACS": remote(pacs.serve(t, nil, nil)), "DOWN": remote(peertest.FreeAddress(t))},
	}
	s := established(t, node.serve(t, nil, nil))
	s.send(moveMessage("PACS"))
	for _, want := range []string{"FF00 3 1 0 0", "FF00 2 1 0 1", "FF00 1 1 1 1"} {
		response, _ := s.message()
		equal(t, tally(response), want)
	}
	response, data := s.message()
	equal(t, tally(response), "B000 -1 2 1 1")
	equal(t, failedList(t, data), "1.3")

	s.send(moveMessage("DOWN"))
	response, data = s.final()
	equal(t, tally(response), "A702 -1 0 4 0")
	equal(t, failedList(t, data), `1.1\1.2\1.3\1.4`)

	s.send(moveMessage("ELSEWHERE"))
	s.expectStatus(StatusUnknownDestination)
	s.release()
}

func TestMoveStopsOnCancel(t *testing.T) {
	var pacs archive
	node := archive{destinations: map[string]Remote{"PACS": remote(pacs.serve(t, nil, nil))}}
	const total = 5000
	for range total {
		node.instances = append(node.instances, raw("1.1", nil))
	}
	s := established(t, node.serve(t, nil, nil))
	s.send(moveMessage("PACS"), cancelMessage(onMove, 5))
	response, _ := s.final()
	equal(t, Status(response.number(statusCode)), StatusCancelled)
	equal(t, response.number(remainingOperations)+response.number(completedOperations), total)
}

func TestGet(t *testing.T) {
	node := archive{instances: []Instance{raw("1.1", noise(10)), raw("1.2", nil), raw("1.3", nil)}}
	address, get := node.serve(t, nil, nil), whole(onGet, newRequest(cGet, 5, studyRootGet), noise(2))

	// Without role selection the peer is no storage SCP.
	s := established(t, address)
	s.send(get)
	response, _ := s.final()
	equal(t, tally(response), "A702 -1 0 3 0")

	s, request := connect(t, address), proposal()
	request.roles = []role{{class: ct, scp: true}}
	equal(t, s.associate(request).roles[0], request.roles[0])
	s.send(whole(onStore, storeCommand("1.9"), noise(2)))
	s.expectStatus(StatusClassNotSupported)
	s.send(get)
	store, data := s.message()
	equal(t, bytes.Equal(data, noise(10)), true)
	s.send(bare(onStore, store.response(StatusOutOfResources, "")))
	s.expectStatus(StatusPending)
	store, _ = s.message()
	s.send(cancelMessage(onGet, 5), bare(onStore, store.response(StatusSuccess, "")))
	response, data = s.final()
	equal(t, tally(response), "FE00 1 1 1 0")
	equal(t, failedList(t, data), "1.1")

	s.send(get)
	s.message()
	s.send(encodeRelease(pduReleaseRequest))
	s.expectAbort(2, abortUnexpectedPDU)
}

func commitMessage(t testing.TB, instance string, action int, information *dicom.Dataset) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := dicom.Encode(&data, information, explicitLittle); err != nil {
		t.Fatal(err)
	}
	request := command{}.setNumber(commandField, nAction).setNumber(messageID, 1).setNumber(actionTypeID, action).
		setUID(requestedClass, commitment).setUID(requestedInstance, instance)
	return whole(onCommit, request, data.Bytes())
}

func oneCommitment() CommitReport {
	return CommitReport{TransactionUID: "9.9", Committed: []Reference{{ct, "1.1"}}}
}

func TestCommitmentRequests(t *testing.T) {
	var node archive
	s, good := established(t, node.serve(t, nil, nil)), oneCommitment().dataset()
	for _, test := range []struct {
		send []byte
		want Status
	}{
		{commitMessage(t, "1.2", 1, good), StatusNoSuchInstance},
		{commitMessage(t, commitmentInstance, 2, good), StatusNoSuchAction},
		{commitMessage(t, commitmentInstance, 1, good.Clone().Delete(dicom.TransactionUID)), StatusInvalidArgument},
		{commitMessage(t, commitmentInstance, 1, good.Clone().SetItems(dicom.ReferencedSOPSequence)), StatusInvalidArgument},
		{
			commitMessage(t, commitmentInstance, 1, good.Clone().SetItems(dicom.ReferencedSOPSequence, dicom.New())),
			StatusInvalidArgument,
		},
		{commitMessage(t, commitmentInstance, 1, good), StatusSuccess},
	} {
		s.send(test.send)
		response, _ := s.expectStatus(test.want)
		equal(t, response.text(affectedClass), commitment)
	}
	s.release()
	must.Succeed(t, node.ending(t, 1))
	equal(t, fmt.Sprint(node.commits), fmt.Sprint([]CommitRequest{{"9.9", []Reference{{ct, "1.1"}}}}))
}

func TestCommitmentReportAndRoles(t *testing.T) {
	report := func(r Remote) error { return r.ReportCommitment(t.Context(), oneCommitment()) }
	finish := func(s *script) {
		s.expect(pduReleaseRequest)
		s.send(encodeRelease(pduReleaseResponse))
	}

	s, request, result := answering(t, report)
	equal(t, request.roles[0], role{class: commitment, scp: true})
	denial := acceptance(request)
	denial.roles = []role{{class: commitment}}
	s.send(denial.encode(pduAssociateAccept))
	finish(s)
	wantError(t, <-result, ErrNotAccepted)

	s, request, result = answering(t, report)
	s.send(acceptance(request).encode(pduAssociateAccept)) // says nothing of roles
	event, _ := s.message()
	equal(t, event.number(eventTypeID), eventAllCommitted)
	s.send(bare(1, event.response(StatusProcessingFailure, "")))
	finish(s)
	_, refused := errors.AsType[*StatusError](<-result)
	equal(t, refused, true)
}

func TestAConversionThatIsAbandonedEnds(t *testing.T) {
	data, err := fileInstance(t, imageFile(t, ct, "1.1")).Open(implicitLittle)
	must.Succeed(t, err)
	_, err = io.ReadFull(data, make([]byte, 10))
	must.Succeed(t, errors.Join(err, data.Close()))
}
