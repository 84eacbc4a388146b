package console

import (
	"cmp"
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

// HostOf returns from where the modality with a title may call, or "" if none has it.
func (v peersView) HostOf(title string) string {
	if i := slices.IndexFunc(v.Modalities, func(m admin.Modality) bool { return string(m.AETitle) == title }); i >= 0 {
		return string(v.Modalities[i].Host)
	}
	return ""
}

// IsRange reports whether a host stands for many addresses.
func (peersView) IsRange(host string) bool { return strings.Contains(host, "/") }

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
	if m, err := c.findModality(r.Context(), title); err == nil &&
		(m.Host == "" || string(m.Host) != r.field("replaces")) {
		return r.finish("/peers", "", conflict("nothing was changed, since %s is now allowed from %s; look at it again",
			title, cmp.Or(m.Host, "any address")))
	}
	err := inFormWords(c.Peers.Allow(r.Context(), r.actor(), title, host))
	return r.finish("/peers", fmt.Sprintf("the modality %s may now send from %s. Send the scan again", title, host), err)
}

func echoFromPage(echo echoFunc) func(*request) error {
	return func(r *request) error {
		return r.finish("/peers", "the echo was answered by "+r.field("name"),
			inFormWords(echo(r.Context(), r.field("name"))))
	}
}

func removeFromPage(remove changeFunc) func(*request) error {
	return func(r *request) error {
		return r.finish("/peers", "removed "+r.field("name"), inFormWords(remove(r.Context(), r.actor(), r.field("name"))))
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
		return r.showAgain("modality", modalityWith(form), inFormWords(err))
	}
	return r.finish("/peers", "saved "+string(m.AETitle), nil)
}

type destinationForm struct {
	admin.Destination
	New bool
	// Retype is set while a password or a token has to be typed again, since no page ever holds one.
	Retype bool
}

// Kinds lists what a destination can be sent.
func (destinationForm) Kinds() []string { return sendSetting("oneof") }

// sendSetting returns the kinds that the settings allow ("oneof") or preselect ("default") for a destination.
func sendSetting(tag string) []string {
	send, _ := reflect.TypeFor[conf.Destination]().FieldByName("Send")
	return strings.Split(send.Tag.Get(tag), ",")
}

func destinationWith(form destinationForm) page {
	return page{Title: "Destination", Section: "peers", Data: form}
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
		form := destinationForm{New: true}
		form.Send = sendSetting("default")
		return r.show("destination", destinationWith(form))
	}
	d, err := c.findDestination(r.field("name"))
	if err != nil {
		return err
	}
	return r.show("destination", destinationWith(destinationForm{Destination: d}))
}

func (c *console) saveDestinationFromPage(r *request) error {
	d := conf.Destination{
		Name: r.field("name"), AETitle: conf.AETitle(r.field("ae_title")), Address: conf.Address(r.field("address")),
		Host: conf.Host(r.field("host")),
		URL:  r.field("url"), Username: r.field("username"), Password: r.PostFormValue("password"), Token: r.field("token"),
		TLS:        r.tlsForm(),
		Send:       append([]string{}, r.PostForm["send"]...), // Nil would stand for the default.
		Modalities: lines(r.field("modalities")), Release: r.field("release"), RejectReplaced: r.checked("reject_replaced"),
	}
	old, absent := c.findDestination(d.Name)
	typed := d.Password != "" || d.Token != ""
	lacking := !typed && (r.checked("retype") && d.URL != "" || c.Peers.DropsSecret(d))
	var err error
	switch {
	case absent == nil && r.checked("new"):
		err = invalid("there is a destination %s already; edit that one, or choose another name", d.Name)
	case len(d.Send) == 0 && d.URL != "":
		err = invalid("a DICOMweb server cannot query this node, so tick at least one thing to send")
	case lacking && !r.checked("without_secret"):
		err = invalid("type the password or the token again; it is kept only for the URL and the user name that it was " +
			"saved with")
	default:
		err = inFormWords(c.Peers.SaveDestination(r.Context(), r.actor(), d, r.field("version")))
	}
	if err != nil {
		filled := admin.Destination{Destination: d, HasSecret: old.HasSecret, Version: r.field("version")}
		return r.showAgain("destination", destinationWith(destinationForm{filled, r.checked("new"), typed || lacking}), err)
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
