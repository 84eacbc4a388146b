package query

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

// shelf ignores the hint of which studies to list, as a Source may.
type shelf [][]Object

func (s shelf) Studies(_ context.Context, _ []string, visit func([]Object) error) error {
	for _, study := range s {
		if err := visit(study); err != nil {
			return err
		}
	}
	return nil
}

const (
	latinName  = "M\xfcller^J\xf6rg "
	koreanName = "Hong^Gildong==\x1b$)C\xc8\xab^\x1b$)C\xb1\xe6\xb5\xbf"
)

// named is a data set whose name has these very bytes.
func named(t *testing.T, charset, name string) *dicom.Dataset {
	t.Helper()
	element := func(tag, value string) string { return tag + string([]byte{byte(len(value)), 0, 0, 0}) + value }
	if len(name)%2 == 1 {
		name += " "
	}
	d, err := dicom.Decode(strings.NewReader(element("\x08\x00\x05\x00", charset)+element("\x10\x00\x10\x00", name)),
		dicom.ImplicitVRLittleEndian)
	must.Succeed(t, err)
	return d
}

// results holds three studies. An instance's UID begins with that of its series, and that with its study's.
func results(t *testing.T) shelf {
	t.Helper()
	object := func(study *dicom.Dataset, uid, class, modality string) Object {
		d := study.Clone().Set(dicom.StudyInstanceUID, uid[:3]).Set(dicom.SeriesInstanceUID, uid[:5]).
			Set(dicom.SOPInstanceUID, uid).
			Set(dicom.SOPClassUID, class).Set(dicom.Modality, modality).Set(dicom.SeriesNumber, uid[4:5]).
			Set(dicom.InstanceNumber, uid[6:])
		if modality == "SEG" {
			d.SetInt(dicom.Rows, 32)
		}
		var file bytes.Buffer
		must.Succeed(t, dicom.Write(&file, d, dicom.ExplicitVRLittleEndian))
		return Object{Index(d), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Bytes())), nil }}
	}
	first := named(t, "ISO_IR 100", latinName).Set(dicom.PatientID, "Ab1").Set(dicom.AccessionNumber, "A7").
		Set(dicom.StudyDate, "20240131").Set(dicom.StudyTime, "103059.5")
	second := named(t, `\ISO 2022 IR 149`, koreanName).Set(dicom.PatientID, "Ab2").Set(dicom.StudyDate, "20240201").
		Set(dicom.StudyTime, "08")
	third := dicom.New().Set(dicom.PatientName, "DOE^^^").Set(dicom.PatientID, "c3")
	report := object(first, "1.1.1.1", dicom.BasicTextSRStorage, "SR")
	return shelf{
		{
			report, report, object(first, "1.1.1.2", dicom.Comprehensive3DSRStorage, "SR"),
			object(first, "1.1.2.1", dicom.SegmentationStorage, "SEG"),
		},
		{object(second, "1.2.1.1", dicom.EncapsulatedPDFStorage, "DOC")},
		{object(third, "1.3.1.1", dicom.BasicTextSRStorage, "SR")},
	}
}

func at(level string) *dicom.Dataset {
	return dicom.New().Set(dicom.QueryRetrieveLevel, level)
}

func encode(t testing.TB, identifier *dicom.Dataset) dimse.Query {
	t.Helper()
	var data bytes.Buffer
	must.Succeed(t, dicom.Encode(&data, identifier, dicom.ImplicitVRLittleEndian))
	return dimse.Query{Syntax: dicom.ImplicitVRLittleEndian, Identifier: data.Bytes()}
}

