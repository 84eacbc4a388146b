package dimse

import (
	"context"
	"errors"
)

// A QueryHandler answers C-FIND, C-MOVE and C-GET in the Study Root information model (PS3.4 section C.6.2).
type QueryHandler interface {
	// Find calls match with the identifier of each match, in the query's syntax, and with StatusPending or
	// StatusPendingUnsupportedKeys. When match returns an error, such as for a C-CANCEL, Find stops and returns it.
	Find(ctx context.Context, query Query, match func(Status, []byte) error) error

	// Retrieve lists the instances that a C-MOVE or C-GET asks for.
	Retrieve(ctx context.Context, query Query) ([]Instance, error)

	// Destination says how to reach the AE title that a C-MOVE names, or that nothing may be sent there.
	Destination(aeTitle string) (Remote, bool)
}

// A Query is the identifier of a request: a data set in implicit or explicit VR little endian.
type Query struct {
	Syntax     string
	Identifier []byte
}

var errCancelled = errors.New("the peer cancelled the request")

func (s *session) find(ctx context.Context, request *message, query Query) error {
	s.listen()
	var broken error
	err := s.Query.Find(ctx, query, func(status Status, identifier []byte) error {
		var cancelled bool
		if cancelled, broken = s.cancelled(request); cancelled {
			return errCancelled
		}
		if broken == nil {
			broken = s.respond(request, request.response(status, ""), identifier)
		}
		return broken
	})
	switch {
	case broken != nil:
		return broken
	case errors.Is(err, errCancelled):
		return s.respond(request, request.response(StatusCancelled, ""), nil)
	}
	return s.finish(request, err, StatusCannotUnderstand)
}
