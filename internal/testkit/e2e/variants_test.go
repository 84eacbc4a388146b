package e2e

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/pipeline/evidence"
)

var variants = flag.Bool("variants", false, "send each scanner variant over the network, which takes an analysis each")

func TestScannerVariants(t *testing.T) {
	if !*variants {
		t.Skip("run with -variants")
	}
	original, written := peertest.Shared(t, "scans", "full-dentition"), t.TempDir()
	peertest.Run(t, peertest.Python(t, "pydicom", "numpy"), peertest.Shared(t, "tools", "scanner-variants"),
		original, written)
	reference, _ := report(t, original)
	if reference == "" {
		t.Fatal("the original was not analysed")
	}
	for row := range strings.Lines(string(must.Get(os.ReadFile(filepath.Join(written, "expected.tsv"))))) {
		cells := strings.Split(strings.TrimSuffix(row, "\n"), "\t")
		name, expected, cause := cells[0], cells[1], cells[2]
		t.Run(name, func(t *testing.T) {
			switch record, reason := report(t, filepath.Join(written, name)); {
			case expected == "refuse":
				if record != "" || !regexp.MustCompile("(?i)"+cause).MatchString(reason) {
					t.Errorf("want a refusal for %q, got %q", cause, reason)
				}
			case record == "":
				t.Errorf("refused: %s", reason)
			case expected == "same" && record != reference, !maps.Equal(states(record), states(reference)):
				t.Errorf("got %s\nwant %s", record, reference)
			}
		})
	}
}

// report returns a scan's evidence, or the text of the notice that its PACS got instead.
// The variants are all of one acquisition, so each needs a node of its own.
func report(t *testing.T, scan string) (record, reason string) {
	t.Helper()
	n, pacs := newNode(t), peertest.StartStoreSCP(t, "")
	source := headers(filesIn(scan)[0])[0]
	n.Secrets = []string{source.String(dicom.PatientName), source.String(dicom.PatientID)}
	n.Configure("dicom: {%s}\nmodalities: [{ae_title: CBCT1}]\ndestinations: [{name: pacs, ae_title: PACS, address: %q}]",
		impatient, pacs.Address).Start()
	storescu(t, n, scan)
	n.Await(1, "msg=delivered")
	results := headers(pacs.Files()...)
	if results[0].String(dicom.SeriesDescription) == notice {
		return "", results[0].Items(dicom.ContentSequence)[len(results[0].Items(dicom.ContentSequence))-2].Item(
			dicom.ContentSequence).String(dicom.TextValue)
	}
	wantResults(t, "storescp", results, source)
	return string(must.Get(
		os.ReadFile(must.Get(filepath.Glob(filepath.Join(n.Dir, "data", "results", "*", analyze.EvidenceFile)))[0]))), ""
}

func states(text string) map[evidence.FDI]evidence.State {
	var record evidence.Record
	must.Do(json.Unmarshal([]byte(text), &record))
	states := map[evidence.FDI]evidence.State{}
	for position, tooth := range record.Teeth {
		states[position] = tooth.State
	}
	return states
}
