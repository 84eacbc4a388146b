package sr

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

type readFinding struct {
	Tracking, Code, Site, Side string
	At                         *evidence.Point
	Numbers                    map[string]float64
	Details                    map[string]string
	Lines                      map[string]evidence.Caliper
}

type readSegment struct {
	Label  string
	Volume float64
	Centre evidence.Point
	Points []evidence.Point
}

func vec(p evidence.Point) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }

// around returns a grid with the same centre as an analysis's scan.
func around(in Input, size [3]int, steps [3]r3.Vec) volume.Grid {
	middle := func(g volume.Grid) r3.Vec {
		return g.Point(float64(g.Size[0]-1)/2, float64(g.Size[1]-1)/2, float64(g.Size[2]-1)/2)
	}
	grid := volume.Grid{Size: size, Steps: steps}
	grid.Origin = r3.Sub(middle(in.Scan.Grid), middle(grid))
	return grid
}

// maskOn returns the segmentation of an analysis, had the scan been made on another grid.
func maskOn(t *testing.T, in Input, grid volume.Grid) Object {
	t.Helper()
	frames := make([]volume.Slice, grid.Size[2])
	for k := range frames {
		frames[k] = volume.Slice{SOPClassUID: dicom.EnhancedCTImageStorage, SOPInstanceUID: "2.25.7", Frame: k + 1}
	}
	set, err := newResultSet(in.Scan.Header, frames, in.Options)
	must.Succeed(t, err)
	in.Scan = &volume.Scan{Volume: &volume.Volume{Grid: grid}}
	mask, err := set.segmentation(Segmentation.objectType().series, in)
	must.Succeed(t, err)
	objects, err := encode(mask)
	must.Succeed(t, err)
	return objects[0]
}

func TestHighdicomReadsTheResultsBack(t *testing.T) {
	python := peertest.Python(t, "highdicom")
	in := everyLabel(analysis())
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	dir := save(t, build(t, in)...)

	// Another scan, turned about its axis and seen from the other end.
	sin, cos := math.Sincos(0.3)
	turned := around(in, [3]int{151, 153, 134},
		[3]r3.Vec{{X: -0.6 * cos, Y: 0.6 * sin}, {X: 0.6 * sin, Y: 0.6 * cos}, {Z: -0.6}})
	in.Options.FractionalSeg = true
	turnedDir := save(t, maskOn(t, in, turned))
	validate(t, turnedDir)

	var got struct {
		Findings []readFinding
		Masks    [][]readSegment
	}
	output := peertest.Run(t, python, "-W", "ignore", "testdata/read_back.py",
		filepath.Join(dir, "sr.dcm"), filepath.Join(dir, "seg.dcm"), filepath.Join(turnedDir, "seg.dcm"))
	must.Succeed(t, json.Unmarshal([]byte(output), &got))
	if len(got.Findings) != len(in.Record.Findings) || len(got.Masks) != 2 {
		t.Fatalf("read %d findings of %d, and %d masks", len(got.Findings), len(in.Record.Findings), len(got.Masks))
	}
	for i, want := range in.Record.Findings {
		compareFinding(t, got.Findings[i], want)
	}
	for _, mask := range got.Masks {
		compareMask(t, mask, in)
	}
}

func compareFinding(t *testing.T, got readFinding, want evidence.Finding) {
	t.Helper()
	same := strings.HasPrefix(got.Tracking, want.ID+" "+string(want.Label)) && got.Code == labelCode(want.Label).value &&
		got.Numbers["111012"] == 100*want.Confidence && (got.At == nil) == (want.At == nil)
	if want.At != nil && same {
		same = r3.Norm(r3.Sub(vec(*got.At), vec(*want.At))) < 0.001
	}
	if tooth := want.Position(); tooth != 0 {
		same = same && got.Site == toothCode(tooth).value && strings.HasSuffix(got.Tracking, fmt.Sprint("tooth ", tooth))
	} else {
		same = same && strings.EqualFold(got.Side, string(want.Laterality()))
	}
	for name, value := range want.Measurements {
		same = same && math.Abs(got.Numbers[measurementCode(name).value]-value) < 0.001
	}
	same = same && len(got.Details) == len(want.Details)
	for _, detail := range want.KnownDetails() {
		same = same && got.Details[detail.Concept.Value] == detail.Code.Value
	}
	same = same && len(got.Lines) == len(want.Calipers)
	for name, ends := range want.Calipers {
		same = same && got.Lines[measurementCode(name).value] == ends
	}
	if !same {
		t.Errorf("read %+v from %+v", got, want)
	}
}

func compareMask(t *testing.T, mask []readSegment, in Input) {
	t.Helper()
	find := func(label string) readSegment {
		i := slices.IndexFunc(mask, func(s readSegment) bool { return s.Label == label })
		if i < 0 {
			t.Fatalf("no segment is called %s", label)
		}
		return mask[i]
	}
	var shift r3.Vec
	var teeth float64
	for position, tooth := range in.Record.Teeth {
		if tooth.State != evidence.Present {
			continue
		}
		var centre r3.Vec
		var voxels float64
		for offset, label := range in.Anatomy.Labels {
			if label == uint8(position) {
				centre = r3.Add(centre, in.Anatomy.At(offset))
				voxels++
			}
		}
		got, want := find(fmt.Sprint("Tooth ", position)), voxels*math.Pow(in.Anatomy.Spacing()[0], 3)
		miss := r3.Sub(vec(got.Centre), r3.Scale(1/voxels, centre))
		shift, teeth = r3.Add(shift, miss), teeth+1
		const halfDiagonal = 0.87 // of a voxel: what resampling may move one small tooth by
		if off := r3.Norm(miss); off > halfDiagonal || math.Abs(got.Volume/want-1) > 0.15 {
			t.Errorf("tooth %d lies %.2f mm off, with %.0f mm³ for %.0f", position, off, got.Volume, want)
		}
		dense := 0
		for _, p := range got.Points {
			if offset, ok := in.Scan.Locate(vec(p)); ok && in.Scan.Voxels[offset] > 500 {
				dense++
			}
		}
		if dense < len(got.Points)*8/10 {
			t.Errorf("tooth %d: only %d of %d points lie on hard tissue of the scan", position, dense, len(got.Points))
		}
	}
	if mean := r3.Norm(shift) / teeth; !(mean < 0.2) {
		t.Errorf("the teeth are shifted by %.2f mm as a whole", mean)
	}
	if find("Left mandibular canal").Centre[0] <= find("Right mandibular canal").Centre[0] ||
		find("Maxilla").Centre[2] <= find("Mandible").Centre[2] {
		t.Error("the mask is mirrored")
	}
}
