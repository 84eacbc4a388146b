package llm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"dentinel/internal/text"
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
	data, err := text.Decode(raw, nil)
	if err != nil || bytes.ContainsAny(data, "\x00\x1b") || bytes.HasPrefix(data, []byte("%PDF")) ||
		bytes.HasPrefix(data, []byte(`{\rtf`)) {
		return "", fmt.Errorf("%s is %w; save it as UTF-8 text", path, ErrNotText)
	}
	return string(data), nil
}
