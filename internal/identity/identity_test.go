package identity

import (
	"strings"
	"testing"

	"dentinel/internal/dicom"
)

func TestSamePatient(t *testing.T) {
	who := func(name, id, born string) Identity { return Identity{Name: name, ID: id, BirthDate: born} }
	for _, c := range []struct {
		a, b              Identity
		same, contradicts bool
	}{
		{who("A", "1", "19800101"), who("B", "1", "19800101"), true, true},
		{who("A", "1", "19800101"), who("A", "1", "19900101"), true, true},
		{who("A", "1", "19800101"), who("A", "1", ""), true, false},
		{who("A", "1", "19800101"), who("B", "1", "19900101"), false, true},
		{who("A", "1", ""), who("A", "2", ""), false, true},
		{who("A", "1", ""), who("A", "", ""), false, true},
		{who("Zoë^^", "", ""), who("ZOE", "", ""), true, false},
		{who("A", "", ""), who("B", "", ""), false, true},
		{Identity{ID: "1", Issuer: "X"}, Identity{ID: "1"}, true, false},
		{Identity{ID: "1", Issuer: "X"}, Identity{ID: "1", Issuer: "Y"}, false, true},
		{Identity{ID: "1", Accession: "7"}, Identity{ID: "1", Accession: "8"}, true, true},
	} {
		if c.a.SamePatient(c.b) != c.same || c.b.SamePatient(c.a) != c.same || c.a.Contradicts(c.b) != c.contradicts {
			t.Errorf("%+v", c)
		}
	}
}

func TestApplyLeavesNothingOfAReplacedValue(t *testing.T) {
	header := dicom.New().Set(dicom.PatientName, "A").Set(dicom.PatientID, "1").Set(dicom.PatientAge, "040Y").
		Set(dicom.AccessionNumber, "7").SetItems(dicom.RequestAttributesSequence, dicom.New().Set(dicom.AccessionNumber, "7"))
	right := Identity{Name: "山田^太郎", ID: "1", BirthDate: "19900101", Accession: "8"}
	got := right.Apply(header)
	if Of(got) != right || got.Has(dicom.PatientAge) || got.Has(dicom.RequestAttributesSequence) ||
		Of(header).Name != "A" {
		t.Errorf("got %+v with the tags %v", Of(got), got.Tags())
	}
}

func TestWhatAPersonTypesIsChecked(t *testing.T) {
	was := Identity{ID: "1", Accession: "a scanner's overlong number", Sex: "U"}
	for cause, typed := range map[string]Identity{
		"":           {Name: " Müller^Anna ", ID: "2", BirthDate: "1980-12-31", Sex: "f", Accession: was.Accession},
		"no patient": {Name: " ^ "},
		"name":       {Name: `A\B`},
		"patient ID": {ID: strings.Repeat("1", 65)},
		"accession":  {ID: "1", Accession: "1\n2"},
		"birth":      {ID: "1", BirthDate: "31.12.1980"},
		"sex":        {ID: "1", Sex: "female"},
	} {
		err := typed.Tidy().Check(was)
		if (err == nil) != (cause == "") || err != nil && !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gives %v", typed, err)
		}
	}
}

func TestOnlyAChangeThatReadersWouldSeeCounts(t *testing.T) {
	was := Identity{Name: "Müller^Anna^^=ミュラー^アンナ", ID: "1", BirthDate: "1971.03.09"}
	for name, changes := range map[string]bool{
		"MÜLLER^ANNA": false, "Mu\u0308ller^Anna^": false, "ミュラー^アンナ": false, was.Name: false,
		"Muller^Anna": true, "Anna^Müller": true, "Müller^Anna^Lena": true,
	} {
		if (Identity{Name: name, ID: "1", BirthDate: "19710309"}).Changes(was) != changes {
			t.Errorf("%s: want %v", name, changes)
		}
	}
}

func TestAnotherAccessionNumberDropsTheOldOrdersNumbers(t *testing.T) {
	header := dicom.New().Set(dicom.AccessionNumber, "A1").Set(dicom.FillerOrderNumberImagingServiceRequest, "F1")
	for accession, want := range map[string]string{"A1": "F1", "A2": ""} {
		got := Identity{ID: "2", Accession: accession}.Apply(header).String(dicom.FillerOrderNumberImagingServiceRequest)
		if got != want {
			t.Errorf("under %s the order's number is %q", accession, got)
		}
	}
}
