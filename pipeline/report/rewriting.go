package report

import (
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
)

// Rewriting is what a language model made of a draft, and what the guard made of that.
type Rewriting struct {
	Model    string    `json:"model"`
	Sections []Attempt `json:"sections"`
}

// Attempt is the rewriting of one section. Unless it is Accepted, Rewrite and Problems hold
// words that nothing vouches for, which must not reach a PACS.
type Attempt struct {
	Title    string   `json:"title"`
	Draft    string   `json:"draft"`
	Rewrite  string   `json:"rewrite"`
	Verdict  Verdict  `json:"verdict"`
	Problems []string `json:"problems,omitempty"`
}

// Verdict says whether a rewrite stands in for its draft.
type Verdict string

// The verdicts.
const (
	Accepted Verdict = "accepted" // by the guard
	Rejected Verdict = "rejected" // by the guard
	Failed   Verdict = "failed"   // no whole reply came
)

// Judge guards the rewrite of one section of a record's draft.
func Judge(record evidence.Record, title, rewrite string) Attempt {
	attempt := Attempt{Title: title, Rewrite: rewrite, Verdict: Accepted}
	for _, section := range Render(record).Sections {
		if section.Title == title {
			attempt.Draft = section.Text()
		}
	}
	_, err := CheckSection(record, title, rewrite)
	if mismatch, ok := errors.AsType[*Mismatch](err); ok {
		attempt.Verdict, attempt.Problems = Rejected, mismatch.Problems
	}
	return attempt
}

// Report is the record's draft with each accepted rewrite in its section's place. The rewrites
// are guarded again, so a stored Rewriting cannot outlive a change to its record.
func (r Rewriting) Report(record evidence.Record) Report {
	report := Render(record)
	for i, draft := range report.Sections {
		for _, attempt := range r.Sections {
			if attempt.Title != draft.Title || attempt.Verdict != Accepted || !draft.Rewritable() {
				continue
			}
			if section, err := CheckSection(record, draft.Title, attempt.Rewrite); err == nil {
				report.Sections[i] = section
			}
		}
	}
	return report
}

// Rewritable reports whether a language model may reword a section. The notice and a table stay as they are.
func (s Section) Rewritable() bool {
	return s.Title != Notice && !slices.ContainsFunc(s.Sentences, func(said Sentence) bool { return said.Cells != nil })
}
