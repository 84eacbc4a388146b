package hl7

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// timeout bounds a connection's set-up, and the time that a message may take to arrive.
const timeout = time.Minute

// Remote says how to reach a receiver, and what to call it.
type Remote struct {
	Address string
	TLS     *tls.Config   // nil for plain TCP
	Timeout time.Duration // for an answer; 0 for a minute
	Envelope
}

// Conn carries one message. Many receivers hang up after each, and no late answer can then be taken for another's.
type Conn struct {
	net.Conn
	envelope Envelope
	timeout  time.Duration
}

// Dial connects. The context bounds the call, not the connection.
func (r Remote) Dial(ctx context.Context) (*Conn, error) {
	dialer := &net.Dialer{Timeout: timeout}
	connect := dialer.DialContext
	if r.TLS != nil {
		connect = (&tls.Dialer{NetDialer: dialer, Config: r.TLS}).DialContext
	}
	conn, err := connect(ctx, "tcp", r.Address)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", r.Address, err)
	}
	return &Conn{conn, r.Envelope, cmp.Or(r.Timeout, timeout)}, nil
}

// Probe returns nil if the receiver accepts a connection and keeps it. HL7 has no message that changes nothing.
func (r Remote) Probe(ctx context.Context) error {
	conn, err := r.Dial(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	// A receiver that dislikes our address or our certificate says so only now.
	_ = conn.SetDeadline(time.Now().Add(300 * time.Millisecond)) // It fails only where the read will.
	switch _, err := conn.Read(make([]byte, 1)); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil
	case err == nil:
		return errors.New("it speaks first, which no HL7 receiver does")
	default:
		return fmt.Errorf("it hung up at once: %w", err)
	}
}

// Send returns nil once the receiver has acknowledged this very message, and a *Refusal if it has turned it down.
func (c *Conn) Send(ctx context.Context, result Result) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // It fails only where the write will.
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	if err := writeBlock(c, result.encode(c.envelope)); err != nil {
		return fmt.Errorf("sending the message: %w", err)
	}
	for in := bufio.NewReader(c); ; {
		answer, fault := readMessage(in, c.envelope.Charset)
		if fault != nil {
			return cmp.Or(err, fault)
		}
		if err = answer.outcome(result.controlID()); !errors.Is(err, errOtherMessage) {
			return err
		}
	}
}

func readMessage(in *bufio.Reader, assumed Charset) (m *Message, err error) {
	var data []byte
	if err = awaitBlock(in); err == nil {
		data, err = readBlock(in)
	}
	if err == nil {
		m, err = Parse(data, assumed)
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it hung up without an acknowledgement")
	case err != nil:
		return nil, fmt.Errorf("waiting for its acknowledgement: %w", err)
	}
	return m, nil
}
