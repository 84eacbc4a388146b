// Package modeltest makes and alters bundles for tests.
package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"dentinel/internal/model"
	"dentinel/internal/peertest"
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
	check(t, err)
	t.Cleanup(func() { check(t, bundle.Close()) })
	return bundle
}

// Read returns the manifest and the network of the bundle in a folder of the repository.
func Read(t testing.TB, folder string) (*model.Manifest, []byte) {
	t.Helper()
	folder = filepath.Join(peertest.Root(t), folder)
	manifest, err := model.ReadManifest(folder)
	check(t, err)
	graph, err := os.ReadFile(filepath.Join(folder, manifest.Segmenter.File))
	check(t, err)
	return manifest, graph
}

// Write writes a bundle with true checksums, and returns its folder.
func Write(t testing.TB, manifest *model.Manifest, graph []byte) string {
	t.Helper()
	folder, pinned := t.TempDir(), *manifest
	pinned.SHA256 = map[string]string{manifest.Segmenter.File: fmt.Sprintf("%x", sha256.Sum256(graph))}
	text, err := json.Marshal(pinned)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(folder, "manifest.json"), text, 0o600))
	check(t, os.WriteFile(filepath.Join(folder, manifest.Segmenter.File), graph, 0o600))
	return folder
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
