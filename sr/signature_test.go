package sr

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
)

// mentions reports whether any attribute of a data set, however deep, has a value.
func mentions(d *dicom.Dataset, tag dicom.Tag, value string) bool {
	return d.String(tag) == value || slices.ContainsFunc(d.Tags(), func(inner dicom.Tag) bool {
		return slices.ContainsFunc(d.Items(inner), func(item *dicom.Dataset) bool { return mentions(item, tag, value) })
	})
}

func TestSignedObjectsAreValidAndNameObserverAndPredecessor(t *testing.T) {
	in := everyLabel(analysis())
	scan, sourceDir := fromFiles(t, in.Scan.Volume)
	in.Scan = scan
	drafts := build(t, in)
	in.Rewriting.Sections = nil
	in.Options.Revision, in.Options.Predecessors, in.Options.Signature = 2, drafts, &Signature{Name: "Zoë^Lee\\山田\n"}
	objects := build(t, in)
	for i, object := range objects {
		d := read(t, object)
		if !mentions(d, operatorsName, "Zoë Lee 山田^") ||
			!mentions(d, dicom.ReferencedSOPInstanceUID, drafts[i].SOPInstanceUID) {
			t.Errorf("%s does not name its observer and its predecessor", object.Kind)
		}
		if image := object.Kind == Segmentation ||
			object.Kind == Panorama; !image && d.String(dicom.VerificationFlag) != "VERIFIED" {
			t.Errorf("%s is not VERIFIED", object.Kind)
		}
		if strings.HasSuffix(string(object.Kind), "sr") &&
			(d.String(dicom.PreliminaryFlag) != "FINAL" || !mentions(d, dicom.VerifyingObserverName, "Zoë Lee 山田^")) {
			t.Errorf("%s is not final", object.Kind)
		}
	}
	dir := save(t, objects...)
	validate(t, dir, filesIn(t, sourceDir)...)
	validateTemplates(t, filepath.Join(dir, "sr.dcm"))
	validateTemplates(t, filepath.Join(dir, "text_sr.dcm"))

	in.Options.Signature = &Signature{Name: " \n"}
	if _, err := Build(in); err == nil {
		t.Error("a signature without a name is taken")
	}
}

func TestSourceAttributesAreAllThatResultsUse(t *testing.T) {
	in := analysis()
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	in.Scan.Header.Set(dicom.PatientBirthDate, "1970.01.02").Set(dicom.InstitutionName, "Clinic").
		Set(dicom.TimezoneOffsetFromUTC, "+0900").
		Set(dicom.AccessionNumber, "more than sixteen characters").Set(dicom.LossyImageCompression, "01").
		Set(dicom.RequestedProcedureID, "R1").
		SetItems(dicom.RequestAttributesSequence, dicom.New().Set(dicom.RequestedProcedureDescription, "CBCT"))
	whole := build(t, in)
	in.Scan.Header = SourceAttributes(in.Scan.Header)
	for i, object := range build(t, in) {
		if !bytes.Equal(object.Data, whole[i].Data) {
			t.Errorf("the %s differs", object.Kind)
		}
	}
}

func TestRejectionNotes(t *testing.T) {
	in := analysis()
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	objects, uids := build(t, in), map[string]bool{}
	for _, reason := range []Rejection{RejectedForQuality, RejectedForPatientSafety} {
		note, err := RejectionNote(read(t, objects[0]), objects, reason, in.Options)
		must.Succeed(t, err)
		dir := save(t, note)
		validate(t, dir, filesIn(t, save(t, objects...))...)
		check(t, "dsrdump", "dcmtk", filesIn(t, dir)[0])
		if reason == RejectedForQuality { // for which the template has a condition of its own
			validateTemplates(t, filesIn(t, dir)[0])
		}

		got, rejected, ok := ReadRejectionNote(read(t, note))
		same := slices.EqualFunc(rejected, objects, func(a, b Object) bool {
			return a.SOPInstanceUID == b.SOPInstanceUID && a.SOPClassUID == b.SOPClassUID &&
				a.SeriesInstanceUID == b.SeriesInstanceUID
		})
		if !ok || got != reason || !same || uids[note.SOPInstanceUID] {
			t.Errorf("a note for %s reads as %s, of %d objects", reason, got, len(rejected))
		}
		uids[note.SOPInstanceUID] = true
		if _, _, ok := ReadRejectionNote(read(t, note).SetItems(dicom.ConceptNameCodeSequence,
			dcm("113000", "Of Interest").item())); ok {
			t.Error("a selection of key images reads as a rejection")
		}
	}
	if _, err := RejectionNote(in.Scan.Header, nil, RejectedForQuality, in.Options); err == nil {
		t.Error("a note rejects nothing")
	}
}
