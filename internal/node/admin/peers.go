package admin

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
)

// Peers are the modalities and destinations. A change applies at once, drops no association, and leaves the settings
// file alone.
type Peers struct{ node *Parts }

func origin(edited bool) Origin {
	if edited {
		return FromConsole
	}
	return FromFile
}

// Modalities lists those in force.
func (p *Peers) Modalities(ctx context.Context) ([]Modality, error) {
	edits := p.node.Registry.Edits().Modalities
	var errs []error
	return convert(p.node.Registry.Settings().Modalities, func(m conf.Modality) Modality {
		last, err := p.node.Index.LastTime(ctx, string(m.AETitle), audit.Store)
		errs = append(errs, err)
		return Modality{m, origin(edits[string(m.AETitle)] != nil), last, peers.Version(m)}
	}), errors.Join(errs...)
}

// Destinations lists those in force, in the form that SaveDestination takes back.
func (p *Peers) Destinations() []Destination {
	edits := p.node.Registry.Edits().Destinations
	return convert(p.node.Registry.Settings().Destinations, func(d conf.Destination) Destination {
		version, hasSecret := peers.Version(d), d.Password != "" || d.Token != ""
		d.Password, d.Token = "", ""
		if host, _, _ := net.SplitHostPort(string(d.Address)); host == string(d.Host) {
			d.Host = "" // the default, which should follow a new address
		}
		return Destination{d, origin(edits[d.Name] != nil), hasSecret, version}
	})
}

// SaveModality adds a modality, or replaces the one with its AE title. With a version, it refuses if that is not the
// one in force.
func (p *Peers) SaveModality(ctx context.Context, by Actor, m conf.Modality, version string) error {
	title := strings.TrimSpace(string(m.AETitle))
	m.AETitle = conf.AETitle(title)
	return p.changed(ctx, by, "save modality", fmt.Sprintf("%s: host %q, shadow %v", title, m.Host, m.Shadow),
		p.node.Registry.SetModality(title, &m, version))
}

// SaveDestination adds a destination, or replaces the one with its name. A password or token that is left empty
// stays as it was, unless that would send it to another URL. The version is as for SaveModality.
func (p *Peers) SaveDestination(ctx context.Context, by Actor, d conf.Destination, version string) error {
	d.Name = strings.TrimSpace(d.Name)
	if old, _ := peers.Destination(p.node.Registry.Settings(), d.Name); d.Password == "" && d.Token == "" &&
		sameLogin(old, d) {
		d.Password, d.Token = old.Password, old.Token
	}
	if err := p.node.Registry.SetDestination(d.Name, &d, version); err != nil {
		return invalid(err)
	}
	d, _ = peers.Destination(p.node.Registry.Settings(), d.Name)
	place, _, _ := strings.Cut(d.URL, "?") // A query may hold a secret.
	return p.changed(ctx, by, "save destination",
		fmt.Sprintf("%s: at %s%s, send %v, release %s, reject_replaced %v", d.Name, d.Address+d.HL7, place, d.Send,
			d.Release, d.RejectReplaced), nil)
}

// RemoveModality removes a modality. An association that it has open may finish.
func (p *Peers) RemoveModality(ctx context.Context, by Actor, title string) error {
	if _, err := p.modality(title); err != nil {
		return err
	}
	return p.changed(ctx, by, "remove modality", title, p.node.Registry.SetModality(title, nil, ""))
}

// RemoveDestination removes a destination. What it is owed stays, until a destination has that name again or Abandon is
// called.
func (p *Peers) RemoveDestination(ctx context.Context, by Actor, name string) error {
	if _, err := p.destination(name); err != nil {
		return err
	}
	return p.changed(ctx, by, "remove destination", name, p.node.Registry.SetDestination(name, nil, ""))
}

// Abandon cancels what is owed to a destination that was removed.
func (p *Peers) Abandon(ctx context.Context, by Actor, name string) error {
	if _, err := p.destination(name); err == nil {
		return Fail(ErrConflict, "%q is still a destination; remove it first", name)
	}
	return p.changed(ctx, by, "abandon", name, p.node.Jobs.Abandon(ctx, name))
}

func sameLogin(a, b conf.Destination) bool { return a.URL == b.URL && a.Username == b.Username }

// DropsSecret reports whether SaveDestination would drop a stored password or token that d may still need.
func (p *Peers) DropsSecret(d conf.Destination) bool {
	old, _ := peers.Destination(p.node.Registry.Settings(), strings.TrimSpace(d.Name))
	return old.Password+old.Token != "" && d.Password+d.Token == "" && d.URL != "" && !sameLogin(old, d)
}

