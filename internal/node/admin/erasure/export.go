package erasure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
)

// Export writes a zip of all that the node holds of a patient.
func (p *Patients) Export(ctx context.Context, by admin.Actor, who Who, w io.Writer) error {
	who, err := who.checked()
	if err != nil {
		return err
	}
	s, err := p.search(ctx, by, who)
	if err := cmp.Or(err, s.single()); err != nil {
		return err
	}
	out := datadir.NewZip(w)
	out.JSON("contents.json", s.Receipt)
	if len(s.cases) > 0 {
		out.JSON("bank.json", s.cases)
		if err := p.node.Audit.Record(ctx, by, admin.Entry{Action: exportAction, Detail: "cases of the bank"}); err != nil {
			return err
		}
	}
	for _, u := range s.updates {
		if who.matches(patientOf(u)) || slices.ContainsFunc(s.Patients, func(p admin.Patient) bool {
			return !u.Doubts(admin.Job{Patient: p}.Identity())
		}) {
			out.JSON(path.Join(u.ScanID, "update.json"), u.Patient)
		}
	}
	for _, id := range s.FormerScans {
		if err := p.exportTrail(ctx, by, out, id); err != nil {
			return err
		}
	}
	for _, scan := range s.Scans {
		if err := cmp.Or(ctx.Err(), p.exportScan(ctx, by, out, scan.ID)); err != nil {
			return err
		}
	}
	for _, job := range s.jobs {
		if err := p.exportJob(ctx, out, job); err != nil {
			return err
		}
	}
	return out.Close()
}

func (p *Patients) exportTrail(ctx context.Context, by admin.Actor, out *datadir.Zip, id string) error {
	if err := p.node.Audit.Record(ctx, by, admin.Entry{Action: exportAction, Scan: id}); err != nil {
		return err
	}
	trail, err := p.auditEntries(ctx, id)
	out.JSON(path.Join(id, "audit.json"), trail)
	return err
}

func (p *Patients) exportScan(ctx context.Context, by admin.Actor, out *datadir.Zip, id string) error {
	if err := p.exportTrail(ctx, by, out, id); err != nil {
		return err
	}
	versions, err := spool.Versions(p.node.Node.Dir, id)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var own []datadir.Extent
	for _, version := range versions {
		own = append(own, version.Extent)
	}
	out.Instances(path.Join(id, "dicom"), p.node.Node.Dir, own)
	return out.Err()
}

func (p *Patients) exportJob(ctx context.Context, out *datadir.Zip, job *lifecycle.Job) error {
	folder, name := p.node.Node.Dir.Path(datadir.Results, job.ID), path.Join(job.ScanID, "results", job.ID)
	if job.Revision > 0 && !job.Removed {
		if _, err := p.node.Scans.Folder(ctx, job.ID); err != nil {
			return err
		}
	}
	files, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// These only repeat the scan, or hold the node's settings.
	internal := []string{
		analyze.ViewFile, analyze.SourceFile, analyze.RequestFile, analyze.OutcomeFile, datadir.Checksums,
	}
	for _, file := range files {
		if file.Type().IsRegular() && !slices.Contains(internal, file.Name()) {
			out.File(path.Join(name, file.Name()), path.Join(folder, file.Name()))
		}
	}
	_, unsigned, err := p.node.Node.Index.Review(ctx, job.ID)
	if unsigned != nil {
		out.JSON(path.Join(name, "unsigned-review.json"), json.RawMessage(unsigned))
	}
	return cmp.Or(err, out.Err())
}
