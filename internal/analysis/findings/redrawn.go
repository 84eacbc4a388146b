package findings

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/canal"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// This file measures again to a canal that a reporter has redrawn. It needs only the record and the map of structures.

// Remeasured is a length to a canal, or the reason why it is withheld.
type Remeasured struct {
	Caliper  evidence.Caliper `json:"caliper,omitzero"`
	Withheld string           `json:"withheld,omitempty"`
	// Close is set if the length is close to the canal, even where it is withheld.
	Close bool `json:"close,omitempty"`
}

// Measured returns a length that a reporter has taken.
func Measured(c evidence.Caliper) Remeasured {
	return remeasured(length("", vector(c[0]), vector(c[1])))
}

// Millimetres is the length as a record gives it.
func (r Remeasured) Millimetres() float64 {
	return round(geom.Distance(vector(r.Caliper[0]), vector(r.Caliper[1])), 10)
}

func remeasured(m measure) Remeasured {
	r := Remeasured{Withheld: m.withheld, Close: m.isClose()}
	if m.withheld == "" {
		r.Caliper = m.caliper()
	}
	return r
}

// HeightTo measures from a crest to the part of a canal that lies below it.
func HeightTo(line []evidence.CanalPoint, labels *anatomy.Map, crest evidence.Point) Remeasured {
	if len(line) < 2 {
		return Remeasured{Withheld: untraced}
	}
	from := vector(crest)
	return remeasured(approach(evidence.BoneHeightMM, belowCrest(canal.Along(line), from, labels.DistalAt(from))))
}

// DistanceTo measures to a canal from the nearest of some voxels of the map, or of some points that are known to lie on
// the same structure's surface.
func DistanceTo(line []evidence.CanalPoint, labels *anatomy.Map, voxels []int, surface ...evidence.Point) Remeasured {
	if len(line) < 2 {
		return Remeasured{Withheld: untraced}
	}
	c := canal.Along(line)
	var points []r3.Vec
	for _, p := range surface {
		points = append(points, vector(p))
	}
	// A structure reaches half a voxel past the centres of its outer voxels.
	centres := labels.Points(voxels)
	if near := c.Nearest(centres...); near.Distance > 0 && near.Wall != near.From {
		centres = append(centres, geom.Along(near.From, r3.Unit(r3.Sub(near.Wall, near.From)),
			min(labels.Steps[0].X/2, near.Distance)))
	}
	return remeasured(approach(evidence.DistanceMM, c.Nearest(append(points, centres...)...)))
}

// Atrophies returns the labels of atrophy that a gap counts toward, each with the height under which it holds.
func Atrophies(position evidence.FDI) map[evidence.Label]float64 {
	switch {
	case position.FromMidline() < 5 || position.ThirdMolar():
		return nil
	case position.Upper():
		return map[evidence.Label]float64{evidence.AtrophyMaxilla: lowRidge, evidence.AtrophySevere: veryLowRidge}
	}
	return map[evidence.Label]float64{evidence.AtrophyMandible: lowRidge, evidence.AtrophySevere: veryLowRidge}
}

func vector(p evidence.Point) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }
