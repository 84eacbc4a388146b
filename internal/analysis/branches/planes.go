package branches

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A plane of grey values or of metal counts in parts of this, so that a training set holds exactly what the node
// computes.
const unit = 4096

// The semantic channels share one plane, a bit for each.
const (
	teethMask int16 = 1 << iota
	targetMask
	canalMask
	sinusMask
	otherMask
	implantMask
	crownMask
	bridgeMask

	fiveMasks = implantMask - 1
	allMasks  = 2*bridgeMask - 1
)

// The window and normalisation of the anatomical channel, on a scale with air at -1000 and soft tissue at 0.
const (
	darkest, brightest = -997, 3558
	mean, deviation    = 809.5, 1014.369
)

func maskOf(label uint8) int16 {
	switch label {
	case anatomy.Background:
		return 0
	case anatomy.Mandible, anatomy.Maxilla:
		return otherMask
	case anatomy.LeftCanal, anatomy.RightCanal:
		return canalMask
	case anatomy.LeftSinus, anatomy.RightSinus:
		return sinusMask
	case anatomy.Implant:
		return implantMask
	case anatomy.Crown:
		return crownMask
	case anatomy.Pontic:
		return bridgeMask
	}
	return teethMask
}

// sample reads the scan's own voxels and the wanted masks onto a grid. What is out of view reads as air.
func (c *Cutter) sample(grid volume.Grid, target evidence.FDI, wanted int16) (grey []float64, masks []int16) {
	a := c.anatomy
	grey, masks = slices.Repeat([]float64{-1000}, grid.Len()), make([]int16, grid.Len())
	taps := tapsOf(grid, a.Scan.Grid)
	for i := range grey {
		p := grid.At(i)
		o, ok := a.Locate(p)
		if !ok || !a.InView(o) {
			continue
		}
		x, y, z := a.Scan.Index(p)
		sum := 0.0
		for _, tap := range taps {
			sum += a.Scan.Interpolate(x+tap.X, y+tap.Y, z+tap.Z)
		}
		grey[i], masks[i] = 1000*a.Grey.Calibrated(sum/float64(len(taps))), maskOf(a.Labels[o])&wanted
		if target != 0 && evidence.FDI(c.owners[o]) == target {
			masks[i] |= targetMask
		}
	}
	return grey, masks
}

// tapsOf spreads points over a voxel of a view, in the scan's indices, so that a fine scan's noise is averaged.
func tapsOf(view, scan volume.Grid) []r3.Vec {
	const reach, most = 2, 3 // one tap averages two voxels
	taps := []r3.Vec{{}}
	for _, step := range view.Steps {
		x, y, z := scan.Index(r3.Add(scan.Origin, step))
		step = r3.Vec{X: x, Y: y, Z: z}
		count := min(math.Ceil(r3.Norm(step)/reach), most)
		var spread []r3.Vec
		for i := 0.5; i < count; i++ {
			for _, tap := range taps {
				spread = append(spread, r3.Add(tap, r3.Scale(i/count-0.5, step)))
			}
		}
		taps = spread
	}
	return taps
}

func anatomical(grey []float64) []int16 {
	plane := make([]int16, len(grey))
	for i, value := range grey {
		plane[i] = int16(math.Round(unit * (min(max(value, darkest), brightest) - mean) / deviation))
	}
	return plane
}

// metal spreads what is denser than enamel over 0 to 1, in a window that it takes from the crop.
// A fixed window above the anatomical one would be blank on scanners that saturate early.
func metal(grey []float64, scale anatomy.Grey) []int16 {
	const aboveEnamel, leastWidth = 1.7, 1.5
	low := min(aboveEnamel*1000*scale.Hard(), brightest)
	dense := slices.DeleteFunc(slices.Clone(grey), func(value float64) bool { return value <= low })
	plane := make([]int16, len(grey))
	if len(dense) == 0 {
		return plane
	}
	slices.Sort(dense)
	// With no metal in the crop, a speck of enamel must not fill the window.
	high := max(dense[(len(dense)-1)*99/100], leastWidth*low)
	for i, value := range grey {
		plane[i] = int16(math.Round(unit * min(max(value-low, 0)/(high-low), 1)))
	}
	return plane
}
