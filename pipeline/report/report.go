// Package report writes an evidence record as prose, reads written reports, and checks that a text
// says just what a record does. It imports the record alone, so no word of a report can come from
// anywhere else.
package report

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// Report is a draft, unless it is Signed. Sections with nothing to say are left out.
type Report struct {
	Signed bool `json:"signed,omitempty"`
	// Amended is set if the report replaces one that was signed. Its first section says what has changed.
	Amended  bool      `json:"amended,omitempty"`
	Sections []Section `json:"sections"`
}

// Section is a titled run of sentences.
type Section struct {
	Title     string     `json:"title"`
	Sentences []Sentence `json:"sentences"`
}

// Sentence is one statement, with the IDs of the findings that it states and the positions that it names.
type Sentence struct {
	Text     string         `json:"text"`
	Findings []string       `json:"findings,omitempty"`
	Teeth    []evidence.FDI `json:"teeth,omitempty"`
	// Author is the person whose own words these are. It is empty for generated text.
	Author string `json:"author,omitempty"`
	// Cells is set if the sentence is a row of a table, whose first row is its heading.
	Cells []string `json:"cells,omitempty"`
}

// The titles of the sections, in their order.
const (
	Amendment   = "Amendment"
	Scan        = "Scan"
	Maxilla     = "Maxilla"
	Mandible    = "Mandible"
	General     = "Other findings"
	Impression  = "Impression"
	Limitations = "Limitations"
	Notice      = "Notice"
)

// A form is how much a report says, and how.
type form int

const (
	brief        form = iota
	briefInProse      // with no table, as the guard reads it
	inFull
)

// Render writes the report of a projected record. The same record always gives the same report.
func Render(record evidence.Record) Report { return render(record, brief) }

// RenderInFull is Render for a program to read. It has no table, its impression also repeats the findings that need no
// action, and its limitations name all that is unknown.
func RenderInFull(record evidence.Record) Report { return render(record, inFull) }

func render(record evidence.Record, form form) Report {
	all := record.Findings
	resolution, findings := splitResolution(evidence.WithoutRepeats(all))
	record.Findings = findings
	sections := []Section{
		{Scan, slices.Concat(caveats(record), observations(record, Scan), resolution)},
		{Maxilla, slices.Concat(dentition(record, upper, form), observations(record, Maxilla), notes(record, upper.jaw))},
		{Mandible, slices.Concat(dentition(record, lower, form), observations(record, Mandible), notes(record, lower.jaw))},
		{General, slices.Concat(observations(record, General), notes(record, ""), regionsRead(record))},
		{Impression, impression(record, form)},
		{Limitations, limitations(record, form)},
		{Notice, notice(record.Model)},
	}
	for _, section := range sections {
		citeRepeats(section.Sentences, all)
	}
	return Report{Sections: slices.DeleteFunc(sections, func(s Section) bool { return len(s.Sentences) == 0 })}
}

// Describe states one finding by itself, with its measurements and those that were withheld, as a caption.
func Describe(f evidence.Finding) string { return claimOf(f).sentence().Text + unmeasured(f) }

// Describe is like the function Describe, but in a signed report nothing is left to be checked.
func (r Report) Describe(f evidence.Finding) string {
	return lex.Pick(r.Signed, checked(Describe(f)), Describe(f))
}

const draftTitle = "Dental cone-beam CT: draft report (PRELIMINARY, UNVERIFIED)"

// Title is the report's heading, which says whether it is signed, and whether it is amended.
func (r Report) Title() string {
	return lex.Pick(r.Signed, "Dental cone-beam CT: signed report (VERIFIED)", draftTitle) +
		lex.Pick(r.Amended, ", AMENDED", "")
}

// Text returns the report as plain text, a sentence to a line.
func (r Report) Text() string {
	var text strings.Builder
	text.WriteString(r.Title() + "\n")
	for _, section := range r.Sections {
		text.WriteString("\n" + section.Text())
	}
	return text.String()
}

// Text returns the section as plain text, under its title.
func (s Section) Text() string {
	var text strings.Builder
	text.WriteString(s.Title + ":\n")
	for _, sentence := range s.Sentences {
		text.WriteString(sentence.Text + "\n")
	}
	return text.String()
}

// observations states the findings and then the negatives that belong in a section.
func observations(record evidence.Record, title string) []Sentence {
	findings := lex.Filter(record.Findings, func(f evidence.Finding) bool {
		return sectionOf(f) == title && !isGap(f)
	})
	listed, findings := boneLoss(findings)
	return slices.Concat(sentences(merge(findings)), listed, denials(record, title))
}

func sectionOf(f evidence.Finding) string {
	switch position, info := f.Position(), f.Label.Info(); {
	case position.Upper():
		return Maxilla
	case position.Valid():
		return Mandible
	case info.OfScan:
		return Scan
	case info.Site == "maxilla" || info.Site == "sinus":
		return Maxilla
	case info.Site == "mandible" || info.Site == "canal":
		return Mandible
	}
	return General
}

func caveats(record evidence.Record) []Sentence {
	var said []Sentence
	for _, caveat := range lex.Sorted(record.Caveats) {
		text := "Caution: " + spaced(string(caveat)) + "."
		switch caveat {
		case evidence.PossiblyIncomplete:
			text = "The scan may be incomplete: some of its slices may not have arrived."
		case evidence.DirectionFromSettings:
			text = "The scan does not state its slice direction, which was taken from this scanner's settings: " +
				"confirm the orientation."
		case evidence.AxesFromSettings:
			text = "The scan's orientation was corrected by this scanner's settings: confirm the orientation."
		}
		said = append(said, Sentence{Text: text})
	}
	return said
}

func notice(model evidence.Model) []Sentence {
	return plain(
		"PRELIMINARY, UNVERIFIED: this is an automatic draft that no clinician has reviewed.",
		"Dentinel is not a certified medical device.",
		"Model: "+cmp.Or(lex.OneLine(model.Name+" "+model.Version), "not recorded")+".",
		cmp.Or(lex.OneLine(model.Validation), "No validation is recorded for this model."),
	)
}

func plain(texts ...string) []Sentence {
	said := make([]Sentence, len(texts))
	for i, text := range texts {
		said[i].Text = text
	}
	return said
}
