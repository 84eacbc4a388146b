package analyze

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/internal/research/phantom"
	"dentinel/internal/results/llm"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

var (
	jaws = sync.OnceValue(func() *volume.Volume {
		return phantom.New(1, phantom.Sound).Scan(phantom.Field([3]int{112, 112, 88}, 0.8))
	})
	void = &volume.Volume{Grid: volume.Aligned([3]int{32, 32, 32}, r3.Vec{}, 1), Voxels: make([]int16, 32*32*32)}
)

// withModel returns settings under which the model opens.
func withModel(t *testing.T) Request {
	t.Helper()
	runtime := filepath.Join(peertest.Root(t), "lib", "libonnxruntime.so")
	if _, err := os.Stat(runtime); err != nil {
		peertest.Missing(t, "ONNX Runtime", "make runtime")
	}
	return Request{Runtime: runtime}
}

// writeScan writes a series into a folder. An edit that returns nil drops the slice.
func writeScan(
	t *testing.T, dir string, v *volume.Volume, edit func(k int, image *dicom.Dataset) *dicom.Dataset,
) (sources []volume.Source) {
	t.Helper()
	must.Succeed(t, os.MkdirAll(dir, 0o750))
	for k := range v.Size[2] {
		image, syntax := volume.SliceImage(v, k, volume.SeriesOptions{Seed: dir, PatientName: "Test^Zoë", PatientID: "T1"})
		if image = edit(k, image); image != nil {
			sources = append(sources, volume.Source{Path: fmt.Sprintf("%04d.dcm", k)})
			must.Succeed(t, dicom.WriteFile(filepath.Join(dir, sources[len(sources)-1].Path), image, syntax))
		}
	}
	return sources
}

func setting(tag dicom.Tag, value string) func(int, *dicom.Dataset) *dicom.Dataset {
	return func(_ int, image *dicom.Dataset) *dicom.Dataset { return image.Set(tag, value) }
}

func withGap(k int, image *dicom.Dataset) *dicom.Dataset {
	if k == 20 {
		return nil
	}
	return image
}

func runJob(t *testing.T, dir string, request Request) Outcome {
	t.Helper()
	request.Seed, request.Revision, request.Time = "key", 1, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	must.Succeed(t, WriteRequest(dir, request))
	must.Succeed(t, RunJob(t.Context(), dir))
	outcome, err := ReadOutcome(dir)
	must.Succeed(t, err)
	return outcome
}

func contents(t *testing.T, elem ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	must.Succeed(t, err)
	return data
}

func caveats(t *testing.T, dir string) []evidence.Caveat {
	t.Helper()
	var record evidence.Record
	must.Succeed(t, json.Unmarshal(contents(t, dir, EvidenceFile), &record))
	return record.Caveats
}

func TestAJobGivesTheSameBytesWhenTriedAgain(t *testing.T) {
	dir, request := t.TempDir(), withModel(t)
	request.Instances = writeScan(t, dir, jaws(), setting(dicom.ImagePositionPatient, `0\0\0`))
	request.SliceDirection, request.PossiblyIncomplete = "feet_to_head", true
	outcome := runJob(t, dir, request)
	if outcome.State != Analysed || len(outcome.Objects) != 5 {
		t.Fatalf("got %+v", outcome)
	}
	if got := caveats(t, dir); !slices.Contains(got, evidence.PossiblyIncomplete) ||
		!slices.Contains(got, evidence.DirectionFromSettings) {
		t.Errorf("the caveats are %v", got)
	}
	first := map[Object][]byte{}
	for _, object := range outcome.Objects {
		first[object] = contents(t, dir, object.File)
		file, err := dicom.Read(bytes.NewReader(first[object]))
		if must.Succeed(t, err); file.String(dicom.SOPInstanceUID) != object.SOPInstanceUID ||
			file.String(dicom.PatientName) != "Test^Zoë" {
			t.Errorf("%s is not the object that the outcome lists", object.File)
		}
	}
	for _, object := range runJob(t, dir, request).Objects {
		if !bytes.Equal(contents(t, dir, object.File), first[object]) {
			t.Errorf("%s differs", object.File)
		}
	}
}

