package console

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/erasure"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// adt is an A08, or with a prior ID an A40.
func adt(id, name, born, prior string) string {
	event, merge := "A08^ADT_A01", "PV1|1|O"
	if prior != "" {
		event, merge = "A40^ADT_A39", "MRG|"+prior+"^^^HOSP^MR"
	}
	return fmt.Sprintf("MSH|^~\\&|HIS|NORTH|||20260309||ADT^%s|M1|P|2.5.1\rEVN||20260309\r"+
		"PID|1||%s^^^HOSP^MR||%s||%s|F\r%s\r",
		event, id, name, born, merge)
}

func tell(t *testing.T, address string, c *peertest.Certificates, messages ...string) {
	t.Helper()
	for _, answer := range peertest.SendHL7(t, address, c, messages...) {
		answer.Want(t, "MSA-1", "AA")
	}
}

func TestAnUpdateIsKeptUntilItsScanHasAReportAndChangesOnlyWhatItMust(t *testing.T) {
	t.Parallel()
	ris, address, ctx := peertest.StartRIS(t, "", nil), peertest.FreeAddress(t), t.Context()
	s := newSite(t, scanner+"destinations: [{name: ris, hl7: %q}]\nhl7: {listen: %q, hosts: [127.0.0.1], issuer: HOSP}",
		ris.Address, address)
	s.Secrets = append(s.Secrets, "Thistlewood", "Stranger")
	const born = "19710309"
	first, brandt := s.send(odalys, admin.Delivered), scan{"Brandt^Tomas", "MRN20018", 2, wholeScan}
	lift := s.cue("slow")
	queued := s.send(brandt, admin.Analysing)

	tell(t, address, nil, adt(odalys.id, "QUILLFEATHER^ODALYS^^", born, ""), adt("MRN7744", "Stranger^Sue", born, ""),
		strings.ReplaceAll(adt(odalys.id, "Stranger^Sue", born, ""), "HOSP", "OTHER"),
		adt("MRN30000", brandt.name, born, brandt.id), adt("MRN30000", "Thistlewood^Tomas", "", ""))
	s.wantAudited(2, "action", "update patient")
	if s.indexHolds("Stranger") || len(s.current(first.Scan).Jobs) != 1 {
		t.Error("a message that changes no report has left something behind")
	}
	var export bytes.Buffer
	must.Do(s.Download(ctx, post, "/patients/export", erasure.Who{PatientID: "MRN30000"}, &export))
	if _, err := must.Get(zip.NewReader(bytes.NewReader(export.Bytes()), int64(export.Len()))).
		Open(queued.Scan + "/update.json"); err != nil {
		t.Errorf("the export under the new ID: %v", err)
	}

	// What was acknowledged outlasts a crash, and both messages make one correction.
	s.restart()
	lift()
	moved := s.await(scan{id: "MRN30000"}, admin.Delivered)
	if moved.Patient.Name != "Thistlewood^Tomas" || moved.Patient.BirthDate != born || moved.Reissues != queued.ID ||
		moved.Accession != queued.Accession {
		t.Errorf("the report has moved to %+v", moved)
	}

	// A new name replaces the report in the RIS without a retraction. Another person's details go to an administrator.
	before := len(ris.Messages())
	tell(t, address, nil, adt(odalys.id, "Marchetti^Odalys", born, ""), adt("MRN30000", "Stranger^Sue", "19990101", ""))
	renamed := s.await(scan{id: "Marchetti"}, admin.Delivered)
	if got := ris.Messages()[before:]; statusesOf(got) != "P" || got[0]["PID-5"] != "Marchetti" ||
		renamed.Scan != first.Scan {
		t.Errorf("after a new name the RIS got %.300v", got)
	}
	s.Await(1, "not applied by itself")
	if d := s.current(moved.Scan); d.ID != moved.ID || !slices.Contains(d.Problems, lifecycle.OtherDetails) ||
		d.Offered.Name != "Stranger^Sue" {
		t.Errorf("under another person's details the scan is %+v, and is offered %+v", d.Job, d.Offered)
	}
	must.Get(s.erase(erasure.Who{Name: "Sue Stranger"}))
	if s.indexHolds("Stranger") || s.current(moved.Scan).Offered != nil {
		t.Error("the erasure has left the update")
	}
}
