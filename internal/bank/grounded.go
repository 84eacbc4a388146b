package bank

import (
	"fmt"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// grounded completes a field under the authority Evidence.
func grounded(field Field, record evidence.Record, borrowed []Clause) []Clause {
	stated := set[claim]{}
	switch field {
	case OralCheck:
		return oralCheck(record)
	case Diagnosis:
		own := diagnoses(record, stated)
		return append(own, supportedClauses(field, record, borrowed, stated)...)
	case Plan, Advice:
		return supportedClauses(field, record, borrowed, stated)
	}
	return nil
}

// oralCheck takes the report's sentences that state a finding in the jaws.
func oralCheck(record evidence.Record) (all []Clause) {
	for _, section := range report.RenderInFull(record).Sections {
		for _, sentence := range section.Sentences {
			if len(sentence.Findings) > 0 &&
				slices.Contains([]string{report.Maxilla, report.Mandible, report.General}, section.Title) {
				all = append(all, Clause{sentence.Text, FromScan, sentence.Findings})
			}
		}
	}
	// A reader of the copied field must not take it for a clinical examination, or take what it omits for healthy.
	return append(all, Clause{Text: "From the CBCT alone: its report says what was not assessed.", Origin: FromScan})
}

// diagnoses states each condition that the record holds, and notes it in stated.
func diagnoses(record evidence.Record, stated set[claim]) (all []Clause) {
	for _, t := range conditions {
		places := []evidence.FDI{0}
		if t.ofTooth() {
			places = slices.Sorted(slices.Values(evidence.Positions()))
		}
		for _, tooth := range places {
			ids := t.grounds(record, tooth)
			if t.name == "" || len(ids) == 0 {
				continue
			}
			text := t.name
			if tooth != 0 {
				text = fmt.Sprintf("*%d %s", tooth, text)
			}
			if t.code != "" {
				text += " (" + t.code + ")"
			}
			all = append(all, Clause{text + ".", FromScan, ids})
			stated[claim{t, tooth}], stated[claim{term: t}] = true, true
		}
	}
	return all
}

// supportedClauses returns the borrowed clauses that the record supports and that say something new.
func supportedClauses(field Field, record evidence.Record, borrowed []Clause, stated set[claim]) (kept []Clause) {
	for _, clause := range borrowed {
		clause.Text = unnumbered(clause.Text)
		s, understood := parseClause(clause.Text)
		if !understood || !s.supportedIn(field, record) {
			continue
		}
		news := s.advises
		for _, c := range s.claims() {
			news, stated[c] = news || !stated[c], true
			clause.Findings = append(clause.Findings, c.grounds(record)...)
		}
		if slices.Sort(clause.Findings); news {
			clause.Findings = slices.Compact(clause.Findings)
			kept = appendNew(kept, clause)
		}
	}
	return kept
}

func (c claim) grounds(record evidence.Record) (ids []string) {
	if c.tooth != 0 || !c.term.ofTooth() {
		return c.term.grounds(record, c.tooth)
	}
	for _, tooth := range evidence.Positions() {
		ids = append(ids, c.term.grounds(record, tooth)...)
	}
	return ids
}
