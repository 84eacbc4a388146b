package volume

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
)

const nifti1Size, nifti2Size = 348, 540

var errNotNIfTI = errors.New("not a NIfTI file")

// niftiHeader holds the fields that both versions of the format share.
type niftiHeader struct {
	order                binary.ByteOrder
	datatype, units      int
	qformCode, sformCode int
	dim, pixdim          []float64
	quaternion, sform    []float64 // b, c, d and the offset; three rows of four
	offset, slope, inter float64
}

// Codes of niftiHeader.datatype.
const (
	niftiUint8, niftiInt16, niftiInt32, niftiFloat32, niftiFloat64 = 2, 4, 8, 16, 64
	niftiInt8, niftiUint16, niftiUint32, niftiInt64                = 256, 512, 768, 1024
)

var niftiWidths = map[int]int{
	niftiUint8: 1, niftiInt8: 1, niftiInt16: 2, niftiUint16: 2, niftiInt32: 4, niftiUint32: 4, niftiFloat32: 4,
	niftiInt64: 8, niftiFloat64: 8,
}

func niftiNumber(b []byte, datatype int, order binary.ByteOrder) float64 {
	switch datatype {
	case niftiUint8:
		return float64(b[0])
	case niftiInt8:
		return float64(int8(b[0]))
	case niftiInt16:
		return float64(int16(order.Uint16(b)))
	case niftiUint16:
		return float64(order.Uint16(b))
	case niftiInt32:
		return float64(int32(order.Uint32(b)))
	case niftiUint32:
		return float64(order.Uint32(b))
	case niftiInt64:
		return float64(int64(order.Uint64(b)))
	case niftiFloat32:
		return float64(math.Float32frombits(order.Uint32(b)))
	}
	return math.Float64frombits(order.Uint64(b))
}

// openNIfTI returns the header, and a reader that is still at the start of the uncompressed file.
func openNIfTI(file io.Reader) (niftiHeader, *bufio.Reader, error) {
	r := bufio.NewReader(file)
	if magic, _ := r.Peek(2); bytes.Equal(magic, []byte{0x1F, 0x8B}) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return niftiHeader{}, nil, errNotNIfTI
		}
		r = bufio.NewReader(unzipped)
	}
	b, _ := r.Peek(nifti2Size)
	if len(b) < nifti1Size {
		return niftiHeader{}, nil, errNotNIfTI
	}
	h := niftiHeader{order: binary.LittleEndian}
	if b[0] == 0 { // the first field is the header's size
		h.order = binary.BigEndian
	}
	field := func(at, datatype, n int) (values []float64) {
		for i := range n {
			values = append(values, niftiNumber(b[at+i*niftiWidths[datatype]:], datatype, h.order))
		}
		return values
	}
	code := func(at, datatype int) int { return int(field(at, datatype, 1)[0]) }
	var scaling []float64
	switch {
	case string(b[344:348]) == "n+1\x00":
		h.dim, h.datatype, h.pixdim = field(40, niftiInt16, 8), code(70, niftiInt16), field(76, niftiFloat32, 8)
		h.offset, scaling, h.units = field(108, niftiFloat32, 1)[0], field(112, niftiFloat32, 2), code(123, niftiUint8)
		h.qformCode, h.sformCode = code(252, niftiInt16), code(254, niftiInt16)
		h.quaternion, h.sform = field(256, niftiFloat32, 6), field(280, niftiFloat32, 12)
	case len(b) == nifti2Size && string(b[4:8]) == "n+2\x00":
		h.dim, h.datatype, h.pixdim = field(16, niftiInt64, 8), code(12, niftiInt16), field(104, niftiFloat64, 8)
		h.offset, scaling, h.units = field(168, niftiInt64, 1)[0], field(176, niftiFloat64, 2), code(500, niftiInt32)
		h.qformCode, h.sformCode = code(344, niftiInt32), code(348, niftiInt32)
		h.quaternion, h.sform = field(352, niftiFloat64, 6), field(400, niftiFloat64, 12)
	default:
		return h, nil, errNotNIfTI
	}
	if h.slope, h.inter = scaling[0], scaling[1]; h.slope == 0 || math.IsNaN(h.slope+h.inter) {
		h.slope, h.inter = 1, 0
	}
	return h, r, nil
}

