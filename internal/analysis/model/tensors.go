package model

import (
	"fmt"
	"slices"

	ort "github.com/yalue/onnxruntime_go"
	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of fields in onnx.proto.
const (
	modelGraph                                protowire.Number = 7
	graphInitializer, graphInput, graphOutput protowire.Number = 5, 11, 12
	initializerName                           protowire.Number = 8
	valueName, valueType                      protowire.Number = 1, 2
	typeTensor                                protowire.Number = 1
	tensorElement, tensorShape                protowire.Number = 1, 2
	shapeDimension, dimensionValue            protowire.Number = 1, 1
)

// listTensors reads the inputs and outputs that an ONNX file declares. A size that it leaves open is -1.
// The binding would open a session for this, with a thread for each of the machine's cores.
func listTensors(file []byte) (inputs, outputs []ort.InputOutputInfo, err error) {
	var r wireReader
	var weights []string
	for _, name := range r.find(file, modelGraph, graphInitializer, initializerName) {
		weights = append(weights, string(name))
	}
	for _, value := range r.find(file, modelGraph, graphInput) {
		if input := r.tensor(value); !slices.Contains(weights, input.Name) { // Older files list weights as inputs too.
			inputs = append(inputs, input)
		}
	}
	for _, value := range r.find(file, modelGraph, graphOutput) {
		outputs = append(outputs, r.tensor(value))
	}
	if r.err != nil {
		return nil, nil, fmt.Errorf("the network is not in ONNX's protobuf encoding (%w); export it again", r.err)
	}
	return inputs, outputs, nil
}

// A wireReader keeps an error for the end.
type wireReader struct{ err error }

func (r *wireReader) tensor(value []byte) (t ort.InputOutputInfo) {
	for _, name := range r.find(value, valueName) {
		t.Name = string(name)
	}
	t.DataType = ort.TensorElementDataType(r.number(value, valueType, typeTensor, tensorElement))
	for _, dimension := range r.find(value, valueType, typeTensor, tensorShape, shapeDimension) {
		t.Dimensions = append(t.Dimensions, r.number(dimension, dimensionValue))
	}
	return t
}

// number returns the integer at a path, or -1.
func (r *wireReader) number(message []byte, path ...protowire.Number) int64 {
	found := r.find(message, path...)
	if len(found) == 0 {
		return -1
	}
	value, _ := protowire.ConsumeVarint(found[len(found)-1])
	return int64(value)
}

// find returns the content of each field at a path through nested messages.
func (r *wireReader) find(message []byte, path ...protowire.Number) (found [][]byte) {
	if len(path) == 0 {
		return [][]byte{message}
	}
	for len(message) > 0 {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			r.err = protowire.ParseError(size)
			return nil
		}
		if field == path[0] {
			_, _, tagSize := protowire.ConsumeTag(message)
			content := message[tagSize:size]
			if kind == protowire.BytesType {
				content, _ = protowire.ConsumeBytes(content)
			}
			found = append(found, r.find(content, path[1:]...)...)
		}
		message = message[size:]
	}
	return found
}
