// Package eval scores evidence records and label maps against their truth.
package eval

import (
	"math"
	"slices"

	"dentinel/pipeline/evidence"
)

// A claim is a finding's structured key: its label, and its tooth if the label is one of a tooth.
type claim struct {
	label evidence.Label
	tooth evidence.FDI
}

func claims(r evidence.Record) map[claim]evidence.Finding {
	set := map[claim]evidence.Finding{}
	for _, f := range r.Findings {
		c := claim{label: f.Label}
		if f.Label.Kind() == evidence.ToothKind {
			c.tooth = f.Tooth
		}
		set[c] = f
	}
	return set
}

// Counts are a detector's right and wrong claims, and the true ones that it did not make.
type Counts struct{ Right, False, Missed int }

// Precision is NaN without a claim.
func (c Counts) Precision() float64 { return float64(c.Right) / float64(c.Right+c.False) }

// Recall is NaN without a true finding.
func (c Counts) Recall() float64 { return float64(c.Right) / float64(c.Right+c.Missed) }

// OfPaper keeps what a record says of the paper's 31 labels, so that scores stay comparable with the paper's.
func OfPaper(r evidence.Record) evidence.Record {
	beyond := func(label evidence.Label) bool { return label.Info().BeyondPaper }
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f evidence.Finding) bool { return beyond(f.Label) })
	r.Negatives = slices.DeleteFunc(slices.Clone(r.Negatives), func(n evidence.Negative) bool { return beyond(n.Label) })
	return r
}

// SetCounts compares the findings of two records, over the paper's labels.
func SetCounts(got, truth evidence.Record) Counts {
	made, wanted, right := claims(OfPaper(got)), claims(OfPaper(truth)), 0
	for c := range made {
		if _, ok := wanted[c]; ok {
			right++
		}
	}
	return Counts{Right: right, False: len(made) - right, Missed: len(wanted) - right}
}

// Mean gathers values.
type Mean struct {
	Sum float64
	N   int
}

// Add counts a value, unless it is NaN.
func (m *Mean) Add(value float64) {
	if !math.IsNaN(value) {
		m.Sum, m.N = m.Sum+value, m.N+1
	}
}

// Value is NaN without a value.
func (m Mean) Value() float64 { return m.Sum / float64(m.N) }

// Tally compares records with their truth. What was not assessed counts as missed.
type Tally struct {
	Labels map[evidence.Label]Counts
	// Errors holds the absolute error of each measurement that both records give at a tooth.
	Errors map[string]Mean
	// Teeth counts the positions in view: right, in the wrong state or on another tooth, and not assessed.
	Teeth             Counts
	precision, recall Mean
}

// Add scores one case.
func (t *Tally) Add(got, truth evidence.Record) {
	if t.Labels == nil {
		t.Labels, t.Errors = map[evidence.Label]Counts{}, map[string]Mean{}
	}
	made, wanted := claims(got), claims(truth)
	for c := range made {
		counts := t.Labels[c.label]
		if _, ok := wanted[c]; ok {
			counts.Right++
		} else {
			counts.False++
		}
		t.Labels[c.label] = counts
	}
	for c := range wanted {
		if _, ok := made[c]; !ok {
			counts := t.Labels[c.label]
			counts.Missed++
			t.Labels[c.label] = counts
		}
	}
	set := SetCounts(got, truth)
	t.precision.Add(float64(set.Right) / float64(max(set.Right+set.False, 1)))
	t.recall.Add(float64(set.Right) / float64(max(set.Right+set.Missed, 1)))
	t.addMeasurements(got, truth)
	t.addTeeth(got, truth)
}

func (t *Tally) addMeasurements(got, truth evidence.Record) {
	for _, f := range got.Findings {
		i := slices.IndexFunc(truth.Findings, func(g evidence.Finding) bool {
			return g.Label == f.Label && g.Tooth == f.Tooth
		})
		if i < 0 || f.Tooth == 0 {
			continue
		}
		for name, value := range f.Measurements {
			if want, ok := truth.Findings[i].Measurements[name]; ok {
				mean := t.Errors[name]
				mean.Add(math.Abs(value - want))
				t.Errors[name] = mean
			}
		}
	}
}

func (t *Tally) addTeeth(got, truth evidence.Record) {
	for number, want := range truth.Teeth {
		switch said := got.Teeth[number]; {
		case want.State == evidence.NotAssessed:
		case said.State != evidence.Present && said.State != evidence.Absent:
			t.Teeth.Missed++
		case said.State != want.State || said.Center != nil && nearestInArch(truth, number.Upper(), *said.Center) != number:
			t.Teeth.False++
		default:
			t.Teeth.Right++
		}
	}
}

func nearestInArch(r evidence.Record, upper bool, p evidence.Point) (nearest evidence.FDI) {
	least := math.Inf(1)
	for number, tooth := range r.Teeth {
		if c := tooth.Center; c != nil && number.Upper() == upper {
			// Height says less, since the field may cut a tooth short.
			if d := math.Hypot(math.Hypot(c[0]-p[0], c[1]-p[1]), (c[2]-p[2])/3); d < least {
				nearest, least = number, d
			}
		}
	}
	return nearest
}

// SetF1 is the paper's merged set-F1: the harmonic mean of the cases' mean precision and mean recall.
// Only the paper's labels count.
func (t *Tally) SetF1() float64 {
	p, r := t.precision.Value(), t.recall.Value()
	return 2 * p * r / math.Max(p+r, 1e-12)
}

// Constant returns the one record that scores best on all these truths: the control that looks at no image.
func Constant(truths []evidence.Record) evidence.Record {
	frequency, example := map[claim]int{}, map[claim]evidence.Finding{}
	for _, truth := range truths {
		for c := range claims(OfPaper(truth)) {
			frequency[c]++
			example[c] = evidence.Finding{Label: c.label, Tooth: c.tooth}
		}
	}
	var best evidence.Record
	bestScore := -1.0
	for least := 1; least <= len(truths); least++ {
		var record evidence.Record
		var tally Tally
		for c, n := range frequency {
			if n >= least {
				record.Findings = append(record.Findings, example[c])
			}
		}
		for _, truth := range truths {
			tally.Add(record, truth)
		}
		if tally.SetF1() > bestScore {
			best, bestScore = record, tally.SetF1()
		}
	}
	return best
}

// Dice returns the overlap of one label in two maps on one grid, or NaN if the truth lacks it.
func Dice(got, truth []uint8) (dice [256]float64) {
	var both, made, wanted [256]int
	for o, label := range truth {
		made[got[o]]++
		if wanted[label]++; got[o] == label {
			both[label]++
		}
	}
	for label := range dice {
		if dice[label] = math.NaN(); wanted[label] > 0 {
			dice[label] = 2 * float64(both[label]) / float64(made[label]+wanted[label])
		}
	}
	return dice
}
