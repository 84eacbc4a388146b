package report

import (
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/guard"
)

// Mismatch is the error of a text that does not say just what a record does.
type Mismatch struct {
	Problems []string
}

func (m *Mismatch) Error() string { return strings.Join(m.Problems, "; ") }

// Check returns a *Mismatch unless a report makes exactly the claims of the record's draft: its
// findings, denials and measurements, what was not assessed and why, the caveats and the notice.
// Under a section's heading stand that section's claims; the others may come in any order.
// The report of a record from the first release may also word lesions as that release did.
func Check(record evidence.Record, text string) error {
	problems := style.Check(draftOf(record), text)
	if problems == nil {
		return nil
	}
	if first, ok := asFirstWorded(record); ok && style.Check(draftOf(first), text) == nil {
		return nil
	}
	return &Mismatch{problems}
}

// CheckSection is Check for one section, with or without its heading. It returns the text's
// sentences, each with the findings that it states.
func CheckSection(record evidence.Record, title, text string) (Section, error) {
	passed, problems := style.CheckSection(draftOf(record), title, text)
	if first, ok := asFirstWorded(record); ok && problems != nil {
		if again, others := style.CheckSection(draftOf(first), title, text); others == nil {
			passed, problems = again, nil
		}
	}
	if problems != nil {
		return Section{}, &Mismatch{problems}
	}
	section := Section{Title: title}
	for _, s := range passed {
		section.Sentences = append(section.Sentences, Sentence{Text: s.Text, Findings: s.Findings, Teeth: s.Teeth})
	}
	return section, nil
}

// style describes the renderer to the guard, which cannot import it.
var style = guard.Style{
	Title:       draftTitle,
	Headings:    []string{Scan, Maxilla, Mandible, General, Impression, Limitations, Notice},
	Impression:  Impression,
	SectionOf:   sectionOf,
	Topic:       func(label evidence.Label) string { return label.Info().Topic },
	IsCountable: func(label evidence.Label) bool { return label.Info().Many != "" },
}

func draftOf(record evidence.Record) guard.Draft {
	rendered := Render(record)
	draft := guard.Draft{Record: record, Text: rendered.Text()}
	for _, section := range rendered.Sections {
		drafted := guard.Section{Title: section.Title}
		for _, s := range section.Sentences {
			drafted.Sentences = append(drafted.Sentences, guard.Sentence{Text: s.Text, Findings: s.Findings, Teeth: s.Teeth})
		}
		draft.Sections = append(draft.Sections, drafted)
	}
	return draft
}
