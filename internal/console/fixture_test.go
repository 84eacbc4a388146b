package console

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"dentinel/conf"
	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/dicom"
	"dentinel/internal/node"
	"dentinel/internal/node/admin"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/analyzetest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

var keep = flag.String("keep", "", "write screenshots and the signed objects into this `folder`")

// TestMain lets the test binary stand in for dentinel: as a node with its console, and as an analysis without a model.
func TestMain(m *testing.M) {
	standIn.RunIfChild()
	if len(os.Args) > 3 && os.Args[1] == "serve" {
		serve(os.Args[3])
		return
	}
	m.Run()
}

// A child process waits while the file "slow" lies beside the settings, and crashes while "broken" does.
const cueFolder = "CONSOLE_TEST_CUES"

func serve(path string) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	must.Do(os.Setenv(cueFolder, filepath.Dir(path)))
	settings := must.Get(conf.Load(path))
	n := must.Get(node.Open(ctx, settings, must.Get(os.Executable()), settings.Log.Logger(os.Stderr)))
	n.Mount(must.Get(New(n)))
	must.Do(n.Run(ctx))
}

func obeyCues(string, *dicom.Dataset) {
	cued := func(name string) bool {
		_, err := os.Stat(filepath.Join(os.Getenv(cueFolder), name))
		return err == nil
	}
	for cued("slow") {
		time.Sleep(20 * time.Millisecond)
	}
	if cued("broken") {
		os.Exit(1)
	}
}

// standIn adds findings, since a sound patient would leave most of a page empty.
var standIn = analyzetest.Analysis{
	Before: obeyCues, MinSlices: wholeScan,
	Findings: []evidence.Finding{
		nearCanal,
		{ID: "w1", Label: evidence.EndodonticTreatment, Tooth: 36, Confidence: 0.97, Source: evidence.Measured},
		{ID: "w2", Label: evidence.Crown, Tooth: 36, Confidence: 0.93, Source: evidence.Measured},
		{ID: "w3", Label: evidence.Restoration, Tooth: 25, Confidence: 0.71, Source: evidence.Network},
		{ID: "w4", Label: evidence.Restoration, Tooth: 48, Confidence: 0.55, Source: evidence.Network}, // which is missing
	},
	Rewriting: report.Rewriting{Model: "stand-in", Sections: []report.Attempt{
		{
			Title: report.Maxilla, Draft: "Teeth 18 and 28 are missing.", Rewrite: "Teeth 18 and 28 are absent.",
			Verdict: report.Accepted,
		},
		{
			Title: report.Mandible, Draft: "Teeth 38 and 48 are missing.", Rewrite: "Teeth 37 and 48 are absent.",
			Verdict: report.Rejected, Problems: []string{"it adds tooth 37"},
		},
	}},
}

var nearCanal = evidence.Finding{
	ID: "w0", Label: evidence.ToothCloseToCanal, Tooth: 47, Confidence: 0.88, Source: evidence.Measured,
	Measurements: map[string]float64{evidence.DistanceMM: 0.84, evidence.ResolutionMM: 0.4},
	Calipers:     map[string]evidence.Caliper{evidence.DistanceMM: {{-26, 0, -24}, {-26, 0, -24.84}}},
}

// site is a running node, with a client that has the local token.
type site struct {
	*nodetest.Node
	*api.Client
	t   *testing.T
	url string
}

const (
	basics    = "dicom: {quiet: 100ms, incomplete_after: 200ms}\n"
	scanner   = "modalities: [{ae_title: CBCT1}]\n"
	password  = "ginger bicycle window"
	wholeScan = 40 // slices
)

func newSite(t *testing.T, settings string, args ...any) *site {
	t.Helper()
	n := nodetest.New(t, must.Get(os.Executable())).Configure(basics+settings, args...).Start()
	n.Secrets = []string{password, "Quillfeather", "MRN77441"}
	s := &site{Node: n, t: t, url: "http://" + n.HTTP}
	s.connect()
	return s
}

// connect reads the local token, which is another after each start.
func (s *site) connect() {
	s.Client = must.Get(api.Connect(&conf.Settings{DataDir: conf.Path(filepath.Join(s.Dir, "data"))}))
}

func (s *site) cue(name string) (lift func()) {
	must.Do(os.WriteFile(filepath.Join(s.Dir, name), nil, 0o600))
	return func() { must.Do(os.Remove(filepath.Join(s.Dir, name))) }
}

// scan is a tiny series. Scans with the same mouth have the same pixels.
type scan struct {
	name, id string
	mouth    uint64
	slices   int
}

var odalys = scan{"Quillfeather^Odalys", "MRN77441", 1, wholeScan}

const reasonForStudy = 0x00321030

