package model

import (
	"fmt"
	"slices"

	ort "github.com/yalue/onnxruntime_go"
)

// RunLogits runs a segmenter of kind NNUNet on one window. It hands the logits, class after class,
// to read, which must not keep them.
func (b *Bundle) RunLogits(grey []float32, read func(logits []float32)) error {
	s := b.Segmenter
	return run(b.session, []Tensor{{shapeOf(1, s.Window), grey}}, 1, func(outputs []ort.Value) error {
		logits, err := data[float32](outputs[0], shapeOf(len(s.Classes), s.Window)...)
		if err == nil {
			read(logits)
		}
		return err
	})
}

func (b *Bundle) checkDeclared(graph []byte) error {
	inputs, outputs, err := listTensors(graph)
	if err != nil {
		return err
	}
	s := b.Segmenter
	if err := checkTensor(inputs, "grey", shapeOf(1, s.Window)); err != nil {
		return err
	}
	return checkTensor(outputs, "logits", shapeOf(len(s.Classes), s.Window))
}

func checkTensor(declared []ort.InputOutputInfo, name string, shape ort.Shape) error {
	if len(declared) != 1 || declared[0].Name != name || declared[0].DataType != ort.TensorElementDataTypeFloat {
		return fmt.Errorf("the network must have the one float32 tensor %q at that end; import it again", name)
	}
	// An exporter may leave sizes of the logits open, which are then checked when the network runs.
	found, mayBeOpen := declared[0].Dimensions, name == "logits"
	fits := func(size, want int64) bool { return size == want || mayBeOpen && size < 0 }
	if !slices.EqualFunc(found, shape, fits) && (len(found) > 0 || !mayBeOpen) {
		return fmt.Errorf("the network's tensor %q has shape %v, but the manifest needs %v; import or export it again",
			name, found, shape)
	}
	return nil
}
