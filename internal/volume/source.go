package volume

import (
	"archive/zip"
	"io"
	"os"
)

// Source says where a DICOM file is: it may be a section of a larger file.
type Source struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset,omitempty"`
	Size   int64  `json:"size,omitempty"` // 0 for all the rest

	name   string    // for messages; only Discover sets it
	member *zip.File // in place of Path
}

// Name is the file's place in what Discover looked at, fit for a message.
func (s Source) Name() string { return s.name }

// Open returns the file's bytes.
func (s Source) Open() (io.ReadCloser, error) {
	if s.member != nil {
		return s.member.Open()
	}
	f, err := os.Open(s.Path)
	if err != nil {
		return nil, err
	}
	size := s.Size
	if size == 0 {
		size = 1 << 62
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(f, s.Offset, size), f}, nil
}

// IsZip goes by the file's first bytes. It is false for one that cannot be read.
func (s Source) IsZip() bool {
	magic := make([]byte, 4)
	err := s.read(func(r io.Reader) error { _, err := io.ReadFull(r, magic); return err })
	return err == nil && string(magic) == "PK\x03\x04"
}

// read calls use with the source's bytes.
func (s Source) read(use func(io.Reader) error) error {
	r, err := s.Open()
	if err != nil {
		return err
	}
	defer r.Close() //nolint:errcheck // read only
	return use(r)
}
