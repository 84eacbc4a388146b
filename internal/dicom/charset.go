package dicom

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const escape = 0x1B

// A charset turns the bytes of a text into UTF-8.
type charset struct {
	// declared is the value of SpecificCharacterSet under which the bytes may be written again; "" if there is none.
	declared string
	// initial decodes whatever no escape sequence governs.
	initial encoding.Encoding
	// guessed is set where the data set named no character set. Such bytes are written again under none, because a peer
	// may guess otherwise, and must then read the copy as it reads the source.
	guessed bool
}

var (
	unicodeSet     = &charset{declared: "ISO_IR 192", initial: unicode.UTF8}
	guessedUnicode = &charset{initial: unicode.UTF8, guessed: true}
	guessedLatin   = &charset{initial: charmap.Windows1252, guessed: true}
)

// A repertoire is a row of the tables in PS3.3 C.12.1.1.2.
type repertoire struct {
	number   string // in the ISO-IR register
	escape   string
	encoding encoding.Encoding // of the bytes above 127; nil for a set that replaces those below
}

var repertoires = []repertoire{
	{"6", "(B", nil},
	{"14", "(J", nil},
	{"87", "$B", nil},
	{"159", "$(D", nil},
	{"100", "-A", charmap.Windows1252},
	{"101", "-B", charmap.ISO8859_2},
	{"109", "-C", charmap.ISO8859_3},
	{"110", "-D", charmap.ISO8859_4},
	{"144", "-L", charmap.ISO8859_5},
	{"127", "-G", charmap.ISO8859_6},
	{"126", "-F", charmap.ISO8859_7},
	{"138", "-H", charmap.ISO8859_8},
	{"148", "-M", charmap.ISO8859_9},
	{"203", "-b", charmap.ISO8859_15},
	{"166", "-T", charmap.Windows874},
	{"13", ")I", japanese.ShiftJIS},
	{"149", "$)C", korean.EUCKR},
	{"58", "$)A", simplifiedchinese.GBK},
}

var termPunctuation = strings.NewReplacer(" ", "", "_", "", "-", "")

