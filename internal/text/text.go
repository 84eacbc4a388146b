// Package text turns the bytes of a file that a person saved into text.
package text

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8. A byte order mark decides the encoding. Data without one is UTF-8 if it is valid as
// that and has no NUL, and otherwise in the encoding fallback, for which nil means Windows-1252.
func Decode(data []byte, fallback encoding.Encoding) ([]byte, error) {
	if utf8.Valid(data) && !bytes.Contains(data, []byte{0}) {
		fallback = unicode.UTF8
	} else if fallback == nil {
		fallback = charmap.Windows1252
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(fallback.NewDecoder()), data)
	return decoded, err
}
