package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

// shell runs commands as an administrator does who has a node's settings.
type shell struct {
	t    *testing.T
	node *nodetest.Node
}

// want runs a command, checks its status and that its output matches each pattern, and returns that output.
func (s shell) want(status int, args []string, patterns ...string) string {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), binary(s.t), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.node.Dir, &stdout, &stderr
	cmd.Env = append(os.Environ(), "DENTINEL_CONFIG=settings.yaml", "DENTINEL_DICOM_LISTEN="+s.node.Address,
		"DENTINEL_HTTP_LISTEN="+s.node.HTTP)
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.t.Fatal(err)
	}
	output := stdout.String() + stderr.String()
	if got := cmd.ProcessState.ExitCode(); got != status || strings.Count(stderr.String(), "\n") != min(status, 1) {
		s.t.Fatalf("%q: status %d, want %d with one line of error or none:\n%s", args, got, status, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(output) {
			s.t.Errorf("%q: no %q in:\n%s", args, pattern, output)
		}
	}
	return output
}

func words(format string, args ...any) []string { return strings.Fields(fmt.Sprintf(format, args...)) }

// await returns the only scan, once it is in a state.
func (s shell) await(state admin.State) admin.Job {
	s.t.Helper()
	var page admin.Page[admin.Job]
	peertest.Eventually(s.t, "a scan that is "+string(state), func() bool {
		must.Do(json.Unmarshal([]byte(s.want(0, words("jobs list --json --state %s", state))), &page))
		return page.Total == 1
	})
	return page.Items[0]
}

func TestConfigInitAndCheck(t *testing.T) {
	sh := shell{t, newNode(t)}
	sh.want(0, words("version"), `^dentinel \S+`, `^model dentinel-builtin .* [0-9a-f]{64}`)
	sh.want(2, words("config check"), "cannot read the settings")
	sh.want(0, words("config init settings.yaml"))
	sh.want(0, words("config check"), `"CBCT1" from 127.0.0.1`, "no errors")

	sh.node.Configure("\ufeffmodalities:\r\n  - ae_title: 0123\r\n  - ae_title: ' MY CBCT '\r\ndestinations: [{name: " +
		"a, url: 'http://a?key=Odalys', token: Odalys}]")
	sh.want(2, words("config init settings.yaml"), "already there")
	if output := sh.want(0, words("config check"), `"0123"`, `"MY CBCT"`,
		"^warning: 0123 cannot reach"); strings.Contains(output, "Odalys") {
		t.Errorf("a secret is shown:\n%s", output)
	}
	sh.node.Configure("dicom:\n  quiet: 5")
	sh.want(2, words("config check"), `line 2: dicom.quiet "5" .* such as`)
}

func TestDoctorAndEchoNameEachFix(t *testing.T) {
	sh := shell{t, newNode(t)}
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{
		DICOMweb: true, Settings: map[string]any{"DicomCheckCalledAet": true},
	})
	const settings = `
storage: {reserve: 1MiB}
modalities: [{ae_title: CBCT1, host: 127.0.0.1}]
destinations:
  - {name: pacs, ae_title: ORTHANC, address: %q}
  - {name: web, url: "%s/dicom-web"}
`
	sh.node.Configure(settings, pacs.Address, pacs.URL)
	sh.want(0, words("doctor"), "^ok +runtime", "^ok +model", "^warning +node +not running", "^ok +port .* is free",
		"^ok +destination +web")
	if len(filesIn(sh.node.Dir)) != 1 {
		t.Errorf("doctor left files: %q", filesIn(sh.node.Dir))
	}
	sh.want(0, words("echo ORTHANC"), "^pacs: .* answered")
	sh.want(2, words("echo nobody"), `use one of \["pacs" "web"\]`)
	sh.node.Launch()
	peertest.Eventually(t, "the node to begin", func() bool {
		return len(filesIn(filepath.Join(sh.node.Dir, "data"))) > 1
	})
	sh.want(0, words("doctor"), "^ok +node +running", "^ok +port +the node listens as DENTINEL")

	// A second node, with all that can be wrong.
	other := shell{t, newNode(t)}
	other.node.Address = sh.node.Address
	other.node.Configure(`
storage: {reserve: 900PB}
analysis: {onnxruntime: nowhere.so, bundle: nowhere}
nats: {url: "nats://%s"}
rewriter: {url: "http://%[1]s/v1", model: any}
folders: [{name: export, path: unmounted}]
destinations:
  - {name: down, ae_title: PACS, address: %[1]q}
  - {name: mistyped, ae_title: ORTANC, address: %q}
`, peertest.FreeAddress(t), pacs.Address)
	other.want(3, words("doctor"), "^FAILED +runtime .* set analysis.onnxruntime", "^FAILED +model .* analysis.bundle",
		"^FAILED +NATS .* check",
		"^warning +rewriter", "^FAILED +disk .* free some space", "^FAILED +folder +export: .* mount",
		"^FAILED +port .* another port in dicom.listen",
		"^FAILED +destination +down: .* check that it runs", "^FAILED +destination +mistyped: .* correct its ae_title",
		"8 checks failed")
	other.want(1, words("echo mistyped"), "correct its ae_title")
}

