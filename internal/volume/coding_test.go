package volume

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// tooth is a dense rod in noisy soft tissue in air, from -1000 to about 3000.
func tooth() *Volume {
	v, random := &Volume{Grid: Aligned([3]int{48, 48, 16}, r3.Vec{X: -12, Y: -12}, 0.5)}, rand.New(rand.NewPCG(1, 2))
	for o := range v.Len() {
		radius := math.Hypot(v.At(o).X, v.At(o).Y)
		grey := -1000 + 1000/(1+math.Exp(3*(radius-10))) + 3000/(1+math.Exp(radius-5)) + 20*random.NormFloat64()
		v.Voxels = append(v.Voxels, int16(max(grey, -1000)))
	}
	return v
}

func slicesOf(v *Volume) (s series) {
	for k := range v.Size[2] {
		image, _ := SliceImage(v, k, SeriesOptions{})
		s = append(s, image)
	}
	return s
}

func TestValuesThatWrapAreRefused(t *testing.T) {
	padded := func(padding int) func(int) int {
		return func(v int) int {
			if v <= -990 {
				return padding
			}
			return v + 1000
		}
	}
	for name, c := range map[string]struct {
		bits, signed int
		store        func(int) int
		wraps        bool
	}{
		"unsigned under a signed header": {16, 1, func(v int) int { return 10 * (v + 1000) }, true},
		"signed under an unsigned one":   {16, 0, func(v int) int { return v }, true},
		"signed, and too large":          {16, 1, func(v int) int { return 12 * v }, true},
		"unsigned, and too large":        {16, 0, func(v int) int { return 18 * (v + 1000) }, true},
		"more bits than stated":          {12, 0, func(v int) int { return v + 2000 }, true},
		"the whole range":                {16, 0, func(v int) int { return min(20*(v+1000), 65535) }, false},
		"negative padding":               {16, 0, padded(-2000), false},
		"padding at the top":             {16, 0, padded(65535), false},
		"padding at the bottom":          {16, 1, padded(-32768), false},
		"clipped metal with a sharp edge": {12, 0, func(v int) int {
			if v > 0 && v < 40 {
				return 4095
			}
			return max(v/10+100, 0)
		}, false},
	} {
		s := slicesOf(tooth()).bits(16, c.bits, c.bits-1, c.signed).stored(func(_, v int) int { return c.store(v) })
		_, _, err := load(t, s.spool(t), Options{})
		if (err != nil) != c.wraps || err != nil && !strings.Contains(err.Error(), "wrap around") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestNIfTIValuesThatWrapAreRefused(t *testing.T) {
	v := tooth()
	for scale, wraps := range map[int16]bool{1: false, 12: true} {
		file := make([]byte, 352)
		put := func(at int, values any) { must.Get(binary.Encode(file[at:], binary.LittleEndian, values)) }
		put(0, int32(nifti1Size))
		put(40, []int16{3, 48, 48, 16})
		put(70, int16(niftiInt16))
		put(76, []float32{1, 0.5, 0.5, 0.5})
		put(108, float32(352))
		put(252, int16(1))
		copy(file[344:], "n+1")
		for _, grey := range v.Voxels {
			file = binary.LittleEndian.AppendUint16(file, uint16(scale*grey))
		}
		_, _, err := LoadSingle(t.Context(), tree{"scan.nii": file}.write(t), Options{})
		if (err != nil) != wraps || wraps && !strings.Contains(err.Error(), "wrap around") {
			t.Errorf("times %d: got %v", scale, err)
		}
	}
}

func TestFramesThatContradictTheirHeader(t *testing.T) {
	gdcmconv := peertest.Tool(t, "gdcmconv", "libgdcm-tools")
	type depth struct{ bits, signed int }
	for name, c := range map[string]struct {
		syntax  string
		frame   depth
		offset  int // is added to each value
		headers []depth
	}{
		"signed":                   {"--j2k", depth{16, 1}, 0, []depth{{16, 0}, {12, 0}, {12, 1}}},
		"signed, of 13 bits":       {"--j2k", depth{13, 1}, 0, []depth{{16, 0}, {13, 0}}},
		"signed values as 13 bits": {"--j2k", depth{13, 0}, 0, []depth{{16, 1}, {13, 1}}},
		"unsigned":                 {"--j2k", depth{12, 0}, 1000, []depth{{16, 1}, {12, 1}}},
		"JPEG-LS of 16 bits":       {"--jpegls", depth{16, 0}, 3000, []depth{{12, 0}}},
	} {
		// One file holds all frames, so that one run of the tool compresses them.
		want, dir := tooth(), t.TempDir()
		// GDCM writes only 16 bits. In JPEG 2000 an unsigned value is a signed one plus half its range, so the frames
		// are written as signed, and their depth is then changed.
		store := func(_, v int) int { return v + c.offset }
		written := c.frame
		if c.syntax == "--j2k" {
			if written = (depth{16, 1}); c.frame.signed == 0 {
				store = func(_, v int) int { return (v+c.offset)&(1<<c.frame.bits-1) - 1<<(c.frame.bits-1) }
			}
		}
		plain := slicesOf(want).bits(16, 16, 15, written.signed).stored(store).legacy()
		must.Succeed(t, os.WriteFile(filepath.Join(dir, "plain"), plain.files(t)[0], 0o600))
		peertest.Run(t, gdcmconv, c.syntax, filepath.Join(dir, "plain"), filepath.Join(dir, "packed"))
		const start, depthAt = "\xFF\x4F\xFF\x51", 42
		frames := bytes.Split(must.Get(os.ReadFile(filepath.Join(dir, "packed"))), []byte(start))
		for _, frame := range frames[1:] {
			frame[depthAt-len(start)] = byte(c.frame.signed<<7 | (c.frame.bits - 1))
		}
		packed := must.Get(dicom.Read(bytes.NewReader(bytes.Join(frames, []byte(start)))))
		for _, header := range c.headers {
			path := filepath.Join(dir, fmt.Sprint(header))
			image := plain.bits(16, header.bits, header.bits-1, header.signed)[0].Clone().
				SetInt(dicom.RescaleIntercept, -c.offset).Copy(packed.Dataset, dicom.PixelData)
			must.Succeed(t, dicom.WriteFile(path, image, packed.Meta.TransferSyntax))
			_, got, err := load(t, []Source{{Path: path}}, Options{SliceDirection: "feet_to_head"})
			if err != nil || !slices.Equal(got.Voxels, want.Voxels) {
				t.Errorf("%s under the header %+v gives other values (%v)", name, header, err)
			}
		}
	}
}
