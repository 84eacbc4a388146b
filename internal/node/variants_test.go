package node

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/analyzetest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/variants"
	"dentinel/internal/volume"
)

// This stops at the voxels that an analysis would get. Package e2e goes on to the report.
func TestEachVariantGivesItsVoxelsFromFilesAndOverTheNetwork(t *testing.T) {
	n, p := startPair(t, "dicom: {quiet: 10ms, incomplete_after: 50ms}\nmodalities: [{ae_title: CBCT}]\n", "send: [sr]")
	slab := phantom.New(1, phantom.Sound).Scan(phantom.Field([3]int{64, 56, 20}, 1))
	for i, v := range variants.All() {
		t.Run(v.Name, func(t *testing.T) {
			scan := &volume.Volume{Grid: slab.Grid, Voxels: slices.Clone(slab.Voxels)}
			for o := range scan.Voxels { // The node would hold the same images under another study.
				scan.Voxels[o] += int16(3 * i)
			}
			dir := v.Write(t, scan, volume.SeriesOptions{Seed: v.Name, PatientName: patientName, PatientID: patientID})
			if v.Differs || v.ByAnatomy {
				scan = v.Volume(scan)
			}
			loaded, _, err := volume.LoadSingle(t.Context(), dir, volume.Options{})
			wantVariant(t, v, scan, loaded, err)

			before := len(p.held(""))
			if v.Malformed {
				pushFiles(t, n, dir)
			} else {
				n.StoreSCU(t, "CBCT", dir)
			}
			if result := p.await(t, before+1, ""); result.String(dicom.SeriesDescription) == notice {
				wantVariant(t, v, scan, nil, errors.New(analyzetest.Reason(result)))
			} else {
				plan := must.Get(volume.PlanSeries(t.Context(), requestOf(result).Instances, volume.Options{}))
				loaded, err = plan.Load(t.Context(), nil)
				wantVariant(t, v, scan, loaded, err)
			}
		})
	}
}

func wantVariant(t *testing.T, v variants.Variant, want *volume.Volume, got *volume.Scan, err error) {
	t.Helper()
	if v.Refusal != "" && !v.ByAnatomy {
		if err == nil || !regexp.MustCompile(v.Refusal).MatchString(err.Error()) {
			t.Errorf("got %v, want a refusal for %q", err, v.Refusal)
		}
		return
	}
	must.Succeed(t, err)
	if got.Len() != want.Len() {
		t.Fatalf("got %v voxels, want %v", got.Size, want.Size)
	}
	for o, value := range want.Voxels {
		if there, inside := got.Locate(want.At(o)); !inside || got.Voxels[there] != value {
			t.Fatalf("the voxel at %v is not %d", want.At(o), value)
		}
	}
}

// pushFiles sends a folder's files byte for byte.
func pushFiles(t *testing.T, n *nodetest.Node, dir string) {
	var instances []dimse.Instance
	for _, path := range must.Get(filepath.Glob(filepath.Join(dir, "*"))) {
		instances = append(instances, must.Get(dimse.NewInstance(func() (io.ReadCloser, error) { return os.Open(path) })))
	}
	must.Do(must.Get(offerInstances(t.Context(), n, "CBCT", instances)).Close())
}
