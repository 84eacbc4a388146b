package dicom

import (
	"bufio"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Limits on input. A stated length is checked against them first, and memory is then taken only as bytes arrive.
const (
	MaxDepth       = 32       // sequences within sequences
	MaxElements    = 500_000  // attributes, items and fragments in a data set
	MaxHeaderBytes = 64 << 20 // all that precedes the pixel data, when only that is read
	MaxBytes       = 1 << 30  // a data set that is read whole
)

// bulkSize is the length above which a header does not keep a binary value.
const bulkSize = 64 << 10

const undefinedLength = 0xFFFFFFFF

// The kinds of bad input, for errors.Is.
var (
	ErrNotDICOM  = errors.New("not a DICOM file")
	ErrTruncated = errors.New("the data is truncated")
	ErrNoImage   = errors.New("it is a DICOM file, but holds no image")
	ErrLimit     = errors.New("past the limit")
)

// Decode reads a bare data set, such as a query, up to the end of r.
func Decode(r io.Reader, syntax string) (*Dataset, error) {
	return newDecoder(r, syntax, MaxBytes).all()
}

// DecodeHeader reads a bare data set up to its pixel data, and leaves out binary values over 64 KiB.
// It may read some kilobytes beyond that.
func DecodeHeader(r io.Reader, syntax string) (*Dataset, error) {
	header, _, err := newHeaderDecoder(r, syntax).untilPixels()
	return header, err
}

// DecodeUntil is like DecodeHeader, but stops before the first attribute past last.
func DecodeUntil(r io.Reader, syntax string, last Tag) (*Dataset, error) {
	d := newHeaderDecoder(r, syntax)
	return d.dataset(&d.top, func() (bool, error) {
		if tag, ok := d.peekTag(d.top); ok && (tag > last || tag == PixelData) {
			return true, nil
		}
		return d.atEnd()
	})
}

type decoder struct {
	r        *bufio.Reader
	offset   int64
	limit    int64
	count    int
	skipBulk bool
	top      scope
}

// A scope holds the settings that a data set passes to the items of its sequences.
type scope struct {
	implicit  bool
	bigEndian bool
	charset   *charset
	depth     int
}

func (s scope) order() binary.ByteOrder {
	if s.bigEndian {
		return binary.BigEndian
	}
	return le
}

// A head is the tag, VR and length that precede a value (PS3.5 section 7.1).
type head struct {
	tag    Tag
	vr     VR // "" if implicit
	length uint32
}

func newDecoder(r io.Reader, syntax string, limit int64) *decoder {
	if syntax == DeflatedExplicitVRLittleEndian {
		r = flate.NewReader(r)
	}
	d := &decoder{r: bufio.NewReader(r), limit: limit}
	// Some software misstates the transfer syntax, so the first attribute decides.
	d.top = scope{implicit: !d.explicitAhead(), bigEndian: syntax == ExplicitVRBigEndian}
	return d
}

func newHeaderDecoder(r io.Reader, syntax string) *decoder {
	d := newDecoder(r, syntax, MaxHeaderBytes)
	d.skipBulk = true
	return d
}

func (d *decoder) explicitAhead() bool {
	b, err := d.r.Peek(6)
	return err == nil && parseVR(b[4:]) != ""
}

func (d *decoder) all() (*Dataset, error) {
	return d.dataset(&d.top, d.atEnd)
}

// untilPixels stops at the value of PixelData, whose head it returns if there is one.
func (d *decoder) untilPixels() (*Dataset, *head, error) {
	var pixels *head
	header, err := d.dataset(&d.top, func() (bool, error) {
		if tag, ok := d.peekTag(d.top); !ok || tag != PixelData {
			return d.atEnd()
		}
		h, err := d.head(d.top)
		pixels = &h
		return true, err
	})
	return header, pixels, err
}

// atEnd reports the end of the input, or of its attributes where zeros pad it.
func (d *decoder) atEnd() (bool, error) {
	b, err := d.r.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, truncated(err)
	}
	return !slices.ContainsFunc(b, func(c byte) bool { return c != 0 }), nil
}

func (d *decoder) peekTag(s scope) (Tag, bool) {
	b, err := d.r.Peek(4)
	if err != nil {
		return 0, false
	}
	return Tag(s.order().Uint16(b))<<16 | Tag(s.order().Uint16(b[2:])), true
}

