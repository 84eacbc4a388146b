package model

import (
	"fmt"
	"slices"
)

// Fine names a small network that reads a part of a jaw at 0.3 mm, and answers with some maps.
type Fine string

// The fine networks.
const (
	Canal Fine = "canal" // follows the mandibular canal
	Ridge Fine = "ridge" // outlines the bone and the sinus at a gap
	Teeth Fine = "teeth" // outlines one tooth, its dental work and the bone around it
)

var fineMaps = map[Fine]int{Canal: 5, Ridge: 2, Teeth: 14}

// tokenLength is that of what the tooth network gets from the segmenter.
const tokenLength = 10

// FineFile is a fine network's entry in a manifest.
type FineFile struct {
	File          string `json:"file"`
	Preprocessing int    `json:"preprocessing"`
}

func (m *Manifest) checkFine() error {
	for name, f := range m.Fine {
		switch {
		case fineMaps[name] == 0:
			return fmt.Errorf("its fine network %q is unknown; this dentinel reads %s, %s and %s",
				name, Canal, Ridge, Teeth)
		case f.Preprocessing != preprocessing:
			return fmt.Errorf("its %s network has preprocessing %d, but this dentinel reads %d",
				name, f.Preprocessing, preprocessing)
		case m.SHA256[f.File] == "":
			return fmt.Errorf("it has no checksum for %q", f.File)
		}
	}
	return nil
}

// loadFine takes the built-in network if the bundle has none of that name, since it works behind any segmenter.
func (b *Bundle) loadFine(name Fine) (err error) {
	folder, manifest := b.options.Bundle, b.Manifest
	if _, has := manifest.Fine[name]; !has {
		folder = ""
		if manifest, err = ReadManifest(folder); err != nil {
			return err
		}
	}
	file := manifest.Fine[name].File
	graph, err := manifest.read(folder, file)
	if err != nil {
		return err
	}
	n, err := openNetwork(graph, func(output string) bool { return output == "maps" }, b.options.CUDA)
	if err == nil {
		b.fine[name] = n
		if grey, size := make([]float32, 8*8*8), [3]int{8, 8, 8}; name == Teeth {
			_, err = b.RunTooth(grey, grey[:4*4*4], grey[:tokenLength], size)
		} else {
			_, err = b.RunFine(name, grey, size)
		}
	}
	if err != nil {
		return blame(folder, fmt.Errorf("%s: %w", file, err))
	}
	return nil
}

// RunFine returns a fine network's maps of some sections, one map after another, with half as many columns and rows.
// The columns and rows must be multiples of 8, and the sections even.
func (b *Bundle) RunFine(name Fine, grey []float32, size [3]int) ([]float32, error) {
	return b.runFine(name, map[string]Tensor{"grey": {shapeOf(1, size), grey}}, [3]int{size[0] / 2, size[1] / 2, size[2]})
}

// RunTooth returns the tooth network's maps of a crop, one after another. Each side of the crop is a multiple of 8.
// The segmenter's mask and the maps have half as many voxels along each.
func (b *Bundle) RunTooth(grey, mask, token []float32, size [3]int) ([]float32, error) {
	half := [3]int{size[0] / 2, size[1] / 2, size[2] / 2}
	return b.runFine(Teeth, map[string]Tensor{
		"grey": {shapeOf(1, size), grey}, "mask": {shapeOf(1, half), mask},
		"token": {shapeOf(len(token), [3]int{1, 1, 1}), token},
	}, half)
}

func (b *Bundle) runFine(name Fine, inputs map[string]Tensor, mapSize [3]int) ([]float32, error) {
	outputs, err := b.fine[name].run(inputs)
	if err != nil {
		return nil, err
	}
	if want := shapeOf(fineMaps[name], mapSize); !slices.Equal(outputs[0].Shape, want) {
		return nil, fmt.Errorf("the network gave maps of shape %v where %v is needed; export it again",
			outputs[0].Shape, want)
	}
	return outputs[0].Values, nil
}

// The pixel size of a fine network's sections in millimetres, and its range of grey values.
// Soft tissue is 0, and cortical bone or dentine about 1.
const (
	FinePixel                  = 0.3
	FineDarkest, FineBrightest = -0.6, 1.8
)

// RunFineTwice averages RunFine's maps with those of the sections' mirror images, which evens out the network's quirks.
func (b *Bundle) RunFineTwice(name Fine, grey []float32, size [3]int) ([]float32, error) {
	maps, err := b.RunFine(name, grey, size)
	if err != nil {
		return nil, err
	}
	mirrored, err := b.RunFine(name, mirror(grey, size[0]), size)
	for o, chance := range mirror(mirrored, size[0]/2) {
		maps[o] = (maps[o] + chance) / 2
	}
	return maps, err
}

func mirror(values []float32, width int) []float32 {
	values = slices.Clone(values)
	for row := range slices.Chunk(values, width) {
		slices.Reverse(row)
	}
	return values
}
