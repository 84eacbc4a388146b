// Package stow stores DICOM files in a DICOMweb server by STOW-RS (PS3.18 section 10.5).
package stow

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"
	"time"

	"dentinel/dimse"
)

const (
	defaultTimeout = 2 * time.Minute
	maxRedirects   = 3
)

// A Client stores in one server. It uses no proxy and follows no redirect to another host.
type Client struct {
	URL      string      // the DICOMweb root, or its /studies
	TLS      *tls.Config // for https; nil trusts the system's authorities
	Username string      // with Password, for basic authentication
	Password string
	Token    string        // for bearer authentication, in place of the two above
	Timeout  time.Duration // for any stretch in which no byte moves; 2 min if 0
}

// An Instance is a DICOM file to store.
type Instance struct {
	UID  string                        // its SOP Instance UID
	Open func() (io.ReadCloser, error) // may be called more than once
}

// Store streams the instances in one request. It returns an entry for each: nil if the server stored it, or else a
// *dimse.StatusError. The second error says instead that the request failed as a whole, and nothing is known to be
// stored.
func (c Client) Store(ctx context.Context, instances []Instance) ([]error, error) {
	if len(instances) == 0 {
		return nil, nil
	}
	results, err := c.post(ctx, instances)
	code, ok := errors.AsType[httpError](err)
	if !ok || !code.blamesContent() {
		return results, err
	}
	if len(instances) == 1 {
		return []error{&dimse.StatusError{Status: dimse.StatusCannotUnderstand, Comment: code.Error()}}, nil
	}
	// The server turned the whole request down for its size or for one object, which must not hold back the others.
	for i := range instances {
		result, err := c.Store(ctx, instances[i:i+1])
		if err != nil {
			return nil, err
		}
		results = append(results, result...)
	}
	return results, nil
}

func (c Client) post(ctx context.Context, instances []Instance) ([]error, error) {
	request, err := c.request(ctx, instances)
	if err != nil {
		return nil, err
	}
	response, err := c.do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	results, err := readReply(response, instances)
	if err != nil {
		return nil, fmt.Errorf("STOW-RS to %s: %w", request.URL.Host, err)
	}
	return results, nil
}

// Ping posts a request with no object. A server that accepts uploads from this client answers it, even if only with a
// complaint about the content.
func (c Client) Ping(ctx context.Context) error {
	request, err := c.request(ctx, nil)
	if err != nil {
		return err
	}
	response, err := c.do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if err := checkEmptyReply(response); err != nil {
		return fmt.Errorf("STOW-RS to %s: %w", request.URL.Host, err)
	}
	return nil
}

func (c Client) do(request *http.Request) (*http.Response, error) {
	client := http.Client{Transport: c.transport(), CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok { // Its text repeats the URL, whose query may hold a secret.
		return nil, fmt.Errorf("STOW-RS to %s: %w", request.URL.Host, wrapped.Err)
	}
	return response, err
}

func (c Client) request(ctx context.Context, instances []Instance) (*http.Request, error) {
	target, err := url.Parse(c.URL)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("the DICOMweb URL must begin with http:// or https:// and name a host")
	}
	if strings.HasSuffix(strings.TrimRight(target.Path, "/"), "/studies") {
		target = target.JoinPath("..")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.JoinPath("studies").String(), nil)
	if err != nil {
		return nil, err
	}
	boundary := multipart.NewWriter(nil).Boundary()
	request.GetBody = func() (io.ReadCloser, error) {
		body, pipe := io.Pipe()
		go func() { pipe.CloseWithError(writeParts(pipe, boundary, instances)) }()
		return body, nil
	}
	request.Body, _ = request.GetBody()
	request.Header.Set("Content-Type", `multipart/related; type="application/dicom"; boundary=`+boundary)
	request.Header.Set("Accept", "application/dicom+json")
	request.Header.Set("User-Agent", "dentinel")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	} else if c.Username != "" {
		request.SetBasicAuth(c.Username, c.Password)
	}
	return request, nil
}

func writeParts(w io.Writer, boundary string, instances []Instance) error {
	parts := multipart.NewWriter(w)
	if err := parts.SetBoundary(boundary); err != nil {
		return err
	}
	for _, instance := range instances {
		part, err := parts.CreatePart(textproto.MIMEHeader{"Content-Type": {"application/dicom"}})
		if err != nil {
			return err
		}
		file, err := instance.Open()
		if err != nil {
			return fmt.Errorf("opening the object to send: %w", err)
		}
		_, err = io.Copy(part, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return parts.Close()
}

// checkRedirect lets patient data and credentials go only where the settings say.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch first := earlier[0].URL; {
	case next.URL.Scheme != first.Scheme || next.URL.Host != first.Host:
		return fmt.Errorf("redirected to %s://%s, which is not the configured server: correct the URL",
			next.URL.Scheme, next.URL.Host)
	case next.Method != http.MethodPost:
		return errors.New("redirected to a page that takes no upload, such as a login: check the URL and the credentials")
	case len(earlier) > maxRedirects:
		return fmt.Errorf("redirected more than %d times: correct the URL", maxRedirects)
	}
	return nil
}

func (c Client) transport() *http.Transport {
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, timeout}, nil
		},
		TLSClientConfig:   dimse.TLSProfile(cmp.Or(c.TLS, &tls.Config{})),
		DisableKeepAlives: true,
	}
}

// A watchedConn times out when nothing moves in either direction, however long an upload takes in all.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // fails only where the read will
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}
