package lex

import (
	"cmp"
	"slices"
	"strings"
)

// Sorted returns items in order, once each.
func Sorted[T cmp.Ordered](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }

// Pick chooses one of two strings.
func Pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// OneLine turns each run of white space into one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Filter returns a new slice of the items to keep, or nil if there are none.
func Filter[S ~[]T, T any](items S, keep func(T) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
