package dimse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"

	"dentinel/internal/dicom"
)

func (s *session) move(ctx context.Context, request *message, query Query) error {
	title := request.text(moveDestination)
	destination, known := s.Query.Destination(title)
	if !known {
		return s.finish(request, &StatusError{
			StatusUnknownDestination, fmt.Sprintf("%.16q is no configured destination", title),
		}, 0)
	}
	instances, err := s.Query.Retrieve(ctx, query)
	if err != nil {
		return s.finish(request, err, StatusCannotUnderstand)
	}
	var client *Client
	var unreachable error
	hangUp := func() {
		if client != nil {
			_ = client.Close() // each object was answered already
		}
	}
	defer hangUp()
	r := retrieval{session: s, request: request, total: len(instances)}
	if err := r.run(instances, func(instance Instance) (Status, error) {
		if unreachable == nil && (client == nil || client.Err() != nil) {
			client, unreachable = destination.Dial(ctx, instances)
		}
		if unreachable != nil {
			return StatusProcessingFailure, unreachable
		}
		store := client.a.storeRequest(instance).
			setText(moveOriginator, s.peer.CallingAE).setNumber(moveOriginatorID, request.number(messageID))
		return client.store(ctx, store, instance)
	}); err != nil {
		return err
	}
	// A requestor that is its own destination may wait for this release before it reads the final response.
	hangUp()
	return r.conclude()
}

func (s *session) get(ctx context.Context, request *message, query Query) error {
	instances, err := s.Query.Retrieve(ctx, query)
	if err != nil {
		return s.finish(request, err, StatusCannotUnderstand)
	}
	r := retrieval{session: s, request: request, total: len(instances)}
	if err := r.run(instances, r.storeBack); err != nil {
		return err
	}
	return r.conclude()
}

// A retrieval counts the C-STORE sub-operations of a C-MOVE or C-GET (PS3.4 sections C.4.2 and C.4.3).
type retrieval struct {
	*session
	request *message

	total, completed, warned int
	failed                   []string
	firstFailure             error
	stopped                  bool // by a C-CANCEL
}

func (r *retrieval) remaining() int {
	return r.total - r.completed - r.warned - len(r.failed)
}

func (r *retrieval) run(instances []Instance, store func(Instance) (Status, error)) error {
	for _, instance := range instances {
		cancelled, err := r.cancelled(r.request)
		if r.stopped = r.stopped || cancelled; r.stopped || err != nil {
			return err
		}
		switch status, err := store(instance); {
		case r.err() != nil:
			return r.err()
		case err != nil:
			if r.failed = append(r.failed, instance.InstanceUID); r.firstFailure == nil {
				r.firstFailure = err
			}
		case status.IsWarning():
			r.warned++
		default:
			r.completed++
		}
		if r.remaining() > 0 {
			if err := r.respond(r.request, r.counts(StatusPending), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeBack sends an instance over the requestor's own association.
func (r *retrieval) storeBack(instance Instance) (Status, error) {
	store := r.storeRequest(instance)
	if err := r.sendInstance(store, instance); err != nil {
		return StatusProcessingFailure, err
	}
	for {
		m, err := r.next()
		if err == nil && m.number(commandField) != cCancel {
			return r.result(store, m)
		}
		if err == nil {
			r.stopped, err = r.stopped || m.cancels(r.request), m.discard()
		}
		if errors.Is(err, errReleaseRequested) {
			err = unexpected(pduReleaseRequest)
		}
		if err != nil {
			return StatusProcessingFailure, r.abort(err)
		}
	}
}

func (r *retrieval) counts(status Status) command {
	response := r.request.response(status, "").
		setNumber(completedOperations, r.completed).setNumber(failedOperations, len(r.failed)).setNumber(warningOperations,
		r.warned)
	if status == StatusPending || status == StatusCancelled {
		response.setNumber(remainingOperations, r.remaining())
	}
	return response
}

func (r *retrieval) conclude() error {
	status := StatusSuccess
	switch {
	case r.remaining() > 0:
		status = StatusCancelled
	case r.failed != nil && len(r.failed) == r.total:
		status = StatusSubOperationsFailed
	case r.failed != nil || r.warned > 0:
		status = StatusSubOperationsWarning
	}
	log := r.log.With("status", status.String(), "sent", r.completed+r.warned, "failed", len(r.failed))
	if title := r.request.text(moveDestination); title != "" {
		log = log.With("destination_ae", title)
	}
	if r.failed == nil {
		log.Info("objects retrieved")
		return r.respond(r.request, r.counts(status), nil)
	}
	log.Warn("objects could not be retrieved", "error", r.firstFailure)
	// The list must fit the 16-bit length of one element.
	const maxListed = math.MaxUint16/65 - 1
	var list bytes.Buffer
	failed := dicom.New().Set(dicom.FailedSOPInstanceUIDList, r.failed[:min(len(r.failed), maxListed)]...)
	if err := dicom.Encode(&list, failed, r.request.context.syntax); err != nil {
		return err
	}
	return r.respond(r.request, r.counts(status), list.Bytes())
}
