package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/peers"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestPeersChangeWhileTheNodeRuns(t *testing.T) {
	s, wrong, ctx := newSite(t), newPACS(t), t.Context()
	orthanc := peertest.StartOrthanc(t, peertest.OrthancOptions{Settings: map[string]any{"DicomCheckCalledAet": true}})
	settings := oneScanner + "destinations: [" + wrong.entry("pacs", "") + "]"
	api := s.run("%s", settings).api.Peers
	echo := func() error {
		_, err := peertest.Try(t, peertest.Tool(t, "echoscu", "dcmtk"), "-aet", "NEW ONE", "-aec", "DENTINEL", "127.0.0.1",
			peertest.Port(s.Address))
		return err
	}
	for range 2 {
		if echo() == nil {
			t.Fatal("a stranger got in")
		}
	}
	r := api.Rejections()[0]
	if r.CallingAE != "NEW ONE" || r.Host != "127.0.0.1" || r.Count != 2 || !r.Allowable {
		t.Errorf("%+v", r)
	}
	if must.Do(errors.Join(api.Allow(ctx, alice, r.CallingAE, r.Host), echo())); len(api.Rejections()) > 0 {
		t.Error("it is still listed")
	}
	id := s.send("NEW ONE", scan("a", "jaws", 16))
	s.reach(id, admin.Delivering, 1)

	s.wantError(api.EchoDestination(ctx, "pacs"), admin.ErrUnreachable, "check that it runs")
	s.wantError(api.Abandon(ctx, alice, "pacs"), admin.ErrConflict, "remove it first")
	must.Do(api.RemoveDestination(ctx, alice, "pacs"))
	api = s.run("%s", settings).api.Peers
	s.Await(1, "changed in the console", "peers=[pacs]")
	if debts := must.Get(s.api.Node.Status(ctx)).Debts; len(api.Destinations()) > 0 || len(debts) != 1 ||
		!debts[0].Removed || debts[0].Objects != 5 {
		t.Errorf("after a removal and a restart: %+v", debts)
	}
	nowhere := conf.Destination{Name: "pacs", AETitle: "ORTHANC", Address: "nowhere"}
	s.wantError(api.SaveDestination(ctx, alice, nowhere, ""), admin.ErrInvalid, "address")
	s.wantError(api.SaveModality(ctx, alice, conf.Modality{AETitle: "A TITLE THAT IS TOO LONG"}, ""), admin.ErrInvalid,
		"16 characters")
	must.Do(api.SaveDestination(ctx, alice, conf.Destination{
		Name: "pacs", AETitle: "ORTANC", Address: conf.Address(orthanc.Address),
	}, ""))
	s.wantError(api.EchoDestination(ctx, "pacs"), admin.ErrUnreachable, "correct its ae_title")
	must.Do(api.SaveDestination(ctx, alice, conf.Destination{
		Name: " pacs", AETitle: "ORTHANC", Address: conf.Address(orthanc.Address), Modalities: []string{"NEW ONE"},
	}, ""))
	must.Do(api.EchoDestination(ctx, "pacs"))
	awaitInstances(t, orthanc, 5)
	s.wantError(api.RemoveModality(ctx, alice, "NEW ONE"), admin.ErrInvalid, "a destination's list")

	must.Do(api.SaveDestination(ctx, alice, conf.Destination{
		Name: "gone", AETitle: "GONE", Address: conf.Address(wrong.address),
	}, ""))
	must.Do(s.api.Scans.Resend(ctx, alice, id, "gone"))
	must.Do(errors.Join(api.RemoveDestination(ctx, alice, "gone"), api.Abandon(ctx, alice, "gone")))
	s.wantTimeline(s.reach(id, admin.Delivered, 1), "Cancelled sending the results to gone")

	path := filepath.Join(s.Dir, "settings.yaml")
	effective, listed := must.Get(peers.Effective(must.Get(conf.Load(path)))), must.Get(api.Modalities(ctx))
	if string(must.Get(os.ReadFile(path))) != settings || effective.Destinations[0].AETitle != "ORTHANC" ||
		listed[0].Origin != admin.FromFile || !listed[0].LastContact.IsZero() || listed[1].Origin != admin.FromConsole ||
		listed[1].LastContact.IsZero() {
		t.Errorf("%+v, %+v", effective.Destinations, listed)
	}
}

