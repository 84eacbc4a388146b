package export

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/gzip"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
)

// niftiHeader is that of NIfTI-1, with the four bytes that follow it in a single file.
type niftiHeader struct {
	Size                      int32
	_                         [36]byte
	Dim                       [8]int16
	_                         [3]float32
	Intent, Datatype, Bits, _ int16
	Pixdim                    [8]float32
	VoxelsAt, Slope, _        float32
	_                         [3]byte
	Units                     uint8
	_                         [24]byte
	Description               [80]byte
	_                         [24]byte
	QformCode, SformCode      int16
	_                         [6]float32
	Sform                     [3][4]float32
	_                         [16]byte
	Magic                     [4]byte
	_                         [4]byte
}

// nifti is the labels on the scan's own grid, as a compressed file. It holds one plane at a time.
type nifti struct {
	grid        volume.Grid
	cutter      *anatomy.Cutter
	description string
}

func (n nifti) header() niftiHeader {
	const labelIntent, bytesType, millimetres, scannerSpace = 1002, 2, 2, 1
	h := niftiHeader{
		Size: 348, VoxelsAt: 352, Magic: [4]byte{'n', '+', '1'}, Intent: labelIntent, Datatype: bytesType, Bits: 8, Slope: 1,
		Units: millimetres, SformCode: scannerSpace, Dim: [8]int16{3, 1, 1, 1, 1, 1, 1, 1}, Pixdim: [8]float32{1},
	}
	copy(h.Description[:len(h.Description)-1], n.description)
	for axis, spacing := range n.grid.Spacing() {
		h.Dim[axis+1], h.Pixdim[axis+1] = int16(n.grid.Size[axis]), float32(spacing)
	}
	// The format's space is RAS, whose first two axes run against those of LPS.
	for column, v := range append(n.grid.Steps[:], n.grid.Origin) {
		h.Sform[0][column], h.Sform[1][column], h.Sform[2][column] = float32(-v.X), float32(-v.Y), float32(v.Z)
	}
	return h
}

// WriteTo implements io.WriterTo.
func (n nifti) WriteTo(w io.Writer) (int64, error) {
	var file bytes.Buffer // Labels compress to a small part of their size.
	out := gzip.NewWriter(&file)
	err := binary.Write(out, binary.LittleEndian, n.header())
	plane := make([]byte, n.grid.Size[0]*n.grid.Size[1])
	for k := 0; k < n.grid.Size[2] && err == nil; k++ {
		clear(plane)
		n.cutter.Cut(n.grid.Point(0, 0, float64(k)), func(label uint8, first, end int) {
			for i := first; i < end; i++ {
				plane[i] = label
			}
		})
		_, err = out.Write(plane)
	}
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		return 0, err
	}
	return file.WriteTo(w)
}

// niftiDescription returns "" for a file that cannot be read.
func niftiDescription(file io.Reader) string {
	var h niftiHeader
	if in, err := gzip.NewReader(file); err != nil || binary.Read(in, binary.LittleEndian, &h) != nil {
		return ""
	}
	return string(h.Description[:])
}
