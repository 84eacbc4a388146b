package bank

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"dentinel/internal/dicom"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// ErrScan marks an error that concerns one scan alone.
var ErrScan = errors.New("left out")

// ErrTaken marks a folder in which no new bank may be built.
var ErrTaken = errors.New("give a new or empty folder")

// Builder makes a bank.
type Builder struct {
	Encoder *Encoder
	// Analyse reads the scan at a path. An error that wraps ErrScan leaves out only that case.
	Analyse func(ctx context.Context, path string) (*volume.Scan, evidence.Record, error)
	// Done is called for each case, with why it was left out, or with nil.
	Done func(c Case, leftOut error)
}

// Build gives each case the scan of its name in the folder scans, and makes a bank in the folder out.
// Its file is written last, so the folder is a whole bank or none.
func (b Builder) Build(ctx context.Context, cases []Case, scans, out string) (_ *Bank, err error) {
	paths, err := listScans(scans)
	if err != nil {
		return nil, err
	}
	lock, err := claimFolder(out)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	bank := &Bank{Encoder: b.Encoder.digest()}
	for _, c := range cases {
		err := b.fill(ctx, &c, paths[caseKey(c.ID)])
		if err != nil && !errors.Is(err, ErrScan) {
			return nil, fmt.Errorf("case %s: %w", c.ID, err)
		}
		if b.Done(c, err); err == nil {
			bank.Model, c.Evidence = c.Evidence.Model, essentials(c.Evidence)
			bank.Cases = append(bank.Cases, c)
		}
	}
	if len(bank.Cases) < 2 {
		return nil, fmt.Errorf("%w: %d of %d cases can be used, and it takes 2; name each scan in %s as its record's %s",
			ErrInput, len(bank.Cases), len(cases), scans, caseColumn)
	}
	if err = b.Encoder.save(out); err == nil {
		err = bank.save(out)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(filepath.Join(out, encoderFolder)))
	}
	return bank, datadir.Sync(filepath.Join(out, ".."))
}

// claimFolder checks that a bank can be written to a folder, so that a failure comes before hours of analysis.
func claimFolder(out string) (*flock.Flock, error) {
	taken := fmt.Errorf("%q is in use; %w", out, ErrTaken)
	inUse := func() bool {
		entries, err := os.ReadDir(filepath.Clean(out))
		return err != nil && !errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
			return e.Name() != lockFile
		})
	}
	if inUse() {
		return nil, taken
	}
	if err := os.MkdirAll(out, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(out, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked || inUse() {
		return nil, errors.Join(taken, lock.Close())
	}
	return lock, nil
}

func listScans(folder string) (map[string][]string, error) {
	entries, err := os.ReadDir(folder)
	paths := map[string][]string{}
	for _, entry := range entries {
		paths[caseKey(entry.Name())] = append(paths[caseKey(entry.Name())], filepath.Join(folder, entry.Name()))
	}
	return paths, err
}

func (b Builder) fill(ctx context.Context, c *Case, paths []string) error {
	switch {
	case len(c.Record) == 0:
		return fmt.Errorf("%w: its record is empty", ErrScan)
	case len(paths) != 1:
		return fmt.Errorf("%w: %d scans have its name", ErrScan, len(paths))
	}
	scan, record, err := b.Analyse(ctx, paths[0])
	if err != nil {
		return err
	}
	if id := scan.Header.String(dicom.PatientID); id != "" && c.Patient.ID != "" && caseKey(id) != caseKey(c.Patient.ID) {
		return fmt.Errorf("%w: its scan and its record have different patient IDs", ErrScan)
	}
	c.Patient = Patient{
		ID:     cmp.Or(scan.Header.String(dicom.PatientID), c.Patient.ID, c.ID),
		Issuer: scan.Header.String(dicom.IssuerOfPatientID),
		Name:   scan.Header.String(dicom.PatientName),
	}
	embedding, err := b.Encoder.Embed(ctx, scan.Volume)
	c.Embedding, c.Evidence = embedding.Values, record
	return err
}

// essentials keeps what a completion reads of a record, which is a third of its size.
func essentials(r evidence.Record) evidence.Record {
	kept := evidence.Record{Schema: r.Schema, Teeth: map[evidence.FDI]evidence.Tooth{}}
	for position, tooth := range r.Teeth {
		kept.Teeth[position] = evidence.Tooth{State: tooth.State}
	}
	for _, f := range r.Findings {
		kept.Findings = append(kept.Findings, evidence.Finding{
			ID: f.ID, Label: f.Label, Tooth: f.Tooth, Side: f.Side, Measurements: f.Measurements,
		})
	}
	return kept
}
