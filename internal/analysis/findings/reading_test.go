package findings

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A marking says which of the tooth network's maps hold a shape. It replaces what was marked there before.
type marking struct {
	shape
	owner evidence.FDI
	parts []fine.Part
}

var finePartsOf = map[anatomy.Part][]fine.Part{
	anatomy.LowerBone: {fine.Bone}, anatomy.UpperBone: {fine.Bone}, anatomy.Lesion: {fine.Lesion},
	anatomy.LowerTooth: {fine.Whole}, anatomy.UpperTooth: {fine.Whole},
	anatomy.CrownCap: {fine.Whole, fine.Crown}, anatomy.Filling: {fine.Whole, fine.Filling},
	anatomy.RootFilling: {fine.Whole, fine.Root, fine.RootFilling},
	anatomy.Fixture:     {fine.Implant}, anatomy.PonticBody: {fine.Rootless},
}

func (m *mouth) mark(s shape, owner evidence.FDI, parts ...fine.Part) {
	m.markings = append(slices.Clip(m.markings), marking{s, owner, parts})
}

// reading stands in for the tooth network, and gives each cell its true share of each part.
func (m *mouth) reading(number evidence.FDI, object *anatomy.Object) *fine.Reading {
	bounds := r3.Box{Min: object.Center, Max: object.Center}
	for _, p := range m.Points(object.Voxels) {
		bounds = bounds.Union(r3.NewBox(p.X-4, p.Y-4, p.Z-10, p.X+4, p.Y+4, p.Z+10))
	}
	size := r3.Scale(1/fineCell, bounds.Size())
	r := &fine.Reading{Grid: volume.Aligned([3]int{int(size.X), int(size.Y), int(size.Z)}, bounds.Min, fineCell)}
	if !number.Upper() {
		r.Origin.Z, r.Steps[2].Z = bounds.Max.Z, -fineCell
	}
	for part := range r.Maps {
		r.Maps[part] = make([]float32, r.Len())
	}
	for _, marked := range m.markings {
		marked.each(r.Grid, func(o int, distance float64) {
			share := float32(min(0.5-distance/fineCell, 1))
			if share <= 0 {
				return
			}
			for part := range r.Maps {
				r.Maps[part][o] *= 1 - share
			}
			for _, part := range marked.parts {
				if marked.owner == number || part >= fine.Appliance {
					r.Maps[part][o] += share
				}
			}
		})
	}
	return r
}
