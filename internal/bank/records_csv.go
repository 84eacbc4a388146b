package bank

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxTitleLines is how many lines may stand above the header.
const maxTitleLines = 20

func newCSVReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func csvVisits(text string) ([]visit, error) {
	lines := strings.SplitAfterN(text, "\n", maxTitleLines+2)
	for above, line := range lines[:min(len(lines), maxTitleLines+1)] {
		for _, separator := range ",;\t|" {
			row, _ := newCSVReader(line, separator).Read()
			if header := headings(row); slices.Contains(header, caseColumn) {
				// Blank lines in place of the titles keep the lines' numbers.
				return readRows(newCSVReader(strings.Repeat("\n", above+1)+strings.Join(lines[above+1:], ""), separator), header)
			}
		}
	}
	return nil, fmt.Errorf("no header in its first %d lines has a column %s; add one that names each record's scan",
		maxTitleLines, caseColumn)
}

func headings(row []string) []Field {
	header := make([]Field, len(row))
	for i, cell := range row {
		header[i] = column(cell)
	}
	return header
}

func readRows(reader *csv.Reader, header []Field) (visits []visit, err error) {
	if err := checkColumns(header); err != nil {
		return nil, err
	}
	filled := func(cell string) bool { return tidy(cell) != "" }
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return visits, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w; fix that cell's quotes, or save the file from a spreadsheet", err)
		}
		v := visit{cells: Record{}}
		v.line, _ = reader.FieldPos(0)
		if slices.ContainsFunc(row[min(len(row), len(header)):], filled) {
			return nil, fmt.Errorf("line %d has more cells than the header; put quotes around a text that holds %q",
				v.line, reader.Comma)
		}
		for i, cell := range row[:min(len(row), len(header))] {
			if header[i] != "" && filled(cell) {
				v.cells[header[i]] = cell
			}
		}
		if len(v.cells) > 0 && !slices.Equal(headings(row), header) {
			visits = append(visits, v)
		}
	}
}

// checkColumns requires each field exactly once, since a misspelt heading would otherwise leave its field empty without
// an error.
func checkColumns(header []Field) error {
	for i, field := range header {
		if field != "" && slices.Index(header, field) < i {
			return fmt.Errorf("it has %s twice; keep one", field)
		}
	}
	for _, field := range Fields() {
		if !slices.Contains(header, field) {
			return fmt.Errorf("it has no %q; add that field, empty if need be", field)
		}
	}
	return nil
}
