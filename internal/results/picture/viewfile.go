package picture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// viewFormat is the version of a view's file: a line of JSON, then the trough's depths as 32-bit floats,
// and the panorama, the shades and the labels at a byte each. Nothing is compressed, so that a slice reads only its
// rows.
const viewFormat = 1

type viewHeader struct {
	Format         int
	Curve          []r3.Vec
	Spacing        [3]float64
	Shades, Labels volume.Grid
	Extent         image.Rectangle
	// A view has either the centre lines, or only their seen stretches in the panorama's cells.
	Centerlines centerlines    `json:",omitempty"`
	Canals      [][][2]float64 `json:",omitempty"`
	Pixel       float64
	Panorama    image.Point
}

// WriteTo writes a view that NewView made, for OpenView.
func (v *View) WriteTo(w io.Writer) (int64, error) {
	p := v.panorama
	header := viewHeader{
		viewFormat, v.curve, v.spacing, v.shades.Grid, v.labels.Grid, p.extent, v.centerlines, nil, p.pixel, p.Rect.Size(),
	}
	head, err := json.Marshal(header)
	if err != nil {
		return 0, err
	}
	if head, err = binary.Append(append(head, '\n'), binary.LittleEndian, p.depth.values); err != nil {
		return 0, err
	}
	return io.Copy(w, io.MultiReader(bytes.NewReader(head), bytes.NewReader(p.Pix), bytes.NewReader(v.shades.voxels),
		bytes.NewReader(v.labels.voxels)))
}

// OpenView opens a view's file, and reads its voxels only as slices need them. The caller must close the view.
func OpenView(path string) (*View, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	v, err := readView(file)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s is damaged (%w); analyse the scan again", path, err), file.Close())
	}
	return v, nil
}

// Close closes the view's file, if it has one.
func (v *View) Close() error {
	if v.file == nil {
		return nil
	}
	return v.file.Close()
}

func readView(file *os.File) (*View, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	const longestHeader = 1 << 20
	line, err := bufio.NewReader(io.LimitReader(file, longestHeader)).ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	var h viewHeader
	if err := json.Unmarshal(line, &h); err != nil {
		return nil, err
	}
	if h.Format != viewFormat {
		return nil, fmt.Errorf("it has format %d", h.Format)
	}
	a, err := newArch(h.Curve)
	if err != nil {
		return nil, err
	}
	p := panorama{arch: a, pixel: h.Pixel, trough: trough{depth: newPlane(len(a.points), troughHeight), extent: h.Extent}}
	voxelsAt := int64(len(line) + 4*len(p.depth.values) + h.Panorama.X*h.Panorama.Y)
	sides := slices.Concat(h.Shades.Size[:], h.Labels.Size[:], []int{h.Panorama.X - 1, h.Panorama.Y - 1})
	if slices.Min(sides) < 0 || slices.Max(sides) > 1<<16 || !(h.Pixel > 0) ||
		voxelsAt+int64(h.Shades.Len()+h.Labels.Len()) != info.Size() {
		return nil, errors.New("its size does not match its header")
	}
	p.Gray = image.NewGray(image.Rectangle{Max: h.Panorama})
	rest := io.NewSectionReader(file, int64(len(line)), info.Size())
	if err := errors.Join(binary.Read(rest, binary.LittleEndian, p.depth.values),
		binary.Read(rest, binary.LittleEndian, p.Pix)); err != nil {
		return nil, err
	}
	p.canals, p.unseen = p.unroll(h.Centerlines)
	for _, pairs := range h.Canals {
		line := make([]point, len(pairs))
		for i, at := range pairs {
			line[i] = point{at[0], at[1]}
		}
		p.canals = append(p.canals, line)
	}
	return &View{
		curve: h.Curve, centerlines: h.Centerlines, panorama: p, spacing: h.Spacing, file: file,
		shades: block{Grid: h.Shades, file: io.NewSectionReader(file, voxelsAt, int64(h.Shades.Len()))},
		labels: block{Grid: h.Labels, file: io.NewSectionReader(file, voxelsAt+int64(h.Shades.Len()), int64(h.Labels.Len()))},
	}, nil
}
