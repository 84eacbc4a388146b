package lex

import (
	"slices"

	"dentinel/pipeline/evidence"
)

// A Sense is what a phrase means within its role, or nil if the role says it all. It is an
// [evidence.Label], a [Side], a [Jaw], a [Measurement], a [Cue], or of a type that one grammar adds.
// It is never a plain string, so senses of two kinds are never equal.
type Sense any

// As returns a sense if it is of one kind, or else "".
func As[T ~string](sense Sense) T {
	value, _ := sense.(T)
	return value
}

// A Cue is a sense that only the grammar uses. The rest of the sentence decides what it states.
type Cue string

// These cues say how much of something is meant.
const (
	Whole    Cue = "whole"
	Included Cue = "included"
	Partly   Cue = "partly"
	Excluded Cue = "excluded"
)

// These cues name a finding without settling its label.
const (
	Present      Cue = "present"
	Absence      Cue = "absence"
	Edentulous   Cue = "edentulous"
	Ridge        Cue = "ridge"
	Atrophy      Cue = "atrophy"
	Lesion       Cue = "lesion"
	ApicalLesion Cue = "apical lesion"
	BoneLesion   Cue = "bone lesion"
	ImplantCrown Cue = "implant with its prosthesis"
	Lingual      Cue = "lingual"
	Buccal       Cue = "buccal"
	Distant      Cue = "distant"
)

// IsLesion reports whether a sense is that of a lesion of any kind.
func IsLesion(sense Sense) bool {
	return slices.Contains([]Sense{
		Lesion, BoneLesion, ApicalLesion, evidence.LesionRelated, evidence.OsteolyticLesion, evidence.OsteoscleroticLesion,
	}, sense)
}

// Of is the sense of the preposition "of", which does not locate anything.
const Of Cue = "of"

// Courses gives the label of each course of the canal on each side.
var Courses = map[Sense]map[evidence.Side]evidence.Label{
	Lingual: {evidence.Left: evidence.LeftCanalLingual, evidence.Right: evidence.RightCanalLingual},
	Buccal:  {evidence.Left: evidence.LeftCanalBuccal, evidence.Right: evidence.RightCanalBuccal},
}

// A Measurement is the name of one, as a record spells it.
type Measurement string

// The measurements that a grammar has words or rules for.
const (
	Distance    Measurement = evidence.DistanceMM
	Angle       Measurement = evidence.AngleDeg
	Length      Measurement = evidence.LengthMM
	WholeLength Measurement = evidence.WholeLengthMM
	Diameter    Measurement = evidence.DiameterMM
	BoneHeight  Measurement = evidence.BoneHeightMM
	BoneWidth   Measurement = evidence.BoneWidthMM
	Size        Measurement = evidence.SizeMM
	BridgeSpan  Measurement = evidence.SpanMM
	ApexGap     Measurement = evidence.ApexGapMM
	NeckToCrest Measurement = evidence.BoneLossMM
	Thickness   Measurement = evidence.ThicknessMM
	Resolution  Measurement = evidence.ResolutionMM
)

// Owners lists the labels to which the measurement belongs.
func (m Measurement) Owners() []evidence.Label { return evidence.Measurement(string(m)).Of }

// IsAngle reports whether the measurement is in degrees.
func (m Measurement) IsAngle() bool { return evidence.Measurement(string(m)).Unit() == "deg" }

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
