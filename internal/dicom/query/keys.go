package query

import (
	"bytes"
	"slices"

	"dentinel/internal/dicom"
)

// A Level is a level of the Study Root information model.
type Level struct {
	Name     string
	Unique   dicom.Tag
	Stored   []dicom.Tag // taken from the objects
	Computed []dicom.Tag // derived from all the objects of a study or series
}

// Levels lists the supported keys, from the top down. Each can be matched and is returned.
var Levels = []Level{
	{
		"STUDY", dicom.StudyInstanceUID,
		[]dicom.Tag{
			dicom.StudyDate, dicom.StudyTime, dicom.AccessionNumber, dicom.ReferringPhysicianName, dicom.StudyDescription,
			dicom.StudyID,
			dicom.PatientName, dicom.PatientID, dicom.IssuerOfPatientID, dicom.PatientBirthDate, dicom.PatientSex,
		},
		[]dicom.Tag{
			dicom.ModalitiesInStudy, dicom.SOPClassesInStudy, dicom.NumberOfStudyRelatedSeries,
			dicom.NumberOfStudyRelatedInstances,
		},
	},
	{
		"SERIES", dicom.SeriesInstanceUID,
		[]dicom.Tag{
			dicom.Modality, dicom.SeriesNumber, dicom.SeriesDate, dicom.SeriesTime, dicom.SeriesDescription,
			dicom.BodyPartExamined, dicom.Manufacturer,
		},
		[]dicom.Tag{dicom.NumberOfSeriesRelatedInstances},
	},
	{
		"IMAGE", dicom.SOPInstanceUID,
		[]dicom.Tag{
			dicom.SOPClassUID, dicom.InstanceNumber, dicom.ContentDate, dicom.ContentTime, dicom.Rows, dicom.Columns,
			dicom.NumberOfFrames,
			dicom.CompletionFlag, dicom.VerificationFlag, dicom.DocumentTitle,
		},
		nil,
	},
}

// Keys lists all keys of the level.
func (l Level) Keys() []dicom.Tag {
	return slices.Concat([]dicom.Tag{l.Unique}, l.Stored, l.Computed)
}

// Attributes are an object's keys, as a data set of some hundred bytes in explicit VR little endian.
// In that form a name keeps its bytes and character set, so an answer spells it as the object does.
type Attributes []byte

// Index takes from an object what queries need.
func Index(object *dicom.Dataset) Attributes {
	keys := dicom.New()
	for _, level := range Levels {
		keys.Copy(object, level.Unique).Copy(object, level.Stored...)
	}
	var encoded bytes.Buffer
	_ = dicom.Encode(&encoded, keys, dicom.ExplicitVRLittleEndian) // only pixel data or the writer can fail it
	return encoded.Bytes()
}

// A record is one object with its keys, the computed ones included.
type record struct {
	*dicom.Dataset
	Object
}

func readStudy(study []Object) ([]record, error) {
	records := make([]record, 0, len(study))
	seen, inSeries := map[string]bool{}, map[string]int{}
	var modalities, classes []string
	for _, object := range study {
		keys, err := dicom.Decode(bytes.NewReader(object.Attributes), dicom.ExplicitVRLittleEndian)
		if err != nil {
			return nil, err
		}
		if uid := keys.String(dicom.SOPInstanceUID); !seen[uid] {
			seen[uid] = true
			records = append(records, record{keys, object})
			inSeries[keys.String(dicom.SeriesInstanceUID)]++
			modalities = append(modalities, keys.Strings(dicom.Modality)...)
			classes = append(classes, keys.Strings(dicom.SOPClassUID)...)
		}
	}
	modalities, classes = distinct(modalities), distinct(classes)
	for _, r := range records {
		r.Set(dicom.ModalitiesInStudy, modalities...).Set(dicom.SOPClassesInStudy, classes...).
			SetInt(dicom.NumberOfStudyRelatedSeries, len(inSeries)).SetInt(dicom.NumberOfStudyRelatedInstances, len(records)).
			SetInt(dicom.NumberOfSeriesRelatedInstances, inSeries[r.String(dicom.SeriesInstanceUID)])
	}
	return records, nil
}

func distinct(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
