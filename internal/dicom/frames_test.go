package dicom

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/dicom/codec"
	"dentinel/internal/testkit/must"
)

// testImage returns a multi-frame image of noise on a slope, and its cells.
func testImage(l Layout) (*Dataset, []uint16) {
	random := rand.New(rand.NewPCG(7, 8))
	cells := make([]uint16, l.Rows*l.Columns*l.Frames)
	var pixels []byte
	for i := range cells {
		cells[i] = uint16(37*i+random.IntN(1<<random.IntN(l.BitsStored))) & (1<<l.BitsStored - 1)
		pixels = append(pixels, le.AppendUint16(nil, cells[i])[:l.BitsAllocated/8]...)
	}
	representation := 0
	if l.Signed {
		representation = 1
	}
	return New().Set(SOPClassUID, "1.2.840.10008.5.1.4.1.1.7.3").Set(SOPInstanceUID, "1.2.3").
		SetInt(SamplesPerPixel, 1).Set(PhotometricInterpretation, "MONOCHROME2").
		SetInt(NumberOfFrames, l.Frames).SetInt(Rows, l.Rows).SetInt(Columns, l.Columns).
		SetInt(BitsAllocated, l.BitsAllocated).SetInt(BitsStored, l.BitsStored).SetInt(HighBit, l.BitsStored-1).
		SetInt(PixelRepresentation, representation).SetBytes(PixelData, pixels), cells
}

func readCells(r io.Reader) (all []uint16, err error) {
	frames, err := NewFrameReader(r)
	if err != nil {
		return nil, err
	}
	for range frames.Frames {
		cells := make([]uint16, frames.Rows*frames.Columns)
		finish, err := frames.Next(cells)
		if err == nil {
			err = finish()
		}
		if err != nil {
			return nil, err
		}
		for _, cell := range cells {
			all = append(all, cell&(1<<frames.BitsStored-1))
		}
	}
	return all, nil
}

var smallLayout = Layout{Rows: 5, Columns: 7, Frames: 3, BitsAllocated: 16, BitsStored: 16}

// smallFiles returns one image uncompressed, and compressed with its frames in fragments of 40 bytes.
func smallFiles(t testing.TB) (files [][]byte, cells []uint16) {
	t.Helper()
	image, cells := testImage(smallLayout)
	var plain, compressed bytes.Buffer
	must.Succeed(t, Write(&plain, image, ExplicitVRLittleEndian))
	var fragments [][]byte
	for frame := range slices.Chunk(cells, 5*7) {
		fragments = slices.AppendSeq(fragments,
			slices.Chunk(codec.EncodeJPEGLossless(codec.Image{Width: 7, Height: 5, Cells: frame}, 1), 40))
	}
	must.Succeed(t, Write(&compressed, image.SetFrames(fragments...), JPEGLosslessSV1))
	return [][]byte{plain.Bytes(), compressed.Bytes()}, cells
}

func TestEveryTruncationIsNoticed(t *testing.T) {
	files, want := smallFiles(t)
	// A file that ends between two attributes cannot be told from one that never had an image.
	noticed := func(err error) bool { return errors.Is(err, ErrTruncated) || errors.Is(err, ErrNoImage) }
	for _, file := range files {
		got, err := readCells(bytes.NewReader(file))
		if err != nil || !slices.Equal(got, want) || CheckWhole(bytes.NewReader(file)) != nil {
			t.Fatalf("the whole file was not read (%v)", err)
		}
		for cut := bytes.Index(file, []byte(tagBytes(Columns))); cut < len(file); cut++ {
			if err := CheckWhole(bytes.NewReader(file[:cut])); !noticed(err) {
				t.Fatalf("CheckWhole at %d of %d bytes: %v", cut, len(file), err)
			}
			if _, err := readCells(bytes.NewReader(file[:cut])); cut < len(file)-8 && !noticed(err) {
				t.Fatalf("frames at %d of %d bytes: %v", cut, len(file), err)
			}
		}
	}
}

func TestImagesThatAreRefused(t *testing.T) {
	for says, edit := range map[string]func(*Dataset){
		"Rows (0028,0010) is 4097, past the limit":     func(d *Dataset) { d.SetInt(Rows, MaxSide+1) },
		"NumberOfFrames (0028,0008) is 8193, past the": func(d *Dataset) { d.SetInt(NumberOfFrames, MaxFrames+1) },
		"NumberOfFrames (0028,0008) is missing or not": func(d *Dataset) { d.Set(NumberOfFrames, "many") },
		"Columns (0028,0011) is missing":               func(d *Dataset) { d.Delete(Columns) },
		"BitsAllocated (0028,0100) is 32":              func(d *Dataset) { d.SetInt(BitsAllocated, 32) },
		"BitsAllocated (0028,0100) is 12": func(d *Dataset) {
			d.SetInt(BitsAllocated, 12).SetInt(BitsStored, 12)
		},
		"SamplesPerPixel (0028,0002) is 3":              func(d *Dataset) { d.SetInt(SamplesPerPixel, 3) },
		"holds 210 of 280 bytes":                        func(d *Dataset) { d.SetInt(NumberOfFrames, 4) },
		"holds 210 bytes, but the header describes 70":  func(d *Dataset) { d.Delete(NumberOfFrames) },
		"holds 210 bytes, but the header describes 180": func(d *Dataset) { d.SetInt(Columns, 6) },
	} {
		image, _ := testImage(smallLayout)
		edit(image)
		var file bytes.Buffer
		must.Succeed(t, Write(&file, image, ExplicitVRLittleEndian))
		if _, err := NewFrameReader(&file); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

// FuzzFrames checks that an image that decodes gives the same pixels after Transcode.
func FuzzFrames(f *testing.F) {
	files, _ := smallFiles(f)
	for _, file := range files {
		f.Add(file[len(preamble):])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := ReadHeader(bytes.NewReader(data))
		if err != nil || !CanTranscode(file.Meta.TransferSyntax) {
			return
		}
		layout, err := LayoutOf(file.Dataset)
		if err != nil || layout.Frames*layout.FrameBytes() > 1<<14 {
			return
		}
		want, err := readCells(bytes.NewReader(data))
		if err != nil {
			return
		}
		meta, rest, _, err := ReadMeta(bytes.NewReader(data))
		must.Succeed(t, err)
		plain := bytes.NewBufferString(fileOf(ExplicitVRLittleEndian, explicit(Modality, "CS", "CT")))
		if meta.TransferSyntax == ExplicitVRLittleEndian || meta.TransferSyntax == ExplicitVRBigEndian ||
			Transcode(plain, rest, meta.TransferSyntax, ExplicitVRLittleEndian) != nil {
			return
		}
		// Padding a number that was one byte long changes what the header says.
		if again, err := NewFrameReader(bytes.NewReader(plain.Bytes())); err != nil || again.Layout != layout {
			return
		}
		if got, err := readCells(plain); err != nil || !slices.Equal(got, want) {
			t.Fatalf("the pixels differ (%v)", err)
		}
	})
}
