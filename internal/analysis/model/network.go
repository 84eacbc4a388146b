package model

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	ort "github.com/yalue/onnxruntime_go"
)

// Tensor is a block of numbers. The last axis runs fastest in memory.
type Tensor struct {
	Shape  []int64
	Values []float32
}

// A network is a loaded graph, with the tensors that it declares.
type network struct {
	session         *ort.DynamicAdvancedSession
	inputs, outputs []ort.InputOutputInfo
}

// openNetwork loads a graph of float32 tensors. It gives the wanted outputs, or the only one.
func openNetwork(graph []byte, wanted func(name string) bool, cuda bool) (n *network, err error) {
	n = &network{}
	if n.inputs, n.outputs, err = listTensors(graph); err != nil {
		return nil, err
	}
	if len(n.outputs) > 1 {
		n.outputs = slices.DeleteFunc(n.outputs, func(o ort.InputOutputInfo) bool { return !wanted(o.Name) })
	}
	if len(n.outputs) == 0 {
		return nil, errors.New("the network has several outputs, and none of the name that is needed; export it again")
	}
	for _, t := range slices.Concat(n.inputs, n.outputs) {
		if t.DataType != ort.TensorElementDataTypeFloat {
			return nil, fmt.Errorf("the network's tensor %q is not float32; export it again", t.Name)
		}
	}
	if n.session, err = newSession(graph, names(n.inputs), names(n.outputs), cuda); err != nil {
		return nil, err
	}
	return n, nil
}

func names(tensors []ort.InputOutputInfo) (names []string) {
	for _, t := range tensors {
		names = append(names, t.Name)
	}
	return names
}

// run passes over the tensors that the graph does not take.
func (n *network) run(given map[string]Tensor) (outputs []Tensor, err error) {
	var inputs []Tensor
	for _, input := range n.inputs {
		inputs = append(inputs, given[input.Name])
	}
	err = run(n.session, inputs, len(n.outputs), func(values []ort.Value) error {
		for _, v := range values {
			numbers, err := data[float32](v, v.GetShape()...)
			if err != nil {
				return err
			}
			outputs = append(outputs, Tensor{v.GetShape(), slices.Clone(numbers)})
		}
		return nil
	})
	return outputs, err
}

func newSession(graph []byte, inputs, outputs []string, cuda bool) (session *ort.DynamicAdvancedSession, err error) {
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
	return ort.NewDynamicAdvancedSessionWithONNXData(graph, inputs, outputs, options)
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

// run hands a session's outputs to read, which must not keep them.
func run(session *ort.DynamicAdvancedSession, inputs []Tensor, outputs int, read func([]ort.Value) error) (err error) {
	values := make([]ort.Value, len(inputs)+outputs)
	defer func() {
		for _, v := range values {
			if v != nil {
				err = errors.Join(err, v.Destroy())
			}
		}
	}()
	for i, input := range inputs {
		tensor, err := ort.NewTensor(input.Shape, input.Values)
		if err != nil {
			return err
		}
		values[i] = tensor
	}
	if err := session.Run(values[:len(inputs)], values[len(inputs):]); err != nil {
		return err
	}
	return read(values[len(inputs):])
}

func data[T ort.TensorData](v ort.Value, shape ...int64) ([]T, error) {
	tensor, ok := v.(*ort.Tensor[T])
	if !ok || !v.GetShape().Equals(shape) {
		return nil, fmt.Errorf("the network gave a tensor of shape %v where %T of shape %v is needed; export it again",
			v.GetShape(), *new(T), shape)
	}
	return tensor.GetData(), nil
}

func shapeOf(channels int, size [3]int) ort.Shape {
	return ort.NewShape(1, int64(channels), int64(size[2]), int64(size[1]), int64(size[0]))
}
