package analyze

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"dentinel/internal/dicom"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
	"dentinel/sr"
)

// Reissue is a report that is drawn again from a job's folder: as a reporter has signed it, or under another identity.
// That needs neither the scan nor native code, and the new folder can itself be reissued.
type Reissue struct {
	From   string          `json:"from"`
	Record evidence.Record `json:"record"`
	Report report.Report   `json:"report"`
	// Signature and Relabeling are nil for a draft.
	Signature  *sr.Signature `json:"signature,omitempty"`
	Relabeling *Relabeling   `json:"relabeling,omitempty"`
	// KeyImages are as in sr.Input.
	KeyImages map[string][]byte `json:"key_images,omitempty"`
}

// ReissueFiles are those that a Reissue reads of the earlier folder.
var ReissueFiles = []string{ViewFile, SourceFile, EmbeddingFile, RewriteFile}

func reissue(dir string, request Request) error {
	r := request.Reissue
	// After a restore from a backup, a revision number may be used again. The UIDs derive from the content, so they still
	// differ.
	content, err := json.Marshal([]any{r.Signature, r.Record, r.Report, request.Time, request.Identity})
	if err != nil {
		return err
	}
	in := sr.Input{
		Record:    r.Record,
		Report:    r.Report,
		KeyImages: r.KeyImages,
		Options:   request.resultOptions(string(content)),
	}
	in.Options.Signature = r.Signature
	if in.Scan, err = ReadSource(r.From); err != nil {
		return err
	}
	in.Scan.Header = request.Header(in.Scan.Header)
	if in.View, err = OpenView(r.From); err != nil {
		return err
	}
	defer func() { _ = in.View.Close() }()
	if in.Anatomy, err = in.View.Anatomy(); err != nil {
		return err
	}
	if r.Relabeling != nil {
		r.Relabeling.Correct(in.Anatomy, r.Record)
	} else { // A draft keeps the rewriter's words.
		if err := errors.Join(share(r.From, dir, RewriteFile), ReadOptional(dir, RewriteFile, &in.Rewriting)); err != nil {
			return err
		}
	}
	outcome := Outcome{Version: Version, State: Analysed}
	if outcome.Objects, err = publish(dir, in); err != nil {
		return err
	}
	if err := errors.Join(WriteJSON(dir, PublishedFile, r.Report), writeSource(dir, in.Scan),
		share(r.From, dir, ViewFile), share(r.From, dir, EmbeddingFile)); err != nil {
		return err
	}
	return WriteJSON(dir, OutcomeFile, outcome)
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
