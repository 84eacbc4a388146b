package query

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"dentinel/internal/dicom"
)

// maxKeySize bounds a key, and so the work of matching it. A list of UIDs is a set and needs no bound of its own.
const maxKeySize = 1024

// A filter is the test that one key puts to a record (PS3.4 C.2.2.2).
type filter func(record *dicom.Dataset) bool

// newFilter returns nil for universal matching.
func newFilter(identifier *dicom.Dataset, tag dicom.Tag) (filter, error) {
	vr := tag.VR()
	if vr != "US" && universal(identifier.String(tag)) || len(identifier.Bytes(tag)) == 0 {
		return nil, nil
	}
	if vr != "UI" && len(identifier.Bytes(tag)) > maxKeySize {
		return nil, errors.New("is too long")
	}
	var matches func(value string) bool
	switch wanted := identifier.Strings(tag); vr {
	case "US", "IS":
		numbers := identifier.Ints(tag)
		if numbers == nil {
			return nil, errors.New("is no whole number")
		}
		return func(record *dicom.Dataset) bool {
			number, ok := record.Int(tag)
			return ok && slices.Contains(numbers, number)
		}, nil
	case "UI":
		wanted = distinct(wanted)
		matches = func(uid string) bool {
			_, found := slices.BinarySearch(wanted, uid)
			return found
		}
	case "DA", "TM":
		var err error
		if matches, err = inRange(identifier.String(tag), vr); err != nil {
			return nil, err
		}
	case "PN":
		matches = anyPattern(wanted, matchName)
	default:
		matches = anyPattern(wanted, matchWildcard)
	}
	// An empty value matches no key. Otherwise a search by accession number would list every patient who has none.
	return func(record *dicom.Dataset) bool { return slices.ContainsFunc(record.Strings(tag), matches) }, nil
}

func universal(key string) bool {
	return strings.Trim(key, "*") == ""
}

func anyPattern(patterns []string, match func(pattern, value string) bool) func(string) bool {
	return func(value string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, value) })
	}
}

// matchWildcard lets * stand for any run of characters, and ? for one (PS3.4 C.2.2.2.4).
func matchWildcard(pattern, value string) bool {
	p, v := []rune(norm.NFC.String(pattern)), []rune(norm.NFC.String(value))
	i, star, resume := 0, -1, 0
	for j := 0; j < len(v); {
		switch {
		case i < len(p) && p[i] == '*':
			star, resume = i, j
			i++
		case i < len(p) && (p[i] == '?' || p[i] == v[j]):
			i, j = i+1, j+1
		case star >= 0:
			resume++
			i, j = star+1, resume
		default:
			return false
		}
	}
	return universal(string(p[i:]))
}

// matchName ignores case and empty components at the end. A key in one script may match any of the name's three;
// a key in several is compared script by script.
func matchName(pattern, name string) bool {
	wanted, groups := strings.Split(strings.ToUpper(pattern), "="), strings.Split(strings.ToUpper(name), "=")
	if len(wanted) == 1 {
		return slices.ContainsFunc(groups, func(group string) bool { return group != "" && matchGroup(wanted[0], group) })
	}
	for i, pattern := range wanted {
		var group string
		if i < len(groups) {
			group = groups[i]
		}
		if pattern != "" && !matchGroup(pattern, group) {
			return false
		}
	}
	return true
}

func matchGroup(pattern, group string) bool {
	pattern, group = strings.TrimRight(pattern, "^ "), strings.TrimRight(group, "^ ")
	// DOE^* finds DOE, whose given name is empty.
	const components = 5
	for range components {
		if matchWildcard(pattern, group) {
			return true
		}
		if !strings.HasSuffix(pattern, "*") {
			break
		}
		group += "^"
	}
	return false
}

var (
	separators = strings.NewReplacer(".", "", ":", "")
	dateForm   = regexp.MustCompile(`^\d{8}$`)
	timeForm   = regexp.MustCompile(`^(\d\d){1,3}$|^\d{6}\.\d{1,6}$`)
)

// inRange reads a date or time, or a range of them that may be open at one end (PS3.4 C.2.2.2.5).
func inRange(key string, vr dicom.VR) (func(string) bool, error) {
	from, to, isRange := strings.Cut(key, "-")
	if !isRange {
		to = from
	}
	low, lowValid := sortable(from, vr, "0")
	high, highValid := sortable(to, vr, "9")
	if !lowValid && from != "" || !highValid && to != "" {
		if vr == "DA" {
			return nil, errors.New("is no date or range")
		}
		return nil, errors.New("is no time or range")
	}
	return func(value string) bool {
		moment, valid := sortable(value, vr, "0")
		return valid && low <= moment && moment <= high
	}, nil
}

// sortable fills a date or time up to full precision. It takes the old forms with dots and colons too.
func sortable(value string, vr dicom.VR, fill string) (digits string, valid bool) {
	const width = len("HHMMSSFFFFFF")
	value = strings.TrimSpace(value)
	digits = separators.Replace(value)
	if vr == "DA" {
		valid = dateForm.MatchString(digits)
	} else {
		valid = timeForm.MatchString(strings.ReplaceAll(value, ":", ""))
	}
	return digits + strings.Repeat(fill, max(0, width-len(digits))), valid
}
