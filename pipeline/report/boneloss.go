package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dentinel/pipeline/evidence"
)

// boneLoss states the measured bone loss of several teeth in two sentences, in place of one for each tooth.
// It also returns the findings that it did not state.
func boneLoss(findings []evidence.Finding) (said []Sentence, rest []evidence.Finding) {
	byResolution := map[float64][]evidence.Finding{}
	for _, f := range findings {
		resolution := f.Measurements[evidence.ResolutionMM]
		sameTooth := func(other evidence.Finding) bool { return other.Tooth == f.Tooth }
		if hasOnlyBoneLoss(f) && !slices.ContainsFunc(byResolution[resolution], sameTooth) {
			byResolution[resolution] = append(byResolution[resolution], f)
		} else {
			rest = append(rest, f)
		}
	}
	for _, resolution := range slices.Sorted(maps.Keys(byResolution)) {
		if group := byResolution[resolution]; len(group) > 1 {
			said = append(said, listBoneLoss(group)...)
		} else {
			rest = append(rest, group...)
		}
	}
	return said, rest
}

// hasOnlyBoneLoss reports whether a finding is bone loss at a numbered tooth, with its one figure.
func hasOnlyBoneLoss(f evidence.Finding) bool {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(f.Measurements)), func(name string) bool {
		return name == evidence.ResolutionMM
	})
	return f.Label == evidence.BoneLoss && f.Tooth.Valid() && slices.Equal(names, []string{evidence.BoneLossMM})
}

func listBoneLoss(group []evidence.Finding) []Sentence {
	slices.SortFunc(group, func(a, b evidence.Finding) int { return cmp.Compare(a.Tooth, b.Tooth) })
	all := claim{label: evidence.BoneLoss, findings: ids(group)}
	if resolution, ok := group[0].Measurements[evidence.ResolutionMM]; ok {
		all.measured = "measured at a resolution of " + voxelSize(resolution)
	}
	var figures []string
	for _, f := range group {
		all.teeth = append(all.teeth, f.Tooth)
		loss := amount(evidence.BoneLossMM, f.Measurements[evidence.BoneLossMM])
		figures = append(figures, fmt.Sprint(loss, " at ", f.Tooth))
	}
	text := "The " + evidence.Measurement(evidence.BoneLossMM).Words + " is " + list(figures, "and") + "."
	return []Sentence{all.sentence(), {Text: text, Findings: ids(group), Teeth: all.teeth}}
}
