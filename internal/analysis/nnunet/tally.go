package nnunet

import (
	"math"
	"slices"
)

// A tally is the weighted mean of the logits that windows gave to each voxel of a plane. Only the
// differences between a voxel's logits matter, and those fit in half the room of a float.
type tally struct {
	classes int
	behind  []uint16 // for each voxel, how far each class lies behind the first, in ticks
	leaders []uint8
	weights []float32
}

// ticks in one logit. That is finer than the half-precision sums of nnU-Net itself.
const ticks = 512

func newTally(voxels, classes int) *tally {
	return &tally{classes, make([]uint16, voxels*classes), make([]uint8, voxels), make([]float32, voxels)}
}

func tallyBytes(voxels, classes int) int { return voxels * (2*classes + 5) }

func (t *tally) lags(voxel int) []uint16 { return t.behind[voxel*t.classes:][:t.classes] }

// add counts one window's logits for a voxel, and overwrites them.
func (t *tally) add(voxel int, logits []float32, weight float32) {
	t.weights[voxel] += weight
	lags, share, leader := t.lags(voxel), weight/t.weights[voxel], 0
	for class, logit := range logits {
		if logits[class] = share*ticks*logit - (1-share)*float32(lags[class]); logits[class] > logits[leader] {
			leader = class
		}
	}
	for class, mean := range logits {
		lags[class] = math.MaxUint16
		if lag := logits[leader] - mean + 0.5; lag < math.MaxUint16 {
			lags[class] = uint16(lag)
		}
	}
	t.leaders[voxel] = uint8(leader)
}

// A corner is a voxel's share in an interpolation.
type corner struct {
	*tally
	voxel int
	share float32
}

// winner returns the class whose interpolated logit is highest.
func winner(corners []corner) uint8 {
	leader := corners[0].leaders[corners[0].voxel]
	if !slices.ContainsFunc(corners, func(c corner) bool { return c.leaders[c.voxel] != leader }) {
		return leader
	}
	var room [256]float32
	lags := room[:corners[0].classes]
	for _, c := range corners {
		for class, lag := range c.lags(c.voxel) {
			lags[class] += c.share * float32(lag)
		}
	}
	return uint8(slices.Index(lags, slices.Min(lags)))
}
