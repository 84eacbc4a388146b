package picture

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A plan's pictures have this many pixels to a millimetre of the patient, and of the paper.
const planScale = 8

// tileWidth is that of a section of a series, in millimetres. Seven fill a row.
const tileWidth = 25

// A tile is a section of a plan, with all its marks in its pixels. The PDF, the console and DICOM show the same ones.
type tile struct {
	section
	name     string
	upper    bool
	calipers []evidence.Caliper
}

func (t tile) size() image.Point {
	return image.Pt(int(t.WidthMM*planScale), int(math.Round(t.heightMM*planScale)))
}

func (t tile) draw(v *View) (*canvas, error) {
	picture, err := t.render(v, t.size().X)
	if err == nil && t.upper {
		err = t.outlineLabels(picture, v, sinusInk, 1, anatomy.LeftSinus, anatomy.RightSinus)
	}
	if err != nil {
		return nil, err
	}
	c, err := canvasOver(picture)
	if err != nil {
		return nil, err
	}
	c.annotate(t.section, t.calipers, c.tiny)
	c.centred(point{float64(t.size().X) / 2, 12}, c.small, white, t.name)
	return c, nil
}

// measuredTiles returns the fewest sections that between them hold each caliper of some findings.
func (p Plan) measuredTiles(position evidence.FDI, at evidence.Point, findings ...evidence.Finding) (tiles []tile) {
	const leastWidth, margin = 30, 12 // millimetres
	all := Calipers(findings...)
	for left := slices.Clone(all); len(left) > 0; left = slices.DeleteFunc(left, tiles[len(tiles)-1].shows) {
		cuts := sectionsAt(p.view.panorama.arch, at, left[:1])
		cut := Cuts[slices.IndexFunc(Cuts, func(cut Cut) bool { return cuts[cut].shows(left[0]) })]
		s := cuts[cut].holdingMost(left)
		// The sections across the arch are framed alike, so that the eye can go from one to the next.
		s, extent := s.centredOn(slices.DeleteFunc(slices.Clone(all), func(c evidence.Caliper) bool {
			return !s.shows(c) && (cut != Across || math.Abs(s.depthOf(vector(c[0]))) > 3)
		}))
		s.WidthMM, s.heightMM = max(leastWidth, math.Ceil(extent.x+margin)), max(p.heightMM, math.Ceil(extent.y+margin-2))
		tiles = append(tiles, tile{s.inJaw(position.Upper()), fmt.Sprint("at ", position), position.Upper(), all})
	}
	return tiles
}

// serialTiles returns upright sections across the arch. Their middles lie a millimetre apart, on a line through some
// points that goes on for a distance before the first and after the last.
func (p Plan) serialTiles(upper bool, through []r3.Vec, before, after float64) (tiles []tile) {
	type station struct{ along, outward, height float64 }
	a := p.view.panorama.arch
	var stations []station
	for _, middle := range through {
		along, height := a.locate(pointOf(middle))
		onArch, outwards := a.at(along)
		stations = append(stations, station{along, r3.Dot(r3.Sub(middle, onArch), outwards), height})
	}
	slices.SortFunc(stations, func(s, t station) int { return cmp.Compare(s.along, t.along) })
	middleAt := func(along float64) r3.Vec {
		next, _ := slices.BinarySearchFunc(stations, along, func(s station, along float64) int {
			return cmp.Compare(s.along, along)
		})
		from, to := stations[max(next-1, 0)], stations[min(next, len(stations)-1)]
		part := min(max((along-from.along)/(to.along-from.along+1e-9), 0), 1)
		onArch, outwards := a.at(along)
		return geom.Along(geom.Along(onArch, outwards, from.outward+part*(to.outward-from.outward)), a.up,
			from.height+part*(to.height-from.height))
	}
	const step = 0.01
	for along := stations[0].along - before; along <= stations[len(stations)-1].along+after+0.5; along += step {
		// Inside a bend the sections converge, so a millimetre of the ridge is more than one of the arch.
		if len(tiles) == 0 || math.Abs(tiles[len(tiles)-1].depthOf(middleAt(along))) > 1-step/2 {
			s := sectionAcross(a, along, middleAt(along)).inJaw(upper)
			s.WidthMM, s.heightMM = tileWidth, p.heightMM
			tiles = append(tiles, tile{section: s, name: fmt.Sprint(len(tiles) + 1), upper: upper})
		}
	}
	return tiles
}
