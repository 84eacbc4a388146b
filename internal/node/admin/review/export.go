package review

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
	"dentinel/pipeline/evidence"
)

// ExportAction is the audit log's word for a scan that left in an export of signed records.
const ExportAction = "export signed"

// SummaryFile holds an export's Summary.
const SummaryFile = "export.json"

// Summary says what an export of signed records holds.
type Summary struct {
	Cases int `json:"cases"`
	// Expired are the signed jobs that were left out, because retention has removed their scans or results.
	Expired []string `json:"expired"`
}

// ExportSigned writes a zip with a folder for each signed report and its scan, as the commands eval and dataset read
// them.
func (s *Service) ExportSigned(ctx context.Context, by admin.Actor, w io.Writer) error {
	signed, err := s.node.Node.Index.SignedReports(ctx)
	if err != nil {
		return err
	}
	if len(signed) == 0 {
		return admin.Fail(admin.ErrNotFound, "no report has been signed yet")
	}
	out, summary := datadir.NewZip(w), Summary{Expired: []string{}}
	for _, row := range signed {
		switch err := s.exportCase(ctx, by, out, row); {
		case errors.Is(err, fs.ErrNotExist) && out.Err() == nil, errors.Is(err, admin.ErrNotFound):
			summary.Expired = append(summary.Expired, row.JobID)
		case err != nil:
			return err
		default:
			summary.Cases++
		}
	}
	out.JSON(SummaryFile, summary)
	return out.Close()
}

func (s *Service) exportCase(ctx context.Context, by admin.Actor, out *datadir.Zip, row index.SignedReport) error {
	if row.Removed || row.ScanRemoved || row.LogSize == 0 { // One that was reissued for another patient has no images.
		return fs.ErrNotExist
	}
	r, err := s.load(ctx, row.JobID)
	if err != nil {
		return err
	}
	scanner, err := r.scanner()
	if err != nil {
		return err
	}
	contents, err := spool.Read(s.node.Node.Dir, r.job.Scan, row.LogSize)
	if err != nil {
		return err
	}
	if err := s.node.Audit.Record(ctx, by,
		admin.Entry{Action: ExportAction, Scan: r.job.Scan, Job: r.job.ID}); err != nil {
		return err
	}
	var signed evidence.Record
	if err := analyze.ReadJSON(r.folder, analyze.EvidenceFile, &signed); err != nil {
		return err
	}
	signed.Negatives = append(signed.Negatives, replay(r.machine, r.signed.Steps).denials()...)
	instances := make([]datadir.Extent, len(contents.Instances))
	for i, instance := range contents.Instances {
		instances[i] = instance.Extent
	}
	// The folder is named after the scan, so that an amendment replaces its case in a training set.
	name := r.job.Scan + "/"
	out.JSON(name+"signed.json", signed)
	out.JSON(name+MachineFile, r.machine)
	direction, axes := lifecycle.SplitDirection(row.Direction)
	out.JSON(name+"case.json", map[string]string{
		"patient": patientKey(r.job), "scanner": scanner, "slice_direction": direction, "axes": axes,
	})
	out.File(name+"reports_en/signed.txt", filepath.Join(r.folder, analyze.ReportFile))
	out.Instances(name+"dicom", s.node.Node.Dir, instances)
	return out.Err()
}

// denials are the model's findings that the reporter rejected. The report is silent on them, but a model should learn
// from them.
func (c *correction) denials() (denied []evidence.Negative) {
	record, items := c.result()
	for i, item := range items {
		n := evidence.Negative{Label: item.Label, Tooth: item.Tooth, Side: item.Side}
		// One without a number denies nothing of its side.
		placed := item.Label.Kind() != evidence.ToothKind || item.Tooth != 0
		if item.Verdict == Rejected && !c.entries[i].added && placed &&
			record.Teeth[item.Position()].State != evidence.NotAssessed &&
			!slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool { return covers(n, f) }) {
			denied = append(denied, n)
		}
	}
	return denied
}

// patientKey is the same for the scans of one patient, so that a split keeps them together.
func patientKey(job admin.Job) string {
	p := job.Patient
	if p.ID != "" {
		p = admin.Patient{ID: p.ID, Issuer: p.Issuer}
	} else if p.Name == "" {
		p.Name = job.StudyUID
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", p)))
}
