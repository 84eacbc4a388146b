package dicom

import (
	"fmt"
	"slices"

	"dentinel/internal/dicom/codec"
)

// A compression is a family of transfer syntaxes.
type compression struct {
	name     string
	syntaxes []string
	decode   codec.Decoder
	library  *codec.Library // nil if the decoder is in Go
}

var compressions = []compression{
	{"JPEG Lossless", []string{JPEGLosslessSV1, JPEGLossless}, codec.DecodeJPEGLossless, nil},
	{"RLE", []string{RLELossless}, codec.DecodeRLE, nil},
	{"JPEG-LS", []string{JPEGLSLossless, JPEGLSNearLossless}, codec.DecodeJPEGLS, codec.CharLS},
	{"JPEG 2000", []string{JPEG2000Lossless, JPEG2000}, codec.DecodeJPEG2000, codec.OpenJPEG},
}

func compressionOf(syntax string) (compression, bool) {
	for _, c := range compressions {
		if slices.Contains(c.syntaxes, syntax) {
			return c, true
		}
	}
	return compression{}, false
}

func (c compression) missing() error {
	if c.library == nil {
		return nil
	}
	if err := c.library.Load(); err != nil {
		return fmt.Errorf("%s cannot be read: %w", c.name, err)
	}
	return nil
}

// Syntaxes lists the transfer syntaxes whose pixels can be decoded here. It loads the system's libraries to find out.
func Syntaxes() []string {
	syntaxes := []string{
		ExplicitVRLittleEndian, ImplicitVRLittleEndian, DeflatedExplicitVRLittleEndian, ExplicitVRBigEndian,
	}
	for _, c := range compressions {
		if c.missing() == nil {
			syntaxes = append(syntaxes, c.syntaxes...)
		}
	}
	return syntaxes
}

// MissingCodecs has a line for each system library that Syntaxes could not load, which says what to install.
func MissingCodecs() []string {
	var lines []string
	for _, c := range compressions {
		if err := c.missing(); err != nil {
			lines = append(lines, err.Error())
		}
	}
	return lines
}

// CanTranscode reports whether Transcode reads a transfer syntax. It runs no native code, so that leaves out JPEG-LS
// and JPEG 2000.
func CanTranscode(from string) bool {
	c, ok := compressionOf(from)
	return !Encapsulated(from) || ok && c.library == nil
}

// Encapsulated reports whether a transfer syntax holds pixel data in compressed fragments.
func Encapsulated(syntax string) bool {
	switch syntax {
	case ImplicitVRLittleEndian, ExplicitVRLittleEndian, DeflatedExplicitVRLittleEndian, ExplicitVRBigEndian:
		return false
	}
	return true
}
