package evidence

import "slices"

// The names of a finding's details. Only the impaction of a third molar has any, and it may lack each.
const (
	Direction = "direction"  // of the tooth's long axis
	CanalSide = "canal_side" // the side of the roots on which the mandibular canal runs
	CanalWall = "canal_wall" // whether bone separates the tooth from the canal
)

// The values of Direction.
const (
	Vertical     = "vertical"
	Mesioangular = "mesioangular"
	Distoangular = "distoangular"
	Horizontal   = "horizontal"
	Inverted     = "inverted"
)

// The values of CanalSide.
const (
	CanalBuccal  = "buccal"
	CanalLingual = "lingual"
	CanalBelow   = "below"
	CanalBetween = "between"
)

// The values of CanalWall.
const (
	WallPresent = "present"
	WallAbsent  = "absent"
)

// DetailInfo is a row of the table of details. It describes one value of one detail.
type DetailInfo struct {
	// Name and Value are the detail's key and value in a Finding.
	Name, Value string
	// Words state the value in a report.
	Words string
	// Concept is the code of the name in a structured report, and Code is that of the value.
	Concept, Code Code
}

var (
	direction = private("DIRECTION", "Direction of the impacted tooth")
	canalSide = private("CANAL_SIDE", "Position of the mandibular canal relative to the roots")
	canalWall = private("CANAL_WALL", "Bone between the tooth and the mandibular canal")
)

// detailTable has a row for each value of each detail, in the order in which a report gives them.
var detailTable = []DetailInfo{
	{Direction, Vertical, "vertical", direction, private("VERTICAL", "Vertical")},
	{Direction, Mesioangular, "mesioangular", direction, private("MESIOANGULAR", "Mesioangular")},
	{Direction, Distoangular, "distoangular", direction, private("DISTOANGULAR", "Distoangular")},
	{Direction, Horizontal, "horizontal", direction, private("HORIZONTAL", "Horizontal")},
	{Direction, Inverted, "inverted", direction, private("INVERTED", "Inverted")},
	{CanalSide, CanalBuccal, "canal buccal to the roots", canalSide, private("CANAL_BUCCAL", "Buccal to the roots")},
	{CanalSide, CanalLingual, "canal lingual to the roots", canalSide, private("CANAL_LINGUAL", "Lingual to the roots")},
	{CanalSide, CanalBelow, "canal below the roots", canalSide, private("CANAL_BELOW", "Below the roots")},
	{CanalSide, CanalBetween, "canal between the roots", canalSide, private("CANAL_BETWEEN", "Between the roots")},
	{CanalWall, WallPresent, "bone between tooth and canal", canalWall, sct("52101004", "Present")},
	{CanalWall, WallAbsent, "no bone between tooth and canal", canalWall, sct("272519000", "Absent")},
}

// Details returns the table of details.
func Details() []DetailInfo { return slices.Clone(detailTable) }

// KnownDetails returns the rows of the finding's details, in the order in which a report gives them.
// It leaves out a detail or a value from a later release.
func (f Finding) KnownDetails() []DetailInfo {
	return slices.DeleteFunc(Details(), func(d DetailInfo) bool { return f.Details[d.Name] != d.Value })
}