// parseCharset reads a value of SpecificCharacterSet, however its terms are punctuated. It returns nil for
// the default repertoire, and ok is false for a term that it does not know.
func parseCharset(value string) (set *charset, ok bool) {
	set = &charset{}
	terms := strings.Split(value, `\`)
	for i, term := range terms {
		key := termPunctuation.Replace(strings.ToUpper(term))
		switch key {
		case "":
			continue
		case "ISOIR192", "UTF8":
			return unicodeSet, true
		case "GB18030", "GBK":
			return &charset{declared: key, initial: simplifiedchinese.GB18030}, true
		}
		number := strings.TrimPrefix(strings.TrimPrefix(key, "ISO2022IR"), "ISOIR")
		row := slices.IndexFunc(repertoires, func(r repertoire) bool { return r.number == number })
		if row < 0 {
			return nil, false
		}
		r := repertoires[row]
		// Korean is often written without escape sequences, so a later term's character set applies from the start.
		if set.initial == nil {
			set.initial = r.encoding
		}
		switch multibyte := r.escape[0] == '$'; {
		case multibyte && len(terms) == 1:
			terms[i] = `\ISO 2022 IR ` + number
		case len(terms) > 1:
			terms[i] = "ISO 2022 IR " + number
		case r.encoding == nil:
			return nil, true
		case strings.Contains(key, "2022"):
			terms[i] = "ISO 2022 IR " + number
		default:
			terms[i] = "ISO_IR " + number
		}
	}
	if set.declared = strings.Join(terms, `\`); strings.Trim(set.declared, `\ `) == "" {
		return nil, true
	}
	if set.initial == nil {
		set.initial = japanese.ShiftJIS
	}
	return set, true
}

// guessCharset is for text that is not ASCII, in a data set that names no character set.
func guessCharset(text []byte) *charset {
	if utf8.Valid(text) && bytes.IndexByte(text, escape) < 0 {
		return guessedUnicode
	}
	return guessedLatin
}

// always begins the name of a character set that also overrules a declared one.
const always = "always "

func lookupCharset(name string) (*charset, error) {
	name = strings.TrimPrefix(name, always)
	if set, ok := parseCharset(name); ok {
		if set != nil && (strings.Contains(set.declared, "2022") || set.initial == japanese.ShiftJIS) {
			// A sender that names no character set seldom writes escape sequences, so its bytes must not be written
			// again under this term.
			set.declared = ""
		}
		return set, nil
	}
	if enc, err := htmlindex.Get(name); err == nil {
		return &charset{initial: enc}, nil
	}
	return nil, fmt.Errorf(
		"unknown character set %q; use a DICOM term such as ISO_IR 100 or ISO 2022 IR 149, or a name such as shift_jis", name)
}

// CheckCharset returns an error unless AssumeCharset knows the name.
func CheckCharset(name string) error {
	_, err := lookupCharset(name)
	return err
}

// AssumeCharset says how to read text for which the data set named no character set. The name is a DICOM term or one
// from the WHATWG Encoding Standard, such as shift_jis. With "", such text stays UTF-8 if valid as that, or else
// Latin-1. After the word "always", the name counts for all text.
func (d *Dataset) AssumeCharset(name string) error {
	set, err := lookupCharset(name)
	if set != nil {
		d.walk(func(e *element) {
			if e.charset != nil && (e.charset.guessed || strings.HasPrefix(name, always)) {
				e.charset = set
			}
		})
	}
	return err
}

// sharedCharset returns the value of SpecificCharacterSet that covers the bytes of every text, "" if all are ASCII.
func (d *Dataset) sharedCharset() (declared string, ok bool) {
	ok = true
	d.walk(func(e *element) {
		if e.charset != nil {
			ok = ok && e.charset.declared != "" && (declared == "" || declared == e.charset.declared)
			declared = e.charset.declared
		}
	})
	return declared, ok
}

// leavesUndeclared reports whether some text came without a character set, and no attribute beside it needs one.
func (d *Dataset) leavesUndeclared() (guessed bool) {
	d.walk(func(e *element) { guessed = guessed || e.charset != nil && e.charset.guessed })
	return guessed && !d.needsCharset()
}

// needsCharset reports whether an attribute, outside the sequences, has text in a character set that is known.
func (d *Dataset) needsCharset() bool {
	return d != nil && slices.ContainsFunc(d.elements, func(e element) bool {
		return e.charset != nil && !e.charset.guessed
	})
}

func plain(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf || b == escape })
}

// decode follows the escape sequences of ISO 2022 wherever they occur.
func (c *charset) decode(text []byte, vr VR) string {
	delimiters := "\\"
	if vr == "PN" {
		delimiters = "\\^="
	} else if vr.prose() {
		delimiters = "\r\n\t\f"
	}
	runs := bytes.Split(text, []byte{escape})
	out := convert(c.initial, runs[0])
	upper, lower := c.initial, "6"
	for _, run := range runs[1:] {
		for _, r := range repertoires {
			if rest, ok := bytes.CutPrefix(run, []byte(r.escape)); ok {
				if run = rest; r.encoding != nil {
					upper = r.encoding
				} else {
					lower = r.number
				}
				break
			}
		}
		if lower == "87" || lower == "159" {
			out = append(out, convert(japanese.EUCJP, kanjiToEUC(run, lower == "159"))...)
			continue
		}
		if end := bytes.IndexAny(run, delimiters); end >= 0 { // a delimiter restores the initial set
			out = append(out, convert(upper, run[:end])...)
			run, upper = run[end:], c.initial
		}
		out = append(out, convert(upper, run)...)
	}
	return string(out)
}

// kanjiToEUC rewrites JIS X 0208 or, if supplementary, JIS X 0212 as EUC-JP.
func kanjiToEUC(run []byte, supplementary bool) (euc []byte) {
	for ; len(run) > 0; run = run[1:] {
		switch {
		case run[0] >= utf8.RuneSelf:
			euc = append(euc, 0x8E, run[0]) // half-width katakana
		case run[0] <= ' ' || len(run) == 1:
			euc = append(euc, run[0])
		default:
			if supplementary {
				euc = append(euc, 0x8F)
			}
			euc = append(euc, run[0]|0x80, run[1]|0x80)
			run = run[1:]
		}
	}
	return euc
}

func convert(from encoding.Encoding, text []byte) []byte {
	// These decoders replace what is invalid and never fail.
	out, _ := from.NewDecoder().Bytes(text)
	return out
}
