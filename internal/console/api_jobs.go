package console

import (
	"errors"

	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
)

func (c *console) listJobs(r *request) error {
	filter := admin.Filter{Text: r.field("q"), Sender: r.field("sender")}
	for _, state := range r.URL.Query()["state"] {
		if !has(admin.States, admin.State(state)) {
			return invalid("%q is no state; use one of %s", state, join(admin.States, ", "))
		}
		filter.States = append(filter.States, admin.State(state))
	}
	var bad [6]error
	filter.Offset, bad[0] = r.number("offset")
	filter.Limit, bad[1] = r.number("limit")
	filter.Unsigned, bad[2] = r.flag("unsigned")
	filter.Signed, bad[3] = r.flag("signed")
	filter.Problems, bad[4] = r.flag("problems")
	filter.Owed, bad[5] = r.flag("owed")
	if err := errors.Join(bad[:]...); err != nil {
		return err
	}
	return r.json(c.listScans(r, filter))
}

func (c *console) getJob(r *request) error { return r.json(c.viewDetail(r)) }

func (c *console) actOnJob(action admin.Action) func(*request) error {
	return func(r *request) error {
		var body api.Resending
		if err := r.decode(&body); err != nil {
			return err
		}
		scan, err := c.act(r, action, body.Destination)
		if err != nil {
			return err
		}
		return r.json(c.Scans.Job(r.Context(), scan))
	}
}

func (c *console) retractJob(r *request) error {
	var body api.Retraction
	if err := r.decode(&body); err != nil {
		return err
	}
	return r.json(c.Scans.Retract(r.Context(), r.actor(), r.id(), body.Reason, body.WrongPatient))
}

func (c *console) correctJobIdentity(r *request) error {
	job, err := c.Scans.Job(r.Context(), r.id())
	if err != nil {
		return err
	}
	right := job.Identity() // What the body leaves out stays as it is.
	if err := r.decode(&right); err != nil {
		return err
	}
	return r.json(c.reviews.CorrectIdentity(r.Context(), r.actor(), r.id(), right))
}

func (c *console) deleteJob(r *request) error {
	force, err := r.flag("force")
	if err != nil {
		return err
	}
	defer c.openScans.closeAll()
	return r.noContent(c.Scans.Delete(r.Context(), r.actor(), r.id(), force))
}
