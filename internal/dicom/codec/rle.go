package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const rleHeaderSize = 64

var errRLEShort = errors.New("the RLE frame is truncated")

// DecodeRLE is the Decoder of PS3.5 Annex G.
func DecodeRLE(frame []byte, into Image) error {
	if len(frame) < rleHeaderSize {
		return errRLEShort
	}
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint32(frame[4*i:])) }
	segments := int(word(0))
	if segments != 1 && segments != 2 {
		return fmt.Errorf("the RLE frame has %d segments, where a grey image has 1 or 2", segments)
	}
	clear(into.Cells)
	for i := 1; i <= segments; i++ {
		start, end := word(i), int64(len(frame))
		if i < segments {
			end = min(end, word(i+1))
		}
		if start < rleHeaderSize || start > end {
			return errors.New("an RLE segment lies outside its frame")
		}
		if err := unpackBits(frame[start:end], into.Cells); err != nil {
			return err
		}
	}
	return nil
}

// unpackBits shifts one byte into each cell. It ignores what some encoders add after the last.
func unpackBits(segment []byte, cells []uint16) error {
	for len(cells) > 0 {
		if len(segment) < 2 {
			return errRLEShort
		}
		switch code := int(int8(segment[0])); {
		case code >= 0:
			n := min(code+1, len(cells), len(segment)-1)
			for i, b := range segment[1 : 1+n] {
				cells[i] = cells[i]<<8 | uint16(b)
			}
			segment, cells = segment[1+n:], cells[n:]
		case code > -128:
			n := min(1-code, len(cells))
			for i := range cells[:n] {
				cells[i] = cells[i]<<8 | uint16(segment[1])
			}
			segment, cells = segment[2:], cells[n:]
		default:
			segment = segment[1:]
		}
	}
	return nil
}
