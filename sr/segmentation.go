package sr

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/internal/volume"
)

const (
	// mostPlainBytes is the size above which a segmentation is deflated, which not every program can read.
	mostPlainBytes = 48e6
	frameOverhead  = 1000 // for the attributes of each frame
	// mostFrameBytes bounds the frames once they are inflated, as a PACS may keep them. A viewer needs 8 times as much.
	mostFrameBytes = 512 << 20
)

var (
	segmentationFractionalType = dicom.Define(0x00620010, "CS", "SegmentationFractionalType")
	maximumFractionalValue     = dicom.Define(0x0062000E, "US", "MaximumFractionalValue")
)

// segmentation is the anatomy as a Segmentation (PS3.3 A.51) on the scan's own images. Viewers overlay no
// frame whose rows and columns differ from those of its source image.
func (s *resultSet) segmentation(of series, in Input) (result, error) {
	grid, origins := in.Scan.Grid, planesOf(in.Scan)
	framesOf := cutFrames(in.Anatomy.Cutter(grid, anatomy.Claimed(in.Record)), origins)
	packed := packedFrames{pixels: grid.Size[0] * grid.Size[1], bits: 1}
	if s.FractionalSeg && packed.pixels%8 != 0 {
		packed.bits = 8
	}
	stride := thin(framesOf, mostFrameBytes/packed.bits/(packed.pixels/8+1))
	makeEven(framesOf, stride, packed.pixels*packed.bits)

	var described, groups []*dicom.Dataset
	planeRanks := rankPlanes(framesOf, len(origins))
	for _, segment := range segmentsOf(in.Record) {
		if len(framesOf[segment.label]) == 0 {
			continue
		}
		described = append(described, s.describe(segment, len(described)+1))
		for _, f := range framesOf[segment.label] {
			packed.frames = append(packed.frames, f)
			groups = append(groups, s.frameGroups(origins[f.plane], f.plane, len(described), planeRanks[f.plane]))
		}
	}
	if groups == nil {
		return result{}, errors.New("the anatomy has no structure inside the scan")
	}

	r := s.instance(of)
	s.derivedFromScan(r)
	s.replacesImage(r)
	s.setDimensions(r)
	r.Set(dicom.FrameOfReferenceUID, s.frameOfReferenceUID()).
		Set(dicom.ImageType, "DERIVED", "PRIMARY").
		Set(dicom.ContentLabel, "DENTINEL").
		Set(dicom.ContentDescription, s.status()).
		Set(dicom.ContentCreatorName, s.signer()).
		Set(dicom.SegmentationType, "BINARY").
		Set(dicom.SegmentsOverlap, "NO").
		Set(dicom.LossyImageCompression, s.lossy()).
		SetItems(dicom.SegmentSequence, described...).
		SetItems(dicom.SharedFunctionalGroupsSequence, sharedGroups(in.Scan, stride)).
		SetItems(dicom.PerFrameFunctionalGroupsSequence, groups...).
		SetInt(dicom.NumberOfFrames, len(groups))
	copyRequired(r.Dataset, s.header, dicom.PositionReferenceIndicator)
	setPixels(r, "MONOCHROME2", 1, grid.Size[0], grid.Size[1], packed.bits, nil)
	if packed.bits == 8 {
		r.Set(dicom.SegmentationType, "FRACTIONAL").Set(segmentationFractionalType, "OCCUPANCY").
			SetInt(maximumFractionalValue, 1)
	}
	r.pixels, r.deflated = packed, packed.Size()+int64(len(groups))*frameOverhead > mostPlainBytes
	return r, nil
}

// planesOf returns the first pixel's place in each of the scan's images. If they were unevenly spaced, those are not
// the planes of the volume.
func planesOf(scan *volume.Scan) (origins []r3.Vec) {
	if scan.Resampled {
		for _, slice := range scan.Slices {
			origins = append(origins, slice.Position)
		}
		return origins
	}
	for k := range scan.Size[2] {
		origins = append(origins, scan.Point(0, 0, float64(k)))
	}
	return origins
}

