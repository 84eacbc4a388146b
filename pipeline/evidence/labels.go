package evidence

import "slices"

// The labels of one position (Table 5). A finding with one of them has a Tooth, unless the position
// is in doubt: then it has at most a Side.
const (
	Missing             Label = "missing"
	Implant             Label = "implant"
	Crown               Label = "crown"
	Restoration         Label = "restoration"
	EndodonticTreatment Label = "endodontic_treatment"
	ProsthesisRelated   Label = "prosthesis_related"
	Impacted            Label = "impacted_or_disodontiasis"
	Caries              Label = "caries"
	RootRemnant         Label = "root_remnant"
	RootFracture        Label = "root_fracture"
	LesionRelated       Label = "lesion_related"
)

// The labels of the scan as a whole (Table 6).
const (
	MaxillaPartiallyIncluded Label = "maxilla_partially_included"
	MaxillaNotIncluded       Label = "maxilla_not_included"
	SinusesNotIncluded       Label = "maxillary_sinuses_not_included"
	CondylesNotIncluded      Label = "mandibular_condyles_not_included"
	Periodontitis            Label = "periodontitis_present"
	AtrophyMaxilla           Label = "atrophy_maxilla"
	AtrophyMandible          Label = "atrophy_mandible"
	AtrophySevere            Label = "atrophy_severe"
	OsteolyticLesion         Label = "osteolytic_lesion_present"
	OsteoscleroticLesion     Label = "osteosclerotic_lesion_present"
	SinusPathology           Label = "sinus_pathology_present"
	PoorQuality              Label = "poor_quality_or_artifact"
)

// The labels of relations to the mandibular (inferior alveolar) canal (Table 7).
const (
	Tooth38CloseToCanal Label = "38_close_to_left_IAC"
	Tooth48CloseToCanal Label = "48_close_to_right_IAC"
	ToothCloseToCanal   Label = "any_tooth_close_to_IAC"
	LesionCloseToCanal  Label = "lesion_close_to_IAC"
	LeftCanalLingual    Label = "left_IAC_predominantly_lingual"
	LeftCanalBuccal     Label = "left_IAC_predominantly_buccal"
	RightCanalLingual   Label = "right_IAC_predominantly_lingual"
	RightCanalBuccal    Label = "right_IAC_predominantly_buccal"
)

// Kind says what a label describes.
type Kind int

// The kinds of label. The zero Kind is that of an unknown label.
const (
	ToothKind Kind = iota + 1
	GlobalKind
	RelationKind
)

// Labels returns the labels of a kind, in the paper's order.
func (k Kind) Labels() []Label {
	switch k {
	case ToothKind:
		return []Label{
			Missing, Implant, Crown, Restoration, EndodonticTreatment, ProsthesisRelated,
			Impacted, Caries, RootRemnant, RootFracture, LesionRelated,
		}
	case GlobalKind:
		return []Label{
			MaxillaPartiallyIncluded, MaxillaNotIncluded, SinusesNotIncluded, CondylesNotIncluded,
			Periodontitis, AtrophyMaxilla, AtrophyMandible, AtrophySevere,
			OsteolyticLesion, OsteoscleroticLesion, SinusPathology, PoorQuality,
		}
	case RelationKind:
		return []Label{
			Tooth38CloseToCanal, Tooth48CloseToCanal, ToothCloseToCanal, LesionCloseToCanal,
			LeftCanalLingual, LeftCanalBuccal, RightCanalLingual, RightCanalBuccal,
		}
	}
	return nil
}

// Labels returns all 31 labels, in the paper's order.
func Labels() []Label {
	return slices.Concat(ToothKind.Labels(), GlobalKind.Labels(), RelationKind.Labels())
}

// Kind returns what the label describes, or zero for an unknown label.
func (l Label) Kind() Kind {
	for kind := ToothKind; kind <= RelationKind; kind++ {
		if slices.Contains(kind.Labels(), l) {
			return kind
		}
	}
	return 0
}

// Tooth returns the position that the label itself names, or zero.
func (l Label) Tooth() FDI {
	switch l {
	case Tooth38CloseToCanal:
		return 38
	case Tooth48CloseToCanal:
		return 48
	}
	return 0
}

// Side returns the side that the label itself names, or "".
func (l Label) Side() Side {
	switch l {
	case Tooth38CloseToCanal, LeftCanalLingual, LeftCanalBuccal:
		return Left
	case Tooth48CloseToCanal, RightCanalLingual, RightCanalBuccal:
		return Right
	}
	return ""
}

// Rival returns the label that cannot hold together with this one, or "".
func (l Label) Rival() Label {
	switch l {
	case MaxillaPartiallyIncluded:
		return MaxillaNotIncluded
	case MaxillaNotIncluded:
		return MaxillaPartiallyIncluded
	}
	return oppositeCourse[l]
}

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
	ResolutionMM  = "resolution_mm"   // the voxel size at which the finding's other measurements were made
)