// grid converts the header's RAS space to LPS. The sform wins over the qform, unless they mirror each other.
func (h niftiHeader) grid() (g Grid, err error) {
	rank := int(h.dim[0])
	if rank < 3 || rank > 7 || slices.Min(h.dim[1:4]) < MinSlices ||
		slices.ContainsFunc(h.dim[4:rank+1], func(n float64) bool { return n > 1 }) {
		return g, fmt.Errorf("the NIfTI file does not hold one 3D volume of at least %d voxels each way", MinSlices)
	}
	if max(h.dim[1], h.dim[2]) > dicom.MaxSide || h.dim[3] > MaxSlices {
		return g, fmt.Errorf("the NIfTI volume goes %w of %d×%d×%d voxels",
			dicom.ErrLimit, dicom.MaxSide, dicom.MaxSide, MaxSlices)
	}
	q, s := h.quaternion, h.sform
	rotation := r3.Rotation{Real: math.Sqrt(max(0, 1-r3.Norm2(vec(q)))), Imag: q[0], Jmag: q[1], Kmag: q[2]}
	byQform := Grid{Origin: vec(q[3:]), Steps: [3]r3.Vec{
		rotation.Rotate(r3.Vec{X: math.Abs(h.pixdim[1])}), rotation.Rotate(r3.Vec{Y: math.Abs(h.pixdim[2])}),
		rotation.Rotate(r3.Vec{Z: math.Copysign(h.pixdim[3], h.pixdim[0])}),
	}}
	column := func(i int) r3.Vec { return r3.Vec{X: s[i], Y: s[4+i], Z: s[8+i]} }
	bySform := Grid{Origin: column(3), Steps: [3]r3.Vec{column(0), column(1), column(2)}}
	switch {
	case h.sformCode > 0 && h.qformCode > 0 && bySform.voxelVolume()*byQform.voxelVolume() < 0:
		return g,
			errors.New("the NIfTI file states two orientations (qform and sform) that mirror each other; convert the scan again")
	case h.sformCode > 0:
		g = bySform
	case h.qformCode > 0:
		g = byQform
	default:
		return g, errors.New("the NIfTI file states no orientation (qform_code and sform_code are 0), " +
			"so left cannot be told from right; use the DICOM files")
	}
	unit := 1.0 // millimetres, if none is stated
	switch h.units & 7 {
	case 1:
		unit = 1e3
	case 3:
		unit = 1e-3
	}
	for _, v := range []*r3.Vec{&g.Origin, &g.Steps[0], &g.Steps[1], &g.Steps[2]} {
		*v = r3.Vec{X: -unit * v.X, Y: -unit * v.Y, Z: unit * v.Z}
	}
	g.Size = [3]int{int(h.dim[1]), int(h.dim[2]), int(h.dim[3])}
	spacing := g.Spacing()
	valid := plausibleSpacing(slices.Min(spacing[:])) && plausibleSpacing(slices.Max(spacing[:])) &&
		math.Abs(g.voxelVolume()) > spacing[0]*spacing[1]*spacing[2]/2 && r3.Norm(g.Origin) < farthestMM
	if !valid {
		return g, errors.New("the NIfTI file has no valid spacing and orientation; convert the scan again")
	}
	return g, checkSize(g.Size)
}

// voxelVolume is negative if the steps form a left-handed set.
func (g Grid) voxelVolume() float64 { return r3.Dot(g.Steps[0], r3.Cross(g.Steps[1], g.Steps[2])) }

// LoadNIfTI reads a NIfTI-1 or NIfTI-2 volume, gzipped or not. It calls progress as Plan.Load does.
func LoadNIfTI(ctx context.Context, source Source, options Options, progress func(slices int)) (scan *Scan, err error) {
	err = source.read(func(r io.Reader) error {
		scan, err = readNIfTI(ctx, r, options.axes(), progress)
		return err
	})
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = dicom.ErrTruncated
	}
	return scan, err
}

func readNIfTI(ctx context.Context, file io.Reader, axes Axes, progress func(slices int)) (*Scan, error) {
	h, r, err := openNIfTI(file)
	if err != nil {
		return nil, err
	}
	grid, err := h.grid()
	if err != nil {
		return nil, err
	}
	width, ok := niftiWidths[h.datatype]
	if !ok {
		return nil, fmt.Errorf("NIfTI data type %d is not one of grey values", h.datatype)
	}
	if ok := h.offset >= nifti1Size && h.offset <= dicom.MaxHeaderBytes; !ok {
		return nil, errors.New("the NIfTI file does not say where its voxels start")
	}
	if _, err := r.Discard(int(h.offset)); err != nil {
		return nil, err
	}
	grid = grid.Under(axes)
	depth, reversed := grid.Size[2], grid.voxelVolume() < 0
	if reversed {
		grid.Origin, grid.Steps[2] = grid.Point(0, 0, float64(depth-1)), r3.Scale(-1, grid.Steps[2])
	}
	v := &Volume{grid, make([]int16, grid.Len())}
	planes, values := make([]plane, depth), make([]float64, len(v.plane(0)))
	raw := make([]byte, width*len(values))
	var rough roughness
	stored := coding{bits: 16, signed: h.datatype == niftiInt16}
	for n := range depth {
		if _, err := io.ReadFull(r, raw); err != nil {
			return nil, err
		} else if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i := range values {
			values[i] = h.slope*niftiNumber(raw[i*width:], h.datatype, h.order) + h.inter
		}
		k := n
		if reversed {
			k = depth - 1 - n
		}
		cells := v.cells(k)
		if width == 2 {
			for i := range cells {
				cells[i] = h.order.Uint16(raw[2*i:])
			}
			rough = rough.plus(stored.roughness(cells, grid.Size[0]))
		}
		planes[k] = quantise(values, cells)
		if progress != nil {
			progress(depth)
		}
	}
	// The checksum of a gzip stream is verified only at its end.
	if _, err := r.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if rough.wraps() {
		return nil, wrapped(stored)
	}
	return &Scan{Volume: v}, settle(ctx, v, planes, false)
}

// quantise fits values into cells, exactly if they are whole numbers that can. What is not finite becomes the least
// value.
func quantise(values []float64, cells []uint16) plane {
	low, high, whole := math.Inf(1), math.Inf(-1), true
	for _, v := range values {
		if v-v == 0 { //nolint:staticcheck // false for NaN and the infinities
			low, high, whole = min(low, v), max(high, v), whole && v == math.Trunc(v)
		}
	}
	if low > high {
		low, high = 0, 0
	}
	p := plane{slope: 1, intercept: low}
	if high > low && (!whole || high-low > math.MaxUint16) {
		p.slope = (high - low) / math.MaxUint16
	}
	for i, v := range values {
		if cells[i] = 0; v > low && v <= high {
			cells[i] = uint16((v-low)/p.slope + 0.5)
		}
		p.high = max(p.high, int(cells[i]))
	}
	return p
}
