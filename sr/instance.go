package sr

import (
	"cmp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"dentinel/internal/dicom"
	"dentinel/internal/volume"
)

// product stands in Manufacturer and ManufacturerModelName, by which the node knows its own results.
const product = "Dentinel"

// instance returns the modules that every result has: patient, study, series, equipment and SOP Common.
func (s *resultSet) instance(of series) result {
	date, clock := s.Time.Format("20060102"), s.Time.Format("150405")
	number := strconv.Itoa(of.number)
	d := patientAndStudy(s.header).
		Set(dicom.StudyInstanceUID, s.studyUID()).
		Set(dicom.SOPClassUID, of.class).
		Set(dicom.SOPInstanceUID, s.uid("instance", number)).
		Set(dicom.SeriesInstanceUID, s.uid("series", number)).
		Set(dicom.Modality, of.modality).
		Set(dicom.SeriesNumber, number).
		Set(dicom.SeriesDescription, of.description).
		SetInt(dicom.InstanceNumber, s.Revision).
		Set(dicom.SeriesDate, date).Set(dicom.SeriesTime, clock).
		Set(dicom.ContentDate, date).Set(dicom.ContentTime, clock).
		Set(dicom.InstanceCreationDate, date).Set(dicom.InstanceCreationTime, clock).
		Set(dicom.InstanceCreatorUID, dicom.ImplementationUID).
		Set(dicom.Manufacturer, product).
		Set(dicom.ManufacturerModelName, product).
		Set(dicom.DeviceSerialNumber, "none").
		Set(dicom.SoftwareVersions, softwareVersion())
	if offset := s.Time.Format("-0700"); offset == s.header.String(dicom.TimezoneOffsetFromUTC) {
		d.Set(dicom.TimezoneOffsetFromUTC, offset)
	}
	if s.model.Name != "" {
		d.SetItems(dicom.ContributingEquipmentSequence, dicom.New().
			SetItems(dicom.PurposeOfReferenceCodeSequence, dcm("109102", "Processing Equipment").item()).
			Set(dicom.Manufacturer, product).
			Set(dicom.ManufacturerModelName, s.modelName()).
			Set(dicom.SoftwareVersions, s.modelVersion()))
	}
	if s.signed() {
		d.Set(dicom.SeriesDescription, strings.Replace(of.description, "draft", "signed", 1)).
			SetItems(dicom.ContributingEquipmentSequence, append(d.Items(dicom.ContributingEquipmentSequence), s.signing())...)
	}
	return result{kind: of.kind, Dataset: d}
}

func softwareVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return longString(build.Main.Version)
	}
	return "unknown"
}

func (s *resultSet) modelName() string    { return cmp.Or(longString(s.model.Name), "unknown") }
func (s *resultSet) modelVersion() string { return cmp.Or(longString(s.model.Version), "unknown") }

// deviceUID names the model as an observer.
func (s *resultSet) deviceUID() string {
	return dicom.DeriveUID("device", s.model.Name, s.model.Version, s.model.SHA256)
}

func (s *resultSet) studyUID() string { return s.sourceUID(dicom.StudyInstanceUID) }

func (s *resultSet) frameOfReferenceUID() string { return s.sourceUID(dicom.FrameOfReferenceUID) }

// sourceUID returns a UID of the source as it is. One that the source lacks is made up, the same for each revision.
func (s *resultSet) sourceUID(tag dicom.Tag) string {
	return cmp.Or(s.header.String(tag),
		dicom.DeriveUID(tag.String(), cmp.Or(s.header.String(dicom.SeriesInstanceUID), s.Seed)))
}

func reference(class, instance string) *dicom.Dataset {
	return dicom.New().Set(dicom.ReferencedSOPClassUID, class).Set(dicom.ReferencedSOPInstanceUID, instance)
}

// sourceInstances refers to each instance of the scan once.
func (s *resultSet) sourceInstances() []*dicom.Dataset {
	var references []*dicom.Dataset
	seen := map[string]bool{"": true}
	for _, slice := range s.slices {
		if !seen[slice.SOPInstanceUID] {
			seen[slice.SOPInstanceUID] = true
			references = append(references, reference(slice.SOPClassUID, slice.SOPInstanceUID))
		}
	}
	return references
}

func sourceFrame(slice volume.Slice) *dicom.Dataset {
	frame := reference(slice.SOPClassUID, slice.SOPInstanceUID)
	if slice.Frame > 0 {
		frame.SetInt(dicom.ReferencedFrameNumber, slice.Frame)
	}
	return frame
}

// derivedFromScan names the source images of an image.
func (s *resultSet) derivedFromScan(r result) {
	if sources := s.sourceInstances(); sources != nil {
		r.SetItems(dicom.SourceImageSequence, sources...)
		r.SetItems(dicom.ReferencedSeriesSequence, dicom.New().
			Copy(s.header, dicom.SeriesInstanceUID).
			SetItems(dicom.ReferencedInstanceSequence, sources...))
	}
}

// inStudy is a hierarchical reference to series in the scan's study.
func (s *resultSet) inStudy(series ...*dicom.Dataset) *dicom.Dataset {
	return dicom.New().Set(dicom.StudyInstanceUID, s.studyUID()).SetItems(dicom.ReferencedSeriesSequence, series...)
}

func inSeries(uid string, instances ...*dicom.Dataset) *dicom.Dataset {
	return dicom.New().Set(dicom.SeriesInstanceUID, uid).SetItems(dicom.ReferencedSOPSequence, instances...)
}

// replaces lists the earlier documents of some kinds in Predecessor Documents Sequence (PS3.3 C.17.2).
func (s *resultSet) replaces(r result, kinds ...Kind) {
	var earlier []*dicom.Dataset
	for _, p := range s.Predecessors {
		if slices.Contains(kinds, p.Kind) {
			earlier = append(earlier, inSeries(p.SeriesInstanceUID, reference(p.SOPClassUID, p.SOPInstanceUID)))
		}
	}
	if earlier != nil {
		r.SetItems(dicom.PredecessorDocumentsSequence, s.inStudy(earlier...))
	}
}

// replacesImage lists an image's predecessors as referenced images, since the standard has no attribute for them. Call
// it after derivedFromScan.
func (s *resultSet) replacesImage(r result) {
	var images []*dicom.Dataset
	series := r.Items(dicom.ReferencedSeriesSequence)
	// The first image of a series stands for them all.
	for _, p := range slices.CompactFunc(slices.Clone(s.Predecessors), func(a, b Object) bool {
		return a.SeriesInstanceUID == b.SeriesInstanceUID
	}) {
		if p.Kind == r.kind {
			images = append(images, reference(p.SOPClassUID, p.SOPInstanceUID).
				SetItems(dicom.PurposeOfReferenceCodeSequence, private("PREDECESSOR", "Replaced revision").item()))
			series = append(series, dicom.New().Set(dicom.SeriesInstanceUID, p.SeriesInstanceUID).
				SetItems(dicom.ReferencedInstanceSequence, reference(p.SOPClassUID, p.SOPInstanceUID)))
		}
	}
	if images != nil {
		r.SetItems(dicom.ReferencedImageSequence, images...).SetItems(dicom.ReferencedSeriesSequence, series...).
			SetItems(dicom.CodingSchemeIdentificationSequence, privateSchemeIdentification())
	}
}
