package llm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextBytes is the size of the largest report that is read.
const MaxTextBytes = 256 << 10

// ErrNotText marks a file that was read, but is too large or no plain text.
var ErrNotText = errors.New("not the plain text of one report or record")

// ReadText reads a report that was saved as UTF-8, as UTF-16 with a byte order mark, or as Windows-1252.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	raw, err := io.ReadAll(io.LimitReader(file, MaxTextBytes+1))
	if err != nil {
		return "", err
	}
	if len(raw) > MaxTextBytes {
		return "", fmt.Errorf("%s is %w: it is larger than %d KiB", path, ErrNotText, MaxTextBytes>>10)
	}
	unmarked := encoding.Nop
	if !utf8.Valid(raw) {
		unmarked = charmap.Windows1252
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), raw)
	if err != nil || bytes.ContainsAny(text, "\x00\x1b") || bytes.HasPrefix(text, []byte("%PDF")) || bytes.HasPrefix(text, []byte(`{\rtf`)) {
		return "", fmt.Errorf("%s is %w; save it as UTF-8 text", path, ErrNotText)
	}
	return string(text), nil
}
