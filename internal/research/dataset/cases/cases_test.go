package cases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/research/dataset/cases"
	"dentinel/internal/testkit/peertest"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func caseWith(t *testing.T, files map[string]string) cases.Case {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, "A001", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	found, err := cases.Find(root)
	if err != nil || len(found) != 1 {
		t.Fatalf("found %v, %v", found, err)
	}
	return found[0]
}

func TestToothFairy4(t *testing.T) {
	nifti, err := os.ReadFile(filepath.Join(peertest.Root(t), "internal/analysis/nnunet/testdata/linear/scan.nii.gz"))
	if err != nil {
		t.Fatal(err)
	}
	c := caseWith(t, map[string]string{
		"cbct/volume.nii.gz": string(nifti), "masks/teeth.nii.gz": string(nifti), "notes.txt": "Tooth 11 is missing.",
		"reports_en/1.txt": "\ufeffCrown on 36.\r\n", "reports_en/._1.txt": "\x00\x05",
		"reports_en/2.txt":         "unclear",
		"reports_en/2.parsed.json": `{"schema": 1, "findings": [{"label": "caries", "tooth": 47}]}`,
	})
	readings, err := c.Readings()
	if err != nil || len(readings) != 2 || readings[0].Polarity(evidence.Crown, 36) != report.Positive ||
		readings[1].Polarity(evidence.Caries, 47) != report.Positive {
		t.Errorf("got %+v, %v", readings, err)
	}
	scan, err := c.Scan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if patient, err := c.Patient(scan.Header); patient != "case A001" || err != nil {
		t.Errorf("got %q, %v", patient, err)
	}
}

func TestSignedRecords(t *testing.T) {
	c := caseWith(t, map[string]string{
		"signed.json": `{"schema": 1, "findings": [{"label": "crown", "tooth": 36}]}`, "case.json": `{"patient": "k1"}`,
	})
	if record, err := c.Signed(); err != nil || len(record.Findings) != 1 {
		t.Errorf("got %+v, %v", record, err)
	}
	if patient, err := c.Patient(nil); patient != "key k1" || err != nil {
		t.Errorf("got %q, %v", patient, err)
	}
	for _, text := range []string{`{"schema": 1,`, `{"schema": 7}`} {
		if _, err := caseWith(t, map[string]string{"signed.json": text}).Signed(); err == nil ||
			!strings.Contains(err.Error(), "signed.json") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
