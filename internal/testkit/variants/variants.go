// Package variants writes one scan in the forms that scanners and exporters give it, sound and faulty, and says what
// each must lead to.
package variants

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
)

// A Variant is one form of a scan. With neither Refusal nor Differs, it holds the scan's own voxels, each in its place.
type Variant struct {
	Name string
	// Refusal is a pattern for the reason why it gets no report. ByAnatomy says that it loads all the same.
	Refusal   string
	ByAnatomy bool
	// Differs says that it has other voxels, which show the same teeth.
	Differs bool
	// Malformed says that DCMTK cannot send it.
	Malformed bool

	// These are the steps from the scan to the files. Each may be absent.
	reshape  func(*volume.Volume) *volume.Volume
	edit     func(k int, image *dicom.Dataset)
	arrange  func(series) series
	compress string // a command that takes two files
	patch    func(file []byte) []byte
}

type series = []*dicom.Dataset

// Volume returns the voxels that the variant's files hold. The scan must have axial slices.
func (v Variant) Volume(scan *volume.Volume) *volume.Volume {
	if v.reshape == nil {
		return scan
	}
	return v.reshape(scan)
}

// Write writes the variant of a scan into a new folder.
func (v Variant) Write(t testing.TB, scan *volume.Volume, options volume.SeriesOptions) (dir string) {
	t.Helper()
	scan = v.Volume(scan)
	images := make(series, scan.Size[2])
	for k := range images {
		if images[k], _ = volume.SliceImage(scan, k, options); v.edit != nil {
			v.edit(k, images[k])
		}
	}
	if v.arrange != nil {
		images = v.arrange(images)
	}
	dir, plain := t.TempDir(), filepath.Join(t.TempDir(), "plain")
	for i, image := range images {
		path := filepath.Join(dir, fmt.Sprintf("%04d.dcm", i))
		if command := strings.Fields(v.compress); len(command) == 0 {
			must.Succeed(t, dicom.WriteFile(path, image, dicom.ExplicitVRLittleEndian))
		} else {
			must.Succeed(t, dicom.WriteFile(plain, image, dicom.ExplicitVRLittleEndian))
			peertest.Run(t, peertest.Tool(t, command[0], "dcmtk and libgdcm-tools"), append(command[1:], plain, path)...)
		}
		if v.patch != nil {
			must.Succeed(t, os.WriteFile(path, v.patch(must.Get(os.ReadFile(path))), 0o600))
		}
	}
	return dir
}

// replacing returns a patch for what the writer would not write.
func replacing(old, with string) func([]byte) []byte {
	return func(file []byte) []byte {
		if !bytes.Contains(file, []byte(old)) {
			panic(fmt.Sprintf("the file has no %q", old))
		}
		return bytes.Replace(file, []byte(old), []byte(with), 1)
	}
}

// withPrivate returns a patch that adds an encoded element (0009,1001).
func withPrivate(element string) func([]byte) []byte {
	const creator, patientName = "\x09\x00\x10\x00LO\x06\x00VENDOR", "\x10\x00\x10\x00PN"
	return replacing(patientName, creator+"\x09\x00\x01\x10"+element+patientName)
}
