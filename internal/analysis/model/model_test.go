package model_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/analysis/model"
	"dentinel/internal/testkit/modeltest"
	"dentinel/pipeline/evidence"
)

const (
	cells  = "internal/analysis/model/builtin"
	nnunet = "internal/analysis/nnunet/testdata/plain_78_classes"
)

func wantFault(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, model.ErrBundle) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line about %q", err, cause)
	}
}

func open(t *testing.T, folder string) error {
	t.Helper()
	bundle, err := model.Open(model.Options{Runtime: modeltest.Runtime(t), Bundle: folder})
	if err != nil {
		return err
	}
	return bundle.Close()
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestBrokenManifests(t *testing.T) {
	type m = model.Manifest
	for _, c := range []struct {
		bundle, cause string
		damage        func(*m)
	}{
		{cells, "format 2", func(m *m) { m.Format = 2 }},
		{cells, "preprocessing 9", func(m *m) { m.Segmenter.Preprocessing = 9 }},
		{cells, "validation must be stated", func(m *m) { m.Validation = "" }},
		{cells, "control characters", func(m *m) { m.Name = "a\x1b[2J" }},
		{cells, "unknown label", func(m *m) { m.Denies = []evidence.Label{"cavity"} }},
		{cells, "must name missing", func(m *m) { m.Asserts = nil }},
		{cells, `kind "other"`, func(m *m) { m.Segmenter.Kind = "other" }},
		{cells, "orientation LPS", func(m *m) { m.Segmenter.Orientation = "RAS" }},
		{cells, "three equal numbers", func(m *m) { m.Segmenter.Spacing[2] = 1.5 }},
		{cells, "stride", func(m *m) { m.Segmenter.Stride = 0 }},
		{cells, "labels", func(m *m) { m.Segmenter.Labels = nil }},
		{cells, `fine network "pulp"`, func(m *m) { m.Fine = map[model.Fine]model.FineFile{"pulp": {}} }},
		{
			cells, "canal network has preprocessing 2", func(m *m) {
				m.Fine = map[model.Fine]model.FineFile{model.Canal: {Preprocessing: 2}}
			},
		},
		{
			cells, `no checksum for "r.onnx"`, func(m *m) {
				m.Fine = map[model.Fine]model.FineFile{model.Ridge: {File: "r.onnx", Preprocessing: 1}}
			},
		},
		{nnunet, "orientation", func(m *m) { m.Segmenter.Orientation = "RLS" }},
		{nnunet, "spacing_mm", func(m *m) { m.Segmenter.Spacing[0] = 0 }},
		{nnunet, "window", func(m *m) { m.Segmenter.Window[1] = -16 }},
		{nnunet, "normalisation must", func(m *m) { m.Segmenter.Normalisation = "rgb" }},
		{nnunet, "takes grey", func(m *m) { m.Segmenter.Grey = model.GreyScale{} }},
		{nnunet, "interpolation", func(m *m) { m.Segmenter.Interpolation = "" }},
		{nnunet, "an FDI number", func(m *m) { m.Segmenter.Classes[7] = 19 }},
		{nnunet, "both jaws", func(m *m) { m.Segmenter.Classes = nil }},
		{nnunet, "all 32 teeth", func(m *m) { m.Segmenter.Classes = m.Segmenter.Classes[:42] }},
	} {
		manifest, _ := modeltest.Read(t, c.bundle)
		c.damage(manifest)
		_, err := model.Identify(modeltest.Write(t, manifest, nil))
		wantFault(t, err, c.cause)
	}
}

func TestBrokenFiles(t *testing.T) {
	manifest, graph := modeltest.Read(t, nnunet)
	folder := modeltest.Write(t, manifest, graph)
	if err := open(t, folder); err != nil {
		t.Fatal(err)
	}
	network := filepath.Join(folder, manifest.Segmenter.File)
	write(t, network, string(graph[:len(graph)-1]))
	wantFault(t, open(t, folder), "segmenter.onnx does not match its checksum")
	_, err := model.Inspect(folder)
	wantFault(t, err, "checksum")
	if err := os.Remove(network); err != nil {
		t.Fatal(err)
	}
	wantFault(t, open(t, folder), "no such file")
	write(t, filepath.Join(folder, "manifest.json"), `{"format": 1,`)
	wantFault(t, open(t, folder), "manifest.json: unexpected end")
	wantFault(t, open(t, t.TempDir()), "give the folder")
	wantFault(t, open(t, modeltest.Write(t, manifest, []byte("no network"))), "protobuf")

	manifest.Segmenter.File = "../outside.onnx"
	wantFault(t, open(t, modeltest.Write(t, manifest, graph)), "invalid argument")
}

func TestABundlesOwnFineNetworkReplacesTheBuiltInOne(t *testing.T) {
	manifest, graph := modeltest.Read(t, nnunet)
	manifest.Fine = map[model.Fine]model.FineFile{model.Ridge: {File: manifest.Segmenter.File, Preprocessing: 1}}
	wantFault(t, open(t, modeltest.Write(t, manifest, graph)), "segmenter.onnx: ")
}

func TestWrongTensorShapes(t *testing.T) {
	manifest, graph := modeltest.Read(t, nnunet)
	manifest.Segmenter.Classes = append(manifest.Segmenter.Classes, 0)
	wantFault(t, open(t, modeltest.Write(t, manifest, graph)), `"logits" has shape [1 78 16 24 20]`)
	slices.Reverse(manifest.Segmenter.Window[:])
	wantFault(t, open(t, modeltest.Write(t, manifest, graph)), `"grey" has shape [1 1 16 24 20]`)

	builtIn, builtInGraph := modeltest.Read(t, cells)
	wantFault(t, open(t, modeltest.Write(t, manifest, builtInGraph)), `"grey" has shape`)
	free := []int{1, 1, -1, -1, -1}
	wantFault(t, open(t, modeltest.Write(t, builtIn, modeltest.Graph(
		modeltest.Input("grey", free...), modeltest.Output("parts", free...), modeltest.Output("attributes", free...),
		modeltest.ToFloat("parts", "grey"), modeltest.ToFloat("attributes", "grey"),
	))), "where uint8 of shape")
}

func TestCUDAWithTheRuntimeForCPUs(t *testing.T) {
	_, err := model.Open(model.Options{Runtime: modeltest.Runtime(t), CUDA: true})
	wantFault(t, err, "onnxruntime-gpu")
}

// A process loads the runtime once, so each test of that needs a process of its own.
const childRuntime = "DENTINEL_TEST_OPEN_WITH"

func TestMain(m *testing.M) {
	runtime, isChild := os.LookupEnv(childRuntime)
	if !isChild {
		os.Exit(m.Run())
	}
	bundle, err := model.Open(model.Options{Runtime: runtime})
	if err == nil {
		err = bundle.Close()
	}
	if err != nil {
		_, _ = os.Stdout.WriteString(err.Error())
	}
}

// openInChild returns what a process has to say, whose whole environment is a home, which is its working directory too.
func openInChild(t *testing.T, runtime, home string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), self)
	child.Dir, child.Env = home, []string{childRuntime + "=" + runtime, "HOME=" + home, "TMPDIR=" + home}
	said, err := child.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return string(said)
}

func TestMissingAndUnloadableRuntime(t *testing.T) {
	home := t.TempDir()
	write(t, filepath.Join(home, "libonnxruntime.so"), "no library")
	for runtime, cause := range map[string]string{
		filepath.Join(home, "none.so"):           "none.so: cannot open",
		filepath.Join(home, "libonnxruntime.so"): "cannot load ONNX Runtime",
		"":                                       "cannot open", // for the one in the working directory must not be tried
	} {
		if said := openInChild(t, runtime, home); !strings.Contains(said, cause) || !strings.Contains(said, "make runtime") {
			t.Errorf("with the runtime %q: %q, want %q and what to do", runtime, said, cause)
		}
	}
}

func TestTelemetryIsOff(t *testing.T) {
	home := t.TempDir()
	if said := openInChild(t, modeltest.Runtime(t), home); said != "" {
		t.Fatal(said)
	}
	if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
		t.Errorf("ONNX Runtime left %v in its home (error %v)", left, err)
	}
}
