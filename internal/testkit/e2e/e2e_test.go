// Package e2e tests the real binary, with its real model, against DCMTK, Orthanc and pynetdicom.
package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
)

const (
	patientName = "Quillfeather^Odalys"
	patientID   = "MRN77441"
	notice      = "Dentinel: Not analysed"
)

var resultClasses = []string{
	dicom.Comprehensive3DSRStorage, dicom.BasicTextSRStorage, dicom.SegmentationStorage, dicom.EncapsulatedPDFStorage,
	dicom.SecondaryCaptureImageStorage,
}

// scratch holds what the tests share.
var scratch string

func TestMain(m *testing.M) {
	scratch = must.Get(os.MkdirTemp("", "dentinel-e2e-"))
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.CommandContext(context.Background(), "go", "build", "-o", filepath.Join(scratch, "bin", "dentinel"),
		"dentinel/cmd/dentinel").CombinedOutput()
})

// binary returns the program, laid out as in a clone: in bin, beside the lib that holds ONNX Runtime.
func binary(t *testing.T) string {
	t.Helper()
	lib := filepath.Join(peertest.Root(t), "lib")
	if len(must.Get(filepath.Glob(filepath.Join(lib, "libonnxruntime*")))) == 0 {
		peertest.Missing(t, "ONNX Runtime", "scripts/fetch-runtime")
	}
	if output, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if err := os.Symlink(lib, filepath.Join(scratch, "lib")); err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
	return filepath.Join(scratch, "bin", "dentinel")
}

func newNode(t *testing.T) *nodetest.Node {
	t.Helper()
	n := nodetest.New(t, binary(t))
	n.Secrets = []string{"Quillfeather", "Odalys", patientID}
	return n
}

func writePhantom(dir string, size [3]int, spacing float64) string {
	scan := phantom.New(1, phantom.Sound).Scan(phantom.Field(size, spacing))
	must.Do(volume.WriteSeries(dir, scan, volume.SeriesOptions{Seed: dir, PatientName: patientName, PatientID: patientID}))
	return dir
}

var jaws = sync.OnceValue(func() string {
	return writePhantom(filepath.Join(scratch, "jaws"), [3]int{112, 112, 88}, 0.8)
})

// stub returns a series of too few slices. It is refused, so a test of the network costs no analysis.
func stub(t *testing.T) string { return writePhantom(t.TempDir(), [3]int{32, 32, 4}, 1) }

const impatient = "quiet: 200ms, incomplete_after: 300ms"

func headers(paths ...string) (all []*dicom.File) {
	for _, path := range paths {
		all = append(all, must.Get(dicom.ReadHeader(bytes.NewReader(must.Get(os.ReadFile(path))))))
	}
	return all
}

func filesIn(dir string) []string { return must.Get(filepath.Glob(filepath.Join(dir, "*"))) }

// scu returns the arguments with which a DCMTK tool calls the node.
func scu(n *nodetest.Node, title string, args ...string) []string {
	return append([]string{"-aet", title, "-aec", "DENTINEL", "127.0.0.1", peertest.Port(n.Address)}, args...)
}

func storescu(t *testing.T, n *nodetest.Node, dir string, args ...string) {
	t.Helper()
	n.StoreSCU(t, "CBCT1", dir, args...)
}

func awaitInstances(t *testing.T, pacs *peertest.Orthanc, count int) []peertest.OrthancInstance {
	t.Helper()
	peertest.Eventually(t, fmt.Sprint(count, " instances in Orthanc"), func() bool {
		var ids []string
		pacs.JSON(t, "/instances", nil, &ids)
		return len(ids) >= count
	})
	return pacs.Instances(t)
}

func wantResults(t *testing.T, where string, results []*dicom.File, source *dicom.File) {
	t.Helper()
	var classes []string
	for _, result := range results {
		classes = append(classes, result.String(dicom.SOPClassUID))
		for _, tag := range []dicom.Tag{dicom.StudyInstanceUID, dicom.PatientID, dicom.PatientName} {
			if result.String(tag) != source.String(tag) {
				t.Errorf("%s: %v is %q, and the scan's %q", where, tag, result.String(tag), source.String(tag))
			}
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(classes)), slices.Sorted(slices.Values(resultClasses))) {
		t.Errorf("%s: got the classes %s", where, strings.Join(classes, ", "))
	}
}

func resultsIn(t *testing.T, pacs *peertest.Orthanc) (results []*dicom.File) {
	t.Helper()
	for _, instance := range awaitInstances(t, pacs, len(resultClasses)) {
		results = append(results, must.Get(dicom.Read(bytes.NewReader(pacs.Get(t, "/instances/"+instance.ID+"/file")))))
	}
	return results
}
