package report

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
	"dentinel/pipeline/report/internal/parse"
)

// Statement is one thing that a report says, before it is weighed against the rest.
type Statement struct {
	Item
	Polarity Polarity `json:"polarity"`
}

// Assemble weighs the statements of one report, whoever extracted them. A tooth is stated to be
// present by denying that it is missing.
func Assemble(statements []Statement, unparsed []string) Reading {
	r := newReading()
	r.Unparsed = append(r.Unparsed, unparsed...)
	for _, s := range statements {
		for _, item := range spelledOut(s) {
			r.add(s.Polarity, item)
		}
	}
	r.settleTeeth()
	r.settleConflicts()
	return r
}

var thirdMolars = map[evidence.FDI]evidence.Label{38: evidence.Tooth38CloseToCanal, 48: evidence.Tooth48CloseToCanal}

// spelledOut gives a statement the labels and places that an analysis would give it.
func spelledOut(s Statement) []Item {
	item := s.Item
	if tooth := item.Label.Tooth(); tooth != 0 {
		item.Label, item.Tooth = evidence.ToothCloseToCanal, tooth
	}
	if item.Tooth != 0 {
		item.Side, item.Among = "", nil
	}
	item.Side = cmp.Or(item.Label.Side(), item.Side)
	label, isThird := thirdMolars[item.Tooth]
	if item.Label != evidence.ToothCloseToCanal || !isThird {
		return []Item{item}
	}
	third := item
	third.Label, third.Tooth, third.Side = label, 0, label.Side()
	if s.Polarity == Positive {
		return []Item{item, third}
	}
	return []Item{third}
}

func (r *Reading) find(polarity Polarity, tooth evidence.FDI, labels ...evidence.Label) (Item, bool) {
	items := *r.items(polarity)
	if n := slices.IndexFunc(items, func(i Item) bool {
		return i.Tooth == tooth && slices.Contains(labels, i.Label)
	}); n >= 0 {
		return items[n], true
	}
	return Item{}, false
}

func (r *Reading) settleTeeth() {
	for _, tooth := range evidence.Positions() {
		r.Teeth[tooth] = r.position(tooth)
		if gap, ok := r.find(Positive, tooth, evidence.Missing); ok && r.Teeth[tooth].State == evidence.Present {
			r.Findings = slices.DeleteFunc(r.Findings, gap.samePlace)
			r.Removed = append(r.Removed, Removal{gap, "an impacted tooth or a remnant is present"})
		}
	}
	// The positions' states now say this.
	isState := func(i Item) bool { return i.Label == evidence.Missing && i.Tooth != 0 }
	r.Negatives = slices.DeleteFunc(r.Negatives, isState)
	r.NotAssessed = slices.DeleteFunc(r.NotAssessed, isState)
}

// position takes the first of these clues that the report gives.
func (r *Reading) position(tooth evidence.FDI) Position {
	type labels = []evidence.Label
	needTooth := lex.Filter(evidence.Labels(), func(l evidence.Label) bool { return l.Info().NeedsTooth })
	for _, clue := range []struct {
		polarity Polarity
		labels   labels
		state    evidence.State
	}{
		{Positive, labels{evidence.Impacted, evidence.RootRemnant}, evidence.Present},
		{Positive, labels{evidence.Missing, evidence.Implant, evidence.RootlessTooth}, evidence.Absent},
		{Negative, labels{evidence.Missing}, evidence.Present},
		{Positive, needTooth, evidence.Present},
		{Unknown, labels{evidence.Missing}, evidence.NotAssessed},
		// A crown of a bridge may have no tooth beneath it.
		{Positive, labels{evidence.ProsthesisRelated}, evidence.NotAssessed},
		{Positive, labels{evidence.Crown, evidence.LesionRelated, evidence.ToothCloseToCanal}, evidence.Present},
	} {
		if item, ok := r.find(clue.polarity, tooth, clue.labels...); ok {
			if clue.state == evidence.NotAssessed {
				return Position{clue.state, cmp.Or(item.Reason, notMentioned), item.Span}
			}
			return Position{State: clue.state, Span: item.Span}
		}
	}
	if item, ok := r.find(Positive, 0, evidence.MaxillaNotIncluded); ok && tooth.Upper() {
		return Position{evidence.NotAssessed, lex.OutOfView, item.Span}
	}
	return Position{State: evidence.NotAssessed, Reason: notMentioned}
}

func (r *Reading) settleConflicts() {
	found := slices.Clone(r.Findings)
	isFound := func(i Item) bool {
		return slices.ContainsFunc(found, func(f Item) bool { return f.Label == i.Label && i.covers(f) })
	}
	// "The implants" adds nothing once they are numbered.
	r.Findings = slices.DeleteFunc(r.Findings, func(i Item) bool {
		return i.Measurements == nil &&
			slices.ContainsFunc(found, func(f Item) bool { return f.Label == i.Label && i.covers(f) && !f.covers(i) })
	})
	r.NotAssessed = slices.DeleteFunc(r.NotAssessed, func(i Item) bool {
		return (i.Tooth != 0 || i.Reason == parse.Doubted) && isFound(i)
	})
	r.Negatives = slices.DeleteFunc(r.Negatives, func(i Item) bool {
		if !isFound(i) {
			return false
		}
		if i.Tooth != 0 || i.Label.Side() != "" {
			r.Findings = slices.DeleteFunc(r.Findings, i.samePlace)
			i.Reason = contradicted
			r.add(Unknown, i)
		}
		// A lesion denied in one jaw may be found in the other, and "no other caries" leaves the rest denied.
		return i.Tooth != 0 || i.Label.Kind() != evidence.ToothKind
	})
}
