package delivery

import (
	"context"
	"errors"
	"io"

	"dentinel/conf"
	"dentinel/dimse"
)

// A Transport reaches one destination. Each kind of destination has an implementation, and each implementation must
// pass the suite in transport_test.go. A Transport holds no connection between calls and never tries again by itself.
// All its calls, and those of its sessions, fail once their context has ended.
type Transport interface {
	// Echo returns nil if the destination answers this node. It stores nothing there.
	Echo(ctx context.Context) error
	// Open prepares to send some or all of the objects, in any order. It stores nothing. A destination that is down
	// makes either Open or the first Send fail, with an error for which Refused does not hold.
	Open(ctx context.Context, objects []Object) (Session, error)
}

// A Session sends objects one at a time. It is not safe for concurrent use.
type Session interface {
	// Send returns nil only after the destination has said that it has the object. Sending an object again is harmless.
	// After an error for which Refused holds, the destination has turned down that object alone, and the session goes
	// on. After any other error the object may or may not have arrived, and the session can only be closed.
	Send(ctx context.Context, o Object) error
	// Close ends the session. It returns no error, since each object has had its own answer.
	Close()
}

// NewTransport returns the transport for a destination's kind.
func NewTransport(s *conf.Settings, d conf.Destination) (Transport, error) {
	if d.URL != "" {
		return newSTOW(s, d)
	}
	remote, err := Remote(s, d.AETitle, d.Address, d.TLS)
	return CStore{remote}, err
}

// Refused reports whether an error from Send is the destination's answer about one object.
func Refused(err error) bool {
	_, answered := errors.AsType[*dimse.StatusError](err)
	return answered || errors.Is(err, dimse.ErrNotAccepted)
}

// These say that the destination has the object already.
const (
	duplicateInstance dimse.Status = 0x0111 // PS3.7 section C.5.8
	alreadyExists     dimse.Status = 45070  // a failure reason of Azure's DICOM service
)

// unlessStored drops a refusal whose only reason is that the destination has the object.
func unlessStored(err error) error {
	if answer, ok := errors.AsType[*dimse.StatusError](err); ok &&
		(answer.Status == duplicateInstance || answer.Status == alreadyExists) {
		return nil
	}
	return err
}

// Object is a DICOM file to send.
type Object struct {
	// UID is the SOP Instance UID by which a server lists what it stored. NewObject takes it from the file meta
	// information.
	UID string

	instance dimse.Instance
	open     func() (io.ReadCloser, error)
}

// NewObject describes the DICOM file that each call of open gives.
func NewObject(open func() (io.ReadCloser, error)) (Object, error) {
	instance, err := dimse.NewInstance(open)
	return Object{instance.InstanceUID, instance, open}, err
}
