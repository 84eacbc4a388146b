package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/hl7"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/results/analyze"
	"dentinel/sr"
)

// collectMessages is collect for a RIS. It lists the messages of the scan's whole study in their order, up to the first
// that cannot go now.
func (b *batch) collectMessages(ctx context.Context, scanID string) (items []item, err error) {
	messages, err := b.Index.Messages(ctx, b.Name, scanID)
	if err != nil {
		return nil, err
	}
	for i, m := range messages {
		if m.Failures > 0 && m.DueAt.After(time.Now()) {
			return items, b.Index.HoldBack(ctx, b.Name, messages[i+1:], b.settings.Delivery.RetryMax)
		}
		result, fault := b.result(ctx, m.Delivery)
		if fault = cmp.Or(fault, result.Check(hl7.Charset(b.destination.CharacterSet))); fault != nil {
			b.count(m.Delivery, fault)
			return items, b.Index.Postpone(ctx, b.Name, m.Number, fault.Error(), b.settings.Delivery.RetryMax)
		}
		items = append(items, item{m.Delivery, Object{UID: m.UID, Result: &result}})
	}
	return items, nil
}

// result makes the message for a stored text report or rejection note. It names the patient as that object does.
func (b *batch) result(ctx context.Context, d index.Delivery) (hl7.Result, error) {
	c, err := b.Case(ctx, d.JobID)
	if err != nil {
		return hl7.Result{}, err
	}
	job := c.Subject()
	object, err := b.read(d.Object)
	if err != nil {
		return hl7.Result{}, err
	}
	clock, _, _ := strings.Cut(object.String(dicom.StudyTime), ".")
	r := hl7.Result{
		Key: d.UID, Queued: d.Since.Time, Patient: identity.Of(object), StudyUID: job.StudyUID, SeriesUID: job.SeriesUID,
		Description: object.String(dicom.StudyDescription), Referrer: object.String(dicom.ReferringPhysicianName),
		Job: job.ID, Status: hl7.Preliminary, Issued: job.Finished,
	}
	if date := object.String(dicom.StudyDate); date != "" {
		r.StudyTime = date + clock
	}
	if reason, _, isNote := sr.ReadRejectionNote(object); isNote {
		// Retention or damage may have taken the report, and a retraction must not fail for that.
		report, _ := b.readResult(ctx, job, sr.Narrative)
		r.Order, r.Issued = b.order(job, report, r.Patient.Accession), d.Since.Time
		r.Status, r.Text = retraction(job, reason)
		return r, nil
	}

	if job.Signed() {
		r.Status, r.Signer = hl7.Final, signer(object, job)
	}
	if c.Amends() {
		r.Status = hl7.Corrected
	}
	r.Order = b.order(job, object, r.Patient.Accession)
	if job.State != lifecycle.Analysed { // It is a "Not analysed" report, which has no other files.
		r.Text = strings.Join(textsOf(object), "\n")
		return r, nil
	}
	if r.Text, err = b.readText(job); err != nil || !slices.Contains(b.destination.Send, string(sr.PDF)) {
		return r, err
	}
	pdf, err := b.readResult(ctx, job, sr.PDF)
	r.PDF = dicom.Document(pdf)
	return r, err
}

// retraction gives no person's own reason, which may name another patient.
func retraction(job *lifecycle.Job, reason sr.Rejection) (hl7.Status, string) {
	const text = "RETRACTED: the report on this scan is withdrawn. Do not use it.\nReason: "
	if job.Misfiled() {
		return hl7.WrongPatient, text + "it was filed under the wrong patient or order, or that identity has been changed."
	}
	return hl7.Retracted, text + reason.Meaning() + "."
}

// signer returns the full name, since the job has only the account.
func signer(report *dicom.Dataset, job *lifecycle.Job) string {
	name := report.Item(dicom.VerifyingObserverSequence).String(dicom.VerifyingObserverName)
	return cmp.Or(strings.TrimRight(name, "^"), job.SignedBy)
}

// order finds the numbers that belong to an accession number: among a report's requests, or in the scan's own header.
func (b *batch) order(job *lifecycle.Job, report *dicom.Dataset, accession string) hl7.Order {
	requests := report.Items(dicom.ReferencedRequestSequence)
	if requests == nil && b.Dir.VerifyResults(job.ID, analyze.SourceFile) == nil {
		if scan, err := analyze.ReadSource(b.Dir.Path(datadir.Results, job.ID)); err == nil {
			requests = append(requests, scan.Header)
		}
	}
	for _, request := range requests {
		if request.String(dicom.AccessionNumber) == accession {
			return hl7.Order{
				Placer:    request.String(dicom.PlacerOrderNumberImagingServiceRequest),
				Filler:    request.String(dicom.FillerOrderNumberImagingServiceRequest),
				Procedure: request.String(dicom.RequestedProcedureID),
			}
		}
	}
	return hl7.Order{}
}

// textsOf lists the texts in the sections of a structured report.
func textsOf(report *dicom.Dataset) (texts []string) {
	for _, section := range report.Items(dicom.ContentSequence) {
		for _, content := range section.Items(dicom.ContentSequence) {
			texts = append(texts, content.String(dicom.TextValue))
		}
	}
	return texts
}

func (b *batch) readText(job *lifecycle.Job) (string, error) {
	if err := b.Dir.VerifyResults(job.ID, analyze.ReportFile); err != nil {
		return "", err
	}
	text, err := os.ReadFile(b.Dir.Path(datadir.Results, job.ID, analyze.ReportFile))
	return string(text), err
}

func (b *batch) readResult(ctx context.Context, job *lifecycle.Job, kind sr.Kind) (*dicom.Dataset, error) {
	objects, err := b.Index.JobResults(ctx, job.ID)
	for _, o := range objects {
		if o.Kind == string(kind) {
			return b.read(o)
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("the job has no %s", kind))
}

func (b *batch) read(o lifecycle.Object) (*dicom.Dataset, error) {
	extent := datadir.Extent(o.Extent)
	if err := b.Dir.Verify(extent); err != nil {
		return nil, err
	}
	stored, err := b.Dir.Open(extent)
	if err != nil {
		return nil, err
	}
	file, err := dicom.Read(stored)
	if err := errors.Join(err, stored.Close()); err != nil {
		return nil, err
	}
	return file.Dataset, nil
}
