package validate

import (
	"context"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Agreement is a precision and a recall. An empty denominator gives 0.
type Agreement struct {
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}

// F1 is their harmonic mean.
func (a Agreement) F1() float64 {
	if a.Precision+a.Recall == 0 {
		return 0
	}
	return 2 * a.Precision * a.Recall / (a.Precision + a.Recall)
}

func (a Agreement) plus(b Agreement, weight float64) Agreement {
	return Agreement{a.Precision + weight*b.Precision, a.Recall + weight*b.Recall}
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// A Judge decides how much of one report follows from another.
type Judge interface {
	// Entailed returns the share of the hypothesis's propositions that the premise supports, or 0 if it has none.
	Entailed(ctx context.Context, premise, hypothesis Written) (float64, error)
	// String says who judged, and how well that went.
	String() string
}

func agree(ctx context.Context, judge Judge, candidate, reference Written) (a Agreement, err error) {
	if a.Precision, err = judge.Entailed(ctx, reference, candidate); err == nil {
		a.Recall, err = judge.Entailed(ctx, candidate, reference)
	}
	return a, err
}

// Parser judges by the findings and denials that the report parser reads.
type Parser struct{}

func (Parser) String() string { return "the report parser" }

// Entailed implements Judge.
func (Parser) Entailed(_ context.Context, premise, hypothesis Written) (float64, error) {
	given, claimed, entailed := propositions(premise.Reading), propositions(hypothesis.Reading), 0
	for _, p := range claimed {
		if slices.ContainsFunc(given, p.followsFrom) {
			entailed++
		}
	}
	return share(entailed, len(claimed)), nil
}

type proposition struct {
	denied bool
	label  evidence.Label
	tooth  evidence.FDI
	side   evidence.Side
}

func propositions(r report.Reading) (all []proposition) {
	for i, item := range slices.Concat(r.Findings, r.Negatives) {
		place := evidence.Finding{Label: item.Label, Tooth: item.Tooth, Side: item.Side}
		p := proposition{i >= len(r.Findings), item.Label, place.Position(), place.Laterality()}
		// Each tooth that a report lists as present is a denial of "missing". These are so many that they would dominate
		// the score.
		presence := p.denied && p.label == evidence.Missing
		if !presence && !p.label.Info().BeyondPaper && !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	return all
}

// followsFrom holds for a finding at a narrower place, and for a denial at a wider one.
func (p proposition) followsFrom(premise proposition) bool {
	narrow, wide := premise, p
	if p.denied {
		narrow, wide = p, premise
	}
	return p.denied == premise.denied && p.label == premise.label &&
		(wide.tooth == 0 || wide.tooth == narrow.tooth) && (wide.side == "" || wide.side == narrow.side)
}