func TestOptionalResultsNeverHoldUpAReport(t *testing.T) {
	// The language model repeats each section, but invents a tooth in the mandible.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var chat struct{ Messages []struct{ Content string } }
		body, _ := io.ReadAll(r.Body)
		if err := json.Unmarshal(body, &chat); err != nil || bytes.Contains(body, []byte("Zoë")) ||
			r.Header.Get("Authorization") != "Bearer s3cret" {
			t.Errorf("the language model gets %s", body)
			return
		}
		title, text, _ := strings.Cut(chat.Messages[len(chat.Messages)-1].Content, ":\n")
		if title == report.Mandible {
			text += "Tooth 36 is haunted."
		}
		_ = json.NewEncoder(w).Encode(map[string]any{
			"choices": []any{map[string]any{"finish_reason": "stop", "message": map[string]string{"content": text}}},
		})
	}))
	defer server.Close()
	dir, request := t.TempDir(), withModel(t)
	request.Instances = writeScan(t, dir, jaws(), setting(dicom.PatientSex, "F"))
	t.Setenv(llm.KeyVariable, "s3cret")
	request.Rewriter, request.Bank = llm.Config{URL: server.URL}, filepath.Join(dir, "no bank")
	outcome := runJob(t, dir, request)
	if said := strings.Join(outcome.LeftOut, "; "); outcome.State != Analysed || len(outcome.LeftOut) != 2 ||
		!strings.Contains(said, "Mandible (rejected") || !strings.Contains(said, "embedding") {
		t.Fatalf("got %+v", outcome)
	}
	var stages []string
	for _, stage := range outcome.Stages {
		stages = append(stages, stage.Name)
	}
	if got := strings.Join(stages, " "); got != "read model inference rewrite results embedding" {
		t.Errorf("the stages are %s", got)
	}
	entries, err := os.ReadDir(dir)
	must.Succeed(t, err)
	for _, entry := range entries {
		data := contents(t, dir, entry.Name())
		if bytes.Contains(data, []byte("s3cret")) ||
			bytes.Contains(data, []byte("haunted")) != (entry.Name() == RewriteFile) {
			t.Errorf("%s holds the key, or is wrong about the rejected words", entry.Name())
		}
	}
	if sr := contents(t, dir, "dentinel-sr.dcm"); !bytes.Contains(sr, []byte("Maxilla: accepted")) ||
		!bytes.Contains(sr, []byte("Mandible: rejected")) {
		t.Error("the SR lacks the verdicts")
	}
}

func TestJobsWithoutResults(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(int, *dicom.Dataset) *dicom.Dataset
		state State
		says  string
	}{
		"a gap":            {withGap, Refused, "gap"},
		"scouts":           {setting(dicom.ImageType, "LOCALIZER"), Skipped, "scout"},
		"no jaws, claimed": {setting(dicom.BodyPartExamined, "JAW"), Refused, "jaws"},
		"no jaws":          {setting(dicom.BodyPartExamined, ""), Skipped, "jaws"},
		"a chest with a gap": {func(k int, image *dicom.Dataset) *dicom.Dataset {
			return withGap(k, image.Set(dicom.BodyPartExamined, "CHEST"))
		}, Skipped, "gap"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, request := t.TempDir(), withModel(t)
			request.Instances = writeScan(t, dir, void, c.edit)
			outcome := runJob(t, dir, request)
			if outcome.State != c.state || !strings.Contains(outcome.Reason, c.says) ||
				(len(outcome.Objects) == 1) != (c.state == Refused) {
				t.Fatalf("got %+v", outcome)
			}
			if c.state == Refused && !bytes.Contains(contents(t, dir, outcome.Objects[0].File), []byte(c.says)) {
				t.Error("the report does not give the reason")
			}
		})
	}
}

func TestAFaultOutsideTheScanGivesNoOutcome(t *testing.T) {
	dir := t.TempDir()
	sources := writeScan(t, dir, void, setting(dicom.PatientSex, "F"))
	for name, request := range map[string]Request{
		"no model":     {Instances: sources, Bundle: filepath.Join(dir, "absent")},
		"no instance":  {Instances: []volume.Source{{Path: "absent"}}},
		"bad charset":  {Instances: sources, Charset: "Klingon"},
		"bad label":    {Instances: sources, Assert: []evidence.Label{"decay"}},
		"bad provider": {Instances: sources, Provider: "gpu"},
	} {
		must.Succeed(t, WriteRequest(dir, request))
		if err := RunJob(t.Context(), dir); err == nil {
			t.Errorf("%s: no error", name)
		} else if _, err := ReadOutcome(dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: an outcome (%v)", name, err)
		}
	}
	must.Succeed(t, os.WriteFile(filepath.Join(dir, RequestFile), []byte(`{"version": 2}`), 0o600))
	if err := RunJob(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}

	outcome, err := NotAnalysed(t.Context(), dir, Request{Instances: sources, Seed: "key"}, "the analysis crashed")
	if must.Succeed(t, err); outcome.State != Failed || len(outcome.Objects) != 1 ||
		!bytes.Contains(contents(t, dir, outcome.Objects[0].File), []byte("crashed")) {
		t.Errorf("got %+v", outcome)
	}
}

