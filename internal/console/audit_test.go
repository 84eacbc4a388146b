package console

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/erasure"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// audited takes the fields of a query as names and values in turn.
func (s *site) audited(fields ...string) []admin.Entry {
	query := url.Values{"limit": {"500"}}
	for pair := range slices.Chunk(fields, 2) {
		query.Set(pair[0], pair[1])
	}
	var log admin.Page[admin.Entry]
	must.Do(s.Call(s.t.Context(), get, "/audit?"+query.Encode(), nil, &log))
	return log.Items
}

func (s *site) wantAudited(want int, fields ...string) {
	s.t.Helper()
	if got := s.audited(fields...); len(got) != want {
		s.t.Errorf("the audit log has %d lines with %q, want %d: %+v", len(got), fields, want, got)
	}
}

func (s *site) erase(who erasure.Who) (receipt erasure.Receipt, err error) {
	err = s.Call(s.t.Context(), post, "/patients/erase", erasure.Request{Who: who}, &receipt)
	return receipt, err
}

// indexHolds reports whether a byte of the index's files spells a word.
func (s *site) indexHolds(word string) bool {
	return slices.ContainsFunc(must.Get(filepath.Glob(filepath.Join(s.Dir, "data", "index.db*"))), func(path string) bool {
		return strings.Contains(strings.ToLower(string(must.Get(os.ReadFile(path)))), strings.ToLower(word))
	})
}

func TestTheAuditLogSaysWhoSawAPatientUntilTheyAreErased(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	job := s.send(odalys, admin.Analysed)
	namesake := s.send(scan{odalys.name, "=1+1", 2, wholeScan}, admin.Analysed)
	root := s.staff("root", account.Administrator)
	root.get("/studies/" + job.Scan).want(http.StatusOK)

	ways := []string{
		"odalys QUILLFEATHER mrn77441", "Mrn77441", "a48201", "quillfeather a48201 9 Mar 1971", job.StudyUID, job.Scan,
		strings.ToUpper(job.Scan[:8]), job.ID,
	}
	wantFound := func(want int, ways ...string) {
		t.Helper()
		for _, text := range ways {
			s.wantAudited(want, "q", text, "actor", "ROOT", "action", "View")
		}
	}
	wantFound(1, ways...)
	wantFound(0, "%", "Marchetti", namesake.Scan)
	root.get("/audit?scan="+job.Scan[:8]).want(http.StatusOK, "Quillfeather, Odalys", ">view<")

	seen := s.audited("action", "view")[0].Time
	for _, zone := range []string{"Pacific/Kiritimati", "Pacific/Pago_Pago"} { // They never have the same date.
		day := func(later int) string {
			return seen.In(must.Get(time.LoadLocation(zone))).AddDate(0, 0, later).Format(time.DateOnly)
		}
		s.wantAudited(1, "action", "view", "zone", zone, "from", day(0), "to", day(0))
		s.wantAudited(0, "action", "view", "zone", zone, "from", day(1))
		s.wantAudited(0, "action", "view", "zone", zone, "to", day(-1))
	}
	root.get("/audit?from=yesterday").want(http.StatusBadRequest, "is no date")

	rows := must.Get(csv.NewReader(strings.NewReader(root.get("/audit.csv?q=a48202&action=store").text)).ReadAll())
	if len(rows) != 2 || rows[0][0] != "\uFEFFtime" ||
		!slices.Equal(rows[1][6:9], []string{odalys.name, "'=1+1", "A48202"}) {
		t.Errorf("the CSV is %q", rows)
	}
	s.wantAudited(1, "actor", "root", "action", "export audit")

	must.Do(s.Delete(t.Context(), job.Scan, false))
	wantFound(1, ways...)
	if s.indexHolds(odalys.id) {
		t.Error("the index still holds the deleted scan's patient ID")
	}
	if _, err := s.erase(
		erasure.Who{Name: "Odalys Quillfeather"},
	); err == nil ||
		!strings.Contains(err.Error(), "several") {
		t.Fatalf("erasing a name that a deleted scan's patient shares with another gives %v", err)
	}
	if receipt := must.Get(
		s.erase(erasure.Who{PatientID: odalys.id}),
	); !slices.Equal(
		receipt.FormerScans,
		[]string{job.Scan},
	) {
		t.Errorf("the receipt is %+v", receipt)
	}
	wantFound(0, ways[:5]...)
	wantFound(1, ways[5:]...)
	s.wantAudited(1, "q", "quillfeather", "action", "store")
	must.Get(s.erase(erasure.Who{Name: "Odalys Quillfeather"}))
	s.wantAudited(0, "q", "quillfeather")
}

