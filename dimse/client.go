package dimse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"
)

// A Remote says how to reach another application entity.
type Remote struct {
	Address   string // host:port
	CallingAE string // ours
	CalledAE  string // theirs

	TLS     *tls.Config   // nil for plain TCP; TLSProfile is applied to it
	Timeout time.Duration // for connecting, and for each read and write; 1 min if 0
}

// A Client is an association that we requested. It serves one goroutine at a time.
type Client struct {
	a *association
}

// Echo verifies the peer over an association of its own.
func (r Remote) Echo(ctx context.Context) error {
	return r.once(ctx, verification, nil, func(c *Client, on presentationContext) error {
		_, err := c.exchange(on, c.a.request(cEcho, verification), nil)
		return err
	})
}

// Dial opens an association on which to store the instances, and proposes only their classes and syntaxes.
// The context bounds the call, not the association.
func (r Remote) Dial(ctx context.Context, instances []Instance) (*Client, error) {
	request := newAssociate(r.CalledAE, r.CallingAE)
	for _, instance := range instances {
		// Each transfer syntax gets its own presentation context, so that we choose among them, and not the peer.
		for _, syntax := range instance.Syntaxes {
			if slices.ContainsFunc(request.contexts, func(c contextItem) bool {
				return c.class == instance.ClassUID && c.syntaxes[0] == syntax
			}) {
				continue
			}
			if len(request.contexts) == maxContexts {
				return nil, fmt.Errorf("these objects need over %d presentation contexts: send fewer kinds at once", maxContexts)
			}
			id := byte(2*len(request.contexts) + 1)
			request.contexts = append(request.contexts, contextItem{
				id: id, class: instance.ClassUID, syntaxes: []string{syntax},
			})
		}
	}
	if request.contexts == nil {
		return nil, errors.New("no object to send")
	}
	return r.dial(ctx, request)
}

// Store sends one instance. A warning counts as success, and the status tells which.
// After an error, Err says whether the association is still open: it is after a *StatusError or ErrNotAccepted.
func (c *Client) Store(ctx context.Context, instance Instance) (Status, error) {
	return c.store(ctx, c.a.storeRequest(instance), instance)
}

// Err returns nil while the association is open, and then why it ended.
// A timeout or a cancelled context aborts it, because its next answer could be for the earlier message.
func (c *Client) Err() error {
	return c.a.err()
}

// Close releases the association, if it is still open.
func (c *Client) Close() error {
	a := c.a
	if a.err() != nil {
		return nil
	}
	// A peer that never confirms must not hold up its caller for long: everything was answered already.
	const releaseTimeout = 5 * time.Second
	defer time.AfterFunc(releaseTimeout, func() { a.drop(errors.New("the peer did not confirm the release")) }).Stop()
	err := a.write(encodeRelease(pduReleaseRequest))
	if err == nil {
		_, err = a.in.Discard(a.pduLeft)
	}
	for collided := false; err == nil; {
		var kind byte
		var length int
		if kind, length, err = a.readHeader(); err == nil {
			_, err = a.in.Discard(length)
		}
		switch {
		case err != nil, kind == pduData:
		case kind == pduReleaseResponse:
			_ = a.close(errReleased)
			return nil
		case kind == pduReleaseRequest && !collided:
			collided, err = true, a.write(encodeRelease(pduReleaseResponse))
		default:
			err = unexpected(kind)
		}
	}
	return a.abort(err)
}

func (c *Client) store(ctx context.Context, request command, instance Instance) (Status, error) {
	if err := cmp.Or(c.Err(), ctx.Err()); err != nil {
		return StatusProcessingFailure, c.a.abort(err)
	}
	defer c.bind(ctx)()
	if err := c.a.sendInstance(request, instance); err != nil {
		return StatusProcessingFailure, err
	}
	return c.response(request)
}

// bind aborts the association if ctx ends before the returned function is called.
func (c *Client) bind(ctx context.Context) func() bool {
	return context.AfterFunc(ctx, func() { _ = c.a.abort(ctx.Err()) })
}

