// Package cases reads a collection of scans with their reports: a folder for each case.
package cases

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dentinel/internal/dicom"
	"dentinel/internal/results/llm"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// The names that a case's folder may hold, beside its scan.
const (
	signedFile    = "signed.json"
	notesFile     = "case.json"
	reportsFolder = "reports_en"
	parsedSuffix  = ".parsed.json"
	toothFairy    = "cbct/volume.nii.gz"
)

// Case is one scan with its reports, or with the record that a person signed.
type Case struct{ Name, Folder string }

// Find lists the folders in root by name.
func Find(root string) ([]Case, error) {
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, fmt.Errorf("%w; give a folder that holds a folder for each case", err)
	}
	var found []Case
	for _, entry := range entries {
		c := Case{entry.Name(), filepath.Join(root, entry.Name())}
		if info, err := os.Stat(c.Folder); err == nil && info.IsDir() && !strings.HasPrefix(c.Name, ".") &&
			c.Name != "__MACOSX" {
			found = append(found, c)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("%s holds no folder; put each scan with its reports in a folder of its own", root)
	}
	return found, nil
}

// Reports returns the text files in reports_en, or else those beside the scan, by name.
func (c Case) Reports() (paths []string) {
	for _, folder := range []string{filepath.Join(c.Folder, reportsFolder), c.Folder} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".txt") && !strings.HasPrefix(name, ".") {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
		if paths != nil {
			break
		}
	}
	return paths
}

// Readings parses each report. Where NAME.parsed.json lies beside NAME.txt, that is its reading.
func (c Case) Readings() ([]report.Reading, error) {
	var readings []report.Reading
	for _, path := range c.Reports() {
		reading, err := readJSON[report.Reading](strings.TrimSuffix(path, filepath.Ext(path)) + parsedSuffix)
		if err != nil {
			return nil, err
		}
		if reading == nil {
			text, err := llm.ReadText(path)
			if err != nil {
				return nil, err
			}
			reading = new(report.Parse(text))
		}
		readings = append(readings, *reading)
	}
	if readings == nil {
		return nil, fmt.Errorf("it has no report; put a .txt file in its folder or in %s", reportsFolder)
	}
	return readings, nil
}

// Signed returns nil if nobody signed a record of this case.
func (c Case) Signed() (*evidence.Record, error) {
	record, err := readJSON[evidence.Record](filepath.Join(c.Folder, signedFile))
	if record != nil && record.Schema != evidence.Schema {
		return nil, fmt.Errorf("%s is no evidence record of schema %d; export it again", signedFile, evidence.Schema)
	}
	return record, err
}

// notes supply what the scan's header lacks.
type notes struct {
	Patient        string      `json:"patient"`
	SliceDirection string      `json:"slice_direction"`
	Axes           volume.Axes `json:"axes"`
}

func (c Case) notes() (notes, error) {
	n, err := readJSON[notes](filepath.Join(c.Folder, notesFile))
	if n == nil {
		return notes{}, err
	}
	return *n, nil
}

// Patient is equal for the cases of one patient: the key in case.json, or else the ID in the scan's header,
// which may be nil, or else the case's name.
func (c Case) Patient(header *dicom.Dataset) (string, error) {
	n, err := c.notes()
	switch {
	case n.Patient != "":
		return "key " + n.Patient, nil
	case header != nil && header.String(dicom.PatientID) != "":
		// The issuer is left out. Taking two patients for one does no harm, but one patient must not be both trained and
		// tested on.
		return "id " + header.String(dicom.PatientID), err
	}
	return "case " + c.Name, err
}

// Scan loads the case's one scan.
func (c Case) Scan(ctx context.Context) (*volume.Scan, error) {
	n, err := c.notes()
	options := volume.Options{SliceDirection: n.SliceDirection, Axes: n.Axes}
	if err := errors.Join(err, options.Check()); err != nil {
		return nil, err
	}
	root := filepath.Join(c.Folder, toothFairy)
	if _, err := os.Stat(root); err != nil {
		root = c.Folder
	}
	input, err := volume.Discover(ctx, root)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	var loads []func() (*volume.Scan, error)
	for _, series := range input.Series {
		if series.NIfTI {
			loads = append(loads, func() (*volume.Scan, error) {
				return volume.LoadNIfTI(ctx, series.Sources[0], options, nil)
			})
		} else if plan, why := volume.PlanSeries(ctx, series.Sources, options); why == nil {
			loads = append(loads, func() (*volume.Scan, error) { return plan.Load(ctx, func(int) {}) })
		} else if err == nil || errors.Is(err, volume.ErrNotAScan) {
			err = why
		}
	}
	switch len(loads) {
	case 0:
		return nil, err
	case 1:
		return loads[0]()
	}
	return nil, fmt.Errorf("it holds %d scans; keep only the one that was reported", len(loads))
}

// Stamp changes when any file but a report or a record does.
func (c Case) Stamp() (string, error) {
	var stamp strings.Builder
	err := fs.WalkDir(os.DirFS(c.Folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == signedFile || strings.EqualFold(filepath.Ext(path), ".txt") ||
			strings.HasSuffix(path, parsedSuffix) {
			return err
		}
		info, err := os.Stat(filepath.Join(c.Folder, path))
		if err == nil {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
		}
		return err
	})
	return stamp.String(), err
}

// readJSON returns nil for a file that does not exist.
func readJSON[T any](path string) (*T, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	text, err := llm.ReadText(path)
	if err != nil {
		return nil, err
	}
	value := new(T)
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return nil, fmt.Errorf("%s: %w; fix or remove it", filepath.Base(path), err)
	}
	return value, nil
}
