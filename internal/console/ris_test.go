package console

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// edit changes each file of a scan's folder.
func edit(dir string, change func(*dicom.Dataset)) string {
	for _, path := range must.Get(filepath.Glob(filepath.Join(dir, "*"))) {
		file := must.Get(dicom.ReadFile(path))
		change(file.Dataset)
		must.Do(dicom.WriteFile(path, file.Dataset, file.Meta.TransferSyntax))
	}
	return dir
}

func (s *site) restart() {
	s.Stop(syscall.SIGKILL)
	s.Start()
	s.connect()
}

func (s *site) current(scanID string) admin.Detail { return must.Get(s.Job(s.t.Context(), scanID)) }

func (v visitor) signCurrent(scanID string) {
	job := v.site.current(scanID).Job
	v.sign(job, v.version(job)).want(http.StatusSeeOther)
}

// awaitSkippable waits until a message of a scan has failed.
func (s *site) awaitSkippable(scanID string) {
	peertest.Eventually(s.t, "a message that has failed", func() bool {
		return slices.Contains(s.current(scanID).Actions, admin.SkipMessage)
	})
}

func statusesOf(messages []peertest.HL7) (all string) {
	for _, m := range messages {
		all += m["OBR-25"]
	}
	return all
}

func TestARISGetsEachRevisionInOrderThroughAnOutageAndRefusals(t *testing.T) {
	t.Parallel()
	address, ctx := peertest.FreeAddress(t), t.Context()
	s := newSite(t, scanner+`destinations: [{name: ris, hl7: %q, send: [text_sr, pdf]}]`, address)
	must.Succeed(t, s.store("CBCT1", edit(odalys.write(t), func(d *dicom.Dataset) {
		d.SetItems(dicom.RequestAttributesSequence, dicom.New().Set(dicom.PlacerOrderNumberImagingServiceRequest, "PL1").
			Set(dicom.FillerOrderNumberImagingServiceRequest, "FI2"))
	})))
	id, ada := s.await(odalys, admin.Delivering).Scan, s.staff("ada", account.Reporter)
	ada.signCurrent(id)
	const words = `Left|right ^ 2~3 & a\b.`
	job := s.current(id).Job
	must.Do(must.Get(api.New(s.url, ada.token())).Call(ctx, post, "/jobs/"+job.ID+"/review", decoded[any](fmt.Sprintf(
		`{"version": %s, "edit": {"op": "impression", "text": %q}}`, ada.version(job), words)), nil))
	ada.signCurrent(id)

	// Three messages are owed, and the RIS comes up only to refuse the first.
	s.Stop(syscall.SIGKILL)
	ris := peertest.StartRIS(t, address, nil)
	ris.Answer("AE No order for Quillfeather")
	s.restart()
	s.awaitSkippable(id)
	peertest.Eventually(t, "a third try", func() bool { return len(ris.Messages()) >= 3 })
	ada.get("/delivery").want(http.StatusOK, "It answered AE (an error): No order for Quillfeather")
	for _, m := range ris.Messages() {
		m.Want(t, "OBR-25", "P", "MSH-10", ris.Messages()[0]["MSH-10"])
	}
	ris.Answer("AA")
	s.await(odalys, admin.Delivered)
	got := ris.Accepted(3)
	for i, title := range []string{"draft report (PRELIMINARY", "signed report (VERIFIED)\n", "(VERIFIED), AMENDED"} {
		got[i].Want(t, "OBR-25", "PFC"[i:i+1], "OBX3-11", "PFC"[i:i+1], "PID-3", odalys.id, "PID-5.2", "Odalys",
			"OBR-18", "A48201", "OBR-2", "PL1", "OBR-3", "FI2", "OBX1-5", job.StudyUID)
		if !strings.Contains(got[i]["OBX3-5"], title) {
			t.Errorf("message %d reads %.100q", i, got[i]["OBX3-5"])
		}
	}
	job = s.current(id).Job
	pdf := ada.get("/studies/" + id + "/files/" + plainPDF).text
	got[2].Want(t, "OBR-32.1.2", "Dr Ada Okafor", "OBX4-5.5", base64.StdEncoding.EncodeToString([]byte(pdf)))
	if text := got[2]["OBX3-5"]; !strings.Contains(text, words) || !strings.Contains(text, "Amendment:") {
		t.Errorf("the amended report reads\n%s", text)
	}

	// Under another patient and order, the report waits behind its retraction, until that is skipped.
	ris.Answer("AR")
	moved := must.Get(s.CorrectIdentity(ctx, id, identity.Identity{Name: "Boe^Bo", ID: "B2", Accession: "A9"}))
	s.awaitSkippable(id)
	if _, err := s.Act(ctx, moved.Scan, admin.SkipMessage); err == nil {
		t.Error("a message that was never tried could be skipped")
	}
	got = ris.Messages()
	refused := got[len(got)-1]
	refused.Want(t, "OBR-25", "X", "OBX3-11", "W", "PID-3", odalys.id, "OBR-18", "A48201", "OBR-3", "FI2", "OBX4-2", "")
	must.Do(s.Call(ctx, put, "/delivery", map[string]bool{"paused": true}, nil))
	must.Get(s.Act(ctx, id, admin.SkipMessage))
	ris.Answer("AA")
	must.Do(s.Call(ctx, put, "/delivery", map[string]bool{"paused": false}, nil))
	s.await(scan{id: "B2"}, admin.Delivered)
	must.Get(s.Retract(ctx, moved.Scan, api.Retraction{Reason: "It is Quillfeather's"}))
	must.Succeed(t, s.trySend("CBCT1", scan{"Short^Sam", "S3", 3, 4}))
	peertest.Eventually(t, "the last two messages", func() bool {
		got = slices.DeleteFunc(ris.Accepted(0), func(m peertest.HL7) bool { return m["PID-3"] == odalys.id })
		return len(got) == 3
	})
	slices.SortStableFunc(got, func(a, b peertest.HL7) int { return strings.Compare(a["PID-3"], b["PID-3"]) })
	got[0].Want(t, "OBR-25", "F", "PID-3", "B2", "OBR-2", "", "OBR-3", "A9")
	got[1].Want(t, "OBR-25", "X", "OBX3-11", "D", "PID-3", "B2", "OBR-18", "A9")
	got[2].Want(t, "OBR-25", "P", "OBX4-2", "")
	if !strings.HasPrefix(got[1]["OBX3-5"], "RETRACTED") || strings.Contains(got[1]["OBX3-5"], "Quillfeather") ||
		!strings.HasPrefix(got[2]["OBX3-5"], "Not analysed. Reason:") {
		t.Errorf("the retraction and the notice read %q and %q", got[1]["OBX3-5"], got[2]["OBX3-5"])
	}
}
