package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// numbers lists teeth as "11-14, 16 and 21". A range has three teeth or more, and stays in its quadrant.
func numbers(teeth []evidence.FDI) string {
	teeth = lex.Sorted(teeth)
	var parts []string
	for len(teeth) > 0 {
		run := 1
		for run < len(teeth) && teeth[run] == teeth[run-1]+1 {
			run++
		}
		if run < 3 {
			parts, teeth = append(parts, fmt.Sprint(teeth[0])), teeth[1:]
		} else {
			parts, teeth = append(parts, fmt.Sprintf("%d-%d", teeth[0], teeth[run-1])), teeth[run:]
		}
	}
	return list(parts, "and")
}

func namedTeeth(teeth []evidence.FDI) string {
	if len(teeth) == 0 {
		return ""
	}
	return lex.Pick(len(teeth) > 1, "teeth ", "tooth ") + numbers(teeth)
}

func inPositions(teeth []evidence.FDI) string {
	if len(teeth) == 0 {
		return ""
	}
	return lex.Pick(len(teeth) > 1, " in positions ", " in position ") + numbers(teeth)
}

func list(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// number spells a count out, so that it is not read as a tooth.
func number(n int) string {
	if n < len(lex.NumberNames) {
		return lex.NumberNames[n]
	}
	return "a total of " + strconv.Itoa(n)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func spaced(name string) string { return lex.OneLine(strings.ReplaceAll(name, "_", " ")) }
