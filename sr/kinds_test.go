package sr

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
)

// TestEachKindOfObject holds every row of the table to what all result objects owe.
// TestObjectsAreValid has outside validators check every row too.
func TestEachKindOfObject(t *testing.T) {
	in := analysis()
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	first, again := build(t, in), build(t, in)
	refusal := must.Get(NotAnalysed(in.Scan.Header, "a gap", in.Options))
	in.Options.Revision, in.Options.Predecessors, in.Options.Signature = 2, first, &Signature{Name: "Okafor^Ada"}
	signed := build(t, in)

	uses := map[string]int{}
	for _, object := range slices.Concat(first, signed, []Object{refusal}) {
		uses[object.SOPInstanceUID]++
		uses[object.SeriesInstanceUID]++
	}
	for i, kind := range Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			if kind.Title() == "" || kind.Title() == string(kind) {
				t.Error("it has no title")
			}
			if !bytes.Equal(again[i].Data, first[i].Data) {
				t.Error("a second run gives other bytes")
			}
			for status, object := range map[string]Object{"draft": first[i], "signed": signed[i]} {
				d := read(t, object)
				if object.Kind != kind || object.SOPClassUID != kind.SOPClassUID() || object.SOPClassUID == "" {
					t.Errorf("the %s object is a %s of class %q", status, object.Kind, object.SOPClassUID)
				}
				if uses[object.SOPInstanceUID] > 1 || uses[object.SeriesInstanceUID] > 1 {
					t.Errorf("the %s object shares a UID with another", status)
				}
				if description := d.String(dicom.SeriesDescription); !strings.Contains(description, status) {
					t.Errorf("the %s object is described as %q", status, description)
				}
				if d.String(dicom.Manufacturer) != product {
					t.Errorf("the node would not know the %s object as its own", status)
				}
				for _, tag := range []dicom.Tag{dicom.PatientName, dicom.PatientID, dicom.StudyInstanceUID} {
					if got, want := d.String(tag), in.Scan.Header.String(tag); got != want {
						t.Errorf("the %s object has %q for %v, and the scan %q", status, got, tag, want)
					}
				}
			}
			if named := predecessorOf(read(t, signed[i])); named != first[i].SOPInstanceUID {
				t.Errorf("it names %q as its predecessor", named)
			}
		})
	}
}

// predecessorOf returns the UID of the object that a document or an image replaces.
func predecessorOf(d *dicom.Dataset) string {
	if earlier := d.Item(dicom.PredecessorDocumentsSequence); earlier != nil {
		return earlier.Item(dicom.ReferencedSeriesSequence).Item(dicom.ReferencedSOPSequence).
			String(dicom.ReferencedSOPInstanceUID)
	}
	return d.Item(dicom.ReferencedImageSequence).String(dicom.ReferencedSOPInstanceUID)
}

// A struct tag cannot be computed, so the settings repeat the kinds.
func TestADestinationCanAskForEachKind(t *testing.T) {
	want := []string{conf.Source, string(Sections)}
	for _, kind := range Kinds() {
		want = append(want, string(kind))
	}
	send, _ := reflect.TypeFor[conf.Destination]().FieldByName("Send")
	got := strings.Split(send.Tag.Get("oneof"), ",")
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the tag of conf.Destination.Send offers %v, want %v", got, want)
	}
}
