package picture

import (
	"image/color"
	"slices"
	"strconv"

	"dentinel/pipeline/evidence"
)

// A mark is the sign of a finding, on the panoramic view and in the tooth chart.
type mark struct {
	sign, meaning string
	ink           ink
}

// An ink is one colour in two shades: for a dark radiograph, and for paper.
type ink struct{ onDark, onPaper color.RGBA }

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xFF}
}

var (
	attention = ink{rgb(0xFF6E6E), rgb(0xB71C1C)}
	treatment = ink{rgb(0x5CD0FF), rgb(0x0B5FA5)}
	absence   = ink{rgb(0xFFD54A), rgb(0x8A6100)}
	verified  = ink{rgb(0x7BE495), rgb(0x1B6B34)}
	canalInk  = rgb(0xFF9A3C)
	sinusInk  = rgb(0x6FE08A)
)

// inks has a colour for each value of evidence.Mark.Ink.
var inks = map[string]ink{"attention": attention, "treatment": treatment, "absence": absence}

// marksOf returns the signs of some findings, each with its colour.
func marksOf(findings ...evidence.Finding) (marks []mark) {
	for _, sign := range Signs(findings...) {
		marks = append(marks, mark{sign.Text, sign.Meaning, inks[sign.Ink]})
	}
	return marks
}

func hasLabel(findings []evidence.Finding, labels ...evidence.Label) bool {
	return slices.ContainsFunc(findings, func(f evidence.Finding) bool { return slices.Contains(labels, f.Label) })
}

func findingsAt(record evidence.Record, position evidence.FDI) []evidence.Finding {
	return slices.DeleteFunc(slices.Clone(record.Findings), func(f evidence.Finding) bool {
		return f.Position() != position
	})
}

// placeOf returns where a finding lies: its own point, or else its tooth's, or nil.
func placeOf(record evidence.Record, f evidence.Finding) *evidence.Point {
	if f.At != nil {
		return f.At
	}
	return record.Teeth[f.Position()].Center
}

// siteOf returns the centre of a position's tooth, or else the place of its gap, or nil.
func siteOf(record evidence.Record, position evidence.FDI) *evidence.Point {
	at := record.Teeth[position].Center
	for _, f := range record.Findings {
		if at == nil && f.Tooth == position && record.Teeth[position].State == evidence.Absent {
			at = f.At
		}
	}
	return at
}

// replaced reports whether a finding is a gap in which something else stands.
func replaced(record evidence.Record, f evidence.Finding) bool {
	return f.Label == evidence.Missing && f.Tooth.Valid() &&
		hasLabel(findingsAt(record, f.Tooth), evidence.Implant, evidence.ProsthesisRelated)
}

func universal(position evidence.FDI) string { return "#" + strconv.Itoa(position.Universal()) }
