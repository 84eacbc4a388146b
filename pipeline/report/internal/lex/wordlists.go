package lex

import "strings"

const (
	Articles    = "the a an"
	Millimetres = "mm millimetre millimetres millimeter millimeters"
	Degrees     = "° º degree degrees deg"
)

var NumberNames = strings.Fields("zero one two three four five six seven eight nine ten " +
	"eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty")
