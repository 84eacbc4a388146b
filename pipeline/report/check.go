package report

import "strings"

// Mismatch is the error of a text that does not say just what a record does.
type Mismatch struct {
	Problems []string
}

func (m *Mismatch) Error() string { return strings.Join(m.Problems, "; ") }
