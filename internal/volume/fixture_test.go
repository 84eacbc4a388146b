package volume

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
)

// density is the test object. It differs along each axis, so a mirrored, turned or shifted volume cannot match it,
// and it is linear, so it can be told anywhere and survives interpolation.
func density(p r3.Vec) float64 { return 700 + 31*p.X + 17*p.Y + 53*p.Z }

var axial = Grid{[3]int{12, 10, 40}, r3.Vec{X: -3, Y: 2, Z: -7}, [3]r3.Vec{{X: 0.4}, {Y: 0.6}, {Z: 0.5}}}

func scanOf(g Grid) *Volume {
	v := &Volume{Grid: g}
	for k := range g.Size[2] {
		for j := range g.Size[1] {
			for i := range g.Size[0] {
				v.Voxels = append(v.Voxels, int16(math.Round(density(g.Point(float64(i), float64(j), float64(k))))))
			}
		}
	}
	return v
}

// A series is a list of images for a test to edit.
type series []*dicom.Dataset

// seriesOf scans the test object. Series with different seeds differ only in their instance UIDs.
func seriesOf(g Grid, seed string) (s series) {
	v := scanOf(g)
	for k := range g.Size[2] {
		image, _ := SliceImage(v, k, SeriesOptions{PatientName: "Test^Object", PatientID: "T1"})
		s = append(s, image.Set(dicom.SOPInstanceUID, dicom.DeriveUID(seed, fmt.Sprint(k))))
	}
	return s
}

// seriesAt scans the test object at planes of the axial grid, which may be fractions.
func seriesAt(seed string, planes ...float64) (s series) {
	for n, k := range planes {
		plane := Grid{[3]int{axial.Size[0], axial.Size[1], 1}, axial.Point(0, 0, k), axial.Steps}
		s = append(s, seriesOf(plane, fmt.Sprint(seed, n))[0].SetInt(dicom.InstanceNumber, n+1))
	}
	return s
}

func span(from, step float64, n int) (planes []float64) {
	for i := range n {
		planes = append(planes, from+float64(i)*step)
	}
	return planes
}

func (s series) each(edit func(k int, image *dicom.Dataset)) series {
	for k, image := range s {
		edit(k, image)
	}
	return s
}

func (s series) set(tag dicom.Tag, values ...string) series {
	return s.each(func(_ int, image *dicom.Dataset) { image.Set(tag, values...) })
}

func (s series) without(tags ...dicom.Tag) series {
	return s.each(func(_ int, image *dicom.Dataset) { image.Delete(tags...) })
}

// stored rewrites every pixel.
func (s series) stored(as func(k, value int) int) series {
	return s.each(func(k int, image *dicom.Dataset) {
		var pixels []byte
		bits, _ := image.Int(dicom.BitsAllocated)
		for cell := range slices.Chunk(image.Bytes(dicom.PixelData), 2) {
			value := as(k, int(int16(binary.LittleEndian.Uint16(cell))))
			pixels = append(pixels, []byte{byte(value), byte(value >> 8)}[:bits/8]...)
		}
		image.SetBytes(dicom.PixelData, pixels)
	})
}

// spoiled has pixels that must not reach the volume.
func (s series) spoiled() series { return s.stored(func(_, value int) int { return value + 500 }) }

func (s series) bits(allocated, stored, high, representation int) series {
	return s.each(func(_ int, image *dicom.Dataset) {
		image.SetInt(dicom.BitsAllocated, allocated).SetInt(dicom.BitsStored, stored).SetInt(dicom.HighBit, high).
			SetInt(dicom.PixelRepresentation, representation)
	})
}

func (s series) shuffled() (out series) {
	for start := range 3 {
		for k := len(s) - 1 - start; k >= 0; k -= 3 {
			out = append(out, s[k])
		}
	}
	return out
}

// legacy puts all frames under the first image's header.
func (s series) legacy() series {
	var pixels []byte
	for _, image := range s {
		pixels = append(pixels, image.Bytes(dicom.PixelData)...)
	}
	return series{s[0].Clone().SetInt(dicom.NumberOfFrames, len(s)).SetBytes(dicom.PixelData, pixels)}
}

// enhanced moves the geometry into functional groups. It leaves wrong values at the top level, which must not count.
func (s series) enhanced(class string, shared ...dicom.Tag) series {
	members := map[dicom.Tag][]dicom.Tag{
		dicom.PlanePositionSequence:            {dicom.ImagePositionPatient},
		dicom.PlaneOrientationSequence:         {dicom.ImageOrientationPatient},
		dicom.PixelMeasuresSequence:            {dicom.PixelSpacing, dicom.SliceThickness},
		dicom.PixelValueTransformationSequence: {dicom.RescaleSlope, dicom.RescaleIntercept},
	}
	common, perFrame := dicom.New(), make([]*dicom.Dataset, len(s))
	for k, image := range s {
		perFrame[k] = dicom.New()
		for group, tags := range members {
			holder := perFrame[k]
			if slices.Contains(shared, group) {
				holder = common
			}
			holder.SetItems(group, dicom.New().Copy(image, tags...))
		}
	}
	return series{s.legacy()[0].Set(dicom.SOPClassUID, class).SetFloat(dicom.PixelSpacing, 9, 9).
		SetItems(dicom.SharedFunctionalGroupsSequence, common).SetItems(dicom.PerFrameFunctionalGroupsSequence, perFrame...)}
}

func (s series) files(t testing.TB) (files [][]byte) {
	t.Helper()
	for _, image := range s {
		var b bytes.Buffer
		must.Succeed(t, dicom.Write(&b, image, dicom.ExplicitVRLittleEndian))
		files = append(files, b.Bytes())
	}
	return files
}

// spool writes the images back to back, as the node keeps them.
func (s series) spool(t testing.TB) (sources []Source) {
	t.Helper()
	path, files, offset := filepath.Join(t.TempDir(), "spool"), s.files(t), int64(0)
	for _, file := range files {
		sources = append(sources, Source{Path: path, Offset: offset, Size: int64(len(file))})
		offset += int64(len(file))
	}
	must.Succeed(t, os.WriteFile(path, slices.Concat(files...), 0o600))
	return sources
}

func load(t testing.TB, sources []Source, options Options) (*Plan, *Scan, error) {
	t.Helper()
	plan, err := PlanSeries(t.Context(), sources, options)
	if err != nil {
		return nil, nil, err
	}
	scan, err := plan.Load(t.Context(), nil)
	return plan, scan, err
}

// expectObject checks each voxel against the test object at its place, through a mapping of grey values.
func expectObject(t *testing.T, v *Volume, slack float64, grey func(float64) float64) {
	t.Helper()
	for n, want := range scanOf(v.Grid).Voxels {
		if got := float64(v.Voxels[n]); math.Abs(got-grey(float64(want))) > slack {
			t.Fatalf("voxel %d is %v, want %v, in %+v", n, got, grey(float64(want)), v.Grid)
		}
	}
}

func unchanged(value float64) float64 { return value }
