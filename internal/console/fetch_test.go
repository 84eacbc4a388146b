package console

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/console/account"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/intake/fetch"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

// putInto puts a scan into a PACS, as a study of some day.
func putInto(t *testing.T, pacs *peertest.Orthanc, c scan, date, description, modality string) (dir string) {
	dir = edit(c.write(t), func(d *dicom.Dataset) {
		d.Set(dicom.StudyDate, date).Set(dicom.StudyDescription, description).Set(dicom.Modality, modality)
	})
	for _, path := range must.Get(filepath.Glob(filepath.Join(dir, "*"))) {
		pacs.Upload(t, must.Get(os.ReadFile(path)))
	}
	return dir
}

// awaitFetch waits until the latest fetch is doing something, or with "" until it has ended.
func (s *site) awaitFetch(doing string) (p fetch.Progress) {
	s.t.Helper()
	peertest.Eventually(s.t, fmt.Sprintf("a fetch that is %q", doing), func() bool {
		p = must.Get(s.Fetches(s.t.Context()))[0]
		return strings.Contains(p.Doing, doing) && (doing != "" || p.Waiting == 0)
	})
	return p
}

var tomas, livia = scan{"Brandt^Tomas", "MRN20018", 2, wholeScan}, scan{"Marchetti^Livia", "MRN90112", 3, wholeScan}

func TestAFetchYieldsResumesSkipsAndKeepsItsResultsOnTheNode(t *testing.T) {
	t.Parallel()
	// Orthanc does not know the node's address, so only C-GET can work.
	pacs, ctx := peertest.StartOrthanc(t, peertest.OrthancOptions{
		Settings: map[string]any{"DicomAlwaysAllowFind": true, "DicomAlwaysAllowGet": true},
	}), t.Context()
	live := putInto(t, pacs, odalys, "20260105", "CBCT Kiefer", "CT")
	putInto(t, pacs, tomas, "20260210", "Cbct both jaws", "CT")
	putInto(t, pacs, livia, "20260315", "Dental", "CT")
	putInto(t, pacs, scan{"Other^Otto", "O1", 4, 1}, "20260211", "CBCT", "MR")
	s := newSite(t, scanner+`destinations: [{name: pacs, ae_title: ORTHANC, address: %q}]`, pacs.Address)
	finds := func(search fetch.Search) (ids string) {
		found := must.Get(s.Fetch(ctx, fetch.Request{Destination: "pacs", Search: search, DryRun: true}))
		for _, study := range found.Studies {
			ids += map[bool]string{true: "+", false: "-"}[study.OnNode] + study.PatientID[3:4]
		}
		return ids
	}
	for search, want := range map[fetch.Search]string{
		{From: "2026-01-01"}: "-7-2-9", {From: "2026-02-10", To: "2026-03-14"}: "-2", {To: "20260105"}: "-7",
		{Description: "cbct"}: "-7-2", {Accession: "A48203"}: "-9", {PatientID: tomas.id}: "-2", {PatientID: "MRN"}: "",
	} {
		if got := finds(search); got != want {
			t.Errorf("%+v finds %s, want %s", search, got, want)
		}
	}
	for search, want := range map[fetch.Search]string{
		{}: "give a date", {Description: "*"}: "give a date", {PatientID: "MRN*"}: "no *", {From: "1.2.26"}: "no date",
		{From: "2026-02-02", To: "2026-02-01"}: "after the last",
	} {
		if _, err := s.Fetch(ctx, fetch.Request{Destination: "pacs", Search: search}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v", search, err)
		}
	}
	if len(must.Get(s.Fetches(ctx))) > 0 {
		t.Fatal("a dry run began a fetch")
	}

	lift := s.cue("slow")
	must.Succeed(t, s.store("CBCT1", live))
	s.await(odalys, admin.Analysing)
	all := fetch.Request{Destination: "pacs", Search: fetch.Search{From: "2026-01-01"}}
	must.Get(s.Fetch(ctx, all))
	s.restart()
	if p := s.awaitFetch("being analysed"); p.Waiting != 2 || must.Get(s.Jobs(ctx, admin.Filter{})).Total != 1 {
		t.Errorf("while a live scan is analysed: %+v", p)
	}
	lift()
	if p := s.awaitFetch(""); p.Fetched != 2 || p.Skipped != 1 {
		t.Errorf("it ended as %+v", p)
	}
	for _, c := range []scan{tomas, livia} {
		if job := s.await(c, admin.Analysed); !job.Shadow || job.Incomplete || job.Instances != wholeScan {
			t.Errorf("the fetched scan is %+v", job)
		}
	}
	s.await(odalys, admin.Delivered)
	if slices.ContainsFunc(pacs.Instances(t), func(i peertest.OrthancInstance) bool {
		return strings.HasPrefix(i.SeriesDescription, "Dentinel") && i.PatientName != odalys.name
	}) {
		t.Error("a result of the trial is in the PACS")
	}
	if got := finds(all.Search); got != "+7+2+9" || must.Get(s.Fetch(ctx, all)).Fetch != 0 {
		t.Errorf("afterwards it finds %s, or fetches again", got)
	}
	s.wantAudited(2, "actor", "ORTHANC (fetched)")
}

