package model

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	ort "github.com/yalue/onnxruntime_go"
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
	session *ort.DynamicAdvancedSession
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
	b := &Bundle{Manifest: manifest}
	if err := b.load(graph, options.CUDA); err != nil {
		return nil, blame(options.Bundle, err)
	}
	return b, nil
}

func (b *Bundle) load(graph []byte, cuda bool) (err error) {
	if b.Segmenter.Kind == NNUNet {
		// One window can take a minute, so the shapes that the network declares must do.
		if err := b.checkDeclared(graph); err != nil {
			return err
		}
		b.session, err = newSession(graph, []string{"logits"}, cuda)
		return err
	}
	if b.session, err = newSession(graph, []string{"parts", "attributes"}, cuda); err != nil {
		return err
	}
	n := b.Segmenter.Stride
	if _, _, err := b.RunCells(make([]float32, n*n*n), [3]int{n, n, n}); err != nil {
		return errors.Join(err, b.Close())
	}
	return nil
}

func newSession(graph []byte, outputs []string, cuda bool) (session *ort.DynamicAdvancedSession, err error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, options.Destroy()) }()
	err = errors.Join(
		// GOMAXPROCS heeds a container's limit, which ONNX Runtime does not.
		options.SetIntraOpNumThreads(runtime.GOMAXPROCS(0)),
		// Idle threads would spin on the cores that the node receives on.
		options.AddSessionConfigEntry("session.intra_op.allow_spinning", "0"),
		// A memory pattern is planned for one shape and kept beside the arena.
		options.SetMemPattern(false),
	)
	if err == nil && cuda {
		err = useCUDA(options)
	}
	if err != nil {
		return nil, err
	}
	return ort.NewDynamicAdvancedSessionWithONNXData(graph, []string{"grey"}, outputs, options)
}

func useCUDA(options *ort.SessionOptions) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err == nil {
		err = errors.Join(options.AppendExecutionProviderCUDA(cuda), cuda.Destroy())
	}
	if err != nil {
		return fmt.Errorf("cannot use CUDA (%s): install the onnxruntime-gpu build, or set the provider to cpu", oneLine(err))
	}
	return nil
}

// Close frees the bundle's native memory.
func (b *Bundle) Close() error { return b.session.Destroy() }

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
	err = b.run(grey, size, 2, func(outputs []ort.Value) error {
		parts, err := data[uint8](outputs[0], count, 8)
		if err != nil {
			return err
		}
		values, err := data[float32](outputs[1], count, cellValues)
		for v := range slices.Chunk(values, cellValues) {
			cells = append(cells, Cell{[3]float32(v), v[3], v[4], [9]float32(v[5:]), v[14]})
		}
		labels = slices.Clone(parts)
		return err
	})
	return labels, cells, err
}

// run hands the network's outputs to read, which must not keep them.
func (b *Bundle) run(grey []float32, size [3]int, outputs int, read func([]ort.Value) error) (err error) {
	input, err := ort.NewTensor(shapeOf(1, size), grey)
	if err != nil {
		return err
	}
	values := append([]ort.Value{input}, make([]ort.Value, outputs)...)
	defer func() {
		for _, v := range values {
			if v != nil {
				err = errors.Join(err, v.Destroy())
			}
		}
	}()
	if err := b.session.Run(values[:1], values[1:]); err != nil {
		return err
	}
	return read(values[1:])
}

func data[T ort.TensorData](v ort.Value, shape ...int64) ([]T, error) {
	tensor, ok := v.(*ort.Tensor[T])
	if !ok || !v.GetShape().Equals(shape) {
		return nil, fmt.Errorf("the network gave a tensor of shape %v where %T of shape %v is needed; export it again", v.GetShape(), *new(T), shape)
	}
	return tensor.GetData(), nil
}

func shapeOf(channels int, size [3]int) ort.Shape {
	return ort.NewShape(1, int64(channels), int64(size[2]), int64(size[1]), int64(size[0]))
}
