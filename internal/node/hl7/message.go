// Package hl7 reads and writes the few messages of HL7 v2.5.1 that the node needs, and carries them over MLLP.
package hl7

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// Message is one that was received. Its zero value has no segment.
type Message struct {
	segments []segment
	raw      string
	charset  encoding.Encoding // nil for one that is not known

	// The delimiters are the sender's choice (HL7 v2.5.1 section 2.5.4).
	field, component, repetition, escape, subcomponent string
}

// A segment holds its name, and then each field at its number.
type segment []value

// A value is a field or a part of one, as it was sent.
type value struct {
	of  *Message
	raw string
}

// Parse reads a message, which is in the character set assumed unless it names one. A segment may end with any kind of
// line end. The error is a *Fault, and the message is never nil.
func Parse(data []byte, assumed Charset) (*Message, error) {
	m := &Message{raw: strings.TrimLeft(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n")}
	const headerSize = len(`MSH|^~\&`)
	if len(m.raw) < headerSize || m.raw[:3] != "MSH" {
		return m, reject(segmentSequence, "the message does not begin with an MSH segment")
	}
	delimiters := m.raw[3:headerSize]
	for i, d := range []byte(delimiters) {
		if !strings.ContainsRune(punctuation, rune(d)) || strings.IndexByte(delimiters, d) != i {
			return m, reject(dataType, "MSH-1 and MSH-2 do not hold five different delimiters")
		}
	}
	m.field, m.component, m.repetition, m.escape, m.subcomponent =
		delimiters[:1], delimiters[1:2], delimiters[2:3], delimiters[3:4], delimiters[4:]

	for line := range strings.FieldsFuncSeq(m.raw, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if strings.HasPrefix(line, "MSH") { // Its first field is the separator itself.
			line = "MSH" + m.field + line[3:]
		}
		m.segments = append(m.segments, value{m, line}.split(m.field))
	}
	name := strings.ToUpper(strings.TrimSpace(m.segments[0].at(18).first().raw))
	if name == "" || name == "ASCII" {
		name = assumed.name()
	}
	m.charset = charsetNamed(name)
	return m, nil
}

const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

// charsetNamed knows the sets of table 0211 in which no byte of a letter can be taken for a delimiter.
func charsetNamed(name string) encoding.Encoding {
	if part, ok := strings.CutPrefix(name, "8859/"); ok {
		charset, _ := ianaindex.IANA.Encoding("ISO-8859-" + part) // It is nil after an error.
		return charset
	}
	if strings.TrimPrefix(name, "UNICODE ") == "UTF-8" {
		return unicode.UTF8
	}
	return nil
}

// checkCharset returns an error unless all of the message can be read as text.
func (m *Message) checkCharset() error {
	switch {
	case m.charset == nil:
		return reject(tableValue, "MSH-18 is not supported; use UNICODE UTF-8, or one from 8859/1 to 8859/15")
	case m.charset == unicode.UTF8 && !utf8.ValidString(m.raw):
		return fail(dataType, "the message is not valid UTF-8; name its character set in MSH-18")
	}
	return nil
}

// segment returns the first with a name, or an empty one.
func (m *Message) segment(name string) segment {
	for _, s := range m.segments {
		if s.name() == name {
			return s
		}
	}
	return nil
}

func (s segment) name() string { return s.at(0).raw }

func (s segment) at(number int) value {
	if number < len(s) {
		return s[number]
	}
	return value{of: new(Message)}
}

func (v value) split(delimiter string) (parts segment) {
	if v.raw == "" {
		return nil
	}
	for part := range strings.SplitSeq(v.raw, delimiter) {
		parts = append(parts, value{v.of, part})
	}
	return parts
}

func (v value) repetitions() []value { return v.split(v.of.repetition) }

func (v value) first() value { return v.split(v.of.repetition).at(0) }

// component counts from 1, in the first repetition.
func (v value) component(number int) value { return v.first().split(v.of.component).at(number - 1) }

// subcomponent counts from 1.
func (v value) subcomponent(number int) value { return v.split(v.of.subcomponent).at(number - 1) }

// null is the value that deletes what the receiver has. An empty field leaves that as it is.
const null = `""`

func (v value) isNull() bool { return v.raw == null }

// text is the first subcomponent of the first component, without escapes and outer spaces.
func (v value) text() string { return v.component(1).subcomponent(1).whole() }

// whole is text for a value that has no parts, so that a delimiter which the sender did not escape does not cut it.
func (v value) whole() string {
	if v.raw == "" || v.isNull() {
		return ""
	}
	text := v.unescaped()
	if v.of.charset != nil {
		text, _ = v.of.charset.NewDecoder().String(text) // A decoder replaces what it cannot read.
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, string(utf8.RuneError)))
}

// unescaped keeps a sequence that it does not know as it is.
func (v value) unescaped() string {
	m := v.of
	meanings := map[string]string{
		"F": m.field, "S": m.component, "R": m.repetition, "E": m.escape, "T": m.subcomponent, ".br": "\n", "H": "", "N": "",
	}
	var text strings.Builder
	for rest := v.raw; ; {
		before, after, _ := strings.Cut(rest, m.escape)
		sequence, after, closed := strings.Cut(after, m.escape)
		if !closed {
			return text.String() + rest
		}
		meaning, known := meanings[sequence]
		if digits, isHex := strings.CutPrefix(sequence, "X"); isHex {
			bytes, err := hex.DecodeString(digits)
			meaning, known = string(bytes), err == nil
		}
		if !known {
			meaning = m.escape + sequence + m.escape
		}
		text.WriteString(before + meaning)
		rest = after
	}
}