func TestADICOMwebSecretIsKeptButNeverShown(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	orthanc := peertest.StartOrthanc(t, peertest.OrthancOptions{
		DICOMweb: true, Users: map[string]string{"node": "Odalys"},
	})
	api := s.run(oneScanner+"destinations: [{name: web, url: %q, username: node, password: Odalys}]",
		orthanc.URL+"/dicom-web").api.Peers
	shown := api.Destinations()[0]
	if strings.Contains(string(must.Get(json.Marshal(shown))), "Odalys") || !shown.HasSecret {
		t.Errorf("%+v", shown)
	}
	must.Do(errors.Join(api.SaveDestination(ctx, alice, shown.Destination, ""), api.EchoDestination(ctx, "web")))
	shown.URL += "/"
	must.Do(api.SaveDestination(ctx, alice, shown.Destination, ""))
	s.wantError(api.EchoDestination(ctx, "web"), admin.ErrUnreachable, "check the credentials")
	shown.URL, shown.Password = orthanc.URL+"/elsewhere", "Odalys"
	must.Do(api.SaveDestination(ctx, alice, shown.Destination, ""))
	s.wantError(api.EchoDestination(ctx, "web"), admin.ErrUnreachable, "DICOMweb root")
}

func TestRejectionsAreBounded(t *testing.T) {
	s := newSite(t).run(oneScanner)
	for i := range 60 {
		_ = dimse.Remote{Address: s.Address, CallingAE: fmt.Sprint("S", i), CalledAE: "OTHER"}.Echo(t.Context())
	}
	if listed := s.api.Peers.Rejections(); len(listed) != 50 || listed[0].CallingAE != "S59" || listed[0].Allowable {
		t.Errorf("%d rejections, the first %+v", len(listed), listed[0])
	}
}

func TestSIGHUPChangesPeersAndDropsNoAssociation(t *testing.T) {
	n, old := startPair(t, oneScanner, "")
	next, images := newPACS(t).start(t), scan("a", "jaws", 16)
	open := must.Get(offer(t.Context(), n, "CBCT", images[:15]))
	echo := func(title string) error {
		return dimse.Remote{Address: n.Address, CallingAE: title, CalledAE: "DENTINEL"}.Echo(t.Context())
	}

	n.Configure("modalities: [{ae_title: OTHER}]\ndestinatoins: []").Signal(syscall.SIGHUP)
	n.Await(1, "old ones stay in force", "line 2")
	if _, text := n.Get("/metrics"); echo("CBCT") != nil || echo("OTHER") == nil ||
		!strings.Contains(text, "dentinel_settings_reload_ok 0") {
		t.Error("a bad edit had an effect, or went unnoticed")
	}
	n.Configure("modalities: [{ae_title: OTHER}]\ndestinations: [%s]", next.entry("next", "")).Signal(syscall.SIGHUP)
	n.Await(1, "peers reloaded")
	if echo("CBCT") == nil || echo("OTHER") != nil || n.Count("restart the node to apply") != 1 {
		t.Error("the peers are the old ones, or the change of dicom.quiet went unnoticed")
	}

	last := filepath.Join(t.TempDir(), "last.dcm")
	must.Do(os.WriteFile(last, encode(images[15]), 0o600))
	must.Get(open.Store(t.Context(), must.Get(dimse.FileInstance(last))))
	must.Do(open.Close())
	if r := requestOf(next.await(t, 1, "sr")); len(r.Instances) != 16 || r.PossiblyIncomplete || len(old.held("")) > 0 {
		t.Errorf("%+v", r)
	}
}

