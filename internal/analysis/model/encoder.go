package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Encoder is a frozen network that turns grey values into features.
type Encoder struct{ *network }

// FeatureMap holds one channel after another. Within each, x runs fastest.
type FeatureMap struct {
	Channels int
	Size     [3]int
	Values   []float32
}

// Mean pools each channel over the whole map.
func (f FeatureMap) Mean() []float32 {
	var means []float32
	for channel := range slices.Chunk(f.Values, len(f.Values)/f.Channels) {
		sum := 0.0
		for _, value := range channel {
			sum += float64(value)
		}
		means = append(means, float32(sum/float64(len(channel))))
	}
	return means
}

// EncoderGraph returns the ONNX file of the encoder of the bundle in a folder, or of the built-in one for "".
func EncoderGraph(folder string) ([]byte, error) {
	m, err := ReadManifest(folder)
	if err != nil {
		return nil, err
	}
	if m.Segmenter.EncoderFile() == "" {
		return nil, blame(folder, errors.New("it has no encoder; use another bundle's"))
	}
	return m.read(folder, m.Segmenter.EncoderFile())
}

// OpenEncoder loads a graph with one float32 input of shape [1, 1, z, y, x]. Its outputs are those whose names begin
// with "features", or else the only one, each of shape [1, channels, z, y, x] or [1, channels].
func OpenEncoder(graph []byte, options Options) (*Encoder, error) {
	if err := loadRuntime(options.Runtime); err != nil {
		return nil, err
	}
	n, err := openNetwork(graph, func(name string) bool { return strings.HasPrefix(name, "features") }, options.CUDA)
	if err != nil {
		return nil, fmt.Errorf("%w's encoder: %s", ErrBundle, oneLine(err))
	}
	if len(n.inputs) != 1 || len(n.inputs[0].Dimensions) != 5 || n.inputs[0].Dimensions[1] > 1 {
		return nil, errors.Join(fmt.Errorf("%w's encoder: it must have one input of shape [1, 1, z, y, x]", ErrBundle),
			n.session.Destroy())
	}
	return &Encoder{n}, nil
}

// Size is that of the input, as x, y and z. A side that is free is 0.
func (e *Encoder) Size() (size [3]int) {
	for axis := range size {
		size[axis] = max(0, int(e.inputs[0].Dimensions[4-axis]))
	}
	return size
}

// Encode returns the features of one window, in the order of the graph's outputs.
func (e *Encoder) Encode(grey []float32, size [3]int) ([]FeatureMap, error) {
	outputs, err := e.run(map[string]Tensor{e.inputs[0].Name: {shapeOf(1, size), grey}})
	if err != nil {
		return nil, fmt.Errorf("running the encoder: %s", oneLine(err))
	}
	var maps []FeatureMap
	for _, output := range outputs {
		shape := output.Shape
		if len(shape) == 2 {
			shape = append(shape, 1, 1, 1)
		}
		if len(shape) != 5 || shape[0] != 1 || len(output.Values) == 0 {
			return nil, fmt.Errorf("the encoder gave shape %v, where [1, channels, z, y, x] or [1, channels] is needed",
				output.Shape)
		}
		maps = append(maps, FeatureMap{int(shape[1]), [3]int{int(shape[4]), int(shape[3]), int(shape[2])}, output.Values})
	}
	return maps, nil
}

// Close frees the encoder's native memory.
func (e *Encoder) Close() error { return e.session.Destroy() }
