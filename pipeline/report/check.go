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
// The report may also have the form of RenderInFull, as those of the first release do.
func Check(record evidence.Record, text string) error {
	text, _ = spellTables(withoutHeading(text))
	_, err := checkForms(record, func(draft guard.Draft) ([]guard.Sentence, []string) {
		return nil, style.Check(draft, text)
	})
	return err
}

// CheckSection is Check for one section, with or without its heading. It returns the text's
// sentences, each with the findings that it states. A row of a table is returned as a sentence too.
func CheckSection(record evidence.Record, title, text string) (Section, error) {
	text, _ = spellTables(text)
	passed, err := checkForms(record, func(draft guard.Draft) ([]guard.Sentence, []string) {
		return style.CheckSection(draft, title, text)
	})
	if err != nil {
		return Section{}, err
	}
	section := Section{Title: title}
	for _, s := range passed {
		section.Sentences = append(section.Sentences, Sentence{Text: s.Text, Findings: s.Findings, Teeth: s.Teeth})
	}
	return section, nil
}

// checkForms tries each form that a record's draft may have. If none fits, it names the problems of the nearest.
func checkForms(
	record evidence.Record, check func(guard.Draft) ([]guard.Sentence, []string),
) ([]guard.Sentence, error) {
	drafts := []func() guard.Draft{
		func() guard.Draft { return draftOf(record, briefInProse) },
		func() guard.Draft { return draftOf(record, inFull) },
	}
	if first, ok := asFirstWorded(record); ok {
		drafts = append(drafts, func() guard.Draft { return draftOf(first, inFull) })
	}
	var fewest []string
	for _, draft := range drafts {
		passed, problems := check(draft())
		if problems == nil {
			return passed, nil
		}
		if fewest == nil || len(problems) < len(fewest) {
			fewest = problems
		}
	}
	return nil, &Mismatch{fewest}
}

// style describes the renderer to the guard, which cannot import it.
var style = guard.Style{
	Title:       draftTitle,
	Headings:    []string{Amendment, Scan, Maxilla, Mandible, General, Impression, Limitations, Notice},
	Impression:  Impression,
	SectionOf:   sectionOf,
	Topic:       func(label evidence.Label) string { return label.Info().Topic },
	IsCountable: func(label evidence.Label) bool { return label.Info().Many != "" },
}

func draftOf(record evidence.Record, form form) guard.Draft {
	rendered := render(record, form)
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
