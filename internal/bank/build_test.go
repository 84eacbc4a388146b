package bank

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/dicom"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// ball is a small scan whose bright ball grows with the seed.
func ball(seed int) *volume.Volume {
	v := &volume.Volume{Grid: volume.Aligned([3]int{24, 20, 16}, r3.Vec{}, 1)}
	for o := range v.Len() {
		v.Voxels = append(v.Voxels,
			int16(1000/(1+math.Exp(r3.Norm(r3.Sub(v.At(o), r3.Vec{X: 8, Y: 9, Z: 7}))-float64(2*seed)))))
	}
	return v
}

func mustPrepare(t *testing.T, v *volume.Volume) []float32 {
	t.Helper()
	grey, err := prepare(t.Context(), v, [3]int{12, 12, 12}, [2]float32{-1, 2})
	if err != nil {
		t.Fatal(err)
	}
	return grey
}

func TestPreparingHeedsThePatientAndNotTheScanner(t *testing.T) {
	want := mustPrepare(t, ball(2))
	if slices.Min(want) != -1 || slices.Max(want) < 1.9 || slices.Max(want) > 2 {
		t.Errorf("the values run from %v to %v", slices.Min(want), slices.Max(want))
	}
	reversed, rescaled, spiked := ball(2), ball(2), ball(2)
	slices.Reverse(reversed.Voxels)
	reversed.Grid = volume.Aligned(reversed.Size, reversed.At(reversed.Len()-1), -1)
	for o := range rescaled.Voxels {
		rescaled.Voxels[o] = 3*rescaled.Voxels[o] - 1000
	}
	spiked.Voxels[spiked.Offset(8, 9, 7)] = 30000
	for name, v := range map[string]*volume.Volume{
		"stored backwards": reversed, "another grey scale": rescaled, "a speck of metal": spiked,
	} {
		worst := 0.0
		for i, value := range mustPrepare(t, v) {
			worst = max(worst, math.Abs(float64(value-want[i])))
		}
		if worst > 0.3 {
			t.Errorf("%s changes a value by %v", name, worst)
		}
	}
}

