package dicom

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"dentinel/internal/testkit/must"
)

// These spell out bytes, so that the tests do not depend on the encoder.

func tagBytes(tag Tag) string {
	return string(le.AppendUint16(le.AppendUint16(nil, tag.Group()), uint16(tag)))
}

func implicitHead(tag Tag, length uint32) string {
	return tagBytes(tag) + string(le.AppendUint32(nil, length))
}

func implicit(tag Tag, value string) string { return implicitHead(tag, uint32(len(value))) + value }

func explicit(tag Tag, vr VR, value string) string {
	if vr.long() {
		return longHead(tag, vr, uint32(len(value))) + value
	}
	return tagBytes(tag) + string(vr) + string(le.AppendUint16(nil, uint16(len(value)))) + value
}

func longHead(tag Tag, vr VR, length uint32) string {
	return tagBytes(tag) + string(vr) + string(le.AppendUint32([]byte{0, 0}, length))
}

var (
	openItem    = implicitHead(itemTag, undefinedLength)
	endItem     = implicit(itemEndTag, "")
	endSequence = implicit(sequenceEndTag, "")
	preamble    = strings.Repeat("\x00", preambleSize) + magic
)

func fileOf(syntax, dataset string) string {
	return preamble + explicit(TransferSyntaxUID, "UI", syntax) + dataset
}

const privateTag Tag = 0x00091001

// leniencies are files that break the standard. Each holds the patient ID "P1" after its fault.
var leniencies = func() map[string]string {
	id, implicitID := explicit(PatientID, "LO", "P1"), implicit(PatientID, "P1")
	modality, code := explicit(Modality, "CS", "CT"), implicit(CodeValue, "12")
	class := explicit(SOPClassUID, "UI", "1.2\x00")
	file := func(dataset string) string { return fileOf(ExplicitVRLittleEndian, dataset) }
	return map[string]string{
		"no preamble":              file(id)[len(preamble):],
		"magic without a preamble": file(id)[preambleSize:],
		"no meta, explicit":        class + id,
		"no meta, implicit":        implicit(SOPClassUID, "1.2\x00") + implicitID,
		"no meta, big endian":      "\x00\x08\x00\x16UI\x00\x02" + "12" + "\x00\x10\x00\x20LO\x00\x02P1",
		"no transfer syntax":       preamble + explicit(MediaStorageSOPClassUID, "UI", "12") + id,
		"wrong meta group length": preamble + explicit(FileMetaInformationGroupLength, "UL", "\xFF\x00\x00\x00") +
			file(id)[len(preamble):],
		"meta in implicit VR":           preamble + implicit(TransferSyntaxUID, ExplicitVRLittleEndian) + id,
		"implicit VR declared explicit": file(implicitID),
		"explicit VR declared implicit": fileOf(ImplicitVRLittleEndian, id),
		"odd length":                    file(explicit(AccessionNumber, "SH", "odd") + id),
		"out of order":                  file(explicit(PatientSex, "CS", "F ") + id + modality),
		"repeated attribute":            file(id + explicit(PatientID, "LO", "P2")),
		"zeros after the data set":      file(id + strings.Repeat("\x00", 13)),
		"NUL padding":                   file(explicit(PatientID, "LO", "P1\x00\x00")),
		"known attribute as UN":         file(explicit(PatientID, "UN", "P1")),
		"private, undefined length": fileOf(ImplicitVRLittleEndian,
			implicitHead(privateTag, undefinedLength)+openItem+code+endItem+endSequence+implicitID),
		"UN of undefined length": file(longHead(privateTag, "UN", undefinedLength) + openItem + code + endItem +
			endSequence + id),
		"UN with explicit items": file(longHead(privateTag, "UN", undefinedLength) + openItem + modality + endItem +
			endSequence + id),
		"SQ with implicit items": file(explicit(privateTag, "SQ", implicit(itemTag, code)) + id),
		"private bytes, undefined length": file(longHead(privateTag, "OB", undefinedLength) +
			implicit(itemTag, "\xFF\xD8raw bytes!") + endSequence + id),
		"private bytes without items": file(longHead(privateTag, "OB", undefinedLength) + strings.Repeat("raw", 3000) +
			endSequence + id),
		"private text, undefined length": file(longHead(privateTag, "UT", undefinedLength) + "note" + endSequence + id),
		"private bytes without items, implicit": fileOf(ImplicitVRLittleEndian,
			implicitHead(privateTag, undefinedLength)+"raw bytes!"+endSequence+implicitID),
		"private fragments as UN": file(longHead(privateTag, "UN", undefinedLength) + implicit(itemTag, "") +
			implicit(itemTag, "\xFF\xD8raw bytes!") + endSequence + id),
		"one implicit attribute":     file(modality + implicit(privateTag, "42") + id),
		"a known one implicit":       file(modality + implicitID),
		"the first one implicit":     file(implicit(ImageType, "AXIAL ") + class + explicit(privateTag, "LO", "42") + id),
		"an implicit one in an item": file(explicit(privateTag, "SQ", implicit(itemTag, modality+code)) + id),
		"one implicit sequence": file(modality + implicitHead(privateTag, undefinedLength) + openItem + modality +
			endItem + endSequence + id),
		"one explicit attribute":   fileOf(ImplicitVRLittleEndian, code+explicit(PatientName, "PN", "Ab")+implicitID),
		"one explicit private one": fileOf(ImplicitVRLittleEndian, code+explicit(privateTag, "SH", "42")+implicitID),
		"delimiters after stated lengths": file(explicit(privateTag, "SQ", implicit(itemTag, modality)+endItem) +
			endSequence + id),
		"unknown character set": file(explicit(SpecificCharacterSet, "CS", "KLINGON ") + id),
	}
}()

