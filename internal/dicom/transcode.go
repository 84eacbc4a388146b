package dicom

import (
	"fmt"
	"io"

	"dentinel/internal/dicom/codec"
)

// The extended offset table describes compressed frames only.
var (
	extendedOffsetTable        = Define(0x7FE00001, "OV", "ExtendedOffsetTable")
	extendedOffsetTableLengths = Define(0x7FE00002, "OV", "ExtendedOffsetTableLengths")
)

// Transcode copies a bare data set into an uncompressed little endian transfer syntax, and streams its pixel data.
// It decompresses grey images only; see CanTranscode. From implicit VR, an attribute that the dictionary lacks becomes
// UN. Into the same transfer syntax, whichever that is, it only makes the lengths even (but copies big endian as it
// is).
func Transcode(w io.Writer, r io.Reader, from, to string) error {
	if from == to && to == ExplicitVRBigEndian {
		_, err := io.Copy(w, r)
		return err
	}
	if from != to && (!CanTranscode(from) || Encapsulated(to)) {
		return fmt.Errorf("cannot transcode from %s to %s", from, to)
	}
	d := newDecoder(r, from, MaxHeaderBytes)
	header, pixels, err := d.untilPixels()
	if err != nil {
		return err
	}
	return encodeAs(w, to, func(e *encoder) error {
		e.verbatim = true
		if err := e.dataset(header.Delete(extendedOffsetTable, extendedOffsetTableLengths)); err != nil || pixels == nil {
			return err
		}
		switch {
		case pixels.length != undefinedLength:
			err = e.copyPixels(d, header, *pixels)
		case e.encapsulated:
			err = e.copyFragments(d)
		default:
			err = e.decompressPixels(d, header, *pixels, from)
		}
		if err != nil {
			return err
		}
		d.limit = d.offset + MaxHeaderBytes
		trailer, err := d.all()
		if err != nil {
			return err
		}
		return e.dataset(trailer)
	})
}

func (e *encoder) copyPixels(d *decoder, header *Dataset, pixels head) error {
	return e.streamPixels(header, int64(pixels.length), bulkSize, func(chunk []byte) error {
		_, err := io.ReadFull(d.r, chunk)
		if d.top.bigEndian {
			swap(chunk, pixels.vr.width())
		}
		return truncated(err)
	})
}

// copyFragments empties the offset table, which padding would make wrong.
func (e *encoder) copyFragments(d *decoder) error {
	e.head(PixelData, "OB", undefinedLength)
	var fragment []byte
	for table := true; ; table = false {
		d.limit = d.offset + MaxBytes
		length, ok, err := d.fragmentHead(d.top)
		if !ok {
			e.head(sequenceEndTag, "", 0)
			return err
		}
		if fragment, err = d.read(fragment[:0], length); err != nil {
			return err
		} else if table {
			fragment = fragment[:0]
		}
		e.value(itemTag, "OB", fragment)
	}
}

func (e *encoder) decompressPixels(d *decoder, header *Dataset, pixels head, syntax string) error {
	frames, err := newFrameReader(d, header, pixels, syntax)
	if err != nil {
		return err
	}
	cells := make([]uint16, frames.Rows*frames.Columns)
	return e.streamPixels(header, int64(frames.Frames)*int64(frames.FrameBytes()), frames.FrameBytes(),
		func(chunk []byte) error {
			finish, err := frames.Next(cells)
			if err == nil {
				err = finish()
			}
			if frames.BitsAllocated == 8 {
				for i, cell := range cells {
					chunk[i] = byte(cell)
				}
			} else if copy(chunk, codec.Bytes(cells)); bigEndianHost {
				swap(chunk, 2)
			}
			return err
		})
}

// streamPixels writes PixelData from chunks that fill supplies.
func (e *encoder) streamPixels(header *Dataset, length int64, chunkSize int, fill func([]byte) error) error {
	return e.pixels(header, length, func(w io.Writer) (written int64, err error) {
		chunk := make([]byte, min(length, int64(chunkSize)))
		for ; written < length && err == nil; written += int64(len(chunk)) {
			chunk = chunk[:min(length-written, int64(len(chunk)))]
			if err = fill(chunk); err == nil {
				_, err = w.Write(chunk)
			}
		}
		return written, err
	})
}