// dataset reads attributes until done says to stop.
func (d *decoder) dataset(s *scope, done func() (bool, error)) (*Dataset, error) {
	var elements []element
	for {
		if stop, err := done(); err != nil {
			return nil, err
		} else if stop {
			break
		}
		h, err := d.head(*s)
		if err != nil {
			return nil, err
		}
		if h.tag == itemEndTag || h.tag == sequenceEndTag {
			continue // a delimiter after a stated length
		}
		s.implicit = s.implicit && h.vr == "" // In a file that mixes both forms, explicit VR is the easier to recognise.
		e, keep, err := d.element(h, *s)
		if err != nil && e.vr == "SQ" && s.depth > 0 {
			return nil, err // only the outermost sequence is named
		} else if err != nil {
			return nil, fmt.Errorf("%v: %w", h.tag, err)
		}
		if h.tag == SpecificCharacterSet {
			s.charset, _ = parseCharset((&Dataset{[]element{e}}).String(h.tag))
		}
		if keep && !h.tag.groupLength() {
			elements = append(elements, e)
		}
	}
	// Some files have attributes out of order, or repeated. The first of a repeated attribute is kept.
	slices.SortStableFunc(elements, func(a, b element) int { return cmp.Compare(a.tag, b.tag) })
	return &Dataset{slices.CompactFunc(elements, func(a, b element) bool { return a.tag == b.tag })}, nil
}

func (d *decoder) head(s scope) (head, error) {
	if d.count++; d.count > MaxElements {
		return head{}, fmt.Errorf("%w of %d attributes", ErrLimit, MaxElements)
	}
	b, err := d.r.Peek(8)
	if err != nil {
		return head{}, truncated(err)
	}
	order := s.order()
	h := head{tag: Tag(order.Uint16(b))<<16 | Tag(order.Uint16(b[2:])), length: order.Uint32(b[4:])}
	size := 8
	if h.vr, err = s.statedVR(h, b[4:6]); err != nil {
		return h, err
	} else if h.vr != "" {
		h.length = uint32(order.Uint16(b[6:]))
		if h.vr.long() {
			size = 12
			if b, err = d.r.Peek(size); err != nil {
				return h, truncated(err)
			}
			h.length = order.Uint32(b[8:])
		}
	}
	return h, d.skip(uint32(size))
}

// statedVR returns the VR in two bytes of a head that has been read as implicit, or "" if they are part of its length.
// Some software adds an attribute in the other form than the file has.
func (s scope) statedVR(h head, b []byte) (VR, error) {
	printable := func(c byte) bool { return c >= ' ' && c <= '~' }
	switch vr := parseVR(b); {
	case h.tag.Group() == itemTag.Group():
	case !s.implicit && vr == "" && printable(b[0]) && printable(b[1]) && h.length > bulkSize && h.tag != PixelData:
		return "", fmt.Errorf("%v: bytes %X are no value representation", h.tag, b)
	case !s.implicit, vr == h.tag.VR() && !vr.opaque(), h.tag.private() && h.length%2 == 1:
		return vr, nil
	}
	return "", nil
}

func (d *decoder) element(h head, s scope) (e element, keep bool, err error) {
	e = element{tag: h.tag, vr: h.vr}
	if h.vr == "" || h.vr == "UN" {
		// PS3.5 6.2.2: the value of a UN is in implicit VR little endian.
		e.vr, s.implicit, s.bigEndian = h.tag.VR(), true, false
	}
	switch {
	case h.tag.Group() == itemTag.Group():
		err = errors.New("an item outside a sequence")
	case h.length == undefinedLength && h.tag != PixelData && e.vr != "SQ" && !d.itemAhead(s):
		e.value, err = d.delimited(s)
		keep = !d.skipBulk || len(e.value) <= bulkSize
		return e.inCharset(s), keep, err
	case h.length == undefinedLength && (h.tag == PixelData || h.vr == "OB" || h.vr == "OW" ||
		h.tag.private() && e.vr != "SQ" && d.bytesAhead()):
		e.vr = "OB"
		e.fragments, err = d.fragments(s)
	case e.vr == "SQ" || h.length == undefinedLength:
		e.vr = "SQ"
		e.items, err = d.sequence(h, s)
	case d.skipBulk && e.vr.opaque() && h.length > bulkSize:
		return e, false, d.skip(h.length)
	default:
		e.value, err = d.read(nil, h.length)
		if s.bigEndian {
			swap(e.value, e.vr.width())
		}
	}
	return e.inCharset(s), true, err
}

