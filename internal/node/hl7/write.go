package hl7

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// Charset is a character set, as the settings name it. Any other value than Latin1 stands for UTF-8.
type Charset string

// Latin1 is ISO 8859-1.
const Latin1 Charset = "iso-8859-1"

// name is that of table 0211.
func (c Charset) name() string {
	if c == Latin1 {
		return "8859/1"
	}
	return "UNICODE UTF-8"
}

// holds reports whether a text can be written without a change.
func (c Charset) holds(text string) bool {
	return c != Latin1 || !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxLatin1 })
}

// plainSigns are for what ISO 8859-1 lacks, and Unicode does not take apart into a letter and an accent.
var plainSigns = strings.NewReplacer(
	"–", "-", "—", "-", "−", "-", "‘", "'", "’", "'", "“", `"`, "”", `"`, "…", "...", "≤", "<=", "≥", ">=",
	"Ł", "L", "ł", "l", "Đ", "D", "đ", "d", "ı", "i", "Œ", "OE", "œ", "oe")

// encode drops no character. One that the set lacks loses its accent, or else is written as its code point.
func (c Charset) encode(text string) []byte {
	if c != Latin1 {
		return []byte(text)
	}
	var encoded []byte
	for _, r := range plainSigns.Replace(norm.NFC.String(text)) {
		if b, ok := charmap.ISO8859_1.EncodeRune(r); ok {
			encoded = append(encoded, b)
		} else if base := norm.NFD.String(string(r))[0]; unicode.IsLetter(r) && base < unicode.MaxASCII {
			encoded = append(encoded, base)
		} else {
			encoded = fmt.Appendf(encoded, "<U+%04X>", r)
		}
	}
	return encoded
}

var escapes = map[rune]string{'|': `\F\`, '^': `\S\`, '~': `\R\`, '\\': `\E\`, '&': `\T\`}

// Escape keeps a text text, under the usual delimiters (HL7 v2.5.1 section 2.7). That goes for line ends and the bytes
// that frame a message too.
func Escape(text string) string {
	if text == null {
		return `\X2222\`
	}
	var escaped strings.Builder
	for _, r := range text {
		if sequence, ok := escapes[r]; ok {
			escaped.WriteString(sequence)
		} else if r < ' ' {
			fmt.Fprintf(&escaped, `\X%02X\`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// components joins texts into a field.
func components(texts ...string) string { return join("^", texts) }

func join(delimiter string, texts []string) string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = Escape(text)
	}
	return strings.TrimRight(strings.Join(escaped, delimiter), delimiter)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// formatted writes lines as the data type FT.
func formatted(text string) string {
	lines := strings.Split(strings.TrimRight(lineEnds.Replace(text), "\n"), "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, `\.br\`)
}

func timestamp(t time.Time) string { return t.Format("20060102150405-0700") }

// fields are those of a segment by their numbers, each escaped already.
type fields map[int]string

// A builder collects the segments of a message.
type builder struct{ strings.Builder }

func (b *builder) add(name string, f fields) {
	line := make([]string, slices.Max(slices.Collect(maps.Keys(f)))+1)
	for number, field := range f {
		line[number] = field
	}
	if line[0] = name; name == "MSH" { // Its first field is the separator itself.
		line = slices.Delete(line, 1, 2)
	}
	b.WriteString(strings.TrimRight(strings.Join(line, "|"), "|") + "\r")
}

// header adds MSH, with the fields that every message of ours has.
func (b *builder) header(f fields, at time.Time, charset Charset) {
	f[2], f[7], f[11], f[12], f[18] = `^~\&`, timestamp(at), "P", "2.5.1", charset.name()
	b.add("MSH", f)
}
