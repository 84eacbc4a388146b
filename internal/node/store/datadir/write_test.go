package datadir

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "accounts.json")
	if err := WriteFile(path, dir, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := Write(path, dir, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half of the new")
		return io.ErrUnexpectedEOF
	})
	text, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(dir)
	if !errors.Is(err, io.ErrUnexpectedEOF) || string(text) != "old" || len(entries) != 1 {
		t.Fatalf("got %v, with %q in %v", err, text, entries)
	}
	if info, err := entries[0].Info(); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v, want a file that only its owner may read", info, err)
	}
}
