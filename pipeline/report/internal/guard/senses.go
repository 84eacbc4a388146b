package guard

import (
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// "Left or right" and "upper or lower" leave open which is meant, so they may only be denied.
const (
	eitherSide lex.Side = "either"
	eitherJaw  lex.Jaw  = "either"
)

// These wordings of a bone height also say in which jaw it was taken.
const (
	toCanal      lex.Measurement = "height to the canal"
	toSinusFloor lex.Measurement = "height to the sinus floor"
)

// The cues of pronouns. A plural verb has the cue many too.
const (
	one    lex.Cue = "one"
	both   lex.Cue = "both"
	many   lex.Cue = "many"
	former lex.Cue = "former"
	latter lex.Cue = "latter"
)

// The cues of what a phrase speaks of, and how much of it.
const (
	others        lex.Cue = "others"
	atLeastPartly lex.Cue = "at least partly"
	onlyPartly    lex.Cue = "only partly"
	uncut         lex.Cue = "uncut"
	pathology     lex.Cue = "pathology"
	resolution    lex.Cue = "the resolution of all measurements"
)

// The cues that qualify a finding or a denial.
const (
	whereAssessed lex.Cue = "where assessed"
	toBeChecked   lex.Cue = "to be checked"
	boneIsland    lex.Cue = "bone island"
)

// These cues tell one word, with its synonyms, from the others of its role.
const (
	wordBy       lex.Cue = "by"
	wordFor      lex.Cue = "for"
	wordHas      lex.Cue = "has"
	wordNeither  lex.Cue = "neither"
	wordNor      lex.Cue = "nor"
	wordPosition lex.Cue = "position"
	wordSame     lex.Cue = "same"
	wordTo       lex.Cue = "to"
	wordWithout  lex.Cue = "without"
)

// A reason says why something was not assessed, in a record's words.
type reason string

const (
	outOfView   reason = lex.OutOfView
	notRuledOut reason = evidence.NotRuledOut
	unreliable  reason = evidence.SwitchedOff
	// sameReason stands for the reason of the limitation before.
	sameReason reason = "the same reason"
)

// A stockPhrase is a fixed statement, such as a caveat. Its value completes "does not state …" in a message.
type stockPhrase string

const (
	mayBeIncomplete       stockPhrase = "that the scan may be incomplete"
	axesFromSettings      stockPhrase = "that the settings corrected the orientation"
	directionFromSettings stockPhrase = "that the direction came from the settings"
)

// A region is a part of the head that is never examined.
type region string
