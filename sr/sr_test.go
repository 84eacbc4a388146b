package sr

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// texts returns the text of a content tree, in order.
func texts(d *dicom.Dataset) string {
	text := d.String(dicom.TextValue) + "\r\n"
	for _, child := range d.Items(dicom.ContentSequence) {
		text += texts(child)
	}
	return text
}

func TestReportsSayAllAndAreDrafts(t *testing.T) {
	in := everyLabel(analysis())
	set, err := newResultSet(dicom.New().Set(dicom.TimezoneOffsetFromUTC, "+0900"), nil, in.Options)
	must.Succeed(t, err)
	narrative := write(t, set, Narrative, in)
	rest := texts(narrative.Dataset)
	for _, section := range in.Report.Sections {
		for _, sentence := range section.Sentences {
			var found bool
			if _, rest, found = strings.Cut(rest, sentence.Text+"\r\n"); !found {
				t.Fatalf("%q is missing or out of order", sentence.Text)
			}
		}
	}
	refusal := set.refusal("the slices have no spacing")
	if !strings.Contains(texts(refusal.Dataset), "Not analysed. Reason: the slices have no spacing.") {
		t.Errorf("the refusal says: %s", texts(refusal.Dataset))
	}
	for _, r := range []result{narrative, refusal, write(t, set, Evidence, in)} {
		if r.String(dicom.PreliminaryFlag) != "PRELIMINARY" || r.String(dicom.VerificationFlag) != "UNVERIFIED" ||
			!strings.Contains(texts(r.Dataset), "not a certified medical device") {
			t.Errorf("%s is not marked as a draft", r.String(dicom.SeriesDescription))
		}
		if r.String(dicom.ContentTime) != "160809" || r.String(dicom.TimezoneOffsetFromUTC) != "+0900" {
			t.Errorf("made at %s %s", r.String(dicom.ContentTime), r.String(dicom.TimezoneOffsetFromUTC))
		}
	}
}

func TestOnlyWordsThatPassedTheGuardAreInTheSR(t *testing.T) {
	in := everyLabel(analysis())
	set, err := newResultSet(dicom.New(), nil, in.Options)
	must.Succeed(t, err)
	text := texts(write(t, set, Evidence, in).Dataset)
	for _, want := range []string{
		"Maxilla: accepted", "The upper draft.", in.Report.Sections[1].Sentences[0].Text, "Mandible: rejected",
		"The lower draft.",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the SR lacks %q", want)
		}
	}
	if strings.Contains(text, "Unchecked") {
		t.Error("the SR holds words of the language model that are not in the report")
	}
}

func TestNamesKeepTheirCharacterSet(t *testing.T) {
	python := peertest.Python(t, "pydicom")
	args := []string{
		"-X", "utf8", "-c", "import sys, pydicom\nfor p in sys.argv[1:]: print(pydicom.dcmread(p).PatientName)",
	}
	var want string
	for _, c := range []struct{ charset, raw, name string }{
		{"ISO_IR 100", "M\xfcller^J\xf6rg", "Müller^Jörg"},
		{"", "M\xfcller^J\xf6rg", "Müller^Jörg"},
		{"ISO_IR 144", "\xb8\xd2\xd0\xdd^\xb0", "Иван^А"},
		{"ISO_IR 192", "王^小東", "王^小東"},
		{`\ISO 2022 IR 87`, "Yamada^Tarou=\x1b$B;3ED\x1b(B^\x1b$BB@O:\x1b(B", "Yamada^Tarou=山田^太郎"},
		{`\ISO 2022 IR 149`, "Hong^Gildong=\x1b$)C\xc8\xab^\x1b$)C\xb1\xe6\xb5\xbf", "Hong^Gildong=홍^길동"},
	} {
		object, err := NotAnalysed(withName(t, dicom.New(), c.charset, c.raw), "a reason", Options{Seed: "names"})
		must.Succeed(t, err)
		if !bytes.Contains(object.Data, []byte(c.raw)) {
			t.Errorf("%s changed its bytes", c.name)
		}
		dir := save(t, object)
		if c.charset != "" {
			validate(t, dir)
		}
		args, want = append(args, filesIn(t, dir)...), want+c.name+"\n"
	}
	if got := peertest.Run(t, python, args...); got != want {
		t.Errorf("pydicom reads:\n%s", got)
	}
}

func TestAPACSShowsAnUndeclaredNameAsInTheScan(t *testing.T) {
	const cyrillic = "\xb8\xd2\xd0\xdd^\xb0"
	object, err := NotAnalysed(withName(t, dicom.New(), "", cyrillic), "a naïve reason", Options{Seed: "names"})
	must.Succeed(t, err)
	path := filesIn(t, save(t, object))[0]
	// DCMTK takes such a file to be in the character set that it is told, as a PACS does with its default.
	peertest.DCMTK(t, "dcmodify", "-nb", "-e", "ContentSequence", path)
	if got := peertest.DCMTK(t, "dcm2xml", "+Ca", "cyrillic", "+U8", path); !strings.Contains(got, "Иван^А") {
		t.Errorf("DCMTK reads:\n%s", got)
	}
	got := peertest.Run(t, peertest.Python(t, "pydicom"), "-X", "utf8", "-c",
		"import sys, pydicom\nprint([e.value for e in pydicom.dcmread(sys.argv[1]).iterall() if e.VR == 'UT'])",
		filesIn(t, save(t, object))[0])
	if !strings.Contains(got, "naïve") {
		t.Errorf("pydicom reads:\n%s", got)
	}
}

