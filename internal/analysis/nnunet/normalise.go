package nnunet

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"dentinel/internal/analysis/model"
)

// normalise returns a function that fills in the normalised values of one plane.
func normalise(v view, plan model.Segmenter, toHounsfield func(float64) float64) func(k int, out []float32) {
	var outside []bool
	if plan.Normalisation == model.MaskedZScore {
		outside = v.surroundings()
	}
	var plane []int16
	eachInside := func(k int, visit func(o int, grey uint16)) {
		plane = v.plane(k, plane)
		for o, grey := range plane {
			if outside == nil || !outside[k*len(plane)+o] {
				visit(o, uint16(grey))
			}
		}
	}
	values, counts := make([]float64, 1<<16), make([]float64, 1<<16)
	for grey := range values {
		values[grey] = toHounsfield(float64(int16(grey)))
	}
	for k := range v.Size[2] {
		eachInside(k, func(_ int, grey uint16) { counts[grey]++ })
	}
	scale, table := greyScale(plan, values, counts), make([]float32, len(values))
	for grey, value := range values {
		table[grey] = float32((min(max(value, scale.Low), scale.High) - scale.Mean) / max(scale.Deviation, 1e-8))
	}
	return func(k int, out []float32) {
		clear(out)
		eachInside(k, func(o int, grey uint16) { out[o] = table[grey] })
	}
}

// greyScale settles a normalisation's numbers, given how often the scan holds each value.
func greyScale(plan model.Segmenter, values, counts []float64) model.GreyScale {
	scale := model.GreyScale{Low: math.Inf(-1), High: math.Inf(1), Deviation: 1}
	switch plan.Normalisation {
	case model.CT:
		scale = plan.Grey
	case model.ZScore, model.MaskedZScore:
		scale.Mean, scale.Deviation = stat.PopMeanStdDev(values, counts)
	case model.ZeroToOne:
		var held []float64
		for grey, count := range counts {
			if count > 0 {
				held = append(held, values[grey])
			}
		}
		scale.Mean, scale.Deviation = slices.Min(held), slices.Max(held)-slices.Min(held)
	}
	return scale
}
