package picture

import (
	"image"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/pipeline/evidence"
)

// The space searched around the arch, in millimetres.
const (
	troughTop, troughBottom = 70, -60
	troughHeight            = troughTop - troughBottom + 1
	troughReach             = 22
)

// A trough is the layer that a panoramic view keeps in focus. Unlike a scanner's it bends to follow
// the teeth, the canals and the bone. Its cells are a millimetre square: x runs along the arch, and
// y down from troughTop.
type trough struct {
	depth  plane           // how far outwards from the arch its middle lies
	extent image.Rectangle // the cells worth showing
}

type point struct{ x, y float64 }

// pull is the weight of each structure in placing the trough.
func pull(label uint8) float32 {
	switch {
	case evidence.FDI(label).Valid(), label == anatomy.Unnumbered, label == anatomy.Crown, label == anatomy.Pontic:
		return 1
	case label == anatomy.Implant, label == anatomy.LeftCanal, label == anatomy.RightCanal:
		return 3
	case label == anatomy.Mandible:
		return 0.2
	case label == anatomy.Maxilla:
		return 0.02 // Otherwise the palate would move the trough off the roots.
	}
	return 0
}

func newTrough(a *arch, labels *block) trough {
	width, height := len(a.points), troughHeight
	weight, moment := newPlane(width, height), newPlane(width, height)
	grid := newIndexer(labels.Grid)
	eachRow(height, func(y int) {
		for x, onArch := range a.points {
			centre := grid.index(r3.Add(onArch, r3.Scale(float64(troughTop-y), a.up)))
			outwards := grid.step(a.outwards[x])
			for depth := -troughReach; depth <= troughReach; depth++ {
				label := labels.nearest(r3.Add(centre, r3.Scale(float64(depth), outwards)))
				if label == anatomy.Background {
					continue
				}
				weight.row(y)[x] += pull(label)
				moment.row(y)[x] += pull(label) * float32(depth)
			}
		}
	})

	// Near a structure its own depth decides; further off, that of the neighbourhood.
	t := trough{depth: newPlane(width, height), extent: extentOf(weight)}
	nearWeight, nearMoment := weight.blur(6, 4), moment.blur(6, 4)
	farWeight, farMoment := weight.blur(14, 14), moment.blur(14, 14)
	for i := range t.depth.values {
		const far = 0.1
		t.depth.values[i] = (nearMoment.values[i] + far*farMoment.values[i]) /
			(nearWeight.values[i] + far*farWeight.values[i] + 1e-4)
	}
	t.depth = t.depth.blur(3, 2)
	return t
}

// extentOf bounds the teeth and the mandible, with room for the sinuses and the condyles.
func extentOf(weight plane) image.Rectangle {
	var found image.Rectangle
	for y := range weight.height {
		for x, value := range weight.row(y) {
			if value >= 1 {
				found = found.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	all := image.Rect(0, 0, weight.width-1, weight.height-1)
	if found.Empty() {
		return all
	}
	found = found.Inset(-5)
	found.Min.Y = min(found.Min.Y, troughTop-52)
	return found.Intersect(all)
}
