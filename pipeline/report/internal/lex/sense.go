package lex

import "dentinel/pipeline/evidence"

// A Role is the part that a phrase plays in a sentence. The parser and the guard share these, and each adds its own.
type Role int

const (
	UnknownWord Role = iota
	Filler
	Noun      // a finding, named: "implant"
	Adjective // a finding, said of a tooth: "impacted"
	Teeth     // numbered or named
	ToothWord // "tooth", with no number
	SideWord
	JawWord
	Structure // the maxilla, the sinuses or the condyles, by the label of its exclusion
	Extent    // how much of a structure the scan holds
	Canal
	Nearness
	Course
	Quantity // the name of a measurement
	Figure   // its value
	Negation
	Affirmation // "is seen"
	Preposition
	Pronoun
	Exception
	Comma
	And
	Or
	With
	Stop // a semicolon, or a word such as "whereas"
	Colon
	Opening
	Closing
	SharedRoles
)

// The senses of a side, a jaw and an extent, beyond the sides and the jaws' titles.
const (
	Both     = "both"
	Whole    = "whole"
	Included = "included"
	Partly   = "partly"
	Excluded = "excluded"
)

// Stand-ins for a label that the rest of the sentence decides.
const (
	Present      = "present"
	Edentulous   = "edentulous"
	ApicalLesion = "apical lesion"
	BoneLesion   = "bone lesion"
	Ridge        = "ridge"
	Atrophy      = "atrophy"
	Lesion       = "lesion"
	Lingual      = "lingual"
	Buccal       = "buccal"
	Absence      = "absence"
	ImplantCrown = "implant with its prosthesis"
	Distant      = "distant"
)

var Courses = map[evidence.Label]map[evidence.Side]evidence.Label{
	Lingual: {evidence.Left: evidence.LeftCanalLingual, evidence.Right: evidence.RightCanalLingual},
	Buccal:  {evidence.Left: evidence.LeftCanalBuccal, evidence.Right: evidence.RightCanalBuccal},
}

// Owners lists the labels to which each measurement belongs.
var Owners = map[evidence.Label][]evidence.Label{
	evidence.LengthMM:      {evidence.Implant},
	evidence.WholeLengthMM: {evidence.Implant},
	evidence.DiameterMM:    {evidence.Implant},
	evidence.BoneHeightMM:  {evidence.Missing, evidence.AtrophyMaxilla, evidence.AtrophyMandible, evidence.AtrophySevere},
	evidence.BoneWidthMM:   {evidence.Missing},
	evidence.AngleDeg:      {evidence.Impacted},
	evidence.SpanMM:        {evidence.ProsthesisRelated},
	evidence.DistanceMM:    {evidence.ToothCloseToCanal, evidence.LesionCloseToCanal, evidence.Implant},
	evidence.SizeMM:        {evidence.LesionRelated, evidence.OsteolyticLesion, evidence.OsteoscleroticLesion},
}

// OutOfView is the reason for leaving open what the scan does not hold.
const OutOfView = "outside the field of view"

// A Polarity says whether a text states something, denies it or leaves it open.
type Polarity string

// The polarities.
const (
	Positive Polarity = "positive"
	Negative Polarity = "negative"
	Unknown  Polarity = "unknown"
)
