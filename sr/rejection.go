package sr

import (
	"errors"
	"fmt"
	"slices"

	"dentinel/internal/dicom"
)

// Rejection is the reason for which IHE's Imaging Object Change Management withdraws objects. Its value is its DCM
// code.
type Rejection string

// The reasons for a rejection.
const (
	RejectedForQuality       Rejection = "113001"
	RejectedForPatientSafety Rejection = "113037"
	IncorrectWorklistEntry   Rejection = "113038"
	RetentionExpired         Rejection = "113039"
)

// Meaning is the reason in words, or "" for a code that is none of the four.
func (r Rejection) Meaning() string {
	return map[Rejection]string{
		RejectedForQuality:       "Rejected for Quality Reasons",
		RejectedForPatientSafety: "Rejected for Patient Safety Reasons",
		IncorrectWorklistEntry:   "Incorrect Modality Worklist Entry",
		RetentionExpired:         "Data Retention Policy Expired",
	}[r]
}

// KeyObjectSelectionStorage is the SOP class of a rejection note.
const KeyObjectSelectionStorage = "1.2.840.10008.5.1.4.1.1.88.59"

// RejectionNote returns a Key Object Selection (TID 2010) that withdraws objects of one study, of which it needs only
// the UIDs. The header is that of any of them.
func RejectionNote(header *dicom.Dataset, rejected []Object, reason Rejection, options Options) (Object, error) {
	switch {
	case reason.Meaning() == "":
		return Object{}, fmt.Errorf("%q is not the code of a reason for rejection", string(reason))
	case len(rejected) == 0:
		return Object{}, errors.New("a rejection note needs an object to reject")
	}
	// Notes that differ must not share a UID, whatever the seed.
	if options.Seed != "" {
		parts := []string{options.Seed, string(reason)}
		for _, o := range rejected {
			parts = append(parts, o.SOPInstanceUID)
		}
		options.Seed = dicom.DeriveUID(parts...)
	}
	set, err := newResultSet(header, nil, options)
	if err != nil {
		return Object{}, err
	}
	root := container(dcm(string(reason), reason.Meaning()), set.deviceObserver()...)
	for _, o := range rejected {
		root.with(referenceItem(o))
	}
	root.template("2010").Delete(dicom.RelationshipType)

	r := set.instance(rejectionSeries)
	r.Copy(root.Dataset, root.Tags()...).Set(dicom.ReferencedPerformedProcedureStepSequence).
		SetItems(dicom.CurrentRequestedProcedureEvidenceSequence, set.inStudy(bySeries(rejected)...))
	objects, err := encode(r)
	if err != nil {
		return Object{}, err
	}
	return objects[0], nil
}

func referenceItem(o Object) item {
	valueType := "COMPOSITE"
	if o.SOPClassUID == dicom.SecondaryCaptureImageStorage || o.SOPClassUID == dicom.SegmentationStorage ||
		dicom.IsVolumeClass(o.SOPClassUID) {
		valueType = "IMAGE"
	}
	return item{dicom.New().Set(dicom.RelationshipType, contains).Set(dicom.ValueType, valueType).
		SetItems(dicom.ReferencedSOPSequence, reference(o.SOPClassUID, o.SOPInstanceUID))}
}

// bySeries refers to objects with one item for each of their series.
func bySeries(objects []Object) []*dicom.Dataset {
	var order []string
	instances := map[string][]*dicom.Dataset{}
	for _, o := range objects {
		if instances[o.SeriesInstanceUID] == nil {
			order = append(order, o.SeriesInstanceUID)
		}
		instances[o.SeriesInstanceUID] = append(instances[o.SeriesInstanceUID], reference(o.SOPClassUID, o.SOPInstanceUID))
	}
	items := make([]*dicom.Dataset, len(order))
	for i, uid := range order {
		items[i] = inSeries(uid, instances[uid]...)
	}
	return items
}

// ReadRejectionNote returns the UIDs of what a note withdraws. It reports false for any other object, such as a
// selection of key images. An object that only the content tree names has no SeriesInstanceUID.
func ReadRejectionNote(d *dicom.Dataset) (reason Rejection, rejected []Object, ok bool) {
	title := d.Item(dicom.ConceptNameCodeSequence)
	reason = Rejection(title.String(dicom.CodeValue))
	if d.String(dicom.SOPClassUID) != KeyObjectSelectionStorage || title.String(dicom.CodingSchemeDesignator) != "DCM" ||
		reason.Meaning() == "" {
		return "", nil, false
	}
	var parents []*dicom.Dataset
	for _, study := range d.Items(dicom.CurrentRequestedProcedureEvidenceSequence) {
		parents = append(parents, study.Items(dicom.ReferencedSeriesSequence)...)
	}
	seen := map[string]bool{"": true}
	for _, parent := range slices.Concat(parents, d.Items(dicom.ContentSequence)) {
		for _, instance := range parent.Items(dicom.ReferencedSOPSequence) {
			if uid := instance.String(dicom.ReferencedSOPInstanceUID); !seen[uid] {
				seen[uid] = true
				rejected = append(rejected, Object{
					SOPClassUID: instance.String(dicom.ReferencedSOPClassUID), SOPInstanceUID: uid,
					SeriesInstanceUID: parent.String(dicom.SeriesInstanceUID),
				})
			}
		}
	}
	return reason, rejected, true
}
