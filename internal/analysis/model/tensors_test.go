package model

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	ort "github.com/yalue/onnxruntime_go"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

const smallNetwork = "../nnunet/testdata/plain_78_classes/segmenter.onnx"

func TestTensorsAreListedAsONNXRuntimeListsThem(t *testing.T) {
	must.Succeed(t, loadRuntime(filepath.Join(peertest.Root(t), "lib", library)))
	for _, path := range append(must.Get(filepath.Glob("builtin/*.onnx")), smallNetwork) {
		file := must.Get(os.ReadFile(path))
		inputs, outputs, err := listTensors(file)
		must.Succeed(t, err)
		wantInputs, wantOutputs, err := ort.GetInputOutputInfoWithONNXData(file)
		must.Succeed(t, err)
		for i, output := range outputs { // A session infers some of the sizes that an output leaves open.
			for axis, size := range output.Dimensions {
				if size < 0 {
					wantOutputs[i].Dimensions[axis] = size
				}
			}
		}
		got, want := append(inputs, outputs...), append(wantInputs, wantOutputs...)
		for i := range got {
			got[i].OrtValueType = ort.ONNXTypeTensor
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}

// declarations has an input x of shape [7, any], and a weight w that is listed as an input too. No session can load it.
const declarations = "\x3a\x1d" + "\x5a\x11\x0a\x01x\x12\x0c\x0a\x0a\x08\x01\x12\x06\x0a\x02\x08\x07\x0a\x00" +
	"\x5a\x03\x0a\x01w" + "\x2a\x03\x42\x01w"

func TestListingTensorsOpensNoSession(t *testing.T) {
	inputs, _, err := listTensors([]byte(declarations))
	want := ort.InputOutputInfo{Name: "x", DataType: ort.TensorElementDataTypeFloat, Dimensions: ort.Shape{7, -1}}
	if err != nil || len(inputs) != 1 || !reflect.DeepEqual(inputs[0], want) {
		t.Errorf("got %+v, %v", inputs, err)
	}
}

func FuzzListTensors(f *testing.F) {
	f.Add([]byte(declarations))
	f.Fuzz(func(t *testing.T, file []byte) {
		if inputs, outputs, _ := listTensors(file); len(inputs)+len(outputs) > len(file) {
			t.Errorf("%d bytes declare %d tensors", len(file), len(inputs)+len(outputs))
		}
	})
}
