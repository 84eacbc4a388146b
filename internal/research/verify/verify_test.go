package verify

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/model"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

func TestTheBuiltInBundlePasses(t *testing.T) {
	if r, err := Run(t.Context(), modeltest.Open(t, "")); err != nil || r.Lopsided < 6 {
		t.Errorf("%+v: %v", r, err)
	}
}

// The network is the built-in one with one more layer, which turns its chance of left into that of right.
func TestTheBuiltInNetworkMirroredFails(t *testing.T) {
	const values, left = 15, 3
	manifest, graph := modeltest.Read(t, "internal/analysis/model/builtin")
	scale, shift := slices.Repeat([]float32{1}, values), make([]float32, values)
	scale[left], shift[left] = -1, 1
	graph = append(bytes.ReplaceAll(graph, []byte("attributes"), []byte("unmirrored")), modeltest.Graph(
		modeltest.Constant("scale", modeltest.Float32, scale, values),
		modeltest.Constant("shift", modeltest.Float32, shift, values),
		modeltest.Binary("scaled", "Mul", "unmirrored", "scale"), modeltest.Binary("attributes", "Add", "scaled", "shift"),
		modeltest.Output("attributes", -1, values),
	)...)
	if r, err := Run(t.Context(), modeltest.Open(t, modeltest.Write(t, manifest, graph))); !errors.Is(err, errMirrored) {
		t.Errorf("%+v: %v", r, err)
	}
}

// oracle returns a segmenter of kind NNUNet that knows the phantom's labels by heart.
func oracle() (*model.Manifest, []byte) {
	const spacing = 0.9
	size := [3]int{100, 96, 81} // the field at that spacing
	corner := field.Point(-0.5, -0.5, -0.5)
	patient, _ := lopsided()
	labels := patient.Anatomy(volume.Aligned(size, volume.Aligned(size, corner, spacing).Point(0.5, 0.5, 0.5),
		spacing)).Labels
	classes := []int{0, 1, 2, 3, 4, 9, 10}
	for _, number := range evidence.Positions() {
		classes = append(classes, int(number))
	}
	var ids []uint8
	for _, label := range classes {
		ids = append(ids, uint8(label))
	}
	manifest := &model.Manifest{
		Format: 1, Name: "oracle", Version: "1", Validation: "None.", Asserts: []evidence.Label{evidence.Missing},
		Segmenter: model.Segmenter{
			Kind: model.NNUNet, Preprocessing: 1, File: "oracle.onnx", Orientation: "LPS",
			Spacing: [3]float64{spacing, spacing, spacing},
			Window:  size, Normalisation: model.Unchanged, Interpolation: model.Linear, Classes: classes,
		},
	}
	return manifest, modeltest.Graph(
		modeltest.Input("grey", 1, 1, size[2], size[1], size[0]),
		modeltest.Output("logits", 1, len(ids), size[2], size[1], size[0]),
		modeltest.Constant("labels", modeltest.Uint8, labels, 1, 1, size[2], size[1], size[0]),
		modeltest.ToFloat("voxels", "labels"),
		modeltest.Constant("ids", modeltest.Uint8, ids, 1, len(ids), 1, 1, 1), modeltest.ToFloat("classes", "ids"),
		modeltest.Binary("chosen", "Equal", "voxels", "classes"), modeltest.ToFloat("logits", "chosen"),
	)
}

func TestASegmenterOfLabels(t *testing.T) {
	manifest, graph := oracle()
	run := func() (Result, error) {
		return Run(t.Context(), modeltest.Open(t, modeltest.Write(t, manifest, graph)))
	}
	if r, err := run(); err != nil || r.Numbered < r.Teeth-1 || r.Misnumbered+r.Mirrored > 0 {
		t.Errorf("with true labels: %+v: %v", r, err)
	}
	// Now each number is on its proper side, but on the twin's tooth, which only a lopsided mouth can show.
	manifest.Segmenter.Orientation = "RPS"
	for class, label := range manifest.Segmenter.Classes {
		if number := evidence.FDI(label); number.Valid() {
			manifest.Segmenter.Classes[class] = int(number.Twin())
		}
	}
	if r, err := run(); !errors.Is(err, errMirrored) || r.Mirrored < 4 {
		t.Errorf("with the mirror image: %+v: %v", r, err)
	}
	manifest.Asserts = nil
	for class, label := range manifest.Segmenter.Classes {
		if evidence.FDI(label).Valid() {
			manifest.Segmenter.Classes[class] = int(anatomy.Unnumbered)
		}
	}
	if r, err := run(); err != nil || r.Numbered+r.Misnumbered+r.Straight+r.Mirrored > 0 {
		t.Errorf("with no numbers: %+v: %v", r, err)
	}
}
