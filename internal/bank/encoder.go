package bank

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dentinel/internal/analysis/model"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/volume"
)

// The files of a bank's encoder. The manifest pins the graph, and the bank pins the manifest.
var (
	encoderManifest = filepath.Join(encoderFolder, "manifest.json")
	encoderGraph    = filepath.Join(encoderFolder, "encoder.onnx")
)

// The sizes, as x, y and z, to which a scan is resized where the graph leaves them free.
var (
	paperSize  = [3]int{256, 256, 128}
	bundleSize = [3]int{128, 128, 96}
)

// Embedding is a scan's pooled features, of length 1. It holds no text.
type Embedding struct {
	Encoder string    `json:"encoder"`
	Values  []float32 `json:"values"`
}

// Encoder embeds scans. It needs ONNX Runtime.
type Encoder struct {
	recipe
	graph   []byte
	network *model.Encoder
}

// A recipe is all that decides an embedding, beside the scan and the format.
type recipe struct {
	Format int    `json:"format"`
	SHA256 string `json:"sha256"`
	Size   [3]int `json:"size"`
	// Range is where min-max scaling puts the darkest and the brightest value.
	Range [2]float32 `json:"range"`
}

// BundleEncoder opens the encoder of the bundle that the options name.
func BundleEncoder(options model.Options) (*Encoder, error) {
	graph, err := model.EncoderGraph(options.Bundle)
	if err != nil {
		return nil, err
	}
	// A segmenter has learned to see air near -1 and enamel near 2.
	return openGraph(graph, recipe{Size: bundleSize, Range: [2]float32{-1, 2}}, options)
}

// SiteEncoder opens an ONNX file that takes values from 0 to 1.
func SiteEncoder(path string, options model.Options) (*Encoder, error) {
	graph, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return openGraph(graph, recipe{Size: paperSize, Range: [2]float32{0, 1}}, options)
}

// OwnEncoder opens the encoder that the bank in a folder keeps. It reads nothing but that encoder's folder.
func OwnEncoder(dir string, options model.Options) (*Encoder, error) {
	var r recipe
	if err := readVersioned(dir, encoderManifest, &r); err != nil {
		return nil, err
	}
	graph, err := os.ReadFile(filepath.Join(dir, encoderGraph))
	if err != nil || checksum(graph) != r.SHA256 {
		return nil, unusable(dir, encoderGraph+" is missing or does not match its checksum; copy the bank again")
	}
	return openGraph(graph, r, options)
}

func openGraph(graph []byte, r recipe, options model.Options) (*Encoder, error) {
	network, err := model.OpenEncoder(graph, options)
	if err != nil {
		return nil, err
	}
	for axis, fixed := range network.Size() {
		r.Size[axis] = cmp.Or(fixed, r.Size[axis])
	}
	if slices.Min(r.Size[:]) < 1 || slices.Max(r.Size[:]) > 512 {
		return nil, errors.Join(fmt.Errorf("the encoder takes %v voxels; each side must be from 1 to 512", r.Size),
			network.Close())
	}
	r.Format, r.SHA256 = format, checksum(graph)
	return &Encoder{r, graph, network}, nil
}

// Close frees the encoder's native memory.
func (e *Encoder) Close() error { return e.network.Close() }

func (r recipe) digest() string {
	return checksum(fmt.Append(nil, r.Format, r.SHA256, r.Size, r.Range))
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (e *Encoder) save(dir string) error {
	folder := filepath.Join(dir, encoderFolder)
	manifest, err := json.Marshal(e.recipe)
	if err == nil {
		err = os.Mkdir(folder, 0o700)
	}
	if err != nil {
		return err
	}
	return errors.Join(
		datadir.WriteFile(filepath.Join(dir, encoderGraph), folder, e.graph),
		datadir.WriteFile(filepath.Join(dir, encoderManifest), folder, manifest),
	)
}

// Embed pools the encoder's deepest features over a scan.
func (e *Encoder) Embed(ctx context.Context, scan *volume.Volume) (Embedding, error) {
	grey, err := prepare(ctx, scan, e.Size, e.Range)
	if err != nil {
		return Embedding{}, err
	}
	features, err := e.network.Encode(grey, e.Size)
	if err != nil {
		return Embedding{}, err
	}
	values, err := unit(features[len(features)-1].Mean())
	return Embedding{e.digest(), values}, err
}

// Embed embeds a scan with the encoder of the bank in a folder.
func Embed(ctx context.Context, dir, runtime string, scan *volume.Volume) (_ Embedding, err error) {
	encoder, err := OwnEncoder(dir, model.Options{Runtime: runtime})
	if err != nil {
		return Embedding{}, err
	}
	defer func() { err = errors.Join(err, encoder.Close()) }()
	return encoder.Embed(ctx, scan)
}