// The log is searched at the end of this test, as of every other.
func TestMetricsLogAndAuditTellAllAndNameNoPatient(t *testing.T) {
	s, p, fussy, ctx := newSite(t), newPACS(t).start(t), newPACS(t).start(t), t.Context()
	fussy.setRefusal(func(string) error {
		return &dimse.StatusError{Status: dimse.StatusDataSetMismatch, Comment: patientName}
	})
	s.run("dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT}, {ae_title: IDLE}]\ndestinations: [%s, %s]",
		p.entry("pacs", ""), fussy.entry("fussy", "send: [sr]"))
	_ = dimse.Remote{Address: s.Address, CallingAE: "STRANGER", CalledAE: "DENTINEL"}.Echo(ctx)
	images := scan("a", "jaws", 16)
	id := s.send("CBCT", images)
	job := s.reach(id, admin.Delivering, 1)
	s.Await(1, "msg=delivered", "job="+job.ID, "objects=5")
	s.Await(1, "still owed", "job="+job.ID)
	if !s.finds("PACS") || len(s.retrieve("PACS", job.StudyUID)) != 5 {
		t.Error("the results cannot be had")
	}
	for range 3 {
		must.Do(s.api.Audit.Record(ctx, alice, admin.Entry{Action: "view", Scan: id}))
	}
	s.reach(s.send("CBCT", of("Odalys^Other", "2", images)), admin.Held, 0)

	_, metrics := s.Get("/metrics")
	for _, want := range []string{
		`associations_total{result="rejected"} 1`, `instances_received_total{modality="CBCT"} 32`,
		`instances_received_total{modality="IDLE"} 0`,
		`modality_last_contact_timestamp_seconds{modality="CBCT"} 1.`,
		`modality_last_contact_timestamp_seconds{modality="IDLE"} 0`,
		`jobs_total{state="analysed"} 1`, `jobs_total{state="held"} 1`, `jobs_total{state="failed"} 0`,
		`scans{state="held"} 1`, `queue_depth 0`,
		`stage_duration_seconds_count{stage="queue"} 1`, `stage_duration_seconds_count{stage="analysis"} 1`,
		`stage_duration_seconds_count{stage="delivery"} 1`,
		`deliveries_total{destination="pacs",result="delivered"} 5`, `owed_objects{destination="fussy"} 1`,
		`owed_objects{destination="pacs"} 0`,
		`oldest_owed_age_seconds{destination="pacs"} 0`, `ready 1`, `delivery_paused 0`, `disk_reserve_bytes 1.07`,
	} {
		if !strings.Contains(metrics, "\ndentinel_"+want) {
			t.Errorf("no metric %s", want)
		}
	}
	manual := string(must.Get(os.ReadFile("../../docs/node.md")))
	for _, match := range regexp.MustCompile(`# TYPE dentinel_(\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(manual, "`"+match[1]) {
			t.Errorf("docs/node.md lacks the metric %s", match[1])
		}
	}
	if strings.Contains(metrics, "oldest_owed_age_seconds{destination=\"fussy\"} 0\n") ||
		strings.Contains(metrics, "disk_free_bytes 0\n") {
		t.Error("a gauge is stuck at zero")
	}

	must.Get(s.api.Scans.Retract(ctx, alice, job.ID, patientName, true))
	must.Do(s.api.Scans.Delete(ctx, alice, id, true))
	audit := must.Get(s.api.Audit.List(ctx, admin.AuditFilter{}))
	var lines []string
	for _, e := range slices.Backward(audit.Items) {
		if e.Action != "deliver" { // It may come before or after the query.
			lines = append(lines, fmt.Sprint(e.Actor, " ", e.Address, " ", e.Action, " ", e.Scan == id))
		}
	}
	if want := []string{
		"CBCT 127.0.0.1 store true", "PACS 127.0.0.1 query false", "PACS 127.0.0.1 retrieve true",
		"alice 10.0.0.9 view true", "CBCT 127.0.0.1 store false", // The other patient's scan has its own trail.
		"alice 10.0.0.9 retract true", "alice 10.0.0.9 delete true",
	}; !slices.Equal(lines, want) ||
		must.Get(s.api.Audit.List(ctx, admin.AuditFilter{Actor: "alice", Scan: id, Limit: 1})).Total != 3 {
		t.Errorf("the audit log: %q", lines)
	}
	for _, secret := range append(s.Secrets, job.StudyUID, images[0].String(dicom.SOPInstanceUID)) {
		if strings.Contains(metrics+s.Log()+string(must.Get(json.Marshal(audit))), secret) {
			t.Errorf("%s is in the metrics, the log or the audit log", secret)
		}
	}
}

func TestHTTPOverTLS(t *testing.T) {
	certificates := peertest.NewCertificates(t)
	s := newSite(t).run("http: {tls: {certificate: %q, key: %q}}", certificates.CertFile, certificates.KeyFile)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: certificates.Config(), DisableKeepAlives: true}}
	response := must.Get(client.Get("https://" + s.HTTP + "/healthz"))
	must.Do(response.Body.Close())
	if plain, _ := s.Get("/healthz"); response.StatusCode != http.StatusOK || plain != http.StatusBadRequest {
		t.Errorf("%d with TLS, and %d without", response.StatusCode, plain)
	}
}

func TestSIGTERMLetsADeliveryFinishButWaitsNoLongerThanTheDrain(t *testing.T) {
	n, slow, mute := newNode(t), newPACS(t), newPACS(t)
	arrived, stalled, proceed := make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})
	slow.serve(t, slowStore{slow, arrived, proceed})
	mute.serve(t, slowStore{mute, stalled, nil})
	n.Configure(oneScanner+"drain: 5s\ndestinations: [%s, %s]", slow.entry("slow", ""), mute.entry("mute", "")).Start()
	push(t, n, "CBCT", scan("a", "jaws", 16))
	<-arrived
	<-stalled
	n.Signal(syscall.SIGTERM)
	n.Await(1, "stopping")
	close(proceed)
	if exit := n.Wait(); exit != 0 || len(slow.held("")) != 5 {
		t.Errorf("exit status %d after %d objects", exit, len(slow.held("")))
	}
	n.Configure(oneScanner).Start()
	if n.Count("not in the settings") != 1 || n.Count("not in the settings", "destination=mute", "objects=5") != 1 {
		t.Error("want all owed to the mute destination, and nothing to the slow one")
	}
}
