// Package picture shows an analysis to a dentist: as a panoramic view, as slices, and as a PDF.
package picture

import (
	"image"
	"image/color"
	"time"

	"golang.org/x/sync/errgroup"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Study is an analysis, with the view of its scan.
type Study struct {
	View   *View
	Record evidence.Record
	Report report.Report

	Identity Identity
	Revision int
	Time     time.Time
	// Signer names who signed at that time. It is empty for a draft.
	Signer string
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

// A standing holds the words and colours that mark the pictures as a draft or as signed.
type standing struct {
	title, notice, detail string
	ink                   ink
	ground                color.RGBA
}

func (s Study) standing() standing {
	if s.Signer == "" {
		return standing{
			"draft report", "DRAFT: PRELIMINARY, UNVERIFIED", "Made automatically. No clinician has reviewed it.", absence,
			rgb(0xFFF3CD),
		}
	}
	return standing{
		"signed report", "VERIFIED", "Signed by " + field(s.Signer) + ", " + s.Time.Format(timeForm), verified, rgb(0xE3F4E6),
	}
}

const timeForm = "2 Jan 2006 15:04"

// Draw makes the pictures of a study. The same study, with the same fonts installed, gives the same bytes.
func Draw(study Study) (Pictures, error) {
	var panorama *image.RGBA
	var overview []byte
	var cards []card
	var p *paper
	var group errgroup.Group
	group.Go(func() (err error) {
		if panorama, err = annotate(study); err == nil {
			overview, err = compress(panorama)
		}
		return err
	})
	group.Go(func() (err error) { cards, err = cardsOf(study); return err })
	group.Go(func() (err error) { p, err = newPaper(); return err })
	if err := group.Wait(); err != nil {
		return Pictures{}, err
	}
	pdf, err := document{p, study}.output(overview, panorama.Rect.Size(), cards)
	return Pictures{panorama, pdf}, err
}
