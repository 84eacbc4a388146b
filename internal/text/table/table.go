// Package table prints figures as Markdown that also reads well on a terminal.
package table

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Table is rows of equal length. The first row and the first column are names.
type Table [][]any

// Of returns a table with one column.
func Of(names ...any) Table {
	t := make(Table, len(names))
	t.AddColumn(names...)
	return t
}

// AddColumn appends a cell to each row.
func (t Table) AddColumn(cells ...any) {
	for i := range t {
		t[i] = append(t[i], cells[i])
	}
}

func text(cell any) string {
	if number, ok := cell.(float64); ok {
		return fmt.Sprintf("%.3f", number)
	}
	return strings.ReplaceAll(fmt.Sprint(cell), "|", `\|`)
}

func (t Table) String() string {
	widths := make([]int, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(text(cell)), 3)
		}
	}
	var out strings.Builder
	for line, row := range t {
		rule := "| " + strings.Repeat("-", widths[0]) + " |"
		fmt.Fprintf(&out, "| %-*s |", widths[0], text(row[0]))
		for i := 1; i < len(row); i++ {
			fmt.Fprintf(&out, " %*s |", widths[i], text(row[i]))
			rule += " " + strings.Repeat("-", widths[i]-1) + ": |"
		}
		if out.WriteString("\n"); line == 0 {
			out.WriteString(rule + "\n")
		}
	}
	return out.String()
}
