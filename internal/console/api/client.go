// Package api is the client of a running node's JSON API, and the types that cross it.
package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
)

// Prefix begins every route.
const Prefix = "/api/v1"

// ErrNoNode means that no node answers.
var ErrNoNode = errors.New("no node is running")

// Error is a request that the node did not carry out. It is also the body of such a reply.
type Error struct {
	Status  int    `json:"status"` // of HTTP
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Client calls one node. Make it with Connect or New.
type Client struct {
	url, token string
	http       *http.Client
}

// Call sends in, unless it is nil, to a path below Prefix. It decodes the reply into out, unless that is nil.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if err := c.Download(ctx, method, path, in, &body); err != nil || out == nil {
		return err
	}
	if err := json.Unmarshal(body.Bytes(), out); err != nil {
		return fmt.Errorf("%s does not answer like a dentinel node: %w", c.url, err)
	}
	return nil
}

// Download is Call for a reply that is a file. After an error, what w got is not whole.
func (c *Client) Download(ctx context.Context, method, path string, in any, w io.Writer) error {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+Prefix+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" && ctx.Err() == nil {
		return fmt.Errorf("%w at %s (%w); start `dentinel serve`", ErrNoNode, c.url, failure.Err)
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		var refusal Error
		_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&refusal) // A proxy may have answered.
		return &Error{response.StatusCode, cmp.Or(refusal.Message, c.url+" answered "+response.Status)}
	}
	if _, err := io.Copy(w, response.Body); err != nil {
		return fmt.Errorf("the node's reply was cut short: %w", err)
	}
	return nil
}

func call[T any](ctx context.Context, c *Client, method, path string, in any) (out T, err error) {
	err = c.Call(ctx, method, path, in, &out)
	return out, err
}
