package dicom

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/flate"
)

// Encode writes a bare data set in any transfer syntax but big endian. It sets SpecificCharacterSet where text
// needs one, and the length of a command or meta group.
func Encode(w io.Writer, d *Dataset, syntax string) error { return encode(w, d, syntax, nil) }

func encode(w io.Writer, d *Dataset, syntax string, pixels Pixels) error {
	if d = d.Clone(); pixels != nil {
		d.Delete(PixelData)
	}
	declared, shared := d.sharedCharset()
	undeclared := d.leavesUndeclared()
	if undeclared {
		declared = ""
	} else if !shared {
		declared = unicodeSet.declared
	}
	if declared != "" {
		d.Set(SpecificCharacterSet, declared)
	}
	return encodeAs(w, syntax, func(e *encoder) error {
		e.toUnicode, e.undeclared = !shared && !undeclared, undeclared
		if len(d.elements) > 0 && d.elements[0].tag.Group() <= FileMetaInformationGroupLength.Group() {
			tag := d.elements[0].tag &^ 0xFFFF
			d.SetInt(tag, int(e.size(d.Delete(tag))))
		}
		if err := e.dataset(d); err != nil || pixels == nil {
			return err
		}
		return e.pixels(d, pixels.Size(), pixels.WriteTo)
	})
}

// pixels writes the head of uncompressed PixelData, has write supply its value, and pads that.
func (e *encoder) pixels(header *Dataset, length int64, write func(io.Writer) (int64, error)) error {
	if length >= undefinedLength-1 {
		return fmt.Errorf("%v goes %w of 4 GiB", PixelData, ErrLimit)
	}
	e.head(PixelData, pixelVR(header), uint32(length+length%2))
	if written, err := write(e.w); err != nil {
		return err
	} else if written != length {
		return fmt.Errorf("%v has %d bytes in place of %d", PixelData, written, length)
	}
	if length%2 == 1 {
		return e.w.WriteByte(0)
	}
	return nil
}

// An encoder leaves write errors to its buffer, which reports the first of them when flushed.
type encoder struct {
	w            *bufio.Writer
	implicit     bool
	encapsulated bool
	toUnicode    bool // convert all text to UTF-8
	verbatim     bool // keep the character sets that items declare
	undeclared   bool // the outermost data set names no character set, so an item that needs one names its own
	declaring    int  // the depth of such an item
	depth        int
}

func encodeAs(w io.Writer, syntax string, write func(*encoder) error) error {
	finish := func() error { return nil }
	switch syntax {
	case ExplicitVRBigEndian:
		return errors.New("big endian is retired: it is read and never written")
	case DeflatedExplicitVRLittleEndian:
		counter := &countingWriter{Writer: w}
		deflater, _ := flate.NewWriter(counter, flate.BestSpeed) // fails only for a bad level
		w, finish = deflater, func() error {
			err := deflater.Close()
			if err == nil && counter.n%2 == 1 {
				_, err = counter.Write([]byte{0})
			}
			return err
		}
	}
	e := &encoder{w: bufio.NewWriter(w), implicit: syntax == ImplicitVRLittleEndian, encapsulated: Encapsulated(syntax)}
	if err := write(e); err != nil {
		return err
	}
	if err := e.w.Flush(); err != nil {
		return err
	}
	return finish()
}

type countingWriter struct {
	io.Writer
	n int
}

func (c *countingWriter) Write(b []byte) (int, error) {
	c.n += len(b)
	return c.Writer.Write(b)
}

func (e *encoder) dataset(d *Dataset) error {
	if d == nil {
		return nil
	}
	for _, el := range d.elements {
		if err := e.element(d, el); err != nil {
			return fmt.Errorf("%v: %w", el.tag, err)
		}
	}
	return nil
}

func (e *encoder) element(d *Dataset, el element) error {
	if el.tag == PixelData && e.depth == 0 && e.encapsulated != (el.fragments != nil) {
		return errors.New("its form does not suit the transfer syntax")
	}
	switch {
	case e.omits(el):
	case el.vr == "SQ":
		return e.sequence(el)
	case el.fragments != nil:
		e.head(el.tag, "OB", undefinedLength)
		for _, fragment := range el.fragments {
			e.value(itemTag, "OB", fragment)
		}
		e.head(sequenceEndTag, "", 0)
	case len(el.value) >= undefinedLength-1:
		return fmt.Errorf("%w of 4 GiB", ErrLimit)
	case el.tag == PixelData:
		e.value(el.tag, pixelVR(d), el.value)
	default:
		e.value(el.tag, el.vr, e.bytes(el))
	}
	return nil
}

// omits is true of an item's own character set, since an outer one covers its text.
func (e *encoder) omits(el element) bool {
	return el.tag == SpecificCharacterSet && e.depth != e.declaring && e.depth > 0 && !e.verbatim
}

func (e *encoder) bytes(el element) []byte {
	if e.toUnicode && el.charset != nil {
		return []byte(el.text())
	}
	return el.value
}

// sequence writes undefined lengths, because they let a reader of implicit VR recognise a sequence that is not in its
// dictionary.
func (e *encoder) sequence(el element) error {
	if len(el.items) == 0 {
		e.head(el.tag, "SQ", 0)
		return nil
	}
	e.depth++
	defer func() { e.depth-- }()
	e.head(el.tag, "SQ", undefinedLength)
	for _, item := range el.items {
		e.head(itemTag, "", undefinedLength)
		if err := e.item(item); err != nil {
			return err
		}
		e.head(itemEndTag, "", 0)
	}
	e.head(sequenceEndTag, "", 0)
	return nil
}

// item lets an item declare its own character set if it must (PS3.5 section 7.5.3).
func (e *encoder) item(d *Dataset) error {
	if !e.undeclared || e.toUnicode || !d.needsCharset() {
		return e.dataset(d)
	}
	inner := *e
	inner.toUnicode, inner.declaring = true, e.depth
	return inner.dataset(d.Clone().Set(SpecificCharacterSet, unicodeSet.declared))
}

func (e *encoder) value(tag Tag, vr VR, value []byte) {
	e.head(tag, vr, uint32(len(value)+len(value)%2))
	_, _ = e.w.Write(value)
	if len(value)%2 == 1 {
		padding := byte(0)
		if vr.text() && vr != "UI" {
			padding = ' '
		}
		_ = e.w.WriteByte(padding)
	}
}

func (e *encoder) head(tag Tag, vr VR, length uint32) {
	b := le.AppendUint16(le.AppendUint16(e.w.AvailableBuffer(), tag.Group()), uint16(tag))
	switch {
	case e.implicit || tag.Group() == itemTag.Group():
		b = le.AppendUint32(b, length)
	case vr.long():
		b = le.AppendUint32(append(b, vr[0], vr[1], 0, 0), length)
	case length > math.MaxUint16:
		b = le.AppendUint32(append(b, 'U', 'N', 0, 0), length)
	default:
		b = le.AppendUint16(append(b, vr...), uint16(length))
	}
	_, _ = e.w.Write(b)
}

// size is the number of bytes that dataset would write.
func (e *encoder) size(d *Dataset) int64 {
	counter := &countingWriter{Writer: io.Discard}
	dry := *e
	dry.w = bufio.NewWriterSize(counter, 256)
	_ = dry.dataset(d) // the real run reports errors
	return int64(counter.n + dry.w.Buffered())
}

func pixelVR(d *Dataset) VR {
	if bits, ok := d.Int(BitsAllocated); ok && bits <= 8 {
		return "OB"
	}
	return "OW"
}
