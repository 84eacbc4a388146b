package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// Segmenter describes the network that labels voxels. Triples begin with the axis that runs fastest in memory.
type Segmenter struct {
	Kind          string `json:"kind"`
	Preprocessing int    `json:"preprocessing"`
	File          string `json:"file"`
	Encoder       string `json:"encoder,omitempty"` // a file that gives the features of the same windows
	// where each axis points: LPS is to the left, the back and the head
	Orientation   string     `json:"orientation"`
	Spacing       [3]float64 `json:"spacing_mm"`
	Normalisation string     `json:"normalisation"`
	Window        [3]int     `json:"window"` // the most voxels to take at once

	// Of kind Cells.
	Stride int            `json:"stride"` // each side of a window is a multiple of this
	Labels map[string]int `json:"labels"`

	// Of kind NNUNet.
	Grey                     GreyScale `json:"grey"` // for the normalisation CT
	Interpolation            string    `json:"interpolation"`
	NearestAcrossThickSlices bool      `json:"nearest_across_thick_slices"`
	Classes                  []int     `json:"classes"` // the label of each, in package anatomy's scheme
}

// GreyScale normalises a value: clip it to the range, subtract the mean, and divide by the deviation.
type GreyScale struct {
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
}

// The kinds of segmenter.
const (
	// Cells answers for cells of 2×2×2 voxels: a label for each voxel, and for the cell its tooth's centre and position.
	Cells = "cells"
	// NNUNet gives logits for each voxel of a window of one size, after nnU-Net's preprocessing.
	NNUNet = "nnunet"
)

// The normalisations and interpolations of kind NNUNet.
const (
	CT           = "ct"
	ZScore       = "z_score"
	MaskedZScore = "masked_z_score"
	ZeroToOne    = "zero_to_one"
	Unchanged    = "none"

	Linear = "linear"
	Cubic  = "cubic"
)

// EncoderFile is "" if the segmenter gives no features. One of kind Cells is its own encoder.
func (s Segmenter) EncoderFile() string {
	if s.Encoder == "" && s.Kind == Cells {
		return s.File
	}
	return s.Encoder
}

// NumbersTeeth reports whether the segmenter tells all 32 teeth apart.
func (s Segmenter) NumbersTeeth() bool {
	return s.Kind == Cells || !slices.ContainsFunc(evidence.Positions(), func(n evidence.FDI) bool {
		return !slices.Contains(s.Classes, int(n))
	})
}

func (s Segmenter) check() error {
	switch s.Kind {
	case Cells:
		return s.checkCells()
	case NNUNet:
		return s.checkNNUNet()
	}
	return fmt.Errorf("segmenter kind %q is unknown; this dentinel reads %s and %s", s.Kind, Cells, NNUNet)
}

func (s Segmenter) checkCells() error {
	switch {
	case s.Orientation != "LPS" || s.Normalisation != "air_and_soft_tissue":
		return fmt.Errorf("a segmenter of kind %s takes orientation LPS and normalisation air_and_soft_tissue", s.Kind)
	case slices.Min(s.Spacing[:]) < 0.2 || slices.Max(s.Spacing[:]) > 2 ||
		slices.Min(s.Spacing[:]) != slices.Max(s.Spacing[:]):
		return errors.New("spacing_mm must be three equal numbers from 0.2 to 2")
	case s.Stride < 2 || s.Stride%2 != 0 || slices.ContainsFunc(s.Window[:], func(n int) bool {
		return n < 64 || n > 256 || n%s.Stride != 0
	}):
		return errors.New("stride must be even, and each side of window a multiple of it from 64 to 256")
	case len(s.Labels) == 0:
		return errors.New("labels must name the network's parts")
	}
	return nil
}

func (s Segmenter) checkNNUNet() error {
	normalisations := []string{CT, ZScore, MaskedZScore, ZeroToOne, Unchanged}
	const mandible, maxilla, lastStructure, unnumbered = 1, 2, 10, 50
	unknown := func(label int) bool {
		return label < 0 || label > lastStructure && label != unnumbered && !evidence.FDI(label).Valid()
	}
	switch {
	case volume.Axes(s.Orientation).Check() != nil:
		return errors.New("orientation must hold one each of L or R, A or P, and S or I")
	case slices.Min(s.Spacing[:]) < 0.1 || slices.Max(s.Spacing[:]) > 5:
		return errors.New("spacing_mm must be three numbers from 0.1 to 5")
	case slices.Min(s.Window[:]) < 4 || slices.Max(s.Window[:]) > 640:
		return errors.New("each side of window must be from 4 to 640")
	case !slices.Contains(normalisations, s.Normalisation):
		return fmt.Errorf("normalisation must be one of %s", strings.Join(normalisations, ", "))
	case s.Normalisation == CT && (s.Grey.Low >= s.Grey.High || s.Grey.Deviation <= 0):
		return errors.New("normalisation ct takes grey, with low under high and a deviation above 0")
	case s.Interpolation != Linear && s.Interpolation != Cubic:
		return errors.New("interpolation must be linear or cubic")
	case len(s.Classes) > 255 || slices.ContainsFunc(s.Classes, unknown):
		return errors.New("classes must be at most 255 labels, each 0 to 10, an FDI number or 50")
	case !slices.Contains(s.Classes, mandible) || !slices.Contains(s.Classes, maxilla) || s.Classes[0] != 0:
		return errors.New("classes must begin with the background, 0, and hold both jaws, 1 and 2")
	}
	return nil
}