func (c scan) write(t *testing.T) string {
	dir := t.TempDir()
	voxels := phantom.New(c.mouth, phantom.Sound).Scan(phantom.Field([3]int{64, 64, c.slices}, 1))
	for k := range c.slices {
		image, syntax := volume.SliceImage(voxels, k, volume.SeriesOptions{
			Seed: fmt.Sprint(c), PatientName: c.name, PatientID: c.id, Description: "Both jaws",
		})
		image.Set(dicom.PatientBirthDate, "19710309").Set(dicom.PatientSex, "F").Set(dicom.AccessionNumber,
			fmt.Sprint("A", 48200+c.mouth))
		image.Set(dicom.ReferringPhysicianName, "Haddad^Noor").Set(reasonForStudy, "Implant in the lower left?")
		must.Do(dicom.WriteFile(filepath.Join(dir, fmt.Sprint(k, ".dcm")), image, syntax))
	}
	return dir
}

func (s *site) trySend(title string, c scan) error {
	s.t.Helper()
	return s.store(title, c.write(s.t))
}

func (s *site) store(title, dir string) error {
	s.t.Helper()
	_, err := peertest.Try(s.t, peertest.Tool(s.t, "storescu", "dcmtk"), "-aet", title, "-aec", "DENTINEL", "127.0.0.1",
		peertest.Port(s.Address), "+sd", dir)
	return err
}

// send pushes a scan, and returns its job once that is in a state.
func (s *site) send(c scan, state admin.State) admin.Job {
	s.t.Helper()
	if err := s.trySend("CBCT1", c); err != nil {
		s.t.Fatal(err)
	}
	return s.await(c, state)
}

func (s *site) await(c scan, state admin.State) admin.Job {
	s.t.Helper()
	var jobs []admin.Job
	peertest.Eventually(s.t, fmt.Sprint("a scan that is ", state), func() bool {
		jobs = must.Get(s.Jobs(s.t.Context(), admin.Filter{Text: c.id, States: []admin.State{state}})).Items
		return len(jobs) > 0
	})
	return jobs[0]
}

// visitor uses the pages without a browser, and follows no redirect.
type visitor struct {
	site *site
	http *http.Client
}

func (s *site) stranger() visitor {
	return visitor{
		s, &http.Client{
			Jar: must.Get(cookiejar.New(nil)), CheckRedirect: func(*http.Request, []*http.Request) error {
				return http.ErrUseLastResponse
			},
		},
	}
}

var fullNames = map[string]string{"ada": "Dr Ada Okafor", "ben": "Dr Ben Lindqvist"}

// staff makes an account whose password is the usual one, and returns it signed in.
func (s *site) staff(name string, role account.Role) visitor {
	s.t.Helper()
	invitation := must.Get(s.AddAccount(s.t.Context(), account.Account{Name: name, FullName: fullNames[name], Role: role}))
	v := s.stranger()
	v.post("/login", "name", name, "password", invitation.Password).want(http.StatusSeeOther)
	v.post("/password", "current", invitation.Password, "password", password, "again", password).want(http.StatusSeeOther)
	return v
}

type reply struct {
	*http.Response
	t    *testing.T
	text string
}

// do takes headers as names and values in turn.
func (v visitor) do(method, path, body string, headers ...string) reply {
	request := must.Get(http.NewRequestWithContext(v.site.t.Context(), method, v.site.url+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response := must.Get(v.http.Do(request))
	defer func() { _ = response.Body.Close() }()
	return reply{response, v.site.t, string(must.Get(io.ReadAll(response.Body)))}
}

func (v visitor) get(path string) reply { return v.do(get, path, "") }

// post takes fields as names and values in turn.
func (v visitor) post(path string, fields ...string) reply {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return v.do(post, path, form.Encode())
}

func (v visitor) token() string {
	v.post("/tokens", "purpose", "a test").want(http.StatusSeeOther)
	_, rest, _ := strings.Cut(v.get("/account").text, `class="secret">`)
	token, _, _ := strings.Cut(rest, "<")
	return token
}

// version opens a job's review page, and returns the version of its draft.
func (v visitor) version(job admin.Job) string {
	_, rest, _ := strings.Cut(v.get("/studies/"+job.ID+"/review").want(http.StatusOK).text, `id="version" value="`)
	version, _, _ := strings.Cut(rest, `"`)
	return version
}

func (r reply) want(status int, texts ...string) reply {
	r.t.Helper()
	if r.StatusCode != status {
		r.t.Fatalf("%s %s: got %s, want %d\n%.3000s", r.Request.Method, r.Request.URL.Path, r.Status, status, r.text)
	}
	for _, text := range texts {
		if !strings.Contains(r.text, text) {
			r.t.Fatalf("%s %s lacks %q:\n%.6000s", r.Request.Method, r.Request.URL.Path, text, r.text)
		}
	}
	return r
}
