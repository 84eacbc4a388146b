package picture

import (
	"errors"
	"image"
	"io"
	"math"
	"slices"

	"golang.org/x/image/draw"
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A View is what pictures need of a scan: its jaws at a byte a voxel, their anatomy, and the panoramic view. It knows
// no finding and no patient detail, so a corrected record is drawn from the same view. It is safe for concurrent use.
type View struct {
	curve          []r3.Vec // from which the arch is made
	centerlines    centerlines
	panorama       panorama
	shades, labels block
	spacing        [3]float64 // of the scan
	file           io.Closer
}

// NewView makes the view of a scan.
func NewView(scan *volume.Volume, labels *anatomy.Map, grey anatomy.Grey) (*View, error) {
	if grey.Dentine <= grey.Soft {
		return nil, errors.New("the scan's grey values are not calibrated")
	}
	a, err := newArch(labels.Arch)
	if err != nil {
		return nil, err
	}
	v := &View{curve: labels.Arch, centerlines: labels.Centerlines, labels: trim(labels), spacing: scan.Spacing()}
	v.panorama = panorama{trough: newTrough(a, &v.labels), arch: a}
	v.panorama.canals, v.panorama.unseen = v.panorama.unroll(v.centerlines)
	v.panorama.cropTo(scan.Grid)
	v.shades = shrink(scan, boxAround(scan.Grid, v.panorama.surroundings()), grey)
	v.panorama.develop(&v.shades)
	return v, nil
}

// WithCanals returns the view with the canals of a record, which a reporter may have redrawn. The two views share their
// file.
func (v *View) WithCanals(canals map[evidence.Side][]evidence.CanalPoint) *View {
	if len(canals) == 0 {
		return v
	}
	redrawn := *v
	redrawn.centerlines = canals
	redrawn.panorama.canals, redrawn.panorama.unseen = v.panorama.unroll(canals)
	return &redrawn
}

// Anatomy returns a copy of the map of structures, without its empty margins.
func (v *View) Anatomy() (*anatomy.Map, error) {
	labels, err := v.labels.part(box{high: v.labels.Size})
	if v.labels.file == nil {
		labels.voxels = slices.Clone(labels.voxels)
	}
	return &anatomy.Map{Grid: labels.Grid, Labels: labels.voxels, Arch: v.curve, Centerlines: v.centerlines}, err
}

// Panorama returns the panoramic view with the canals traced, and with no number or finding.
func (v *View) Panorama() image.Image {
	const longestSide = 1400
	size := v.panorama.size()
	scale := longestSide / max(size.x, size.y)
	area := image.Rect(0, 0, max(int(size.x*scale), 1), max(int(size.y*scale), 1))
	s := sheet{canvas: &canvas{RGBA: image.NewRGBA(area)}, panorama: v.panorama, area: area, scale: scale}
	s.radiograph(draw.ApproxBiLinear)
	return s.RGBA
}

// Locate returns where a point of the patient lies in Panorama, in fractions of its width and height.
func (v *View) Locate(at evidence.Point) (x, y float64, ok bool) {
	cell, corner, size := v.panorama.cell(at), v.panorama.extent.Min, v.panorama.size()
	x, y = (cell.x-float64(corner.X))/size.x, (cell.y-float64(corner.Y))/size.y
	return x, y, x >= 0 && x <= 1 && y >= 0 && y <= 1
}

// Finding returns the place of a finding, or else of its position. A finding about the whole scan has none.
func (v *View) Finding(record evidence.Record, f evidence.Finding) (at evidence.Point, ok bool) {
	switch {
	case f.At != nil:
		return *f.At, true
	case f.Position().Valid():
		at, _ = v.Tooth(record, f.Position())
		return at, true
	}
	return at, false
}

// Tooth returns the place of a position. Where the record has none, it is where teeth of average width would put it.
func (v *View) Tooth(record evidence.Record, position evidence.FDI) (at evidence.Point, known bool) {
	if place := siteOf(record, position); place != nil {
		return *place, true
	}
	if !position.Valid() {
		return at, false
	}
	a := v.panorama.arch
	start, nearest := float64(len(a.points)-1)/2, math.Inf(1)
	for _, other := range evidence.Positions() {
		place, apart := siteOf(record, other), math.Abs(fromMidline(other)-fromMidline(position))
		if place != nil && other.Upper() == position.Upper() && apart < nearest {
			along, _ := a.locate(*place)
			start, nearest = along-fromMidline(other), apart
		}
	}
	height := -10.0 // about half a tooth
	if position.Upper() {
		height = 10
	}
	p, _ := v.panorama.ray(min(max(start+fromMidline(position), 0), float64(len(a.points)-1)), troughTop-height)
	return pointOf(p), false
}

// fromMidline is how far along an average arch a tooth's middle lies, in millimetres to the patient's left.
func fromMidline(position evidence.FDI) float64 {
	middles := [8]float64{2.7, 8.3, 14.7, 21.6, 28.7, 37.8, 48.8, 59.4}
	if position.Upper() {
		middles = [8]float64{4.3, 11.9, 19, 26.4, 33.3, 41.9, 52, 61.3}
	}
	if position.Side() == evidence.Right {
		return -middles[position.FromMidline()-1]
	}
	return middles[position.FromMidline()-1]
}
