package bank

import (
	"context"
	"errors"
	"fmt"
	"io"

	"dentinel/internal/text/overlap"
	"dentinel/internal/text/table"
)

// Score is how well an authority completes a bank's own cases. All but Diversity and Factor are means over the cases.
type Score struct {
	Authority Authority               `json:"authority"`
	BLEU      [overlap.Orders]float64 `json:"bleu"`
	ROUGEL    float64                 `json:"rouge_l"`
	ToothF1   float64                 `json:"tooth_f1"`
	CodeF1    float64                 `json:"code_f1"`
	// Proxy is the mean of the seven figures above.
	Proxy float64 `json:"proxy"`
	// Diversity is the share of distinct Diagnosis texts, and Factor is what the challenge multiplies by for it.
	Diversity float64 `json:"diversity"`
	Factor    float64 `json:"factor"`
	// StrayTeeth counts the teeth that a completion names and the dentist's record does not.
	StrayTeeth float64 `json:"stray_teeth"`
	// Borrowed counts a completion's clauses that come from other patients.
	Borrowed float64 `json:"borrowed_clauses"`
}

// Comparison sets the authorities side by side.
type Comparison struct {
	Cases int `json:"cases"`
	// Admitted counts the retrieved diagnoses that the entity guard of Bounded let through.
	Admitted int     `json:"admitted"`
	Scores   []Score `json:"scores"`
}

// ErrOnePatient says that no case is left to learn from.
var ErrOnePatient = errors.New(
	"a comparison takes the cases of at least 2 patients; build the bank from scans with distinct patient IDs")

// Compare completes each case from a bank without that case's patient: prior, mean and deviation are all found again.
func (b *Bank) Compare(ctx context.Context) (Comparison, error) {
	if len(b.Cases) == 0 {
		return Comparison{}, ErrOnePatient
	}
	result := Comparison{Cases: len(b.Cases), Scores: make([]Score, len(Authorities()))}
	priors, diagnoses := newPriors(b.Cases), map[Authority]set[string]{None: {}, Full: {}, Bounded: {}, Evidence: {}}
	var others []Case
	for _, c := range b.Cases {
		samePatient := func(i int) bool {
			return b.Cases[i].Patient.ID == c.Patient.ID && b.Cases[i].Patient.Issuer == c.Patient.Issuer
		}
		others = others[:0]
		for i, other := range b.Cases {
			if !samePatient(i) {
				others = append(others, other)
			}
		}
		if len(others) == 0 {
			return Comparison{}, ErrOnePatient
		} else if ctx.Err() != nil {
			return Comparison{}, context.Cause(ctx)
		}
		prior := priors.find(samePatient)
		neighbour, _ := nearest(others, c.Embedding)
		if admits(prior, neighbour.Record) {
			result.Admitted++
		}
		for i, authority := range Authorities() {
			completion := complete(authority, c.Evidence, prior, neighbour.Record)
			result.Scores[i].add(completion, c.Record, 1/float64(len(b.Cases)))
			diagnoses[authority][completion.Record()[Diagnosis]] = true
		}
	}
	for i, authority := range Authorities() {
		s := &result.Scores[i]
		s.Authority, s.Diversity = authority, float64(len(diagnoses[authority]))/float64(len(b.Cases))
		s.Proxy = (s.BLEU[0] + s.BLEU[1] + s.BLEU[2] + s.BLEU[3] + s.ROUGEL + s.ToothF1 + s.CodeF1) / 7
		s.Factor = 0.5 + 0.5*s.Diversity
	}
	return result, nil
}

func (s *Score) add(completion Completion, truth Record, weight float64) {
	got := completion.Record()
	made, wanted := overlap.Read(got.joined()), overlap.Read(truth.joined())
	counts := overlap.Count(made, wanted)
	for n := range s.BLEU {
		s.BLEU[n] += weight * counts.BLEU(n+1)
	}
	s.ROUGEL += weight * overlap.ROUGEL(made, wanted)
	named, own := entitiesOf(got.joined()).teeth, entitiesOf(truth.joined()).teeth
	s.ToothF1 += weight * named.f1(own)
	s.StrayTeeth += weight * float64(len(named)-named.shared(own))
	s.CodeF1 += weight * entitiesOf(got[Diagnosis]).codes.f1(entitiesOf(truth[Diagnosis]).codes)
	for _, entry := range completion.Fields {
		for _, clause := range entry.Clauses {
			if clause.Origin != FromScan {
				s.Borrowed += weight
			}
		}
	}
}

// f1 is 1 for two empty sets.
func (s set[T]) f1(other set[T]) float64 {
	if len(s)+len(other) == 0 {
		return 1
	}
	return 2 * float64(s.shared(other)) / float64(len(s)+len(other))
}

// Print writes the comparison as a Markdown table, with a column for each authority.
func (c Comparison) Print(w io.Writer) error {
	t := table.Of("", "BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "ROUGE-L", "Tooth F1", "Code F1", "Proxy",
		"Diversity d", "Factor φ", "Proxy × φ", "Stray teeth a case", "Borrowed clauses a case")
	for _, s := range c.Scores {
		t.AddColumn(s.Authority, s.BLEU[0], s.BLEU[1], s.BLEU[2], s.BLEU[3], s.ROUGEL, s.ToothF1, s.CodeF1, s.Proxy,
			s.Diversity, s.Factor, s.Proxy*s.Factor, s.StrayTeeth, s.Borrowed)
	}
	_, err := fmt.Fprintf(w,
		"%s\n%d cases, each patient left out in turn. The entity guard of bounded admitted %d retrieved diagnoses.\n",
		t, c.Cases, c.Admitted)
	return err
}
