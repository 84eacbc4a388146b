package anatomy

import (
	"slices"

	"dentinel/pipeline/evidence"
)

// Claimed returns what each label of a map becomes in a result, which claims nothing that the record does not. A tooth
// keeps its number only if the record calls it present, and dental work needs a finding.
func Claimed(record evidence.Record) *[256]uint8 {
	var claimed [256]uint8
	for _, label := range []uint8{Mandible, Maxilla, LeftCanal, RightCanal, LeftSinus, RightSinus, Unnumbered} {
		claimed[label] = label
	}
	for _, position := range evidence.Positions() {
		if claimed[position] = Unnumbered; record.Teeth[position].State == evidence.Present {
			claimed[position] = uint8(position)
		}
	}
	for finding, label := range WorkLabels {
		if slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool { return f.Label == finding }) {
			claimed[label] = label
		}
	}
	return &claimed
}

// WorkLabels gives the label of each kind of dental work that a map outlines.
var WorkLabels = map[evidence.Label]uint8{
	evidence.Implant: Implant, evidence.Crown: Crown, evidence.ProsthesisRelated: Pontic, evidence.RootlessTooth: Pontic,
}
