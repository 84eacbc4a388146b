package evidence

import (
	"slices"
	"strings"
)

// The names of a finding's measurements. Each ends in its unit.
const (
	DistanceMM    = "distance_mm"     // least distance to the mandibular canal
	AngleDeg      = "angle_deg"       // inclination of a tooth's long axis
	LengthMM      = "length_mm"       // of the part of an implant that lies in bone
	WholeLengthMM = "whole_length_mm" // of an implant's metal, with any abutment
	DiameterMM    = "diameter_mm"     // of an implant
	BoneHeightMM  = "bone_height_mm"  // at a gap, from the crest to the canal or the sinus floor
	BoneWidthMM   = "bone_width_mm"   // at a gap, across the ridge
	SizeMM        = "size_mm"         // greatest extent of a lesion
	SpanMM        = "span_mm"         // of a bridge, along the arch
	ApexGapMM     = "apex_gap_mm"     // by which a root filling ends short of the apex, the greatest among the canals
	BoneLossMM    = "bone_loss_mm"    // from a tooth's neck, the cemento-enamel junction, to the crest
	ThicknessMM   = "thickness_mm"    // of a sinus's lining or fluid
	ResolutionMM  = "resolution_mm"   // the voxel size at which the finding's other measurements were made
)

// The measurements that only the planning pages show.
const (
	BoneWidth1MM = "bone_width_1_mm" // across the ridge, 1 mm below the crest; BoneWidthMM is taken at 3 mm
	BoneWidth5MM = "bone_width_5_mm"
	BoneWidth7MM = "bone_width_7_mm"
	GapLengthMM  = "gap_length_mm" // least distance between the teeth on both sides of a run of gaps
	ClearanceMM  = "clearance_mm"  // least distance to the canal, of an impacted third molar that is not close to it
)

// MeasurementInfo is a row of the table of measurements.
type MeasurementInfo struct {
	// Name is the measurement's key in a Finding.
	Name string
	// Words name it in a report.
	Words string
	// Code is its code in a structured report.
	Code Code
	// Of lists the labels to which a written report's figure of this name can belong.
	Of []Label
}

// ForPlanning reports whether the measurement is left out of the report's sentences.
func (m MeasurementInfo) ForPlanning() bool {
	return slices.Contains([]string{BoneWidth1MM, BoneWidth5MM, BoneWidth7MM, GapLengthMM, ClearanceMM}, m.Name)
}

// measurementTable has a row for each measurement, in the order in which a report gives them.
var measurementTable = []MeasurementInfo{
	{
		SizeMM, "size", private("SIZE", "Greatest extent"),
		[]Label{LesionRelated, OsteolyticLesion, OsteoscleroticLesion},
	},
	{SpanMM, "span", private("SPAN", "Span of the bridge"), []Label{ProsthesisRelated}},
	{LengthMM, "length", sct("410668003", "Length"), []Label{Implant}},
	{WholeLengthMM, "whole length", private("WHOLE_LENGTH", "Whole length of the implant"), []Label{Implant}},
	{DiameterMM, "diameter", private("DIAMETER", "Diameter"), []Label{Implant}},
	{
		BoneHeightMM, "bone height", dcm("121207", "Height"),
		[]Label{Missing, AtrophyMaxilla, AtrophyMandible, AtrophySevere},
	},
	{BoneWidthMM, "bone width", sct("103355008", "Width"), []Label{Missing}},
	{BoneWidth1MM, "bone width 1 mm below the crest", private("WIDTH_AT_1", "Width 1 mm below the crest"), nil},
	{BoneWidth5MM, "bone width 5 mm below the crest", private("WIDTH_AT_5", "Width 5 mm below the crest"), nil},
	{BoneWidth7MM, "bone width 7 mm below the crest", private("WIDTH_AT_7", "Width 7 mm below the crest"), nil},
	{GapLengthMM, "length of the gap", private("GAP_LENGTH", "Distance between the neighbouring teeth"), nil},
	{ClearanceMM, "least distance to the canal", private("CLEARANCE", "Least distance to the mandibular canal"), nil},
	{AngleDeg, "angle", private("ANGLE", "Inclination of the long axis"), []Label{Impacted}},
	{
		DistanceMM, "distance to the canal", dcm("121206", "Distance"),
		[]Label{ToothCloseToCanal, LesionCloseToCanal, Implant},
	},
	{
		ApexGapMM, "distance from filling to apex", private("APEX_GAP", "Distance from the root filling to the apex"),
		[]Label{EndodonticTreatment},
	},
	{
		BoneLossMM, "distance from neck to crest",
		private("NECK_TO_CREST", "Distance from the cemento-enamel junction to the crest"), []Label{BoneLoss},
	},
	{
		ThicknessMM, "thickness of lining or fluid", private("THICKNESS", "Thickness of the lining or fluid"),
		[]Label{SinusPathology},
	},
	{ResolutionMM, "resolution", private("RESOLUTION", "Resolution of the measurement"), nil},
}

// Measurements returns the names of all measurements, in the order in which a report gives them.
func Measurements() []string {
	names := make([]string, len(measurementTable))
	for i, m := range measurementTable {
		names[i] = m.Name
	}
	return names
}

// Measurement returns a measurement's row of the table. One from a later release has no row, so its words spell it out.
func Measurement(name string) MeasurementInfo {
	for _, m := range measurementTable {
		if m.Name == name {
			m.Of = slices.Clone(m.Of)
			return m
		}
	}
	m := MeasurementInfo{Name: name}
	m.Words = spaced(strings.TrimSuffix(name, "_"+m.Unit()))
	return m
}

// Unit returns the unit in which the measurement's name ends, as UCUM spells it: "mm", "deg", or "" for none.
func (m MeasurementInfo) Unit() string {
	for _, unit := range []string{"mm", "deg"} {
		if strings.HasSuffix(m.Name, "_"+unit) {
			return unit
		}
	}
	return ""
}
