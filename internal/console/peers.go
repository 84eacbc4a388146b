package console

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"dentinel/conf"
	"dentinel/internal/node/admin"
)

type (
	echoFunc   func(ctx context.Context, name string) error
	changeFunc func(ctx context.Context, by admin.Actor, name string) error
)

type peersView struct {
	Modalities   []admin.Modality
	Folders      []conf.Folder
	Destinations []admin.Destination
	Rejections   []admin.Rejection
}

// Knows reports whether a modality has the title already.
func (v peersView) Knows(title string) bool {
	return slices.ContainsFunc(v.Modalities, func(m admin.Modality) bool { return string(m.AETitle) == title })
}

func (c *console) peersPage(r *request) error {
	modalities, err := c.Peers.Modalities(r.Context())
	if err != nil {
		return err
	}
	view := peersView{modalities, c.Node.Settings().Folders, c.Peers.Destinations(), c.Peers.Rejections()}
	return r.show("peers", page{Title: "Peers", Section: "peers", Data: view})
}

func (c *console) allowFromPage(r *request) error {
	title, host := r.field("calling_ae"), r.field("host")
	err := c.Peers.Allow(r.Context(), r.actor(), title, host)
	return r.finish("/peers", fmt.Sprintf("the modality %s may now send from %s. Send the scan again", title, host), err)
}

func echoFromPage(echo echoFunc) func(*request) error {
	return func(r *request) error {
		return r.finish("/peers", "the echo was answered by "+r.field("name"), echo(r.Context(), r.field("name")))
	}
}

func removeFromPage(remove changeFunc) func(*request) error {
	return func(r *request) error {
		return r.finish("/peers", "removed "+r.field("name"), remove(r.Context(), r.actor(), r.field("name")))
	}
}

type modalityForm struct {
	admin.Modality
	New bool
}

func modalityWith(form modalityForm) page {
	return page{Title: "Modality", Section: "peers", Data: form}
}

func (c *console) findModality(ctx context.Context, title string) (admin.Modality, error) {
	modalities, err := c.Peers.Modalities(ctx)
	if err != nil {
		return admin.Modality{}, err
	}
	if i := slices.IndexFunc(modalities, func(m admin.Modality) bool { return string(m.AETitle) == title }); i >= 0 {
		return modalities[i], nil
	}
	return admin.Modality{}, notFound("there is no modality %q", title)
}

func (c *console) modalityPage(r *request) (err error) {
	form := modalityForm{New: r.field("name") == ""}
	if !form.New {
		if form.Modality, err = c.findModality(r.Context(), r.field("name")); err != nil {
			return err
		}
	}
	return r.show("modality", modalityWith(form))
}

func (c *console) saveModalityFromPage(r *request) error {
	m := conf.Modality{
		AETitle: conf.AETitle(r.field("ae_title")), Host: conf.Host(r.field("host")),
		Address: conf.Address(r.field("address")),
		TLS:     r.tlsForm(), Shadow: r.checked("shadow"),
		Scanner: conf.Scanner{
			SliceDirection: r.field("slice_direction"), Axes: r.field("axes"), CharacterSet: r.field("character_set"),
		},
	}
	form := modalityForm{admin.Modality{Modality: m, Version: r.field("version")}, r.checked("new")}
	if _, err := c.findModality(r.Context(), string(m.AETitle)); err == nil && form.New {
		return r.showAgain("modality", modalityWith(form),
			invalid("there is a modality %s already; edit that one", m.AETitle))
	}
	if err := c.Peers.SaveModality(r.Context(), r.actor(), m, form.Version); err != nil {
		return r.showAgain("modality", modalityWith(form), err)
	}
	return r.finish("/peers", "saved "+string(m.AETitle), nil)
}

type destinationForm struct {
	admin.Destination
	New   bool
	Kinds []string
}

// sendSetting returns the kinds that the settings allow ("oneof") or preselect ("default") for a destination.
func sendSetting(tag string) []string {
	send, _ := reflect.TypeFor[conf.Destination]().FieldByName("Send")
	return strings.Split(send.Tag.Get(tag), ",")
}

func destinationWith(d admin.Destination, isNew bool) page {
	return page{
		Title: "Destination", Section: "peers",
		Data: destinationForm{d, isNew, sendSetting("oneof")},
	}
}

func (c *console) findDestination(name string) (admin.Destination, error) {
	destinations := c.Peers.Destinations()
	if i := slices.IndexFunc(destinations, func(d admin.Destination) bool { return d.Name == name }); i >= 0 {
		return destinations[i], nil
	}
	return admin.Destination{}, notFound("there is no destination %q", name)
}

func (c *console) destinationPage(r *request) error {
	if r.field("name") == "" {
		return r.show("destination",
			destinationWith(admin.Destination{Destination: conf.Destination{Send: sendSetting("default")}}, true))
	}
	d, err := c.findDestination(r.field("name"))
	if err != nil {
		return err
	}
	return r.show("destination", destinationWith(d, false))
}

func (c *console) saveDestinationFromPage(r *request) error {
	d := conf.Destination{
		Name: r.field("name"), AETitle: conf.AETitle(r.field("ae_title")), Address: conf.Address(r.field("address")),
		Host: conf.Host(r.field("host")),
		URL:  r.field("url"), Username: r.field("username"), Password: r.PostFormValue("password"), Token: r.field("token"),
		TLS:  r.tlsForm(),
		Send: r.PostForm["send"], Modalities: lines(r.field("modalities")), Release: r.field("release"),
		RejectReplaced: r.checked("reject_replaced"),
	}
	old, absent := c.findDestination(d.Name)
	var err error
	switch {
	case absent == nil && r.checked("new"):
		err = invalid("there is a destination %s already; edit that one, or choose another name", d.Name)
	case d.Send == nil:
		err = invalid("tick at least one thing to send")
	default:
		err = c.Peers.SaveDestination(r.Context(), r.actor(), d, r.field("version"))
	}
	if err != nil {
		return r.showAgain("destination",
			destinationWith(admin.Destination{Destination: d, HasSecret: old.HasSecret, Version: r.field("version")},
				r.checked("new")), err)
	}
	return r.finish("/peers", "saved "+d.Name+". Try its Echo button", nil)
}

func (r *request) tlsForm() *conf.ClientTLS {
	if !r.checked("tls") {
		return nil
	}
	return &conf.ClientTLS{
		CA: conf.Path(r.field("ca")), Certificate: conf.Path(r.field("certificate")), Key: conf.Path(r.field("key")),
		ServerName: r.field("server_name"), Fingerprint: r.field("fingerprint"),
	}
}

func (c *console) deliveryPage(r *request) error {
	owed, err := c.Scans.List(r.Context(), admin.Filter{Owed: true, Offset: r.offset(), Limit: pageSize})
	if err != nil {
		return err
	}
	return r.show("delivery", page{
		Title: "Delivery", Section: "delivery", Data: listView{Jobs: owed.Items, Pager: r.pager(len(owed.Items), owed.Total)},
	})
}

func (c *console) pauseFromPage(r *request) error {
	paused, err := r.flag("paused")
	if err != nil {
		return err
	}
	success := "delivery has resumed"
	if paused {
		success = "" // Every page says so.
	}
	return r.finish("/delivery", success, c.Node.Pause(r.Context(), r.actor(), paused))
}

func (c *console) abandonFromPage(r *request) error {
	return r.finish("/delivery", "nothing is owed to "+r.field("name")+" any more",
		c.Peers.Abandon(r.Context(), r.actor(), r.field("name")))
}
