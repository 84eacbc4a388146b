package model_test

import (
	"math"
	"slices"
	"testing"

	"dentinel/internal/analysis/model"
	"dentinel/internal/testkit/modeltest"
	"dentinel/pipeline/evidence"
)

func TestBrokenBranches(t *testing.T) {
	type m = model.Manifest
	listing := func(labels ...evidence.Label) func(*m) {
		return func(m *m) { m.Branches.Labels = map[string][]evidence.Label{"tooth": labels} }
	}
	for cause, damage := range map[string]func(*m){
		"behind another tooth network": func(m *m) { m.Branches.Views.TeethSHA256 = "0" },
		"behind another encoder":       func(m *m) { m.Branches.Views.EncoderSHA256 = "0" },
		"have preprocessing 0":         func(m *m) { m.Branches.Views.Preprocessing = 0 },
		"each side of a view":          func(m *m) { m.Branches.Views.Global[0] = 4096 },
		"unknown label":                func(m *m) { m.Branches.Thresholds["cavity"] = 0.5 },
		"between 0 and 1":              func(m *m) { m.Branches.Thresholds[evidence.Caries] = 0 },
		"may decide missing":           func(m *m) { m.Branches.Thresholds[evidence.Missing] = 0.5 },
		"out of denies":                func(m *m) { m.Denies = append(m.Denies, evidence.Caries) },
		`for "global.onnx"`:            func(m *m) { m.Branches.Thresholds[evidence.Periodontitis] = 0.5 },
		`checksum for "lost.onnx"`:     func(m *m) { m.Segmenter.Encoder = "lost.onnx" },
		"a later dentinel":             listing(evidence.Caries, "cavity"),
		"to the global branch":         listing(evidence.Caries, evidence.Periodontitis),
		"lists caries twice":           listing(evidence.Caries, evidence.Caries),
		"not among its branch's":       listing(evidence.Crown),
	} {
		_, err := model.Identify(modeltest.WithToothBranch(t, make([]float32, 11), damage))
		wantFault(t, err, cause)
	}
	wantFault(t, open(t, modeltest.WithToothBranch(t, make([]float32, 12), func(*m) {})), `"logits" has shape [1 12]`)
	wantFault(t, open(t, modeltest.WithToothBranch(t, make([]float32, 11), listing(evidence.Caries))), "shape [1 11]")
}

func TestABranchThatGivesNoNumber(t *testing.T) {
	bundle := modeltest.Open(t,
		modeltest.WithToothBranch(t, slices.Repeat([]float32{float32(math.NaN())}, 11), func(*model.Manifest) {}))
	_, err := bundle.RunBranch(evidence.ToothKind, nil, nil, 0)
	wantFault(t, err, "gave no number")
}

func TestEncoders(t *testing.T) {
	graph, err := model.EncoderGraph("")
	if err != nil {
		t.Fatal(err)
	}
	encoder, err := model.OpenEncoder(graph, model.Options{Runtime: modeltest.Runtime(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = encoder.Close() }()
	maps, err := encoder.Encode(make([]float32, 48*32*16), [3]int{48, 32, 16})
	if err != nil || len(maps) != 1 || maps[0].Size != [3]int{3, 2, 1} || len(maps[0].Mean()) != maps[0].Channels ||
		encoder.Size() != [3]int{} {
		t.Errorf("got %v, %v", maps, err)
	}
	manifest, graph := modeltest.Read(t, nnunet)
	_, err = model.EncoderGraph(modeltest.Write(t, manifest, graph))
	wantFault(t, err, "no encoder")
}