func TestBrowserFetchesByMoveFromAPACSThatAlsoRoutesLiveScans(t *testing.T) {
	t.Parallel()
	n, ctx := nodetest.New(t, must.Get(os.Executable())), t.Context()
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{Settings: map[string]any{
		"DicomModalities": map[string]any{"node": map[string]any{
			"AET": "DENTINEL", "Host": "127.0.0.1", "Port": decoded[int](peertest.Port(n.Address)), "AllowGet": false,
		}},
		"DicomAlwaysAllowFind": true,
	}})
	putInto(t, pacs, odalys, "20260105", "CBCT <b>jaws</b>", "CT")
	putInto(t, pacs, tomas, "20260210", "CBCT", "CT")
	const settings = basics + `%s
destinations: [{name: pacs, ae_title: ORTHANC, address: %q, send: [text_sr, source]}]`
	s := &site{Node: n.Configure(settings, "modalities: [{ae_title: ORTHANC}]", pacs.Address).Start(), t: t,
		url: "http://" + n.HTTP}
	s.Secrets = []string{"Quillfeather", odalys.id}
	s.connect()
	s.staff("root", account.Administrator)

	b := s.browser()
	b.signIn("root")
	b.open("/studies")
	b.inspect("studies-with-fetch")
	b.click("a", "Fetch from a PACS")
	b.fill("patient_id", odalys.id+"\r")
	b.see("#found", "CBCT <b>jaws</b>")
	b.inspect("fetch-found")
	b.click("button", "Fetch them")
	b.see("#fetches", "1 of 1 fetched")
	b.inspect("fetch-done")
	trial := s.await(odalys, admin.Analysed)
	must.Get(s.Act(ctx, trial.Scan, admin.Reanalyze))
	if again := s.await(odalys, admin.Analysed); !trial.Shadow || !again.Shadow || again.Revision != 2 {
		t.Errorf("the trial is %+v, and after a new analysis %+v", trial, again)
	}

	// The form of a RIS, and the page of a study whose message it refuses.
	ris := peertest.StartRIS(t, "", nil)
	ris.Answer("AE Unknown accession number")
	b.open("/peers")
	b.click("a", "Add a RIS")
	b.fill("name", "ris", "hl7", ris.Address)
	b.inspect("ris")
	b.click("button", "Save")
	b.see("#destinations", "HL7")
	b.inspect("peers-with-ris")

	// A PACS that is no modality may send only what was asked for, and its scan does not go back to it.
	n.Configure(settings, "", pacs.Address)
	s.restart()
	must.Get(s.Fetch(ctx, fetch.Request{Destination: "pacs", Search: fetch.Search{PatientID: tomas.id}, Deliver: true}))
	s.awaitFetch("")
	id := s.await(tomas, admin.Delivering).Scan
	s.awaitSkippable(id)
	b.open("/studies/" + id)
	b.see(".notice", "Unknown accession number")
	b.inspect("study-refused-by-ris")
	b.click("button", "Skip message")
	b.click("dialog button", "Skip")
	b.see("main", "Given up")
	s.await(tomas, admin.Delivered)
	if slices.ContainsFunc(s.current(id).Deliveries, func(d admin.Delivery) bool { return d.What == "scan" }) ||
		s.trySend("ORTHANC", livia) == nil {
		t.Error("the scan went back to its PACS, or the PACS may store what it likes")
	}
	s.staff("vic", account.Viewer).get("/fetch").want(http.StatusForbidden)
}

func TestAStudyThatCannotBeFetchedSaysWhyAndAnOutageFailsNone(t *testing.T) {
	t.Parallel()
	pacs, ctx := peertest.StartOrthanc(t, peertest.OrthancOptions{
		Settings: map[string]any{"DicomAlwaysAllowFind": true},
	}), t.Context()
	putInto(t, pacs, scan{"Short^Sam", "S3", 3, 2}, "20260105", "CBCT", "CT")
	s := newSite(t, `destinations: [{name: pacs, ae_title: ORTHANC, address: %q}]`, pacs.Address)
	request := fetch.Request{Destination: "pacs", Search: fetch.Search{PatientID: "S3"}}
	must.Get(s.Fetch(ctx, request))
	if p := s.awaitFetch(""); p.Failed != 1 || !strings.Contains(p.Failures[0].Reason, "let the PACS allow one of them") {
		t.Errorf("it ended as %+v", p)
	}

	// An outage fails no study.
	s.Env = []string{"DENTINEL_STORAGE_RESERVE=1000TB"}
	s.restart()
	id := must.Get(s.Fetch(ctx, request)).Fetch
	s.awaitFetch("disk space")
	pacs.Stop()
	s.Env = nil
	s.restart()
	s.awaitFetch("pacs cannot be searched")
	if _, err := s.Fetch(ctx, request); err == nil || !strings.Contains(err.Error(), "check that it runs") {
		t.Errorf("a search of a PACS that is down gives %v", err)
	}
	must.Do(s.CancelFetch(ctx, id))
	if p := s.awaitFetch(""); p.Cancelled != 1 || s.CancelFetch(ctx, id) == nil {
		t.Errorf("it ended as %+v, or can be cancelled twice", p)
	}
}
