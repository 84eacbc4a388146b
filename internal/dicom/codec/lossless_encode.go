package codec

import (
	"cmp"
	"math/bits"
	"slices"
)

// EncodeJPEGLossless compresses 16-bit cells with a predictor from 1 to 7.
func EncodeJPEGLossless(m Image, predictor int) []byte {
	differences := make([]int16, 0, len(m.Cells))
	var counts [categories]int
	for y := range m.Height {
		for x, cell := range m.row(y) {
			prediction := uint16(1 << 15)
			switch i := y*m.Width + x; {
			case x > 0 && y > 0:
				prediction = predict(predictor, int(m.Cells[i-1]), int(m.Cells[i-m.Width]), int(m.Cells[i-m.Width-1]))
			case x > 0:
				prediction = m.Cells[i-1]
			case y > 0:
				prediction = m.Cells[i-m.Width]
			}
			difference := int16(cell - prediction)
			differences = append(differences, difference)
			counts[category(difference)]++
		}
	}
	definition := defineCodes(counts, len(differences))

	out := append(make([]byte, 0, len(differences)+128), 0xFF, markerStart)
	segment := func(marker byte, body ...byte) {
		out = append(be.AppendUint16(append(out, 0xFF, marker), uint16(len(body)+2)), body...)
	}
	segment(markerLossless, 16, byte(m.Height>>8), byte(m.Height), byte(m.Width>>8), byte(m.Width), 1, 1, 0x11, 0)
	segment(markerHuffman, append([]byte{0}, definition...)...)
	segment(markerScan, 1, 1, 0, byte(predictor), 0, 0)
	return append(appendDifferences(out, differences, definition), 0xFF, markerEnd)
}

func category(difference int16) int {
	return bits.Len32(uint32(max(int32(difference), -int32(difference))))
}

// defineCodes builds a Huffman code, in the form that assignCodes reads.
func defineCodes(counts [categories]int, total int) []byte {
	type tree struct {
		weight int
		leaves []byte
	}
	// The code of all ones is forbidden, so an extra symbol of weight zero takes it. A minimum for the other weights
	// keeps every code within 16 bits.
	forest := []tree{{0, []byte{categories}}}
	for c, count := range counts {
		forest = append(forest, tree{count + total/512 + 1, []byte{byte(c)}})
	}
	var lengths [categories + 1]int
	for len(forest) > 1 {
		slices.SortStableFunc(forest, func(a, b tree) int { return cmp.Compare(a.weight, b.weight) })
		joined := tree{forest[0].weight + forest[1].weight, slices.Concat(forest[0].leaves, forest[1].leaves)}
		for _, leaf := range joined.leaves {
			lengths[leaf]++
		}
		forest = append(forest[2:], joined)
	}
	definition := make([]byte, maxCodeLength)
	for length := 1; length <= maxCodeLength; length++ {
		for c := range byte(categories) {
			if lengths[c] == length {
				definition[length-1]++
				definition = append(definition, c)
			}
		}
	}
	return definition
}

func appendDifferences(out []byte, differences []int16, definition []byte) []byte {
	var codeOf [categories]huffmanCode
	codes, _ := assignCodes(definition)
	for _, code := range codes {
		codeOf[code.category] = code
	}
	var window uint64
	var held uint8
	write := func(value uint16, length uint8) {
		window = window<<length | uint64(value)&(1<<length-1)
		for held += length; held >= 8; {
			held -= 8
			b := byte(window >> held)
			if out = append(out, b); b == 0xFF {
				out = append(out, 0)
			}
		}
	}
	for _, difference := range differences {
		code := codeOf[category(difference)]
		write(code.bits, code.length)
		write(uint16(difference+difference>>15), code.category%16)
	}
	write(0xFF, (8-held)%8)
	return out
}
