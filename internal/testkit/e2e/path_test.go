package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestARealScanGetsItsReportsInOrthanc(t *testing.T) {
	scan := peertest.Shared(t, "scans", "missing-molars")
	source := headers(filesIn(scan)[0])[0]
	n, pacs := newNode(t), peertest.StartOrthanc(t, peertest.OrthancOptions{})
	n.Secrets = []string{source.String(dicom.PatientName), source.String(dicom.PatientID)}
	n.Configure(`
data_dir: ./data
dicom: {ae_title: DENTINEL, quiet: 200ms}
modalities:
  - {ae_title: CBCT1, host: 127.0.0.1}
destinations:
  - name: pacs
    ae_title: ORTHANC
    address: %q
`, pacs.Address).Start()
	storescu(t, n, scan)
	n.Await(1, "job finished")
	wantResults(t, "Orthanc", resultsIn(t, pacs), source)
}

// One analysis serves all the ways in which its results can leave.
func TestAPhantomsResultsArePushedAndPulled(t *testing.T) {
	n := newNode(t)
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{})
	web := peertest.StartOrthanc(t, peertest.OrthancOptions{DICOMweb: true, Users: map[string]string{"node": "Odalys"}})
	puller := peertest.StartOrthanc(t, peertest.OrthancOptions{
		AETitle: "PULLER", Modalities: map[string]string{"DENTINEL": n.Address},
	})
	viewer := peertest.StartStoreSCP(t, "")
	n.Configure(`
dicom: {quiet: 200ms}
modalities: [{ae_title: CBCT1}, {ae_title: CBCT2}]
destinations:
  - {name: pacs, ae_title: ORTHANC, address: %q}
  - {name: web, url: "%s/dicom-web", username: node, password: Odalys}
  - {name: puller, ae_title: PULLER, address: %q, send: []}
  - {name: viewer, ae_title: VIEWER, address: %[4]q, send: []}
  - {name: other clinic, ae_title: CLINIC, address: %[4]q, modalities: [CBCT2]}
`, pacs.Address, web.URL, puller.Address, viewer.Address).Start()
	source := headers(filesIn(jaws())[0])[0]
	study := []string{
		"-S", "-k", "QueryRetrieveLevel=STUDY", "-k", "StudyInstanceUID=" + source.String(dicom.StudyInstanceUID),
	}

	peertest.DCMTK(t, "echoscu", scu(n, "CBCT1")...)
	storescu(t, n, jaws())
	n.Await(1, "msg=analysing")
	n.Stop(syscall.SIGKILL)
	n.Start().Await(1, "job finished")
	wantResults(t, "C-STORE", resultsIn(t, pacs), source)
	wantResults(t, "STOW-RS", resultsIn(t, web), source)
	storescu(t, n, jaws())
	n.Await(1, "came again unchanged")

	t.Run("DCMTK", func(t *testing.T) {
		find := []string{
			"-v", "-S", "-k", "QueryRetrieveLevel=STUDY", "-k", "PatientName=quill*", "-k", "PatientID", "-k",
			"NumberOfStudyRelatedInstances",
		}
		if found := peertest.DCMTK(t, "findscu", scu(n, "VIEWER", find...)...); !strings.Contains(found, patientID) ||
			!strings.Contains(found, "IS [5 ]") {
			t.Errorf("findscu:\n%s", found)
		}
		for _, outsider := range []string{"CLINIC", "CBCT1", "STRANGER"} {
			if found, _ := peertest.Try(t, peertest.Tool(t, "findscu", "dcmtk"),
				scu(n, outsider, find...)...); strings.Contains(found, patientID) {
				t.Errorf("%s found the study", outsider)
			}
		}
		for _, target := range []string{"CLINIC", "STRANGER"} {
			output, _ := peertest.Try(t, peertest.Tool(t, "movescu", "dcmtk"),
				scu(n, "VIEWER", append(study, "-aem", target)...)...)
			if !strings.Contains(output, "MoveDestinationUnknown") || len(viewer.Files()) > 0 {
				t.Errorf("a move to %s:\n%s", target, output)
			}
		}
		peertest.DCMTK(t, "movescu", scu(n, "VIEWER", append(study, "-aem", "VIEWER")...)...)
		wantResults(t, "movescu", headers(viewer.Files()...), source)
		got := t.TempDir()
		peertest.DCMTK(t, "getscu", scu(n, "VIEWER", append(study, "-od", got)...)...)
		wantResults(t, "getscu", headers(filesIn(got)...), source)
	})
	t.Run("Orthanc", func(t *testing.T) {
		var query struct{ Path string }
		puller.JSON(t, "/modalities/DENTINEL/query",
			map[string]any{"Level": "Study", "Query": map[string]string{"PatientID": patientID}}, &query)
		puller.JSON(t, query.Path+"/retrieve", map[string]any{"TargetAet": "PULLER", "Synchronous": true}, nil)
		wantResults(t, "retrieved", resultsIn(t, puller), source)
	})
	t.Run("pynetdicom", func(t *testing.T) {
		python, got := peertest.Python(t, "pynetdicom"), t.TempDir()
		peertest.Run(t, python,
			append([]string{"-m", "pynetdicom", "getscu"}, scu(n, "VIEWER", append(study, "-od", got)...)...)...)
		wantResults(t, "getscu", headers(filesIn(got)...), source)
		peertest.Run(t, python, append([]string{"-m", "pynetdicom", "storescu"}, scu(n, "CBCT1", "-cx", got)...)...)
		n.Await(len(resultClasses), "series skipped")
	})
	if n.Count("job queued") != 1 || len(pacs.Instances(t)) != len(resultClasses) || n.Stop(syscall.SIGTERM) != 0 {
		t.Error("want one job, one set of results and a clean stop")
	}
}

func TestDemo(t *testing.T) {
	var report, story bytes.Buffer
	demo := exec.CommandContext(t.Context(), binary(t), "demo", "--out", "kept")
	demo.Dir, demo.Stdout, demo.Stderr = t.TempDir(), &report, &story
	demo.Env = append(os.Environ(), "DENTINEL_DESTINATIONS_0_ADDRESS="+peertest.FreeAddress(t))
	if err := demo.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &story)
	}
	for _, want := range []string{"FINDINGS", "PRELIMINARY", "simulat"} {
		if !strings.Contains(report.String(), want) {
			t.Errorf("no %q in the report:\n%s", want, &report)
		}
	}
	if pdf := must.Get(os.ReadFile(filepath.Join(demo.Dir, "kept", "report.pdf"))); !bytes.HasPrefix(pdf,
		[]byte("%PDF")) || len(filesIn(demo.Dir)) != 1 {
		t.Error("want a PDF in --out, and nothing beside that folder")
	}
}

func TestAFailedStartSaysWhatToDo(t *testing.T) {
	for settings, want := range map[string]struct {
		status int
		line   string
	}{
		"dicom: {quite: 5s}":                  {2, `line 1: "dicom.quite" is not a setting`},
		"analysis: {onnxruntime: nowhere.so}": {1, "ONNX Runtime"},
	} {
		n := newNode(t).Configure("%s", settings)
		n.Launch()
		if status := n.Wait(); status != want.status || n.Count() != 1 || n.Count(want.line) != 1 {
			t.Errorf("%s: status %d, %s", settings, status, n.Log())
		}
	}
	output, err := peertest.Try(t, binary(t), "serve", "--config", "nowhere.yaml")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 ||
		!strings.Contains(output, "nowhere.yaml") {
		t.Errorf("%v: %s", err, output)
	}
}
