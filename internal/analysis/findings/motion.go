package findings

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// A head that shifts during a scan is reconstructed twice, a little apart. Such an echo ripples the
// spectrum, and so stands as a peak in the cepstrum, at the distance of the shift.
const (
	blockSide             = 32  // samples
	blockStep             = 0.5 // the millimetres that a sample aims for
	leastShift, mostShift = 1.4, 5.0
	loudestEcho           = 0.2 // of a jaw that kept still
)

type block [blockSide * blockSide * blockSide]complex128

// echo returns the strength of the clearest double contour around some places, or false if too few are in view.
// Two equal images give up to 1, less with noise.
func (s *sheet) echo(places []r3.Vec) (strength float64, ok bool) {
	// Interpolation would add a ripple of its own, so each sample sums whole voxels.
	var bins [3]int
	for axis, mm := range s.Scan.Spacing() {
		bins[axis] = max(1, int(blockStep/mm+0.3))
	}
	power, samples, blocks := new(block), new(block), 0
	for _, center := range places {
		if !s.cutBlock(samples, center, bins) {
			continue
		}
		blocks++
		for o, value := range samples.transform() {
			power[o] += value * cmplx.Conj(value)
		}
	}
	if blocks < 2 {
		return 0, false
	}
	for o, value := range power {
		power[o] = complex(math.Log(real(value)+1)/float64(len(power)), 0)
	}
	cepstrum := power.transform()
	for o, value := range cepstrum {
		var shift r3.Vec
		var lags [3]float64
		samplesAway := 0.0
		for axis, i := range blockIndex(o) {
			lags[axis] = float64((i+blockSide/2)%blockSide - blockSide/2)
			shift = geom.Along(shift, s.Scan.Steps[axis], lags[axis]*float64(bins[axis]))
			samplesAway = math.Hypot(samplesAway, lags[axis])
		}
		// The scanner's own blur fills the first lags.
		if mm := r3.Norm(shift); samplesAway > 2.1 && mm > leastShift && mm < mostShift && real(value) > cepstrum.tail(lags) {
			strength = max(strength, real(value))
		}
	}
	return strength, true
}

// tail returns how much a cepstrum may hold at some lags without an echo. A plate of bone raises a ridge that runs out
// from the origin, and falls at least as 1/n does.
func (b *block) tail(lags [3]float64) (most float64) {
	n := max(math.Abs(lags[0]), math.Abs(lags[1]), math.Abs(lags[2]))
	for corner := range 8 {
		o := 0
		for axis, stride := range []int{1, blockSide, blockSide * blockSide} {
			inner := math.Floor(lags[axis] * (n - 1) / n)
			if corner>>axis&1 == 1 {
				inner = math.Ceil(lags[axis] * (n - 1) / n)
			}
			o += (int(inner) + blockSide) % blockSide * stride
		}
		most = max(most, real(b[o]))
	}
	return most * (n - 1) / n
}

// cutBlock fills a block from the scan, faded towards its faces. It fails where the block leaves the scan.
func (s *sheet) cutBlock(b *block, center r3.Vec, bins [3]int) bool {
	x, y, z := s.Scan.Index(center)
	var first [3]int
	for axis, at := range []float64{x, y, z} {
		side := blockSide * bins[axis]
		first[axis] = min(max(int(at)-side/2, 0), s.Scan.Size[axis]-side)
		if first[axis] < 0 || math.Abs(float64(first[axis]+side/2)-at) > float64(side)/3 {
			return false
		}
	}
	var fade [blockSide]float64
	for i := range fade {
		fade[i] = math.Sin(math.Pi * (float64(i) + 0.5) / blockSide)
		fade[i] *= fade[i]
	}
	// The two sides of an implant would otherwise ripple the spectrum as an echo does.
	brightest := 1.6 * (s.Grey.Dentine - s.Grey.Soft)
	for o := range b {
		at, sum := blockIndex(o), 0.0
		for k := range bins[2] {
			for j := range bins[1] {
				row := s.Scan.Offset(first[0]+at[0]*bins[0], first[1]+at[1]*bins[1]+j, first[2]+at[2]*bins[2]+k)
				for _, grey := range s.Scan.Voxels[row:][:bins[0]] {
					sum += min(float64(grey)-s.Grey.Soft, brightest)
				}
			}
		}
		b[o] = complex(sum*fade[at[0]]*fade[at[1]]*fade[at[2]], 0)
	}
	return true
}

func blockIndex(o int) [3]int {
	return [3]int{o % blockSide, o / blockSide % blockSide, o / blockSide / blockSide}
}

// transform replaces a block with its Fourier transform.
func (b *block) transform() *block {
	var line [blockSide]complex128
	for axis, stride := range []int{1, blockSide, blockSide * blockSide} {
		for start := range b {
			if blockIndex(start)[axis] > 0 {
				continue
			}
			for i := range line {
				line[i] = b[start+i*stride]
			}
			for i, value := range fourier.CoefficientsRadix2(line[:]) {
				b[start+i*stride] = value
			}
		}
	}
	return b
}
