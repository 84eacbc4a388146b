package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Checksums is the file in a job's folder that has the size and the checksum of each file that was committed there.
const Checksums = "checksums.json"

type checksum struct {
	Size int64  `json:"size"`
	CRC  uint32 `json:"crc32c"`
}

// Seal records the checksums of the files in a folder, which must not change afterwards.
func (d *Dir) Seal(folder string) error {
	root, sums := os.DirFS(folder), map[string]checksum{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || name == Checksums {
			return err
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		sum := NewCRC()
		size, err := io.Copy(sum, file)
		sums[name] = checksum{size, sum.Sum32()}
		return errors.Join(err, file.Close())
	})
	if err != nil {
		return err
	}
	text, err := json.Marshal(sums)
	if err != nil {
		return err
	}
	return WriteFile(filepath.Join(folder, Checksums), d.Path(Work), text)
}

// VerifyResults returns ErrDamaged unless some files of a job, or with no names all, are as they were sealed. It passes
// over a name that the job never had.
func (d *Dir) VerifyResults(jobID string, names ...string) error {
	var sums map[string]checksum
	folder := filepath.Join(Results, jobID)
	text, err := os.ReadFile(d.Path(folder, Checksums))
	if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(text, &sums) != nil {
		return fmt.Errorf("%w in %s", ErrDamaged, filepath.Join(folder, Checksums))
	} else if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		if len(names) > 0 && !slices.Contains(names, name) {
			continue
		}
		e := Extent{File: filepath.Join(folder, name), Size: sums[name].Size, CRC: sums[name].CRC}
		if info, err := os.Stat(d.Path(e.File)); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() != e.Size {
			return fmt.Errorf("%w: %s is missing or has another size", ErrDamaged, e.File)
		}
		if err := d.Verify(e); err != nil {
			return err
		}
	}
	return nil
}
