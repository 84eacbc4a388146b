package index

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
)

// searchable returns the folded words that find a job.
func searchable(j *lifecycle.Job) string {
	if j.Header == nil {
		return ""
	}
	words := []string{j.Sender}
	for _, tag := range []dicom.Tag{
		dicom.PatientName, dicom.PatientID, dicom.PatientBirthDate, dicom.AccessionNumber, dicom.StudyDate,
		dicom.StudyDescription, dicom.SeriesDescription,
	} {
		words = append(words, j.Header.String(tag))
	}
	return identity.Fold(strings.Join(words, " "))
}

// readings are the ways to read a search, each as folded words. A job matches if it has all the words of any one.
type readings [][]string

// read takes a search as it stands, and with its dates as DICOM writes them. Mere punctuation has no reading.
func read(text string) (all readings) {
	for _, reading := range []string{text, withDates(text, "2 1"), withDates(text, "1 2")} {
		words := strings.Fields(identity.Fold(reading))
		if len(words) > 0 && !slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, words) }) {
			all = append(all, words)
		}
	}
	return all
}

// argument passes the readings to the condition that hasReading returns.
func (r readings) argument() string {
	text, _ := json.Marshal(append(readings{}, r...)) // Strings can always be marshalled.
	return string(text)
}

func hasReading(column, parameter string) string {
	return `EXISTS (SELECT 1 FROM json_each(` + parameter + `) reading
		WHERE NOT EXISTS (SELECT 1 FROM json_each(reading.value) word WHERE instr(` + column + `, word.value) = 0))`
}

const (
	monthPattern = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`
	dayPattern   = `\d\d?(?:st|nd|rd|th)?`
	gapPattern   = `[-./, ]+`
)

var (
	typedDate = regexp.MustCompile(`(?i)\b(?:\d{4}[-./]\d\d?[-./]\d\d?|(?:\d\d?[-./] ?\d\d?[-./] ?|` +
		dayPattern + gapPattern + monthPattern + gapPattern + `|` +
		monthPattern + gapPattern + dayPattern + gapPattern + `)(?:\d\d){1,2}|` + monthPattern + gapPattern + `\d{4})\b`)
	dateSeparator = regexp.MustCompile(`(?i)(\d)(?:st|nd|rd|th)|` + gapPattern)
)

// withDates rewrites each date in a text as YYYYMMDD, and a month as YYYYMM. The order is the layout of a day and a
// month that are both in figures. A date with full stops always has the day first.
func withDates(text, order string) string {
	return typedDate.ReplaceAllStringFunc(text, func(typed string) string {
		figures := order
		if strings.Contains(typed, ".") {
			figures = "2 1"
		}
		value := strings.Join(strings.Fields(dateSeparator.ReplaceAllString(typed, "$1 ")), " ")
		parse := func(layouts ...string) (time.Time, bool) {
			for _, layout := range layouts {
				if date, err := time.Parse(layout, value); err == nil {
					return date, true
				}
			}
			return time.Time{}, false
		}
		for _, day := range []string{figures, "2 Jan", "2 January", "Jan 2", "January 2"} {
			if date, ok := parse("2006 1 2", day+" 2006"); ok {
				return date.Format("20060102")
			}
			if date, ok := parse(day + " 06"); ok { // Without its century, it is a part of the date in any.
				return date.Format("060102")
			}
		}
		if month, ok := parse("Jan 2006", "January 2006"); ok {
			return month.Format("200601")
		}
		return typed
	})
}

// Matches reports whether a search for some text finds a job.
func Matches(j *lifecycle.Job, text string) bool {
	if text = strings.TrimSpace(text); text == "" || text == j.ID || text == j.ScanID || text == j.StudyUID {
		return true
	}
	words := searchable(j)
	return slices.ContainsFunc(read(text), func(reading []string) bool {
		return !slices.ContainsFunc(reading, func(word string) bool { return !strings.Contains(words, word) })
	})
}
