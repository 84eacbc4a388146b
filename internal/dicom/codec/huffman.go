package codec

// A difference is coded as the Huffman code of its category, which is its length in bits, and then those bits.
const (
	categories    = 17
	maxCodeLength = 16
	lookupBits    = 12
)

type huffmanCode struct {
	bits     uint16
	length   uint8
	category uint8
}

// A step takes one difference off the front of the coded data: that many bits, as a number, plus the bias.
type step struct {
	length uint16 // of the code and the bits after it; 0 where the lookup cannot tell
	bias   uint16
}

func (s step) difference(window uint64) uint16 { return uint16(window>>(-s.length&63)) + s.bias }

// A prefix is a code with the first bit after it, which is the difference's sign.
type prefix struct {
	bits   uint32
	length uint8
	step   step
}

// prefixes folds the procedure EXTEND of F.2.2.1 into the steps, so that decoding needs no branch for the sign.
func (c huffmanCode) prefixes() []prefix {
	if c.category%16 == 0 { // 0 and 32768 need no more bits
		return []prefix{{uint32(c.bits), c.length, step{uint16(c.length), uint16(c.category/16)<<15 - c.bits}}}
	}
	length, bias := uint16(c.length+c.category), -(c.bits << c.category)
	return []prefix{
		{uint32(c.bits) << 1, c.length + 1, step{length, bias + 1 - 1<<c.category}},
		{uint32(c.bits)<<1 | 1, c.length + 1, step{length, bias}},
	}
}

type huffmanTable struct {
	lookup [1 << lookupBits]step
	long   []prefix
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
		if code.category >= categories {
			continue
		}
		for _, p := range code.prefixes() {
			if p.length > lookupBits {
				table.long = append(table.long, p)
				continue
			}
			free := lookupBits - p.length
			for i := range uint32(1) << free {
				table.lookup[p.bits<<free|i] = p.step
			}
		}
	}
	return table, nil
}

// A bitReader is passed by value, which keeps it in registers.
type bitReader struct {
	next   uint   // the first byte that is not wholly in the window
	window uint64 // coded bits, the next one highest
	held   uint   // how many of them count
}

func (r bitReader) position() int { return int(8*r.next - r.held) }

// refilled holds at least 56 bits.
func (r bitReader) refilled(data []byte) bitReader {
	return bitReader{r.next + (63-r.held)>>3, r.window | be.Uint64(data[r.next:r.next+8])>>(r.held&63), r.held | 56}
}

func (r bitReader) after(s step) bitReader {
	return bitReader{r.next, r.window << (s.length & 63), r.held - uint(s.length)}
}

// differences fills a row, and reports whether every code was in the table.
func (t *huffmanTable) differences(row []uint16, data []byte, r bitReader) (bitReader, bool) {
	for {
		var done int
		r, done = t.pairs(row, data, r)
		if row = row[done:]; len(row) == 0 {
			return r, true
		}
		r = r.refilled(data)
		s := t.lookup[r.window>>(64-lookupBits)]
		for i := 0; s.length == 0; i++ {
			if i == len(t.long) {
				return r, false
			} else if p := t.long[i]; uint32(r.window>>(64-p.length)) == p.bits {
				s = p.step
			}
		}
		row[0] = s.difference(r.window)
		row, r = row[1:], r.after(s)
	}
}

// pairs is the hot loop. It takes two differences from each refill, until it meets a long code.
func (t *huffmanTable) pairs(row []uint16, data []byte, r bitReader) (_ bitReader, done int) {
	for x := 1; x < len(row); x += 2 {
		r = r.refilled(data)
		first := t.lookup[r.window>>(64-lookupBits)]
		middle := r.after(first)
		second := t.lookup[middle.window>>(64-lookupBits)]
		if second.length == 0 { // as it is if the first is
			return r, x - 1
		}
		row[x-1], row[x] = first.difference(r.window), second.difference(middle.window)
		r = middle.after(second)
	}
	return r, len(row) &^ 1
}
