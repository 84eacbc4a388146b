package volume

import (
	"cmp"
	"math"
	"slices"

	"dentinel/internal/dicom"
)

// Reconstruction holds what it takes to tell that two series show one acquisition, and which shows it better.
type Reconstruction struct {
	Study            string `json:"study"`
	FrameOfReference string `json:"frame_of_reference,omitempty"`
	Irradiation      string `json:"irradiation,omitempty"`
	// Acquired is the time of day, to the second, if stated.
	Acquired string `json:"acquired,omitempty"`
	// Low and High are the corners of the box around the volume.
	Low        [3]float64 `json:"low"`
	High       [3]float64 `json:"high"`
	CoverageML float64    `json:"coverage_ml"`
	Spacing    [3]float64 `json:"spacing"`
	Lossy      bool       `json:"lossy,omitempty"`
	Derived    bool       `json:"derived,omitempty"`
}

func newReconstruction(g Grid, header *dicom.Dataset) Reconstruction {
	r := Reconstruction{
		Study:            header.String(dicom.StudyInstanceUID),
		FrameOfReference: header.String(dicom.FrameOfReferenceUID),
		Irradiation:      header.String(dicom.IrradiationEventUID),
		CoverageML:       math.Abs(g.voxelVolume()) * float64(g.Len()) / 1000,
		Spacing:          g.Spacing(),
		Lossy:            header.String(dicom.LossyImageCompression) == "01",
		Derived:          slices.Contains(imageType(header), "DERIVED"),
	}
	clock := header.String(dicom.AcquisitionTime)
	if stamp := header.String(dicom.AcquisitionDateTime); len(stamp) > len("YYYYMMDD") {
		clock = stamp[len("YYYYMMDD"):]
	}
	r.Acquired = clock[:min(len(clock), len("HHMMSS"))]
	for corner := range 8 {
		index := func(axis int) float64 { return float64((corner>>axis&1)*g.Size[axis]) - 0.5 }
		p := g.Point(index(0), index(1), index(2))
		for axis, v := range [3]float64{p.X, p.Y, p.Z} {
			if corner == 0 {
				r.Low[axis], r.High[axis] = v, v
			}
			r.Low[axis], r.High[axis] = min(r.Low[axis], v), max(r.High[axis], v)
		}
	}
	return r
}

// SameAcquisition reports whether both show the same exposure, and one lies mostly within the other.
// In doubt it says no, so that each gets its report.
func (r Reconstruction) SameAcquisition(other Reconstruction) bool {
	agree := func(a, b string) bool { return a != "" && a == b }
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	exposure := agree(r.Irradiation, other.Irradiation) ||
		!differ(r.Irradiation, other.Irradiation) && !differ(r.Acquired, other.Acquired) &&
			(agree(r.Acquired, other.Acquired) || agree(r.FrameOfReference, other.FrameOfReference))
	shared, mine, theirs := 1.0, 1.0, 1.0
	for axis := range 3 {
		shared *= max(0, min(r.High[axis], other.High[axis])-max(r.Low[axis], other.Low[axis]))
		mine *= r.High[axis] - r.Low[axis]
		theirs *= other.High[axis] - other.Low[axis]
	}
	return agree(r.Study, other.Study) && exposure && shared >= 0.8*min(mine, theirs)
}

// Better reports whether r makes the better report. Slices thin enough for teeth count first, then a clearly
// larger field, then smaller voxels, then being lossless and original. Of two equals, neither is better.
func (r Reconstruction) Better(other Reconstruction) bool {
	const thickMM = 1.05
	// above compares two amounts, of which one must exceed the other by a ratio.
	above := func(a, b, ratio float64) int {
		if a > ratio*b || b > ratio*a {
			return cmp.Compare(a, b)
		}
		return 0
	}
	coarsest := func(r Reconstruction) float64 { return max(thickMM, slices.Max(r.Spacing[:])) }
	voxel := func(r Reconstruction) float64 { return r.Spacing[0] * r.Spacing[1] * r.Spacing[2] }
	order := cmp.Or(above(coarsest(other), coarsest(r), 1.05), above(r.CoverageML, other.CoverageML, 1.25),
		above(voxel(other), voxel(r), 1.05))
	switch {
	case order != 0:
		return order > 0
	case r.Lossy != other.Lossy:
		return other.Lossy
	}
	return other.Derived && !r.Derived
}
