package datadir

import (
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
)

// ErrDamaged means that stored bytes no longer match their checksum.
var ErrDamaged = errors.New("the stored bytes are damaged")

// Extent locates one stored DICOM file: a result, or an instance inside a series' log.
type Extent struct {
	File   string // relative to the data folder, which may move
	Offset int64
	Size   int64
	CRC    uint32
}

// NewCRC returns the checksum that the data folder uses, CRC-32C.
func NewCRC() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// Section reads an extent.
type Section struct {
	*io.SectionReader
	io.Closer
}

// Open reads an extent without checking it.
func (d *Dir) Open(e Extent) (Section, error) {
	file, err := os.Open(d.Path(e.File))
	if err != nil {
		return Section{}, err
	}
	return Section{io.NewSectionReader(file, e.Offset, e.Size), file}, nil
}

// Verify returns ErrDamaged unless an extent holds what was written there.
func (d *Dir) Verify(e Extent) error {
	section, err := d.Open(e)
	if err != nil {
		return err
	}
	defer func() { _ = section.Close() }()
	sum := NewCRC()
	if size, err := io.Copy(sum, section); err != nil {
		return err
	} else if size != e.Size || sum.Sum32() != e.CRC {
		return fmt.Errorf("%w in %s at byte %d", ErrDamaged, e.File, e.Offset)
	}
	return nil
}
