package validate

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/internal/research/dataset/cases"
	"dentinel/internal/research/eval"
	"dentinel/internal/results/llm"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Written is a report's text, with what it states.
type Written struct {
	Text    string
	Reading report.Reading
}

func read(text string) Written { return Written{text, report.Parse(text)} }

// body leaves out the title, the limitations and the notice, which are much the same in every report.
func body(r report.Report) Written {
	var texts []string
	for _, section := range r.Sections {
		if section.Title != report.Limitations && section.Title != report.Notice {
			texts = append(texts, section.Text())
		}
	}
	return read(strings.Join(texts, "\n"))
}

// A reference is what people said of one case.
type reference struct {
	reports  []Written // by file name; the first is the fixed reference
	record   evidence.Record
	polarity func(evidence.Label, evidence.FDI) report.Polarity
	signed   bool
}

func readReference(c cases.Case) (reference, error) {
	signed, err := c.Signed()
	if err != nil {
		return reference{}, err
	} else if signed != nil {
		return signedReference(*signed), nil
	}
	readings, err := c.Readings()
	if err != nil {
		return reference{}, err
	}
	reports := make([]Written, len(readings))
	for i, path := range c.Reports() {
		if reports[i].Text, err = llm.ReadText(path); err != nil {
			return reference{}, err
		}
		reports[i].Reading = readings[i]
	}
	merged := report.Merge(readings...)
	return reference{reports: reports, record: merged.Record(), polarity: merged.Polarity}, nil
}

func signedReference(r evidence.Record) reference {
	polarity := func(label evidence.Label, tooth evidence.FDI) report.Polarity {
		is := func(l evidence.Label, t evidence.FDI) bool { return l == label && (t == tooth || tooth == 0) }
		switch {
		case slices.ContainsFunc(r.Findings, func(f evidence.Finding) bool { return is(f.Label, f.Tooth) }):
			return report.Positive
		case slices.ContainsFunc(r.Negatives, func(n evidence.Negative) bool { return is(n.Label, n.Tooth) }):
			return report.Negative
		case tooth != 0 && cmp.Or(r.Teeth[tooth].State, evidence.NotAssessed) == evidence.NotAssessed,
			slices.ContainsFunc(r.NotAssessed, func(u evidence.Unassessed) bool { return is(u.Label, u.Tooth) }):
			return report.Unknown
		}
		return report.Unmentioned
	}
	return reference{[]Written{body(report.RenderInFull(eval.OfPaper(r)))}, r, polarity, true}
}

// masked keeps the findings that lie within the evaluation mask. Silence about a tooth that was in view counts as a
// denial, but silence about the whole scan or the canal does not. Nor does a written report's silence about a label
// that the paper lacks, such as a bracket.
func (r reference) masked(record evidence.Record) evidence.Record {
	record.Findings = slices.DeleteFunc(slices.Clone(record.Findings), func(f evidence.Finding) bool {
		if f.Label.Kind() == evidence.ToothKind {
			polarity := r.polarity(f.Label, f.Tooth)
			return f.Tooth == 0 || polarity == report.Unknown ||
				polarity == report.Unmentioned && f.Label.Info().BeyondPaper && !r.signed
		}
		polarity := r.polarity(f.Label, 0)
		return polarity != report.Positive && polarity != report.Negative
	})
	// A written report has no places, so the states alone are compared.
	states := map[evidence.FDI]evidence.Tooth{}
	for position, tooth := range record.Teeth {
		states[position] = evidence.Tooth{State: tooth.State}
	}
	record.Teeth = states
	return record
}

// spans returns the words from which the fixed reference's items were taken, in their order.
func (r reference) spans() string {
	text, reading := r.reports[0].Text, r.reports[0].Reading
	var all []string
	for _, item := range slices.Concat(reading.Findings, reading.Negatives, reading.NotAssessed) {
		all = append(all, item.Span)
	}
	for _, position := range reading.Teeth {
		all = append(all, position.Span)
	}
	slices.SortFunc(all, func(a, b string) int {
		return cmp.Or(strings.Index(text, a)-strings.Index(text, b), len(b)-len(a))
	})
	var kept []string
	for _, span := range all {
		if span != "" && !slices.ContainsFunc(kept, func(longer string) bool { return strings.Contains(longer, span) }) {
			kept = append(kept, span)
		}
	}
	return strings.Join(kept, "\n")
}

// unprojected puts back the findings that the consistency projection removed.
func unprojected(r evidence.Record) evidence.Record {
	r.Findings = slices.Clone(r.Findings)
	for _, removal := range r.Removed {
		r.Findings = append(r.Findings, removal.Finding)
	}
	r.Removed = nil
	return r
}
