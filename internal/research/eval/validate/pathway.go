package validate

import (
	"context"
	"fmt"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// verdicts counts what became of the sections that were sent to the rewriter.
type verdicts struct{ sent, accepted, failed int }

func (v *verdicts) add(rewriting report.Rewriting) {
	for _, attempt := range rewriting.Sections {
		switch v.sent++; attempt.Verdict {
		case report.Accepted:
			v.accepted++
		case report.Failed:
			v.failed++
		}
	}
}

func (v *verdicts) notes() []string {
	if v.sent == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Of %d sections sent to the rewriter, the guard passed %d, and %d got no whole reply. "+
		"The draft stands in for all that did not pass.",
		v.sent, v.accepted, v.failed)}
}

// pathway follows a report from the reference to the first model's output, as the paper's Table 2 does.
func (s Study) pathway(ctx context.Context, trials []trial, verdicts *verdicts) []system {
	systems := []system{
		{"Reference against itself", func(i int) answer { return answer{trials[i].record, trials[i].reports[0]} }},
		{"Its spans that the parser used", func(i int) answer { return answer{trials[i].record, read(trials[i].spans())} }},
	}
	stage := func(name string, record func(trial) *evidence.Record) {
		systems = append(systems, system{name + " → template", func(i int) answer { return rendered(record(trials[i])) }})
		if s.Rewrite == nil {
			return
		}
		systems = append(systems, system{name + " → template → rewriter", func(i int) answer {
			r := record(trials[i])
			if r == nil {
				return answer{}
			}
			rewriting := s.Rewrite(ctx, *r)
			verdicts.add(rewriting)
			return answer{unprojected(*r), body(rewriting.Report(*r))}
		}})
	}
	stage("Reference evidence", func(t trial) *evidence.Record { return &t.record })
	stage("Predicted evidence", func(t trial) *evidence.Record {
		if t.records[0] == nil {
			return nil
		}
		return new(unprojected(*t.records[0]))
	})
	stage("Projected evidence", func(t trial) *evidence.Record { return t.records[0] })
	return systems
}
