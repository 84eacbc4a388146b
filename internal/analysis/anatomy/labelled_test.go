package anatomy_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/findings"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

var labelledField = phantom.Field([3]int{128, 124, 104}, 0.7)

// drawn stands in for a scan, which takes far longer to make: only the labels decide what is tested here.
func drawn(labels []uint8) *volume.Volume {
	scan := &volume.Volume{Grid: labelledField, Voxels: make([]int16, len(labels))}
	for o, label := range labels {
		scan.Voxels[o] = int16(o * 7919 % 61)
		switch {
		case label == anatomy.LeftSinus || label == anatomy.RightSinus ||
			label == 0 && o/labelledField.Size[0]%labelledField.Size[1] < 6:
			scan.Voxels[o] -= 1000
		case label >= anatomy.Pontic && label <= anatomy.Implant:
			scan.Voxels[o] += 6000
		case label != 0 && label != anatomy.LeftCanal && label != anatomy.RightCanal:
			scan.Voxels[o] += 1400
		}
	}
	return scan
}

// readLabels finds the anatomy behind a segmenter that gives a phantom's true labels, each altered by change.
func readLabels(
	t *testing.T, truth []uint8, numbered bool, change func(offset int, label uint8) uint8,
) (*anatomy.Anatomy, error) {
	t.Helper()
	labels := slices.Clone(truth)
	for o, label := range labels {
		labels[o] = change(o, label)
	}
	return anatomy.FromLabels(t.Context(), modeltest.Open(t, ""), drawn(truth), labels, numbered)
}

func stated(r evidence.Record, labels []evidence.Label) (keys []string) {
	for _, f := range r.Findings {
		if slices.Contains(labels, f.Label) {
			keys = append(keys, fmt.Sprint(f.Label, " ", f.Tooth))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func TestTrueLabelsGiveTheTruth(t *testing.T) {
	asserts := []evidence.Label{
		evidence.MaxillaPartiallyIncluded, evidence.MaxillaNotIncluded, evidence.SinusesNotIncluded, evidence.Missing,
		evidence.Implant, evidence.Crown, evidence.ProsthesisRelated, evidence.ToothCloseToCanal,
	}
	met := map[evidence.Label]bool{}
	for _, seed := range []uint64{2, 3, 4} {
		p := phantom.New(seed)
		labels, want := p.Anatomy(labelledField).Labels, p.Truth(labelledField)
		scan := drawn(labels)
		found, err := anatomy.FromLabels(t.Context(), modeltest.Open(t, ""), scan, labels, true)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		got := evidence.Project(findings.Derive(found, findings.Policy{Asserts: asserts}))
		// A distance this near to the limit of 2 mm may fall on either side of it.
		for _, f := range slices.Concat(got.Findings, want.Findings) {
			if f.Measurements[evidence.DistanceMM] > 1.7 && f.Label == evidence.ToothCloseToCanal {
				got.Findings, want.Findings = append(got.Findings, f), append(want.Findings, f)
			}
		}
		if got, want := stated(got, asserts), stated(want, asserts); !slices.Equal(got, want) {
			t.Errorf("seed %d: found %q, want %q", seed, got, want)
		}
		open := 0
		for number, truth := range want.Teeth {
			switch tooth := got.Teeth[number]; {
			case tooth.State == evidence.NotAssessed:
				open++
			case tooth.State != truth.State:
				t.Errorf("seed %d: %d is %s, want %s", seed, number, tooth.State, truth.State)
			case tooth.Center != nil && math.Hypot(tooth.Center[0]-truth.Center[0], tooth.Center[1]-truth.Center[1]) > 3:
				t.Errorf("seed %d: %d is at %v, want %v", seed, number, *tooth.Center, *truth.Center)
			}
		}
		if open > 1 {
			t.Errorf("seed %d: %d positions are not assessed", seed, open)
		}
		for _, f := range want.Findings {
			met[f.Label] = true
		}
	}
	for _, label := range asserts[3:] {
		if !met[label] {
			t.Errorf("no phantom has %s; choose other seeds", label)
		}
	}
}

// chart writes the 32 positions in arch order: a tooth is T, a gap is a dot, and what is not assessed is a question
// mark.
func chart(a *anatomy.Anatomy) (row string) {
	for _, number := range evidence.Positions() {
		row += map[evidence.State]string{
			evidence.Present: "T", evidence.Absent: ".", evidence.NotAssessed: "?",
		}[a.Sites[number].State]
	}
	return row
}

func TestOtherLabelsOfASoundMouth(t *testing.T) {
	const whole, none = ".TTTTTTTTTTTTTT.", "................"
	truth := phantom.New(1, phantom.Sound).Anatomy(labelledField).Labels
	isTooth := func(label uint8) bool { return evidence.FDI(label).Valid() }
	relabel := func(to uint8, which func(offset int, label uint8) bool) func(int, uint8) uint8 {
		return func(o int, label uint8) uint8 {
			if which(o, label) {
				return to
			}
			return label
		}
	}
	above := func(o int, z float64) bool { return labelledField.At(o).Z > z }
	for name, c := range map[string]struct {
		change     func(offset int, label uint8) uint8
		numberless bool
		want       string
		err        error
	}{
		"toothless maxilla": {
			change: relabel(0, func(_ int, l uint8) bool { return evidence.FDI(l).Upper() }), want: none + whole,
		},
		"toothless mouth": {change: relabel(0, func(_ int, l uint8) bool { return isTooth(l) }), want: none + none},
		"a root with its neighbour's number": {
			change: relabel(37, func(o int, l uint8) bool { return l == 36 && !above(o, -16) }), want: whole + whole,
		},
		"pulp of one class": {
			change: relabel(anatomy.Unnumbered, func(o int, l uint8) bool {
				return isTooth(l) && o%5 == 0 && truth[o-1] == l && truth[o+1] == l
			}),
			want: whole + whole,
		},
		"no numbers": {
			change:     relabel(anatomy.Unnumbered, func(_ int, l uint8) bool { return isTooth(l) }),
			numberless: true, want: strings.Repeat("?", 32),
		},
		"mirrored": {err: anatomy.ErrMirrored, change: func(_ int, l uint8) uint8 {
			if isTooth(l) {
				return uint8(evidence.FDI(l).Twin())
			}
			return l
		}},
		"one side with no teeth to go by": {
			change: relabel(0, func(o int, l uint8) bool { return isTooth(l) || labelledField.At(o).X > 0 }),
			err:    anatomy.ErrUnreadable,
		},
		"nothing": {change: func(int, uint8) uint8 { return 0 }, err: anatomy.ErrNoJaws},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := readLabels(t, truth, !c.numberless, c.change)
			if !errors.Is(err, c.err) {
				t.Fatalf("error %v, want %v", err, c.err)
			}
			if err == nil && (chart(found) != c.want || len(found.Canals) != 2) {
				t.Errorf("got %s and %d canals, want %s and 2", chart(found), len(found.Canals), c.want)
			}
		})
	}
}

func TestOnlyAScaleUnlikeHounsfieldsIsMended(t *testing.T) {
	if got := (anatomy.Grey{Air: -980, Soft: 60}).Hounsfield(1500); got != 1500 {
		t.Errorf("1500 became %v", got)
	}
	if got := (anatomy.Grey{Air: 0, Soft: 500}).Hounsfield(1250); got != 1500 {
		t.Errorf("1250 over air at 0 and soft tissue at 500 became %v, want 1500", got)
	}
}
