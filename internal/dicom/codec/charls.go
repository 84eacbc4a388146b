package codec

import (
	"errors"
	"runtime"
)

var charls struct {
	create    func() uintptr
	destroy   func(decoder uintptr)
	setSource func(decoder uintptr, data *byte, size uintptr) int32
	readHead  func(decoder uintptr) int32
	frameInfo func(decoder uintptr, info *charlsFrameInfo) int32
	decode    func(decoder uintptr, into *uint16, size uintptr, stride uint32) int32
	message   func(code int32) string
}

type charlsFrameInfo struct{ width, height, bits, components int32 }

// CharLS decodes JPEG-LS.
var CharLS = &Library{
	name: "CharLS", debian: "libcharls2", files: []string{"libcharls.so.2", "libCharLS.so.2", "libcharls.2.dylib"},
	functions: map[string]any{
		"charls_jpegls_decoder_create":            &charls.create,
		"charls_jpegls_decoder_destroy":           &charls.destroy,
		"charls_jpegls_decoder_set_source_buffer": &charls.setSource,
		"charls_jpegls_decoder_read_header":       &charls.readHead,
		"charls_jpegls_decoder_get_frame_info":    &charls.frameInfo,
		"charls_jpegls_decoder_decode_to_buffer":  &charls.decode,
		"charls_get_error_message":                &charls.message,
	},
}

// DecodeJPEGLS is the Decoder of ITU-T T.87. It needs CharLS.
func DecodeJPEGLS(frame []byte, into Image) error {
	if err := CharLS.Load(); err != nil {
		return err
	}
	// Given a frame that is cut short, CharLS can take seconds to say so.
	if !endsWhole(frame) {
		return errors.New("the JPEG-LS frame is truncated")
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	pins.Pin(&frame[0])
	decoder := charls.create()
	defer charls.destroy(decoder)

	var info charlsFrameInfo
	code := charls.setSource(decoder, &frame[0], uintptr(len(frame)))
	if code == 0 {
		code = charls.readHead(decoder)
	}
	if code == 0 {
		code = charls.frameInfo(decoder, &info)
	}
	if code == 0 {
		if err := into.expect(int(info.width), int(info.height), int(info.components)); err != nil {
			return err
		}
		code = charls.decode(decoder, &into.Cells[0], uintptr(2*len(into.Cells)), 0)
	}
	if code != 0 {
		return errors.New("the JPEG-LS frame is damaged: " + charls.message(code))
	}
	if info.bits <= 8 {
		Widen(into.Cells)
	}
	return nil
}
