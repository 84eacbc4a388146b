package spool

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/node/store/datadir"
)

// compressedTail is how many of its last bytes are hashed of an image that only native code could decode.
const compressedTail = 16 << 10

// Pixels is a hash of the series' middle image, whose noise no other exposure shares. It does not depend on UIDs,
// on the order of arrival, or on which of the syntaxes that Go decodes the image has. It is "" for a blank image, or
// none.
func (c Contents) Pixels(dir *datadir.Dir) (string, error) {
	type image struct {
		datadir.Extent
		syntax string
		place  []float64
	}
	var images []image
	for _, instance := range c.Instances {
		err := inspect(dir, instance.Extent, func(section datadir.Section) error {
			meta, rest, _, err := dicom.ReadMeta(section)
			if err != nil {
				return err
			}
			header, err := dicom.DecodeUntil(rest, meta.TransferSyntax, dicom.Rows)
			if err == nil && header.Has(dicom.Rows) {
				place := slices.Concat(header.Floats(dicom.ImagePositionPatient), header.Floats(dicom.InstanceNumber))
				images = append(images, image{instance.Extent, meta.TransferSyntax, place})
			}
			return err
		})
		if err != nil {
			return "", err
		}
	}
	if len(images) == 0 {
		return "", nil
	}
	slices.SortFunc(images, func(a, b image) int {
		return cmp.Or(slices.Compare(a.place, b.place), cmp.Compare(a.Offset, b.Offset))
	})
	middle, read := images[len(images)/2], middleFrame
	if !dicom.CanTranscode(middle.syntax) {
		read = tail
	}
	var sum string
	err := inspect(dir, middle.Extent, func(section datadir.Section) error {
		pixels, err := read(section)
		if err == nil && pixels != nil {
			digest := sha256.Sum256(pixels)
			sum = hex.EncodeToString(digest[:])
		}
		return err
	})
	return sum, err
}

// inspect returns only the disk's errors. Those of an instance are for the analysis to report.
func inspect(dir *datadir.Dir, extent datadir.Extent, use func(datadir.Section) error) error {
	section, err := dir.Open(extent)
	if err != nil {
		return err
	}
	defer func() { _ = section.Close() }()
	if disk, ok := errors.AsType[*fs.PathError](use(section)); ok {
		return disk
	}
	return nil
}

func middleFrame(section datadir.Section) ([]byte, error) {
	frames, err := dicom.NewFrameReader(section)
	if err != nil {
		return nil, err
	}
	cells := make([]uint16, frames.Rows*frames.Columns)
	var finish func() error
	for range frames.Frames/2 + 1 {
		if finish, err = frames.Next(cells); err != nil {
			return nil, err
		}
	}
	if err := finish(); err != nil {
		return nil, err
	}
	for i := range cells {
		cells[i] <<= 15 - frames.HighBit // Codecs differ in what they leave above the high bit.
	}
	if slices.Min(cells) == slices.Max(cells) {
		return nil, nil
	}
	return binary.Append(nil, binary.LittleEndian, cells)
}

func tail(section datadir.Section) ([]byte, error) {
	if section.Size() < 2*compressedTail { // The header might reach into it.
		return nil, nil
	}
	return io.ReadAll(io.NewSectionReader(section, section.Size()-compressedTail, compressedTail))
}