func find(t *testing.T, identifier *dicom.Dataset) (answers []*dicom.Dataset, status dimse.Status, err error) {
	t.Helper()
	err = Handler{AETitle: "NODE", Source: results(t)}.Find(t.Context(), encode(t, identifier),
		func(s dimse.Status, data []byte) error {
			answer, err := dicom.Decode(bytes.NewReader(data), dicom.ImplicitVRLittleEndian)
			answers, status = append(answers, answer), s
			return err
		})
	return answers, status, err
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMatching(t *testing.T) {
	const all = "1.1 1.2 1.3"
	for _, test := range []struct {
		level       int
		tag         dicom.Tag
		value, want string
	}{
		{0, dicom.PatientID, "", all},
		{0, dicom.AccessionNumber, "*", all},
		{0, dicom.StudyDate, "*", all},
		{0, dicom.AccessionNumber, "A7", "1.1"},
		{0, dicom.PatientID, "Ab", ""},
		{0, dicom.PatientID, "ab1", ""},
		{0, dicom.PatientID, "Ab?", "1.1 1.2"},
		{0, dicom.PatientID, "*3", "1.3"},
		{0, dicom.PatientID, "A.[12]", ""},
		{0, dicom.PatientName, "MÜLLER^JÖRG", "1.1"},
		{0, dicom.PatientName, "mu\u0308ller*", "1.1"},
		{0, dicom.PatientName, "M?ller^J?rg^^", "1.1"},
		{0, dicom.PatientName, "Müller", ""},
		{0, dicom.PatientName, "doe", "1.3"},
		{0, dicom.PatientName, "DOE^*^*", "1.3"},
		{0, dicom.PatientName, "홍^길동", "1.2"},
		{0, dicom.PatientName, "hong^gildong", "1.2"},
		{0, dicom.PatientName, "==홍*", "1.2"},
		{0, dicom.PatientName, "Kim*==홍*", ""},
		{0, dicom.StudyInstanceUID, `1.3\1.1\1.9`, "1.1 1.3"},
		{0, dicom.StudyInstanceUID, "1.*", ""},
		{0, dicom.StudyDate, "20240131", "1.1"},
		{0, dicom.StudyDate, "2024.01.31", "1.1"},
		{0, dicom.StudyDate, "20240131-20240201", "1.1 1.2"},
		{0, dicom.StudyDate, "-20240131", "1.1"},
		{0, dicom.StudyDate, "20240201-", "1.2"},
		{0, dicom.StudyTime, "-1030", "1.1 1.2"},
		{0, dicom.StudyTime, "080000", "1.2"},
		{0, dicom.StudyTime, "10:30", "1.1"},
		{0, dicom.StudyTime, "103059.6-", ""},
		{0, dicom.ModalitiesInStudy, "SEG", "1.1"},
		{0, dicom.ModalitiesInStudy, `SEG\DOC`, "1.1 1.2"},
		{0, dicom.SOPClassesInStudy, dicom.BasicTextSRStorage, "1.1 1.3"},
		{1, dicom.StudyInstanceUID, "1.1", "1.1.1 1.1.2"},
		{1, dicom.Modality, "SR", "1.1.1 1.3.1"},
		{1, dicom.SeriesNumber, "+02", "1.1.2"},
		{2, dicom.SeriesInstanceUID, "1.1.1", "1.1.1.1 1.1.1.2"},
		{2, dicom.SOPClassUID, dicom.EncapsulatedPDFStorage, "1.2.1.1"},
		{2, dicom.PatientID, "c3", "1.3.1.1"},
	} {
		level := Levels[test.level]
		answers, _, err := find(t, at(level.Name).Set(test.tag, test.value))
		must.Succeed(t, err)
		var got []string
		for _, answer := range answers {
			got = append(got, answer.String(level.Unique))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s with %v = %q: got %q, want %q", level.Name, test.tag, test.value, got, test.want)
		}
	}
	answers, _, err := find(t, at("IMAGE").SetInt(dicom.Rows, 32)) // its bytes are those of padding
	must.Succeed(t, err)
	equal(t, len(answers), 1)
}

func TestAnAnswerHoldsWhatWasAskedFor(t *testing.T) {
	identifier := at("IMAGE").Set(dicom.InstanceAvailability)
	for _, level := range Levels {
		for _, tag := range level.Keys() {
			identifier.Set(tag)
		}
	}
	answers, status, err := find(t, identifier)
	must.Succeed(t, err)
	equal(t, status, dimse.StatusPending)
	for _, tag := range identifier.Tags() {
		equal(t, answers[0].Has(tag), true)
	}
	for tag, want := range map[dicom.Tag]string{
		dicom.ModalitiesInStudy: `SEG\SR`, dicom.NumberOfStudyRelatedSeries: "2", dicom.NumberOfStudyRelatedInstances: "3",
		dicom.NumberOfSeriesRelatedInstances: "2", dicom.RetrieveAETitle: "NODE", dicom.InstanceAvailability: "ONLINE",
		dicom.SpecificCharacterSet: "ISO_IR 100", dicom.StudyID: "",
	} {
		equal(t, answers[0].String(tag), want)
	}
	equal(t, string(answers[0].Bytes(dicom.PatientName)), latinName)
	equal(t, strings.TrimSpace(string(answers[3].Bytes(dicom.PatientName))), koreanName)

	answers, status, err = find(t, at("STUDY").Set(dicom.PatientWeight, "70").Set(dicom.Modality, "MR"))
	must.Succeed(t, err)
	equal(t, status, dimse.StatusPendingUnsupportedKeys)
	equal(t, len(answers), 3)
	equal(t, len(answers[0].Tags()), 3) // the level, our title and the study's UID
}

func wantStatus(t *testing.T, err error, want dimse.Status) {
	t.Helper()
	if got, ok := errors.AsType[*dimse.StatusError](err); !ok || got.Status != want ||
		strings.Contains(got.Comment, "secret") {
		t.Errorf("got %v, want %v and no key's value", err, want)
	}
}

func TestBadQueries(t *testing.T) {
	for _, identifier := range []*dicom.Dataset{
		dicom.New(), at("PATIENT"),
		at("STUDY").Set(dicom.PatientBirthDate, "secret"),
		at("STUDY").Set(dicom.StudyDate, "2024-01-31"),
		at("STUDY").Set(dicom.StudyTime, "1"),
		at("SERIES").Set(dicom.SeriesNumber, "secret"),
		at("STUDY").Set(dicom.PatientName, strings.Repeat("secret*", 200)),
	} {
		_, _, err := find(t, identifier)
		wantStatus(t, err, dimse.StatusDataSetMismatch)
	}
	err := Handler{}.Find(t.Context(), dimse.Query{
		Syntax: dicom.ImplicitVRLittleEndian, Identifier: []byte{8, 0, 0x52},
	}, nil)
	wantStatus(t, err, dimse.StatusCannotUnderstand)
}

func TestRetrieve(t *testing.T) {
	source := results(t)
	source[0][2].Open = func() (io.ReadCloser, error) { return nil, os.ErrNotExist }
	retrieve := func(identifier *dicom.Dataset) (string, error) {
		instances, err := Handler{Source: source}.Retrieve(t.Context(), encode(t, identifier))
		var uids []string
		for _, instance := range instances {
			uids = append(uids, instance.InstanceUID)
		}
		return strings.Join(uids, " "), err
	}
	for identifier, want := range map[*dicom.Dataset]string{
		at("STUDY").Set(dicom.StudyInstanceUID, "1.1",
			"1.2"): "1.1.1.1 1.1.1.2 1.1.2.1 1.2.1.1",
		at("SERIES").Set(dicom.SeriesInstanceUID, "1.1.2"):                                  "1.1.2.1",
		at("IMAGE").Set(dicom.StudyInstanceUID, "1.2").Set(dicom.SOPInstanceUID, "1.1.1.1"): "",
	} {
		got, err := retrieve(identifier)
		must.Succeed(t, err)
		equal(t, got, want)
	}
	for _, everything := range []*dicom.Dataset{
		at("STUDY"), at("STUDY").Set(dicom.StudyInstanceUID, "*"), at("SERIES").Set(dicom.StudyInstanceUID, "1.1"),
	} {
		_, err := retrieve(everything)
		wantStatus(t, err, dimse.StatusDataSetMismatch)
	}
}

func TestPropertyWildcardsAgreeWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters []rune) (text string) {
		for range random.IntN(7) {
			text += string(letters[random.IntN(len(letters))])
		}
		return text
	}
	for range 5000 {
		pattern, value := word([]rune("aé*?")), word([]rune("aé*"))
		expression := "^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$"
		if got := matchWildcard(pattern, value); got != regexp.MustCompile(expression).MatchString(value) {
			t.Fatalf("%q against %q: got %v", pattern, value, got)
		}
	}
}
