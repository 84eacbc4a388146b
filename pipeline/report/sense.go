package report

import "dentinel/pipeline/evidence"

// A role is the part that a phrase plays in a sentence. The parser and the guard share these, and each adds its own.
type role int

const (
	unknown role = iota
	filler
	noun      // a finding, named: "implant"
	adjective // a finding, said of a tooth: "impacted"
	teeth     // numbered or named
	toothWord // "tooth", with no number
	sideWord
	jawWord
	structure // the maxilla, the sinuses or the condyles, by the label of its exclusion
	extent    // how much of a structure the scan holds
	canal
	nearness
	course
	quantity // the name of a measurement
	figure   // its value
	negation
	affirmation // "is seen"
	preposition
	pronoun
	exception
	comma
	and
	or
	with
	stop // a semicolon, or a word such as "whereas"
	colon
	opening
	closing
	sharedRoles
)

// The senses of a side, a jaw and an extent, beyond the sides and the jaws' titles.
const (
	both     = "both"
	whole    = "whole"
	included = "included"
	partly   = "partly"
	excluded = "excluded"
)

// Stand-ins for a label that the rest of the sentence decides.
const (
	present      = "present"
	edentulous   = "edentulous"
	apicalLesion = "apical lesion"
	boneLesion   = "bone lesion"
	ridge        = "ridge"
	atrophy      = "atrophy"
	lesion       = "lesion"
	lingual      = "lingual"
	buccal       = "buccal"
	absence      = "absence"
	implantCrown = "implant with its prosthesis"
	distant      = "distant"
)

var courses = map[evidence.Label]map[evidence.Side]evidence.Label{
	lingual: {evidence.Left: evidence.LeftCanalLingual, evidence.Right: evidence.RightCanalLingual},
	buccal:  {evidence.Left: evidence.LeftCanalBuccal, evidence.Right: evidence.RightCanalBuccal},
}

// owners lists the labels to which each measurement belongs.
var owners = map[evidence.Label][]evidence.Label{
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

// outOfView is the reason for leaving open what the scan does not hold.
const outOfView = "outside the field of view"

// A polarityKind says whether a text states something, denies it or leaves it open.
type polarityKind string

// The polarities.
const (
	polarityPositive polarityKind = "positive"
	polarityNegative polarityKind = "negative"
	polarityUnknown  polarityKind = "unknown"
)
