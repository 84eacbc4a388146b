package phantom

import (
	"fmt"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// Anatomy returns the true labels on a grid of cubic voxels along the patient's axes.
func (p *Phantom) Anatomy(grid volume.Grid) *anatomy.Map {
	c := p.paint(grid)
	m := &anatomy.Map{Grid: grid, Labels: make([]uint8, grid.Len())}
	m.Centerlines = p.centerlines(func(at r3.Vec) bool { _, ok := grid.Locate(at); return ok })
	for o, t := range c.tissues {
		label := labelOf(t, c.owners[o])
		if (label == anatomy.LeftCanal || label == anatomy.LeftSinus) && p.upper.pose.inward(grid.At(o)).X < 0 {
			label++ // A right structure's label is one more than the left one's.
		}
		m.Labels[o] = label
	}
	for s := -95.0; s <= 95; s++ {
		m.Arch = append(m.Arch, p.lower.pose.outward(p.lower.middle(s, 4, 0)))
	}
	return m
}

func labelOf(t tissue, owner uint8) uint8 {
	switch t.bone() {
	case mandible, condyle, canalWall:
		return anatomy.Mandible
	case maxilla:
		return anatomy.Maxilla
	case ligament, lamina:
		if evidence.FDI(owner).Upper() {
			return anatomy.Maxilla
		}
		return anatomy.Mandible
	case nerve:
		return anatomy.LeftCanal
	case sinusAir, mucosa:
		return anatomy.LeftSinus
	case enamel, dentine, pulp, rootFilling, amalgam, composite, post:
		return owner
	case crown:
		return anatomy.Crown
	case ponticBody, templateTooth:
		return anatomy.Pontic
	case titanium:
		return anatomy.Implant
	default:
		return anatomy.Background
	}
}

// Legend explains a map of tissues to the training code.
type Legend struct {
	// Tissues names each code. A bone's name ends in its depth, in half millimetres.
	Tissues []string `json:"tissues"`
	// Sites holds the voxel index of the middle of each position's socket.
	Sites map[evidence.FDI][3]float64 `json:"sites"`
}

// Tissues returns each voxel's tissue, followed by each voxel's FDI number, on a grid like Anatomy's.
func (p *Phantom) Tissues(grid volume.Grid) ([]byte, Legend) {
	c := p.paint(grid)
	voxels := make([]byte, 0, 2*grid.Len())
	for _, t := range c.tissues {
		voxels = append(voxels, byte(t))
	}
	legend := Legend{Sites: map[evidence.FDI][3]float64{}, Tissues: []string{
		air: "air", soft: "soft", sinusAir: "sinus_air", mucosa: "mucosa", nerve: "canal", canalWall: "canal_wall",
		ligament: "ligament", lamina: "lamina", enamel: "enamel", dentine: "dentine", pulp: "pulp",
		rootFilling: "root_filling", amalgam: "amalgam", composite: "composite", crown: "crown", ponticBody: "pontic",
		titanium: "implant", granuloma: "lesion", plastic: "plastic",
		// The network that numbers teeth has no classes for these, so they take the names of the nearest.
		post: "root_filling", steel: "metal", templateTooth: "pontic",
	}}
	for _, bone := range []string{"mandible", "maxilla", "condyle", "other_bone"} {
		for layer := range layers {
			legend.Tissues = append(legend.Tissues, fmt.Sprintf("%s:%d", bone, layer))
		}
	}
	for _, j := range p.jaws() {
		for _, s := range j.sites {
			x, y, z := grid.Index(j.pose.outward(s.socket))
			legend.Sites[s.number] = [3]float64{x, y, z}
		}
	}
	return append(voxels, c.owners...), legend
}

func point(v r3.Vec) *evidence.Point { return &evidence.Point{v.X, v.Y, v.Z} }
