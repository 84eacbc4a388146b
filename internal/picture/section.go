package picture

import (
	"cmp"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/anatomy"
	"dentinel/pipeline/evidence"
)

// A site is a place at which the PDF cuts the scan, with the findings that lie in that cut.
type site struct {
	at       evidence.Point
	position evidence.FDI
	findings []evidence.Finding
}

// sitesOf returns a site for each finding that has a place. Findings of one tooth share a site if
// the cut across the arch passes through them all. Those that call for attention come first.
func sitesOf(record evidence.Record, a *arch) []site {
	urgency := func(f evidence.Finding) int {
		for _, m := range marksOf(f) {
			return slices.Index([]ink{attention, treatment, absence}, m.ink)
		}
		return len(marks)
	}
	var sites []site
	for _, f := range slices.SortedStableFunc(slices.Values(record.Findings), func(a, b evidence.Finding) int { return urgency(a) - urgency(b) }) {
		at := placeOf(record, f)
		if at == nil || f.Label == evidence.Missing && f.Tooth%10 == 8 && len(f.Measurements) == 0 {
			continue // an absent third molar has nothing to show
		}
		along, height := a.locate(*at)
		i := slices.IndexFunc(sites, func(s site) bool {
			otherAlong, otherHeight := a.locate(s.at)
			inCut := math.Abs(along-otherAlong) <= 1.5 && math.Abs(height-otherHeight) < sectionHeight/2-4
			sameTooth := s.position.Valid() && s.position == f.Position()
			return s.at == *at || sameTooth && (inCut || f.At == nil || replaced(record, f))
		})
		if i < 0 {
			i, sites = len(sites), append(sites, site{at: *at})
		}
		sites[i].position = cmp.Or(sites[i].position, f.Position())
		sites[i].findings = append(sites[i].findings, f)
	}
	return sites
}

// The size of a section, in millimetres.
const sectionWidth, sectionHeight = 36.0, 38.0

// A section is a flat, upright cut.
type section struct {
	centre, right, up r3.Vec
	findingHeight     float64 // above the centre
	leftEdge          string  // what lies at each side
	rightEdge         string
}

// sectionsAt returns the cut across the arch, and the cut along it as the panoramic view has it.
func sectionsAt(a *arch, s site) [2]section {
	// A gap lies on the crest, and its height runs deep into the bone.
	var height float64
	if s.position.Valid() && hasLabel(s.findings[:1], evidence.Missing) {
		if height = 8; s.position.Upper() {
			height = -8
		}
	}
	centre := r3.Sub(vector(s.at), r3.Scale(height, a.up))
	along, _ := a.locate(s.at)
	_, outwards := a.at(along)
	across := section{centre, outwards, a.up, height, "lingual", "buccal"}
	tangent := section{centre, r3.Cross(a.up, outwards), a.up, height, "R", "L"}
	if s.position.Upper() {
		across.leftEdge = "palatal"
	}
	switch {
	case outwards.X < -0.3:
		tangent.leftEdge, tangent.rightEdge = "distal", "mesial"
	case outwards.X > 0.3:
		tangent.leftEdge, tangent.rightEdge = "mesial", "distal"
	}
	return [2]section{across, tangent}
}

// brightness shows soft tissue (0) dark and dentine (1) light, and keeps enamel apart from metal.
func brightness(density float32) float32 {
	if density <= 1 {
		return 0.2 + 0.54*density
	}
	return 1 - 0.26/(density*density)
}

// render shows the cut, about as thick as a voxel of a typical scan, with the canals outlined.
func (s section) render(study Study, width int) *image.RGBA {
	pixel := sectionWidth / float64(width)
	height := int(math.Round(sectionHeight / pixel))
	scan, labels := newIndexer(study.Volume.Grid), newIndexer(study.Anatomy.Grid)
	through := scan.step(r3.Scale(0.25, r3.Cross(s.right, s.up)))
	density, canal := newPlane(width, height), newPlane(width, height)
	soft, contrast := float32(study.Grey.Soft), float32(study.Grey.Dentine-study.Grey.Soft)
	eachRow(height, func(y int) {
		row := r3.Add(s.centre, r3.Scale((float64(height-1)/2-float64(y))*pixel, s.up))
		for x := range width {
			p := r3.Add(row, r3.Scale((float64(x)-float64(width-1)/2)*pixel, s.right))
			front, inFront := greyAt(study.Volume, r3.Add(scan.index(p), through))
			back, inBack := greyAt(study.Volume, r3.Sub(scan.index(p), through))
			if inFront && inBack {
				density.row(y)[x] = brightness(((front+back)/2 - soft) / contrast)
			}
			if label := labelAt(study.Anatomy, labels.index(p)); label == anatomy.LeftCanal || label == anatomy.RightCanal {
				canal.row(y)[x] = 1
			}
		}
	})

	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	canal = canal.blur(2, 2)
	for i, grey := range density.grey().Pix {
		outline := max(0, 0.85-6*float32(math.Abs(float64(canal.values[i]-0.4))))
		for channel, ink := range [3]uint8{canalInk.R, canalInk.G, canalInk.B} {
			picture.Pix[4*i+channel] = uint8(mix(float32(grey), float32(ink), outline))
		}
		picture.Pix[4*i+3] = 0xFF
	}
	return picture
}
