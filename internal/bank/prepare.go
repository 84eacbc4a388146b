package bank

import (
	"context"
	"errors"
	"math"
	"slices"

	"dentinel/internal/volume"
)

// clipped is the share of the voxels that is clipped at each end of the grey scale.
const clipped = 0.005

// prepare clips a scan at its percentiles, scales it to a range and resizes it. The result's axes are the patient's,
// so the order in which a scanner stores its voxels does not matter. A change here needs a new format.
func prepare(ctx context.Context, scan *volume.Volume, size [3]int, to [2]float32) ([]float32, error) {
	target, spacing := volume.Grid{Size: size}, scan.Spacing()
	// Averaging down to about as many voxels first keeps fine noise out of the result.
	cubic := scan.Cover(math.Cbrt(spacing[0] * spacing[1] * spacing[2] * float64(scan.Len()) / float64(target.Len())))
	values, err := scan.Resample(ctx, cubic)
	if err != nil {
		return nil, err
	}
	low, high := percentiles(values)
	upright := &volume.Volume{Grid: cubic, Voxels: make([]int16, len(values))}
	for i, value := range values {
		if upright.Voxels[i] = int16(low); value > low { // what lies beyond the scan is NaN, and becomes dark
			upright.Voxels[i] = int16(min(value, high))
		}
	}
	at := func(i, axis int) float64 { return (float64(i)+0.5)*float64(cubic.Size[axis])/float64(size[axis]) - 0.5 }
	grey := make([]float32, 0, target.Len())
	for k := range size[2] {
		for j := range size[1] {
			for i := range size[0] {
				share := (float32(upright.Interpolate(at(i, 0), at(j, 1), at(k, 2))) - low) / max(high-low, 1)
				grey = append(grey, to[0]+share*(to[1]-to[0]))
			}
		}
	}
	return grey, nil
}

// percentiles returns the whole grey values at which to clip.
func percentiles(values []float32) (low, high float32) {
	below := make([]int, 1<<16) // for each grey value, how many voxels are at most as bright
	for _, value := range values {
		if !math.IsNaN(float64(value)) {
			below[int(int16(value))-math.MinInt16]++
		}
	}
	for i := 1; i < len(below); i++ {
		below[i] += below[i-1]
	}
	at := func(share float64) float32 {
		i, _ := slices.BinarySearch(below, int(math.Ceil(share*float64(below[len(below)-1]))))
		return float32(i + math.MinInt16)
	}
	return at(clipped), at(1 - clipped)
}

// unit gives features the length 1.
func unit(features []float32) ([]float32, error) {
	length := 0.0
	for _, value := range features {
		length = math.Hypot(length, float64(value))
	}
	if !(length > 0) || math.IsInf(length, 0) {
		return nil, errors.New("the encoder's features are all zero or not finite; use another encoder")
	}
	for i := range features {
		features[i] /= float32(length)
	}
	return features, nil
}
