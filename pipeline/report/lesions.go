package report

import (
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// An appearance words a lesion by what the model saw, since only a person can say what it is.
type appearance struct{ one, many string }

var appearances = map[evidence.Label]appearance{
	evidence.LesionRelated:        {"periapical radiolucency", "periapical radiolucencies"},
	evidence.OsteoscleroticLesion: {"dense bone island", "dense bone islands"},
}

const toBeChecked = ", to be checked"

// appearanceOf returns the words for a lesion that the model found, or else the zero appearance. A reporter's finding
// has a place only if it is the model's, renumbered.
func appearanceOf(f evidence.Finding) appearance {
	if f.Source == evidence.Measured || f.Source == evidence.Network || f.Source == evidence.Reporter && f.At != nil {
		return appearances[f.Label]
	}
	return appearance{}
}

// checked words a generated sentence for a signed report.
func checked(text string) string { return strings.Replace(text, toBeChecked, "", 1) }

// citeRepeats makes each sentence also cite the findings that repeat its own.
func citeRepeats(said []Sentence, findings []evidence.Finding) {
	for i, s := range said {
		for _, f := range findings {
			if f.ID != "" && slices.ContainsFunc(findings, func(stated evidence.Finding) bool {
				return f.Repeats(stated) && slices.Contains(s.Findings, stated.ID)
			}) {
				said[i].Findings = append(said[i].Findings, f.ID)
			}
		}
	}
}

// asFirstWorded returns a record whose draft words lesions by their labels, each label apart, as the first release did.
// It returns false for a later record, which says something of a label that the first release did not have.
func asFirstWorded(record evidence.Record) (evidence.Record, bool) {
	var labels []evidence.Label
	record.Findings = slices.Clone(record.Findings)
	for i, f := range record.Findings {
		labels = append(labels, f.Label)
		record.Findings[i].Source, record.Findings[i].At = "", nil
	}
	for _, n := range record.Negatives {
		labels = append(labels, n.Label)
	}
	for _, u := range record.NotAssessed {
		labels = append(labels, u.Label)
	}
	return record, !slices.ContainsFunc(labels, func(l evidence.Label) bool { return l.Info().BeyondPaper })
}
