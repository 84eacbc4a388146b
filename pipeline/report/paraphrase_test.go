package report_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// A paraphrase is a faithful rewrite of one section. A model wrote them, without sight of the guard.
type paraphrase struct {
	Record        Record
	Section, Text string
}

func paraphrases(t *testing.T, path string) []paraphrase {
	t.Helper()
	var all []paraphrase
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	if err != nil || len(all) != 100 {
		t.Fatalf("%d paraphrases, %v", len(all), err)
	}
	return all
}

func TestGuardPassesFaithfulParaphrases(t *testing.T) {
	// The grammar was widened on the first set. The second gives the figure in the docs.
	for path, least := range map[string]int{"testdata/paraphrases.json": 98, "testdata/paraphrases2.json": 89} {
		passed := 0
		for _, p := range paraphrases(t, path) {
			if _, err := report.CheckSection(p.Record, p.Section, p.Text); err == nil {
				passed++
			} else {
				t.Log(err)
			}
		}
		if t.Log(passed, "of 100 pass in", path); passed < least {
			t.Fail()
		}
	}
}

func TestGuardPassesNoCorruptedParaphrase(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	tried := 0
	for _, p := range append(paraphrases(t, "testdata/paraphrases.json"),
		paraphrases(t, "testdata/paraphrases2.json")...) {
		check := func(text string) error {
			_, err := report.CheckSection(p.Record, p.Section, text)
			// The paraphrases are of the full form, and the brief one may leave out an absent third molar.
			if p.Section == report.Impression && text == strings.Replace(p.Text, " 38,", "", 1) && text != p.Text {
				return errors.New("no corruption")
			}
			return err
		}
		if check(p.Text) == nil {
			tried += corrupt(t, random, p.Text, check)
		}
	}
	t.Log(tried, "corruptions")
}
