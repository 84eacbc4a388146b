package sr

import (
	"fmt"
	"image"
	"strings"

	"dentinel/internal/dicom"
	"dentinel/internal/results/picture"
)

// pictures are the PDF and the panoramic view, for the many viewers that show no SR.
func (s *resultSet) pictures(in Input) (pdf, panorama result, err error) {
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
		return result{}, result{}, fmt.Errorf("drawing the results: %w", err)
	}
	return s.encapsulatedPDF(drawn.PDF), s.secondaryCapture(drawn.Panorama), nil
}

func (s *resultSet) encapsulatedPDF(file []byte) result {
	r := s.instance(pdfSeries)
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
	return r
}

func (s *resultSet) secondaryCapture(view *image.RGBA) result {
	size := view.Rect.Size()
	pixels := make([]byte, 3*size.X*size.Y)
	for y := range size.Y {
		from, into := view.Pix[y*view.Stride:], pixels[3*size.X*y:]
		for x := range size.X {
			*(*[3]byte)(into[3*x:]) = [3]byte(from[4*x:])
		}
	}
	r := s.instance(panoramaSeries)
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
	return r
}