// rankPlanes numbers the planes that have a frame, from 1 and with no gap, as a dimension index must be.
func rankPlanes(framesOf *[256][]frame, planes int) []int {
	ranks := make([]int, planes)
	for _, frames := range framesOf {
		for _, f := range frames {
			ranks[f.plane] = 1
		}
	}
	for k := 1; k < planes; k++ {
		ranks[k] += ranks[k-1]
	}
	return ranks
}

func (s *resultSet) setDimensions(r result) {
	uid := s.uid("dimensions")
	dimension := func(name string, index, group dicom.Tag) *dicom.Dataset {
		return dicom.New().Set(dicom.DimensionOrganizationUID, uid).Set(dicom.DimensionDescriptionLabel, name).
			SetInt(dicom.DimensionIndexPointer, int(index)).SetInt(dicom.FunctionalGroupPointer, int(group))
	}
	r.SetItems(dicom.DimensionOrganizationSequence, dicom.New().Set(dicom.DimensionOrganizationUID, uid))
	r.SetItems(dicom.DimensionIndexSequence,
		dimension("Segment Number", dicom.ReferencedSegmentNumber, dicom.SegmentIdentificationSequence),
		dimension("Image Position Patient", dicom.ImagePositionPatient, dicom.PlanePositionSequence))
}

func sharedGroups(scan *volume.Scan, stride int) *dicom.Dataset {
	row, column, spacing := r3.Unit(scan.Steps[0]), r3.Unit(scan.Steps[1]), scan.Spacing()
	thickness := math.Abs(r3.Dot(scan.Steps[2], r3.Cross(row, column))) * float64(stride)
	measures := dicom.New().SetFloat(dicom.PixelSpacing, spacing[1], spacing[0]).SetFloat(dicom.SliceThickness, thickness)
	if !scan.Resampled {
		measures.SetFloat(dicom.SpacingBetweenSlices, thickness)
	}
	return dicom.New().
		SetItems(dicom.PlaneOrientationSequence, dicom.New().
			SetFloat(dicom.ImageOrientationPatient, row.X, row.Y, row.Z, column.X, column.Y, column.Z)).
		SetItems(dicom.PixelMeasuresSequence, measures)
}

func (s *resultSet) frameGroups(at r3.Vec, plane, segment, rank int) *dicom.Dataset {
	groups := dicom.New().
		SetItems(dicom.FrameContentSequence, dicom.New().SetInt(dicom.DimensionIndexValues, segment, rank)).
		SetItems(dicom.PlanePositionSequence, dicom.New().SetFloat(dicom.ImagePositionPatient, at.X, at.Y, at.Z)).
		SetItems(dicom.SegmentIdentificationSequence, dicom.New().SetInt(dicom.ReferencedSegmentNumber, segment))
	if plane >= len(s.slices) || s.slices[plane].SOPInstanceUID == "" {
		return groups.Set(dicom.DerivationImageSequence) // The image has no UID by which to name it.
	}
	source := sourceFrame(s.slices[plane]).
		SetItems(dicom.PurposeOfReferenceCodeSequence, dcm("121322", "Source image for image processing operation").item()).
		Set(dicom.SpatialLocationsPreserved, "YES")
	return groups.SetItems(dicom.DerivationImageSequence, dicom.New().
		SetItems(dicom.DerivationCodeSequence, dcm("113076", "Segmentation").item()).
		SetItems(dicom.SourceImageSequence, source))
}

// lossy passes on whether the scan was ever compressed with loss.
func (s *resultSet) lossy() string {
	if s.header.String(dicom.LossyImageCompression) == "01" {
		return "01"
	}
	return "00"
}

func setPixels(r result, photometric string, samples, columns, rows, bits int, pixels []byte) {
	r.Set(dicom.PhotometricInterpretation, photometric).
		SetInt(dicom.SamplesPerPixel, samples).
		SetInt(dicom.Columns, columns).SetInt(dicom.Rows, rows).
		SetInt(dicom.BitsAllocated, bits).SetInt(dicom.BitsStored, bits).SetInt(dicom.HighBit, bits-1).
		SetInt(dicom.PixelRepresentation, 0).
		SetBytes(dicom.PixelData, pixels)
}