func (c *Client) exchange(on presentationContext, request command, data io.Reader) (Status, error) {
	if err := c.a.send(on.id, request, data); err != nil {
		return StatusProcessingFailure, err
	}
	return c.response(request)
}

func (c *Client) response(request command) (Status, error) {
	response, err := c.a.receive()
	if err != nil {
		return StatusProcessingFailure, c.a.abort(err)
	}
	return c.a.result(request, response)
}

// once runs one operation of a service class over an association of its own.
func (r Remote) once(
	ctx context.Context, class string, roles []role, operate func(*Client, presentationContext) error,
) error {
	request := newAssociate(r.CalledAE, r.CallingAE)
	request.contexts, request.roles = []contextItem{{id: 1, class: class, syntaxes: nativeSyntaxes}}, roles
	c, err := r.dial(ctx, request)
	if err != nil {
		return err
	}
	defer c.bind(ctx)()
	defer func() { _ = c.Close() }() // a failed release does not undo the answer
	if len(c.a.contexts) == 0 {
		return fmt.Errorf("%w: %s", ErrNotAccepted, class)
	}
	return operate(c, c.a.contexts[0])
}

func (r Remote) dial(ctx context.Context, request *associate) (*Client, error) {
	if err := cmp.Or(checkTitle(r.CallingAE), checkTitle(r.CalledAE)); err != nil {
		return nil, err
	}
	timeout := cmp.Or(r.Timeout, defaultStallTimeout)
	dialer := &net.Dialer{Timeout: timeout}
	connect := dialer.DialContext
	if r.TLS != nil {
		connect = (&tls.Dialer{NetDialer: dialer, Config: TLSProfile(r.TLS)}).DialContext
	}
	conn, err := connect(ctx, "tcp", r.Address)
	if err != nil {
		if _, network := errors.AsType[*net.OpError](err); r.TLS != nil && !network {
			err = explainTLS(err)
		}
		return nil, fmt.Errorf("connecting to %s at %s: %w", r.CalledAE, r.Address, err)
	}
	c := &Client{newAssociation(conn, timeout)}
	defer c.bind(ctx)()
	if err := c.a.propose(request); err != nil {
		return nil, fmt.Errorf("associating as %s with %s at %s: %w", r.CallingAE, r.CalledAE, r.Address, c.a.abort(err))
	}
	return c, nil
}

// propose requests the association and keeps the contexts that were accepted as proposed.
func (a *association) propose(request *associate) error {
	if err := a.write(request.encode(pduAssociateRequest)); err != nil {
		return err
	}
	kind, length, err := a.readHeader()
	if err != nil {
		return err
	}
	body, err := a.readBody(length)
	switch {
	case err != nil:
		return err
	case kind == pduAssociateReject:
		return a.close(fmt.Errorf("rejected: %w", decodeReject(body)))
	case kind != pduAssociateAccept:
		return unexpected(kind)
	}
	answer, err := decodeAssociate(body)
	if err != nil {
		return err
	}
	a.peerLimit = answer.maxLength
	for _, proposal := range request.contexts {
		i := slices.IndexFunc(answer.contexts, func(c contextItem) bool { return c.id == proposal.id })
		if i < 0 || answer.contexts[i].result != contextAccepted {
			continue
		}
		// A peer that ignores our role selection usually still accepts the messages, but one that refuses the role does
		// not.
		wanted, _ := request.role(proposal.class)
		if granted, stated := answer.role(proposal.class); wanted.scp && stated && !granted.scp {
			continue
		}
		if chosen := answer.contexts[i].syntaxes; len(chosen) > 0 && slices.Contains(proposal.syntaxes, chosen[0]) {
			a.contexts = append(a.contexts, presentationContext{
				id: proposal.id, class: proposal.class, syntax: chosen[0], use: true,
			})
		}
	}
	return nil
}
