package report

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

type arch struct {
	jaw, teeth string
	positions  []evidence.FDI
}

var (
	upper = arch{"maxilla", "upper teeth", evidence.Positions()[:16]}
	lower = arch{"mandible", "lower teeth", evidence.Positions()[16:]}
)

// isGap reports whether a finding is a missing tooth, which the sentences on the dentition state.
func isGap(f evidence.Finding) bool { return f.Label == evidence.Missing && f.Tooth.Valid() }

func gapsAt(record evidence.Record, positions ...evidence.FDI) []evidence.Finding {
	return lex.Filter(record.Findings, func(f evidence.Finding) bool {
		return isGap(f) && slices.Contains(positions, f.Tooth)
	})
}

// dentition says which teeth of an arch are present and missing, and what was measured at the gaps.
func dentition(record evidence.Record, a arch, form form) []Sentence {
	var said []Sentence
	present := lex.Filter(a.positions, func(p evidence.FDI) bool {
		return record.Teeth[p].State == evidence.Present && len(gapsAt(record, p)) == 0
	})
	switch len(present) {
	case 0:
	case len(a.positions):
		said = []Sentence{{Text: "All 16 " + a.teeth + " are present.", Teeth: lex.Sorted(present)}}
	default:
		said = []Sentence{
			{
				Text:  capital(namedTeeth(present)) + lex.Pick(len(present) > 1, " are", " is") + " present.",
				Teeth: lex.Sorted(present),
			},
		}
	}
	said = append(said, missing(record, evidence.FDI.Valid, a)...)

	const mostSentences = 3
	measured := lex.Filter(gapsAt(record, a.positions...), func(f evidence.Finding) bool { return particulars(f) != "" })
	gaps := merge(measured)
	if form == brief && len(gaps) > mostSentences {
		return append(said, ridgeTable(a, measured)...)
	}
	for _, gap := range gaps {
		said = append(said, Sentence{
			Text: ridgeWords + gap.place() + " (" + gap.measured + ").", Findings: gap.findings, Teeth: gap.teeth,
		})
	}
	return said
}

// missing names each toothless arch, and those missing teeth of the others that count.
func missing(record evidence.Record, counts func(evidence.FDI) bool, arches ...arch) []Sentence {
	var said []Sentence
	var teeth []evidence.FDI
	for _, a := range arches {
		absent := func(p evidence.FDI) bool { return record.Teeth[p].State == evidence.Absent }
		if len(lex.Filter(a.positions, absent)) == len(a.positions) {
			said = append(said, Sentence{
				Text: "The " + a.jaw + " is edentulous.", Findings: ids(gapsAt(record, a.positions...)),
				Teeth: lex.Sorted(a.positions),
			})
			continue
		}
		teeth = append(teeth, lex.Filter(a.positions, func(p evidence.FDI) bool {
			return counts(p) && (absent(p) || len(gapsAt(record, p)) > 0)
		})...)
	}
	if teeth != nil {
		said = append(said, claim{label: evidence.Missing, teeth: teeth, findings: ids(gapsAt(record, teeth...))}.sentence())
	}
	return said
}

func ids(findings []evidence.Finding) []string {
	var list []string
	byTooth := func(a, b evidence.Finding) int { return cmp.Compare(a.Tooth, b.Tooth) }
	for _, f := range slices.SortedStableFunc(slices.Values(findings), byTooth) {
		list = append(list, claimOf(f).findings...)
	}
	return list
}
