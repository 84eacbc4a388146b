// Package anatomy finds the jaws and teeth in a scan, and numbers the teeth.
package anatomy

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// The label scheme is ToothFairy2's: these structures, and each tooth under its FDI number.
const (
	Background uint8 = 0
	Mandible   uint8 = 1
	Maxilla    uint8 = 2
	LeftCanal  uint8 = 3
	RightCanal uint8 = 4
	LeftSinus  uint8 = 5
	RightSinus uint8 = 6
	Pontic     uint8 = 8
	Crown      uint8 = 9
	Implant    uint8 = 10
	// Unnumbered is a tooth whose number is in doubt.
	Unnumbered uint8 = 50
)

// Map is where each structure lies in a scan.
type Map struct {
	// Grid is aligned with the patient's axes, and is usually coarser than the scan's.
	volume.Grid
	Labels []uint8
	// Arch follows the dental arch from the patient's right to the left, a point each millimetre,
	// near the plane of the bite. Its ends may lie outside the field of view.
	Arch []r3.Vec
}
