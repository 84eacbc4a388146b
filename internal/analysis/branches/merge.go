package branches

import (
	"context"
	"math"
	"slices"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/model"
	"dentinel/pipeline/evidence"
)

// Opinion is what a branch says of a label, at a position if the label is a tooth's.
type Opinion struct {
	Label  evidence.Label
	Tooth  evidence.FDI
	Chance float64
	Holds  bool
}

// Opinions are those on one scan.
type Opinions []Opinion

// Ask runs the branches that decide any of the wanted labels.
func Ask(
	ctx context.Context, a *anatomy.Anatomy, bundle *model.Bundle, wanted []evidence.Label,
) (opinions Opinions, err error) {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(l evidence.Label) bool { return !bundle.Decides(l) })
	if len(wanted) == 0 {
		return nil, nil
	}
	cutter := NewCutter(a, bundle.Branches.Views)
	var tokens [][]float32
	if slices.ContainsFunc(wanted, func(l evidence.Label) bool { return bundle.TakesTokens(l.Kind()) }) {
		if tokens, err = cutter.Tokens(ctx, bundle); err != nil {
			return nil, err
		}
	}
	ask := func(kind evidence.Kind, number evidence.FDI, view func() []int16) {
		if err != nil || !slices.ContainsFunc(wanted, func(l evidence.Label) bool { return l.Kind() == kind }) {
			return
		}
		var chances []float64
		if err = ctx.Err(); err == nil {
			chances, err = bundle.RunBranch(kind, view(), tokens, max(Row(number), 0))
		}
		labels := bundle.BranchLabels(kind)
		for i, chance := range chances {
			if label := labels[i]; slices.Contains(wanted, label) {
				opinions = append(opinions, Opinion{label, number, chance, chance >= bundle.Branches.Thresholds[label]})
			}
		}
	}
	for _, number := range cutter.Positions {
		ask(evidence.ToothKind, number, func() []int16 { return cutter.Tooth(number) })
	}
	ask(evidence.GlobalKind, 0, cutter.Global)
	ask(evidence.RelationKind, 0, cutter.Relation)
	return opinions, err
}

// Merge lets each opinion decide its label in the detectors' record, unless that record bars it. A measured
// finding that the branch confirms stays, with its measurements. No position changes its state.
func (opinions Opinions) Merge(r evidence.Record) evidence.Record {
	r.Findings, r.Negatives = slices.Clone(r.Findings), slices.Clone(r.Negatives)
	for _, o := range opinions {
		same := func(f evidence.Finding) bool {
			return f.Label == o.Label && (o.Label.Kind() != evidence.ToothKind || f.Tooth == o.Tooth)
		}
		switch measured := slices.ContainsFunc(r.Findings, same); {
		case measured == o.Holds || o.Barred(r):
		case o.Holds:
			r.Findings = append(r.Findings, evidence.Finding{
				Label: o.Label, Tooth: o.Tooth, Side: o.Label.Side(), Source: evidence.Network,
				Confidence: min(math.Round(100*o.Chance)/100, 0.99), At: r.Teeth[o.position()].Center,
			})
			r.Negatives = slices.DeleteFunc(r.Negatives, func(n evidence.Negative) bool {
				return n.Label == o.Label && (n.Tooth == 0 || o.Tooth == 0 || n.Tooth == o.Tooth)
			})
		default:
			r.Findings = slices.DeleteFunc(r.Findings, same)
			if !slices.ContainsFunc(r.Findings, func(f evidence.Finding) bool { return f.Label == o.Label }) {
				// A manifest cannot deny such a label, so the report will say that it is not ruled out.
				r.Negatives = append(r.Negatives, evidence.Negative{Label: o.Label, Side: o.Label.Side()})
			}
		}
	}
	return r
}

func (o Opinion) position() evidence.FDI {
	return evidence.Finding{Label: o.Label, Tooth: o.Tooth}.Position()
}

// Barred reports whether the place was not assessed, or its state contradicts the label.
func (o Opinion) Barred(r evidence.Record) bool {
	if o.position() != 0 {
		allowed := []evidence.State{evidence.Present}
		switch o.Label {
		case evidence.Implant:
			allowed[0] = evidence.Absent
		case evidence.Crown, evidence.ProsthesisRelated, evidence.LesionRelated:
			allowed = append(allowed, evidence.Absent)
		}
		if !slices.Contains(allowed, r.Teeth[o.position()].State) {
			return true
		}
	}
	return slices.ContainsFunc(r.NotAssessed, func(u evidence.Unassessed) bool {
		elsewhere := o.Tooth != 0 && (u.Tooth != 0 && u.Tooth != o.Tooth || u.Side != "" && u.Side != o.Tooth.Side())
		return u.Label == o.Label && !elsewhere
	})
}
