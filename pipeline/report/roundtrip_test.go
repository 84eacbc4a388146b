package report_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/internal/recordtest"
	"dentinel/pipeline/report"
)

// claimsOf lists a record's claims, without the help of the package under test. It makes one of
// the spellings that a record allows for the same claim.
func claimsOf(r Record) []string {
	var all []string
	place := func(label Label, tooth FDI, side Side) string {
		f := Finding{Label: label, Tooth: tooth, Side: side}
		if label.Tooth() != 0 {
			label = ToothCloseToCanal
		}
		if f.Position() != 0 {
			return fmt.Sprint(label, " ", f.Position())
		}
		return fmt.Sprint(label, " ", f.Laterality())
	}
	found := func(label Label) bool {
		return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Label == label })
	}
	for position, tooth := range r.Teeth {
		all = append(all, fmt.Sprint(position, " ", tooth.State, " ", tooth.Reason))
		if tooth.State == Absent {
			all = append(all, "+"+place(Missing, position, ""))
		}
	}
	for _, f := range r.Findings {
		at := "+" + place(f.Label, f.Tooth, f.Side)
		all = append(all, at)
		for name, value := range f.Details {
			all = append(all, fmt.Sprint(at, " ", name, " ", value))
		}
		for name, value := range f.Measurements {
			if len(f.Measurements) > 1 || name != ResolutionMM {
				step := cmp.Or(map[string]float64{AngleDeg: 1, ResolutionMM: 100}[name], 10)
				all = append(all, fmt.Sprint(at, " ", name, " ", math.Round(value*step)/step))
			}
		}
	}
	for _, n := range r.Negatives {
		if !found(n.Label.Rival()) {
			all = append(all, "-"+place(n.Label, n.Tooth, n.Side))
		}
	}
	for _, u := range r.NotAssessed {
		all = append(all, "?"+place(u.Label, u.Tooth, u.Side)+" "+u.Reason)
	}
	for _, caveat := range r.Caveats {
		all = append(all, string(caveat))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// coherent fixes the contradictions that a projection leaves, and rounds as an analysis does.
func coherent(r Record) Record {
	r = Project(r)
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		state := r.Teeth[f.Position()].State
		isNatural := f.Label == Impacted || f.Label == RootRemnant || f.Label.Info().NeedsTooth
		return f.Label == Missing && state == Present || isNatural && state == Absent ||
			f.Label == ToothCloseToCanal && f.Tooth == 0
	})
	for i, f := range r.Findings {
		r.Findings[i].Measurements = maps.Clone(f.Measurements)
		for name, value := range f.Measurements {
			r.Findings[i].Measurements[name] = math.Floor(value) + 0.2
		}
	}
	return r
}

func TestParsingADraftGivesBackItsRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record := coherent(recordtest.Draw(t))
		record.Caveats = rapid.SliceOfDistinct(
			rapid.SampledFrom([]Caveat{PossiblyIncomplete, DirectionFromSettings, AxesFromSettings}),
			rapid.ID).Draw(t, "caveats")
		text, isBrief := report.RenderInFull(record).Text(), rapid.Bool().Draw(t, "brief")
		if isBrief {
			text = report.Render(record).Text()
		}
		reading := report.Parse(text)
		want, got := claimsOf(record), claimsOf(reading.Record())
		lost := slices.DeleteFunc(slices.Clone(want), func(c string) bool {
			return slices.Contains(got, c) || isBrief && strings.HasPrefix(c, "?")
		})
		added := slices.DeleteFunc(got, func(c string) bool { return slices.Contains(want, c) })
		if len(lost)+len(added) > 0 {
			t.Fatalf("lost %q and added %q in:\n%s", lost, added, text)
		}
		for _, item := range slices.Concat(reading.Findings, reading.Negatives, reading.NotAssessed) {
			if item.Span == "" || !strings.Contains(text, item.Span) {
				t.Fatalf("%+v has no verbatim span", item)
			}
		}
	})
}

func TestEveryDraftPassesTheGuard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record := Project(recordtest.Draw(t))
		record.Model = Model{Name: "résumé-net", Version: "2.1",
			Validation: "Trained on 36 scans. No caries (yet) is found."}
		draft := report.Render(record)
		if err := report.Check(record, draft.Text()); err != nil {
			t.Fatalf("%v in:\n%s", err, draft.Text())
		}
		for _, section := range draft.Sections {
			again, err := report.CheckSection(record, section.Title, section.Text())
			if err != nil {
				t.Fatal(err)
			}
			for _, sentence := range section.Sentences {
				for _, id := range sentence.Findings {
					if !slices.ContainsFunc(again.Sentences, func(s report.Sentence) bool {
						return (s.Text == sentence.Text || sentence.Cells != nil) && slices.Contains(s.Findings, id)
					}) {
						t.Fatalf("%q no longer cites %s", sentence.Text, id)
					}
				}
			}
		}
	})
}
