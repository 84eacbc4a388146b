package report

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

const (
	nothingToHighlight = "Nothing to highlight among the items assessed."
	notComplete        = "This is not a complete reading of the scan: see Limitations."
)

// impressionLabels lists the labels that the impression repeats, those that most often need action first.
func impressionLabels() []evidence.Label {
	labels := lex.Filter(evidence.Labels(), func(l evidence.Label) bool { return l.Info().Impression > 0 })
	slices.SortStableFunc(labels, func(a, b evidence.Label) int {
		return cmp.Compare(a.Info().Impression, b.Info().Impression)
	})
	return labels
}

func impression(record evidence.Record, form form) []Sentence {
	var said []Sentence
	for _, label := range impressionLabels() {
		if label == evidence.Missing {
			said = append(said, missing(record, func(p evidence.FDI) bool {
				return form == inFull || !p.ThirdMolar()
			}, upper, lower)...)
		}
		findings := lex.Filter(record.Findings, func(f evidence.Finding) bool {
			return spokenLabel(f.Label) == label && !isGap(f) && (form == inFull || !isSoundNearCanal(record, f))
		})
		for i, f := range findings {
			findings[i].Measurements = nil
			findings[i].Details = map[string]string{evidence.Direction: f.Details[evidence.Direction]}
		}
		said = append(said, sentences(merge(findings))...)
	}
	if len(said) == 0 && len(record.Notes) == 0 {
		said = plain(nothingToHighlight)
	}
	if slices.Contains(record.Caveats, evidence.PossiblyIncomplete) {
		said = append(said, plain("The scan may be incomplete.")...)
	}
	if !record.HasRead(evidence.WholeVolume) {
		said = append(said, plain(notComplete)...)
	}
	return said
}

// isSoundNearCanal reports whether a finding is the nearness to the canal of a tooth that nobody has cause to remove.
func isSoundNearCanal(record evidence.Record, f evidence.Finding) bool {
	causes := []evidence.Label{
		evidence.Impacted, evidence.Caries, evidence.RootRemnant, evidence.RootFracture, evidence.LesionRelated,
	}
	return spokenLabel(f.Label) == evidence.ToothCloseToCanal &&
		!slices.ContainsFunc(record.Findings, func(other evidence.Finding) bool {
			return slices.Contains(causes, other.Label) && !other.Tooth.Upper() &&
				(other.Tooth == f.Position() || other.Tooth == 0 || f.Position() == 0)
		})
}
