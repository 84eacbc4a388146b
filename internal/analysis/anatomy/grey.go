package anatomy

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	"dentinel/internal/volume"
)

// Grey holds a scan's own values of three materials. Scanners do not give Hounsfield units.
type Grey struct{ Air, Soft, Dentine float64 }

// Calibrated maps air to -1 and soft tissue to 0.
func (g Grey) Calibrated(value float64) float64 { return (value - g.Soft) / (g.Soft - g.Air) }

func (g Grey) raw(calibrated float64) float64 { return g.Soft + calibrated*(g.Soft-g.Air) }

// Hard is the calibrated level of dentine, against which the scan's other dense materials are judged.
func (g Grey) Hard() float64 { return g.Calibrated(g.Dentine) }

// Fine returns the calibrated grey value at the scan's own resolution.
func (a *Anatomy) Fine(p r3.Vec) float64 {
	return a.Grey.Calibrated(a.Scan.Interpolate(a.Scan.Index(p)))
}

// prepare resamples a scan onto an aligned grid, finds its field of view and calibrates it, by the voxels within
// sampled unless that is nil.
func prepare(ctx context.Context, scan *volume.Volume, grid volume.Grid, sampled *volume.Grid) (*Anatomy, error) {
	a := &Anatomy{Map: Map{Grid: grid}, Scan: scan, sampled: sampled}
	var err error
	if a.Image, err = a.inField().Resample(ctx, grid); err != nil {
		return nil, err
	}
	a.blankPadding()
	var sample []float32
	for o := 0; o < len(a.Image); o += 11 {
		counts := a.InView(o)
		if counts && sampled != nil {
			_, counts = sampled.Locate(a.At(o))
		}
		if counts {
			sample = append(sample, a.Image[o])
		}
	}
	var ok bool
	if a.Grey, ok = calibrate(sample); !ok {
		return nil, fmt.Errorf("%w: the images are blank", ErrNoJaws)
	}
	for o, value := range a.Image {
		a.Image[o] = float32(a.Grey.Calibrated(float64(value)))
	}
	return a, nil
}

// inField returns the scan, without what lies far outside the grid.
func (a *Anatomy) inField() *volume.Volume {
	if a.Grid == a.Scan.Cover(a.Steps[0].X) {
		return a.Scan
	}
	return a.Scan.Around(a.Grid)
}

// blankPadding finds the constant with which a scanner fills what lies outside its cone, at both
// ends of each row. Air that was clipped to that value goes with it, which loses nothing.
func (a *Anatomy) blankPadding() {
	ends := map[float32]int{}
	rows := slices.Collect(slices.Chunk(a.Image, a.Size[0]))
	for _, row := range rows {
		if i := slices.IndexFunc(row, func(v float32) bool { return !isNaN(v) }); i >= 0 && i+2 < len(row) {
			ends[round(row[i+1])]++
			ends[round(row[len(row)-1])]++
		}
	}
	padding, most := float32(0), 0
	for value, count := range ends {
		if count > most || count == most && value < padding {
			padding, most = value, count
		}
	}
	if most < len(rows)/4 {
		return
	}
	strip := func(row []float32, at, step int) {
		padded := 0
		for ; at >= 0 && at < len(row) && (isNaN(row[at]) || round(row[at]) == padding); at += step {
			row[at], padded = float32(math.NaN()), padded+1
		}
		if padded > 0 && at >= 0 && at < len(row) {
			row[at] = float32(math.NaN()) // partly padding
		}
	}
	for _, row := range rows {
		strip(row, 0, 1)
		strip(row, len(row)-1, -1)
	}
}

func round(x float32) float32 { return float32(math.Round(float64(x))) }

// calibrate reads the grey scale off a sample of voxels. Soft tissue is the histogram's main peak above air.
func calibrate(sample []float32) (Grey, bool) {
	if len(sample) < 100 {
		return Grey{}, false
	}
	slices.Sort(sample)
	low, high := list.Quantile(sample, 0.02), list.Quantile(sample, 0.98)
	if high <= low {
		return Grey{}, false
	}
	soft := softPeak(sample, low, high)
	first, _ := slices.BinarySearch(sample, float32(soft+0.5*(high-soft)))
	hard := list.Quantile(sample[min(first, len(sample)-1):], 0.8) - soft
	if hard <= 0 {
		return Grey{}, false
	}
	// A field may hold no air, or padding darker than air. Bone bounds the error.
	contrast := min(max(soft-low, hard/2.4), hard/0.5)
	return Grey{Air: soft - contrast, Soft: soft, Dentine: soft + hard}, true
}

func softPeak(sorted []float32, low, high float64) float64 {
	const bins = 64
	width := (high - low) / bins
	between := func(from, to float64) []float32 {
		first, _ := slices.BinarySearch(sorted, float32(from))
		last, _ := slices.BinarySearch(sorted, float32(to))
		return sorted[first:last]
	}
	counts := make([]int, bins)
	for i := range counts {
		counts[i] = len(between(low+(float64(i)-1.5)*width, low+(float64(i)+1.5)*width))
	}
	// A peak counts if a valley parts it from the darkest values. With none, there is no air.
	best, valley := -1, len(sorted)
	for i := bins / 8; i < bins; i++ {
		valley = min(valley, counts[i])
		if 4*counts[i] > 5*valley && (best < 0 || counts[i] > counts[best]) {
			best = i
		}
	}
	if best < 0 || counts[best] < len(sorted)/40 {
		best = slices.Index(counts, slices.Max(counts))
	}
	peak := low + float64(best)*width
	return list.Quantile(between(peak-2*width, peak+2*width), 0.5)
}
