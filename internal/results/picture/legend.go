package picture

import (
	"strings"

	"dentinel/pipeline/evidence"
)

// What follows lets the console show a study in the same signs and forms as the PDF.

// Sign is the mark of a kind of finding in a tooth chart.
type Sign struct {
	Text, Meaning string
	Ink           string // attention, treatment or absence
}

// Signs returns the signs of some findings, each once.
func Signs(findings ...evidence.Finding) (signs []Sign) {
	names := map[ink]string{attention: "attention", treatment: "treatment", absence: "absence"}
	for _, m := range marksOf(findings...) {
		signs = append(signs, Sign{m.sign, m.meaning, names[m.ink]})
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