func TestLeniencies(t *testing.T) {
	for name, data := range leniencies {
		t.Run(name, func(t *testing.T) {
			file, err := Read(strings.NewReader(data))
			must.Succeed(t, err)
			if got := file.String(PatientID); got != "P1" {
				t.Fatalf("got %q", got)
			}
		})
	}
	t.Run("a separator after the last number", func(t *testing.T) {
		if got := New().Set(PixelSpacing, "0.25", "").Floats(PixelSpacing); len(got) != 1 {
			t.Fatalf("got %v", got)
		}
	})
	t.Run("decimal comma", func(t *testing.T) {
		if got := New().Set(PixelSpacing, "0,25", "0,5").Floats(PixelSpacing); len(got) != 2 || got[0] != 0.25 {
			t.Fatalf("got %v", got)
		}
	})
}

func TestBadInputIsRefusedByNameWithoutTheMemory(t *testing.T) {
	nest := longHead(ContentSequence, "SQ", undefinedLength) + openItem
	file := func(dataset string) string { return fileOf(ExplicitVRLittleEndian, dataset) }
	for name, c := range map[string]struct {
		data string
		kind error
		says string
	}{
		"empty":             {"", ErrNotDICOM, ""},
		"text":              {strings.Repeat("Dear colleague, ", 20), ErrNotDICOM, ""},
		"only a preamble":   {preamble, ErrTruncated, "meta"},
		"cut in a value":    {file(explicit(PatientName, "PN", "Abcdef")[:11]), ErrTruncated, "PatientName"},
		"cut in a sequence": {file(nest), ErrTruncated, "ContentSequence"},
		"length that lies":  {file(longHead(TextValue, "UT", MaxHeaderBytes/2)), ErrTruncated, "TextValue"},
		"length past limit": {file(longHead(TextValue, "UT", MaxHeaderBytes)), ErrLimit, "TextValue"},
		"nested too deep":   {file(strings.Repeat(nest, MaxDepth+1)), ErrLimit, "nested"},
		"too many elements": {
			file(explicit(Modality, "CS", "CT") + strings.Repeat(endItem, MaxElements)), ErrLimit, "attributes",
		},
		"value outruns item": {
			file(explicit(ContentSequence, "SQ", implicitHead(itemTag, 8)+explicit(Modality, "CS", "CT"))), nil,
			"ContentSequence",
		},
		"bytes with no end": {file(longHead(privateTag, "OB", undefinedLength) + "raw bytes!"), ErrTruncated, "(0009,1001)"},
		"no such VR":        {file(explicit(Modality, "CS", "CT") + explicit(PatientID, "??", "P1")), nil, "representation"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := ReadHeader(strings.NewReader(c.data))
		runtime.ReadMemStats(&after)
		if err == nil || c.kind != nil && !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) ||
			len(err.Error()) > 200 {
			t.Errorf("%s: got %v", name, err)
		}
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 1<<20 {
			t.Errorf("%s: took %d bytes", name, taken)
		}
	}
}

