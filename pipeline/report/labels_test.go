package report_test

import (
	"slices"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// A row of the table of labels must be enough for both grammars to read the label.
func TestEachToothLabelIsReadBack(t *testing.T) {
	for _, label := range ToothKind.Labels() {
		record := Record{Findings: []Finding{{ID: "f1", Label: label, Tooth: 36}}}
		sentence := report.Describe(record.Findings[0])
		if _, err := report.CheckSection(record, report.Mandible, "In addition, "+sentence); err != nil {
			t.Errorf("the guard rejects %q: %v", sentence, err)
		}
		if _, err := report.CheckSection(Record{Findings: []Finding{{Label: label, Tooth: 37}}}, report.Mandible,
			sentence); err == nil {
			t.Errorf("the guard accepts %q for tooth 37", sentence)
		}
		if found := report.Parse(sentence).Findings; !slices.ContainsFunc(found, func(i report.Item) bool {
			return i.Label == label && i.Tooth == 36
		}) {
			t.Errorf("the parser reads %q as %+v", sentence, found)
		}
	}
}
