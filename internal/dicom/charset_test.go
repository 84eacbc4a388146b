package dicom

import (
	"strings"
	"testing"

	"dentinel/internal/testkit/must"
)

// The Japanese, Korean and Chinese names with escape sequences are the examples of PS3.5 Annexes H to K.
var names = []struct{ charset, bytes, want string }{
	{"ISO_IR 100", "M\xFCller", "Müller"},
	{"ISO IR 100", "M\xFCller", "Müller"},
	{"ISO_IR 144", "\xB8\xD2\xD0\xDD", "Иван"},
	{"ISO_IR 192", "王^小東", "王^小東"},
	{"GB18030", "\xCD\xF5^\xD0\xA1\xB6\xAB", "王^小东"},
	{"GBK", "\x81\x5C", "乗"}, // its second byte is a backslash
	{`\ISO 2022 IR 87`, "Yamada=\x1B$B;3ED\x1B(B^\x1B$BB@O:\x1B(B=\x1B$B$d$^$@\x1B(B", "Yamada=山田^太郎=やまだ"},
	{`ISO 2022 IR 13\ISO 2022 IR 87`, "\xD4\xCF\xC0\xDE=\x1B$B;3ED\x1B(J", "ﾔﾏﾀﾞ=山田"},
	{`\ISO 2022 IR 87\ISO 2022 IR 159`, "\x1B$(Dl?\x1B$B30\x1B(B", "鷗外"},
	{`\ISO 2022 IR 149`, "Hong=\x1B$)C\xFB\xF3^\x1B$)C\xD1\xCE\xD4\xD7=\x1B$)C\xC8\xAB", "Hong=洪^吉洞=홍"},
	{`\ISO 2022 IR 149`, "\xC8\xAB^\xB1\xE6\xB5\xBF", "홍^길동"},
	{`\ISO 2022 IR 58`, "Zhang=\x1B$)A\xD5\xC5", "Zhang=张"},
	{`ISO 2022 IR 100\ISO 2022 IR 144`, "\x1B-L\xB8\xD2^Jos\xE9", "Ив^José"},
	{"", "M\xFCller", "Müller"},
	{"", "Müller", "Müller"},
	{"", "\x1B$B;3ED\x1B(B", "山田"},
}

func named(t *testing.T, charset, name string) *Dataset {
	t.Helper()
	return decoded(t, []byte(explicit(SpecificCharacterSet, "CS", charset)+explicit(PatientName, "PN", name)),
		ExplicitVRLittleEndian)
}

func rewritten(t *testing.T, d *Dataset) *Dataset {
	t.Helper()
	return decoded(t, encoded(t, d, ExplicitVRLittleEndian), ExplicitVRLittleEndian)
}

func TestACopiedNameStaysTheSame(t *testing.T) {
	for _, c := range names {
		source := named(t, c.charset, c.bytes)
		if got := source.String(PatientName); got != c.want {
			t.Errorf("%s: read %q, want %q", c.charset, got, c.want)
		}
		alone := rewritten(t, New().Copy(source, PatientName))
		if got := alone.String(PatientName); got != c.want || alone.Has(SpecificCharacterSet) != (c.charset != "") {
			t.Errorf("%s: copied as %q in %q", c.charset, got, alone.String(SpecificCharacterSet))
		}
		if got := alone.Bytes(PatientName); string(got[:len(c.bytes)]) != c.bytes {
			t.Errorf("%s: the bytes became %q", c.charset, got)
		}
		mixed := rewritten(t, New().Copy(source, PatientName).SetItems(ContentSequence, New().Set(TextValue, "30° ≥")))
		if mixed.String(PatientName) != c.want || mixed.Item(ContentSequence).String(TextValue) != "30° ≥" ||
			mixed.Has(SpecificCharacterSet) != (c.charset != "") ||
			c.charset == "" && !strings.HasPrefix(string(mixed.Bytes(PatientName)), c.bytes) {
			t.Errorf("%s: beside other text it became\n%s", c.charset, dump(mixed))
		}
	}
}

func TestAssumeCharset(t *testing.T) {
	for _, c := range []struct{ declared, assumed, bytes, want, written string }{
		{"", "ISO 2022 IR 149", "\xC8\xAB", "홍", "ISO_IR 192"},
		{"", "shift_jis", "\x8E\x52\x93\x63", "山田", "ISO_IR 192"},
		{"", "ISO_IR 144", "\xB8\xD2", "Ив", "ISO_IR 144"},
		{"ISO_IR 6", "ISO_IR 144", "\xB8\xD2", "Ив", "ISO_IR 144"},
		{"ISO_IR 100", "ISO_IR 144", "\xE9", "é", "ISO_IR 100"},
		{"ISO_IR 100", "always ISO_IR 144", "\xB8\xD2", "Ив", "ISO_IR 144"},
		{"ISO_IR 144", "always windows-1251", "\xC8\xE2", "Ив", "ISO_IR 192"},
		{"ISO_IR 192", "always ISO 2022 IR 149", "\xC8\xAB", "홍", "ISO_IR 192"},
	} {
		d := named(t, c.declared, c.bytes)
		must.Succeed(t, d.AssumeCharset(c.assumed))
		if got := rewritten(t, d); got.String(PatientName) != c.want || got.String(SpecificCharacterSet) != c.written {
			t.Errorf("%+v: got %q in %q", c, got.String(PatientName), got.String(SpecificCharacterSet))
		}
	}
	if CheckCharset("Klingon") == nil || CheckCharset("always") == nil || CheckCharset("") != nil {
		t.Error("CheckCharset misjudges")
	}
}
