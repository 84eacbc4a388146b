package dicom

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"dentinel/internal/dicom/codec"
)

// Limits on images.
const (
	MaxSide   = 4096 // rows or columns
	MaxFrames = 8192 // in one instance
)

var bigEndianHost = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// Layout says how the pixels of a grey image are stored.
type Layout struct {
	Rows, Columns, Frames              int
	BitsAllocated, BitsStored, HighBit int
	Signed                             bool
}

// LayoutOf reads and checks the Image Pixel module (PS3.3 section C.7.6.3).
func LayoutOf(d *Dataset) (l Layout, err error) {
	const required = -1
	read := func(tag Tag, absent, least, most int) int {
		n, ok := d.Int(tag)
		switch {
		case err != nil:
		case !ok && (absent == required || d.String(tag) != ""):
			err = fmt.Errorf("%v is missing or not a number", tag)
		case !ok:
			n = absent
		case n > most && (tag == Rows || tag == Columns || tag == NumberOfFrames):
			err = fmt.Errorf("%v is %d, %w of %d", tag, n, ErrLimit, most)
		case n < least || n > most || tag == BitsAllocated && n%8 != 0:
			err = fmt.Errorf("%v is %d, which is not supported", tag, n)
		}
		return n
	}
	read(SamplesPerPixel, 1, 1, 1)
	l.Rows, l.Columns = read(Rows, required, 1, MaxSide), read(Columns, required, 1, MaxSide)
	l.Frames = max(1, read(NumberOfFrames, 1, 0, MaxFrames))
	l.BitsAllocated = read(BitsAllocated, required, 8, 16)
	l.BitsStored = read(BitsStored, l.BitsAllocated, 1, l.BitsAllocated)
	l.Signed = read(PixelRepresentation, 0, 0, 1) == 1
	if l.HighBit, _ = d.Int(HighBit); l.HighBit < l.BitsStored || l.HighBit >= l.BitsAllocated {
		l.HighBit = l.BitsStored - 1
	}
	return l, err
}

// FrameBytes is the size of one uncompressed frame.
func (l Layout) FrameBytes() int { return l.Rows * l.Columns * l.BitsAllocated / 8 }

// FrameReader reads the frames of a grey image in order.
type FrameReader struct {
	Layout
	// Sample is what the last frame from Next says of its values, if it is compressed.
	Sample codec.Sample

	d      *decoder
	pixels head
	decode codec.Decoder // nil if uncompressed
	left   int           // frames
}

// NewFrameReader reads a file up to its first frame.
func NewFrameReader(r io.Reader) (*FrameReader, error) {
	meta, rest, _, err := ReadMeta(r)
	if err != nil {
		return nil, err
	}
	d := newHeaderDecoder(rest, meta.TransferSyntax)
	header, pixels, err := d.untilPixels()
	if err != nil {
		return nil, err
	}
	if pixels == nil {
		return nil, ErrNoImage
	}
	return newFrameReader(d, header, *pixels, meta.TransferSyntax)
}

func newFrameReader(d *decoder, header *Dataset, pixels head, syntax string) (*FrameReader, error) {
	layout, err := LayoutOf(header)
	if err != nil {
		return nil, err
	}
	f := &FrameReader{Layout: layout, d: d, pixels: pixels, left: layout.Frames}
	if pixels.length != undefinedLength {
		// One byte pads an odd length. Much more means that the header describes another image.
		need, have := int64(layout.FrameBytes())*int64(layout.Frames), int64(pixels.length)
		if have < need {
			return nil, fmt.Errorf("%v holds %d of %d bytes: %w", PixelData, have, need, ErrTruncated)
		} else if have-need >= max(2, int64(layout.FrameBytes()/2)) {
			return nil, fmt.Errorf("%v holds %d bytes, but the header describes %d", PixelData, have, need)
		}
		return f, nil
	}
	c, ok := compressionOf(syntax)
	if !ok {
		return nil, fmt.Errorf("transfer syntax %.64q is not supported; send the scan uncompressed or in a lossless form",
			syntax)
	}
	f.decode = c.decode
	// The offset table is often empty and sometimes wrong, so frames are told apart by their first bytes.
	length, _, err := d.fragmentHead(d.top)
	if err == nil {
		err = d.skip(length)
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", PixelData, err)
	}
	return f, nil
}

