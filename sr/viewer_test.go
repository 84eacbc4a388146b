package sr

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// The scan's slices are unevenly spaced, and its frames do not end on a byte.
func TestCornerstoneShowsEachFindingAndOverlaysTheScan(t *testing.T) {
	node, in := peertest.Node(t, "@cornerstonejs/adapters", "@babel/runtime", "esbuild"), everyLabel(analysis())
	in.Record.Findings = append(in.Record.Findings,
		evidence.Finding{ID: "r1", Label: evidence.Crown, Tooth: 44, Source: evidence.Reporter},
		evidence.Finding{
			ID: "m1", Label: evidence.LesionRelated, Tooth: 45, At: &evidence.Point{-20, -10, -25},
			Measurements: map[string]float64{evidence.ResolutionMM: 0.3, evidence.SizeMM: 4},
		})
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	in.Scan.Slices, in.Scan.Resampled = slices.Delete(in.Scan.Slices, 30, 31), true
	type image struct {
		UID string
		At  evidence.Point
	}
	var images []image
	for _, s := range in.Scan.Slices {
		images = append(images, image{s.SOPInstanceUID, evidence.Point{s.Position.X, s.Position.Y, s.Position.Z}})
	}
	set := must.Get(newResultSet(in.Scan.Header, in.Scan.Slices, in.Options))
	binary := write(t, set, Segmentation, in)
	set.FractionalSeg = true
	fractional := write(t, set, Segmentation, in)
	if fractional.String(dicom.SegmentationType) != "FRACTIONAL" || binary.String(dicom.SegmentationType) != "BINARY" {
		t.Error("a form has the wrong type")
	}
	fractional.kind, fractional.deflated = "fractional", true
	dir := save(t, must.Get(encode(write(t, set, Evidence, in), binary, fractional))...)
	must.Do(os.WriteFile(filepath.Join(dir, "scan.json"), must.Get(json.Marshal(map[string]any{
		"Columns": in.Scan.Size[0], "Rows": in.Scan.Size[1], "Spacing": in.Scan.Spacing()[0], "Images": images,
	})), 0o600))

	var got struct {
		Findings []struct {
			Label string
			At    evidence.Point
		}
		Overlays [2]struct {
			Names  []string
			Voxels []byte
		}
	}
	args := []string{"testdata/cornerstone.cjs"}
	for _, name := range []string{"scan.json", "sr.dcm", "seg.dcm", "fractional.dcm"} {
		args = append(args, filepath.Join(dir, name))
	}
	must.Succeed(t, json.Unmarshal([]byte(peertest.Run(t, node, args...)), &got))
	if len(got.Findings) != len(in.Record.Findings) {
		t.Fatalf("it shows %d of %d findings", len(got.Findings), len(in.Record.Findings))
	}
	for i, f := range in.Record.Findings {
		shown, place := got.Findings[i], f.At
		if place == nil {
			place = in.Record.Teeth[f.Position()].Center
		}
		if shown.Label != in.Report.Describe(f) ||
			place != nil && f.Calipers == nil && r3.Norm(r3.Sub(vec(shown.At), vec(*place))) > 0.01 ||
			place == nil && !f.Position().Valid() && shown.At[0] != in.Scan.Origin.X {
			t.Errorf("it shows %+v for %+v", shown, f)
		}
	}

	var nameOf [256]string
	for _, s := range segmentsOf(in.Record) {
		nameOf[s.label] = s.name
	}
	claimed, pixels := anatomy.Claimed(in.Record), in.Scan.Size[0]*in.Scan.Size[1]
	for _, overlay := range got.Overlays {
		for n := range len(images) * pixels {
			offset, _ := in.Anatomy.Locate(in.Scan.Slices[n/pixels].Position)
			if want := nameOf[claimed[in.Anatomy.Labels[offset+n%pixels]]]; overlay.Names[overlay.Voxels[n]] != want {
				t.Fatalf("image %d shows %q in place of %q", n/pixels, overlay.Names[overlay.Voxels[n]], want)
			}
		}
	}
}

func TestTheSegmentationOfALargeScanIsSmallAndLiesOnItsImages(t *testing.T) {
	in := analysis()
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	for _, c := range []struct {
		size    [3]int
		spacing float64
		stride  int
	}{{[3]int{800, 800, 400}, 0.2, 1}, {[3]int{1400, 1400, 500}, 0.1, 4}} {
		grid := around(in, c.size, volume.Aligned(c.size, r3.Vec{}, c.spacing).Steps)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mask := maskOn(t, in, grid)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; len(mask.Data) > 10e6 || taken > 100e6 {
			t.Errorf("at %v it has %d bytes, and took %d to make", c.size, len(mask.Data), taken)
		}
		header := must.Get(dicom.ReadHeader(bytes.NewReader(mask.Data)))
		columns, _ := header.Int(dicom.Columns)
		rows, _ := header.Int(dicom.Rows)
		frames := header.Items(dicom.PerFrameFunctionalGroupsSequence)
		if columns != c.size[0] || rows != c.size[1] || len(frames)*rows*columns/8 > mostFrameBytes*21/20 {
			t.Errorf("at %v it has %d frames of %d×%d", c.size, len(frames), columns, rows)
		}
		var planes []int
		for _, f := range frames {
			source, _ := f.Item(dicom.DerivationImageSequence).Item(dicom.SourceImageSequence).Int(dicom.ReferencedFrameNumber)
			at := evidence.Point(f.Item(dicom.PlanePositionSequence).Floats(dicom.ImagePositionPatient))
			if r3.Norm(r3.Sub(vec(at), grid.Point(0, 0, float64(source-1)))) > 1e-6 {
				t.Fatalf("a frame at %v names image %d", at, source)
			}
			planes = append(planes, source)
		}
		if stride := planes[1] - planes[0]; stride != c.stride {
			t.Errorf("at %v it lies on one image in %d", c.size, stride)
		}
	}
}
