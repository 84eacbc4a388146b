package sr

import (
	"fmt"
	"math"
	"slices"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/pipeline/evidence"
)

// A segment is one structure of the segmentation.
type segment struct {
	name           string
	category, kind code
	side           evidence.Side
	hue            float64 // degrees around the CIELab colour wheel
	labels         []uint8 // in the anatomy map
}

// segmentsOf lists the structures that may be shown. The mask claims nothing that the record does
// not: a tooth has its number only if the record calls it present, and dental work needs a finding.
func segmentsOf(record evidence.Record) []segment {
	structure, object := sct("91723000", "Anatomical Structure"), sct("260787004", "Physical object")
	segments := []segment{
		{"Mandible", structure, codeMandible, "", 85, []uint8{anatomy.Mandible}},
		{"Maxilla", structure, codeMaxilla, "", 115, []uint8{anatomy.Maxilla}},
		{"Right mandibular canal", structure, codeCanal, evidence.Right, 35, []uint8{anatomy.RightCanal}},
		{"Left mandibular canal", structure, codeCanal, evidence.Left, 35, []uint8{anatomy.LeftCanal}},
		{"Right maxillary sinus", structure, codeSinus, evidence.Right, 240, []uint8{anatomy.RightSinus}},
		{"Left maxillary sinus", structure, codeSinus, evidence.Left, 240, []uint8{anatomy.LeftSinus}},
	}
	unnumbered := segment{"Teeth of undetermined number", structure, codeTooth, "", 330, []uint8{anatomy.Unnumbered}}
	for i, position := range evidence.Positions() {
		if record.Teeth[position].State != evidence.Present {
			unnumbered.labels = append(unnumbered.labels, uint8(position))
			continue
		}
		const goldenAngle = 137.5 // neighbours get unlike hues
		segments = append(segments, segment{
			fmt.Sprint("Tooth ", position), structure, toothCode(position), "", goldenAngle * float64(i),
			[]uint8{uint8(position)},
		})
	}
	segments = append(segments, unnumbered)
	found := func(label evidence.Label) bool {
		return slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool { return f.Label == label })
	}
	// The map has one label for pontics and other rootless teeth, so they share a segment.
	rootlessName, rootless := "Pontics", evidence.ProsthesisRelated
	if found(evidence.RootlessTooth) && found(evidence.ProsthesisRelated) {
		rootlessName = "Pontics and denture or template teeth"
	} else if found(evidence.RootlessTooth) {
		rootlessName, rootless = "Denture or template teeth", evidence.RootlessTooth
	}
	for _, work := range []struct {
		name    string
		finding evidence.Label
		label   uint8
		hue     float64
	}{
		{"Implants", evidence.Implant, anatomy.Implant, 190},
		{"Prosthetic crowns", evidence.Crown, anatomy.Crown, 290},
		{rootlessName, rootless, anatomy.Pontic, 150},
	} {
		if found(work.finding) {
			segments = append(segments, segment{work.name, object, labelCode(work.finding), "", work.hue, []uint8{work.label}})
		}
	}
	return segments
}

func (s *resultSet) describe(of segment, number int) *dicom.Dataset {
	kind := of.kind.item()
	if side, ok := sideCodes[of.side]; ok {
		kind.SetItems(dicom.SegmentedPropertyTypeModifierCodeSequence, side.item())
	}
	const lightness, chroma = 72, 45
	b, a := math.Sincos(of.hue * math.Pi / 180)
	return dicom.New().
		SetInt(dicom.SegmentNumber, number).
		Set(dicom.SegmentLabel, of.name).
		SetItems(dicom.SegmentedPropertyCategoryCodeSequence, of.category.item()).
		SetItems(dicom.SegmentedPropertyTypeCodeSequence, kind).
		SetInt(dicom.RecommendedDisplayCIELabValue, lightness*0xFFFF/100, int((chroma*a+128)*257), int((chroma*b+128)*257)).
		Set(dicom.SegmentAlgorithmType, "AUTOMATIC").
		Set(dicom.SegmentAlgorithmName, s.modelName()).
		SetItems(dicom.SegmentationAlgorithmIdentificationSequence, dicom.New().
			SetItems(dicom.AlgorithmFamilyCodeSequence, dcm("123110", "Artificial Intelligence").item()).
			Set(dicom.AlgorithmName, s.modelName()).
			Set(dicom.AlgorithmVersion, s.modelVersion()))
}
