package datadir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces a file with what fill writes, so that after a crash it is there whole or not at all. Only its owner
// may read it. A crash may leave a temporary file in the folder scratch, which must be on the same file system.
func Write(path, scratch string, fill func(io.Writer) error) error {
	file, err := renameio.TempFile(scratch, path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // It does nothing once the file is in place.
	if err := fill(file); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return Sync(filepath.Dir(path)) // renameio syncs the file, but not its new name.
}

// WriteFile is Write for bytes.
func WriteFile(path, scratch string, data []byte) error {
	return Write(path, scratch, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteFile replaces an entry. Its temporary file is in Work, which each start empties.
func (d *Dir) WriteFile(name string, data []byte) error {
	return WriteFile(d.Path(name), d.Path(Work), data)
}

// Install moves a finished folder to its place, so that after a crash it is there whole or not at all.
func (d *Dir) Install(draft, name string) error {
	if err := SyncAll(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, d.Path(name)); err != nil {
		return err
	}
	return Sync(filepath.Dir(d.Path(name)))
}

// SyncAll flushes a file, or a folder with all that is in it.
func SyncAll(root string) error {
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return Sync(path)
	})
}

// Sync flushes a file or a folder's entries to the disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
