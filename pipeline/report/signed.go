package report

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// Signature is one person's part in a report.
type Signature struct {
	// Reporter signs the report. While it is empty the report is a draft, for a preview.
	Reporter string
	// Impression is in a person's own words, and may be empty.
	Impression string
	// Author wrote the impression, if the reporter did not.
	Author string
}

// RenderSigned is RenderReviewed for a record whose corrections are all the reporter's. They are the findings whose
// source is the reporter.
func RenderSigned(record evidence.Record, signature Signature) Report {
	reporter := cmp.Or(lex.OneLine(signature.Reporter), "the reporter")
	review := Review{
		Reporter:   signature.Reporter,
		Impression: []Sentence{{Text: signature.Impression, Author: cmp.Or(lex.OneLine(signature.Author), reporter)}},
	}
	for _, s := range sentences(merge(lex.Filter(record.Findings, func(f evidence.Finding) bool {
		return f.Source == evidence.Reporter
	}))) {
		s.Author = reporter
		review.Corrections = append(review.Corrections, s)
	}
	return RenderReviewed(record, review)
}

// Review is what people have done to a report. Each of its sentences has an author.
type Review struct {
	// Reporter signs the report. While it is empty the report is a draft, for a preview.
	Reporter string
	// Impression is in people's own words.
	Impression []Sentence
	// Corrections state what people have put into the record.
	Corrections []Sentence

	// Amends says who signed the report that this one replaces, and when. It is empty unless there is one.
	Amends string
	// Added and Withdrawn say how this report differs from that.
	Added, Withdrawn []Sentence
}

// RenderReviewed writes the report of a record that reporters have corrected. Their corrections are told in their
// place, and listed in the notice under their names.
func RenderReviewed(record evidence.Record, review Review) Report {
	r := Render(record)
	reporter := lex.OneLine(review.Reporter)
	r.Signed, r.Amended = reporter != "", review.Amends != ""
	if r.Amended {
		r.Sections = slices.Insert(r.Sections, 0, Section{Amendment, slices.Concat(
			plain("This report replaces the one signed by "+lex.OneLine(review.Amends)+"."),
			credited("Withdrawn by ", review.Withdrawn), credited(corrected, review.Added),
		)})
	}
	var own []Sentence
	for _, s := range review.Impression {
		own = append(own, ownWords(s.Text, s.Author)...)
	}
	if own != nil {
		r.lead(own)
	}
	notice := &r.Sections[len(r.Sections)-1].Sentences
	*notice = slices.Insert(*notice, 1, credited(corrected, review.Corrections)...)
	if r.Signed {
		(*notice)[0].Text = "VERIFIED: drafted automatically, then reviewed and signed by " +
			strings.TrimSuffix(reporter, ".") + "."
		for _, section := range r.Sections {
			for i, s := range section.Sentences {
				section.Sentences[i].Text = lex.Pick(s.Author == "", checked(s.Text), s.Text)
			}
		}
	}
	return r
}

// lead opens the impression with people's own words.
func (r *Report) lead(own []Sentence) {
	at := slices.IndexFunc(r.Sections, func(s Section) bool { return s.Title == Impression })
	if at < 0 {
		at = slices.IndexFunc(r.Sections, func(s Section) bool { return s.Title == Limitations || s.Title == Notice })
		r.Sections = slices.Insert(r.Sections, at, Section{Title: Impression})
	}
	rest := lex.Filter(r.Sections[at].Sentences, func(s Sentence) bool { return s.Text != nothingToHighlight })
	if len(rest) > 0 && (rest[0].Teeth != nil || rest[0].Findings != nil) {
		own = append(own, Sentence{Text: "From the findings:"})
	}
	r.Sections[at].Sentences = append(own, rest...)
}

const corrected = "Added or corrected by "

// credited names the author of each generated sentence.
func credited(deed string, said []Sentence) []Sentence {
	said = slices.Clone(said)
	for i, s := range said {
		said[i].Text, said[i].Author = deed+lex.OneLine(s.Author)+": "+lex.OneLine(s.Text), ""
	}
	return said
}

// ownWords puts the name on each line, so that none can pass for generated text or for a heading.
func ownWords(text, author string) []Sentence {
	var said []Sentence
	for line := range strings.Lines(text) {
		if line = lex.OneLine(line); line != "" {
			said = append(said, Sentence{Text: "Written by " + lex.OneLine(author) + ": " + line, Author: author})
		}
	}
	return said
}

// notes states the findings that reporters have written about a jaw, or with "" about any other place.
func notes(record evidence.Record, jaw string) (said []Sentence) {
	for _, note := range record.Notes {
		if note.Jaw == jaw || jaw == "" && note.Jaw != upper.jaw && note.Jaw != lower.jaw {
			for _, s := range ownWords(note.Text, note.Author) {
				s.Findings = []string{note.ID}
				said = append(said, s)
			}
		}
	}
	return said
}

func regionsRead(record evidence.Record) (said []Sentence) {
	for _, read := range record.Read {
		said = append(said, Sentence{
			Text: "Read by " + lex.OneLine(read.Author) + ": the " + read.Region.Name() +
				lex.Pick(read.Normal, ", with nothing abnormal.", "."),
			Author: read.Author,
		})
	}
	return said
}

// Deny states one negative by itself.
func Deny(n evidence.Negative) string {
	record := evidence.Record{Negatives: []evidence.Negative{n}}
	return denials(record, sectionOf(evidence.Finding{Label: n.Label, Tooth: n.Tooth, Side: n.Side}))[0].Text
}
