package nnunet

import (
	"context"
	"errors"
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/analysis/model"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/volume"
)

var cases = flag.String("cases", "testdata", "a folder that train/tests/test_nnunet_parity.py wrote")

func unchanged(grey float64) float64 { return grey }

func load(t *testing.T, folder, name string) *volume.Volume {
	t.Helper()
	source := volume.Source{Path: filepath.Join(folder, name+".nii.gz")}
	scan, err := volume.LoadNIfTI(t.Context(), source, volume.Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return scan.Volume
}

// agreement is the share of equal classes among the voxels that either calls foreground.
func agreement(got []uint8, want []int16) float64 {
	var same, foreground float64
	for o, class := range want {
		if class != 0 || got[o] != 0 {
			foreground++
			if class == int16(got[o]) {
				same++
			}
		}
	}
	return same / foreground
}

func TestAgreesWithThePredictor(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(*cases, "*"))
	if len(folders) < 4 {
		t.Fatalf("%s holds %d cases", *cases, len(folders))
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			bundle, scan, want := modeltest.Open(t, folder), load(t, folder, "scan"), load(t, folder, "classes")
			volumes := make([]int, len(bundle.Segmenter.Classes))
			for _, class := range want.Voxels {
				volumes[class]++
			}
			large := slices.DeleteFunc(slices.Clone(volumes[1:]), func(voxels int) bool { return voxels < 100 })
			if len(large) < max(4, len(volumes)/4) {
				t.Fatalf("the case is too easy: its classes have the volumes %v", volumes)
			}
			share := func() float64 {
				got, err := Segment(t.Context(), bundle, scan, unchanged, want.Grid)
				if err != nil {
					t.Fatal(err)
				}
				return agreement(got, want.Voxels)
			}
			right := share()
			t.Logf("%.2f%% of %d foreground voxels, in %d large classes", 100*right, want.Len()-volumes[0], len(large))
			if right < 0.995 {
				t.Error("they must agree on 99.5%")
			}
			bundle.Segmenter.Orientation = strings.ReplaceAll(bundle.Segmenter.Orientation, "R", "L")
			if mirrored := share(); mirrored > 0.9 {
				t.Errorf("the case cannot tell left from right: mirrored, they agree on %.1f%%", 100*mirrored)
			}
		})
	}
}

func TestLessRoomGivesTheSameClasses(t *testing.T) {
	const folder, room = "testdata/residual_transposed", 150_000
	bundle, scan := modeltest.Open(t, folder), load(t, folder, "scan")
	plan := bundle.Segmenter
	if cut := strips(respaced(orient(scan, plan.Orientation).Grid, plan.Spacing).Size, plan, room); len(cut) < 3 {
		t.Fatalf("the scan is cut into %v", cut)
	}
	whole, err := Segment(t.Context(), bundle, scan, unchanged, scan.Grid)
	pieced, piecedErr := segment(t.Context(), bundle, scan, unchanged, scan.Grid, room)
	if err = errors.Join(err, piecedErr); err != nil || !slices.Equal(whole, pieced) {
		t.Errorf("the classes differ (error %v)", err)
	}
}

func TestTalliesOfAWholeHeadAreBounded(t *testing.T) {
	size, plan := [3]int{460, 460, 400}, model.Segmenter{Window: [3]int{128, 128, 128}, Classes: make([]int, 78)}
	next := 0
	for _, s := range strips(size, plan, mostTallyBytes) {
		if s.from != next || tallyBytes(size[0]*(s.to-s.from)*plan.Window[2], len(plan.Classes)) > mostTallyBytes {
			t.Errorf("strip %v is too large, or does not begin at row %d", s, next)
		}
		next = s.to - 1
	}
	if next != size[1]-1 {
		t.Errorf("the strips end at row %d", next)
	}
}

func TestBeyondTheScanIsBackground(t *testing.T) {
	const folder, margin = "testdata/linear", 3
	bundle, scan, want := modeltest.Open(t, folder), load(t, folder, "scan"), load(t, folder, "classes")
	wider := want.Grid
	wider.Origin, wider.Size[2] = want.Point(0, 0, -margin), want.Size[2]+2*margin
	got, err := Segment(t.Context(), bundle, scan, unchanged, wider)
	border := make([]int16, want.Offset(0, 0, margin))
	if err != nil || agreement(got, slices.Concat(border, want.Voxels, border)) < 0.995 {
		t.Errorf("a wider grid changes the classes (error %v)", err)
	}
}

func TestScansThatAreNotSegmented(t *testing.T) {
	bundle, scan := modeltest.Open(t, "testdata/linear"), load(t, "testdata/linear", "scan")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Segment(ended, bundle, scan, unchanged, scan.Grid); !errors.Is(err, context.Canceled) {
		t.Errorf("after its context ended: %v", err)
	}
	huge := &volume.Volume{Grid: volume.Aligned(scan.Size, scan.Origin, 50), Voxels: scan.Voxels}
	if _, err := Segment(t.Context(), bundle, huge, unchanged, scan.Grid); err == nil ||
		!strings.Contains(err.Error(), "coarser model") {
		t.Errorf("a huge field: %v", err)
	}
	clear(scan.Voxels)
	if got, err := Segment(t.Context(), bundle, scan, unchanged, scan.Grid); err != nil || slices.Max(got) != 0 {
		t.Errorf("a blank scan has classes (error %v)", err)
	}
}