func TestHeadersStopEarlyAndDropBulk(t *testing.T) {
	data := explicit(Modality, "CS", "CT") + explicit(privateTag, "OB", strings.Repeat("x", bulkSize+2)) +
		explicit(PatientID, "LO", "P1") + longHead(PixelData, "OW", 1<<31)
	header, err := DecodeHeader(strings.NewReader(data), ExplicitVRLittleEndian)
	must.Succeed(t, err)
	if !header.Has(PatientID) || header.Has(privateTag) || header.Has(PixelData) {
		t.Errorf("the header holds %v", header.Tags())
	}
	start, err := DecodeUntil(strings.NewReader(data[:40]), ExplicitVRLittleEndian, Modality)
	must.Succeed(t, err)
	if len(start.Tags()) != 1 {
		t.Errorf("the start holds %v", start.Tags())
	}
}

func TestTranscodeIntoTheSameSyntaxMakesLengthsEven(t *testing.T) {
	image := func(name, table, frame string) string {
		return explicit(PatientName, "PN", name) + longHead(PixelData, "OB", undefinedLength) + implicit(itemTag, table) +
			implicit(itemTag, frame) + endSequence
	}
	var got strings.Builder
	must.Succeed(t, Transcode(&got, strings.NewReader(image("Zo\xEB", "\x00\x00\x00\x00", "odd")), JPEG2000, JPEG2000))
	if got.String() != image("Zo\xEB ", "", "odd\x00") {
		t.Fatalf("got %q", got.String())
	}
}

func TestMetaGivesWayToTheDataset(t *testing.T) {
	want, body := Meta{CTImageStorage, "1.2.3", ImplicitVRLittleEndian, "CBCT1"}, implicit(PatientID, "P1")
	var file bytes.Buffer
	must.Succeed(t, WriteMeta(&file, want))
	size := file.Len()
	file.WriteString(body)
	got, rest, offset, err := ReadMeta(&file)
	must.Succeed(t, err)
	if data, _ := io.ReadAll(rest); got != want || offset != int64(size) || string(data) != body {
		t.Fatalf("got %v, then %q at %d", got, data, offset)
	}
}

// FuzzRead checks that whatever is read can be written, and then reads back with the same attributes.
func FuzzRead(f *testing.F) {
	for _, data := range leniencies {
		f.Add([]byte(strings.TrimPrefix(data, preamble)))
	}
	for _, c := range names {
		f.Add([]byte(explicit(SpecificCharacterSet, "CS", c.charset) + explicit(PatientName, "PN", c.bytes)))
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, syntax := range writable {
		f.Add(append([]byte(explicit(TransferSyntaxUID, "UI", syntax)), encoded(f, randomDataset(random, 2), syntax)...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := ReadHeader(bytes.NewReader(data))
		if err != nil {
			return
		}
		file.walk(func(e *element) { _ = (&Dataset{[]element{*e}}).Floats(e.tag) })
		// The wrapper keeps the first attribute, from which the VR form is told, an ordinary one.
		once := encoded(t, New().SetItems(ContentSequence, file.Dataset), ExplicitVRLittleEndian)
		again, err := Decode(bytes.NewReader(once), ExplicitVRLittleEndian)
		if errors.Is(err, ErrLimit) {
			return
		}
		must.Succeed(t, err)
		got, want := again.Item(ContentSequence).Delete(SpecificCharacterSet).Tags(), file.Delete(SpecificCharacterSet).Tags()
		if len(got) != len(want) {
			t.Fatalf("wrote %v, read %v", want, got)
		}
	})
}
