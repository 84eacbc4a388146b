package sr

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
)

// A frame is one plane of one segment, a bit for each pixel.
type frame struct {
	plane int
	bits  []byte
}

// segmentation is the anatomy as a binary Segmentation (PS3.3 A.51) in the scan's frame of reference.
func (s *resultSet) segmentation(of series, in Input) (result, error) {
	segments := segmentsOf(in.Record)
	var segmentOf [256]uint8 // counts from 1
	for i, segment := range segments {
		for _, label := range segment.labels {
			segmentOf[label] = uint8(i + 1)
		}
	}
	grid := chooseGrid(in.Scan.Grid, in.Anatomy, &segmentOf)
	framesOf := cutFrames(grid, in.Anatomy, &segmentOf)

	var described, groups []*dicom.Dataset
	var frames []frame
	planeRanks := rankPlanes(framesOf, grid.Size[2])
	for i, segment := range segments {
		if framesOf[i+1] == nil {
			continue
		}
		described = append(described, s.describe(segment, len(described)+1))
		for _, f := range framesOf[i+1] {
			frames = append(frames, f)
			groups = append(groups, s.frameGroups(grid, f.plane, len(described), planeRanks[f.plane], in.Scan.Resampled))
		}
	}
	if frames == nil {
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
		SetItems(dicom.SharedFunctionalGroupsSequence, sharedGroups(grid)).
		SetItems(dicom.PerFrameFunctionalGroupsSequence, groups...).
		SetInt(dicom.NumberOfFrames, len(frames))
	copyRequired(r.Dataset, s.header, dicom.PositionReferenceIndicator)
	setPixels(r, "MONOCHROME2", 1, grid.Size[0], grid.Size[1], 1, packFrames(frames, grid.Size[0]*grid.Size[1]))
	return r, nil
}

// cutFrames returns the planes in which each segment has a pixel.
func cutFrames(grid maskGrid, labels *anatomy.Map, segmentOf *[256]uint8) *[256][]frame {
	var framesOf [256][]frame
	plane := make([]uint8, grid.Size[0]*grid.Size[1])
	for k := range grid.Size[2] {
		grid.sample(plane, k, labels, segmentOf)
		var bitsOf [256][]byte
		for pixel, segment := range plane {
			if segment == 0 {
				continue
			}
			if bitsOf[segment] == nil {
				bitsOf[segment] = make([]byte, (len(plane)+7)/8)
				framesOf[segment] = append(framesOf[segment], frame{k, bitsOf[segment]})
			}
			bitsOf[segment][pixel/8] |= 1 << (pixel % 8)
		}
	}
	return &framesOf
}

// packFrames joins frames with no padding between them (PS3.5 section 8.1.1).
func packFrames(frames []frame, pixels int) []byte {
	size := (len(frames)*pixels + 7) / 8
	packed := make([]byte, size+2)
	for n, f := range frames {
		into, shift := packed[n*pixels/8:], n*pixels%8
		for i, b := range f.bits {
			if b != 0 {
				into[i] |= b << shift
				into[i+1] |= b >> (8 - shift)
			}
		}
	}
	return packed[:size]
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

func sharedGroups(grid maskGrid) *dicom.Dataset {
	row, column, spacing := r3.Unit(grid.Steps[0]), r3.Unit(grid.Steps[1]), grid.Spacing()
	thickness := math.Abs(r3.Dot(grid.Steps[2], r3.Cross(row, column)))
	return dicom.New().
		SetItems(dicom.PlaneOrientationSequence, dicom.New().
			SetFloat(dicom.ImageOrientationPatient, row.X, row.Y, row.Z, column.X, column.Y, column.Z)).
		SetItems(dicom.PixelMeasuresSequence, dicom.New().
			SetFloat(dicom.PixelSpacing, spacing[1], spacing[0]).
			SetFloat(dicom.SliceThickness, thickness).
			SetFloat(dicom.SpacingBetweenSlices, thickness))
}

func (s *resultSet) frameGroups(grid maskGrid, plane, segment, rank int, resampled bool) *dicom.Dataset {
	at := grid.Point(0, 0, float64(plane))
	groups := dicom.New().
		SetItems(dicom.FrameContentSequence, dicom.New().SetInt(dicom.DimensionIndexValues, segment, rank)).
		SetItems(dicom.PlanePositionSequence, dicom.New().SetFloat(dicom.ImagePositionPatient, at.X, at.Y, at.Z)).
		SetItems(dicom.SegmentIdentificationSequence, dicom.New().SetInt(dicom.ReferencedSegmentNumber, segment))
	k := grid.firstSlice + plane*grid.sliceStride
	if resampled || k >= len(s.slices) || s.slices[k].SOPInstanceUID == "" {
		return groups.Set(dicom.DerivationImageSequence) // no one slice lies in this plane
	}
	source := sourceFrame(s.slices[k]).
		SetItems(dicom.PurposeOfReferenceCodeSequence, dcm("121322", "Source image for image processing operation").item()).
		Set(dicom.SpatialLocationsPreserved, map[bool]string{true: "YES", false: "NO"}[grid.whole])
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
