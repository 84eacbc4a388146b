package analyze

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/results/export"
	"dentinel/internal/testkit/must"
)

func TestExportsAreReplacedByALaterRunAndOtherFilesStay(t *testing.T) {
	input, dir, settings := t.TempDir(), t.TempDir(), withModel(t)
	writeScan(t, input, jaws(), setting(dicom.SeriesNumber, "1"))
	settings.Export = []string{export.STL, export.NIfTI}
	must.Get(runPath(t, input, dir, settings))
	for _, name := range []string{"meshes/tooth-36.stl", "meshes/mandible.stl", "meshes/canal-left.stl", "labels.nii.gz"} {
		if !isExport(filepath.Join(dir, name)) {
			t.Errorf("%s is missing", name)
		}
	}

	// The labels beside the scan are no second scan. This run is refused, so it must leave no export.
	const own = "a mesh from an intraoral scanner"
	must.Do(os.WriteFile(filepath.Join(dir, "meshes", "maxilla.stl"), []byte(own), 0o600))
	must.Do(os.WriteFile(filepath.Join(input, export.LabelsFile), contents(t, dir, export.LabelsFile), 0o600))
	must.Do(os.Remove(filepath.Join(input, "0020.dcm")))
	if states, err := runPath(t, input, dir, settings); err == nil || len(states) > 0 {
		t.Errorf("got %v and %v", states, err)
	}
	left := must.Get(os.ReadDir(filepath.Join(dir, "meshes")))
	if len(left) != 1 || string(contents(t, dir, "meshes", "maxilla.stl")) != own ||
		isExport(filepath.Join(dir, export.LabelsFile)) {
		t.Errorf("the meshes left are %v, or the labels are left", left)
	}

	if err := (Request{Export: []string{"obj"}}).Check(); err == nil || !strings.Contains(err.Error(), `"obj"`) {
		t.Errorf("an unknown format gives %v", err)
	}
}
