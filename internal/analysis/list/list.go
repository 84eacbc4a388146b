// Package list holds the few functions on slices that the standard library lacks.
package list

import "slices"

// Filter returns a new slice of the items to keep.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// Quantile sorts the values, of which there must be some, and returns the one that a share q of them lies below.
func Quantile[T float32 | float64](values []T, q float64) float64 {
	slices.Sort(values)
	return float64(values[int(q*float64(len(values)-1))])
}
