package dicom

import "bytes"

// The standard allows an undefined length only for sequences and pixel data. Vendors also use it for private bytes.

// itemAhead reports whether a value of undefined length begins with an item, or is empty.
func (d *decoder) itemAhead(s scope) bool {
	tag, ok := d.peekTag(s)
	return !ok || tag == itemTag || tag == sequenceEndTag
}

// bytesAhead reports whether the first item that is not empty holds something other than attributes.
func (d *decoder) bytesAhead() bool {
	b, _ := d.r.Peek(32)
	start := []byte{0xFE, 0xFF, 0x00, 0xE0}
	if b = bytes.TrimPrefix(b, append(start, 0, 0, 0, 0)); len(b) < 16 || !bytes.HasPrefix(b, start) {
		return false
	}
	switch size, length := le.Uint32(b[4:]), le.Uint32(b[12:]); {
	case size == undefinedLength || size == 0:
		return false
	case size < 8:
		return true
	default:
		return parseVR(b[12:]) == "" && length != undefinedLength && length > size-8
	}
}

// delimited reads a value up to the delimiter of a sequence, and consumes that.
func (d *decoder) delimited(s scope) (value []byte, err error) {
	delimiter := make([]byte, 8)
	s.order().PutUint16(delimiter, sequenceEndTag.Group())
	s.order().PutUint16(delimiter[2:], uint16(sequenceEndTag&0xFFFF))
	for {
		ahead, err := d.r.Peek(max(d.r.Buffered(), len(delimiter)))
		if err != nil {
			return nil, truncated(err)
		}
		n := bytes.Index(ahead, delimiter)
		if n == 0 {
			return value, d.skip(uint32(len(delimiter)))
		} else if n < 0 {
			n = len(ahead) - len(delimiter) + 1
		}
		if value, err = d.read(value, uint32(n)); err != nil {
			return nil, err
		}
	}
}
