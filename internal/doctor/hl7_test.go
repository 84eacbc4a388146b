package doctor

import (
	"slices"
	"strings"
	"testing"

	"dentinel/conf"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/peertest"
)

func TestARISAndThePortForADTAreChecked(t *testing.T) {
	taken, dead := conf.Address(peertest.Listen(t).Addr().String()), conf.Address(peertest.FreeAddress(t))
	d := Doctor{Settings: &conf.Settings{
		DataDir: conf.Path(t.TempDir()), HL7: conf.HL7{Listen: taken},
		DICOM: conf.DICOM{Listen: dead}, HTTP: conf.HTTP{Listen: dead},
		Destinations: []conf.Destination{{Name: "up", HL7: taken}, {Name: "down", HL7: dead}},
	}}
	findings := slices.Concat(d.destinations(t.Context()), d.silent(t.Context()),
		d.running(admin.Status{HL7Address: string(taken)}), d.running(admin.Status{}))
	for text, verdict := range map[string]Verdict{
		"up: the RIS at": OK, "down: connecting": Failed, "another port in hl7.listen": Failed,
		"takes ADT messages": OK, "hl7.listen has changed": Warning,
	} {
		if !slices.ContainsFunc(findings, func(f Finding) bool {
			return f.Verdict == verdict && strings.Contains(f.Text, text)
		}) {
			t.Errorf("no %s with %q in %+v", verdict, text, findings)
		}
	}
}
