package sr

import (
	"cmp"
	"strconv"
	"strings"

	"dentinel/internal/dicom"
)

// Signature says who verified a set of results, at the Time of its Options.
type Signature struct {
	// Name is free text.
	Name string
	// Organization defaults to the scan's institution.
	Organization string
}

var (
	operatorsName                   = dicom.Define(0x00081070, "PN", "OperatorsName")
	contributionDateTime            = dicom.Define(0x0018A002, "DT", "ContributionDateTime")
	contributionDescription         = dicom.Define(0x0018A003, "ST", "ContributionDescription")
	verifyingOrganization           = dicom.Define(0x0040A027, "LO", "VerifyingOrganization")
	verificationDateTime            = dicom.Define(0x0040A030, "DT", "VerificationDateTime")
	verifyingObserverIdentification = dicom.Define(0x0040A088, "SQ", "VerifyingObserverIdentificationCodeSequence")
	personName                      = dicom.Define(0x0040A123, "PN", "PersonName")
)

func (s *resultSet) signed() bool { return s.Signature != nil }

// status says in one line whether the results are a draft.
func (s *resultSet) status() string {
	if s.signed() {
		return "VERIFIED signed report, revision " + strconv.Itoa(s.Revision)
	}
	return "PRELIMINARY, UNVERIFIED automatic draft, revision " + strconv.Itoa(s.Revision)
}

func (s *resultSet) verification() string {
	if s.signed() {
		return "VERIFIED"
	}
	return "UNVERIFIED"
}

// signer returns the signer's whole name as the first component of a PN, because we cannot tell which part is the
// family name. It returns "" for a draft.
func (s *resultSet) signer() string {
	if !s.signed() {
		return ""
	}
	name := []rune(longString(strings.NewReplacer("^", " ", "=", " ").Replace(s.Signature.Name)))
	return string(name[:min(len(name), 63)]) + "^"
}

func (s *resultSet) signedAt() string { return s.Time.Format("20060102150405-0700") }

func (s *resultSet) organization() string {
	return cmp.Or(longString(s.Signature.Organization), longString(s.header.String(dicom.InstitutionName)), "not recorded")
}

// verify makes a report final.
func (s *resultSet) verify(r result) {
	r.Set(dicom.PreliminaryFlag, "FINAL").SetItems(dicom.VerifyingObserverSequence, dicom.New().
		Set(dicom.VerifyingObserverName, s.signer()).Set(verifyingObserverIdentification).
		Set(verifyingOrganization, s.organization()).Set(verificationDateTime, s.signedAt()))
}

func (s *resultSet) personObserver() []item {
	if !s.signed() {
		return nil
	}
	return []item{
		codeItem(observation, codeObserverType, dcm("121006", "Person")),
		{newItem(observation, "PNAME", dcm("121008", "Person Observer Name")).Set(personName, s.signer())},
	}
}

// signing is an item of Contributing Equipment: the one place for the signer's name that every kind of object has.
func (s *resultSet) signing() *dicom.Dataset {
	return dicom.New().
		SetItems(dicom.PurposeOfReferenceCodeSequence, dcm("109103", "Modifying Equipment").item()).
		Set(dicom.Manufacturer, product).Set(dicom.InstitutionName, s.organization()).Set(operatorsName, s.signer()).
		Set(contributionDateTime, s.signedAt()).Set(contributionDescription, "Reviewed and signed")
}