func runPath(t *testing.T, input, out string, settings Request) (states map[string]State, err error) {
	t.Helper()
	states = map[string]State{}
	return states, Path(t.Context(), input, out, Options{
		Settings: settings, Progress: func(string, int) {}, Done: func(r Result) { states[r.Name] = r.State },
	})
}

func TestEachScanOfAStudyGetsAFolder(t *testing.T) {
	input, out, settings := t.TempDir(), t.TempDir(), withModel(t)
	writeScan(t, filepath.Join(input, "a"), jaws(), setting(dicom.SeriesNumber, "1"))
	writeScan(t, filepath.Join(input, "b"), void, withGap)
	writeScan(t, filepath.Join(input, "c"), void, setting(dicom.ImageType, "LOCALIZER"))
	states, err := runPath(t, input, out, settings)
	if _, refused := errors.AsType[RefusedError](err); !refused ||
		!strings.Contains(err.Error(), "series-1-2: the scan is incomplete") {
		t.Errorf("got %v", err)
	}
	if got := fmt.Sprint(states); got != "map[series-1:analysed series-1-2:refused series-1-3:skipped]" {
		t.Errorf("got %s", got)
	}
	if entries, _ := os.ReadDir(out); len(entries) != 1 || len(contents(t, out, "series-1", ReportFile)) == 0 ||
		caveats(t, filepath.Join(out, "series-1")) != nil {
		t.Errorf("the output is %v", entries)
	}

	// With one scan left, its results go into the folder itself. Our own results beside it are skipped, and a damaged
	// slice casts doubt.
	must.Succeed(t, os.RemoveAll(filepath.Join(input, "b")))
	must.Succeed(t, os.Rename(filepath.Join(out, "series-1"), filepath.Join(input, "results")))
	must.Succeed(t, os.Truncate(filepath.Join(input, "a", "0087.dcm"), 401))
	_, err = runPath(t, input, out, settings)
	if must.Succeed(t, err); !slices.Contains(caveats(t, out), evidence.PossiblyIncomplete) {
		t.Error("the report does not say that the scan may be incomplete")
	}

	must.Succeed(t, os.Truncate(filepath.Join(input, "a", "0050.dcm"), 9000))
	_, err = runPath(t, input, out, settings)
	if entries, _ := os.ReadDir(out); err == nil || !strings.Contains(err.Error(), "a/0050.dcm") || len(entries) > 0 {
		t.Errorf("got %v, and the earlier results are %v", err, entries)
	}
}

func TestBadInputGetsOneLine(t *testing.T) {
	dir := t.TempDir()
	writeScan(t, dir, void, withGap)
	whole := contents(t, dir, "0000.dcm")
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "cut"), whole[:len(whole)-2], 0o600))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "letter"), []byte("Dear colleague"), 0o600))
	for input, says := range map[string]string{
		filepath.Join(dir, "cut"): "truncated", filepath.Join(dir, "letter"): "not a DICOM", t.TempDir(): "empty",
	} {
		_, err := runPath(t, input, t.TempDir(), Request{})
		if _, refused := errors.AsType[RefusedError](err); !refused || !strings.Contains(err.Error(), says) ||
			!strings.Contains(err.Error(), "; ") {
			t.Errorf("got %v, want %q and what to do", err, says)
		}
	}
}

func TestASeriesUIDForEachSliceGivesOneRefusal(t *testing.T) {
	dir := t.TempDir()
	writeScan(t, dir, void, func(k int, image *dicom.Dataset) *dicom.Dataset {
		return image.Set(dicom.SeriesInstanceUID, fmt.Sprint("1.2.", k))
	})
	states, err := runPath(t, dir, t.TempDir(), Request{})
	if len(states) != 1 || err == nil || !strings.Contains(err.Error(), "one series UID on all of them; 31 more") {
		t.Errorf("got %v and %v", states, err)
	}
}
