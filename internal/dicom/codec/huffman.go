package codec

// A difference is coded as the Huffman code of its category, which is its length in bits, and then those bits.
const (
	categories    = 17
	maxCodeLength = 16
	lookupBits    = 11
)

type huffmanCode struct {
	bits     uint16
	length   uint8
	category uint8
}

// A step says how to take one difference off the front of the coded data.
type step struct {
	length uint8  // of the code and the bits after it; 0 if the lookup cannot tell
	mask   uint16 // of the bits after it
}

func (c huffmanCode) step() step { return step{c.length + c.category, 1<<c.category - 1} }

type huffmanTable struct {
	lookup [1 << lookupBits]step
	rare   []huffmanCode // the long codes, and that of category 16
}

// splitHuffmanTables files each table of a DHT segment under its number.
func splitHuffmanTables(body []byte, tables *[4][]byte) error {
	for len(body) > maxCodeLength {
		end := 1 + maxCodeLength
		for _, count := range body[1:end] {
			end += int(count)
		}
		if end > len(body) {
			return errJPEGDamaged
		}
		if number := body[0]; number < 4 {
			tables[number] = body[1:end]
		}
		body = body[end:]
	}
	return nil
}

// assignCodes is Annex C. A definition is the count of codes of each length, then their categories.
func assignCodes(definition []byte) (codes []huffmanCode, ok bool) {
	if len(definition) == 0 {
		return nil, false
	}
	next := 0
	for i, count := range definition[:maxCodeLength] {
		for range count {
			codes = append(codes, huffmanCode{uint16(next), uint8(i + 1), definition[maxCodeLength+len(codes)]})
			next++
		}
		if next > 2<<i {
			return nil, false
		}
		next <<= 1
	}
	return codes, true
}

func newHuffmanTable(definition []byte) (*huffmanTable, error) {
	codes, ok := assignCodes(definition)
	if !ok {
		return nil, errJPEGDamaged
	}
	table := &huffmanTable{}
	for _, code := range codes {
		switch {
		case code.category >= categories:
		case code.length > lookupBits || code.category == 16:
			table.rare = append(table.rare, code)
		default:
			free := lookupBits - code.length
			for i := range 1 << free {
				table.lookup[int(code.bits)<<free|i] = code.step()
			}
		}
	}
	return table, nil
}

type bitReader struct {
	data   []byte
	next   uint   // the first byte that is not wholly in the window
	window uint64 // coded bits, the next one highest
	held   uint   // how many of them count
}

func (r *bitReader) position() int { return int(8*r.next - r.held) }

// differences fills a row, and reports whether every code was in the table.
func (r *bitReader) differences(table *huffmanTable, row []uint16) bool {
	for {
		if row = row[r.common(table, row):]; len(row) == 0 {
			return true
		}
		if !r.rare(table, &row[0]) {
			return false
		}
		row = row[1:]
	}
}

// common decodes up to the first rare code. It is the hot loop: noise leaves it no branch to mispredict.
func (r *bitReader) common(table *huffmanTable, row []uint16) (done int) {
	data, next, window, held := r.data, r.next, r.window, r.held
	for ; done < len(row); done++ {
		window |= be.Uint64(data[next:next+8]) >> (held & 63)
		next += (63 - held) >> 3
		held |= 56
		s := table.lookup[window>>(64-lookupBits)]
		if s.length == 0 {
			break
		}
		row[done] = s.difference(window)
		window <<= s.length & 63
		held -= uint(s.length)
	}
	r.next, r.window, r.held = next, window, held
	return done
}

func (r *bitReader) rare(table *huffmanTable, cell *uint16) bool {
	for _, code := range table.rare {
		if uint16(r.window>>(64-code.length)) != code.bits {
			continue
		}
		s := code.step()
		if *cell = s.difference(r.window); code.category == 16 { // the one difference that needs no bits
			*cell, s.length = 1<<15, code.length
		}
		r.window <<= s.length
		r.held -= uint(s.length)
		return true
	}
	return false
}

// difference is the procedure EXTEND of F.2.2.1: bits that start with a zero are a negative number.
func (s step) difference(window uint64) uint16 {
	mask := int32(s.mask)
	bits := int32(window>>((64-s.length)&63)) & mask
	return uint16(bits - mask&((2*bits-mask)>>31))
}
