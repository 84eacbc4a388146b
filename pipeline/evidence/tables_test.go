package evidence

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A report has sentences of its own for the labels of the scan's extent and of the canals, so they need no noun.
func needsNoun(row LabelInfo) bool { return !row.OfScan && row.Kind != RelationKind }

// The scan's extent and quality, and a canal's course, have no one place on a picture.
func needsMark(row LabelInfo) bool { return !row.OfScan && row.rival == "" }

func TestEachLabelHasACompleteRow(t *testing.T) {
	for i, row := range labelTable {
		first := func(same func(other LabelInfo) bool) bool { return slices.IndexFunc(labelTable, same) == i }
		for need, met := range map[string]bool{
			"a label of its own": row.Label != "" && first(func(o LabelInfo) bool { return o.Label == row.Label }),
			"a kind":             row.Kind >= ToothKind && row.Kind <= RelationKind,
			"a name of its own":  row.Name != "" && first(func(o LabelInfo) bool { return o.Name == row.Name }),
			"a topic of its own": row.Topic != "" && first(func(o LabelInfo) bool { return o.Topic == row.Topic }),
			"a noun":             row.One != "" || !needsNoun(row),
			"both Is and Are":    (row.Is == "") == (row.Are == ""),
			"a code of its own": validCode(row.Code) &&
				first(func(o LabelInfo) bool { return o.Code.Value == row.Code.Value }),
			"a site":                   row.Site != "",
			"a mark":                   row.Mark.Text != "" && row.Mark.Meaning != "" && row.Mark.Ink != "" || !needsMark(row),
			"a diagnosis for its code": row.ICD10 == "" || row.Diagnosis != "",
			"a rival that names it":    row.rival == "" || row.rival.Rival() == row.Label,
			"a sign with one meaning": !slices.ContainsFunc(labelTable, func(o LabelInfo) bool {
				return o.Mark.Text == row.Mark.Text && o.Mark != row.Mark
			}),
		} {
			if !met {
				t.Errorf("%q lacks %s", row.Label, need)
			}
		}
	}
}

// validCode checks the lengths of Code Value and Code Meaning (PS3.3 table 8.8-1a).
func validCode(c Code) bool {
	return c.Value != "" && len(c.Value) <= 16 && c.Meaning != "" && len(c.Meaning) <= 64
}

func TestTheLabelsStandInOrder(t *testing.T) {
	if !slices.IsSortedFunc(labelTable, func(a, b LabelInfo) int { return cmp.Compare(a.Kind, b.Kind) }) {
		t.Error("the rows of one kind do not stand together")
	}
	if ToothKind.Labels()[0] != Missing {
		t.Error("the training code takes the first tooth label for missing")
	}
}

func TestEachMeasurementHasACompleteRow(t *testing.T) {
	for i, row := range measurementTable {
		twin := slices.IndexFunc(measurementTable, func(o MeasurementInfo) bool {
			return o.Name == row.Name || o.Words == row.Words || o.Code.Value == row.Code.Value
		})
		if twin != i || row.Words == "" || row.Unit() == "" || !validCode(row.Code) {
			t.Errorf("%q lacks a unit, or a name, words or a code of its own", row.Name)
		}
		if (row.Of == nil) != (row.Name == ResolutionMM || row.ForPlanning()) {
			t.Errorf("%q belongs to %v", row.Name, row.Of)
		}
	}
}

func TestEachDetailHasACompleteRow(t *testing.T) {
	for i, row := range detailTable {
		twin := slices.IndexFunc(detailTable, func(o DetailInfo) bool {
			return o.Name == row.Name && o.Value == row.Value || o.Words == row.Words || o.Code.Value == row.Code.Value
		})
		if twin != i || row.Words == "" || !validCode(row.Concept) || !validCode(row.Code) {
			t.Errorf("%s %q lacks a concept, or a value, words or a code of its own", row.Name, row.Value)
		}
	}
}

func TestThePaperHasThirtyOneLabels(t *testing.T) {
	if n := len(slices.DeleteFunc(Labels(), func(l Label) bool { return l.Info().BeyondPaper })); n != 31 {
		t.Errorf("%d labels are called the paper's", n)
	}
}

func TestEachConstantHasARow(t *testing.T) {
	for file, known := range map[string]func(string) bool{
		"labels.go":       func(name string) bool { return Label(name).Kind() != 0 },
		"measurements.go": func(name string) bool { return slices.Contains(Measurements(), name) },
		"details.go": func(name string) bool {
			return slices.ContainsFunc(detailTable, func(d DetailInfo) bool { return d.Name == name || d.Value == name })
		},
	} {
		source, err := os.ReadFile(file)
		constants := regexp.MustCompile(`(?m)^\t[A-Z]\w+ +(?:Label )?= "(\w+)"`).FindAllStringSubmatch(string(source), -1)
		if err != nil || len(constants) == 0 {
			t.Fatalf("%s has no constants: %v", file, err)
		}
		for _, constant := range constants {
			if !known(constant[1]) {
				t.Errorf("%s has no row", strings.Fields(constant[0])[0])
			}
		}
	}
}

func TestWhatALaterReleaseAddsIsSpelledOut(t *testing.T) {
	if row := Label("odd_root").Info(); row.Kind != 0 || row.Name != "odd root" || row.One != "odd root" {
		t.Errorf("got %+v", row)
	}
	if row := Measurement("root_bend_deg"); row.Words != "root bend" || row.Unit() != "deg" {
		t.Errorf("got %+v", row)
	}
}
