package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
)

// Markers of ITU-T T.81, which follow a byte 0xFF.
const (
	markerLossless = 0xC3
	markerHuffman  = 0xC4
	markerRestart0 = 0xD0
	markerStart    = 0xD8
	markerEnd      = 0xD9
	markerScan     = 0xDA
	markerInterval = 0xDD
)

var (
	be = binary.BigEndian

	errJPEGShort   = errors.New("the JPEG frame is truncated")
	errJPEGDamaged = errors.New("the JPEG frame is damaged")

	scratchPool = sync.Pool{New: func() any { return new([]byte) }}
)

// losslessScan is what the marker segments say of the coded data.
type losslessScan struct {
	precision, predictor, shift int
	intervalRows                int
	table                       *huffmanTable
}

// DecodeJPEGLossless is the Decoder of process 14 in ITU-T T.81, with any predictor.
func DecodeJPEGLossless(frame []byte, into Image) error {
	scan, data, err := readLosslessHeader(frame, into)
	if err != nil {
		return err
	}
	scratch := scratchPool.Get().(*[]byte)
	defer scratchPool.Put(scratch)
	for top := 0; top < into.Height; top += scan.intervalRows {
		if top > 0 {
			data = skipToMarker(data)
			if len(data) == 0 || int(data[0]) != markerRestart0+(top/scan.intervalRows-1)%8 {
				return errJPEGDamaged
			}
			data = data[1:]
		}
		*scratch, data = unstuff((*scratch)[:0], data)
		available := 8 * len(*scratch)
		// With room for one more row, the end needs checking only between rows.
		*scratch = append(*scratch, make([]byte, 4*into.Width+16)...)
		var bits bitReader
		var above []uint16
		for y := top; y < min(top+scan.intervalRows, into.Height); y++ {
			row := into.row(y)
			var valid bool
			if bits, valid = scan.table.differences(row, *scratch, bits); bits.position() > available {
				return errJPEGShort
			} else if !valid {
				return errJPEGDamaged
			}
			scan.reconstruct(row, above)
			above = row
		}
	}
	if scan.shift > 0 {
		for i := range into.Cells {
			into.Cells[i] <<= scan.shift
		}
	}
	return nil
}

// readLosslessHeader returns the scan's parameters and all that follows them.
func readLosslessHeader(data []byte, into Image) (scan losslessScan, rest []byte, err error) {
	data, ok := bytes.CutPrefix(data, []byte{0xFF, markerStart})
	if !ok {
		return scan, nil, errors.New("the frame is not JPEG")
	}
	var tables [4][]byte
	for scan.intervalRows = into.Height; err == nil; {
		if data = skipToMarker(data); len(data) < 3 || len(data) <= int(be.Uint16(data[1:])) {
			return scan, nil, errJPEGShort
		}
		marker, end := data[0], 1+int(be.Uint16(data[1:]))
		if end < 3 {
			return scan, nil, errJPEGDamaged
		}
		body := data[3:end]
		data = data[end:]
		switch {
		case marker == markerHuffman:
			err = splitHuffmanTables(body, &tables)
		case marker == markerLossless && len(body) >= 6:
			scan.precision = int(body[0])
			err = into.expect(int(be.Uint16(body[3:])), int(be.Uint16(body[1:])), int(body[5]))
		case marker&0xF0 == 0xC0:
			err = fmt.Errorf("the JPEG frame is not lossless: it has marker %X", marker)
		case marker == markerInterval && len(body) == 2:
			if interval := int(be.Uint16(body)); interval%into.Width != 0 {
				err = errors.New("the JPEG restart interval is not a whole number of rows")
			} else if interval > 0 {
				scan.intervalRows = interval / into.Width
			}
		case marker == markerScan:
			if len(body) != 6 {
				return scan, nil, errJPEGDamaged
			}
			scan.predictor, scan.shift = int(body[3]), int(body[5]&15)
			if scan.predictor < 1 || scan.predictor > 7 || scan.precision > 16 || scan.shift >= scan.precision {
				return scan, nil, errJPEGDamaged
			}
			scan.table, err = newHuffmanTable(tables[body[2]>>4&3])
			return scan, data, err
		}
	}
	return scan, nil, err
}

// skipToMarker drops the 0xFF before a marker, of which there may be many.
func skipToMarker(data []byte) []byte {
	for len(data) > 0 && data[0] == 0xFF {
		data = data[1:]
	}
	return data
}

// unstuff appends coded data up to the next marker, without the zero that follows each 0xFF.
func unstuff(out, data []byte) (plain, rest []byte) {
	for {
		i := bytes.IndexByte(data, 0xFF)
		if i < 0 {
			return append(out, data...), nil
		}
		if i+1 == len(data) || data[i+1] != 0 {
			return append(out, data[:i]...), data[i:]
		}
		out, data = append(out, data[:i+1]...), data[i+2:]
	}
}

// reconstruct turns a row of differences into samples. The first row of an interval has none above it.
func (s losslessScan) reconstruct(row, above []uint16) {
	left := uint16(1) << (s.precision - s.shift - 1)
	if above != nil {
		left = above[0]
	}
	if above == nil || s.predictor == 1 {
		for x, difference := range row {
			left += difference
			row[x] = left
		}
		return
	}
	row[0] += left
	for x := 1; x < len(row); x++ {
		row[x] += predict(s.predictor, int(row[x-1]), int(above[x]), int(above[x-1]))
	}
}

// predict is Table H.1: a is to the left, b above, and c above a.
func predict(predictor, a, b, c int) uint16 {
	switch predictor {
	case 2:
		a = b
	case 3:
		a = c
	case 4:
		a += b - c
	case 5:
		a += (b - c) >> 1
	case 6:
		a = b + (a-c)>>1
	case 7:
		a = (a + b) >> 1
	}
	return uint16(a)
}
