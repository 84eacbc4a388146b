// Package model loads bundles of trained networks, and runs them with ONNX Runtime.
package model

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"dentinel/pipeline/evidence"
)

// The versions of the manifest and of the preprocessing that this program knows.
const (
	format        = 1
	preprocessing = 1
)

const manifestFile = "manifest.json"

// ErrBundle marks a fault of a bundle, and not of the runtime.
var ErrBundle = errors.New("model bundle")

//go:embed builtin
var builtin embed.FS

// Manifest describes a bundle.
type Manifest struct {
	Format     int               `json:"format"`
	Name       string            `json:"name"`
	Version    string            `json:"version"`
	Licence    string            `json:"licence"`
	Population string            `json:"population"`
	Validation string            `json:"validation"`
	Segmenter  Segmenter         `json:"segmenter"`
	Fine       map[Fine]FineFile `json:"fine,omitempty"`
	Branches   *Branches         `json:"branches,omitempty"`
	// The labels that are stated by default when found, and those of them that are denied when not.
	Asserts []evidence.Label  `json:"asserts"`
	Denies  []evidence.Label  `json:"denies"`
	SHA256  map[string]string `json:"sha256"`

	// digest is that of the manifest's bytes, which pin every other file.
	digest string
}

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
	text, err := readFile(folder, manifestFile)
	if err != nil {
		return nil, blame(folder, fmt.Errorf("%w; give the folder that holds that file", err))
	}
	m := &Manifest{digest: checksum(text)}
	if err = json.Unmarshal(text, m); err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, blame(folder, fmt.Errorf("manifest.json: %w", err))
	}
	return m, nil
}

func (m *Manifest) check() error {
	s := m.Segmenter
	switch {
	case m.Format != format || s.Preprocessing != preprocessing:
		return fmt.Errorf("it has format %d and preprocessing %d, but this dentinel reads %d and %d",
			m.Format, s.Preprocessing, format, preprocessing)
	case m.Name == "" || m.Version == "" || m.Validation == "":
		return errors.New("name, version and validation must be stated, since each report repeats them")
	case strings.ContainsFunc(m.Name+m.Version+m.Licence+m.Population+m.Validation, unicode.IsControl):
		return errors.New("each text must be one line, without control characters")
	case slices.ContainsFunc(slices.Concat(m.Asserts, m.Denies), func(l evidence.Label) bool { return l.Kind() == 0 }):
		return errors.New("asserts or denies names an unknown label")
	case s.check() != nil:
		return s.check()
	case slices.Contains(m.Asserts, evidence.Missing) != s.NumbersTeeth():
		return errors.New("asserts must name missing, which each position's state implies, " +
			"if and only if the segmenter numbers all 32 teeth")
	case m.SHA256[s.File] == "":
		return fmt.Errorf("it has no checksum for %q", s.File)
	case m.EncoderSHA256() == "":
		return fmt.Errorf("it has no checksum for %q", s.Encoder)
	case m.checkFine() != nil:
		return m.checkFine()
	case m.Branches != nil:
		return m.checkBranches()
	}
	return nil
}

// Inspect is ReadManifest, and checks every file against its checksum too. It loads no native code.
func Inspect(folder string) (*Manifest, error) {
	m, err := ReadManifest(folder)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(m.SHA256)) {
		if _, err := m.read(folder, name); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// read returns one of the bundle's files, if it is the one that the manifest pins.
func (m *Manifest) read(folder, name string) ([]byte, error) {
	data, err := readFile(folder, name)
	if err != nil {
		return nil, blame(folder, err)
	}
	if checksum(data) != m.SHA256[name] {
		return nil, blame(folder, fmt.Errorf("%s does not match its checksum; copy the bundle again", name))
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

// blame names the bundle, and keeps ONNX Runtime's messages to one line.
func blame(folder string, err error) error {
	return fmt.Errorf("%w %s: %s", ErrBundle, cmp.Or(folder, "(built in)"), oneLine(err))
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
