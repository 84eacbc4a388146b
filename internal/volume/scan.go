package volume

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
)

// Scan is a volume with what result objects need to know of its source.
type Scan struct {
	// The first two indices are the source's columns and rows; the third grows along their cross product,
	// and under gantry tilt its step is not orthogonal to them.
	*Volume
	// Header is one source instance without its pixels and per-frame groups. It is nil for NIfTI.
	Header *dicom.Dataset
	// Slices are the source's frames in order. Slices[k] is plane k of the volume, unless Resampled.
	Slices []Slice
	// Resampled is set where the source's slices were unevenly spaced.
	Resampled bool
}

// Slice identifies one frame of the source.
type Slice struct {
	SOPClassUID    string
	SOPInstanceUID string
	Frame          int    // from 1; 0 in an instance of one frame
	Position       r3.Vec // centre of its first pixel
}
