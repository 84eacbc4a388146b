package atna

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/index"
)

const (
	batchSize    = 500
	pollInterval = time.Second
	sendTimeout  = 30 * time.Second
	// refusalTime is how long a repository gets to turn the node's certificate down, which some do only after the
	// handshake, by hanging up.
	refusalTime = 300 * time.Millisecond
)

// Repository is the audit record repository of a node.
type Repository struct {
	settings      conf.Audit
	aeTitle, host string // the node's
}

// New returns the one that the settings name.
func New(s *conf.Settings) Repository {
	host, _ := os.Hostname() // Syslog has a dash for a name that is not known.
	return Repository{s.Audit, string(s.DICOM.AETitle), cmp.Or(host, "-")}
}

// Run sends what the repository is owed, in order and at least once, until ctx ends.
func (r Repository) Run(ctx context.Context, x *index.Index, backoff retry.Backoff, log *slog.Logger) {
	for failures, pause := 0, time.Duration(0); retry.Sleep(ctx, pause); {
		entries, err := x.Unsent(ctx, batchSize)
		if err == nil && len(entries) > 0 {
			if err = r.Send(ctx, entries); err == nil {
				err = x.Sent(context.WithoutCancel(ctx), entries[len(entries)-1].Number)
			}
		}
		switch {
		case err != nil && ctx.Err() == nil:
			failures++
			pause = backoff.After(failures)
			log.Warn("audit events are still owed to the repository", "error", err, "pause", pause)
		case len(entries) == batchSize:
			failures, pause = 0, 0
		default:
			failures, pause = 0, pollInterval
		}
	}
}

// Send returns nil once the repository has read the entries, which may be none. The error ends with what to do.
func (r Repository) Send(ctx context.Context, entries []index.Entry) error {
	var frames bytes.Buffer
	for _, e := range entries {
		message, err := r.message(e)
		if err != nil {
			return err
		}
		// 85 is a notice of the facility for security and authorisation.
		line := fmt.Sprintf("<85>1 %s %s dentinel %d IHE+RFC-3881 - %s",
			e.Time.UTC().Format(timeLayout), r.host, os.Getpid(), message)
		fmt.Fprintf(&frames, "%d %s", len(line), line)
	}
	if err := r.transfer(ctx, frames.Bytes()); err != nil {
		return fmt.Errorf("%s: %w; check that it takes syslog over TLS there, and the certificates in audit.tls",
			r.settings.Repository, err)
	}
	return nil
}

// transfer uses a connection of its own. Syslog has no acknowledgement, but a receiver closes in answer to the sender's
// close only after it has read all that came before (RFC 5425 section 4.4).
func (r Repository) transfer(ctx context.Context, frames []byte) error {
	config, err := cmp.Or(r.settings.TLS, &conf.ClientTLS{}).Config()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	conn, err := (&tls.Dialer{Config: dimse.TLSProfile(config)}).DialContext(ctx, "tcp", string(r.settings.Repository))
	if err != nil {
		return inTime(ctx, err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	closed := make(chan error, 1)
	go func() {
		_, err := io.Copy(io.Discard, conn)
		closed <- err
	}()
	if _, err := conn.Write(frames); err != nil {
		return inTime(ctx, err)
	}
	select {
	case err := <-closed:
		return cmp.Or(err, errors.New("it hung up"))
	case <-time.After(refusalTime):
	}
	if err := conn.(*tls.Conn).CloseWrite(); err != nil {
		return inTime(ctx, err)
	}
	return inTime(ctx, <-closed)
}

func inTime(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return errors.New("it did not answer in time")
	}
	return err
}
