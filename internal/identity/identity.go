// Package identity says whose a scan is, and when two scans are of one patient.
package identity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"dentinel/internal/dicom"
)

// Identity holds the attributes by which a scan is filed: under a patient, and under an order.
type Identity struct {
	Name      string `json:"name"` // Family^Given
	ID        string `json:"id"`
	Issuer    string `json:"issuer"`
	BirthDate string `json:"birth_date"` // YYYYMMDD
	Sex       string `json:"sex"`
	Accession string `json:"accession"`
}

// Of reads a header, which may be nil.
func Of(header *dicom.Dataset) Identity {
	text := header.String
	return Identity{
		text(dicom.PatientName), text(dicom.PatientID), text(dicom.IssuerOfPatientID), text(dicom.PatientBirthDate),
		text(dicom.PatientSex), text(dicom.AccessionNumber),
	}
}

// Apply returns a copy of a header that has this identity. It drops the attributes that belong to a replaced value.
func (i Identity) Apply(header *dicom.Dataset) *dicom.Dataset {
	d := header.Clone()
	set := func(tag dicom.Tag, value string, dependent ...dicom.Tag) {
		if header.String(tag) != value {
			d.Set(tag, value).Delete(dependent...)
		}
	}
	set(dicom.PatientName, i.Name)
	set(dicom.PatientID, i.ID, dicom.IssuerOfPatientIDQualifiersSequence, dicom.PatientSize, dicom.PatientWeight)
	set(dicom.IssuerOfPatientID, i.Issuer, dicom.IssuerOfPatientIDQualifiersSequence)
	set(dicom.PatientBirthDate, i.BirthDate, dicom.PatientAge)
	set(dicom.PatientSex, i.Sex)
	set(dicom.AccessionNumber, i.Accession, dicom.IssuerOfAccessionNumberSequence, dicom.RequestAttributesSequence)
	return d
}

// Check returns an error unless the values that differ from an earlier identity's fit their DICOM attributes.
func (i Identity) Check(was Identity) error {
	for _, field := range []struct {
		name, value, was string
		most             int
	}{
		{"name", i.Name, was.Name, 64}, {"patient ID", i.ID, was.ID, 64}, {"issuer", i.Issuer, was.Issuer, 64},
		{"accession number", i.Accession, was.Accession, 64}, // DICOM allows 16, but some systems give more.
	} {
		forbidden := func(r rune) bool { return r == '\\' || r == utf8.RuneError || unicode.IsControl(r) }
		if field.value != field.was &&
			(utf8.RuneCountInString(field.value) > field.most || strings.ContainsFunc(field.value, forbidden)) {
			return fmt.Errorf("the %s takes up to %d characters, without a backslash or a line break", field.name, field.most)
		}
	}
	_, badDate := time.Parse("20060102", i.BirthDate)
	switch {
	case i.ID == "" && Fold(i.Name) == "":
		return errors.New("no patient is named; give an ID or a name")
	case i.BirthDate != was.BirthDate && i.BirthDate != "" && badDate != nil:
		return errors.New("the date of birth is not valid; write it as 1980-12-31")
	case !slices.Contains([]string{was.Sex, "", "F", "M", "O"}, i.Sex):
		return errors.New("the sex must be F, M or O, or empty")
	}
	return nil
}

// Tidy returns what a person has typed in the form that DICOM has.
func (i Identity) Tidy() Identity {
	trim := strings.TrimSpace
	return Identity{
		trim(i.Name), trim(i.ID), trim(i.Issuer), strings.NewReplacer("-", "", ".", "", " ", "").Replace(i.BirthDate),
		strings.ToUpper(trim(i.Sex)), trim(i.Accession),
	}
}

// SamePatient compares patient IDs, so that a corrected name does not count as another patient.
func (i Identity) SamePatient(other Identity) bool {
	switch {
	case i.ID != other.ID, differ(i.Issuer, other.Issuer):
		return false
	case i.ID == "":
		return !differ(i.Name, other.Name) && !differ(i.BirthDate, other.BirthDate)
	}
	return !differ(i.Name, other.Name) || !differ(i.BirthDate, other.BirthDate) // Some scanners give everybody one ID.
}

// Contradicts reports whether the two state different values of any attribute.
func (i Identity) Contradicts(other Identity) bool {
	return !i.SamePatient(other) || differ(i.Name, other.Name) || differ(i.BirthDate, other.BirthDate) ||
		differ(i.Sex, other.Sex) || differ(i.Accession, other.Accession)
}

// Corrects reports whether i contradicts another identity, or has a name, a date of birth or an accession number that
// the other lacks.
func (i Identity) Corrects(other Identity) bool {
	adds := func(a, b string) bool { return b == "" && a != "" }
	return i.Contradicts(other) || adds(i.Name, other.Name) || adds(i.BirthDate, other.BirthDate) ||
		adds(i.Accession, other.Accession)
}

// Or fills the empty values from another identity.
func (i Identity) Or(other Identity) Identity {
	return Identity{
		cmp.Or(i.Name, other.Name), cmp.Or(i.ID, other.ID), cmp.Or(i.Issuer, other.Issuer),
		cmp.Or(i.BirthDate, other.BirthDate), cmp.Or(i.Sex, other.Sex), cmp.Or(i.Accession, other.Accession),
	}
}

func differ(a, b string) bool {
	if a == b || a == "" || b == "" {
		return false
	}
	a, b = Fold(a), Fold(b)
	return a != "" && b != "" && a != b
}

// SameName reports whether two names have the same words, in any of the scripts in which DICOM gives them. A name
// without words equals none.
func SameName(a, b string) bool {
	return slices.ContainsFunc(Spellings(a), func(one string) bool { return slices.Contains(Spellings(b), one) })
}

// Spellings returns a name's folded words in sorted order, for each script in which it has any.
func Spellings(name string) (spellings []string) {
	for group := range strings.SplitSeq(name, "=") {
		if words := slices.Sorted(strings.FieldsSeq(Fold(group))); words != nil {
			spellings = append(spellings, strings.Join(words, " "))
		}
	}
	return spellings
}

// Fold drops case, accents and punctuation, so that "muller, 1980-02-01" finds Müller^Anna, born 19800201.
func Fold(text string) string {
	bare := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		case unicode.IsSpace(r) || strings.ContainsRune("^=,", r):
			return ' '
		}
		return -1
	}, norm.NFKD.String(cases.Fold().String(text)))
	return plainLetters.Replace(strings.Join(strings.Fields(bare), " "))
}

// plainLetters covers the Latin letters that Unicode does not take apart into a base and an accent. The index stores
// folded words, so a change here needs a migration.
var plainLetters = strings.NewReplacer(
	"ø", "o", "ł", "l", "ı", "i", "đ", "d", "ð", "d", "ħ", "h", "ŧ", "t", "æ", "ae", "œ", "oe", "þ", "th")
