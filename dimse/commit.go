package dimse

import (
	"bytes"
	"context"
	"errors"

	"dentinel/internal/dicom"
)

// The action and the events of the Storage Commitment Push Model (PS3.4 annex J).
const (
	actionRequestCommitment = 1
	eventAllCommitted       = 1
	eventFailuresExist      = 2
)

// A CommitHandler takes requests for storage commitment.
type CommitHandler interface {
	// Commit returns nil once the request is stored safely. That only acknowledges it. The objects are committed when
	// Remote.ReportCommitment is called, at any later time.
	Commit(context.Context, CommitRequest) error
}

// A Reference names an object.
type Reference struct {
	ClassUID    string
	InstanceUID string
}

// A CommitRequest asks us to take responsibility for objects, so that the peer may delete them.
type CommitRequest struct {
	TransactionUID string
	Instances      []Reference // at least one
}

// A CommitReport answers a CommitRequest, with each of its instances in one list or the other.
type CommitReport struct {
	TransactionUID string
	Committed      []Reference
	Failed         []Failure
}

// A Failure is an object that is not committed.
type Failure struct {
	Reference
	// Reason is StatusNoSuchInstance, StatusClassConflict, StatusClassNotSupported, StatusResourceLimitation,
	// or StatusProcessingFailure, which is sent for 0 too.
	Reason Status
}

func (s *session) commit(ctx context.Context, m *message, argument []byte) error {
	if m.text(requestedInstance) != commitmentInstance {
		return &StatusError{StatusNoSuchInstance, "Requested SOP Instance UID must be " + commitmentInstance}
	}
	if m.number(actionTypeID) != actionRequestCommitment {
		return &StatusError{StatusNoSuchAction, "Action Type ID must be 1"}
	}
	request, err := decodeCommitRequest(argument, m.context.syntax)
	if err != nil {
		return &StatusError{StatusInvalidArgument, err.Error()}
	}
	return s.Commit.Commit(ctx, request)
}

func decodeCommitRequest(argument []byte, syntax string) (CommitRequest, error) {
	information, err := dicom.Decode(bytes.NewReader(argument), syntax)
	if err != nil {
		return CommitRequest{}, err
	}
	request := CommitRequest{TransactionUID: information.String(dicom.TransactionUID)}
	for _, item := range information.Items(dicom.ReferencedSOPSequence) {
		reference := Reference{item.String(dicom.ReferencedSOPClassUID), item.String(dicom.ReferencedSOPInstanceUID)}
		if reference.ClassUID == "" || reference.InstanceUID == "" {
			return CommitRequest{}, errors.New("an item lacks its SOP Class or SOP Instance UID")
		}
		request.Instances = append(request.Instances, reference)
	}
	if request.TransactionUID == "" || request.Instances == nil {
		return CommitRequest{}, errors.New("no Transaction UID or no Referenced SOP Sequence")
	}
	return request, nil
}

// ReportCommitment sends the report over an association of its own, on which we take the role of SCP.
func (r Remote) ReportCommitment(ctx context.Context, report CommitReport) error {
	if report.TransactionUID == "" || len(report.Committed)+len(report.Failed) == 0 {
		return errors.New("a commitment report needs a transaction UID and an instance")
	}
	return r.once(ctx, commitment, []role{{class: commitment, scp: true}}, func(c *Client, on presentationContext) error {
		var information bytes.Buffer
		if err := dicom.Encode(&information, report.dataset(), on.syntax); err != nil {
			return err
		}
		event := eventAllCommitted
		if len(report.Failed) > 0 {
			event = eventFailuresExist
		}
		request := c.a.request(nEventReport, commitment).setUID(affectedInstance, commitmentInstance).
			setNumber(eventTypeID, event)
		_, err := c.exchange(on, request, &information)
		return err
	})
}

func (r CommitReport) dataset() *dicom.Dataset {
	var committed, failed []*dicom.Dataset
	for _, reference := range r.Committed {
		committed = append(committed, reference.dataset())
	}
	for _, failure := range r.Failed {
		if failure.Reason == StatusSuccess {
			failure.Reason = StatusProcessingFailure
		}
		failed = append(failed, failure.dataset().SetInt(dicom.FailureReason, int(failure.Reason)))
	}
	information := dicom.New().Set(dicom.TransactionUID, r.TransactionUID)
	if committed != nil {
		information.SetItems(dicom.ReferencedSOPSequence, committed...)
	}
	if failed != nil {
		information.SetItems(dicom.FailedSOPSequence, failed...)
	}
	return information
}

func (r Reference) dataset() *dicom.Dataset {
	return dicom.New().Set(dicom.ReferencedSOPClassUID, r.ClassUID).Set(dicom.ReferencedSOPInstanceUID, r.InstanceUID)
}
