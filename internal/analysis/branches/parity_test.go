package branches

import (
	"encoding/binary"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/model"
	"dentinel/internal/analysis/nnunet"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

var pytorch = flag.String("pytorch", "",
	"a folder in which train/tests/test_evident_parity.py left a bundle and its answers")

func fromPyTorch[T uint8 | int16 | float32](t *testing.T, name string) (values []T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(*pytorch, name))
	must.Succeed(t, err)
	for word := range slices.Chunk(data, 4) {
		values = append(values, T(math.Float32frombits(binary.LittleEndian.Uint32(word))))
	}
	return values
}

func agree(t *testing.T, name string, got []float32) {
	t.Helper()
	want, worst := fromPyTorch[float32](t, name), 0.0
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", name, len(got), len(want))
	}
	for i := range got {
		worst = max(worst, math.Abs(float64(got[i]-want[i])))
	}
	if t.Logf("%s differs by %.1e at most", name, worst); worst > 1e-3 || math.IsNaN(worst) {
		t.Fail()
	}
}

func TestAgreesWithPyTorch(t *testing.T) {
	if *pytorch == "" {
		t.Skip("train/tests/test_evident_parity.py runs this")
	}
	bundle := modeltest.Open(t, filepath.Join(*pytorch, "bundle"))
	input, err := volume.Discover(t.Context(), filepath.Join(*pytorch, "imagesTr", "a_0000.nii.gz"))
	must.Succeed(t, err)
	scan, err := volume.LoadNIfTI(t.Context(), input.Series[0].Sources[0], volume.Options{}, nil)
	must.Succeed(t, err)
	grey := anatomy.Grey{Air: -1000, Dentine: 1500}
	image, err := nnunet.Prepare(t.Context(), bundle.Segmenter, scan.Volume, grey.Hounsfield)
	must.Succeed(t, err)
	agree(t, "grey", image.Grey)
	must.Succeed(t, bundle.RunLogits(image.Grey, func(logits []float32) { agree(t, "logits", logits) }))

	a := labelled(image.Grid, fromPyTorch[uint8](t, "labels"))
	a.Scan, a.Grey = scan.Volume, grey
	tokens, err := NewCutter(a, bundle.Branches.Views).Tokens(t.Context(), bundle)
	must.Succeed(t, err)
	agree(t, "tokens", slices.Concat(tokens...))
	for kind, name := range model.BranchNames {
		chances, err := bundle.RunBranch(kind, fromPyTorch[int16](t, name+".view"), tokens, Row(47))
		must.Succeed(t, err)
		var logits []float32
		for _, chance := range chances {
			logits = append(logits, float32(math.Log(chance/(1-chance))))
		}
		agree(t, name+".logits", logits)
	}
}

// labelled returns the anatomy in which each FDI label is a tooth.
func labelled(grid volume.Grid, labels []uint8) *anatomy.Anatomy {
	a := &anatomy.Anatomy{Map: anatomy.Map{Grid: grid, Labels: labels}, Sites: map[evidence.FDI]*anatomy.Site{}}
	for o, label := range labels {
		if number := evidence.FDI(label); number.Valid() {
			if a.Sites[number] == nil {
				a.Sites[number] = &anatomy.Site{State: evidence.Present, Object: &anatomy.Object{}}
			}
			a.Sites[number].Object.Voxels = append(a.Sites[number].Object.Voxels, o)
		}
	}
	for _, site := range a.Sites {
		site.Object.Center = a.Centroid(site.Object.Voxels)
	}
	return a
}
