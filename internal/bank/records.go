package bank

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"golang.org/x/text/unicode/norm"

	"dentinel/internal/text"
)

// Limits on a file of records, in bytes.
const (
	maxFile  = 64 << 20
	maxField = 16 << 10
)

// The columns beside the seven fields.
const (
	caseColumn    Field = "Filename"
	patientColumn Field = "Patient ID"
)

// columns gives the meaning of each heading, in lower case and without anything but its letters.
var columns = map[string]Field{
	"filename": caseColumn, "case": caseColumn, "caseid": caseColumn, "patientid": patientColumn,
	"mainappeal": Complaint, "chiefcomplaint": Complaint, "presentmedicalhistory": History,
	"oralcheck": OralCheck, "oralexamination": OralCheck, "diagnosis": Diagnosis, "treatmentplan": Plan,
	"handle": Treatment, "treatmentgiven": Treatment, "doctoradvices": Advice, "doctoradvice": Advice,
	"doctorsadvice": Advice,
}

var notLetters = regexp.MustCompile(`\PL+`)

func column(heading string) Field {
	return columns[notLetters.ReplaceAllString(strings.ToLower(heading), "")]
}

// ErrInput marks records or scans from which no bank can be built.
var ErrInput = errors.New("cannot build a bank")

// A visit is one row or object of a file of records.
type visit struct {
	line  int
	cells Record
}

// ReadRecords reads a CSV or JSON file into cases that have no scan yet. Several visits of a case become one record.
// Text is UTF-8, or as its byte order mark says, or else in the named encoding, which is Windows-1252 for "".
func ReadRecords(path, encodingName string) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	cases, err := parseRecords(data, encodingName)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrInput, path, err)
	}
	return cases, nil
}

func parseRecords(data []byte, encodingName string) ([]Case, error) {
	if len(data) > maxFile {
		return nil, fmt.Errorf("it is larger than %d MiB; give fewer records", maxFile>>20)
	}
	text, err := decode(data, encodingName)
	if err != nil {
		return nil, err
	}
	read := csvVisits
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		read = jsonVisits
	}
	visits, err := read(text)
	if err != nil {
		return nil, err
	}
	return merge(visits)
}

func decode(data []byte, name string) (_ string, err error) {
	var fallback encoding.Encoding
	if name != "" {
		if fallback, err = htmlindex.Get(name); err != nil {
			return "", fmt.Errorf("the encoding %q is unknown; name one such as gb18030, shift_jis or windows-1251", name)
		}
	}
	data, err = text.Decode(data, fallback)
	if err != nil || bytes.Contains(data, []byte{0}) {
		return "", errors.New("it is not text; save it as CSV UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "").Replace(string(data)), nil
}

func merge(visits []visit) ([]Case, error) {
	var cases []Case
	places := map[string]int{}
	for _, v := range visits {
		id, patient := tidy(v.cells[caseColumn]), tidy(v.cells[patientColumn])
		if id == "" {
			return nil, fmt.Errorf("line %d has no %s; name its scan there", v.line, caseColumn)
		}
		place, known := places[caseKey(id)]
		if !known {
			place, places[caseKey(id)] = len(cases), len(cases)
			cases = append(cases, Case{ID: id, Record: Record{}})
		}
		c := &cases[place]
		if c.Patient.ID = cmp.Or(c.Patient.ID, patient); patient != "" && patient != c.Patient.ID {
			return nil, fmt.Errorf("line %d gives case %q a second %s; correct it", v.line, id, patientColumn)
		}
		if err := c.Record.add(v); err != nil {
			return nil, err
		}
	}
	if len(cases) == 0 || len(cases) > MaxCases {
		return nil, fmt.Errorf("it has %d cases; give 2 to %d", len(cases), MaxCases)
	}
	// Ties go to the first case, so the order of the rows must not matter.
	slices.SortFunc(cases, func(a, b Case) int { return strings.Compare(caseKey(a.ID), caseKey(b.ID)) })
	return cases, nil
}

func (r Record) add(v visit) error {
	for _, field := range Fields() {
		if text := tidy(v.cells[field]); text != "" && !strings.Contains("\n"+r[field]+"\n", "\n"+text+"\n") {
			r[field] = strings.TrimSpace(r[field] + "\n" + text)
		}
		if len(r[field]) > maxField {
			return fmt.Errorf("line %d: %s is longer than %d KiB; shorten it", v.line, field, maxField>>10)
		}
	}
	return nil
}

// tidy takes out odd spaces, what cannot be seen, and what programs write for an empty cell.
func tidy(cell string) string {
	visible := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) && !unicode.IsSpace(r) && !unicode.Is(unicode.Join_Control, r) {
			return -1
		}
		return r
	}, norm.NFC.String(cell))
	var lines []string
	for line := range strings.Lines(visible) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	text := strings.Join(lines, "\n")
	if slices.Contains([]string{"nan", "null", "n/a", "#n/a", "na", "-"}, strings.ToLower(text)) {
		return ""
	}
	return text
}

var (
	scanEnding    = regexp.MustCompile(`\.(nii|nii\.gz|zip|dcm)$`)
	paddedInteger = regexp.MustCompile(`^0*(\d+)(?:[.,]00?)?$`)
	thousands     = regexp.MustCompile(`^\d{1,3}(?:[ ,.]\d{3})+$`)
)

// caseKey is the same for a case's name and for its scan's, even after a spreadsheet has turned 007 into 7, or 8001
// into 8,001.
func caseKey(name string) string {
	name = strings.Trim(strings.ToLower(norm.NFKC.String(name)), `='"`)
	if thousands.MatchString(name) {
		name = strings.NewReplacer(" ", "", ",", "", ".", "").Replace(name)
	}
	return paddedInteger.ReplaceAllString(scanEnding.ReplaceAllString(name, ""), "$1")
}
