package phantom

import (
	"maps"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

var devices = map[evidence.Label]tissue{
	evidence.Post: post, evidence.Appliance: steel, evidence.RootlessTooth: templateTooth,
}

func TestEachDeviceIsDrawnWhereTheTruthHasIt(t *testing.T) {
	seeds := map[evidence.Label]uint64{evidence.Post: 8, evidence.RootlessTooth: 11, evidence.Appliance: 61}
	for label, seed := range seeds {
		p := New(seed)
		truth := p.Truth(bothJaws)
		for _, f := range truth.Findings {
			if f.Label != label {
				continue
			}
			c := p.paint(volume.Aligned([3]int{1, 1, 1}, vec(f.At[0], f.At[1], f.At[2]), detail))
			if c.tissues[0] != devices[label] {
				t.Errorf("seed %d: the %s of %d lies in tissue %d", seed, label, f.Tooth, c.tissues[0])
			}
			if absent := truth.Teeth[f.Tooth].State == evidence.Absent; absent != (label == evidence.RootlessTooth) {
				t.Errorf("seed %d: %d is %s with its %s", seed, f.Tooth, truth.Teeth[f.Tooth].State, label)
			}
		}
		if !has(truth, label) {
			t.Errorf("seed %d has no %s", seed, label)
		}
	}
}

func TestTheFirstSeedsHaveNoDevices(t *testing.T) {
	for seed := uint64(1); seed <= 4; seed++ {
		truth := New(seed).Truth(bothJaws)
		for label := range devices {
			if has(truth, label) {
				t.Errorf("seed %d has a %s", seed, label)
			}
		}
	}
}

func TestDetailsFollowAThirdMolarsPose(t *testing.T) {
	for lean, want := range map[float64]string{
		-0.6: evidence.Distoangular, 0: evidence.Vertical, 0.6: evidence.Mesioangular, 1.4: evidence.Horizontal,
	} {
		j := New(1, Sound).lower
		for _, s := range []*site{j.sites[0], j.sites[15]} {
			if s.lean(lean, 0); s.direction(j) != want {
				t.Errorf("%d, leaning by %g, is %s", s.number, lean, s.direction(j))
			}
		}
	}
	for buccal, side := range map[float64]string{
		-1: evidence.CanalLingual, 0: evidence.CanalBelow, 1: evidence.CanalBuccal,
	} {
		p := New(1, Sound)
		s, canal := p.lower.sites[15], p.canals[1].molars
		// The tooth is set upright, with its apex in the canal or its side against it.
		normal := p.lower.arch.normal(s.along)
		s.pose.axes = [3]r3.Vec{p.lower.arch.tangent(s.along), normal, {Z: -1}}
		s.pose.origin = r3.Add(canal, r3.Add(r3.Scale(-4*buccal, normal), r3.Vec{Z: s.form.length - 6*buccal*buccal}))
		want := map[string]string{
			evidence.Direction: evidence.Vertical, evidence.CanalSide: side, evidence.CanalWall: evidence.WallAbsent,
		}
		if got := (&truth{Phantom: p}).details(p.lower, s); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
