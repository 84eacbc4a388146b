package erasure

import (
	"strings"
	"time"

	"dentinel/internal/bank"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/lifecycle"
)

// Who names a patient, by an ID or a whole name. The other fields tell apart those who share one.
type Who struct {
	PatientID string `json:"patient_id,omitempty"`
	// Name matches whatever its case, accents and order of words.
	Name      string `json:"name,omitempty"`
	Issuer    string `json:"issuer,omitempty"`
	BirthDate string `json:"birth_date,omitempty"` // YYYYMMDD or YYYY-MM-DD
}

// Request is the body of the API's routes.
type Request struct {
	Who
	DryRun bool `json:"dry_run,omitempty"`
}

var dateSeparators = strings.NewReplacer("-", "", ".", "", " ", "")

func (w Who) checked() (Who, error) {
	w = Who{
		strings.TrimSpace(w.PatientID), strings.TrimSpace(w.Name), strings.TrimSpace(w.Issuer),
		dateSeparators.Replace(w.BirthDate),
	}
	if w.PatientID == "" && !identity.SameName(w.Name, w.Name) {
		return w, admin.Fail(admin.ErrInvalid, "no patient is named; give an ID, or a whole name")
	}
	if _, err := time.Parse("20060102", w.BirthDate); w.BirthDate != "" && err != nil {
		return w, admin.Fail(admin.ErrInvalid, "the date of birth is not valid; write it as 1980-12-31")
	}
	return w, nil
}

// matches compares an issuer or a date of birth only if both sides have one.
func (w Who) matches(p admin.Patient) bool {
	return (w.PatientID == "" || w.PatientID == p.ID) && (w.Name == "" || identity.SameName(w.Name, p.Name)) &&
		!differ(w.Issuer, p.Issuer) && !differ(w.BirthDate, p.BirthDate)
}

func (w Who) matchesCase(p bank.Patient) bool { return w.matches(ofCase(p)) }

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// distinct reports whether two identities may be two people. Some scanners give everybody one ID, so another name
// under it counts as a corrected one only where the date of birth agrees.
func distinct(a, b admin.Patient) bool {
	renamed := a.Name != "" && b.Name != "" && !identity.SameName(a.Name, b.Name)
	return differ(a.ID, b.ID) || differ(a.Issuer, b.Issuer) || differ(a.BirthDate, b.BirthDate) ||
		renamed && (a.BirthDate == "" || b.BirthDate == "")
}

func ofHeader(header *dicom.Dataset) admin.Patient {
	text := header.String
	return admin.Patient{
		Name: text(dicom.PatientName), ID: text(dicom.PatientID), Issuer: text(dicom.IssuerOfPatientID),
		BirthDate: dateSeparators.Replace(text(dicom.PatientBirthDate)),
	}
}

func patientOf(u lifecycle.Update) admin.Patient { return ofHeader(u.Patient.Apply(dicom.New())) }

func ofCase(p bank.Patient) admin.Patient {
	return admin.Patient{Name: p.Name, ID: p.ID, Issuer: p.Issuer}
}
