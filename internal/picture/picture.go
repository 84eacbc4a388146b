// Package picture shows an analysis to a dentist: as a panoramic view, and as a PDF.
package picture

import (
	"errors"
	"image"
	"time"

	"dentinel/internal/anatomy"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Study is an analysis, with the scan that it was made of.
type Study struct {
	Volume  *volume.Volume
	Anatomy *anatomy.Map
	Grey    anatomy.Grey
	Record  evidence.Record
	Report  report.Report

	Identity Identity
	Revision int
	Time     time.Time
	// Universal adds Universal tooth numbers beside the FDI ones.
	Universal bool
}

// Identity says whose scan it is. Names and dates are in DICOM's forms, and any field may be empty.
type Identity struct {
	PatientName, PatientID, BirthDate, Sex       string
	StudyDate, StudyTime, Accession, Description string
	Referrer, Institution, Scanner               string
}

// Pictures are the views of a study.
type Pictures struct {
	// Panorama is annotated, and carries no patient detail.
	Panorama *image.RGBA
	PDF      []byte
}

const draftNotice = "DRAFT: PRELIMINARY, UNVERIFIED"

// Draw makes the pictures of a study. The same study, with the same fonts installed, gives the same bytes.
func Draw(study Study) (Pictures, error) {
	if study.Grey.Dentine <= study.Grey.Soft || study.Grey.Soft <= study.Grey.Air {
		return Pictures{}, errors.New("the scan's grey values are not calibrated")
	}
	arch, err := newArch(study.Anatomy.Arch)
	if err != nil {
		return Pictures{}, err
	}
	panorama, err := annotate(study, reconstruct(study, arch))
	if err != nil {
		return Pictures{}, err
	}
	pdf, err := writePDF(study, arch, panorama)
	return Pictures{panorama, pdf}, err
}
