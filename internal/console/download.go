package console

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/export"
	"dentinel/internal/results/picture"
	"dentinel/sr"
)

// These are no files of a job. One is taken out of the DICOM object that holds it, and the other holds a series.
const plainPDF, sectionsZip = "report.pdf", "sections.zip"

var contentTypes = map[string]string{
	".dcm": "application/dicom", ".json": "application/json", ".pdf": "application/pdf",
	".txt": "text/plain; charset=utf-8", ".zip": "application/zip", ".gz": "application/gzip",
}

type download struct {
	Name, Title, Format string
	Size                int64 // 0 if the file is made when it is asked for
}

func pdfOf(detail admin.Detail) (admin.File, bool) {
	if i := slices.IndexFunc(detail.Files, func(f admin.File) bool { return f.Kind == "pdf" }); i >= 0 {
		return detail.Files[i], true
	}
	return admin.File{}, false
}

// downloadsOf lists the files that are of use to a person, the most wanted first.
func downloadsOf(detail admin.Detail) []download {
	var plain, objects []download
	if pdf, ok := pdfOf(detail); ok {
		plain = append(plain, download{plainPDF, "Report", "PDF", pdf.Size})
	}
	sections := download{sectionsZip, kindTitle(string(sr.Sections)), "DICOM in a zip", 0}
	for _, f := range detail.Files {
		switch {
		case f.Kind == string(sr.Sections):
			sections.Size += f.Size
		case f.Kind != "":
			objects = append(objects, download{f.Name, kindTitle(f.Kind), "DICOM", f.Size})
		case f.Name == analyze.ReportFile:
			plain = append(plain, download{f.Name, "Report", "Text", f.Size})
		case f.Name == analyze.EvidenceFile:
			plain = append(plain, download{f.Name, "Evidence record", "JSON", f.Size})
		}
	}
	if sections.Size > 0 {
		objects = append(objects, sections)
	}
	if hasFile(detail, analyze.EvidenceFile) {
		objects = append(objects, download{analyze.MeshesZip, "Meshes", "STL in a zip", 0},
			download{export.LabelsFile, "Label volume", "NIfTI", 0})
	}
	return append(plain, objects...)
}

func (c *console) download(r *request) error {
	detail, err := c.Scans.Get(r.Context(), r.id())
	if err != nil {
		return err
	}
	name := r.PathValue("name")
	switch name {
	case sectionsZip:
		return c.downloadSections(r, detail)
	case analyze.MeshesZip, export.LabelsFile:
		return c.downloadAnatomy(r, detail, name)
	}
	stored := name
	if pdf, ok := pdfOf(detail); ok && name == plainPDF {
		stored = pdf.Name
	}
	if !hasFile(detail, stored) {
		return notFound("this job has no such file")
	}
	folder, err := c.Scans.Folder(r.Context(), detail.ID, stored)
	if err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(folder, stored))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var content io.ReadSeeker = file
	if stored != name {
		content, err = unwrapPDF(file)
	} else if name == analyze.ReportFile && !r.isAPI() { // A program gets the file that the job lists.
		content, err = c.withHeading(r, detail.Job, file)
	}
	if err != nil {
		return err
	}
	if err := c.auditAccess(r, "download", detail.Job, name); err != nil {
		return err
	}
	if detail.State == admin.Retracted {
		if content, err = markRetracted(name, content); err != nil {
			return err
		}
	}
	r.attach(saveAs(detail, name), cmp.Or(contentTypes[filepath.Ext(name)], "application/octet-stream"))
	http.ServeContent(r.w, r.Request, "", time.Time{}, content)
	return nil
}

func saveAs(detail admin.Detail, name string) string {
	if detail.State == admin.Retracted {
		return "RETRACTED-" + detail.ID + "-" + name
	}
	return detail.ID + "-" + name
}

// withHeading names the patient in a report's text, which would otherwise belong to nobody once it is saved.
func (c *console) withHeading(r *request, job admin.Job, file io.Reader) (io.ReadSeeker, error) {
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	heading, err := c.headingOf(r.Context(), job)
	return strings.NewReader(heading.Insert(string(text))), err
}

func (c *console) downloadSections(r *request, detail admin.Detail) error {
	var names []string
	for _, f := range detail.Files {
		if f.Kind == string(sr.Sections) {
			names = append(names, f.Name)
		}
	}
	if names == nil {
		return notFound("this job has no such file")
	}
	folder, err := c.Scans.Folder(r.Context(), detail.ID, names...)
	if err := cmp.Or(err, c.auditAccess(r, "download", detail.Job, sectionsZip)); err != nil {
		return err
	}
	return stream(
		saveAs(detail, sectionsZip),
		"application/zip",
		func(_ context.Context, _ admin.Actor, w io.Writer) error {
			out := datadir.NewZip(w)
			for _, name := range names {
				out.File(name, filepath.Join(folder, name))
			}
			return out.Close()
		},
	)(
		r,
	)
}

func (c *console) downloadAnatomy(r *request, detail admin.Detail, name string) error {
	file, err := c.reviews.ExportAnatomy(r.Context(), detail.ID, name, saveAs(detail, export.MeshFolder))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := c.auditAccess(r, "download", detail.Job, name); err != nil {
		return err
	}
	return stream(saveAs(detail, name), contentTypes[filepath.Ext(name)],
		func(_ context.Context, _ admin.Actor, w io.Writer) error { _, err := io.Copy(w, file); return err })(r)
}

// markRetracted marks the forms that people read. A DICOM object stays as it is, since its UID names those bytes.
func markRetracted(name string, content io.ReadSeeker) (io.ReadSeeker, error) {
	if name != analyze.ReportFile && name != plainPDF {
		return content, nil
	}
	marked, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	if name == plainPDF {
		marked, err = picture.StampRetracted(marked)
	} else {
		marked = append([]byte(picture.RetractedMark+"\n\n"), marked...)
	}
	return bytes.NewReader(marked), err
}

func (r *request) attach(name, contentType string) {
	r.w.Header().Set("Content-Type", contentType)
	r.w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
}

func unwrapPDF(object io.Reader) (io.ReadSeeker, error) {
	file, err := dicom.Read(object)
	if err != nil {
		return nil, err
	}
	return bytes.NewReader(dicom.Document(file.Dataset)), nil
}
