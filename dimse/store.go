package dimse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
)

// A StoreHandler receives objects.
type StoreHandler interface {
	// Accepts reports whether objects of this SOP class are taken in this transfer syntax.
	// Of several in one context, the sender's first is chosen, and a lossy one only for want of another.
	Accepts(classUID, syntaxUID string) bool

	// Store returns nil once the object is safe. What it leaves of the data is discarded, and it must not keep the reader.
	Store(context.Context, *StoreRequest) error
}

// A StoreRequest is one C-STORE (PS3.7 section 9.1.1). Its UIDs are as the peer sent them: not empty, but possibly
// invalid.
type StoreRequest struct {
	ClassUID    string
	InstanceUID string
	Syntax      string

	// Data is the data set as it arrives, without file meta information. It gives io.EOF only if the whole arrived.
	// It is an io.WriterTo, so io.Copy needs no buffer.
	Data io.Reader
}

func (s *session) store(ctx context.Context, m *message) error {
	if m.data == nil {
		return s.finish(m, &StatusError{StatusCannotUnderstand, "No data set"}, 0)
	}
	m.data.limit = cmp.Or(s.server.MaxInstanceSize, defaultMaxInstanceSize)
	request := &StoreRequest{m.text(affectedClass), m.text(affectedInstance), m.context.syntax, m.data}
	var err error
	switch {
	// The class need not be the context's: senders reuse a context for a related one.
	case !m.context.serve || isService(m.context.class) || request.ClassUID == "" ||
		!s.Store.Accepts(request.ClassUID, request.Syntax):
		err = &StatusError{StatusClassNotSupported, "This SOP class is not stored here"}
	case request.InstanceUID == "":
		err = &StatusError{StatusInvalidInstance, "No Affected SOP Instance UID"}
	default:
		err = s.Store.Store(ctx, request)
	}
	return s.finish(m, err, StatusProcessingFailure)
}

// ErrNotAccepted says that the peer takes a SOP class in none of the transfer syntaxes that were proposed.
var ErrNotAccepted = errors.New("the peer does not accept this SOP class and transfer syntax")

// sendInstance sends a C-STORE request in the best syntax that the peer accepted.
func (a *association) sendInstance(request command, instance Instance) error {
	for _, syntax := range instance.Syntaxes {
		context, ok := a.context(func(c presentationContext) bool {
			return c.use && c.class == instance.ClassUID && c.syntax == syntax
		})
		if !ok {
			continue
		}
		data, err := instance.Open(syntax)
		if err != nil {
			return fmt.Errorf("opening the object to send: %w", err)
		}
		defer func() { _ = data.Close() }()
		return a.send(context.id, request, data)
	}
	return fmt.Errorf("%w: %s in %s", ErrNotAccepted, instance.ClassUID, instance.Syntaxes)
}

func (a *association) storeRequest(instance Instance) command {
	return a.request(cStore, instance.ClassUID).setNumber(priority, priorityMedium).setUID(affectedInstance,
		instance.InstanceUID)
}

// request begins a request with the next message ID.
func (a *association) request(field int, class string) command {
	a.lastID = a.lastID%math.MaxUint16 + 1
	return newRequest(field, a.lastID, class)
}
