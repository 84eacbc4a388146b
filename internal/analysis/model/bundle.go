package model

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	ort "github.com/yalue/onnxruntime_go"

	"dentinel/pipeline/evidence"
)

// Options say what to load.
type Options struct {
	Runtime string // ONNX Runtime's library; "" looks beside the executable
	Bundle  string // a folder; "" is the built-in bundle
	CUDA    bool   // run on the first NVIDIA GPU, which takes the onnxruntime-gpu build
}

// Bundle is a model that is ready to run.
type Bundle struct {
	*Manifest
	options  Options
	session  *ort.DynamicAdvancedSession
	encoder  *Encoder
	builtIn  *Bundle
	fine     map[Fine]*network
	branches map[evidence.Kind]*network
}

// Open checks a bundle's checksums and tensor shapes, and loads it.
func Open(options Options) (*Bundle, error) {
	manifest, err := ReadManifest(options.Bundle)
	if err != nil {
		return nil, err
	}
	graph, err := manifest.read(options.Bundle, manifest.Segmenter.File)
	if err != nil {
		return nil, err
	}
	if err := loadRuntime(options.Runtime); err != nil {
		return nil, err
	}
	b := &Bundle{Manifest: manifest, options: options, fine: map[Fine]*network{}, branches: map[evidence.Kind]*network{}}
	if err := b.load(graph, options.CUDA); err != nil {
		return nil, blame(options.Bundle, err)
	}
	for name := range fineMaps {
		if err := b.loadFine(name); err != nil {
			return nil, errors.Join(err, b.Close())
		}
	}
	for kind := evidence.ToothKind; kind <= evidence.RelationKind; kind++ {
		if err := b.loadBranch(kind); err != nil {
			return nil, errors.Join(err, b.Close())
		}
	}
	return b, nil
}

// Encoder loads the bundle's encoder when it is first needed, and closes it with the bundle. It is nil if there is
// none.
func (b *Bundle) Encoder() (*Encoder, error) {
	file := b.Segmenter.EncoderFile()
	if b.encoder != nil || file == "" {
		return b.encoder, nil
	}
	graph, err := b.read(b.options.Bundle, file)
	if err == nil {
		b.encoder, err = OpenEncoder(graph, b.options)
	}
	return b.encoder, err
}

// BuiltIn loads the built-in bundle when it is first needed, and closes it with this one.
func (b *Bundle) BuiltIn() (_ *Bundle, err error) {
	if b.builtIn == nil {
		b.builtIn, err = Open(Options{Runtime: b.options.Runtime, CUDA: b.options.CUDA})
	}
	return b.builtIn, err
}

func (b *Bundle) load(graph []byte, cuda bool) (err error) {
	if b.Segmenter.Kind == NNUNet {
		// One window can take a minute, so the shapes that the network declares must do.
		if err := b.checkDeclared(graph); err != nil {
			return err
		}
		b.session, err = newSession(graph, []string{"grey"}, []string{"logits"}, cuda)
		return err
	}
	if b.session, err = newSession(graph, []string{"grey"}, []string{"parts", "attributes"}, cuda); err != nil {
		return err
	}
	n := b.Segmenter.Stride
	if _, _, err := b.RunCells(make([]float32, n*n*n), [3]int{n, n, n}); err != nil {
		return errors.Join(err, b.Close())
	}
	return nil
}

// CopyTo replaces a folder with a copy of the bundle.
func (b *Bundle) CopyTo(folder string) error {
	files := map[string][]byte{}
	for _, name := range append(slices.Collect(maps.Keys(b.SHA256)), manifestFile) {
		data, err := readFile(b.options.Bundle, name)
		if err != nil {
			return blame(b.options.Bundle, err)
		}
		files[name] = data
	}
	err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o750))
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	return err
}

// Close frees the bundle's native memory.
func (b *Bundle) Close() error {
	err := b.session.Destroy()
	if b.encoder != nil {
		err = errors.Join(err, b.encoder.Close())
	}
	if b.builtIn != nil {
		err = errors.Join(err, b.builtIn.Close())
	}
	for _, n := range b.fine {
		err = errors.Join(err, n.session.Destroy())
	}
	for _, n := range b.branches {
		err = errors.Join(err, n.session.Destroy())
	}
	return err
}

// Cell is what a segmenter of kind Cells says of 2×2×2 voxels. All but ToCenter are chances.
type Cell struct {
	ToCenter    [3]float32 // millimetres to the centre of the tooth, implant or pontic
	Left, Upper float32
	Position    [9]float32 // none, then 1 to 8
	Canal       float32
}

const cellValues = 15

// RunCells segments one window. It returns eight labels for each cell, and the cells; x runs fastest in both.
func (b *Bundle) RunCells(grey []float32, size [3]int) (labels []uint8, cells []Cell, err error) {
	count := int64(len(grey) / 8)
	err = run(b.session, []Tensor{{shapeOf(1, size), grey}}, 2, func(outputs []ort.Value) error {
		parts, err := data[uint8](outputs[0], count, 8)
		if err != nil {
			return err
		}
		values, err := data[float32](outputs[1], count, cellValues)
		cells = make([]Cell, 0, count)
		for v := range slices.Chunk(values, cellValues) {
			cells = append(cells, Cell{[3]float32(v), v[3], v[4], [9]float32(v[5:]), v[14]})
		}
		labels = slices.Clone(parts)
		return err
	})
	return labels, cells, err
}
