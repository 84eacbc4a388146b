// Package model loads bundles of trained networks, and runs them with ONNX Runtime.
package model

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"dentinel/pipeline/evidence"
)

// The versions of the manifest and of the preprocessing that this program knows.
const (
	format        = 1
	preprocessing = 1
)

//go:embed builtin
var builtin embed.FS

// Manifest describes a bundle.
type Manifest struct {
	Format     int       `json:"format"`
	Name       string    `json:"name"`
	Version    string    `json:"version"`
	Licence    string    `json:"licence"`
	Population string    `json:"population"`
	Validation string    `json:"validation"`
	Segmenter  Segmenter `json:"segmenter"`
	// The labels that are stated by default when found, and those of them that are denied when not.
	Asserts []evidence.Label  `json:"asserts"`
	Denies  []evidence.Label  `json:"denies"`
	SHA256  map[string]string `json:"sha256"`

	// digest is that of the manifest's bytes, which pin every other file.
	digest string
}

// Segmenter describes the network that labels voxels. Triples are ordered x, y, z.
type Segmenter struct {
	Kind          string         `json:"kind"`
	Preprocessing int            `json:"preprocessing"`
	File          string         `json:"file"`
	Orientation   string         `json:"orientation"`
	Spacing       [3]float64     `json:"spacing_mm"`
	Normalisation string         `json:"normalisation"`
	Stride        int            `json:"stride"` // each side of a window is a multiple of this
	Window        [3]int         `json:"window"` // the most voxels to take at once
	Labels        map[string]int `json:"labels"`
}

// Cells is the kind of segmenter that answers for cells of 2×2×2 voxels: a label for each voxel, and
// for the cell its tooth's centre and position.
const Cells = "cells"

// Identity names the bundle in a record.
func (m *Manifest) Identity() evidence.Model {
	return evidence.Model{Name: m.Name, Version: m.Version, SHA256: m.digest, Validation: m.Validation}
}

// Identify names the bundle in a folder, or the built-in one for "". It loads no native code.
func Identify(folder string) (evidence.Model, error) {
	m, err := ReadManifest(folder)
	if err != nil {
		return evidence.Model{}, err
	}
	return m.Identity(), nil
}

// ReadManifest reads and checks the manifest of the bundle in a folder, or of the built-in one for "".
func ReadManifest(folder string) (*Manifest, error) {
	text, err := readFile(folder, "manifest.json")
	if err != nil {
		return nil, fmt.Errorf("%s is no model bundle: %w", folder, err)
	}
	m := &Manifest{digest: checksum(text)}
	if err = json.Unmarshal(text, m); err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("model bundle %s: manifest.json: %w", folder, err)
	}
	return m, nil
}

func (m *Manifest) check() error {
	s := m.Segmenter
	switch {
	case m.Format != format || s.Preprocessing != preprocessing:
		return fmt.Errorf("it has format %d and preprocessing %d, but this dentinel reads %d and %d", m.Format, s.Preprocessing, format, preprocessing)
	case m.Name == "" || m.Version == "" || m.Validation == "":
		return errors.New("name, version and validation must be stated, since each report repeats them")
	case slices.ContainsFunc(slices.Concat(m.Asserts, m.Denies), func(l evidence.Label) bool { return l.Kind() == 0 }):
		return errors.New("asserts or denies names an unknown label")
	case !slices.Contains(m.Asserts, evidence.Missing):
		return errors.New("asserts must name missing, which each position's state implies")
	case m.SHA256[s.File] == "":
		return fmt.Errorf("it has no checksum for %q", s.File)
	case s.Kind != Cells:
		return fmt.Errorf("segmenter kind %q is unknown", s.Kind)
	case s.Orientation != "LPS" || s.Normalisation != "air_and_soft_tissue":
		return fmt.Errorf("a segmenter of kind %s takes orientation LPS and normalisation air_and_soft_tissue", s.Kind)
	case slices.Min(s.Spacing[:]) < 0.2 || slices.Max(s.Spacing[:]) > 2 || slices.Min(s.Spacing[:]) != slices.Max(s.Spacing[:]):
		return errors.New("spacing_mm must be three equal numbers from 0.2 to 2")
	case s.Stride < 2 || s.Stride%2 != 0 || slices.ContainsFunc(s.Window[:], func(n int) bool { return n < 64 || n > 256 || n%s.Stride != 0 }):
		return errors.New("stride must be even, and each side of window a multiple of it from 64 to 256")
	}
	return nil
}

// read returns one of the bundle's files, if it is the one that the manifest pins.
func (m *Manifest) read(folder, name string) ([]byte, error) {
	data, err := readFile(folder, name)
	if err != nil {
		return nil, fmt.Errorf("model bundle %s: %w", folder, err)
	}
	if checksum(data) != m.SHA256[name] {
		return nil, fmt.Errorf("model bundle %s: %s does not match its checksum; copy the bundle again", folder, name)
	}
	return data, nil
}

func readFile(folder, name string) ([]byte, error) {
	if folder == "" {
		return builtin.ReadFile("builtin/" + name)
	}
	return fs.ReadFile(os.DirFS(folder), name)
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
