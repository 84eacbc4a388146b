package console

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"image"
	"image/png"
	"io/fs"
	"net/http"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/picture"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
	"dentinel/sr"
)

func (c *console) openView(ctx context.Context, job admin.Job) (*picture.View, error) {
	folder, err := c.Scans.Folder(ctx, job.ID, analyze.ViewFile)
	if err != nil {
		return nil, err
	}
	view, err := analyze.OpenView(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the job's pictures are %w", admin.ErrNotFound)
	}
	return view, err
}

// evidenceView builds the view of a report, and leaves out the pictures and the heading if they cannot be read.
func (c *console) evidenceView(r *request, job admin.Job, record evidence.Record, text report.Report) *evidenceView {
	view, err := c.openView(r.Context(), job)
	if err == nil {
		defer func() { _ = view.Close() }()
	} else if !errors.Is(err, admin.ErrNotFound) {
		r.logFailure(err)
	}
	e := newEvidenceView(job.ID, view, record, text, c.Node.Settings().Results.UniversalNumbers)
	if e.Heading, err = c.headingOf(r.Context(), job); err != nil {
		r.logFailure(err)
	}
	return e
}

func (c *console) headingOf(ctx context.Context, job admin.Job) (report.Heading, error) {
	folder, err := c.Scans.Folder(ctx, job.ID, analyze.SourceFile)
	if err != nil {
		return report.Heading{}, err
	}
	scan, err := analyze.ReadSource(folder)
	if err != nil {
		return report.Heading{}, err
	}
	heading := sr.HeadingOf(scan.Header)
	heading.Site = cmp.Or(c.Node.Settings().Results.Institution, heading.Site)
	return heading, nil
}

// asksForDraft reports whether a reporter wants a picture to follow their corrections. The value of the field only
// makes a page load the picture again when it changes.
func (r *request) asksForDraft() bool { return r.checked("draft") && reporters.admits(r.user.Role) }

func digest(value any) string {
	text, _ := json.Marshal(value) // It is part of a record, which has been read from JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// viewWithRecord returns a job's view with the canals of its record. The caller must close the view.
func (c *console) viewWithRecord(r *request, job admin.Job) (view *picture.View, record evidence.Record, err error) {
	folder, err := c.Scans.Folder(r.Context(), job.ID, analyze.EvidenceFile)
	if err == nil && r.asksForDraft() {
		record, err = c.reviews.Record(r.Context(), job.ID)
	} else if err == nil {
		err = analyze.ReadOptional(folder, analyze.EvidenceFile, &record)
	}
	if err == nil {
		view, err = c.openView(r.Context(), job)
	}
	if err != nil {
		return nil, record, err
	}
	return view.WithCanals(record.Canals), record, nil
}

func (c *console) servePicture(
	r *request, contentType string, draw func(*picture.View, evidence.Record) ([]byte, error),
) error {
	job, err := c.Scans.Job(r.Context(), r.id())
	if err != nil {
		return err
	}
	if err := c.auditAccess(r, audit.View, job, ""); err != nil {
		return err
	}
	view, record, err := c.viewWithRecord(r, job)
	if err != nil {
		return err
	}
	defer func() { _ = view.Close() }()
	body, err := draw(view, record)
	if err != nil {
		return err
	}
	if r.id() == job.ID && !r.asksForDraft() { // A job's pictures never change, and name nobody.
		r.w.Header().Set("Cache-Control", "private, max-age=900")
		r.w.Header().Set("Vary", "Cookie")
	}
	r.w.Header().Set("Content-Security-Policy", "default-src 'none'; img-src data:; frame-ancestors 'none'")
	return r.send(http.StatusOK, contentType, body)
}

func encode(picture image.Image) ([]byte, error) {
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture)
	return file.Bytes(), err
}

func (c *console) panorama(r *request) error {
	return c.servePicture(r, "image/png", func(view *picture.View, _ evidence.Record) ([]byte, error) {
		return encode(view.Panorama())
	})
}

func (c *console) slice(r *request) error {
	var at evidence.Point
	var shift [1]float64
	cut, calipers, err := r.cut()
	if err := cmp.Or(
		err,
		r.numbers("at", at[:]),
		parseNumbers("shift", cmp.Or(r.field("shift"), "0"), shift[:]),
	); err != nil {
		return err
	}
	return c.servePicture(r, "image/svg+xml", func(view *picture.View, _ evidence.Record) ([]byte, error) {
		slice, lines, err := view.MeasuredSlice(at, calipers, cut, shift[0])
		if err != nil {
			return nil, err
		}
		return labelled(slice, lines)
	})
}

// labelled puts a slice, its calipers, its directions and its scale in one file, so that they cannot come apart.
// The square is 200 units wide, with the slice's centre at 0,0.
func labelled(s picture.Slice, lines []picture.Line) ([]byte, error) {
	pixels, err := encode(s.Image)
	size := s.Image.Bounds().Size()
	perMM := 200 * float64(size.X) / float64(max(size.X, size.Y)) / s.WidthMM
	var marks, figures string
	for _, l := range lines {
		for _, end := range [][2]float64{l.From, l.To} {
			marks += fmt.Sprintf("M%.1f %.1fm-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0", end[0]*perMM, end[1]*perMM)
		}
		marks += fmt.Sprintf("M%.1f %.1fL%.1f %.1f", l.From[0]*perMM, l.From[1]*perMM, l.To[0]*perMM, l.To[1]*perMM)
		figures += fmt.Sprintf(`<text x="%.1f" y="%.1f" text-anchor="middle" fill="#5cd0ff" font-size="11">%s</text>`,
			l.Label[0]*perMM, l.Label[1]*perMM+4, html.EscapeString(l.Text))
	}
	return fmt.Appendf(nil,
		`<svg xmlns="http://www.w3.org/2000/svg" viewBox="-100 -100 200 200" font-family="sans-serif" font-size="9.5">
<image x="-100" y="-100" width="200" height="200" href="data:image/png;base64,%s"/>
<g fill="none"><path d="%[2]s" stroke="#000" stroke-width="2.4"/><path d="%[2]s" stroke="#5cd0ff" `+
			`stroke-width="1.1"/></g>
<path d="M-95 91v4h%.1fv-4" stroke="#fff" fill="none"/>
<g fill="#fff" stroke="#000" stroke-width="2.5" stroke-linejoin="round" paint-order="stroke">%s
<text x="-95" y="88">10 mm</text><text x="-96" y="4">%s</text><text x="96" y="4" text-anchor="end">%s</text>
<text y="-88" text-anchor="middle">%s</text><text y="95" text-anchor="middle">%s</text></g></svg>`,
		base64.StdEncoding.EncodeToString(pixels), cmp.Or(marks, crosshair), 10*perMM, figures,
		html.EscapeString(s.Left), html.EscapeString(s.Right), html.EscapeString(s.Top), html.EscapeString(s.Bottom)), err
}

// crosshair marks the middle of a slice that shows no caliper.
const crosshair = "M-14 0h8M6 0h8M0-14v8M0 6v8"
