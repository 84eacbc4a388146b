package sr

import (
	"fmt"
	"strconv"

	"dentinel/internal/dicom"
	"dentinel/internal/results/picture"
)

// sections are those of the planning pages, each a Secondary Capture Image (PS3.3 A.8.1) that has its place in the
// scan's frame of reference. One frame to an instance is the form that every viewer can measure on.
func (s *resultSet) sections(in Input) ([]result, error) {
	sections, err := picture.Sections(s.study(in))
	if err != nil {
		return nil, fmt.Errorf("drawing the planning sections: %w", err)
	}
	results := make([]result, len(sections))
	for i, section := range sections {
		r := s.capture(sectionsSeries, section.Image, dcm("113072", "Multiplanar reformatting"))
		s.replacesImage(r)
		r.Set(dicom.SOPInstanceUID, s.uid("section", strconv.Itoa(i))).
			SetInt(dicom.InstanceNumber, i+1).
			Set(dicom.DerivationDescription, section.Description).
			Set(dicom.ImageComments, section.Description+". "+s.status()).
			Set(dicom.PatientOrientation).
			Set(dicom.FrameOfReferenceUID, s.frameOfReferenceUID()).Set(dicom.PositionReferenceIndicator).
			SetFloat(dicom.PixelSpacing, section.PixelMM, section.PixelMM).
			SetFloat(dicom.ImagePositionPatient, section.Corner[:]...).
			SetFloat(dicom.ImageOrientationPatient, append(section.Right[:], section.Down[:]...)...)
		results[i] = r
	}
	return results, nil
}
