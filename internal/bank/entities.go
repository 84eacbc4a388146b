package bank

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	clauseEnd  = regexp.MustCompile(`[\n;；。]|[.!?] `)
	listNumber = regexp.MustCompile(`^[(（]?\d(?:[)）、]|\.(?:\s|$)|\.\B)\s*`)

	code = regexp.MustCompile(`(?i)\b[a-z]\d\d\.\d[\dx]*|\b[A-Z]\d\d\b`)
	// A quantity holds numbers that only look like teeth: an implant's size, a date, a time, a dose or a torque.
	quantity = regexp.MustCompile(`(?i)\b\d(?:\.\d+)? ?[x×*] ?\d+(?:\.\d+)?` +
		`|\b\d{4}[-/.]\d\d?[-/.]\d\d?|\b\d\d?[/.]\d\d?[/.]\d{4}|\b\d\d?:\d\d\b` +
		`|(?:\b(?:aged?|torque|length|diameter|size|isq)(?: of|:)? ?|[φø] ?)\d+(?:\.\d+)?` +
		`|\d+(?:\.\d+)?(?: ?- ?\d+(?:\.\d+)?)?[ -]?(?:[%°岁天周年月日]|(?:[mc]m|m?g|ml|n(?:\W?cm)?|h|min|(?:minute|hour|day` +
		`|week|month|year|degree|time)s?)\b)`)
	numbers = regexp.MustCompile(`(\d+(?:\.\d+)?)(?: ?(?:[-–~]|to) ?\*?(\d+(?:\.\d+)?))?`)
)

// arches lists the permanent and the primary teeth from right to left, for ranges that cross the midline.
var arches = [][]int{
	{18, 17, 16, 15, 14, 13, 12, 11, 21, 22, 23, 24, 25, 26, 27, 28},
	{48, 47, 46, 45, 44, 43, 42, 41, 31, 32, 33, 34, 35, 36, 37, 38},
	{55, 54, 53, 52, 51, 61, 62, 63, 64, 65}, {85, 84, 83, 82, 81, 71, 72, 73, 74, 75},
}

// clauses cuts a field at lines, semicolons and full stops. Each clause keeps its closing mark.
func clauses(text string) (all []string) {
	add := func(clause string) {
		if clause = strings.TrimSpace(clause); clause != "" {
			all = append(all, clause)
		}
	}
	start := 0
	for _, end := range clauseEnd.FindAllStringIndex(text, -1) {
		if clause := text[start:end[1]]; text[end[0]] == '\n' || unnumbered(clause) != "" {
			add(clause)
			start = end[1]
		}
	}
	add(text[start:])
	return all
}

func unnumbered(clause string) string {
	return listNumber.ReplaceAllString(strings.TrimSpace(clause), "")
}

// entities are the FDI numbers and ICD codes that a text names.
type entities struct {
	teeth set[int]
	codes set[string]
}

func entitiesOf(text string) entities {
	e := entities{set[int]{}, set[string]{}}
	for _, clause := range clauses(text) {
		e.take(clause)
	}
	return e
}

func (e entities) within(other entities) bool {
	return e.teeth.shared(other.teeth) == len(e.teeth) && e.codes.shared(other.codes) == len(e.codes)
}

// take collects a clause's entities, and returns the rest of the clause, with a # for each number that is not an
// entity.
func (e entities) take(clause string) (rest string) {
	rest = code.ReplaceAllStringFunc(norm.NFKC.String(clause), func(c string) string {
		e.codes[plainCode(c)] = true
		return " "
	})
	return numbers.ReplaceAllStringFunc(quantity.ReplaceAllString(rest, " # "), func(span string) string {
		teeth, understood := teethIn(numbers.FindStringSubmatch(span))
		for _, tooth := range teeth {
			e.teeth[tooth] = true
		}
		if understood {
			return " "
		}
		return " # "
	})
}

// plainCode drops the zeros with which national editions pad a code: K01.100 is K01.1.
func plainCode(c string) string {
	c = strings.ToUpper(c)
	const subcategory = len("K01.1")
	if len(c) > subcategory && strings.Trim(c[subcategory:], "0") == "" {
		return c[:subcategory]
	}
	return c
}

// teethIn reads a match of numbers: one tooth, or a range along an arch.
func teethIn(match []string) (teeth []int, understood bool) {
	first, last := toothNumber(match[1]), toothNumber(match[2])
	for _, arch := range arches {
		from, to := slices.Index(arch, first), slices.Index(arch, last)
		switch {
		case from >= 0 && to >= 0:
			return arch[min(from, to) : max(from, to)+1], true
		case from >= 0:
			teeth = append(teeth, first)
		case to >= 0:
			teeth = append(teeth, last)
		}
	}
	return teeth, len(teeth) == 1 && match[2] == ""
}

// toothNumber reads 36 and 3.6.
func toothNumber(text string) int {
	digits := strings.Replace(text, ".", "", 1)
	if number, err := strconv.Atoi(digits); err == nil && len(digits) == 2 {
		return number
	}
	return 0
}

type set[T comparable] map[T]bool

func (s set[T]) shared(other set[T]) (count int) {
	for member := range s {
		if other[member] {
			count++
		}
	}
	return count
}
