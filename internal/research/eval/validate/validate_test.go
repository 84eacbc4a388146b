package validate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"dentinel/internal/dicom"
	"dentinel/internal/research/dataset/cases"
	"dentinel/internal/results/llm"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// recordOf reads findings such as "crown 36", in a mouth that is wholly in view.
func recordOf(findings ...string) evidence.Record {
	r := evidence.Record{Schema: evidence.Schema, Teeth: map[evidence.FDI]evidence.Tooth{}}
	for _, position := range evidence.Positions() {
		r.Teeth[position] = evidence.Tooth{State: evidence.Present}
	}
	for i, text := range findings {
		f := evidence.Finding{ID: fmt.Sprint("f", i+1)}
		_, _ = fmt.Sscan(text, &f.Label, &f.Tooth)
		if r.Findings = append(r.Findings, f); f.Label == evidence.Missing {
			r.Teeth[f.Tooth] = evidence.Tooth{State: evidence.Absent}
		}
	}
	return evidence.Project(r)
}

// site writes cases, each with a blank scan whose patient ID is the case's name, and with the given files.
func site(t *testing.T, files map[string]string) []cases.Case {
	t.Helper()
	root := t.TempDir()
	blank := &volume.Volume{Grid: volume.Aligned([3]int{32, 32, 16}, r3.Vec{}, 1), Voxels: make([]int16, 32*32*16)}
	for path, text := range files {
		name, _, _ := strings.Cut(path, "/")
		must.Succeed(t, volume.WriteSeries(filepath.Join(root, name, "dicom"), blank,
			volume.SeriesOptions{Seed: name, PatientID: name}))
		must.Succeed(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o750))
		must.Succeed(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o600))
	}
	found, err := cases.Find(root)
	must.Succeed(t, err)
	return found
}

// standIn is a model that knows a record for some patients, and refuses the rest.
func standIn(name string, records map[string]evidence.Record) Model {
	return Model{name, func(_ context.Context, scan *volume.Scan) (evidence.Record, error) {
		if record, ok := records[scan.Header.String(dicom.PatientID)]; ok {
			return record, nil
		}
		return evidence.Record{}, fmt.Errorf("%w: no jaws", ErrRefused)
	}}
}

func run(t *testing.T, study Study, files map[string]string) (*Result, string) {
	t.Helper()
	study.Judge, study.Done = Parser{}, func(string, error) {}
	result, err := study.Run(t.Context(), site(t, files))
	must.Succeed(t, err)
	var text strings.Builder
	must.Succeed(t, result.Print(&text))
	_, err = json.Marshal(result)
	must.Succeed(t, err)
	return result, text.String()
}

func TestSetF1IsTakenBeforeProjectionAndWithinTheMask(t *testing.T) {
	predicted := recordOf(
		"missing 36", "crown 45", // right
		"endodontic_treatment 36", // wrong, though the projection removes it
		"restoration 47",          // wrong: the tooth is in view, and nobody mentions it
		"sinus_pathology_present", // wrong: denied
		"periodontitis_present",   // not mentioned, so outside the mask
		"caries 44",               // disputed, so outside the mask
	)
	result, _ := run(t, Study{Models: []Model{standIn("m", map[string]evidence.Record{"a": predicted})}},
		map[string]string{
			"a/reports_en/1.txt": "Tooth 36 is missing. Prosthetic crown on tooth 45. Caries of tooth 44. " +
				"No maxillary sinus pathology.",
			"a/reports_en/2.txt": "Tooth 48 is impacted. No caries of tooth 44.",
		})
	row := result.Systems[0]
	near(t, "precision", row.Set.Precision, 2.0/5)
	near(t, "recall", row.Set.Recall, 2.0/3)
	if got := fmt.Sprint(row.Classes); got !=
		"map[crown:{1 0 0} endodontic_treatment:{0 1 0} impacted_or_disodontiasis:{0 0 1} "+
			"missing:{1 0 0} restoration:{0 1 0} sinus_pathology_present:{0 1 0}]" {
		t.Errorf("the classes are %s", got)
	}
	if before, after := result.Pathway[3], result.Pathway[4]; before.Logical.F1 >= after.Logical.F1 {
		t.Errorf("%s scores %v, and %s %v", before.Name, before.Logical.F1, after.Name, after.Logical.F1)
	}
}

