package sr

import (
	"fmt"
	"image"
	"strings"

	"dentinel/internal/dicom"
	"dentinel/internal/results/picture"
	"dentinel/pipeline/report"
)

// HeadingOf says in words whose scan a header describes, for a report's text.
func HeadingOf(header *dicom.Dataset) report.Heading { return identityOf(header).Heading() }

func identityOf(header *dicom.Dataset) picture.Identity {
	valid := patientAndStudy(header)
	return picture.Identity{
		PatientName: header.String(dicom.PatientName),
		PatientID:   header.String(dicom.PatientID),
		BirthDate:   valid.String(dicom.PatientBirthDate),
		Sex:         valid.String(dicom.PatientSex),
		StudyDate:   valid.String(dicom.StudyDate),
		StudyTime:   valid.String(dicom.StudyTime),
		Accession:   header.String(dicom.AccessionNumber),
		Description: header.String(dicom.StudyDescription),
		Referrer:    header.String(dicom.ReferringPhysicianName),
		Reason:      reasonOf(header),
		Institution: header.String(dicom.InstitutionName),
		Scanner:     strings.TrimSpace(header.String(dicom.Manufacturer) + " " + header.String(dicom.ManufacturerModelName)),
	}
}

func (s *resultSet) study(in Input) picture.Study {
	study := picture.Study{
		View: in.View, Record: in.Record, Report: in.Report, KeyImages: in.KeyImages, Identity: identityOf(s.header),
		Site: s.Site, Revision: s.Revision, Time: s.Time, Universal: s.Universal,
	}
	if s.signed() {
		study.Signer = s.Signature.Name
	}
	return study
}

// draw makes the PDF and the panoramic view, for the many viewers that show no SR.
func (s *resultSet) draw(in Input) (picture.Pictures, error) {
	drawn, err := picture.Draw(s.study(in))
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
	r := s.capture(of, drawn.Panorama, dcm("113073", "Curved multiplanar reformatting"))
	s.derivedFromScan(r)
	s.replacesImage(r)
	return r, nil
}

// capture returns a picture that was derived from the scan in some way.
func (s *resultSet) capture(of series, view *image.RGBA, derivation code) result {
	size := view.Rect.Size()
	pixels := make([]byte, 3*size.X*size.Y)
	for y := range size.Y {
		from, into := view.Pix[y*view.Stride:], pixels[3*size.X*y:]
		for x := range size.X {
			*(*[3]byte)(into[3*x:]) = [3]byte(from[4*x:])
		}
	}
	r := s.instance(of)
	r.Set(dicom.ImageType, "DERIVED", "SECONDARY").
		Set(dicom.ConversionType, "WSD").
		Set(dicom.BodyPartExamined, "JAW").
		Set(dicom.PatientOrientation, "L", "F").
		Set(dicom.BurnedInAnnotation, "NO"). // which says only that the pixels do not identify the patient
		Set(dicom.ImageComments, s.status()).
		Set(dicom.LossyImageCompression, s.lossy()).
		SetItems(dicom.DerivationCodeSequence, derivation.item()).
		SetInt(dicom.PlanarConfiguration, 0)
	setPixels(r, "RGB", 3, size.X, size.Y, 8, pixels)
	return r
}
