package conf

import (
	"errors"
	"reflect"
	"slices"
	"testing"
)

func TestPeersFromElsewhereEqualTheFiles(t *testing.T) {
	dir := t.TempDir()
	want := mustLoad(t, dir, `
modalities: [{ae_title: "0123", shadow: true, character_set: shift_jis}]
destinations:
  - {name: pacs, ae_title: MY PACS, address: "a:104", tls: {}, release: after_review, modalities: ["0123"]}
  - {name: web, url: "https://a", send: []}`)
	base := mustLoad(t, dir, minimal)
	t.Setenv("DENTINEL_DESTINATIONS_0_ADDRESS", "meant-for-the-file:104")
	got, err := base.WithPeers(
		[]Modality{{AETitle: " 0123 ", Shadow: true, Scanner: Scanner{CharacterSet: "shift_jis"}}},
		[]Destination{
			{
				Name: "pacs", AETitle: "MY PACS", Address: "a:104", TLS: &ClientTLS{}, Release: "After_Review",
				Modalities: []string{"0123"},
			},
			{Name: "web", URL: "https://a", Send: []string{}},
		})
	if err != nil || !reflect.DeepEqual(got, want) || !got.Shadowed("0123") {
		t.Fatalf("%v\n got %+v\nwant %+v", err, got, want)
	}
	if again, err := got.WithPeers(got.Modalities, got.Destinations); err != nil || !reflect.DeepEqual(again, want) {
		t.Errorf("a second check gives %+v, %v", again, err)
	}
	if base.Modalities[0].AETitle != "CBCT1" || base.Shadowed("CBCT1") {
		t.Errorf("the original changed: %+v", base)
	}
}

func TestAWrongPeerNamesItsKey(t *testing.T) {
	s := mustLoad(t, t.TempDir(), minimal)
	for key, d := range map[string]Destination{
		"destinations.1.name":       {},
		"destinations.1.address":    {Name: "b", AETitle: "B", Address: "no port"},
		"destinations.1.ae_title":   {Name: "b", AETitle: `A\B`, Address: "b:104"},
		"destinations.1.send":       {Name: "b", URL: "http://b", Send: []string{"jpeg"}},
		"destinations.1.modalities": {Name: "b", URL: "http://b", Modalities: []string{"NOBODY"}},
		"destinations.1.tls.ca":     {Name: "b", URL: "https://b", TLS: &ClientTLS{CA: "ca.pem"}},
	} {
		_, err := s.WithPeers(s.Modalities, append(slices.Clone(s.Destinations), d))
		if fault, ok := errors.AsType[*Fault](err); !ok || fault.Key != key || fault.Place != "" {
			t.Errorf("%s: %v", key, err)
		}
	}
}
