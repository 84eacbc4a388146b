package sr

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"dentinel/internal/dicom"
)

// SourceAttributes returns the part of a scan's header from which Build makes the same objects as from all of it.
func SourceAttributes(header *dicom.Dataset) *dicom.Dataset {
	return patientAndStudy(header).Copy(header, reasonTags...).Copy(header,
		dicom.StudyInstanceUID, dicom.SeriesInstanceUID, dicom.FrameOfReferenceUID, dicom.PositionReferenceIndicator,
		dicom.TimezoneOffsetFromUTC, dicom.LossyImageCompression, dicom.InstitutionName, dicom.Manufacturer,
		dicom.ManufacturerModelName,
		dicom.AccessionNumber, dicom.StudyDescription, dicom.ReferringPhysicianName,
		dicom.RequestAttributesSequence, dicom.RequestedProcedureID, dicom.RequestedProcedureDescription,
		dicom.PlacerOrderNumberImagingServiceRequest, dicom.FillerOrderNumberImagingServiceRequest)
}

// patientAndStudy takes over the source's patient and study. Identity and the order's numbers are copied as they are;
// any other value that breaks the rules of its VR is reformatted or dropped.
func patientAndStudy(source *dicom.Dataset) *dicom.Dataset {
	d := dicom.New().Set(dicom.PatientName).Set(dicom.PatientID).
		Copy(source, dicom.PatientName, dicom.PatientID, dicom.IssuerOfPatientID)
	copyRequired(d, source, dicom.PatientBirthDate, dicom.PatientSex, dicom.StudyDate, dicom.StudyTime,
		dicom.StudyID, dicom.AccessionNumber, dicom.ReferringPhysicianName)
	copyValid(d, source, dicom.PatientAge, dicom.PatientSize, dicom.PatientWeight, dicom.StudyDescription)
	for _, tag := range []dicom.Tag{dicom.IssuerOfPatientIDQualifiersSequence, dicom.IssuerOfAccessionNumberSequence} {
		if issuer := issuer(source.Item(tag)); issuer != nil {
			d.SetItems(tag, issuer)
		}
	}
	if source.String(dicom.PatientIdentityRemoved) == "YES" &&
		copyValid(d, source, dicom.DeidentificationMethod).Has(dicom.DeidentificationMethod) {
		d.Set(dicom.PatientIdentityRemoved, "YES")
	}
	return d
}

var (
	localNamespaceEntityID = dicom.Define(0x00400031, "UT", "LocalNamespaceEntityID")
	universalEntityID      = dicom.Define(0x00400032, "UT", "UniversalEntityID")
	universalEntityIDType  = dicom.Define(0x00400033, "CS", "UniversalEntityIDType")
)

// issuer copies the name of an assigning authority, or returns nil.
func issuer(source *dicom.Dataset) *dicom.Dataset {
	d := copyValid(dicom.New(), source, localNamespaceEntityID, universalEntityID, universalEntityIDType)
	if !d.Has(universalEntityID) || !d.Has(universalEntityIDType) {
		d.Delete(universalEntityID, universalEntityIDType)
	}
	if len(d.Tags()) == 0 {
		return nil
	}
	return d
}

// requests returns the source's orders as items of a report's Referenced Request Sequence.
func (s *resultSet) requests() []*dicom.Dataset {
	var items []*dicom.Dataset
	for _, order := range s.header.Items(dicom.RequestAttributesSequence) {
		item := dicom.New().Set(dicom.StudyInstanceUID, s.studyUID()).
			Set(dicom.ReferencedStudySequence).Set(dicom.RequestedProcedureCodeSequence)
		for _, from := range []*dicom.Dataset{s.header, order} {
			copyRequired(item, from, dicom.AccessionNumber, dicom.RequestedProcedureID, dicom.RequestedProcedureDescription,
				dicom.PlacerOrderNumberImagingServiceRequest, dicom.FillerOrderNumberImagingServiceRequest)
		}
		items = append(items, item)
	}
	return items
}

// copyRequired is copyValid for Type 2 attributes, which must be present even if empty (PS3.5 section 7.4.3).
func copyRequired(d, source *dicom.Dataset, tags ...dicom.Tag) {
	for _, tag := range tags {
		if !copyValid(d, source, tag).Has(tag) {
			d.Set(tag)
		}
	}
}

func copyValid(d, source *dicom.Dataset, tags ...dicom.Tag) *dicom.Dataset {
	for _, tag := range tags {
		switch value := source.String(tag); validValue(tag, value) {
		case "":
		case value:
			d.Copy(source, tag) // keeps the bytes, and so the character set
		default:
			d.Set(tag, validValue(tag, value))
		}
	}
	return d
}

var (
	dateSeparators = strings.NewReplacer(".", "", "-", "", "/", "")
	yearFirst      = regexp.MustCompile(`^[12]\d{3}[./-]?\d\d[./-]?\d\d$`)
	sexes          = map[string]string{"M": "M", "MALE": "M", "F": "F", "FEMALE": "F", "O": "O", "OTHER": "O"}
	patterns       = map[dicom.VR]*regexp.Regexp{
		"TM": regexp.MustCompile(`^([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?$`),
		"AS": regexp.MustCompile(`^\d{3}[DWMY]$`),
		"CS": regexp.MustCompile(`^[A-Z0-9_ ]{1,16}$`),
		"DS": regexp.MustCompile(`^\+?0*([1-9]\d*\.?\d*|\.0*[1-9]\d*)$`), // a size or weight, which cannot be zero
		"PN": regexp.MustCompile(`^([^^=]*(\^[^^=]*){0,4})(=[^^=]*(\^[^^=]*){0,4}){0,2}$`),
	}
	// orderNumbers tie a report to its order, which is lost if one is dropped for its length.
	orderNumbers = []dicom.Tag{
		dicom.AccessionNumber, dicom.RequestedProcedureID, dicom.PlacerOrderNumberImagingServiceRequest,
		dicom.FillerOrderNumberImagingServiceRequest,
	}
	maxLengths = map[dicom.VR]int{"SH": 16, "DS": 16, "LO": 64, "PN": 64}
)

// validValue returns a single value in its valid form, or "" where that would take a guess.
func validValue(tag dicom.Tag, value string) string {
	vr := tag.VR()
	switch {
	case slices.Contains(orderNumbers, tag):
		return value
	case tag == dicom.PatientSex:
		return sexes[strings.ToUpper(value)]
	case vr == "DA":
		if _, err := time.Parse("20060102", dateSeparators.Replace(value)); err != nil || !yearFirst.MatchString(value) {
			return ""
		}
		return dateSeparators.Replace(value)
	case vr == "TM":
		value = strings.ReplaceAll(value, ":", "")
	case vr == "AS" && value != "" && len(value) < 4:
		value = strings.Repeat("0", 4-len(value)) + value
	}
	pattern, limit := patterns[vr], maxLengths[vr]
	if pattern != nil && !pattern.MatchString(value) || limit > 0 && utf8.RuneCountInString(value) > limit ||
		strings.ContainsFunc(value, forbidden) {
		return ""
	}
	return value
}

func forbidden(r rune) bool { return r == '\\' || unicode.IsControl(r) }

// longString makes our own text fit the VR LO.
func longString(text string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, forbidden), " "))
	return strings.TrimSpace(string(runes[:min(len(runes), 64)]))
}
