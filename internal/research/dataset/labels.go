package dataset

import (
	"slices"

	"dentinel/internal/analysis/branches"
	"dentinel/internal/analysis/model"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// A state is what is known of one label at one place. The training code knows these numbers.
type state int

const (
	unknown state = iota
	positive
	negative
	// The two non-mentions of Table 5 of the EviDent-CBCT paper: the report names the tooth for something else, or not at
	// all.
	observed
	silent
)

// A reference gives the state of a label: at a position, or at 0 for the scan as a whole.
type reference func(evidence.Label, evidence.FDI) state

// A table holds for each branch a row for each example, and in that a state for each label.
type table map[string][][]state

func (r reference) table(positions []evidence.FDI) table {
	t := table{}
	for kind, name := range model.BranchNames {
		places := []evidence.FDI{0}
		if kind == evidence.ToothKind {
			places = positions
		}
		t[name] = make([][]state, len(places))
		for i, place := range places {
			for _, label := range kind.Labels() {
				t[name][i] = append(t[name][i], r(label, place))
			}
		}
	}
	return t
}

// reported reads a case's reports. A label on which they disagree is unknown.
func reported(readings ...report.Reading) reference {
	reading := report.Merge(readings...)
	return func(label evidence.Label, tooth evidence.FDI) state {
		switch reading.Polarity(label, tooth) {
		case report.Positive:
			return positive
		case report.Negative:
			return negative
		case report.Unmentioned:
			if tooth != 0 && reading.Mentions(tooth) {
				return observed
			}
			return silent
		}
		return unknown
	}
}

func holds(r evidence.Record, label evidence.Label, tooth evidence.FDI) bool {
	return slices.ContainsFunc(r.Findings, func(f evidence.Finding) bool {
		return f.Label == label && (tooth == 0 || f.Tooth == tooth)
	})
}

// signed reads a record that a person signed. It began as a draft, so what neither the model nor
// the person stated is a non-mention, as in a report.
func signed(r evidence.Record) reference {
	return func(label evidence.Label, tooth evidence.FDI) state {
		denies := func(n evidence.Negative) bool {
			if tooth == 0 { // one tooth or side does not speak for the scan
				return n.Label == label && n.Tooth == label.Tooth() && n.Side == label.Side() ||
					n == evidence.Negative{Label: label}
			}
			return n.Label == label && (n.Tooth == tooth || n.Tooth == 0 && (n.Side == "" || n.Side == tooth.Side()))
		}
		switch {
		case holds(r, label, tooth):
			return positive
		case slices.ContainsFunc(r.Negatives, denies), label == evidence.Missing && r.Teeth[tooth].State == evidence.Present:
			return negative
		case tooth == 0:
			return silent
		case r.Teeth[tooth].State == evidence.NotAssessed,
			slices.ContainsFunc(r.NotAssessed, func(u evidence.Unassessed) bool { return u.Label == label && u.Tooth == tooth }):
			return unknown
		case slices.ContainsFunc(r.Findings, func(f evidence.Finding) bool { return f.Position() == tooth }):
			return observed
		}
		return silent
	}
}

// exhaustive reads a record that states all that holds wherever it looked: the detectors', or a phantom's truth.
// Of the detectors' record, unknown is exactly where the node would bar a branch.
func exhaustive(r evidence.Record, unseen func(evidence.Label, evidence.FDI) bool) reference {
	return func(label evidence.Label, tooth evidence.FDI) state {
		switch {
		case holds(r, label, tooth):
			return positive
		case unseen(label, tooth):
			return unknown
		}
		return negative
	}
}

func measured(r evidence.Record) reference {
	return exhaustive(r, func(label evidence.Label, tooth evidence.FDI) bool {
		return branches.Opinion{Label: label, Tooth: tooth}.Barred(r)
	})
}

func truthOf(r evidence.Record) reference {
	return exhaustive(r, func(_ evidence.Label, tooth evidence.FDI) bool {
		return r.Teeth[tooth].State == evidence.NotAssessed
	})
}

// Sides counts the reports' statements about a position that the masks show differently from its twin.
type Sides struct {
	Straight int `json:"straight"` // those that agree with the masks as they are
	Mirrored int `json:"mirrored"` // those that agree with the twin
}

func (s *Sides) add(said reference, masks evidence.Record) {
	// These labels can be read from any segmenter's masks, or from the metal in the scan.
	plain := []evidence.Label{evidence.Missing, evidence.Implant, evidence.Crown}
	needTooth := []evidence.Label{evidence.Restoration, evidence.EndodonticTreatment, evidence.Impacted, evidence.Caries}
	for _, tooth := range evidence.Positions() {
		twin := tooth.Twin()
		if masks.Teeth[tooth].State == evidence.NotAssessed || masks.Teeth[twin].State == evidence.NotAssessed {
			continue
		}
		for _, label := range plain {
			claim := said(label, tooth)
			if label == evidence.Missing && slices.ContainsFunc(needTooth, func(l evidence.Label) bool {
				return said(l, tooth) == positive
			}) {
				claim = negative
			}
			switch here := holds(masks, label, tooth); {
			case claim != positive && claim != negative, here == holds(masks, label, twin):
			case here == (claim == positive):
				s.Straight++
			default:
				s.Mirrored++
			}
		}
	}
}
