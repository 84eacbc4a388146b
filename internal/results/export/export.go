// Package export writes a scan's anatomy for planning software: as meshes in STL, and as a volume of labels in NIfTI.
package export

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// The formats.
const (
	STL   = "stl"
	NIfTI = "nifti"
)

// The names of what the formats give.
const (
	MeshFolder = "meshes"
	LabelsFile = "labels.nii.gz"
)

// The statuses of results that have not been retracted.
const (
	Draft  = "PRELIMINARY, UNVERIFIED draft"
	Signed = "VERIFIED"
)

// maker begins the description in each file's header.
const maker = "Dentinel; "

// Anatomy is what is exported.
type Anatomy struct {
	Scan   volume.Grid
	Labels *anatomy.Map
	Record evidence.Record
	// Status stands in the header of each file, which has room for about 50 characters.
	Status string
}

// Check returns an error for a format that is not known.
func Check(formats []string) error {
	for _, format := range formats {
		if format != STL && format != NIfTI {
			return fmt.Errorf("unknown format %q to export; use %s, %s or both", format, STL, NIfTI)
		}
	}
	return nil
}

// Write gives save each file of the formats, under a path with slashes. A structure that was not seen has no mesh.
func (a Anatomy) Write(formats []string, save func(name string, content io.WriterTo) error) error {
	claimed := anatomy.Claimed(a.Record)
	if slices.Contains(formats, STL) {
		boxes := boxesOf(a.Labels, claimed)
		for _, s := range structures() {
			var m mesh
			if s.canal != "" {
				m = tubes(a.Record.Canals[s.canal])
			} else {
				m = surface(a.Labels, claimed, boxes, s.labels)
			}
			if len(m.triangles) == 0 {
				continue
			}
			// 3D Slicer reads the coordinate system from these words.
			if err := save(s.file(), stl{m, maker + a.Status + "; SPACE=LPS mm"}); err != nil {
				return err
			}
		}
	}
	if slices.Contains(formats, NIfTI) {
		return save(LabelsFile, nifti{a.Scan, a.Labels.Cutter(a.Scan, claimed), maker + a.Status})
	}
	return nil
}

// A structure has one mesh: around some labels, or else around the centre line of a canal.
type structure struct {
	name   string
	labels []uint8
	canal  evidence.Side
}

func (s structure) file() string { return path.Join(MeshFolder, s.name+".stl") }

func structures() []structure {
	all := []structure{
		{name: "mandible", labels: []uint8{anatomy.Mandible, anatomy.LeftCanal, anatomy.RightCanal}},
		{name: "maxilla", labels: []uint8{anatomy.Maxilla}},
		{name: "canal-left", canal: evidence.Left},
		{name: "canal-right", canal: evidence.Right},
		{name: "sinus-left", labels: []uint8{anatomy.LeftSinus}},
		{name: "sinus-right", labels: []uint8{anatomy.RightSinus}},
		{name: "teeth-unnumbered", labels: []uint8{anatomy.Unnumbered}},
		{name: "implants", labels: []uint8{anatomy.Implant}},
		{name: "crowns", labels: []uint8{anatomy.Crown}},
		{name: "rootless-teeth", labels: []uint8{anatomy.Pontic}},
	}
	for _, position := range evidence.Positions() {
		all = append(all, structure{name: fmt.Sprint("tooth-", position), labels: []uint8{uint8(position)}})
	}
	return all
}

// Files returns every name that Write may give.
func Files() []string {
	names := []string{LabelsFile}
	for _, s := range structures() {
		names = append(names, s.file())
	}
	return names
}

// Wrote reports whether a file came from Write. Other programs use the same names, so its header decides.
func Wrote(name string, content io.Reader) bool {
	if strings.HasSuffix(name, LabelsFile) {
		return strings.HasPrefix(niftiDescription(content), maker)
	}
	start := make([]byte, len(maker))
	_, err := io.ReadFull(content, start)
	return err == nil && string(start) == maker
}
