package analyze

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
	"dentinel/sr"
)

// Signing is a corrected analysis, and who vouches for it.
type Signing struct {
	// Request gives the Seed, Revision, Predecessors, Time and Universal.
	Request   Request
	Signature sr.Signature
	Record    evidence.Record
	Report    report.Report
	// Relabel changes the model's map of structures to agree with Record.
	Relabel func(*anatomy.Map)
}

// Sign writes a VERIFIED revision of the job in one folder into another, which can itself be signed again.
// It needs neither the scan nor native code.
func Sign(from, into string, s Signing) (Outcome, error) {
	// After a restore from a backup, a revision number may be used again. The UIDs derive from the content, so they still
	// differ.
	content, err := json.Marshal([]any{s.Signature, s.Record, s.Report, s.Request.Time})
	if err != nil {
		return Outcome{}, err
	}
	in := sr.Input{Record: s.Record, Report: s.Report, Options: s.Request.resultOptions(string(content))}
	in.Options.Signature = &s.Signature
	if in.Scan, err = ReadSource(from); err != nil {
		return Outcome{}, err
	}
	if in.View, err = OpenView(from); err != nil {
		return Outcome{}, err
	}
	defer func() { _ = in.View.Close() }()
	if in.Anatomy, err = in.View.Anatomy(); err != nil {
		return Outcome{}, err
	}
	s.Relabel(in.Anatomy)
	outcome := Outcome{Version: Version, State: Analysed}
	if outcome.Objects, err = publish(into, in); err != nil {
		return Outcome{}, err
	}
	return outcome, errors.Join(WriteJSON(into, PublishedFile, s.Report),
		share(from, into, ViewFile), share(from, into, SourceFile), share(from, into, EmbeddingFile))
}

// share gives a second folder a file of the first, if that has it: by a link, or else as a copy.
func share(from, into, name string) error {
	if err := os.Link(filepath.Join(from, name), filepath.Join(into, name)); err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	file, err := os.Open(filepath.Join(from, name))
	if err != nil {
		return err
	}
	return errors.Join(writeFile(into, name, file), file.Close())
}

// source is a scan without its voxels.
type source struct {
	Grid      volume.Grid
	Header    []byte // a data set in explicit VR little endian
	Slices    []volume.Slice
	Resampled bool
}

func writeSource(dir string, scan *volume.Scan) error {
	var header bytes.Buffer
	if err := dicom.Encode(&header, sr.SourceAttributes(scan.Header), dicom.ExplicitVRLittleEndian); err != nil {
		return fmt.Errorf("keeping the scan's header: %w", err)
	}
	return WriteJSON(dir, SourceFile, source{scan.Grid, header.Bytes(), scan.Slices, scan.Resampled})
}

// ReadSource returns the scan of a job's folder, without its voxels and with only the attributes that results use.
func ReadSource(dir string) (*volume.Scan, error) {
	var kept source
	if err := ReadJSON(dir, SourceFile, &kept); err != nil {
		return nil, err
	}
	header, err := dicom.Decode(bytes.NewReader(kept.Header), dicom.ExplicitVRLittleEndian)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, SourceFile), err)
	}
	return &volume.Scan{
		Volume: &volume.Volume{Grid: kept.Grid}, Header: header, Slices: kept.Slices, Resampled: kept.Resampled,
	}, nil
}
