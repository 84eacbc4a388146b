package analyze

import (
	"archive/zip"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"dentinel/internal/results/export"
	"dentinel/internal/volume"
)

// Stored is a job's folder whose anatomy is to be exported.
type Stored struct {
	From string `json:"from"`
	// Status is as in export.Anatomy.
	Status string `json:"status"`
	// Relabeling is nil for a draft.
	Relabeling *Relabeling `json:"relabeling,omitempty"`
	// Folder holds the meshes within MeshesZip.
	Folder string `json:"folder"`
}

// exportStored writes MeshesZip or export.LabelsFile.
func exportStored(dir string, request Request) error {
	stored := request.Stored
	scan, err := ReadSource(stored.From)
	if err != nil {
		return err
	}
	a := export.Anatomy{Scan: scan.Grid, Status: stored.Status}
	if err := ReadJSON(stored.From, EvidenceFile, &a.Record); err != nil {
		return err
	}
	view, err := OpenView(stored.From)
	if err != nil {
		return err
	}
	defer func() { _ = view.Close() }()
	if a.Labels, err = view.Anatomy(); err != nil {
		return err
	}
	if stored.Relabeling != nil {
		stored.Relabeling.Correct(a.Labels, a.Record)
	}
	if slices.Contains(request.Export, export.STL) {
		err = zipMeshes(filepath.Join(dir, MeshesZip), stored.Folder, a)
	} else {
		err = writeExports(dir, request.Export, a)
	}
	if err != nil {
		return err
	}
	return WriteJSON(dir, OutcomeFile, Outcome{Version: Version, State: Analysed})
}

func zipMeshes(file, folder string, a export.Anatomy) error {
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(out)
	err = a.Write([]string{export.STL}, func(name string, content io.WriterTo) error {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: path.Join(folder, path.Base(name)), Modified: time.Now()})
		if err == nil {
			_, err = content.WriteTo(entry)
		}
		return err
	})
	return errors.Join(err, archive.Close(), out.Close())
}

func writeExports(dir string, formats []string, a export.Anatomy) error {
	return a.Write(formats, func(name string, content io.WriterTo) error {
		folder := filepath.Join(dir, path.Dir(name))
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return err
		}
		return writeFile(folder, path.Base(name), content)
	})
}

// clearExports leaves the files of other programs, which may have the same names.
func clearExports(dir string) error {
	for _, name := range export.Files() {
		if isExport(filepath.Join(dir, name)) {
			if err := remove(dir, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func isExport(file string) bool {
	content, err := os.Open(file)
	if err != nil {
		return false
	}
	defer func() { _ = content.Close() }()
	return export.Wrote(file, content)
}

// withoutExports leaves out the label volumes of an earlier run, unless there is nothing else.
func withoutExports(all []*volume.Series) []*volume.Series {
	scans := slices.DeleteFunc(slices.Clone(all), func(s *volume.Series) bool {
		return s.NIfTI && isExport(s.Sources[0].Path)
	})
	if len(scans) == 0 {
		return all
	}
	return scans
}
