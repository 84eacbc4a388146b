package docs

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"dentinel/internal/identity"
	"dentinel/internal/node/hl7"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestHL7Fields(t *testing.T) {
	ris, party := peertest.StartRIS(t, "", nil), hl7.Party{Application: "A", Facility: "F"}
	var statuses []string
	for _, status := range []hl7.Status{hl7.Preliminary, hl7.Final, hl7.Corrected, hl7.Retracted, hl7.WrongPatient} {
		conn := must.Get(hl7.Remote{Address: ris.Address, Envelope: hl7.Envelope{From: party, To: party}}.Dial(t.Context()))
		must.Succeed(t, conn.Send(t.Context(), hl7.Result{
			Patient: identity.Identity{Name: "A^B", ID: "1", BirthDate: "19710309", Sex: "F", Accession: "7"},
			Order:   hl7.Order{Placer: "1", Filler: "2", Procedure: "3"}, StudyUID: "1", SeriesUID: "2", StudyTime: "20260309",
			Referrer: "C", Job: "1", Status: status, Issued: time.Now(), Signer: "D", Text: "E", PDF: []byte("F"),
		}))
		must.Do(conn.Close())
		last := ris.Messages()[len(statuses)]
		statuses = append(statuses, last["OBR-25"]+" "+last["OBX3-11"])
	}
	same(t, table(t, "Result statuses", 1, 2), statuses)

	var sent []string
	for key := range ris.Messages()[0] {
		if field := regexp.MustCompile(`^([A-Z].{2})\d?(-\d+)`).FindStringSubmatch(key); field != nil {
			sent = append(sent, strings.Join(field[1:], ""))
		}
	}
	same(t, table(t, "Results sent", 0), slices.Compact(slices.Sorted(slices.Values(sent))))
}
