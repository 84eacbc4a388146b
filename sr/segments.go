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
	label          uint8   // in the anatomy map
}

// segmentsOf describes each label that anatomy.Claimed may give.
func segmentsOf(record evidence.Record) []segment {
	structure, object := sct("91723000", "Anatomical Structure"), sct("260787004", "Physical object")
	segments := []segment{
		{"Mandible", structure, codeMandible, "", 85, anatomy.Mandible},
		{"Maxilla", structure, codeMaxilla, "", 115, anatomy.Maxilla},
		{"Right mandibular canal", structure, codeCanal, evidence.Right, 35, anatomy.RightCanal},
		{"Left mandibular canal", structure, codeCanal, evidence.Left, 35, anatomy.LeftCanal},
		{"Right maxillary sinus", structure, codeSinus, evidence.Right, 240, anatomy.RightSinus},
		{"Left maxillary sinus", structure, codeSinus, evidence.Left, 240, anatomy.LeftSinus},
	}
	for i, position := range evidence.Positions() {
		const goldenAngle = 137.5 // neighbours get unlike hues
		segments = append(segments, segment{
			fmt.Sprint("Tooth ", position), structure, toothCode(position), "", goldenAngle * float64(i), uint8(position),
		})
	}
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
	return append(segments,
		segment{"Teeth of undetermined number", structure, codeTooth, "", 330, anatomy.Unnumbered},
		segment{"Implants", object, labelCode(evidence.Implant), "", 190, anatomy.Implant},
		segment{"Prosthetic crowns", object, labelCode(evidence.Crown), "", 290, anatomy.Crown},
		segment{rootlessName, object, labelCode(rootless), "", 150, anatomy.Pontic})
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
