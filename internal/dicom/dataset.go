package dicom

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Dataset is a set of attributes. The getters treat a nil Dataset as empty, and the setters return the receiver, so
// both chain.
//
// Text goes in and comes out as UTF-8, and nobody sets SpecificCharacterSet: Encode does. Text that was read keeps its
// bytes and its character set where it can, so that a copied name is the very same name.
type Dataset struct {
	elements []element // in order of tag
}

// An element is never changed once it is in a data set, so data sets may share its slices.
type element struct {
	tag       Tag
	vr        VR
	value     []byte     // little endian
	charset   *charset   // of a text that is not plain ASCII
	items     []*Dataset // of a sequence
	fragments [][]byte   // of encapsulated pixel data; the first is the offset table
}

// New returns an empty data set.
func New() *Dataset { return &Dataset{} }

func (d *Dataset) search(tag Tag) (int, bool) {
	if d == nil {
		return 0, false
	}
	return slices.BinarySearchFunc(d.elements, tag, func(e element, t Tag) int { return cmp.Compare(e.tag, t) })
}

func (d *Dataset) get(tag Tag) element {
	if i, ok := d.search(tag); ok {
		return d.elements[i]
	}
	return element{tag: tag, vr: tag.VR()}
}

func (d *Dataset) put(e element) *Dataset {
	if i, ok := d.search(e.tag); ok {
		d.elements[i] = e
	} else {
		d.elements = slices.Insert(d.elements, i, e)
	}
	return d
}

// Has reports whether the attribute is present, even if empty.
func (d *Dataset) Has(tag Tag) bool {
	_, ok := d.search(tag)
	return ok
}

// Tags lists the attributes in order.
func (d *Dataset) Tags() []Tag {
	if d == nil {
		return nil
	}
	tags := make([]Tag, len(d.elements))
	for i, e := range d.elements {
		tags[i] = e.tag
	}
	return tags
}

// VR is the representation that the attribute was read or set with, or else the dictionary's.
func (d *Dataset) VR(tag Tag) VR { return d.get(tag).vr }