func TestSearchesConflictsDeliveriesAndTokensAreLoggedAndRefreshesAreNot(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner+toOrthanc, peertest.StartStoreSCP(t, "").Address, "auto")
	job := s.send(odalys, admin.Delivered)
	root := s.staff("root", account.Administrator)
	refresh := func(path string) { root.do(get, path, "", pollHeader, "1").want(http.StatusOK) }

	refresh("/studies/" + job.Scan)
	s.wantAudited(1, "actor", "root", "action", "view")
	root.get("/studies?q=odalys")
	must.Get(s.Act(t.Context(), job.ID, admin.Reanalyze)) // With another job, no line is folded into an earlier one.
	s.await(odalys, admin.Delivered)
	refresh("/studies/" + job.Scan)
	refresh("/studies?q=odalys")
	s.wantAudited(1, "actor", "root", "action", "view")
	s.wantAudited(1, "actor", "root", "action", "search", "q", odalys.id)
	root.get("/worklist?q=nobody")
	s.wantAudited(2, "actor", "root", "action", "search")
	peertest.Eventually(t, "two deliveries", func() bool {
		return len(s.audited("actor", "pacs", "action", "deliver", "q", odalys.id)) == 2
	})

	twin := s.send(scan{"Marchetti^Livia", "MRN90112", odalys.mouth, wholeScan}, admin.Held)
	root.get("/conflicts").want(http.StatusOK, "Marchetti", "Quillfeather")
	s.wantAudited(1, "actor", "root", "action", "view", "q", twin.Scan)
	s.wantAudited(2, "actor", "root", "action", "view", "q", job.Scan)

	token := root.token()
	for _, secret := range []string{token, token, "dentinel_wrong"} {
		root.do(get, api.Prefix+"/me", "", "Authorization", "Bearer "+secret)
	}
	s.wantAudited(1, "actor", "root", "action", "use token")
	s.wantAudited(1, "action", "failed token")
	if log := strings.ToLower(fmt.Sprint(s.audited())); strings.Contains(log, "odalys") ||
		strings.Contains(log, "dentinel_") {
		t.Errorf("the log holds a search's word or a token: %s", log)
	}
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for text, want := range map[string]string{
		"=SUM(A1)": "'=SUM(A1)", " +1": "' +1", "-2": "'-2", "@x": "'@x", "a;=1": "a;'=1", "a\n=1": "a\n'=1", "\t=1": "\t'=1",
		"00123": "'00123", "12e5": "'12e5", "1234567890123456": "'1234567890123456", "3-4": "'3-4",
		"77441": "77441", "10.0.0.7": "10.0.0.7", "Smith-Jones^A=B": "Smith-Jones^A=B", "": "",
	} {
		if got := textCell(text); got != want {
			t.Errorf("%q becomes %q", text, got)
		}
	}
}

func TestOldLinesExpireButNoneThatTheRepositoryIsOwed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "audit: {keep: 200ms, repository: %q}", peertest.FreeAddress(t))
	s.stranger().post("/login", "name", "nobody")
	time.Sleep(time.Second)
	s.wantAudited(1, "action", "failed sign-in")
	s.Stop(syscall.SIGTERM)
	s.Configure("audit: {keep: 200ms}").Start()
	s.connect()
	peertest.Eventually(t, "the line to expire", func() bool { return len(s.audited("action", "failed sign-in")) == 0 })
}

// repositoryEvents returns each message as its event, action, outcome, users and objects.
func repositoryEvents(t *testing.T, repository *peertest.Rsyslog) (events []string) {
	for _, line := range repository.Messages() {
		var m struct {
			Event struct {
				Action  string `xml:"EventActionCode,attr"`
				Outcome string `xml:"EventOutcomeIndicator,attr"`
				ID      struct {
					Code string `xml:"csd-code,attr"`
				} `xml:"EventID"`
			} `xml:"EventIdentification"`
			Users []struct {
				ID string `xml:"UserID,attr"`
			} `xml:"ActiveParticipant"`
			Objects []struct {
				ID string `xml:"ParticipantObjectID,attr"`
			} `xml:"ParticipantObjectIdentification"`
		}
		text, framed := strings.CutPrefix(line, "authpriv.notice dentinel IHE+RFC-3881 ")
		if err := xml.Unmarshal([]byte(text), &m); err != nil || !framed {
			t.Fatalf("%v in %s", err, line)
		}
		events = append(events, fmt.Sprint(m.Event.ID.Code, " ", m.Event.Action, m.Event.Outcome, m.Users, m.Objects))
	}
	return events
}

