package e2e

import (
	"flag"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"sync"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/research/phantom"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/analyzetest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/testkit/variants"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

var allVariants = flag.Bool("variants", false, "analyse each scanner variant, from its files and over the network")

// An answer is a scan's record, or the reason why it has none.
type answer struct {
	record evidence.Record
	reason string
}

// Without -variants this takes only those that need the model. Package node compares the voxels of all.
func TestScannerVariants(t *testing.T) {
	jaws, grid := phantom.New(1, phantom.Sound), phantom.Field([3]int{100, 100, 72}, 0.9)
	scan, options := jaws.Scan(grid), volume.SeriesOptions{Seed: "variant", PatientName: patientName, PatientID: patientID}
	plain := sync.OnceValue(func() answer { return fromFiles(t, variants.Variant{}.Write(t, scan, options)) })
	for _, v := range variants.All() {
		if !*allVariants && !slices.Contains([]string{"upside-down", "field-of-500-mm"}, v.Name) {
			continue
		}
		t.Run(v.Name, func(t *testing.T) {
			dir := v.Write(t, scan, options)
			answers := []answer{fromFiles(t, dir)}
			if *allVariants && !v.Malformed {
				answers = append(answers, overTheNetwork(t, dir))
			}
			for _, got := range answers {
				switch {
				case v.Refusal != "" || got.reason != "":
					if v.Refusal == "" || !regexp.MustCompile(v.Refusal).MatchString(got.reason) {
						t.Errorf("got the refusal %q, want %q", got.reason, v.Refusal)
					}
				case v.Differs:
					if got, want := states(got.record), states(jaws.Truth(grid)); !maps.Equal(got, want) {
						t.Errorf("got %v\nwant %v", got, want)
					}
				case !reflect.DeepEqual(got, plain()):
					t.Errorf("got %+v\nwant %+v", got, plain())
				}
			}
		})
	}
}

func fromFiles(t *testing.T, scan string) (a answer) {
	t.Helper()
	out := t.TempDir()
	if output, err := peertest.Try(t, binary(t), "analyze", scan, "--out", out); err != nil {
		return answer{reason: output}
	}
	must.Succeed(t, analyze.ReadJSON(out, analyze.EvidenceFile, &a.record))
	return a
}

// The variants are all of one acquisition, so each needs a node of its own.
func overTheNetwork(t *testing.T, scan string) (a answer) {
	t.Helper()
	n, pacs := newNode(t), peertest.StartStoreSCP(t, "")
	n.Configure("dicom: {%s}\nmodalities: [{ae_title: CBCT1}]\ndestinations: [{name: pacs, ae_title: PACS, address: %q}]",
		impatient, pacs.Address).Start()
	storescu(t, n, scan)
	n.Await(1, "msg=delivered")
	results := headers(pacs.Files()...)
	if results[0].String(dicom.SeriesDescription) == notice {
		return answer{reason: analyzetest.Reason(results[0].Dataset)}
	}
	wantResults(t, "storescp", results, headers(filesIn(scan)[0])[0])
	must.Succeed(t, analyze.ReadJSON(filesIn(filepath.Join(n.Dir, "data", "results"))[0], analyze.EvidenceFile, &a.record))
	return a
}

func states(record evidence.Record) map[evidence.FDI]evidence.State {
	states := map[evidence.FDI]evidence.State{}
	for position, tooth := range record.Teeth {
		states[position] = tooth.State
	}
	return states
}