func (p *Peers) changed(ctx context.Context, by Actor, action, detail string, err error) error {
	if err == nil {
		p.node.record(ctx, by, index.Entry{Action: action, Detail: detail})
	}
	return invalid(err)
}

// invalid shortens a key such as destinations.2.address to the field that the API takes. It keeps the
// *conf.Fault as a cause.
func invalid(err error) error {
	if errors.Is(err, peers.ErrStale) {
		return Fail(ErrConflict, "%v", err)
	}
	fault, ok := errors.AsType[*conf.Fault](err)
	if !ok {
		return err
	}
	kind := errors.Join(ErrInvalid, fault)
	switch parts := strings.SplitN(fault.Key, ".", 3); {
	case len(parts) == 3 && parts[2] == "modalities":
		return Fail(kind, "a destination's list of modalities %s", fault.Problem)
	case len(parts) == 3 && parts[0] != "dicom":
		return Fail(kind, "%s %s", parts[2], fault.Problem)
	case len(parts) == 2:
		return Fail(kind, "one of the %s %s", parts[0], fault.Problem)
	}
	return Fail(kind, "%v", fault)
}

func (p *Peers) modality(title string) (conf.Modality, error) {
	m, known := peers.Modality(p.node.Registry.Settings(), title)
	if !known {
		return m, Fail(ErrNotFound, "no modality has the AE title %q", title)
	}
	return m, nil
}

func (p *Peers) destination(name string) (conf.Destination, error) {
	d, known := peers.Destination(p.node.Registry.Settings(), name)
	if !known {
		return d, Fail(ErrNotFound, "no destination has the name %q", name)
	}
	return d, nil
}

// EchoModality calls a modality at its address.
func (p *Peers) EchoModality(ctx context.Context, title string) error {
	m, err := p.modality(title)
	if err != nil {
		return err
	}
	if m.Address == "" {
		return Fail(ErrInvalid, "%s has no address to call; give it one, or send an echo from the scanner", title)
	}
	return p.echo(ctx, conf.Destination{AETitle: m.AETitle, Address: m.Address, TLS: m.TLS})
}

// EchoDestination calls a destination. If it answers, what it is owed goes at once.
func (p *Peers) EchoDestination(ctx context.Context, name string) error {
	d, err := p.destination(name)
	if err != nil {
		return err
	}
	if err := p.echo(ctx, d); err != nil {
		return err
	}
	p.node.Server.Wake()
	return nil
}

func (p *Peers) echo(ctx context.Context, d conf.Destination) error {
	if err := delivery.Echo(ctx, p.node.Registry.Settings(), d); err != nil {
		return Fail(ErrUnreachable, "%v", err)
	}
	return nil
}

// Rejections lists the last 50 callers that were turned away since the node started, newest first.
func (p *Peers) Rejections() []Rejection {
	s := p.node.Registry.Settings()
	return convert(p.node.Rejected.List(), func(r peers.Rejection) Rejection {
		shown := Rejection{r.CallingAE, r.CalledAE, r.Host, r.Cause.Error(), r.Count, r.Last, allowable(r), ""}
		for _, d := range s.Destinations {
			if allowable(r) && string(d.AETitle) == r.CallingAE {
				shown.Destination = d.Name
			}
		}
		// A destination that is no modality only means to query, and a modality without a host has been let in since.
		if m, known := peers.Modality(s, r.CallingAE); known && m.Host == "" || !known && shown.Destination != "" {
			shown.Allowable = false
		}
		return shown
	})
}

func allowable(r peers.Rejection) bool {
	return r.CallingAE != "" && errors.Is(r.Cause, dimse.ErrCallingAE)
}

// Allow lets an AE title store from a host. A modality that has the title already moves there, and keeps its other
// settings.
func (p *Peers) Allow(ctx context.Context, by Actor, title, host string) error {
	if strings.TrimSpace(host) == "" {
		return Fail(ErrInvalid, "the host is missing; give the address from which the modality calls")
	}
	var version string
	m, known := peers.Modality(p.node.Registry.Settings(), title)
	if known {
		version = peers.Version(m)
	}
	m.AETitle, m.Host = conf.AETitle(title), conf.Host(host)
	if err := p.SaveModality(ctx, by, m, version); err != nil {
		return err
	}
	p.node.Rejected.Drop(func(r peers.Rejection) bool { return r.CallingAE == title && r.Host == host && allowable(r) })
	return nil
}
