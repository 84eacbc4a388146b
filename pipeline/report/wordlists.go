package report

import "strings"

const (
	articles    = "the a an"
	millimetres = "mm millimetre millimetres millimeter millimeters"
	degrees     = "° º degree degrees deg"
)

var numberNames = strings.Fields("zero one two three four five six seven eight nine ten " +
	"eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty")
