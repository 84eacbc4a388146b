package conf

import (
	"bytes"
	"errors"
	"image"
	_ "image/jpeg" // A logo is a JPEG or a PNG file.
	_ "image/png"
)

// ReadLogo returns the file that Logo names, or nil if it names none.
func (r Results) ReadLogo() ([]byte, error) {
	const mostBytes, mostPixels = 256 << 10, 4096
	if r.Logo == "" {
		return nil, nil
	}
	logo, err := readUpTo(string(r.Logo), mostBytes+1)
	if err != nil {
		return nil, err
	}
	size, _, _ := image.DecodeConfig(bytes.NewReader(logo)) // Decode reports what is wrong.
	if len(logo) > mostBytes || max(size.Width, size.Height) > mostPixels {
		return nil, errors.New("it is over 256 KiB or 4096 pixels a side; save a smaller one")
	}
	if _, _, err := image.Decode(bytes.NewReader(logo)); err != nil {
		return nil, errors.New("it is not a whole PNG or JPEG file; save it as one")
	}
	return logo, nil
}

func (l *loader) checkLogo(r Results) error {
	if _, err := r.ReadLogo(); err != nil {
		return l.fault("results.logo", "cannot be used: %v", err)
	}
	return nil
}
