package codec

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func blank(width, height int) Image { return Image{width, height, make([]uint16, width*height)} }

// noise has differences of up to a number of bits.
func noise(random *rand.Rand, width, height, bits int) Image {
	m := blank(width, height)
	for i := range m.Cells {
		m.Cells[i] = uint16(random.IntN(1 << random.IntN(bits+1)))
	}
	return m
}

// encodeRLE writes each byte plane as a run where it repeats and as a literal where not.
func encodeRLE(m Image) []byte {
	frame := make([]byte, rleHeaderSize)
	frame[0] = 2
	for segment, shift := range []int{8, 0} {
		binary.LittleEndian.PutUint32(frame[4+4*segment:], uint32(len(frame)))
		for i := 0; i < len(m.Cells); {
			b, n := byte(m.Cells[i]>>shift), 1
			for n < 128 && i+n < len(m.Cells) && byte(m.Cells[i+n]>>shift) == b {
				n++
			}
			frame, i = append(frame, 0x80, byte(1-n), b), i+n
		}
	}
	return frame
}

func TestRoundTripsAndTruncation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 400 {
		want := noise(random, 1+random.IntN(40), 1+random.IntN(20), random.IntN(17))
		want.Cells[random.IntN(len(want.Cells))] ^= 1 << 15
		frame, decode := EncodeJPEGLossless(want, 1+trial%7), Decoder(DecodeJPEGLossless)
		if trial%8 == 0 {
			frame, decode = encodeRLE(want), DecodeRLE
		}
		got := noise(random, want.Width, want.Height, 16)
		if err := decode(frame, got); err != nil || !slices.Equal(got.Cells, want.Cells) {
			t.Fatalf("trial %d: pixels differ (%v)", trial, err)
		}
		if cut := random.IntN(len(frame) - 3); decode(frame[:cut], got) == nil {
			t.Fatalf("trial %d: %d of %d bytes decoded without an error", trial, cut, len(frame))
		}
	}
}

// withRestarts repeats the coded data of a strip, as restart intervals of an image that many times as high.
func withRestarts(strip Image, times int) []byte {
	frame := EncodeJPEGLossless(strip, 4)
	scan := bytes.Index(frame, []byte{0xFF, markerScan, 0, 8})
	out := slices.Concat(frame[:scan], be.AppendUint16([]byte{0xFF, markerInterval, 0, 4}, uint16(len(strip.Cells))),
		frame[scan:len(frame)-2])
	be.PutUint16(out[7:], uint16(times*strip.Height))
	for i := range times - 1 {
		out = append(append(out, 0xFF, byte(markerRestart0+i%8)), frame[scan+10:len(frame)-2]...)
	}
	return append(out, 0xFF, markerEnd)
}

func TestRestartIntervals(t *testing.T) {
	strip := noise(rand.New(rand.NewPCG(3, 4)), 9, 2, 12)
	frame, got := withRestarts(strip, 11), blank(9, 22)
	if err := DecodeJPEGLossless(frame, got); err != nil || !slices.Equal(got.Cells, slices.Repeat(strip.Cells, 11)) {
		t.Fatalf("pixels differ (%v)", err)
	}
	lost := bytes.Replace(frame, []byte{0xFF, markerRestart0 + 2}, []byte{0xFF, markerRestart0 + 3}, 1)
	if DecodeJPEGLossless(lost, got) == nil {
		t.Error("a marker out of turn was accepted")
	}
}

func TestFrameOfAnotherSizeIsRefused(t *testing.T) {
	err := DecodeJPEGLossless(EncodeJPEGLossless(blank(8, 4), 1), blank(4, 8))
	if err == nil || !strings.Contains(err.Error(), "8×4") {
		t.Fatalf("got %v", err)
	}
}

func TestAbsentLibraryNamesItsPackage(t *testing.T) {
	err := (&Library{name: "Absent", debian: "libabsent1", files: []string{"libdentinel-absent.so"}}).Load()
	if err == nil || !strings.Contains(err.Error(), "libabsent1") {
		t.Fatalf("got %v", err)
	}
}

// fuzzDecoder checks that a decoder that succeeds has written every cell, and no byte of the frame.
func fuzzDecoder(f *testing.F, decode Decoder, seed func(Image, int) []byte) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 7 {
		f.Add(seed(noise(random, 6, 4, 4+2*i), i), uint8(5), uint8(3))
	}
	f.Fuzz(func(t *testing.T, frame []byte, width, height uint8) {
		a, b := blank(1+int(width%32), 1+int(height%32)), blank(1+int(width%32), 1+int(height%32))
		for i := range b.Cells {
			b.Cells[i] = 0xFFFF
		}
		before := slices.Clone(frame)
		if decode(frame, a) == nil && (decode(frame, b) != nil || !slices.Equal(a.Cells, b.Cells)) {
			t.Error("the result depends on what the cells held")
		}
		if !bytes.Equal(frame, before) {
			t.Error("the frame was changed")
		}
	})
}

func FuzzJPEGLossless(f *testing.F) {
	f.Add(withRestarts(blank(3, 1), 3), uint8(2), uint8(2))
	fuzzDecoder(f, DecodeJPEGLossless, func(m Image, i int) []byte { return EncodeJPEGLossless(m, 1+i) })
}

func FuzzRLE(f *testing.F) {
	fuzzDecoder(f, DecodeRLE, func(m Image, _ int) []byte { return encodeRLE(m) })
}

func FuzzSampleOf(f *testing.F) {
	f.Add(EncodeJPEGLossless(blank(3, 2), 1))
	f.Add(slices.Concat(jp2Start, codestreamStart, make([]byte, 38), []byte{0x8B}))
	f.Fuzz(func(t *testing.T, frame []byte) {
		if s := SampleOf(frame); s.Bits < 0 || s.Bits > 16 || s.Signed && s.Bits == 0 {
			t.Errorf("got %+v", s)
		}
	})
}
