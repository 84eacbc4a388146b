package picture

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A panorama is the jaws unrolled along the arch, seen from the front.
type panorama struct {
	*image.Gray
	trough
	arch  *arch
	pixel float64 // in millimetres
	// The stretches of the canals' centre lines that were seen, and those that were not, in cells.
	canals, unseen [][]point
}

// cell returns where a point of the patient lies among the trough's cells.
func (p panorama) cell(at evidence.Point) point {
	along, height := p.arch.locate(at)
	return point{along, troughTop - height}
}

// size is the panorama's width and height in millimetres.
func (p panorama) size() point {
	return point{float64(p.Rect.Dx()) * p.pixel, float64(p.Rect.Dy()) * p.pixel}
}

// develop renders the panoramic image from the trough.
func (p *panorama) develop(shades *block) {
	spacing := shades.Spacing()
	voxel := slices.Min(spacing[:])
	// The bounds keep the work under half a million rays, and a coarse scan smooth.
	p.pixel = min(max(voxel, float64(p.extent.Dx())/1200), 0.3)

	sums := p.integrate(shades, min(max(voxel, 0.4), 0.6))
	fine := max(voxel*1.2, 0.5) / p.pixel
	detail, surround := sums.blur(fine, fine), sums.blur(5/p.pixel, 5/p.pixel)
	for i, value := range sums.values {
		sums.values[i] = value + 1.1*(value-detail.values[i]) + 0.35*(value-surround.values[i])
	}
	p.Gray = tone(sums).grey()
}

// cropTo drops the rows and columns at the edges of the extent that lie outside the scan.
func (p *panorama) cropTo(scan volume.Grid) {
	grid := newIndexer(scan)
	var seen image.Rectangle
	for y := p.extent.Min.Y; y < p.extent.Max.Y; y++ {
		for x := p.extent.Min.X; x < p.extent.Max.X; x++ {
			middle, _ := p.ray(float64(x), float64(y))
			if within(&scan.Size, grid.index(middle)) {
				seen = seen.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	if !seen.Empty() {
		p.extent = seen
	}
}

// ray returns the middle of the trough at a cell, and the direction across it.
func (p *panorama) ray(x, y float64) (middle, outwards r3.Vec) {
	onArch, outwards := p.arch.at(x)
	return r3.Add(r3.Add(onArch, r3.Scale(troughTop-y, p.arch.up)),
		r3.Scale(float64(p.depth.at(x, y)), outwards)), outwards
}

// halfThickness is how far a ray reaches to each side of the trough's middle, in millimetres.
const halfThickness = 8.0

// surroundings returns points around all that the panorama and the sections through the teeth show.
func (p *panorama) surroundings() (points []r3.Vec) {
	for y := p.extent.Min.Y - 1; y <= p.extent.Max.Y+3; y += 3 {
		for x := p.extent.Min.X - 1; x <= p.extent.Max.X+3; x += 3 {
			reach := halfThickness
			if math.Abs(float64(x-len(p.arch.points)/2)) <= molarReach+15 {
				reach = sectionWidth / 2
			}
			middle, outwards := p.ray(float64(x), float64(y))
			points = append(points, r3.Add(middle, r3.Scale(reach, outwards)), r3.Sub(middle, r3.Scale(reach, outwards)))
		}
	}
	return points
}

// integrate averages the density across the trough, where air is 0 and dentine 1. Its middle weighs
// most, which keeps pulps and canals sharp while whole roots stay in view.
func (p *panorama) integrate(shades *block, step float64) plane {
	reach := int(halfThickness / step)
	weights := make([]float32, 2*reach+1)
	var total float32
	for i := range weights {
		weights[i] = float32(math.Exp(-math.Pow(float64(i-reach)*step/3.6, 2) / 2))
		total += weights[i]
	}

	// Soft tissue is faint, as on film, and metal is capped so that it does not hide what lies beside it.
	const softDensity, metalDensity = 0.16, 2.6
	var densities [256]float32
	for i := range densities {
		if shade := float64(i) / 255; shade < softShade {
			densities[i] = float32(softDensity * shade / softShade)
		} else {
			densities[i] = float32(min(softDensity+(1-softDensity)*densityOf(shade), metalDensity))
		}
	}

	grid := newIndexer(shades.Grid)
	sums := newPlane(int(float64(p.extent.Dx())/p.pixel)+1, int(float64(p.extent.Dy())/p.pixel)+1)
	eachRow(sums.width, func(x int) {
		along := float64(p.extent.Min.X) + (float64(x)+0.5)*p.pixel
		onArch, outwards := p.arch.at(along)
		base, up, across := grid.index(onArch), grid.step(p.arch.up), grid.step(outwards)
		stride := spotOf(r3.Scale(step, across))
		for y := range sums.height {
			down := float64(p.extent.Min.Y) + (float64(y)+0.5)*p.pixel
			first := float64(p.depth.at(along, down)) - float64(reach)*step
			at := spotOf(r3.Add(base, r3.Add(r3.Scale(troughTop-down, up), r3.Scale(first, across))))
			var sum, squares float32
			for _, weight := range weights {
				density := densities[shades.between(at)]
				sum, squares = sum+weight*density, squares+weight*density*density
				at = at.plus(stride)
			}
			// The root mean square lifts thin, dense things, such as cortices and the edges of incisors.
			sums.row(y)[x] = mix(sum/total, float32(math.Sqrt(float64(squares/total))), 0.7)
		}
	})
	return sums
}

// tone maps density to brightness, with a shoulder that keeps enamel and fillings apart.
func tone(density plane) plane {
	for i, value := range density.values {
		exposure := max(value, 0) * (0.45 + max(value, 0))
		density.values[i] = 1.12 * exposure / (0.72 + exposure)
	}
	return density
}