// inCharset gives a text that is not ASCII the character set of its scope.
func (e element) inCharset(s scope) element {
	if e.vr.localised() && !plain(e.value) {
		e.charset = cmp.Or(s.charset, guessCharset(e.value))
	}
	return e
}

func (d *decoder) sequence(h head, s scope) ([]*Dataset, error) {
	if s.depth++; s.depth > MaxDepth {
		return nil, fmt.Errorf("%w of %d nested sequences", ErrLimit, MaxDepth)
	}
	var items []*Dataset
	for done := d.ender(h.length, sequenceEndTag, s); ; {
		if stop, err := done(); stop || err != nil {
			return items, err
		}
		start, err := d.head(s)
		switch {
		case err != nil:
			return nil, err
		case start.tag == itemEndTag || start.tag == sequenceEndTag:
			continue // a delimiter after a stated length
		case start.tag != itemTag:
			return nil, fmt.Errorf("%v stands where an item should", start.tag)
		}
		inner := s
		if h.vr != "" {
			// Software that wraps a sequence as UN, or unwraps one, does not always recode its items.
			inner.implicit = !d.explicitAhead()
		}
		item, err := d.dataset(&inner, d.ender(start.length, itemEndTag, s))
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
}

// ender returns a function that reports the end of the sequence or item that starts here (PS3.5 section 7.5). That
// function consumes the delimiter.
func (d *decoder) ender(length uint32, delimiter Tag, s scope) func() (bool, error) {
	end := d.offset + int64(length)
	return func() (bool, error) {
		if length == undefinedLength {
			if tag, _ := d.peekTag(s); tag == delimiter {
				return true, d.skip(8)
			}
			return false, nil
		}
		if d.offset > end {
			return false, errors.New("a value runs past the end of its item")
		}
		return d.offset == end, d.reserve(end - d.offset)
	}
}

func (d *decoder) fragments(s scope) ([][]byte, error) {
	fragments := [][]byte{}
	for {
		length, ok, err := d.fragmentHead(s)
		if !ok {
			return fragments, err
		}
		fragment, err := d.read(nil, length)
		if err != nil {
			return nil, err
		}
		fragments = append(fragments, fragment)
	}
}

// fragmentHead returns the length of the next fragment of encapsulated pixel data (PS3.5 section A.4), if there is one.
func (d *decoder) fragmentHead(s scope) (length uint32, ok bool, err error) {
	h, err := d.head(s)
	if err == nil && h.tag != itemTag && h.tag != sequenceEndTag {
		err = fmt.Errorf("%v stands where a fragment should", h.tag)
	}
	return h.length, err == nil && h.tag == itemTag, err
}

func (d *decoder) reserve(n int64) error {
	if d.offset+n > d.limit {
		return fmt.Errorf("a length of %d bytes goes %w of %d MiB", n, ErrLimit, d.limit>>20)
	}
	return nil
}

// read appends n bytes to buffer, which grows no faster than they arrive.
func (d *decoder) read(buffer []byte, n uint32) ([]byte, error) {
	if err := d.reserve(int64(n)); err != nil {
		return nil, err
	}
	d.offset += int64(n)
	for end := len(buffer) + int(n); len(buffer) < end; {
		start := len(buffer)
		step := min(end-start, max(cap(buffer)-start, start, bulkSize))
		buffer = slices.Grow(buffer, step)[:start+step]
		if _, err := io.ReadFull(d.r, buffer[start:]); err != nil {
			return nil, truncated(err)
		}
	}
	return buffer, nil
}

func (d *decoder) skip(n uint32) error {
	if err := d.reserve(int64(n)); err != nil {
		return err
	}
	d.offset += int64(n)
	_, err := d.r.Discard(int(n))
	return truncated(err)
}

func truncated(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}

// swap changes the byte order of numbers of a width.
func swap(b []byte, width int) {
	for ; width > 0 && len(b) >= width; b = b[width:] {
		slices.Reverse(b[:width])
	}
}
