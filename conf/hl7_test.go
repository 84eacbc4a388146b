package conf

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestARISGetsTheTextAloneAndADTNeedsItsHosts(t *testing.T) {
	const ris = `destinations: [{name: ris, hl7: "10.0.0.9:2575"}]`
	s := mustLoad(t, t.TempDir(), ris+"\nhl7: {listen: ':2575', hosts: [10.0.0.0/24]}")
	again, err := s.WithPeers(nil, []Destination{{Name: "ris", HL7: "ris:1"}})
	if err != nil || !slices.Equal(s.Destinations[0].Send, []string{"text_sr"}) ||
		!slices.Equal(again.Destinations[0].Send, []string{"text_sr"}) {
		t.Errorf("a RIS gets %v, and from the console %+v, %v", s.Destinations[0].Send, again, err)
	}
	if !s.HL7.Admits(t.Context(), netip.MustParseAddr("10.0.0.9")) ||
		s.HL7.Admits(t.Context(), netip.MustParseAddr("10.0.1.9")) {
		t.Error("hl7.hosts does not decide who may send")
	}
	with := func(keys string) string { return strings.Replace(ris, "name", keys+", name", 1) }
	for text, want := range map[string]string{
		with("send: [pdf]"):                  "does not fit a RIS",
		with("send: [text_sr, source]"):      "does not fit a RIS",
		with("ae_title: RIS"):                "has an hl7 address",
		with("reject_replaced: true"):        "reject_replaced",
		with("character_set: koi8"):          "utf-8, iso-8859-1",
		strings.Replace(ris, "2575", "0", 1): "cannot be called",
		`hl7: {listen: ":2575"}`:             "hl7.hosts is missing",
		`hl7: {listen: ":2575", hosts: ","}`: "hl7.hosts",
		`hl7: {hosts: [10.0.0.9]}`:           "hl7.listen",

		`destinations: [{name: p, ae_title: P, address: "p:1", facility: F}]`: "only a RIS",
	} {
		if _, err := load(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}
