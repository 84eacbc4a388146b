package dicom

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/testkit/must"
)

var writable = []string{ImplicitVRLittleEndian, ExplicitVRLittleEndian, DeflatedExplicitVRLittleEndian}

func encoded(t testing.TB, d *Dataset, syntax string) []byte {
	t.Helper()
	var b bytes.Buffer
	must.Succeed(t, Encode(&b, d, syntax))
	return b.Bytes()
}

func decoded(t testing.TB, data []byte, syntax string) *Dataset {
	t.Helper()
	d, err := Decode(bytes.NewReader(data), syntax)
	must.Succeed(t, err)
	return d
}

// dump shows all that the getters give, but for the character set.
func dump(d *Dataset) string {
	var b strings.Builder
	for _, tag := range d.Tags() {
		switch vr := d.VR(tag); {
		case tag == SpecificCharacterSet:
		case vr.text():
			fmt.Fprintf(&b, "%v %q\n", tag, d.Strings(tag))
		case vr == "SQ":
			fmt.Fprintf(&b, "%v\n", tag)
			for _, item := range d.Items(tag) {
				fmt.Fprintf(&b, "{\n%s}\n", dump(item))
			}
		default:
			fmt.Fprintf(&b, "%v %X\n", tag, d.Bytes(tag))
		}
	}
	return b.String()
}

func randomDataset(random *rand.Rand, depth int) *Dataset {
	text := func() string {
		letters := []rune("ab c^=é시山𠮷")[:[]int{6, 10}[random.IntN(2)]]
		word := make([]rune, random.IntN(9))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		return string(word)
	}
	d := New()
	for range random.IntN(9) {
		switch random.IntN(9) {
		case 0:
			d.Set(PatientName, text(), text())
		case 1:
			d.Set(TextValue, text()+`\`+text())
		case 2:
			d.Set(SOPInstanceUID, DeriveUID(text()))
		case 3:
			d.SetInt(Rows, random.IntN(1<<16))
		case 4:
			d.SetFloat(PixelSpacing, random.NormFloat64(), random.ExpFloat64())
		case 5:
			d.SetFloat(GraphicData, random.NormFloat64())
		case 6:
			d.SetBytes(EncapsulatedDocument, make([]byte, 2*random.IntN(9)))
		default:
			items := make([]*Dataset, random.IntN(depth+1))
			for i := range items {
				items[i] = randomDataset(random, depth-1)
			}
			d.SetItems(ContentSequence, items...)
		}
	}
	return d
}

func TestRandomDatasetsSurviveEverySyntax(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		want := randomDataset(random, 3)
		from, to := writable[trial%3], writable[trial/3%3]
		data := encoded(t, want, from)
		if len(data)%2 != 0 {
			t.Fatalf("trial %d: odd length", trial)
		}
		var transcoded bytes.Buffer
		must.Succeed(t, Transcode(&transcoded, bytes.NewReader(data), from, to))
		if got := decoded(t, transcoded.Bytes(), to); dump(got) != dump(want) {
			t.Fatalf("trial %d: got\n%s\nwant\n%s", trial, dump(got), dump(want))
		}
	}
}

func TestDecimalStringsFitAndStayClose(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		want := random.NormFloat64() * math.Pow(10, float64(random.IntN(40)-20))
		d := New().SetFloat(RescaleSlope, want)
		if got, _ := d.Float(RescaleSlope); len(d.Bytes(RescaleSlope)) > 16 || math.Abs(got/want-1) > 1e-8 {
			t.Fatalf("%v became %q", want, d.Bytes(RescaleSlope))
		}
	}
}

func TestGetters(t *testing.T) {
	d := New().Set(ImageType, " A ", "", "B\x00").Set(TextValue, ` a\b `).Set(InstanceNumber, "+12").
		Set(PixelSpacing, "1", "NaN").Set(SliceThickness, "0.5").SetInt(DimensionIndexPointer, int(Rows))
	_, whole := d.Int(SliceThickness)
	for name, ok := range map[string]bool{
		"values are trimmed":        slices.Equal(d.Strings(ImageType), []string{"A", "", "B"}),
		"prose is one value":        slices.Equal(d.Strings(TextValue), []string{` a\b`}),
		"signed integer":            slices.Equal(d.Ints(InstanceNumber), []int{12}),
		"one bad number voids all":  d.Floats(PixelSpacing) == nil,
		"a fraction is no integer":  !whole,
		"a tag is two words":        bytes.Equal(d.Bytes(DimensionIndexPointer), []byte{0x28, 0, 0x10, 0}),
		"absent sequences chain":    d.Item(ContentSequence).Item(ContentSequence).String(TextValue) == "",
		"a clone is a set apart":    !d.Clone().Delete(ImageType).Has(ImageType) && d.Has(ImageType),
		"copy takes what is there":  slices.Equal(New().Copy(d, Rows, ImageType).Tags(), []Tag{ImageType}),
		"empty is not absent":       New().Set(Rows).Has(Rows),
		"a tag names its attribute": Rows.String() == "Rows (0028,0010)",
	} {
		if !ok {
			t.Error(name)
		}
	}
}

func TestMetaGroupGetsItsLength(t *testing.T) {
	got := encoded(t, New().Set(TransferSyntaxUID, "1").SetInt(FileMetaInformationGroupLength, 99), ImplicitVRLittleEndian)
	if want := implicit(FileMetaInformationGroupLength, "\x0A\x00\x00\x00") +
		implicit(TransferSyntaxUID, "1\x00"); string(got) != want {
		t.Fatalf("got % X", got)
	}
}

func TestValueTooLongForItsVRTravelsAsUN(t *testing.T) {
	want := slices.Repeat([]string{"1.2.3"}, 20000)
	got := decoded(t, encoded(t, New().Set(FailedSOPInstanceUIDList, want...), ExplicitVRLittleEndian),
		ExplicitVRLittleEndian)
	if !slices.Equal(got.Strings(FailedSOPInstanceUIDList), want) {
		t.Fatal("the values differ")
	}
}

func TestPixelsMustSuitTheSyntax(t *testing.T) {
	if Encode(io.Discard, New().SetBytes(PixelData, []byte{1, 2}), JPEGLossless) == nil ||
		Encode(io.Discard, New().SetFrames([]byte{1, 2}), ExplicitVRLittleEndian) == nil {
		t.Fatal("a data set was written that no reader could decode")
	}
}

func TestDeriveUID(t *testing.T) {
	uid := DeriveUID("ab", "c")
	if !regexp.MustCompile(`^2\.25\.[1-9]\d{0,38}$`).MatchString(uid) || uid == DeriveUID("a", "bc") ||
		uid != DeriveUID("ab", "c") {
		t.Fatalf("got %s", uid)
	}
}
