package dicom

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	preambleSize = 128
	magic        = "DICM"
	maxMetaBytes = 1 << 20
)

// Meta is the file meta information (PS3.10 section 7.1).
type Meta struct {
	SOPClassUID    string
	SOPInstanceUID string
	TransferSyntax string
	SourceAETitle  string // optional
}

// File is a data set with its meta information.
type File struct {
	Meta Meta
	*Dataset
}

// ReadMeta reads the start of a file, and returns a reader of the bare data set that follows and that data set's
// offset. Of a file with no meta information, Meta holds only the transfer syntax that its first attribute shows.
func ReadMeta(r io.Reader) (meta Meta, dataset io.Reader, offset int64, err error) {
	d := &decoder{r: bufio.NewReader(r), limit: maxMetaBytes}
	start, err := d.r.Peek(preambleSize + len(magic))
	if err != nil && !errors.Is(truncated(err), ErrTruncated) {
		return meta, nil, 0, err
	}
	switch {
	case len(start) > preambleSize && string(start[preambleSize:]) == magic:
		_ = d.skip(uint32(len(start))) // they were peeked, so it cannot fail
	case bytes.HasPrefix(start, []byte(magic+"\x02\x00")):
		_ = d.skip(uint32(len(magic)))
	case !startsDataset(start):
		return meta, nil, 0, ErrNotDICOM
	}
	marked := d.offset > 0
	// The stated length of the group is often wrong, so its end is found by the tags.
	s := scope{implicit: !d.explicitAhead()}
	var last Tag
	group, err := d.dataset(&s, func() (bool, error) {
		tag, ok := d.peekTag(s)
		if !ok && (last < TransferSyntaxUID || d.r.Buffered() > 0) {
			return false, ErrTruncated
		}
		last = tag
		return tag.Group() != TransferSyntaxUID.Group(), nil
	})
	if err != nil && !marked {
		return meta, nil, 0, ErrNotDICOM // The file only looked as if it had meta information.
	} else if err != nil {
		return meta, nil, 0, fmt.Errorf("file meta information: %w", err)
	}
	meta = Meta{
		group.String(MediaStorageSOPClassUID), group.String(MediaStorageSOPInstanceUID),
		group.String(TransferSyntaxUID), group.String(SourceApplicationEntityTitle),
	}
	if meta.TransferSyntax == "" {
		switch tag, _ := d.peekTag(s); {
		case !d.explicitAhead():
			meta.TransferSyntax = ImplicitVRLittleEndian
		case tag.Group() == 0x0800:
			meta.TransferSyntax = ExplicitVRBigEndian
		default:
			meta.TransferSyntax = ExplicitVRLittleEndian
		}
	}
	return meta, d.r, d.offset, nil
}

// startsDataset recognises a file with no preamble by an early attribute of group 2 or 8, with a VR or a short length.
func startsDataset(b []byte) bool {
	if len(b) < 8 {
		return false
	}
	group, element := le.Uint16(b), le.Uint16(b[2:])
	explicit := parseVR(b[4:]) != ""
	if group == 0x0800 {
		return explicit && b[2] == 0
	}
	return (group == 2 || group == 8) && element <= 0x20 && (explicit || le.Uint32(b[4:]) <= 256)
}

// ReadHeader reads a file as DecodeHeader reads a data set.
func ReadHeader(r io.Reader) (*File, error) { return readFile(r, DecodeHeader) }

// Read reads a whole file.
func Read(r io.Reader) (*File, error) { return readFile(r, Decode) }

func readFile(r io.Reader, decode func(io.Reader, string) (*Dataset, error)) (*File, error) {
	meta, rest, _, err := ReadMeta(r)
	if err != nil {
		return nil, err
	}
	dataset, err := decode(rest, meta.TransferSyntax)
	if err != nil {
		return nil, err
	}
	return &File{meta, dataset}, nil
}

// ReadFile reads the whole file at a path.
func ReadFile(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // read only
	return Read(f)
}

// WriteMeta writes the preamble and meta information. A bare data set in meta's transfer syntax completes the file.
func WriteMeta(w io.Writer, meta Meta) error {
	group := New().SetBytes(FileMetaInformationVersion, []byte{0, 1}).
		Set(MediaStorageSOPClassUID, meta.SOPClassUID).
		Set(MediaStorageSOPInstanceUID, meta.SOPInstanceUID).
		Set(TransferSyntaxUID, meta.TransferSyntax).
		Set(ImplementationClassUID, ImplementationUID).
		Set(ImplementationVersionName, ImplementationName)
	if meta.SourceAETitle != "" {
		group.Set(SourceApplicationEntityTitle, meta.SourceAETitle)
	}
	start := bytes.NewBuffer(append(make([]byte, preambleSize, 512), magic...))
	if err := Encode(start, group, ExplicitVRLittleEndian); err != nil {
		return err
	}
	_, err := start.WriteTo(w)
	return err
}

// Write writes a data set as a file.
func Write(w io.Writer, d *Dataset, syntax string) error { return WritePixels(w, d, syntax, nil) }

// Pixels are uncompressed pixel data that need never be in memory whole.
type Pixels interface {
	io.WriterTo
	Size() int64
}

// WritePixels is Write with pixels in place of PixelData, unless they are nil. No attribute may follow PixelData.
func WritePixels(w io.Writer, d *Dataset, syntax string, pixels Pixels) error {
	if err := WriteMeta(w, Meta{
		SOPClassUID: d.String(SOPClassUID), SOPInstanceUID: d.String(SOPInstanceUID), TransferSyntax: syntax,
	}); err != nil {
		return err
	}
	return encode(w, d, syntax, pixels)
}

// WriteFile writes a data set to a path, for its owner and group alone. It does not sync.
func WriteFile(path string, d *Dataset, syntax string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o640)
	if err != nil {
		return err
	}
	if err := Write(f, d, syntax); err != nil {
		_ = f.Close()
		return err
	}
	return f.Close()
}