func TestSendTakesAZipOverTLSAndGuessesNoTitle(t *testing.T) {
	sh, ours := shell{t, newNode(t)}, peertest.NewCertificates(t)
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{DICOMweb: true})
	const settings = `
dicom: {%s, tls: {certificate: %q, key: %q, client_ca: %q}}
modalities: [%s]
destinations: [{name: pacs, ae_title: ORTHANC, address: %q, send: []}, {name: web, url: "%s/dicom-web", send: []}]
`
	configure := func(modalities string) {
		sh.node.Configure(settings, impatient, ours.CertFile, ours.KeyFile, ours.CAFile, modalities, pacs.Address, pacs.URL)
	}
	file := must.Get(os.Create(filepath.Join(sh.node.Dir, "scan.zip")))
	archive := zip.NewWriter(file)
	must.Do(errors.Join(archive.AddFS(os.DirFS(stub(t))), archive.Close(), file.Close()))

	for modalities, hint := range map[string]string{
		"{ae_title: FAR, host: 127.0.0.2}":             "add .*LOCAL",
		"{ae_title: A}, {ae_title: B}":                 "choose one of .* with --as",
		"{ae_title: A, slice_direction: head_to_feet}": "could mirror",
	} {
		configure(modalities)
		sh.want(2, words("send scan.zip"), hint)
	}
	configure("{ae_title: FAR, host: 127.0.0.2}, {ae_title: CBCT1}")
	sh.want(1, words("send scan.zip"), "start the node")
	sh.want(2, words("send nowhere"), "does not exist")
	sh.want(3, words("send settings.yaml"), "not a DICOM")
	sh.node.Start()
	sh.want(0, words("send scan.zip"), "sent 4 files to DENTINEL as CBCT1")
	sh.node.Await(1, "msg=received", "instances=4")
	sh.want(0, words("send scan.zip --to pacs"))
	sh.want(0, words("send %s --to web", stub(t)))
	if got := len(pacs.Instances(t)); got != 8 {
		t.Errorf("Orthanc holds %d instances", got)
	}
}

func TestJobsFollowAScanFromArrivalToDeletion(t *testing.T) {
	sh, pacsAddress := shell{t, newNode(t)}, peertest.FreeAddress(t)
	sh.node.Configure("dicom: {quiet: 1h}\nmodalities: [{ae_title: CBCT1}]\ndestinations: [{name: pacs, ae_title: "+
		"PACS, address: %q}]", pacsAddress)
	sh.want(1, words("jobs list"), "no node is running")
	sh.node.Start()
	sh.want(0, words("jobs list"), "No scans")
	sh.want(2, words("jobs list --state lost"), "no state")
	sh.want(3, words("jobs show 0123abcd"))

	scan := stub(t)
	for _, path := range filesIn(scan) {
		must.Do(dicom.WriteFile(path, must.Get(dicom.ReadFile(path)).Set(dicom.PatientID, "MRN\x07\t1"),
			dicom.ExplicitVRLittleEndian))
	}
	sh.want(0, words("send %s", scan))
	id := sh.await(admin.Receiving).Scan
	sh.node.Await(1, "msg=received")
	sh.want(0, words("jobs complete %s", id))
	first := sh.await(admin.Refused)
	sh.want(0, words("jobs list quillf"), id+`.* CBCT1 +Quillfeather\^Odalys \(MRN +1\) +4 +refused: `)
	peertest.Eventually(t, "the failed delivery to be listed", func() bool {
		return strings.Contains(sh.want(0, words("jobs list --problems")), "[stuck]")
	})
	sh.want(3, words("jobs complete %s", id), "not waiting")
	sh.want(3, words("jobs delete %s", id), "owed")

	pacs := peertest.StartStoreSCP(t, pacsAddress)
	sh.node.Await(1, "msg=delivered")
	sh.want(0, words("jobs show %s", first.ID), "^Scan +"+id, "^pacs +results +1 .* delivered")
	sh.want(0, words("jobs retry %s", id), "is now")
	sh.node.Await(2, "job finished")
	if second := sh.await(admin.Refused); second.ID == first.ID {
		t.Error("retry made no new job")
	}
	sh.want(2, words("jobs retract %s", id), "reason")
	sh.want(0, words("jobs retract %s --reason test", id), "check these copies", "^pacs ")
	sh.await(admin.Retracted)
	peertest.Eventually(t, "a rejection note", func() bool {
		return len(must.Get(filepath.Glob(filepath.Join(pacs.Dir, "KO*")))) > 0
	})
	sh.want(0, words("jobs delete %s --force --json", id), `"deleted": "`+id)
	sh.want(0, words("jobs list"), "No scans")
}

func TestTheAlertRulesNameMetricsThatExist(t *testing.T) {
	n := newNode(t)
	n.Configure("modalities: [{ae_title: CBCT1}]\ndestinations: [{name: pacs, ae_title: PACS, address: %q}]",
		peertest.FreeAddress(t)).Start()
	_, metrics := n.Get("/metrics")
	names := regexp.MustCompile(`dentinel_\w+`).
		FindAllString(string(must.Get(os.ReadFile("../../../deploy/prometheus/alerts.yml"))), -1)
	if len(names) == 0 {
		t.Fatal("the rules name no metric")
	}
	for _, name := range names {
		if !strings.Contains(metrics, "# TYPE "+name+" ") {
			t.Errorf("the node has no %s", name)
		}
	}
}
