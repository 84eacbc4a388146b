package analyze

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"dentinel/sr"
)

// Result objects have a prefix, so that none replaces a scan's own file in the same folder.
const objectPrefix, objectSuffix = "dentinel-", ".dcm"

// writeFile makes a file appear whole or not at all.
func writeFile(dir, name string, data []byte) error {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".part", data, 0o640); err != nil {
		_ = os.Remove(path + ".part")
		return err
	}
	return os.Rename(path+".part", path)
}

func writeJSON(dir, name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(dir, name, append(data, '\n'))
}

func writeObjects(dir string, objects ...sr.Object) ([]Object, error) {
	var written []Object
	for _, o := range objects {
		name := objectPrefix + string(o.Kind) + objectSuffix
		if err := writeFile(dir, name, o.Data); err != nil {
			return nil, err
		}
		written = append(written, Object{string(o.Kind), name, o.SOPClassUID, o.SOPInstanceUID, o.SeriesInstanceUID})
	}
	return written, nil
}

// clearResults removes what an earlier run wrote, which would otherwise pass for this one's.
func clearResults(dir string) error {
	for _, kind := range []sr.Kind{sr.Evidence, sr.Narrative, sr.Segmentation, sr.PDF, sr.Panorama} {
		if err := remove(dir, objectPrefix+string(kind)+objectSuffix); err != nil {
			return err
		}
	}
	return errors.Join(remove(dir, EvidenceFile), remove(dir, ReportFile))
}

func remove(dir, name string) error {
	if err := os.Remove(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
