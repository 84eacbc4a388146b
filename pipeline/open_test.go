package pipeline_test

import (
	"os"
	"path/filepath"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/sr"
)

// The example needs a scan and ONNX Runtime, which an example can neither set up nor skip without.
func TestTheExampleWritesEachObject(t *testing.T) {
	t.Setenv("ONNXRUNTIME", modeltest.Runtime(t))
	t.Chdir(t.TempDir())
	must.Succeed(t, volume.WriteSeries("scan", sound(), volume.SeriesOptions{Seed: "example", PatientID: "P7"}))
	Example()
	for _, kind := range sr.Kinds() {
		object := must.Get(dicom.ReadFile(string(kind) + ".dcm"))
		if object.String(dicom.SOPClassUID) != kind.SOPClassUID() || object.String(dicom.PatientID) != "P7" {
			t.Errorf("%s.dcm is not the patient's %s", kind, kind.Title())
		}
	}
}

func TestOpenScanPassesOnTheAge(t *testing.T) {
	dir := t.TempDir()
	small := phantom.New(1, phantom.Sound).Scan(phantom.Field([3]int{60, 60, 60}, 1))
	must.Succeed(t, volume.WriteSeries(dir, small, volume.SeriesOptions{Seed: "child"}))
	for _, entry := range must.Get(os.ReadDir(dir)) {
		path := filepath.Join(dir, entry.Name())
		slice := must.Get(dicom.ReadFile(path)).Set(dicom.PatientAge, "009Y")
		must.Succeed(t, dicom.WriteFile(path, slice, dicom.ExplicitVRLittleEndian))
	}
	_, options, err := pipeline.OpenScan(t.Context(), dir)
	if err != nil || options.AgeYears != 9 {
		t.Errorf("got %+v, %v; want an age of 9", options, err)
	}
}