// Next reads a frame for cells, of which there are Rows×Columns. They hold its pixels once finish has
// returned, which may run on another goroutine during later calls. Bits outside BitsStored are left as they came.
func (f *FrameReader) Next(cells []uint16) (finish func() error, err error) {
	if f.left == 0 {
		return nil, io.EOF
	}
	f.left--
	if f.decode == nil {
		return f.nextNative(cells)
	}
	frame, err := f.nextCompressed()
	if err != nil {
		return nil, fmt.Errorf("%v: %w", PixelData, err)
	}
	f.Sample = codec.SampleOf(frame)
	return func() error { return f.decode(frame, codec.Image{Width: f.Columns, Height: f.Rows, Cells: cells}) }, nil
}

func (f *FrameReader) nextNative(cells []uint16) (func() error, error) {
	raw := codec.Bytes(cells)[:f.FrameBytes()]
	swapped := f.d.top.bigEndian && f.pixels.vr == "OW"
	if swapped && len(raw)%2 == 1 {
		return nil, errors.New("frames of an odd length in big endian words are not supported")
	}
	if _, err := io.ReadFull(f.d.r, raw); err != nil {
		return nil, fmt.Errorf("%v: %w", PixelData, truncated(err))
	}
	return func() error {
		if f.BitsAllocated == 16 {
			swapped = f.d.top.bigEndian != bigEndianHost
		}
		if swapped {
			swap(raw, 2)
		}
		if f.BitsAllocated == 8 {
			codec.Widen(cells)
		}
		return nil
	}, nil
}

func (f *FrameReader) nextCompressed() (frame []byte, err error) {
	// Compression can enlarge a frame of noise, but never by this much.
	f.d.limit = f.d.offset + 4*int64(f.FrameBytes()) + 1<<20
	for {
		if tag, _ := f.d.peekTag(f.d.top); frame != nil && (tag == sequenceEndTag || f.frameAhead(frame)) {
			return frame, nil
		}
		length, ok, err := f.d.fragmentHead(f.d.top)
		if err != nil {
			return nil, err
		} else if !ok {
			return nil, fmt.Errorf("it holds %d of %d frames: %w", f.Frames-f.left-1, f.Frames, ErrTruncated)
		}
		if frame, err = f.d.read(frame, length); err != nil {
			return nil, err
		}
	}
}

// frameAhead reports whether the next fragment starts another frame. In RLE each fragment does.
func (f *FrameReader) frameAhead(current []byte) bool {
	ahead, _ := f.d.r.Peek(16)
	return len(ahead) == 16 && codec.StartsFrame(ahead[8:]) || f.left > 0 && !codec.StartsFrame(current)
}

// CheckWhole reads a file to its end, in little memory, and returns ErrTruncated if it stops within a value, or
// ErrNoImage if an image has no pixels.
func CheckWhole(r io.Reader) error {
	meta, rest, _, err := ReadMeta(r)
	if err != nil {
		return err
	}
	d := newHeaderDecoder(rest, meta.TransferSyntax)
	header, pixels, err := d.untilPixels()
	switch {
	case err != nil:
		return err
	case pixels == nil && (header.Has(Rows) || IsVolumeClass(meta.SOPClassUID)):
		return ErrNoImage
	case pixels == nil:
		return nil
	}
	d.limit = math.MaxInt64
	if pixels.length != undefinedLength {
		return d.skip(pixels.length)
	}
	for {
		length, ok, err := d.fragmentHead(d.top)
		if !ok {
			return err
		}
		if err := d.skip(length); err != nil {
			return err
		}
	}
}
