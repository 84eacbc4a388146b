package sr

import (
	"fmt"
	"strings"

	"dentinel/internal/dicom"
	"dentinel/internal/results/picture"
)

// draw makes the PDF and the panoramic view, for the many viewers that show no SR.
func (s *resultSet) draw(in Input) (picture.Pictures, error) {
	valid := patientAndStudy(s.header)
	var signer string
	if s.signed() {
		signer = s.Signature.Name
	}
	drawn, err := picture.Draw(picture.Study{
		View: in.View, Record: in.Record, Report: in.Report,
		Revision: s.Revision, Time: s.Time, Signer: signer, Universal: s.Universal,
		Identity: picture.Identity{
			PatientName: s.header.String(dicom.PatientName),
			PatientID:   s.header.String(dicom.PatientID),
			BirthDate:   valid.String(dicom.PatientBirthDate),
			Sex:         valid.String(dicom.PatientSex),
			StudyDate:   valid.String(dicom.StudyDate),
			StudyTime:   valid.String(dicom.StudyTime),
			Accession:   s.header.String(dicom.AccessionNumber),
			Description: s.header.String(dicom.StudyDescription),
			Referrer:    s.header.String(dicom.ReferringPhysicianName),
			Institution: s.header.String(dicom.InstitutionName),
			Scanner: strings.TrimSpace(s.header.String(dicom.Manufacturer) + " " +
				s.header.String(dicom.ManufacturerModelName)),
		},
	})
	if err != nil {
		return drawn, fmt.Errorf("drawing the results: %w", err)
	}
	return drawn, nil
}

// encapsulatedPDF is the report as an Encapsulated PDF (PS3.3 A.45.1).
func (s *resultSet) encapsulatedPDF(of series, _ Input) (result, error) {
	drawn, err := s.drawn()
	if err != nil {
		return result{}, err
	}
	file := drawn.PDF
	r := s.instance(of)
	r.Set(dicom.ConversionType, "WSD").
		Set(dicom.AcquisitionDateTime).
		Set(dicom.BurnedInAnnotation, "YES").
		Set(dicom.DocumentTitle, "Dental cone-beam CT report: "+s.status()).
		SetItems(dicom.ConceptNameCodeSequence, codeCTReport.item()).
		Set(dicom.VerificationFlag, s.verification()).
		Set(dicom.MIMETypeOfEncapsulatedDocument, "application/pdf").
		SetInt(dicom.EncapsulatedDocumentLength, len(file)).
		SetBytes(dicom.EncapsulatedDocument, file)
	if sources := s.sourceInstances(); sources != nil {
		r.SetItems(dicom.SourceInstanceSequence, sources...)
	}
	s.replaces(r, PDF)
	return r, nil
}

// secondaryCapture is the panoramic view as a Secondary Capture Image (PS3.3 A.8.1).
func (s *resultSet) secondaryCapture(of series, _ Input) (result, error) {
	drawn, err := s.drawn()
	if err != nil {
		return result{}, err
	}
	view := drawn.Panorama
	size := view.Rect.Size()
	pixels := make([]byte, 3*size.X*size.Y)
	for y := range size.Y {
		from, into := view.Pix[y*view.Stride:], pixels[3*size.X*y:]
		for x := range size.X {
			*(*[3]byte)(into[3*x:]) = [3]byte(from[4*x:])
		}
	}
	r := s.instance(of)
	s.derivedFromScan(r)
	s.replacesImage(r)
	r.Set(dicom.ImageType, "DERIVED", "SECONDARY").
		Set(dicom.ConversionType, "WSD").
		Set(dicom.BodyPartExamined, "JAW").
		Set(dicom.PatientOrientation, "L", "F").
		Set(dicom.BurnedInAnnotation, "NO"). // which says only that the pixels do not identify the patient
		Set(dicom.ImageComments, s.status()).
		Set(dicom.LossyImageCompression, s.lossy()).
		SetItems(dicom.DerivationCodeSequence, dcm("113073", "Curved multiplanar reformatting").item()).
		SetInt(dicom.PlanarConfiguration, 0)
	setPixels(r, "RGB", 3, size.X, size.Y, 8, pixels)
	return r, nil
}
