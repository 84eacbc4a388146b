package report_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dentinel/pipeline/report"
)

// Reports' own words in any order reach corners that no sentence does.
func TestWordSaladNeverPanics(t *testing.T) {
	var words []string
	for _, path := range []string{"testdata/guard.txt", "testdata/reports/first.txt", "testdata/reports/second.txt"} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		words = append(words, regexp.MustCompile(`[\w.]*\w|[^ \w]`).FindAllString(string(text), -1)...)
	}
	record := examples()["treated"]
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for range 30 {
			for _, start := range rapid.SliceOfN(rapid.IntRange(0, len(words)-4), 1, 5).Draw(t, "runs") {
				start = start * 7919 % (len(words) - 4)
				text.WriteString(strings.Join(words[start:start+1+start%4], " ") + " ")
			}
			text.WriteString(".\n")
		}
		for _, salad := range []string{text.String(), report.Report{}.Title() + "\nMandible:\n" + text.String()} {
			r := report.Parse(salad)
			for _, item := range slices.Concat(r.Findings, r.Negatives, r.NotAssessed) {
				if item.Label.Kind() == 0 || item.Tooth != 0 && !item.Tooth.Valid() || !strings.Contains(salad, item.Span) {
					t.Fatalf("%+v", item)
				}
			}
			if report.Check(record, salad) == nil {
				t.Fatalf("passed %s", salad)
			}
		}
	})
}
