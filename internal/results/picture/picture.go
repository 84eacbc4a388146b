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

	// KeyImages are JPEG files, by the IDs of the record's notes.
	KeyImages map[string][]byte

	Identity Identity
	Site     Site
	Revision int
	Time     time.Time
	// Signer names who signed at that time. It is empty for a draft.
	Signer string
	// Universal adds Universal tooth numbers beside the FDI ones.
	Universal bool
}

// Site is who issues the report. Its logo is a PNG or a JPEG file, and either field may be empty.
type Site struct {
	Name string `json:"name,omitempty"`
	Logo []byte `json:"logo,omitempty"`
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

// Draw makes the pictures of a study. The same draft, with the same fonts installed, gives the same bytes.
func Draw(study Study) (Pictures, error) {
	study.View = study.View.WithCanals(study.Record.Canals)
	plans := study.View.Plans(study.Record)
	var panorama *image.RGBA
	var f figures
	var p *paper
	var group errgroup.Group
	group.Go(func() (err error) {
		if panorama, err = annotate(study); err == nil {
			f.panorama, err = compress(panorama)
		}
		return err
	})
	group.Go(func() (err error) { f.cards, err = cardsOf(study, plans); return err })
	group.Go(func() (err error) { f.plans, err = drawPlans(plans); return err })
	group.Go(func() (err error) { p, err = newPaper(); return err })
	if err := group.Wait(); err != nil {
		return Pictures{}, err
	}
	pdf, err := document{p, study}.output(f)
	return Pictures{panorama, pdf}, err
}
