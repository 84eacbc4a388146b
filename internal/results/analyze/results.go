package analyze

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dentinel/internal/results/export"
	"dentinel/internal/results/picture"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/report"
	"dentinel/sr"
)

// Results are an analysis that is yet to be written.
type Results struct {
	Request  Request
	Scan     *volume.Scan
	Analysis *pipeline.Analysis
	// Rewriting has no sections unless a language model was asked.
	Rewriting report.Rewriting
	// ForReview adds the files that only a job has.
	ForReview bool
}

// Write fills a folder, and lists the DICOM objects in it. A scan that did not come as DICOM gives none.
func (r Results) Write(dir string) ([]Object, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	if err := writeExports(dir, r.Request.Export, export.Anatomy{
		Scan: r.Scan.Grid, Labels: r.Analysis.Anatomy, Record: r.Analysis.Record, Status: export.Draft,
	}); err != nil {
		return nil, err
	}
	in := sr.Input{Record: r.Analysis.Record, Report: r.Analysis.Report}
	if r.Scan.Header != nil {
		var err error
		if in, err = sr.NewInput(r.Scan, r.Analysis); err != nil {
			return nil, err
		}
	}
	content := in.Record.Model.SHA256
	if r.Rewriting.Sections != nil {
		in.Report, in.Rewriting = r.Rewriting.Report(in.Record), r.Rewriting
		// A language model may answer otherwise another time, and other words need other UIDs.
		content += r.Rewriting.Model + in.Report.Text()
		for _, attempt := range r.Rewriting.Sections {
			content += string(attempt.Verdict)
		}
		if err := WriteJSON(dir, RewriteFile, r.Rewriting); err != nil {
			return nil, err
		}
	}
	in.Options = r.Request.resultOptions(content)
	if r.Scan.Header == nil {
		return nil, writeTexts(dir, in)
	}
	if r.ForReview {
		if err := errors.Join(writeFile(dir, ViewFile, in.View), writeSource(dir, r.Scan),
			WriteJSON(dir, PublishedFile, in.Report)); err != nil {
			return nil, err
		}
	}
	return publish(dir, in)
}

// publish writes what a draft and a signed revision both have.
func publish(dir string, in sr.Input) ([]Object, error) {
	built, err := sr.Build(in)
	if err != nil {
		return nil, fmt.Errorf("making the result objects: %w", err)
	}
	objects, err := writeObjects(dir, built...)
	if err != nil {
		return nil, err
	}
	return objects, writeTexts(dir, in)
}

func writeTexts(dir string, in sr.Input) error {
	return errors.Join(writeFile(dir, ReportFile, strings.NewReader(in.Report.Text())),
		WriteJSON(dir, EvidenceFile, in.Record))
}

// OpenView opens the view in a job's folder, which the caller must close.
func OpenView(dir string) (*picture.View, error) {
	return picture.OpenView(filepath.Join(dir, ViewFile))
}
