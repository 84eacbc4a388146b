package report

import (
	"cmp"
	"slices"
	"strings"
)

// sorted returns items in order, once each.
func sorted[T cmp.Ordered](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func filter[S ~[]T, T any](items S, keep func(T) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
