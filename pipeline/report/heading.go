package report

import (
	"slices"
	"strings"

	"dentinel/pipeline/report/internal/lex"
)

// Heading says whose report it is. Any field may be empty.
type Heading struct {
	Patient, PatientID, Born, Scanned, Accession, Referrer, Reason, Site string
}

func (h Heading) lines() [][2]string {
	return [][2]string{
		{"Patient: ", h.Patient}, {"Patient ID: ", h.PatientID}, {"Born: ", h.Born}, {"Scanned: ", h.Scanned},
		{"Accession number: ", h.Accession}, {"Referred by: ", h.Referrer}, {"Reason for the study: ", h.Reason},
		{"Site: ", h.Site},
	}
}

// Insert puts the heading under the title of a report's text. Check and Parse pass over it.
func (h Heading) Insert(text string) string {
	title, rest, _ := strings.Cut(text, "\n")
	for _, line := range h.lines() {
		if value := lex.OneLine(line[1]); value != "" {
			title += "\n" + line[0] + value
		}
	}
	return title + "\n" + rest
}

// withoutHeading undoes Insert. Each field may stand once, and in its order.
func withoutHeading(text string) string {
	lines := slices.Collect(strings.Lines(text))
	for _, field := range (Heading{}).lines() {
		if len(lines) > 1 && isOurs(lines[0]) && strings.HasPrefix(lines[1], field[0]) {
			lines = slices.Delete(lines, 1, 2)
		}
	}
	return strings.Join(lines, "")
}
