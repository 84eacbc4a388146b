package report

import (
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// denials states the negatives that belong in a section.
func denials(record evidence.Record, title string) []Sentence {
	var denied []evidence.Finding
	for _, n := range record.Negatives {
		f := evidence.Finding{Label: n.Label, Tooth: n.Tooth, Side: n.Side}
		if sectionOf(f) == title && !deniedByRival(record, n.Label) {
			denied = append(denied, f)
		}
	}

	var said []Sentence
	if rest, ok := without(denied, evidence.MaxillaPartiallyIncluded, evidence.MaxillaNotIncluded); ok {
		said, denied = plain("The maxilla is included in the scan."), rest
	}
	var everywhere []string
	for _, f := range mergeApart(denied) {
		switch topic := f.label.Info().Topic; {
		case f.denial() != "":
			said = append(said, Sentence{
				Text: capital(f.denial()) + lex.Pick(isPartlyOpen(record, f), whereAssessed, "") + ".", Teeth: f.teeth,
			})
		case f.place() != "" || isPartlyOpen(record, f):
			text := "No evidence of " + topic + f.place() + lex.Pick(isPartlyOpen(record, f), whereAssessed, "") + "."
			said = append(said, Sentence{Text: text, Teeth: f.teeth})
		default:
			everywhere = append(everywhere, topic)
		}
	}
	if everywhere != nil {
		said = append(said, plain("No evidence of "+list(everywhere, "or")+".")...)
	}
	return said
}

const whereAssessed = " where assessed"

// isPartlyOpen reports whether a denial that names no tooth would take in a tooth that was not assessed for its label.
func isPartlyOpen(record evidence.Record, denial claim) bool {
	return denial.teeth == nil && slices.ContainsFunc(record.NotAssessed, func(u evidence.Unassessed) bool {
		open := claimOf(evidence.Finding{Label: u.Label, Tooth: u.Tooth})
		return open.label == denial.label && open.teeth != nil && (denial.side == "" || denial.side == open.teeth[0].Side())
	})
}

// mergeApart merges the subjects that name a tooth, and separately those that do not. A negative
// with no tooth covers every tooth, so one with a tooth must not absorb it.
func mergeApart(subjects []evidence.Finding) []claim {
	claims := merge(lex.Filter(subjects, func(f evidence.Finding) bool { return f.Position().Valid() }))
	for _, side := range []evidence.Side{evidence.Right, evidence.Left, ""} {
		claims = append(claims, merge(lex.Filter(subjects, func(f evidence.Finding) bool {
			return !f.Position().Valid() && f.Laterality() == side
		}))...)
	}
	return claims
}

func deniedByRival(record evidence.Record, label evidence.Label) bool {
	return label.Rival() != "" && slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool {
		return f.Label == label.Rival()
	})
}

// without takes the labels out of subjects, if each is there with no place beyond its own.
func without(subjects []evidence.Finding, labels ...evidence.Label) ([]evidence.Finding, bool) {
	for _, label := range labels {
		rest := lex.Filter(subjects, func(f evidence.Finding) bool {
			return f.Label != label || f.Position() != label.Tooth() || f.Laterality() != label.Side()
		})
		if len(rest) == len(subjects) {
			return nil, false
		}
		subjects = rest
	}
	return subjects, true
}
