package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const scratchPrefix = "dentinel-worker-"

// scratch is a folder under $TMPDIR, locked for as long as its worker lives.
type scratch struct{ *os.File }

// newScratch also removes the folders of workers that were killed, which may hold scans.
func newScratch() (scratch, error) {
	root, err := filepath.Abs(os.TempDir())
	if err != nil {
		return scratch{}, err
	}
	entries, _ := os.ReadDir(root) // What cannot be listed or locked is somebody else's.
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), scratchPrefix) {
			if orphan, err := lockScratch(filepath.Join(root, entry.Name())); err == nil {
				orphan.remove()
			}
		}
	}
	// A worker that starts at the same moment may take the new folder for an orphan.
	for range 3 {
		var path string
		if path, err = os.MkdirTemp(root, scratchPrefix); err != nil {
			break
		}
		var s scratch
		if s, err = lockScratch(path); err == nil {
			return s, nil
		}
	}
	return scratch{}, fmt.Errorf("cannot make a scratch folder (%w); set TMPDIR to a folder that this user may write", err)
}

func lockScratch(path string) (scratch, error) {
	folder, err := os.Open(path)
	if err != nil {
		return scratch{}, err
	}
	if err = unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		_ = folder.Close()
	}
	return scratch{folder}, err
}

func (s scratch) remove() {
	_ = os.RemoveAll(s.Name()) // The next worker tries again.
	_ = s.Close()
}
