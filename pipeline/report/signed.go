package report

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// Signature is a person's part in a report.
type Signature struct {
	// Reporter signs the report. While it is empty the report is a draft, for a preview.
	Reporter string
	// Impression is in a person's own words, and may be empty.
	Impression string
	// Author wrote the impression, if the reporter did not.
	Author string
}

// RenderSigned writes the report of a record that a reporter has corrected. The findings whose
// source is the reporter are told in their place, and listed in the notice under the reporter's name.
func RenderSigned(record evidence.Record, signature Signature) Report {
	r := Render(record)
	reporter := lex.OneLine(signature.Reporter)
	r.Signed = reporter != ""
	for i := range r.Sections {
		for n, s := range r.Sections[i].Sentences {
			if r.Signed && r.Sections[i].Title != Notice {
				r.Sections[i].Sentences[n].Text = checked(s.Text)
			}
		}
		switch said := &r.Sections[i].Sentences; r.Sections[i].Title {
		case Impression:
			own := ownWords(signature.Impression, cmp.Or(lex.OneLine(signature.Author), reporter, "the reporter"))
			if own != nil {
				*said = slices.DeleteFunc(*said, func(s Sentence) bool { return s.Text == nothingToHighlight })
				if (*said)[0].Teeth != nil || (*said)[0].Findings != nil {
					own = append(own, Sentence{Text: "From the findings:"})
				}
			}
			*said = append(own, *said...)
		case Notice:
			if r.Signed {
				(*said)[0].Text = "VERIFIED: drafted automatically, then reviewed and signed by " +
					strings.TrimSuffix(reporter, ".") + "."
			}
			*said = slices.Insert(*said, 1, corrections(record, cmp.Or(reporter, "the reporter"), r.Signed)...)
		}
	}
	return r
}

// ownWords puts the name on each line, so that none can pass for generated text or for a heading.
func ownWords(text, author string) []Sentence {
	var said []Sentence
	for line := range strings.Lines(text) {
		if line = lex.OneLine(line); line != "" {
			said = append(said, Sentence{Text: "Written by " + author + ": " + line, Author: author})
		}
	}
	return said
}

func corrections(record evidence.Record, reporter string, signed bool) []Sentence {
	said := sentences(merge(lex.Filter(record.Findings, func(f evidence.Finding) bool {
		return f.Source == evidence.Reporter
	})))
	for i, s := range said {
		said[i].Text = "Added or corrected by " + reporter + ": " + lex.Pick(signed, checked(s.Text), s.Text)
	}
	return said
}
