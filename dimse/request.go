package dimse

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"dentinel/internal/dicom"
)

// The methods in this file are the SCU of the Study Root information model (PS3.4 section C.6.2). Each uses an
// association of its own. All their identifiers are data sets in implicit VR little endian, which every peer must take.

// Find calls match with the identifier of each match. An error from match ends the search, and is returned.
func (r Remote) Find(ctx context.Context, identifier []byte, match func(identifier []byte) error) error {
	return r.ask(ctx, r.proposal(studyRootFind), newRequest(cFind, 1, studyRootFind), identifier,
		func(_ *Client, pending *message) error {
			found, err := pending.argument()
			if err != nil || found == nil {
				return err
			}
			return match(found)
		})
}

// Move has the peer store what the identifier names at an AE title that it knows. It returns an error if any object
// failed.
func (r Remote) Move(ctx context.Context, identifier []byte, destination string) error {
	request := newRequest(cMove, 1, studyRootMove).setText(moveDestination, destination)
	return r.ask(ctx, r.proposal(studyRootMove), request, identifier,
		func(_ *Client, pending *message) error { return pending.discard() })
}

// Get has the peer send what the identifier names, in some SOP classes and with up to maxSize bytes each, and hands
// that to store. It returns an error if any object failed.
func (r Remote) Get(ctx context.Context, identifier []byte, classes []string, maxSize int64, store StoreHandler) error {
	proposal, services := r.proposal(studyRootGet), Services{Store: store}
	for _, class := range classes {
		proposal.roles = append(proposal.roles, role{class: class, scp: true})
		// Each syntax has its own context, so that the peer can send an object as it has it.
		for _, syntax := range services.storable(class, dicom.Syntaxes()) {
			if len(proposal.contexts) == maxContexts {
				return fmt.Errorf("these classes need over %d presentation contexts", maxContexts)
			}
			proposal.contexts = append(proposal.contexts, contextItem{
				id: byte(2*len(proposal.contexts) + 1), class: class, syntaxes: []string{syntax},
			})
		}
	}
	return r.ask(ctx, proposal, newRequest(cGet, 1, studyRootGet), identifier, func(c *Client, m *message) error {
		if m.number(commandField) != cStore {
			return m.discard()
		}
		receiving := session{
			association: c.a, Services: services, server: &Server{MaxInstanceSize: maxSize},
			log: slog.New(slog.DiscardHandler),
		}
		m.context.serve = true
		return receiving.store(ctx, m)
	})
}

func (r Remote) proposal(class string) *associate {
	proposal := newAssociate(r.CalledAE, r.CallingAE)
	proposal.contexts = []contextItem{{id: 1, class: class, syntaxes: []string{implicitLittle}}}
	return proposal
}

// ask sends a request on the proposal's first context, and hands each message before the final response to meanwhile.
func (r Remote) ask(
	ctx context.Context, proposal *associate, request command, identifier []byte, meanwhile func(*Client, *message) error,
) error {
	c, err := r.dial(ctx, proposal)
	if err != nil {
		return err
	}
	defer c.bind(ctx)()
	defer func() { _ = c.Close() }() // A failed release does not undo the answer.
	on, accepted := c.a.context(func(on presentationContext) bool { return on.id == proposal.contexts[0].id })
	if !accepted {
		return fmt.Errorf("%w: %s", ErrNotAccepted, proposal.contexts[0].class)
	}
	if err := c.a.send(on.id, request.setNumber(priority, priorityLow), bytes.NewReader(identifier)); err != nil {
		return err
	}
	for {
		m, err := c.a.receive()
		if err != nil {
			return c.a.abort(err)
		}
		pending := slices.Contains([]Status{StatusPending, StatusPendingUnsupportedKeys}, Status(m.number(statusCode)))
		if !pending && (m.number(commandField) != cStore || on.class != studyRootGet) {
			status, err := c.a.result(request, m)
			if failed := m.number(failedOperations); err == nil && failed > 0 {
				err = &StatusError{status, fmt.Sprint(failed, " objects failed")}
			}
			return err
		}
		if err := meanwhile(c, m); err != nil {
			return c.a.abort(err)
		}
	}
}
