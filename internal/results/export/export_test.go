package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

type shape struct {
	Solid             bool
	Volume, Roughness float64
	Centre            evidence.Point
	Pieces            int
}

// fits compares a shape with the voxels of a label.
func (s shape) fits(m *anatomy.Map, label uint8) bool {
	var points []r3.Vec
	for offset, l := range m.Labels {
		if l == label {
			points = append(points, m.At(offset))
		}
	}
	return math.Abs(s.Volume/(float64(len(points))*math.Pow(m.Spacing()[0], 3))-1) < 0.12 &&
		geom.Distance(geom.Mean(points), r3.Vec{X: s.Centre[0], Y: s.Centre[1], Z: s.Centre[2]}) < 0.4
}

func TestTrimeshAndNibabelReadTheAnatomyBack(t *testing.T) {
	python, dir := peertest.Python(t, "trimesh", "nibabel"), t.TempDir()
	jaws, grid := phantom.New(1, phantom.Sound), phantom.Field([3]int{130, 130, 100}, 0.7)
	a := Anatomy{Labels: jaws.Anatomy(grid), Record: jaws.Truth(grid), Status: Draft}
	a.Scan = volume.Grid{Size: [3]int{160, 160, 110}, Steps: [3]r3.Vec{{X: -0.6, Y: 0.1}, {X: 0.1, Y: 0.6}, {Z: -0.7}}}
	a.Scan.Origin = r3.Sub(grid.Point(65, 65, 50), a.Scan.Point(80, 80, 55))
	a.Record.Teeth[33] = evidence.Tooth{State: evidence.NotAssessed}
	a.Record.Findings = []evidence.Finding{{Label: evidence.Crown}}
	// Noise in a corner of the map meets every kind of cube. The record has no implant.
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 16 * 16 * 16 {
		a.Labels.Labels[grid.Offset(n%16, n/16%16, n/256)] = []uint8{anatomy.Crown, anatomy.Implant}[random.IntN(2)]
	}
	a.Labels.Labels[grid.Offset(20, 0, 0)] = 36 // a speck
	// The left canal has seen stretches of 9 and 7 mm, one of which repeats a point, and then a lone point.
	var left []evidence.CanalPoint
	for y, seen := range "yyyyyyyyyy--yyyyyyyy-y" {
		left = append(left, evidence.CanalPoint{At: evidence.Point{30, float64(y), -20}, Radius: 2, Seen: seen == 'y'})
	}
	a.Record.Canals = map[evidence.Side][]evidence.CanalPoint{evidence.Left: slices.Insert(left, 3, left[3])}

	must.Succeed(t, a.Write([]string{STL, NIfTI}, func(name string, content io.WriterTo) error {
		var file bytes.Buffer
		must.Get(content.WriteTo(&file))
		if !slices.Contains(Files(), name) || !Wrote(name, bytes.NewReader(file.Bytes())) {
			t.Errorf("%s would not be known as an export", name)
		}
		return os.WriteFile(filepath.Join(dir, path.Base(name)), file.Bytes(), 0o600)
	}))
	var got struct {
		Meshes map[string]shape
		Labels map[uint8]shape
	}
	must.Succeed(t, json.Unmarshal([]byte(peertest.Run(t, python, "-W", "ignore", "testdata/read_back.py", dir)), &got))

	for name, m := range got.Meshes {
		if !m.Solid || m.Roughness > 13 && name != "crowns" {
			t.Errorf("%s is not watertight and smooth: %+v", name, m)
		}
	}
	for _, position := range evidence.Positions() {
		m, meshed := got.Meshes[fmt.Sprint("tooth-", position)]
		l, labelled := got.Labels[uint8(position)]
		if present := a.Record.Teeth[position].State == evidence.Present; meshed != present || labelled != present ||
			present && (m.Pieces != 1 || !m.fits(a.Labels, uint8(position)) || !l.fits(a.Labels, uint8(position))) {
			t.Errorf("tooth %d has the mesh %+v and the label %+v", position, m, l)
		}
	}
	if !got.Meshes["teeth-unnumbered"].fits(a.Labels, 33) || !got.Labels[anatomy.Unnumbered].fits(a.Labels, 33) ||
		!got.Meshes["mandible"].fits(a.Labels, anatomy.Mandible) || !got.Meshes["maxilla"].fits(a.Labels, anatomy.Maxilla) {
		t.Errorf("a jaw or the tooth without a number is wrong: %+v", got)
	}
	if !got.Meshes["crowns"].Solid || got.Meshes["implants"].Solid || got.Labels[anatomy.Implant].Volume > 0 ||
		got.Meshes["canal-right"].Solid {
		t.Errorf("the exports do not claim what the record does: %+v", got)
	}
	if c := got.Meshes["canal-left"]; c.Pieces != 2 || math.Abs(c.Volume/(16*4*math.Pi)-1) > 0.01 ||
		math.Abs(c.Centre[0]-30) > 0.01 {
		t.Errorf("the left canal is %+v", c)
	}
}
