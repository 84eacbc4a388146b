package bank

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const header = "Filename,Sex,Main appeal,Present medical history,Oral Check,Diagnosis,Treatment " +
	"plan,Handle,Doctor advices\n"

const sheet = header + `007,F,Pain after a café,,,*36 caries,,,Rinse
8,M,,,"Two
lines",*48 impacted,,,
007,F,,,,*37 caries,,,Rinse
`

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	text, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestRecordsAsPeopleSaveThem(t *testing.T) {
	want := []Case{
		{ID: "007", Record: Record{Complaint: "Pain after a café", Diagnosis: "*36 caries\n*37 caries", Advice: "Rinse"}},
		{ID: "8", Record: Record{OralCheck: "Two\nlines", Diagnosis: "*48 impacted"}},
	}
	const others = `"Present medical history": null, "Treatment plan": "", "Handle": "NaN", "Age": [4]`
	for form, text := range map[string]string{
		"plain":        sheet,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(sheet, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(sheet, "\n", "\r"),
		"semicolons":   "sep=;\n" + strings.ReplaceAll(sheet, ",", ";"),
		"UTF-16 tabs": encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
			strings.ReplaceAll(sheet, ",", "\t")),
		"Windows-1252":   encoded(t, charmap.Windows1252, sheet),
		"title and gaps": "Our \"records\",,\n\n" + sheet + ",,,,\n" + header,
		"spaces": strings.NewReplacer(",", ", ", "Main appeal", "MAIN_APPEAL ", "Pain after",
			"Pain\u00a0 after\u200b").Replace(sheet),
		"JSON object": `{"007": {"Main appeal": "Pain after a café", "Diagnosis": "*36 caries", "Doctor advices": ` +
			`"Rinse", ` + others + `},
			"8": {"Oral Check": "Two\r\nlines", "Diagnosis": "*48 impacted"}, "7": {"Diagnosis": "*37 caries"}}`,
		"JSON list": `[{"Filename": "007", "Main appeal": "Pain after a café", "Diagnosis": "*36 caries\n*37 caries", ` +
			`"Doctor advices": "Rinse"},
			{"Filename": 8, "Oral Check": "Two\nlines", "Diagnosis": "*48 impacted", ` + others + `}]`,
	} {
		if got, err := parseRecords([]byte(text), ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", form, got, err)
		}
	}
	got, err := parseRecords([]byte(encoded(t, simplifiedchinese.GB18030, header+"1,,牙痛\n")), "gbk")
	if err != nil || got[0].Record[Complaint] != "牙痛" {
		t.Errorf("GBK: %+v, %v", got, err)
	}
}

func TestFaultyRecordsAreRefusedWithTheirCause(t *testing.T) {
	for cause, text := range map[string]string{
		"no header":                  "",
		"0 cases":                    header,
		`no "Diagnosis"`:             strings.Replace(sheet, "Diagnosis", "Diagnoses", 1),
		"Handle twice":               strings.Replace(sheet, "Sex", "Treatment given", 1),
		"line 7 has no Filename":     "Title\n" + sheet + ",F,Pain\n",
		"line 6 has more cells":      sheet + "9,F,Pain, swelling,,,,,,Rinse\n",
		"quotes":                     sheet + "9,F,\"Pain\n10,M,Gap\n",
		"a second Patient ID":        strings.Replace(sheet, "Sex", "Patient ID", 1) + "8,F,Pain\n",
		"longer than 16 KiB":         sheet + "9,F," + strings.Repeat("pain ", maxField),
		"not text":                   "PK\x03\x04\x00\x00",
		"near line 2":                "{\"1\": {\"Diagnosis\": \"caries\"},\n\"2\": {",
		"Diagnosis is not text":      `{"1": {"Diagnosis": ["caries"]}}`,
		"a case is no object":        `{"1": "caries"}`,
		"more follows the records":   `{"1": {}} {"2": {}}`,
		`no "Main appeal"; add that`: `{"1": {"Diagnosis": "caries"}}`,
	} {
		if _, err := parseRecords([]byte(text), ""); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestANameFindsItsScanAfterASpreadsheetHasHadIt(t *testing.T) {
	for scan, names := range map[string][]string{
		"007.nii.gz": {"7", "7.0", `="007"`, "'007", "００７"},
		"8000":       {"8,000", "8.000", "8 000", "8000.zip"},
		"Case-A.ZIP": {"case-a"},
	} {
		for _, name := range names {
			if caseKey(name) != caseKey(scan) {
				t.Errorf("%s does not find %s", name, scan)
			}
		}
	}
}
