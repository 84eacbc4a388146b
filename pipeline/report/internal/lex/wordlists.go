package lex

import "strings"

// These are lists of words, for [Among] and [Tokens.Without].
const (
	Articles    = "the a an"
	Millimetres = "mm millimetre millimetres millimeter millimeters"
	Degrees     = "° º degree degrees deg"
)

// NumberNames spells the numbers from zero to twenty.
var NumberNames = strings.Fields("zero one two three four five six seven eight nine ten " +
	"eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty")
