package validate

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// The paper's bootstrap.
const (
	resamples     = 100_000
	bootstrapSeed = 2027
)

// Interval is a difference in F1, with its percentile 95% interval.
type Interval struct {
	Difference float64 `json:"difference"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
}

// pairedBootstrap compares two systems' scores on the same cases. It draws patients, since one patient's scans are
// alike.
func pairedBootstrap(a, b []Agreement, patients []string) Interval {
	type sums struct {
		a, b  Agreement
		cases float64
	}
	var groups []sums
	places := map[string]int{}
	for i, patient := range patients {
		if _, known := places[patient]; !known {
			places[patient], groups = len(groups), append(groups, sums{})
		}
		g := &groups[places[patient]]
		g.a, g.b, g.cases = g.a.plus(a[i], 1), g.b.plus(b[i], 1), g.cases+1
	}
	difference := func(pick func(i int) int) float64 {
		var total sums
		for i := range groups {
			g := groups[pick(i)]
			total = sums{total.a.plus(g.a, 1), total.b.plus(g.b, 1), total.cases + g.cases}
		}
		return (total.a.F1() - total.b.F1()) / total.cases // F1 of the sums, scaled, is F1 of the means
	}
	random, differences := rand.New(rand.NewPCG(bootstrapSeed, 0)), make([]float64, resamples)
	for i := range differences {
		differences[i] = difference(func(int) int { return random.IntN(len(groups)) })
	}
	slices.Sort(differences)
	return Interval{
		difference(func(i int) int { return i }),
		stat.Quantile(0.025, stat.Empirical, differences, nil), stat.Quantile(0.975, stat.Empirical, differences, nil),
	}
}