// tinyEncoder has the features (grey + offset)², for three offsets.
func tinyEncoder(t *testing.T) *Encoder {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tiny.onnx")
	graph := modeltest.Graph(
		modeltest.Input("image", 1, 1, 8, 10, 12),
		modeltest.Constant("offsets", modeltest.Float32, []float32{0, -0.5, -1}, 1, 3, 1, 1, 1),
		modeltest.Binary("moved", "Add", "image", "offsets"), modeltest.Binary("squared", "Mul", "moved", "moved"),
		modeltest.Output("squared", 1, 3, 8, 10, 12),
	)
	if err := os.WriteFile(path, graph, 0o600); err != nil {
		t.Fatal(err)
	}
	encoder, err := SiteEncoder(path, model.Options{Runtime: modeltest.Runtime(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = encoder.Close() })
	return encoder
}

// build makes a bank of balls, each named by its seed, and returns why cases were left out.
func build(t *testing.T, out string, cases ...Case) (leftOut string, err error) {
	t.Helper()
	scans := t.TempDir()
	for _, name := range []string{"001", "002.zip", "3.nii.gz", "4", "5", "5.zip", "6"} {
		if err := os.WriteFile(filepath.Join(scans, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, err = Builder{
		Encoder: tinyEncoder(t),
		Analyse: func(_ context.Context, path string) (*volume.Scan, evidence.Record, error) {
			seed := int(caseKey(filepath.Base(path))[0] - '0')
			if seed == 4 {
				return nil, evidence.Record{}, fmt.Errorf("%w: no jaws", ErrScan)
			}
			scan := &volume.Scan{Volume: ball(seed)}
			if seed != 3 {
				scan.Header, _ = volume.SliceImage(scan.Volume, 0, volume.SeriesOptions{
					PatientID: fmt.Sprint("P", seed), PatientName: "Doe^Jo",
				})
				scan.Header.Set(dicom.IssuerOfPatientID, "Clinic")
			}
			return scan, scanWith(), nil
		},
		Done: func(c Case, err error) {
			if err != nil {
				leftOut += fmt.Sprintf("%s %v|", c.ID, err)
			}
		},
	}.Build(t.Context(), cases, scans, out)
	return leftOut, err
}

func numbered(ids ...string) (cases []Case) {
	for _, id := range ids {
		cases = append(cases, Case{ID: id, Record: Record{Complaint: "Complaint " + id}})
	}
	return cases
}

// checkRetrieval wants each ball to find its own record, through nothing but the bank's folder.
func checkRetrieval(t *testing.T, dir string) *Bank {
	t.Helper()
	b, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	for seed := 1; seed <= 3; seed++ {
		embedding, err := Embed(t.Context(), dir, modeltest.Runtime(t), ball(seed))
		if err != nil {
			t.Fatal(err)
		}
		c, err := b.Complete(Query{Embedding: &embedding, Authority: Full})
		if err != nil || c.Record()[Complaint] != fmt.Sprint("Complaint ", seed) || *c.Similarity < 0.99999 {
			t.Errorf("ball %d retrieves %+v, %v", seed, c, err)
		}
	}
	return b
}

func TestBuild(t *testing.T) {
	dir, cases := filepath.Join(t.TempDir(), "bank"), numbered("1", "2", "3", "4", "5", "6", "../7")
	cases[5].Patient.ID = "P1"
	leftOut, err := build(t, dir, cases...)
	want := "4 left out: no jaws|5 left out: 2 scans have its name|6 left out: its scan and its record have different " +
		"patient IDs|" +
		"../7 left out: 0 scans have its name|"
	if err != nil || leftOut != want {
		t.Fatalf("%s %v", leftOut, err)
	}
	if b := checkRetrieval(t, dir); b.Cases[0].Patient != (Patient{"P1", "Clinic", "Doe^Jo"}) ||
		b.Cases[2].Patient != (Patient{ID: "3"}) {
		t.Errorf("the patients are %+v", b.Cases)
	}
	if _, err := build(t, dir, cases...); !errors.Is(err, ErrTaken) {
		t.Errorf("building over a bank gives %v", err)
	}

	// What analyses scans, and makes the results that go to a PACS, has no need of the bank's text.
	if err := os.Remove(filepath.Join(dir, bankFile)); err != nil {
		t.Fatal(err)
	}
	if _, err := Embed(t.Context(), dir, modeltest.Runtime(t), ball(1)); err != nil {
		t.Error(err)
	}
	if err := os.WriteFile(filepath.Join(dir, encoderGraph), []byte("another"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Embed(t.Context(), dir, modeltest.Runtime(t), ball(1)); !errors.Is(err, ErrUnusable) {
		t.Errorf("another encoder gives %v", err)
	}
}

func TestAFailedBuildIsNoBankAndCanBeTriedAgain(t *testing.T) {
	dir := t.TempDir()
	if _, err := build(t, dir, numbered("1", "4")...); !errors.Is(err, ErrInput) {
		t.Errorf("one usable case gives %v", err)
	}
	if _, err := Open(dir); !errors.Is(err, ErrUnusable) {
		t.Errorf("what is left opens with %v", err)
	}
	if _, err := build(t, dir, numbered("1", "2")...); err != nil {
		t.Error(err)
	}
}

// Sites keep their banks, so every later version must embed a scan as the one that wrote this folder did.
func TestABankOfFormat1StillWorks(t *testing.T) { checkRetrieval(t, "testdata/format-1") }

func TestNothingThatMakesOrSendsResultsImportsTheBank(t *testing.T) {
	imports := peertest.Run(t, "go", "list", "-f",
		`{{range .Deps}}{{if eq . "dentinel/internal/bank"}}{{$.ImportPath}} {{end}}{{end}}`,
		"dentinel/sr/...", "dentinel/pipeline/...", "dentinel/dimse", "dentinel/internal/results/picture",
		"dentinel/internal/dicom/stow")
	imports += peertest.Run(t, "go", "list", "-f",
		`{{range .Imports}}{{if eq . "dentinel/internal/bank"}}{{$.ImportPath}} {{end}}{{end}}`,
		"dentinel/internal/node/delivery", "dentinel/internal/node/jobs", "dentinel/internal/dicom/query")
	if importers := strings.Fields(imports); len(importers) > 0 {
		t.Errorf("%v can read a bank's text", importers)
	}
}
