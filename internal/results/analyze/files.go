package analyze

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"dentinel/sr"
)

// Result objects have a prefix, so that none replaces a scan's own file in the same folder.
const objectPrefix, objectSuffix = "dentinel-", ".dcm"

// writeFile makes a file appear whole or not at all. It does not sync the folder, which a network share may not allow.
func writeFile(dir, name string, content io.WriterTo) error {
	file, err := renameio.NewPendingFile(filepath.Join(dir, name), renameio.WithTempDir(dir),
		renameio.WithPermissions(0o640))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // It does nothing once the file is in place.
	if _, err := content.WriteTo(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// ReadJSON reads a file of a result folder.
func ReadJSON(dir, name string, into any) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
	}
	return nil
}

// ReadOptional is ReadJSON for a file that only some jobs have.
func ReadOptional(dir, name string, into any) error {
	if err := ReadJSON(dir, name, into); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// WriteJSON writes a file of a result folder.
func WriteJSON(dir, name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(dir, name, bytes.NewReader(append(data, '\n')))
}

func writeObjects(dir string, objects ...sr.Object) ([]Object, error) {
	var written []Object
	sections := 0
	for _, o := range objects {
		name := objectPrefix + string(o.Kind) + objectSuffix
		if o.Kind == sr.Sections {
			sections++
			name = sectionFile(sections)
		}
		if err := writeFile(dir, name, bytes.NewReader(o.Data)); err != nil {
			return nil, err
		}
		written = append(written, Object{string(o.Kind), name, o.SOPClassUID, o.SOPInstanceUID, o.SeriesInstanceUID})
	}
	return written, nil
}

func sectionFile(number int) string {
	return fmt.Sprintf("%s%s-%03d%s", objectPrefix, sr.Sections, number, objectSuffix)
}

// clearResults removes the files of an earlier run, so that they cannot be mistaken for this run's.
func clearResults(dir string) error {
	for _, kind := range sr.Kinds() {
		if err := remove(dir, objectPrefix+string(kind)+objectSuffix); err != nil {
			return err
		}
	}
	for number := 1; os.Remove(filepath.Join(dir, sectionFile(number))) == nil; number++ {
	}
	return errors.Join(remove(dir, EvidenceFile), remove(dir, ReportFile), remove(dir, RewriteFile), clearExports(dir))
}

func remove(dir, name string) error {
	if err := os.Remove(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
