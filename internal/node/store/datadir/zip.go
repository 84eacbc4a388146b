package datadir

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"
)

// Zip streams files from the data folder. It compresses nothing, so an export runs at the speed of the disk.
// It keeps its first error for Close.
type Zip struct {
	writer *zip.Writer
	err    error
}

// NewZip starts an archive. Nothing reaches w before the first entry.
func NewZip(w io.Writer) *Zip { return &Zip{writer: zip.NewWriter(w)} }

// Err returns the first error so far.
func (z *Zip) Err() error { return z.err }

// Close ends the archive, unless there was an error: one that lacks a file must not look whole.
func (z *Zip) Close() error {
	if z.err != nil {
		return z.err
	}
	return z.writer.Close()
}

func (z *Zip) add(name string, open func() (io.ReadCloser, error)) {
	if z.err != nil {
		return
	}
	var content io.ReadCloser
	if content, z.err = open(); z.err != nil {
		return
	}
	defer func() { _ = content.Close() }()
	var entry io.Writer
	if entry, z.err = z.writer.CreateHeader(&zip.FileHeader{Name: name, Modified: time.Now()}); z.err == nil {
		_, z.err = io.Copy(entry, content)
	}
}

// JSON adds a value.
func (z *Zip) JSON(name string, value any) {
	z.add(name, func() (io.ReadCloser, error) {
		text, err := json.MarshalIndent(value, "", "  ")
		return io.NopCloser(bytes.NewReader(append(text, '\n'))), err
	})
}

// File adds the file at a path.
func (z *Zip) File(name, path string) {
	z.add(name, func() (io.ReadCloser, error) { return os.Open(path) })
}

// Instances adds stored DICOM files to a folder of the archive, each once its checksum has been verified.
func (z *Zip) Instances(folder string, dir *Dir, instances []Extent) {
	for i, instance := range instances {
		z.add(fmt.Sprintf("%s/%05d.dcm", folder, i+1), func() (io.ReadCloser, error) {
			if err := dir.Verify(instance); err != nil {
				return nil, err
			}
			return dir.Open(instance)
		})
	}
}
