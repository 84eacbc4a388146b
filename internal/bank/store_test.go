package bank

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"dentinel/pipeline/evidence"
)

func caseOf(patient, diagnosis string, embedding ...float32) Case {
	return Case{
		ID: "case of " + patient, Patient: Patient{ID: patient}, Record: Record{Diagnosis: diagnosis}, Embedding: embedding,
	}
}

func saved(t *testing.T, cases ...Case) string {
	t.Helper()
	dir := t.TempDir()
	if err := (&Bank{Cases: cases}).save(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func allBytes(t *testing.T, dir string) (text string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text += string(data)
	}
	return text
}

func TestErasureLeavesNoTraceEvenInThePrior(t *testing.T) {
	dir := saved(t, caseOf("ann", "a deep cavity, says Ann, in a molar", 1), caseOf("bob", "a deep cavity,", 2),
		caseOf("cy", ", in a molar", 3))
	isAnn := func(p Patient) bool { return p.ID == "ann" }
	if b, err := Open(dir); err != nil || !strings.Contains(b.Prior[Diagnosis], "Ann") {
		t.Fatalf("Ann's text is not the prior: %+v, %v", b, err)
	}
	if found, err := Find(dir, isAnn); err != nil || len(found) != 1 || found[0].ID != "case of ann" {
		t.Errorf("found %+v, %v", found, err)
	}
	for _, want := range []int{1, 0} {
		if erased, err := Erase(dir, isAnn); erased != want || err != nil {
			t.Errorf("erased %d, want %d: %v", erased, want, err)
		}
	}
	if text := strings.ToLower(allBytes(t, dir)); strings.Contains(text, "ann") {
		t.Errorf("the folder still holds %s", text)
	}
	if b, err := Open(dir); err != nil || len(b.Cases) != 2 || b.Prior[Diagnosis] == "" {
		t.Errorf("what is left is %+v, %v", b, err)
	}
	if erased, err := Erase("", isAnn); erased != 0 || err != nil {
		t.Errorf("without a bank: %d, %v", erased, err)
	}
}

func TestErasuresAtOnceBringNobodyBack(t *testing.T) {
	var cases []Case
	for i := range 8 {
		cases = append(cases, caseOf(fmt.Sprint(i), "caries", 1))
	}
	dir := saved(t, cases...)
	var all sync.WaitGroup
	for _, c := range cases {
		all.Go(func() {
			if erased, err := Erase(dir, func(p Patient) bool { return p == c.Patient }); erased != 1 || err != nil {
				t.Errorf("erased %d: %v", erased, err)
			}
		})
	}
	all.Wait()
	if b, err := Open(dir); err != nil || len(b.Cases) > 0 || len(b.Prior) > 0 {
		t.Errorf("what is left is %+v, %v", b, err)
	}
}

func TestUnusableBanks(t *testing.T) {
	for cause, text := range map[string]string{
		"install a newer":  `{"format": 2, "cases": "elsewhere"}`,
		"damaged":          `{"format": 1, "cases": [`,
		"differ in length": `{"format": 1, "cases": [{"embedding": [1]}, {"embedding": [1, 2]}]}`,
		"no bank.json":     "",
	} {
		dir := t.TempDir()
		if text != "" && os.WriteFile(filepath.Join(dir, bankFile), []byte(text), 0o600) != nil {
			t.Fatal("cannot write")
		}
		if _, err := Erase(dir, func(Patient) bool { return true }); !errors.Is(err, ErrUnusable) ||
			!strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestAComparisonNeverLetsAPatientAnswerForThemselves(t *testing.T) {
	b := &Bank{Cases: []Case{
		caseOf("ann", "*36 missing (K08.100)", 1, 0), caseOf("ann", "*36 missing (K08.100)", 1, 0),
		caseOf("bob", "*48 impacted (K01.100)", 0, 1),
	}}
	b.Cases[0].Evidence, b.Cases[1].Evidence = scanWith(at(evidence.Missing, 36)),
		scanWith(at(evidence.Missing, 36), at(evidence.Missing, 37))
	b.Cases[2].Evidence = scanWith(at(evidence.Impacted, 48))
	comparison, err := b.Compare(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, s := range comparison.Scores {
		got += fmt.Sprintf("%s %.2f %.2f %.2f %.2f|", s.Authority, s.ToothF1, s.CodeF1, s.Factor, s.StrayTeeth)
	}
	if want := "none 0.00 0.00 0.83 1.00|full 0.00 0.00 0.83 1.00|bounded 0.00 0.00 0.83 1.00|evidence 0.89 1.00 " +
		"1.00 0.33|"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	b.Cases = b.Cases[:2]
	if _, err := b.Compare(t.Context()); !errors.Is(err, ErrOnePatient) {
		t.Errorf("one patient gives %v", err)
	}
}

func TestAnErasureRemovesWhatACrashLeft(t *testing.T) {
	dir := saved(t, caseOf("ann", "caries", 1), caseOf("bob", "caries", 1))
	left := filepath.Join(dir, scratchFolder, ".bank.json123")
	if err := errors.Join(os.Mkdir(filepath.Dir(left), 0o700), os.WriteFile(left, []byte("ann"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := Erase(dir, func(Patient) bool { return true }); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(left); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the temporary file is still there: %v", err)
	}
}
