package codec

import (
	"bytes"
	"errors"
	"io"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

var (
	codestreamStart = []byte{0xFF, 0x4F, 0xFF, 0x51}
	jp2Start        = []byte("\x00\x00\x00\x0CjP  ")

	errJPEG2000Damaged = errors.New("the JPEG 2000 frame is damaged or truncated")
)

var opj struct {
	createCodec   func(format int32) uintptr
	destroyCodec  func(codec uintptr)
	setDefaults   func(parameters *opjParameters)
	setUp         func(codec uintptr, parameters *opjParameters) int32
	createStream  func(bufferSize uintptr, input int32) uintptr
	destroyStream func(stream uintptr)
	setRead       func(stream, callback uintptr)
	setSkip       func(stream, callback uintptr)
	setSeek       func(stream, callback uintptr)
	setSource     func(stream uintptr, source cgo.Handle, free uintptr)
	setLength     func(stream uintptr, length uint64)
	readHeader    func(stream, codec uintptr, image **opjImage) int32
	decode        func(codec, stream uintptr, image *opjImage) int32
	destroyImage  func(image *opjImage)
}

// opjParameters has room for an opj_dparameters_t, which only the library reads and writes.
type opjParameters [2048]uint64

// opjImage and opjComponent are the leading fields of opj_image_t and opj_image_comp_t.
type opjImage struct {
	_          [4]uint32
	components uint32
	_          int32
	first      *opjComponent
}

type opjComponent struct {
	_             [2]uint32
	width, height uint32
	_             [7]uint32
	data          *int32
}

// OpenJPEG decodes JPEG 2000.
var OpenJPEG = &Library{
	name: "OpenJPEG", debian: "libopenjp2-7", files: []string{"libopenjp2.so.7", "libopenjp2.7.dylib"},
	functions: map[string]any{
		"opj_create_decompress":              &opj.createCodec,
		"opj_destroy_codec":                  &opj.destroyCodec,
		"opj_set_default_decoder_parameters": &opj.setDefaults,
		"opj_setup_decoder":                  &opj.setUp,
		"opj_stream_create":                  &opj.createStream,
		"opj_stream_destroy":                 &opj.destroyStream,
		"opj_stream_set_read_function":       &opj.setRead,
		"opj_stream_set_skip_function":       &opj.setSkip,
		"opj_stream_set_seek_function":       &opj.setSeek,
		"opj_stream_set_user_data":           &opj.setSource,
		"opj_stream_set_user_data_length":    &opj.setLength,
		"opj_read_header":                    &opj.readHeader,
		"opj_decode":                         &opj.decode,
		"opj_image_destroy":                  &opj.destroyImage,
	},
}

// streamCallbacks let the library read from the *bytes.Reader behind a handle. Callbacks are never freed, so they are
// made once.
var streamCallbacks = sync.OnceValue(func() (c struct{ read, skip, seek uintptr }) {
	c.read = purego.NewCallback(func(into *byte, n uintptr, source cgo.Handle) int {
		got, err := source.Value().(*bytes.Reader).Read(unsafe.Slice(into, n))
		if err != nil {
			return -1
		}
		return got
	})
	c.skip = purego.NewCallback(func(n int64, source cgo.Handle) int64 {
		if _, err := source.Value().(*bytes.Reader).Seek(n, io.SeekCurrent); err != nil {
			return -1
		}
		return n
	})
	c.seek = purego.NewCallback(func(to int64, source cgo.Handle) bool {
		_, err := source.Value().(*bytes.Reader).Seek(to, io.SeekStart)
		return err == nil
	})
	return c
})

// DecodeJPEG2000 is the Decoder of ITU-T T.800. It needs OpenJPEG.
func DecodeJPEG2000(frame []byte, into Image) error {
	if err := OpenJPEG.Load(); err != nil {
		return err
	}
	// Some writers wrap the codestream in a JP2 file, which DICOM forbids.
	start := bytes.Index(frame, codestreamStart)
	if start < 0 || !endsWhole(frame) {
		return errJPEG2000Damaged
	}
	frame = frame[start:]
	if err := checkCodestreamSize(frame, into); err != nil {
		return err
	}
	source := cgo.NewHandle(bytes.NewReader(frame))
	defer source.Delete()
	stream := opj.createStream(64<<10, 1)
	defer opj.destroyStream(stream)
	callbacks := streamCallbacks()
	opj.setRead(stream, callbacks.read)
	opj.setSkip(stream, callbacks.skip)
	opj.setSeek(stream, callbacks.seek)
	opj.setSource(stream, source, 0)
	opj.setLength(stream, uint64(len(frame)))

	decoder := opj.createCodec(0) // OPJ_CODEC_J2K
	defer opj.destroyCodec(decoder)
	parameters := new(opjParameters)
	opj.setDefaults(parameters)
	var image *opjImage
	defer func() { opj.destroyImage(image) }()
	if opj.setUp(decoder, parameters) == 0 || opj.readHeader(stream, decoder, &image) == 0 ||
		opj.decode(decoder, stream, image) == 0 || image.first.data == nil {
		return errJPEG2000Damaged
	}
	if err := into.expect(int(image.first.width), int(image.first.height), int(image.components)); err != nil {
		return err
	}
	for i, sample := range unsafe.Slice(image.first.data, len(into.Cells)) {
		into.Cells[i] = uint16(sample)
	}
	return nil
}

// checkCodestreamSize reads the SIZ segment, from which the library would size its memory.
func checkCodestreamSize(frame []byte, into Image) error {
	if len(frame) < 42 {
		return errJPEG2000Damaged
	}
	field := func(i int) int { return int(be.Uint32(frame[8+4*i:])) }
	return into.expect(field(0)-field(2), field(1)-field(3), int(be.Uint16(frame[40:])))
}
