package report

import (
	"fmt"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// A table is another way to write the sentences on a jaw's ridge. The guard and the parser read those sentences.
const (
	ridgeWords     = "Edentulous ridge"
	positionColumn = "Position"
	emptyCell      = "-"
)

// ridgeTable has a row for each gap, in the order of the arch.
func ridgeTable(a arch, gaps []evidence.Finding) []Sentence {
	gaps = slices.SortedStableFunc(slices.Values(gaps), func(f, g evidence.Finding) int {
		return slices.Index(a.positions, f.Tooth) - slices.Index(a.positions, g.Tooth)
	})
	columns := []string{positionColumn}
	for _, name := range statedNames(gaps...) {
		for _, f := range gaps {
			if column := capital(Quantity(f, name)); slices.Contains(statedNames(f), name) && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	rows := []Sentence{{Cells: columns}}
	for _, f := range gaps {
		cells := append([]string{fmt.Sprint(f.Tooth)}, slices.Repeat([]string{emptyCell}, len(columns)-1)...)
		for _, name := range statedNames(f) {
			cells[slices.Index(columns, capital(Quantity(f, name)))] = amount(name, f.Measurements[name])
		}
		rows = append(rows, Sentence{Cells: cells, Findings: claimOf(f).findings, Teeth: []evidence.FDI{f.Tooth}})
	}
	for i, row := range rows {
		for n, cell := range row.Cells {
			rows[i].Text += fmt.Sprintf("| %-*s ", len(columns[n]), cell)
		}
		rows[i].Text += "|"
	}
	return rows
}

// spellTables writes each row of a text's tables as its sentence, and returns the rows by those sentences. Any other
// line stays as it is, so a damaged table fails the guard.
func spellTables(text string) (string, map[string]string) {
	var spelled strings.Builder
	var heading []string
	rows := map[string]string{}
	for line := range strings.Lines(text) {
		switch cells := cellsOf(line); {
		case len(cells) > 1 && cells[0] == positionColumn:
			heading = cells
		case len(cells) > 1 && len(cells) == len(heading):
			var figures []string
			for i, cell := range cells[1:] {
				if cell != emptyCell {
					figures = append(figures, strings.ToLower(heading[i+1])+" "+cell)
				}
			}
			sentence := ridgeWords + " in position " + cells[0] + " (" + strings.Join(figures, ", ") + ")."
			rows[sentence] = strings.TrimSpace(line)
			spelled.WriteString(sentence + "\n")
		default:
			heading = nil
			spelled.WriteString(line)
		}
	}
	return spelled.String(), rows
}

// cellsOf returns nil unless a line is a row of a table.
func cellsOf(line string) (cells []string) {
	inner, opens := strings.CutPrefix(strings.TrimSpace(line), "|")
	if inner, closes := strings.CutSuffix(inner, "|"); opens && closes {
		for cell := range strings.SplitSeq(inner, "|") {
			cells = append(cells, strings.TrimSpace(cell))
		}
	}
	return cells
}
