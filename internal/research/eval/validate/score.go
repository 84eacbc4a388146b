package validate

import (
	"context"
	"slices"

	"dentinel/internal/research/eval"
	"dentinel/internal/text/overlap"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// An answer is what a system says of one case: its record before projection, and its report.
type answer struct {
	record evidence.Record
	Written
}

func rendered(r *evidence.Record) answer {
	if r == nil {
		return answer{}
	}
	return answer{unprojected(*r), body(report.RenderInFull(eval.OfPaper(*r)))}
}

// A system answers for each trial, given by its place.
type system struct {
	name   string
	answer func(i int) answer
}

func (s Study) score(ctx context.Context, trials []trial, result *Result) (err error) {
	var systems []system
	for m, model := range s.Models {
		systems = append(systems, system{model.Name, func(i int) answer { return rendered(trials[i].records[m]) }})
	}
	if result.Systems, err = s.rows(ctx, trials, append(systems, controls(trials)...)); err != nil {
		return err
	}
	var verdicts verdicts
	if result.Pathway, err = s.rows(ctx, trials, s.pathway(ctx, trials, &verdicts)); err != nil {
		return err
	}
	var patients []string
	for _, t := range trials {
		result.Cases, patients = append(result.Cases, t.name), append(patients, t.patient)
	}
	result.Patients, result.Judge = len(slices.Compact(slices.Sorted(slices.Values(patients)))), s.Judge.String()
	for m := range s.Models {
		for _, other := range result.Systems[m+1:] {
			if result.Patients > 1 {
				result.Differences = append(result.Differences, compare(result.Systems[m], other, patients))
			}
		}
	}
	result.Notes = slices.Concat(s.warnings(trials, result.Patients), verdicts.notes())
	return nil
}

// controls are the baselines that answer without looking at the scan.
func controls(trials []trial) []system {
	var truths []evidence.Record
	var texts []string
	for _, t := range trials {
		truths, texts = append(truths, t.masked(t.record)), append(texts, t.reports[0].Text)
	}
	best := eval.Constant(truths)
	constant, medoids := rendered(&best), overlap.NewMedoids(texts)
	return []system{
		{"constant record", func(int) answer { return constant }},
		{"constant report", func(i int) answer {
			typical := medoids.Find(func(j int) bool { return trials[j].patient == trials[i].patient })
			if typical < 0 {
				return answer{}
			}
			written := trials[typical].reports[0]
			return answer{written.Reading.Record(), written}
		}},
	}
}

func (s Study) rows(ctx context.Context, trials []trial, systems []system) (rows []Row, _ error) {
	for _, system := range systems {
		row, err := s.row(ctx, trials, system)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (s Study) row(ctx context.Context, trials []trial, system system) (Row, error) {
	row, weight := Row{Name: system.name}, 1/float64(len(trials))
	var tally eval.Tally
	var corpus overlap.Counts
	for i, t := range trials {
		a := system.answer(i)
		got, truth := t.masked(a.record), t.masked(t.record)
		tally.Add(got, truth)
		row.Set.add(setAgreement(got, truth), weight)
		var mean Agreement
		for j, written := range t.reports {
			agreement, err := agree(ctx, s.Judge, a.Written, written)
			if err != nil {
				return row, err
			}
			if mean = mean.plus(agreement, 1/float64(len(t.reports))); j == 0 {
				row.Logical.add(agreement, weight)
			}
		}
		row.AllReferences.add(mean, weight)
		candidate, reference := overlap.Read(a.Text), overlap.Read(t.reports[0].Text)
		corpus.Add(candidate, reference)
		row.METEOR += weight * overlap.METEOR(candidate, reference)
	}
	row.BLEU4, row.Classes, row.Positions = corpus.BLEU(overlap.Orders), map[evidence.Label]Counts{}, Counts(tally.Teeth)
	for label, counts := range tally.Labels {
		row.Classes[label] = Counts(counts)
	}
	row.Aggregate = overlap.Aggregate(row.Logical.F1, row.BLEU4, row.METEOR)
	return row, context.Cause(ctx)
}

// setAgreement is the paper's Eq. 7.
func setAgreement(got, truth evidence.Record) Agreement {
	return Counts(eval.SetCounts(got, truth)).agreement()
}

func compare(a, b Row, patients []string) Difference {
	return Difference{
		a.Name, b.Name,
		pairedBootstrap(a.Set.ByCase, b.Set.ByCase, patients),
		pairedBootstrap(a.Logical.ByCase, b.Logical.ByCase, patients),
		pairedBootstrap(a.AllReferences.ByCase, b.AllReferences.ByCase, patients),
	}
}
