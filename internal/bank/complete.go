package bank

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// Authority says how far other patients' records may shape this one.
type Authority string

// The authorities. The first three are the ECCR paper's, and do not look at the scan's findings.
const (
	None     Authority = "none"     // the prior, whatever the scan
	Full     Authority = "full"     // the whole record of the nearest scan
	Bounded  Authority = "bounded"  // the prior, and the nearest Diagnosis if it names no other tooth or code
	Evidence Authority = "evidence" // the scan's findings, and the clauses that they support
)

// Authorities returns all four.
func Authorities() []Authority { return []Authority{None, Full, Bounded, Evidence} }

// ParseAuthority reads an authority's name. "" is Evidence.
func ParseAuthority(name string) (Authority, error) {
	authority := cmp.Or(Authority(strings.ToLower(strings.TrimSpace(name))), Evidence)
	if !slices.Contains(Authorities(), authority) {
		return "", fmt.Errorf("unknown authority %q; use evidence, bounded, full or none", name)
	}
	return authority, nil
}

// Query is a scan whose record is to be completed.
type Query struct {
	Record    evidence.Record
	Embedding *Embedding // nil if the scan has none
	Authority Authority  // "" is Evidence
}

// ErrNoRetrieval marks an authority that needs a bank, or an embedding, which is not there.
var ErrNoRetrieval = errors.New("the record cannot be completed under this authority")

// Complete writes a scan's record. A nil bank gives what the scan itself shows, under Evidence.
func (b *Bank) Complete(query Query) (Completion, error) {
	authority, err := ParseAuthority(string(query.Authority))
	if err != nil {
		return Completion{}, err
	}
	var prior Record
	if b != nil {
		prior = b.Prior
	}
	whyNot := b.whyNoRetrieval(query.Embedding)
	switch {
	case authority == None && b != nil:
		return complete(None, query.Record, prior, nil), nil
	case whyNot == "":
		nearest, similarity := nearest(b.Cases, query.Embedding.Values)
		c := complete(authority, query.Record, prior, nearest.Record)
		c.Similarity = &similarity
		return c, nil
	case authority != Evidence:
		return Completion{}, fmt.Errorf("%w: %s", ErrNoRetrieval, whyNot)
	}
	c := complete(Evidence, query.Record, prior, nil)
	c.Notes = append(c.Notes, "No record was retrieved: "+whyNot+".")
	return c, nil
}

// whyNoRetrieval says why nothing can be retrieved for an embedding, or returns "".
func (b *Bank) whyNoRetrieval(e *Embedding) string {
	switch {
	case b == nil:
		return "no bank is set"
	case len(b.Cases) == 0:
		return "the bank is empty; build it again"
	case e == nil:
		return "the scan was analysed without the bank's encoder; analyse it again"
	case e.Encoder != b.Encoder || len(e.Values) != len(b.Cases[0].Embedding):
		return "the scan was analysed with another encoder than the bank's; analyse it again"
	}
	return ""
}

func complete(authority Authority, record evidence.Record, prior, retrieved Record) Completion {
	c := Completion{Authority: authority, Notes: []string{
		"This text describes other patients, and was not checked against this scan: its teeth, " +
			"diagnoses and treatments may all be wrong.",
	}}
	if authority == Evidence {
		c.Notes = []string{
			"A draft for a dentist to check. A scan cannot show the complaint, the history or the treatment given.",
		}
	}
	for _, field := range Fields() {
		usual, similar := borrow(prior[field], FromPrior), borrow(retrieved[field], Retrieved)
		var chosen []Clause
		switch {
		case authority == Evidence:
			chosen = grounded(field, record, append(similar, usual...))
		case authority == Full:
			chosen = similar
		case authority == Bounded && field == Diagnosis && admits(prior, retrieved):
			chosen = appendNew(usual, similar...)
		default:
			chosen = usual
		}
		c.Fields = append(c.Fields, Entry{field, append([]Clause{}, chosen...)})
	}
	return c
}

// admits is the ECCR paper's entity guard: a retrieved diagnosis may name no tooth or code that the prior lacks.
func admits(prior, retrieved Record) bool {
	return entitiesOf(retrieved[Diagnosis]).within(entitiesOf(prior[Diagnosis]))
}

func borrow(text string, origin Origin) (all []Clause) {
	for _, clause := range clauses(text) {
		all = append(all, Clause{Text: clause, Origin: origin})
	}
	return all
}

// appendNew leaves out a clause that is there already, but for its number in a list and its closing mark.
func appendNew(all []Clause, more ...Clause) []Clause {
	for _, clause := range more {
		if !slices.ContainsFunc(all, func(c Clause) bool { return wording(c.Text) == wording(clause.Text) }) {
			all = append(all, clause)
		}
	}
	return all
}

func wording(clause string) string {
	return strings.ToLower(strings.TrimRight(unnumbered(clause), ".;；。"))
}
