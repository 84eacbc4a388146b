package bank

import (
	"fmt"
	"io"
	"strings"
)

// Origin says where a clause comes from.
type Origin string

// The origins. A prior or retrieved clause was written of another patient.
const (
	FromScan  Origin = "scan"
	FromPrior Origin = "prior"
	Retrieved Origin = "retrieved"
)

// Clause is one statement, with the IDs of the scan's findings that support it.
type Clause struct {
	Text     string   `json:"text"`
	Origin   Origin   `json:"origin"`
	Findings []string `json:"findings,omitempty"`
}

// Entry is a completed field. One without clauses is left to the dentist.
type Entry struct {
	Field   Field    `json:"field"`
	Clauses []Clause `json:"clauses"`
}

// Text returns the clauses, one to a line.
func (e Entry) Text() string {
	lines := make([]string, len(e.Clauses))
	for i, clause := range e.Clauses {
		lines[i] = clause.Text
	}
	return strings.Join(lines, "\n")
}

// Completion is a completed record. It names no case of the bank.
type Completion struct {
	Authority Authority `json:"authority"`
	Fields    []Entry   `json:"fields"`
	// Similarity is the cosine to the nearest scan, if one was retrieved.
	Similarity *float64 `json:"similarity,omitempty"`
	// Notes are what its reader must know.
	Notes []string `json:"notes"`
}

// Text returns each field under its name.
func (c Completion) Text() string {
	var parts []string
	for _, entry := range c.Fields {
		parts = append(parts, strings.TrimSpace(string(entry.Field)+":\n"+entry.Text())+"\n")
	}
	return strings.Join(parts, "\n")
}

// Record returns the fields' texts.
func (c Completion) Record() Record {
	record := Record{}
	for _, entry := range c.Fields {
		record[entry.Field] = entry.Text()
	}
	return record
}

// Print writes the record with each clause's origin, and then the notes.
func (c Completion) Print(w io.Writer) error {
	var lines []string
	for _, entry := range c.Fields {
		lines = append(lines, string(entry.Field))
		for _, clause := range entry.Clauses {
			lines = append(lines, fmt.Sprintf("  %-11s %s", "["+clause.Origin+"]", clause.Text))
		}
		if len(entry.Clauses) == 0 {
			lines = append(lines, "  (for the dentist)")
		}
	}
	lines = append(lines, "", fmt.Sprintf("Authority: %s.", c.Authority))
	if c.Similarity != nil {
		lines[len(lines)-1] += fmt.Sprintf(" Cosine to the retrieved scan: %.2f.", *c.Similarity)
	}
	_, err := fmt.Fprintln(w, strings.Join(append(lines, c.Notes...), "\n"))
	return err
}
