package eval

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

// A Lump is a lesion or a dense island that was drawn into a scan at the apex of a tooth.
type Lump struct {
	Tooth    evidence.FDI
	Center   r3.Vec
	Diameter float64
}

// DrawLumps returns a copy of a scan with a lump of 3 to 10 mm at every third tooth. Its grey value is 0 for soft
// tissue and 1 for dentine. A lump replaces only bone, and a tooth with too little bone at its apex gets none.
func DrawLumps(scan *volume.Volume, before *pipeline.Analysis, grey float64, seed uint64) (*volume.Volume, []Lump) {
	drawn := &volume.Volume{Grid: scan.Grid, Voxels: slices.Clone(scan.Voxels)}
	random, labels := rand.New(rand.NewPCG(seed, 0)), before.Anatomy
	inBone := func(p r3.Vec) bool {
		o, ok := labels.Locate(p)
		if !ok || labels.Labels[o] != anatomy.Mandible && labels.Labels[o] != anatomy.Maxilla {
			return false
		}
		_, ok = scan.Locate(p)
		return ok
	}
	var lumps []Lump
	for i, number := range evidence.Positions() {
		buried := func(f evidence.Finding) bool { return f.Label == evidence.Impacted && f.Tooth == number }
		if uint64(i)%3 != seed%3 || before.Record.Teeth[number].State != evidence.Present ||
			slices.ContainsFunc(before.Record.Findings, buried) {
			continue
		}
		rootward, diameter := labels.BiteNormal(number.Upper()), 3+7*random.Float64()
		lump := Lump{number, geom.Along(apexOf(labels, number), rootward, diameter*0.3*random.Float64()), diameter}
		around := geom.Ring(lump.Center, rootward, diameter/3)
		if len(slices.DeleteFunc(around, inBone)) > len(around)/2 {
			continue
		}
		value := before.Grey.Soft + grey*(before.Grey.Dentine-before.Grey.Soft)
		lump.draw(drawn, inBone, value, 0.04*(before.Grey.Dentine-before.Grey.Soft), random)
		lumps = append(lumps, lump)
	}
	return drawn, lumps
}

// apexOf returns the voxel of a tooth that lies deepest in its jaw.
func apexOf(labels *anatomy.Map, number evidence.FDI) (apex r3.Vec) {
	rootward, deepest := labels.BiteNormal(number.Upper()), math.Inf(-1)
	for o, label := range labels.Labels {
		if evidence.FDI(label) == number && r3.Dot(labels.At(o), rootward) > deepest {
			apex, deepest = labels.At(o), r3.Dot(labels.At(o), rootward)
		}
	}
	return apex
}

// draw blends a noisy value into the bone within the lump, over an edge of about a millimetre.
func (l Lump) draw(scan *volume.Volume, inBone func(r3.Vec) bool, value, noise float64, random *rand.Rand) {
	x, y, z := scan.Index(l.Center)
	var from, to [3]int
	for axis, middle := range []float64{x, y, z} {
		reach := (l.Diameter/2 + 1) / scan.Spacing()[axis]
		from[axis], to[axis] = max(int(middle-reach), 0), min(int(middle+reach)+2, scan.Size[axis])
	}
	for k := from[2]; k < to[2]; k++ {
		for j := from[1]; j < to[1]; j++ {
			for i := from[0]; i < to[0]; i++ {
				o := scan.Offset(i, j, k)
				share := min(0.5+l.Diameter/2-geom.Distance(scan.At(o), l.Center), 1)
				if share > 0 && inBone(scan.At(o)) {
					scan.Voxels[o] += int16(share * (value + noise*random.NormFloat64() - float64(scan.Voxels[o])))
				}
			}
		}
	}
}

// Explains reports whether a finding is at the lump's tooth, or if its label has no tooth, at the lump's place.
func (l Lump) Explains(f evidence.Finding) bool {
	if f.Label.Kind() == evidence.ToothKind {
		return f.Tooth == l.Tooth
	}
	return geom.Distance(r3.Vec{X: f.At[0], Y: f.At[1], Z: f.At[2]}, l.Center) < l.Diameter/2+1
}

// FoundIn reports whether the lump explains a record's finding of some label.
func (l Lump) FoundIn(record evidence.Record, label evidence.Label) bool {
	return slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool { return f.Label == label && l.Explains(f) })
}