func TestOrderNumbersAreKeptWhateverTheirLength(t *testing.T) {
	const accession, procedure = "ACC-2026-0000-0012345", "RP-2026-0000-0012345"
	header := dicom.New().Set(dicom.AccessionNumber, accession).
		SetItems(dicom.RequestAttributesSequence, dicom.New().Set(dicom.RequestedProcedureID, procedure))
	object, err := NotAnalysed(header, "a reason", Options{Seed: "order"})
	must.Succeed(t, err)
	got := read(t, object)
	if order := got.Item(dicom.ReferencedRequestSequence); got.String(dicom.AccessionNumber) != accession ||
		order.String(dicom.AccessionNumber) != accession || order.String(dicom.RequestedProcedureID) != procedure {
		t.Errorf("the accession number is %q", got.String(dicom.AccessionNumber))
	}
}

func TestMaskClaimsNoMoreThanTheRecord(t *testing.T) {
	in := analysis()
	in.Scan = &volume.Scan{Volume: in.Scan.Volume, Header: dicom.New()}
	in.Record.Teeth, in.Record.Findings = maps.Clone(in.Record.Teeth), nil
	in.Record.Teeth[33] = evidence.Tooth{State: evidence.NotAssessed}
	var labels []string
	for _, segment := range read(t, maskOn(t, in, in.Scan.Grid)).Items(dicom.SegmentSequence) {
		labels = append(labels, segment.String(dicom.SegmentLabel))
	}
	if slices.Contains(labels, "Tooth 33") || slices.Contains(labels, "Implants") ||
		!slices.Contains(labels, "Teeth of undetermined number") {
		t.Errorf("segments: %q", labels)
	}
}

// codesIn collects every code in a data set.
func codesIn(d *dicom.Dataset, found map[code]bool) {
	if d.Has(dicom.CodeValue) {
		found[code{d.String(dicom.CodeValue), d.String(dicom.CodingSchemeDesignator), d.String(dicom.CodeMeaning)}] = true
	}
	for _, tag := range d.Tags() {
		for _, item := range d.Items(tag) {
			codesIn(item, found)
		}
	}
}

func TestARootlessToothIsInOneSegment(t *testing.T) {
	var record evidence.Record
	for _, label := range []evidence.Label{evidence.RootlessTooth, evidence.ProsthesisRelated} {
		record.Findings = append(record.Findings, evidence.Finding{Label: label, Tooth: 36})
		holders := slices.DeleteFunc(segmentsOf(record), func(s segment) bool {
			return s.label != anatomy.Pontic
		})
		if len(holders) != 1 || !strings.Contains(holders[0].name, "template") {
			t.Errorf("with %v, the segments are %v", record.Findings, holders)
		}
	}
}

func TestCodesAndSeries(t *testing.T) {
	in := everyLabel(analysis())
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	refusal, err := NotAnalysed(in.Scan.Header, "a reason", in.Options)
	must.Succeed(t, err)
	objects, codes := append(build(t, in), refusal), map[code]bool{}
	for _, object := range objects {
		codesIn(read(t, object), codes)
	}

	t.Run("each label's site has a code", func(t *testing.T) {
		for _, label := range evidence.Labels() {
			if _, ok := siteCodes[label.Info().Site]; !ok {
				t.Errorf("%s has the site %q", label, label.Info().Site)
			}
		}
	})
	t.Run("the manual lists them", func(t *testing.T) {
		manual, err := os.ReadFile("../docs/results.md")
		must.Succeed(t, err)
		var wanted []string
		for c := range codes {
			if c.scheme == privateScheme {
				wanted = append(wanted, "`"+c.value+"`")
			}
		}
		for _, label := range evidence.Labels() {
			c := labelCode(label)
			wanted = append(wanted,
				"| `"+string(label)+"` | "+c.meaning+" | "+
					strings.TrimPrefix(c.scheme+" `"+c.value+"`", privateScheme+" "))
		}
		for _, object := range objects {
			d := read(t, object)
			wanted = append(wanted,
				"| "+d.String(dicom.SeriesNumber)+" | "+d.String(dicom.SeriesDescription)+" | `"+string(object.Kind)+"` |")
		}
		for _, text := range wanted {
			if !strings.Contains(string(manual), text) {
				t.Errorf("docs/results.md lacks %s", text)
			}
		}
	})
	t.Run("none is invented", func(t *testing.T) {
		table, err := os.ReadFile(peertest.Shared(t, "reference", "codes.tsv"))
		must.Succeed(t, err)
		for c := range codes {
			if !slices.Contains([]string{privateScheme, "UCUM", "RFC5646"}, c.scheme) &&
				!strings.Contains(string(table), "\t"+c.value+"\t"+c.scheme+"\t") {
				t.Errorf("%v is not in the reference table", c)
			}
		}
		for _, position := range evidence.Positions() {
			if !strings.Contains(string(table), "tooth."+strconv.Itoa(int(position))+"\t"+toothCode(position).value+"\t") {
				t.Errorf("tooth %d has the code of another", position)
			}
		}
	})
}
