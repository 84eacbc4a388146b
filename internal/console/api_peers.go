package console

import (
	"dentinel/conf"
	"dentinel/internal/node/admin"
)

func (c *console) pause(r *request) error {
	var body struct {
		Paused *bool `json:"paused"`
	}
	if err := r.decode(&body); err != nil {
		return err
	}
	if body.Paused == nil {
		return invalid(`send {"paused": true} or {"paused": false}`)
	}
	return r.noContent(c.Node.Pause(r.Context(), r.actor(), *body.Paused))
}

func (c *console) putModality(r *request) error {
	var m admin.Modality // so that what a GET gave can be sent back
	if err := r.decode(&m); err != nil {
		return err
	}
	m.AETitle = conf.AETitle(r.PathValue("name"))
	return r.noContent(c.Peers.SaveModality(r.Context(), r.actor(), m.Modality, ""))
}

func (c *console) putDestination(r *request) error {
	var d admin.Destination
	if err := r.decode(&d); err != nil {
		return err
	}
	if d.Name = r.PathValue("name"); d.HasSecret && c.Peers.DropsSecret(d.Destination) {
		return invalid("the stored password or token is not sent to another url or username; " +
			"give it again, or leave out has_secret to do without")
	}
	return r.noContent(c.Peers.SaveDestination(r.Context(), r.actor(), d.Destination, ""))
}

func changePeer(change changeFunc) func(*request) error {
	return func(r *request) error { return r.noContent(change(r.Context(), r.actor(), r.PathValue("name"))) }
}

func echoPeer(echo echoFunc) func(*request) error {
	return func(r *request) error { return r.noContent(echo(r.Context(), r.PathValue("name"))) }
}

func (c *console) allowCaller(r *request) error {
	var caller admin.Rejection
	if err := r.decode(&caller); err != nil {
		return err
	}
	return r.noContent(c.Peers.Allow(r.Context(), r.actor(), caller.CallingAE, caller.Host))
}
