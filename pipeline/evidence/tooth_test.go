package evidence

import (
	"slices"
	"testing"
)

func TestWhatAToothNumberSays(t *testing.T) {
	type facts struct {
		quadrant, fromMidline int
		twin                  FDI
		name, kind            string
	}
	for tooth, want := range map[FDI]facts{
		11: {1, 1, 21, "central incisor", "incisor"},
		23: {2, 3, 13, "canine", "canine"},
		35: {3, 5, 45, "second premolar", "premolar"},
		48: {4, 8, 38, "third molar", "molar"},
		0:  {},
		19: {quadrant: 1, fromMidline: 9},
		55: {quadrant: 5, fromMidline: 5},
	} {
		if got := (facts{tooth.Quadrant(), tooth.FromMidline(), tooth.Twin(), tooth.Name(), tooth.Kind()}); got != want {
			t.Errorf("%d: got %v, want %v", tooth, got, want)
		}
	}
	for tooth := FDI(-20); tooth < 100; tooth++ {
		if want := slices.Contains([]FDI{35, 36, 37, 38, 45, 46, 47, 48}, tooth); tooth.OverCanal() != want {
			t.Errorf("%d: OverCanal is not %v", tooth, want)
		}
		if want := slices.Contains([]FDI{18, 28, 38, 48}, tooth); tooth.ThirdMolar() != want {
			t.Errorf("%d: ThirdMolar is not %v", tooth, want)
		}
	}
}