func TestTwoModelsOnWrittenAndSignedCases(t *testing.T) {
	signed := recordOf("missing 46", "implant 46")
	signed.Teeth[18] = evidence.Tooth{State: evidence.NotAssessed, Reason: "outside the field of view"}
	signedJSON, err := json.Marshal(signed)
	must.Succeed(t, err)
	result, text := run(t, Study{Models: []Model{
		standIn("new", map[string]evidence.Record{
			"a": recordOf("missing 36"), "b": recordOf("missing 46", "implant 46", "crown 18"),
		}),
		standIn("old", map[string]evidence.Record{"a": recordOf("missing 46")}),
	}}, map[string]string{
		"a/1.txt": "Tooth 36 is missing.", "a/2.txt": "Teeth 36 and 37 are missing.",
		"b/signed.json": string(signedJSON), "b/reports_en/signed.txt": "Tooth 11 is missing.",
		"c/notes.md": "no report", "d/1.txt": "Lorem ipsum dolor.",
	})
	if !slices.Equal(result.Cases, []string{"a", "b"}) || len(result.Systems) != 4 || len(result.Differences) != 5 {
		t.Fatal(text)
	}
	row := result.Systems[0]
	near(t, "set-F1", row.Set.F1, 2*0.75/1.75)
	near(t, "logical recall against the first report", row.Logical.Recall, 1)
	near(t, "logical recall over all references", row.AllReferences.Recall, (0.75+1)/2)
	near(t, "the aggregate", row.Aggregate, 0.8*row.Logical.F1+0.1*row.BLEU4+0.1*row.METEOR)
	near(t, "the difference", result.Differences[0].Set.Difference, row.Set.F1)
	near(t, "the constant report, which is never the case's own", result.Systems[3].Set.F1, 0)
	near(t, "the reference against itself", result.Pathway[0].Logical.F1, 1)
	if row.Positions != (Counts{Right: 32, False: 1}) || result.Systems[2].Set.F1 == 0 ||
		result.Systems[2].Logical.F1 == 0 {
		t.Errorf("the positions are %+v, and the constant record has %+v", row.Positions, result.Systems[2])
	}
	for _, want := range []string{
		`"b": old: refused: no jaws`, `"c": left out: it has no report`, `"d": left out: nothing in its reports`,
		"0 of the tooth findings of old match as they are, and 1 in a mirror", "Signed records: 1", "new − old",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if strings.Count(text, "SWAPPED") != 1 {
		t.Error(text)
	}
}

func TestThePathwayUsesOnlyRewritesThatPassTheGuard(t *testing.T) {
	rewrite := func(context.Context, evidence.Record) report.Rewriting {
		return report.Rewriting{Sections: []report.Attempt{
			{
				Title: report.Mandible, Verdict: report.Accepted,
				Rewrite: "Tooth 36 is absent. Teeth 31-35, 37, 38 and 41-48 are present.",
			},
			{Title: report.Maxilla, Verdict: report.Rejected, Rewrite: "Tooth 11 is absent."},
		}}
	}
	result, text := run(t, Study{
		Rewrite: rewrite, Models: []Model{standIn("m", map[string]evidence.Record{"a": recordOf("missing 36")})},
	},
		map[string]string{"a/1.txt": "Tooth 36 is absent."})
	if len(result.Pathway) != 8 || result.Pathway[7].BLEU4 <= result.Pathway[6].BLEU4 ||
		result.Pathway[7].Logical.F1 != 1 || !strings.Contains(text, "Of 6 sections") {
		t.Error(text)
	}
}

func TestAFaultStopsTheStudy(t *testing.T) {
	fault := errors.New("out of memory")
	study := Study{
		Done: func(string, error) {}, Models: []Model{
			{"m", func(context.Context, *volume.Scan) (evidence.Record, error) { return evidence.Record{}, fault }},
		},
	}
	for text, want := range map[string]error{"Tooth 36 is missing.": fault, "": ErrNoCases} {
		if _, err := study.Run(t.Context(), site(t, map[string]string{"a/1.txt": text})); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestTheParserAsJudge(t *testing.T) {
	for _, c := range []struct {
		premise, hypothesis string
		want                float64
	}{
		{"Absence of teeth 3.6 and 3.7.", "Teeth 35-38 are missing. Teeth 41-48 are present.", 0.5},
		{"Maxillary sinus pathology on the left.", "Maxillary sinus pathology.", 1},
		{"Maxillary sinus pathology.", "Maxillary sinus pathology on the left.", 0},
		{"No caries.", "No caries of tooth 36.", 1},
		{"No caries of tooth 36.", "No caries.", 0},
		{"No caries.", "Caries of tooth 36.", 0},
		{"No caries.", "", 0},
	} {
		got, _ := Parser{}.Entailed(t.Context(), read(c.premise), read(c.hypothesis))
		near(t, c.hypothesis+" given "+c.premise, got, c.want)
	}
}

func TestALanguageModelAsJudge(t *testing.T) {
	script := map[string]string{
		"ours": "Propositions:\n1. Tooth 3.6 is missing.\n2. Tooth 48 is buried.\n- Tooth 11 has caries.\n\nTooth 36 is " +
			"missing\nSinuses are clear.",
		"theirs": "tooth 36 is missing\ntooth 48 is impacted",
		// The hypotheses.
		"tooth 48 is buried": "**Yes**", "tooth 48 is impacted": "yes.", "tooth 11 has caries": "No, it does not.",
		"sinuses are clear": "Nothing is sure.",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Content string } }
		_ = json.NewDecoder(r.Body).Decode(&request)
		user := request.Messages[1].Content
		question := user[strings.LastIndex(user, "\n")+1:]
		answer, ok := script[question]
		if delete(script, question); !ok {
			t.Errorf("%q was asked twice, or without need", question)
		}
		_, _ = fmt.Fprintf(w, `{"choices": [{"finish_reason": "stop", "message": {"content": %q}}]}`, answer)
	}))
	defer server.Close()
	client, err := llm.New(llm.Config{URL: server.URL})
	must.Succeed(t, err)
	judge := NewLanguageModel(client)
	for range 2 {
		if got, err := agree(t.Context(), judge, Written{Text: "ours"}, Written{Text: "theirs"}); err != nil ||
			got != (Agreement{0.5, 1}) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	if !strings.Contains(judge.String(), "6 questions; 0 lists were cut off, and 1 unclear") {
		t.Error(judge)
	}
	server.Close()
	if _, err := agree(t.Context(), judge, Written{Text: "new"}, Written{Text: "theirs"}); err == nil {
		t.Error("a dead server went unnoticed")
	}
}

// Where precision equals recall, F1 is a mean, whose interval is known.
func TestTheBootstrapIsPairedAndDrawsPatients(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var a, b []Agreement
	var gains []float64
	var patients []string
	for i := range 60 {
		score, gain := 0.8*random.Float64(), 0.03+0.02*random.NormFloat64()
		a, b = append(a, Agreement{score + gain, score + gain}), append(b, Agreement{score, score})
		gains, patients = append(gains, gain), append(patients, fmt.Sprint(i))
	}
	mean, deviation := stat.PopMeanStdDev(gains, nil)
	margin := 1.96 * deviation / math.Sqrt(60)
	for _, copies := range []int{1, 4} { // a patient's repeated scans tell nothing new
		got := pairedBootstrap(slices.Repeat(a, copies), slices.Repeat(b, copies), slices.Repeat(patients, copies))
		if near(t, "the difference", got.Difference, mean); math.Abs(got.Low-mean+margin) > margin/20 ||
			math.Abs(got.High-mean-margin) > margin/20 {
			t.Errorf("got %v, want %.4f ± %.4f", got, mean, margin)
		}
	}
}
