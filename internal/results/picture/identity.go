package picture

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// field makes a value from DICOM one printable line of bounded length.
func field(value string) string { return line(value, 128) }

func line(value string, longest int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(value, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return string(runes)
}

// nameForms returns a person's name in each script in which DICOM gives it, the family name first.
func nameForms(name string) []string {
	var forms []string
	for _, group := range strings.SplitN(name, "=", 3) {
		parts := append(strings.SplitN(group, "^", 5), "", "", "", "")
		family, given := field(parts[0]), joined(" ", parts[3], parts[1], parts[2])
		separator := ", "
		if strings.ContainsFunc(family, func(r rune) bool {
			return !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Common, unicode.M)
		}) {
			separator = " "
		}
		if form := joined(separator, family, given, parts[4]); form != "" {
			forms = append(forms, form)
		}
	}
	return forms
}

// joined joins the values that are not empty.
func joined(separator string, values ...string) string {
	for i := range values {
		values[i] = field(values[i])
	}
	return strings.Join(slices.DeleteFunc(values, func(v string) bool { return v == "" }), separator)
}

// date writes the month as a word, which no country reads in another order.
func date(value string) string {
	if day, err := time.Parse("20060102", value); err == nil {
		return day.Format("2 Jan 2006")
	}
	return value
}

func clock(value string) string {
	if len(value) < 4 {
		return ""
	}
	return value[:2] + ":" + value[2:4]
}
