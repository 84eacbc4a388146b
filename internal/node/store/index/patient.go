package index

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"dentinel/internal/dicom"
)

// SamePatient compares patient IDs, so that a corrected name does not count as another patient. It is true if either
// header is gone.
func (j Job) SamePatient(other Job) bool {
	differ := func(tag dicom.Tag) bool {
		a, b := fold(j.Header.String(tag)), fold(other.Header.String(tag))
		return a != "" && b != "" && a != b
	}
	switch id := j.Header.String(dicom.PatientID); {
	case j.Header.Dataset == nil || other.Header.Dataset == nil:
		return true
	case id != other.Header.String(dicom.PatientID), differ(dicom.IssuerOfPatientID):
		return false
	case id == "":
		return !differ(dicom.PatientName) && !differ(dicom.PatientBirthDate)
	}
	return !differ(dicom.PatientName) || !differ(dicom.PatientBirthDate) // Some scanners give everybody one ID.
}

// Matches reports whether a search for some text finds the job.
func (j Job) Matches(text string) bool {
	if text = strings.TrimSpace(text); text == j.ID || text == j.SeriesID || text == j.StudyUID {
		return true
	}
	searchable := j.searchable()
	for word := range strings.FieldsSeq(fold(text)) {
		if !strings.Contains(searchable, word) {
			return false
		}
	}
	return true
}

func (j Job) searchable() string {
	words := []string{j.Sender}
	for _, tag := range []dicom.Tag{
		dicom.PatientName, dicom.PatientID, dicom.PatientBirthDate, dicom.AccessionNumber, dicom.StudyDate,
		dicom.StudyDescription, dicom.SeriesDescription,
	} {
		words = append(words, j.Header.String(tag))
	}
	return fold(strings.Join(words, " "))
}

// fold drops case, accents and punctuation, so that "muller, 1980-02-01" finds Müller^Anna, born 19800201.
func fold(text string) string {
	bare := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		case unicode.IsSpace(r) || strings.ContainsRune("^=,", r):
			return ' '
		}
		return -1
	}, norm.NFKD.String(cases.Fold().String(text)))
	return strings.Join(strings.Fields(bare), " ")
}