func TestTheRepositoryGetsEveryEventThoughItWasDownOrRefusedTheNode(t *testing.T) {
	t.Parallel()
	certificates, address := peertest.NewCertificates(t), peertest.FreeAddress(t)
	const settings = scanner + "audit: {repository: %q, tls: {ca: %q, certificate: %q, key: %q}}"
	stranger := peertest.NewCertificates(t)
	s := newSite(t, settings, address, certificates.CAFile, stranger.CertFile, stranger.KeyFile)
	job := s.send(scan{odalys.name, `M<&"^1`, 1, wholeScan}, admin.Analysed)
	erased := s.send(scan{"Brandt^Tomas", "MRN20018", 2, wholeScan}, admin.Analysed)
	s.stranger().post("/login", "name", "admin", "password", "a guess")
	must.Get(s.Job(t.Context(), job.Scan))
	must.Do(s.Download(t.Context(), get, "/jobs/"+job.ID+"/files/report.txt", nil, new(strings.Builder)))
	must.Do(s.Delete(t.Context(), job.Scan, false))
	must.Get(s.erase(erasure.Who{PatientID: "MRN20018"}))
	if s.indexHolds("MRN20018") {
		t.Error("an event that is owed still holds an erased patient's ID")
	}
	lines := len(s.audited()) + 1 // Reading the log adds one.

	repository := peertest.StartRsyslog(t, address, certificates)
	s.Await(s.Count("still owed to the repository")+2, "still owed to the repository")
	if _, metrics := s.Get("/metrics"); !strings.Contains(metrics, fmt.Sprintf("audit_owed_events %d\n", lines)) {
		t.Fatalf("after being refused, the node does not owe all %d events", lines)
	}
	s.Stop(syscall.SIGKILL)
	s.Configure(basics+settings, address, certificates.CAFile, certificates.CertFile, certificates.KeyFile).Start()
	s.connect()
	peertest.Eventually(t, "all events", func() bool {
		return must.Get(s.Status(t.Context())).AuditOwed == 0 && len(repository.Messages()) >= lines+1
	})
	save(t, "audit-messages.txt", []byte(strings.Join(repository.Messages(), "\n")))

	events, study := repositoryEvents(t, repository), fmt.Sprintf(`[{%s} {M<&"\S\1}]`, job.StudyUID)
	study = strings.Replace(study, "&", `\T\`, 1)
	rest := events
	for _, want := range []string{
		"110100 E0[{DENTINEL}] []",
		"110104 C0[{CBCT1} {DENTINEL}] " + study,
		"110104 C0[{CBCT1} {DENTINEL}] [{" + erased.StudyUID + "} {<none>}]",
		"110114 E4[{admin} {DENTINEL}] []",
		"110103 R0[{command line} {DENTINEL}] " + study,
		"110106 R0[{command line} {DENTINEL} {report.txt}] " + study,
		"110105 D0[{command line} {DENTINEL}] " + study,
		"110110 D0[{command line} {DENTINEL}] [{<none>}]",
		"110101 R0[{command line} {DENTINEL}] [{/audit}]",
		"110100 E0[{DENTINEL}] []",
	} {
		i := slices.Index(rest, want)
		if i < 0 || len(events) != lines+1 {
			t.Fatalf("want %d events, with %s in its turn:\n%s", lines+1, want, strings.Join(events, "\n"))
		}
		rest = rest[i+1:]
	}
}

func TestAnExpiredTokenIsMarked(t *testing.T) {
	var page strings.Builder
	must.Do(templates()["account"].ExecuteTemplate(&page, "tokens", []account.Token{{Lapse: "expired"}, {}}))
	if strings.Count(page.String(), ">Expired<") != 1 {
		t.Error(&page)
	}
}
