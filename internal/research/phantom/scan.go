package phantom

import (
	"math"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// detail is the voxel size at which a head is drawn before it is scanned, in millimetres.
const detail = 0.4

// Scan simulates a cone-beam CT over a grid, with blur, noise and shading. Air is near -1000.
func (p *Phantom) Scan(grid volume.Grid) *volume.Volume {
	c := p.paint(grid.Cover(detail))
	r := newDice(p.seed, 2)
	greys := palette(r)
	sharp := &volume.Volume{Grid: c.Grid, Voxels: make([]int16, c.Len())}
	for o, t := range c.tissues {
		sharp.Voxels[o] = greys[t]
	}
	p.addFat(sharp, c, greys)
	addTrabeculae(sharp, c, r)
	if p.moved {
		addMotion(sharp, int(r.between(1.6, 2.4)/detail))
	}
	blur(sharp)

	scan := &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}
	noise, cupping := r.between(20, 70), r.between(0, 100)
	var workers sync.WaitGroup
	for first := range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for k := first; k < grid.Size[2]; k += runtime.GOMAXPROCS(0) {
				scanSlice(scan, sharp, k, noise, cupping, newDice(p.seed, uint64(100+k)))
			}
		})
	}
	workers.Wait()
	return scan
}

func scanSlice(scan, sharp *volume.Volume, k int, noise, cupping float64, r dice) {
	for j := range scan.Size[1] {
		start := scan.Point(0, float64(j), float64(k))
		x, y, z := sharp.Index(start)
		dx, dy, dz := sharp.Index(r3.Add(sharp.Origin, scan.Steps[0]))
		for i, o := 0.0, scan.Offset(0, j, k); int(i) < scan.Size[0]; i, o = i+1, o+1 {
			grey := sharp.Interpolate(x+i*dx, y+i*dy, z+i*dz)
			across := start.X + i*scan.Steps[0].X
			grey -= cupping / (1 + (across*across+start.Y*start.Y)/1500)
			scan.Voxels[o] = int16(max(-1000, grey+noise*r.NormFloat64()))
		}
	}
}

func palette(r dice) [tissueCount]int16 {
	hard := r.between(1200, 2000)
	shares := [tissueCount]float64{
		nerve: 0.02, canalWall: 0.5, ligament: 0.25, lamina: 0.7, enamel: 1.55, dentine: 1, pulp: 0.15,
		rootFilling: 3.4, amalgam: 7, composite: 2.6, crown: 5, ponticBody: 5, titanium: 4, granuloma: 0.04, plastic: 0.15,
		post: 6, steel: 6, templateTooth: 2.2,
	}
	cortex, marrow, thickness := r.between(0.85, 1.05), r.between(0.15, 0.35), r.between(1.4, 2.4)
	for t := firstBone; t < tissueCount; t++ {
		thin, pale := 0.5, 0.8
		if t.bone() == mandible {
			thin, pale = 1, 1
		}
		compact := 1 / (1 + math.Exp(4*(float64(t.layer())/2-thickness*thin)))
		shares[t] = pale * mix(marrow, cortex, compact)
	}
	var greys [tissueCount]int16
	for t, share := range shares {
		greys[t] = int16(40 + share*hard)
	}
	greys[air], greys[sinusAir] = -1000, -950
	return greys
}

// addFat darkens the marrow below and behind the lower roots, where it is often darker than the nerve.
func (p *Phantom) addFat(v *volume.Volume, c *canvas, greys [tissueCount]int16) {
	marrow, cortex := float64(greys[mandible+layers-1]), float64(greys[mandible])
	darker := marrow - newDice(p.seed, 5).between(-40, 160)
	for o, t := range c.tissues {
		if t.bone() == mandible {
			q := p.lower.pose.inward(c.At(o))
			fatty := clamp(max(-q.Z-19, q.Y-52)/4, 0, 1)
			v.Voxels[o] -= int16(darker * fatty * (cortex - float64(greys[t])) / (cortex - marrow))
		}
	}
}

// addTrabeculae mottles the marrow in blocks of about a millimetre.
func addTrabeculae(v *volume.Volume, c *canvas, r dice) {
	var mottle [1 << 12]int16
	for i := range mottle {
		mottle[i] = int16(r.normal(0, 110))
	}
	for o, t := range c.tissues {
		if t.layer() > 2 {
			i, j, k := o%c.Size[0]/2, o/c.Size[0]%c.Size[1]/2, o/c.Size[0]/c.Size[1]/3
			v.Voxels[o] += mottle[uint32(i*73856093^j*19349663^k*83492791)>>7%uint32(len(mottle))]
		}
	}
}

// addMotion doubles every edge, as when the patient shifts halfway through.
func addMotion(v *volume.Volume, voxels int) {
	shift := v.Offset(0, voxels, voxels/2)
	for o := range len(v.Voxels) - shift {
		v.Voxels[o] = v.Voxels[o]/2 + v.Voxels[o+shift]/2
	}
}

// blur smooths along each axis in turn.
func blur(v *volume.Volume) {
	out := make([]int16, len(v.Voxels))
	for _, step := range []int{v.Offset(1, 0, 0), v.Offset(0, 1, 0), v.Offset(0, 0, 1)} {
		copy(out, v.Voxels)
		for o := step; o < len(out)-step; o++ {
			out[o] = int16((int(v.Voxels[o-step]) + 4*int(v.Voxels[o]) + int(v.Voxels[o+step])) / 6)
		}
		v.Voxels, out = out, v.Voxels
	}
}
