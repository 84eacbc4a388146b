package console

import (
	"context"
	"io"
	"net/http"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/erasure"
)

func (c *console) findPatient(r *request) error {
	var body erasure.Request
	if err := r.decode(&body); err != nil {
		return err
	}
	return r.json(c.patients.Find(r.Context(), r.actor(), body.Who))
}

func (c *console) erasePatient(r *request) error {
	var body erasure.Request
	if err := r.decode(&body); err != nil {
		return err
	}
	defer c.openScans.closeAll()
	return r.json(c.patients.Erase(r.Context(), r.actor(), body.Who, body.DryRun))
}

func (c *console) exportPatient(r *request) error {
	var body erasure.Request
	if err := r.decode(&body); err != nil {
		return err
	}
	return stream("patient.zip", "application/zip", func(ctx context.Context, by admin.Actor, w io.Writer) error {
		return c.patients.Export(ctx, by, body.Who, w)
	})(r)
}

func (c *console) getBackup(r *request) error {
	allowDamaged, err := r.flag("allow_damaged")
	if err != nil {
		return err
	}
	return stream("backup.tar", "application/x-tar", func(ctx context.Context, by admin.Actor, w io.Writer) error {
		return c.backup(ctx, by, w, allowDamaged)
	})(r)
}

// stream replies with an archive as it is written. One that fails half-way breaks the connection, so that it cannot
// pass for whole.
func stream(name, contentType string, write func(context.Context, admin.Actor, io.Writer) error) func(*request) error {
	return func(r *request) error {
		reply := &archive{r: r, name: name, contentType: contentType}
		err := write(r.Context(), r.actor(), reply)
		if err != nil && reply.begun {
			r.logFailure(err)
			panic(http.ErrAbortHandler)
		}
		return err
	}
}

type archive struct {
	r                 *request
	name, contentType string
	begun             bool
}

func (a *archive) Write(p []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.r.attach(a.name, a.contentType)
	}
	return a.r.w.Write(p)
}
