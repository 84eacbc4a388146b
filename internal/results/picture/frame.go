package picture

import (
	"image"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/pipeline/evidence"
)

// FrameSize is the width and the height of a frame, in pixels.
const FrameSize = 640

// Look chooses a square cut through a scan.
type Look struct {
	At      evidence.Point
	Cut     Cut
	WidthMM float64
	// Calipers move and tilt the cut, as for MeasuredSlice.
	Calipers []evidence.Caliper
}

// Frame is a cut with its grey values and no marks, for a reader to window and to draw on.
type Frame struct {
	Centre  evidence.Point `json:"centre"`
	Right   evidence.Point `json:"right"`
	Up      evidence.Point `json:"up"`
	WidthMM float64        `json:"width"`
	// Edges say what lies to the left, the right, the top and the bottom.
	Edges [4]string `json:"edges"`
	// VoxelMM is the largest voxel size of what was cut, and IsCopy is set if that was the view's copy of the jaws.
	VoxelMM float64 `json:"voxel"`
	IsCopy  bool    `json:"copy"`
	// Greys run in rows from the top left.
	Greys []int16 `json:"-"`

	section section
}

// Frame cuts a scan's voxels, or if those are nil the view's own copy of the jaws.
func (v *View) Frame(voxels *Voxels, look Look) (Frame, error) {
	s := sectionsAt(v.panorama.arch, look.At, look.Calipers)[look.Cut]
	s.WidthMM, s.heightMM = look.WidthMM, look.WidthMM
	f := Frame{
		Centre: pointOf(s.centre), Right: pointOf(s.right), Up: pointOf(s.up), WidthMM: s.WidthMM,
		Edges: [4]string{s.Left, s.Right, s.Top, s.Bottom}, IsCopy: voxels == nil, section: s,
	}
	size, spacing := image.Pt(FrameSize, FrameSize), v.shades.Spacing()
	var err error
	if voxels != nil {
		spacing = voxels.grid.Spacing()
		f.Greys, err = voxels.sample(FrameSize, func(y int) r3.Vec { return s.place(0, y, size) },
			r3.Scale(s.WidthMM/FrameSize, s.right))
	} else {
		f.Greys = make([]int16, FrameSize*FrameSize)
		err = s.shade(v, size, func(pixel int, shade uint8) { f.Greys[pixel] = int16(shade) })
	}
	f.VoxelMM = slices.Max(spacing[:])
	return f, err
}

// KeyImage returns a frame as a JPEG file, with its directions, its scale and any calipers that lie in it.
func (f Frame) KeyImage(level, window float64, calipers []evidence.Caliper) ([]byte, error) {
	c, err := newCanvas(FrameSize, FrameSize)
	if err != nil {
		return nil, err
	}
	for i, grey := range f.Greys {
		if grey != Outside {
			shade := uint8(min(max((float64(grey)-level)/window+0.5, 0), 1)*255 + 0.5)
			c.Pix[4*i], c.Pix[4*i+1], c.Pix[4*i+2] = shade, shade, shade
		}
	}
	c.annotate(f.section, calipers, c.normal)
	c.centred(point{FrameSize / 2, 16}, c.normal, white, f.Edges[2])
	file, err := compress(c.RGBA)
	return file.jpeg, err
}

// PointAt undoes Locate. It returns the point in the middle of the panoramic view's layer.
func (v *View) PointAt(x, y float64) evidence.Point {
	corner, size := v.panorama.extent.Min, v.panorama.size()
	middle, _ := v.panorama.ray(float64(corner.X)+x*size.x, float64(corner.Y)+y*size.y)
	return pointOf(middle)
}
