// Package modeltest makes and alters bundles for tests.
package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"dentinel/internal/analysis/model"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/pipeline/evidence"
)

// Runtime returns the path of ONNX Runtime's library.
func Runtime(t testing.TB) string {
	t.Helper()
	path := filepath.Join(peertest.Root(t), "lib", "libonnxruntime.so")
	if _, err := os.Stat(path); err != nil {
		peertest.Missing(t, path, "ONNX Runtime (make runtime)")
	}
	return path
}

// Open opens a bundle until the test ends.
func Open(t testing.TB, folder string) *model.Bundle {
	t.Helper()
	bundle, err := model.Open(model.Options{Runtime: Runtime(t), Bundle: folder})
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, bundle.Close()) })
	return bundle
}

// Read returns the manifest and the segmenter of the bundle in a folder of the repository, without any fine networks.
func Read(t testing.TB, folder string) (*model.Manifest, []byte) {
	t.Helper()
	folder = filepath.Join(peertest.Root(t), folder)
	manifest, err := model.ReadManifest(folder)
	must.Succeed(t, err)
	graph, err := os.ReadFile(filepath.Join(folder, manifest.Segmenter.File))
	must.Succeed(t, err)
	manifest.Fine = nil
	return manifest, graph
}

// Write writes a bundle with true checksums, and returns its folder.
func Write(t testing.TB, manifest *model.Manifest, graph []byte) string {
	t.Helper()
	return write(t, *manifest, map[string][]byte{manifest.Segmenter.File: graph})
}

// WithToothBranch writes the built-in bundle with a branch that decides caries, and gives every tooth the same logits.
func WithToothBranch(t testing.TB, logits []float32, change func(*model.Manifest)) string {
	t.Helper()
	manifest, graph := Read(t, "internal/analysis/model/builtin")
	size := [3]int{8, 8, 8}
	manifest.Branches = &model.Branches{
		Views: model.Views{
			Preprocessing: model.ViewsVersion, EncoderSHA256: manifest.EncoderSHA256(), Tooth: size, Global: size,
			Relation: size,
		},
		Thresholds: map[evidence.Label]float64{evidence.Caries: 0.5},
	}
	change(manifest)
	branch := Graph(
		Input("position", 1), Output("logits", 1, len(logits)),
		Constant("zero", Float32, []float32{0}, 1), Constant("fixed", Float32, logits, 1, len(logits)),
		Binary("nothing", "Mul", "position", "zero"), Binary("logits", "Add", "fixed", "nothing"),
	)
	return write(t, *manifest, map[string][]byte{manifest.Segmenter.File: graph, "tooth.onnx": branch})
}

func write(t testing.TB, manifest model.Manifest, files map[string][]byte) string {
	t.Helper()
	folder := t.TempDir()
	manifest.SHA256 = map[string]string{}
	for name, data := range files {
		manifest.SHA256[name] = fmt.Sprintf("%x", sha256.Sum256(data))
		must.Succeed(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	text, err := json.Marshal(manifest)
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(filepath.Join(folder, "manifest.json"), text, 0o600))
	return folder
}
