package modeltest

import (
	"encoding/binary"
	"slices"
)

// Each function here encodes fields of ONNX's GraphProto, by the numbers in onnx.proto.

// ONNX's types of element.
const (
	Float32 = 1
	Uint8   = 2
)

// Graph returns an ONNX file. Appended to another, it adds to that one's graph.
func Graph(parts ...[]byte) []byte {
	const irVersion, opset = 8, 17
	return slices.Concat(number(1, irVersion), message(8, number(2, opset)),
		message(7, text(2, "test"), slices.Concat(parts...)))
}

// Input declares a float32 input.
func Input(name string, shape ...int) []byte { return message(11, declare(name, shape)) }

// Output declares a float32 output. A size of -1 is any.
func Output(name string, shape ...int) []byte { return message(12, declare(name, shape)) }

// Constant is a tensor of little-endian values.
func Constant(name string, element int, values any, shape ...int) []byte {
	raw, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		panic(err)
	}
	var sizes []byte
	for _, size := range shape {
		sizes = append(sizes, number(1, size)...)
	}
	return message(5, sizes, number(2, element), text(8, name), message(9, raw))
}

// Binary is an operator with two inputs.
func Binary(output, operator, a, b string) []byte {
	return message(1, text(1, a), text(1, b), text(2, output), text(4, operator))
}

// ToFloat casts a tensor to float32.
func ToFloat(output, input string) []byte {
	const integer = 2
	return message(1, text(1, input), text(2, output), text(4, "Cast"),
		message(5, text(1, "to"), number(3, Float32), number(20, integer)))
}

func declare(name string, shape []int) []byte {
	var sizes []byte
	for _, size := range shape {
		if size < 0 {
			sizes = append(sizes, message(1)...)
		} else {
			sizes = append(sizes, message(1, number(1, size))...)
		}
	}
	return append(text(1, name), message(2, message(1, number(1, Float32), message(2, sizes)))...)
}

func number(field, value int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(field<<3)), uint64(value))
}

func text(field int, value string) []byte { return message(field, []byte(value)) }

func message(field int, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(field<<3|2)), uint64(len(body))), body...)
}