// String is the whole of a text without its padding; several values stay joined by backslashes.
func (d *Dataset) String(tag Tag) string { return strings.Join(d.Strings(tag), `\`) }

// Strings are the values of a text, without their padding.
func (d *Dataset) Strings(tag Tag) []string {
	e := d.get(tag)
	if e.vr.width() != 0 {
		return nil
	}
	text := strings.TrimRight(e.text(), " \x00")
	switch {
	case text == "":
		return nil
	case e.vr.prose():
		return []string{text}
	}
	values := strings.Split(text, `\`)
	for i, v := range values {
		values[i] = strings.Trim(v, " \x00")
	}
	return values
}

func (e element) text() string {
	if e.charset == nil {
		return string(e.value)
	}
	return e.charset.decode(e.value, e.vr)
}

// Floats are the values of any numeric attribute, or nil if one of them is not a finite number.
func (d *Dataset) Floats(tag Tag) []float64 {
	var numbers []float64
	e, texts := d.get(tag), d.Strings(tag)
	if width := e.vr.numberSize(); width != 0 {
		for b := e.value; len(b) >= width; b = b[width:] {
			numbers = append(numbers, readNumber(e.vr, b))
		}
	}
	for i, text := range texts {
		if text == "" && i == len(texts)-1 {
			break // Some software ends each value with a separator.
		}
		// Some software writes the decimal comma of its locale.
		n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err != nil {
			return nil
		}
		numbers = append(numbers, n)
	}
	if slices.ContainsFunc(numbers, func(n float64) bool { return math.IsNaN(n) || math.IsInf(n, 0) }) {
		return nil
	}
	return numbers
}

// Float is the first of Floats.
func (d *Dataset) Float(tag Tag) (float64, bool) { return first(d.Floats(tag)) }

// Ints are the values of any numeric attribute, or nil if one of them is not a whole number.
func (d *Dataset) Ints(tag Tag) []int {
	var numbers []int
	for _, n := range d.Floats(tag) {
		if n != math.Trunc(n) || math.Abs(n) > 1<<53 {
			return nil
		}
		numbers = append(numbers, int(n))
	}
	return numbers
}

// Int is the first of Ints.
func (d *Dataset) Int(tag Tag) (int, bool) { return first(d.Ints(tag)) }

// Bytes is the value as stored, little endian. The caller must not change it.
func (d *Dataset) Bytes(tag Tag) []byte { return d.get(tag).value }

// Items are the items of a sequence.
func (d *Dataset) Items(tag Tag) []*Dataset { return d.get(tag).items }

// Item is the first item of a sequence, or nil.
func (d *Dataset) Item(tag Tag) *Dataset {
	item, _ := first(d.Items(tag))
	return item
}

func first[T any](values []T) (value T, ok bool) {
	if len(values) == 0 {
		return value, false
	}
	return values[0], true
}

// Set sets a text. With no values it makes an attribute of any VR present and empty.
// A backslash within a value parts it in two, except in ST, LT, UT and UR.
func (d *Dataset) Set(tag Tag, values ...string) *Dataset {
	e := element{tag: tag, vr: d.VR(tag), value: []byte(strings.Join(values, `\`))}
	if !e.vr.text() && !e.vr.opaque() && len(e.value) > 0 {
		panic("dicom: " + tag.String() + " holds no text")
	}
	if e.vr.localised() && !plain(e.value) {
		e.charset = unicodeSet
	}
	return d.put(e)
}

// SetFloat sets any numeric attribute. A decimal string is rounded to fit its 16 characters.
func (d *Dataset) SetFloat(tag Tag, values ...float64) *Dataset {
	e := element{tag: tag, vr: d.VR(tag)}
	for i, v := range values {
		if i > 0 && e.vr.text() {
			e.value = append(e.value, '\\')
		}
		e.value = appendNumber(e.value, e.vr, v)
	}
	return d.put(e)
}

// SetInt sets any numeric attribute. The value of an AT is the tag as a number.
func (d *Dataset) SetInt(tag Tag, values ...int) *Dataset {
	numbers := make([]float64, len(values))
	for i, v := range values {
		numbers[i] = float64(v)
	}
	return d.SetFloat(tag, numbers...)
}

// SetBytes sets a value as stored, little endian, without copying it.
// PixelData is written as OB or OW, whichever BitsAllocated calls for.
func (d *Dataset) SetBytes(tag Tag, value []byte) *Dataset {
	return d.put(element{tag: tag, vr: d.VR(tag), value: value})
}

// SetItems sets a sequence.
func (d *Dataset) SetItems(tag Tag, items ...*Dataset) *Dataset {
	return d.put(element{tag: tag, vr: "SQ", items: items})
}

// SetFrames sets PixelData to compressed frames, for an encapsulated transfer syntax.
func (d *Dataset) SetFrames(frames ...[]byte) *Dataset {
	return d.put(element{tag: PixelData, vr: "OB", fragments: append([][]byte{nil}, frames...)})
}

// Copy takes those of the attributes that the source has, as they are. The items of a sequence are shared.
func (d *Dataset) Copy(source *Dataset, tags ...Tag) *Dataset {
	for _, tag := range tags {
		if i, ok := source.search(tag); ok {
			d.put(source.elements[i])
		}
	}
	return d
}

// Clone returns a data set with the same attributes. The items of a sequence are shared.
func (d *Dataset) Clone() *Dataset {
	if d == nil {
		return New()
	}
	return &Dataset{slices.Clone(d.elements)}
}

// Delete removes attributes.
func (d *Dataset) Delete(tags ...Tag) *Dataset {
	d.elements = slices.DeleteFunc(d.elements, func(e element) bool { return slices.Contains(tags, e.tag) })
	return d
}

// walk visits every element, those in sequences too.
func (d *Dataset) walk(visit func(*element)) {
	if d == nil {
		return
	}
	for i := range d.elements {
		visit(&d.elements[i])
		for _, item := range d.elements[i].items {
			item.walk(visit)
		}
	}
}

var le = binary.LittleEndian

// numberSize is the size of one value. An AT is two words, which swap apart.
func (vr VR) numberSize() int {
	if vr == "AT" {
		return 4
	}
	return vr.width()
}

func readNumber(vr VR, b []byte) float64 {
	switch vr {
	case "US", "OW":
		return float64(le.Uint16(b))
	case "SS":
		return float64(int16(le.Uint16(b)))
	case "UL", "OL":
		return float64(le.Uint32(b))
	case "SL":
		return float64(int32(le.Uint32(b)))
	case "UV", "OV":
		return float64(le.Uint64(b))
	case "SV":
		return float64(int64(le.Uint64(b)))
	case "FL", "OF":
		return float64(math.Float32frombits(le.Uint32(b)))
	case "AT":
		return float64(uint32(le.Uint16(b))<<16 | uint32(le.Uint16(b[2:])))
	}
	return math.Float64frombits(le.Uint64(b))
}

func appendNumber(b []byte, vr VR, n float64) []byte {
	switch vr {
	case "US", "SS", "OW":
		return le.AppendUint16(b, uint16(int64(n)))
	case "UL", "SL", "OL":
		return le.AppendUint32(b, uint32(int64(n)))
	case "UV", "SV", "OV":
		return le.AppendUint64(b, uint64(int64(n)))
	case "FL", "OF":
		return le.AppendUint32(b, math.Float32bits(float32(n)))
	case "FD", "OD":
		return le.AppendUint64(b, math.Float64bits(n))
	case "AT":
		return le.AppendUint16(le.AppendUint16(b, uint16(int64(n)>>16)), uint16(int64(n)))
	case "IS":
		return strconv.AppendInt(b, int64(n), 10)
	}
	n += 0 // turns -0 into 0
	for digits := 12; ; digits-- {
		if text := strconv.FormatFloat(n, 'g', digits, 64); len(text) <= 16 {
			return append(b, text...)
		}
	}
}
