// Package codec holds the compression schemes of DICOM pixel data, for grey images of up to 16 bits.
package codec

import (
	"bytes"
	"fmt"
	"unsafe"
)

// Image is a grey frame. Its cells hold bit patterns: the caller knows which bits count and whether they have a sign.
type Image struct {
	Width, Height int
	Cells         []uint16
}

// A Decoder fills every cell of an image from one compressed frame, or fails. It refuses a frame
// of another size before it takes memory for it. It may be called concurrently.
type Decoder func(frame []byte, into Image) error

func (m Image) expect(width, height, components int) error {
	if components != 1 {
		return fmt.Errorf("the frame has %d components, not one", components)
	}
	if width != m.Width || height != m.Height {
		return fmt.Errorf("the frame is %d×%d, but the header says %d×%d", width, height, m.Width, m.Height)
	}
	return nil
}

func (m Image) row(y int) []uint16 { return m.Cells[y*m.Width : (y+1)*m.Width] }

// Bytes is the memory of the cells.
func Bytes(cells []uint16) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(cells))), 2*len(cells))
}

// Widen spreads the bytes that fill the first half of the cells' memory, one to a cell.
func Widen(cells []uint16) {
	narrow := Bytes(cells)
	for i := len(cells) - 1; i >= 0; i-- {
		cells[i] = uint16(narrow[i])
	}
}

// StartsFrame reports whether a fragment is the first of a frame in JPEG, JPEG-LS or JPEG 2000.
func StartsFrame(fragment []byte) bool {
	return bytes.HasPrefix(fragment, []byte{0xFF, markerStart, 0xFF}) || bytes.HasPrefix(fragment, codestreamStart) ||
		bytes.HasPrefix(fragment, jp2Start)
}

// endsWhole reports whether the end marker, which those three share, comes last but for padding.
func endsWhole(frame []byte) bool {
	frame = bytes.TrimRight(frame, "\x00")
	return bytes.Contains(frame[max(0, len(frame)-8):], []byte{0xFF, markerEnd})
}
