package lex

import (
	"cmp"
	"slices"
	"strings"
)

// Sorted returns items in order, once each.
func Sorted[T cmp.Ordered](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }

func Pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func Filter[S ~[]T, T any](items S, keep func(T) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
