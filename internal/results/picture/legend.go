package picture

import (
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// The console uses this file to show a study with the same signs, names and dates as the PDF.

// Sign is the mark of a kind of finding in a tooth chart.
type Sign = evidence.Mark

// Signs returns the signs of some findings, each once and in the order of the labels.
// The scan's extent and quality, and a canal's course, have none.
func Signs(findings ...evidence.Finding) (signs []Sign) {
	for _, label := range evidence.Labels() {
		if sign := label.Info().Mark; sign.Text != "" && hasLabel(findings, label) && !slices.Contains(signs, sign) {
			signs = append(signs, sign)
		}
	}
	return signs
}

// PersonName writes a DICOM person name for reading, in each of its scripts.
func PersonName(name string) string { return strings.Join(nameForms(name), " · ") }

// Date writes a DICOM date for reading.
func Date(value string) string { return date(value) }

// Aspect is the width of Panorama over its height.
func (v *View) Aspect() float64 {
	size := v.panorama.size()
	return size.x / size.y
}
