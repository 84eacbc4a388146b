// Package validate measures models on a site's own cases, with the metrics of the EviDent-CBCT paper.
package validate

import (
	"context"
	"errors"
	"fmt"

	"dentinel/internal/research/dataset/cases"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// ErrRefused marks a scan that a model refused. It counts as an empty report.
var ErrRefused = errors.New("refused")

// ErrNoCases says that nothing is left to measure on.
var ErrNoCases = errors.New("no case can be used")

// Model is one bundle.
type Model struct {
	Name    string
	Analyse func(context.Context, *volume.Scan) (evidence.Record, error)
}

// Study says what to measure, and how.
type Study struct {
	// Models are one, or a candidate and the one that it would replace.
	Models []Model
	Judge  Judge
	// Rewrite, unless nil, adds the rewriter's rows to the pathway.
	Rewrite func(context.Context, evidence.Record) report.Rewriting
	// Done is called for each case, with any problem that it had.
	Done func(name string, problem error)
}

// A trial is one case, with what each model made of it. A refusal is nil.
type trial struct {
	reference
	name, patient string
	records       []*evidence.Record
}

// Run analyses each case with each model, and scores the results. A case whose scan or reports cannot be read is left
// out.
func (s Study) Run(ctx context.Context, all []cases.Case) (*Result, error) {
	result := &Result{Problems: []Problem{}}
	var trials []trial
	for _, c := range all {
		t, scan, problem := load(ctx, c)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if problem != nil {
			problem = fmt.Errorf("left out: %w", problem)
		} else if problem = s.analyse(ctx, &t, scan); problem != nil && !errors.Is(problem, ErrRefused) {
			return nil, fmt.Errorf("case %s: %w", c.Name, problem)
		} else {
			trials = append(trials, t)
		}
		if s.Done(c.Name, problem); problem != nil {
			result.Problems = append(result.Problems, Problem{c.Name, problem.Error()})
		}
	}
	if len(trials) == 0 {
		return nil, fmt.Errorf("%w; give a folder that holds a folder for each case, with its scan and its reports",
			ErrNoCases)
	}
	return result, s.score(ctx, trials, result)
}

func load(ctx context.Context, c cases.Case) (t trial, scan *volume.Scan, err error) {
	if t.reference, err = readReference(c); err != nil {
		return t, nil, err
	}
	if len(t.record.Findings)+len(t.record.Negatives) == 0 && !t.signed {
		return t, nil, errors.New("nothing in its reports was understood; see 'dentinel report parse'")
	}
	if scan, err = c.Scan(ctx); err != nil {
		return t, nil, err
	}
	t.name = c.Name
	t.patient, err = c.Patient(scan.Header)
	return t, scan, err
}

func (s Study) analyse(ctx context.Context, t *trial, scan *volume.Scan) (refusals error) {
	t.records = make([]*evidence.Record, len(s.Models))
	for i, m := range s.Models {
		switch record, err := m.Analyse(ctx, scan); {
		case err == nil:
			t.records[i] = &record
		case !errors.Is(err, ErrRefused):
			return err
		case refusals == nil:
			refusals = fmt.Errorf("%s: %w", m.Name, err)
		default:
			refusals = fmt.Errorf("%w; %s: %w", refusals, m.Name, err)
		}
	}
	return refusals
}
