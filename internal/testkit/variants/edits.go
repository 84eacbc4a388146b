package variants

import (
	"encoding/binary"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/volume"
)

func setting(tag dicom.Tag, values ...string) func(int, *dicom.Dataset) {
	return func(_ int, image *dicom.Dataset) { image.Set(tag, values...) }
}

func deleting(tag dicom.Tag) func(int, *dicom.Dataset) {
	return func(_ int, image *dicom.Dataset) { image.Delete(tag) }
}

// store changes the stored values of an image, and not its header.
func store(image *dicom.Dataset, as func(value int) int) *dicom.Dataset {
	var pixels []byte
	for cell := range slices.Chunk(image.Bytes(dicom.PixelData), 2) {
		pixels = binary.LittleEndian.AppendUint16(pixels, uint16(as(int(int16(binary.LittleEndian.Uint16(cell))))))
	}
	return image.SetBytes(dicom.PixelData, pixels)
}

func shaded(as func(value int) int) func(*volume.Volume) *volume.Volume {
	return func(v *volume.Volume) *volume.Volume {
		voxels := make([]int16, len(v.Voxels))
		for i, value := range v.Voxels {
			voxels[i] = int16(as(int(value)))
		}
		return &volume.Volume{Grid: v.Grid, Voxels: voxels}
	}
}

// nearest fills a grid from a volume, and with air beyond it.
func nearest(v *volume.Volume, g volume.Grid) *volume.Volume {
	voxels := slices.Repeat([]int16{-1000}, g.Len())
	for i := range voxels {
		if offset, inside := v.Locate(g.At(i)); inside {
			voxels[i] = v.Voxels[offset]
		}
	}
	return &volume.Volume{Grid: g, Voxels: voxels}
}

func copyOf(image *dicom.Dataset) *dicom.Dataset {
	return image.Clone().Set(dicom.SOPInstanceUID, dicom.DeriveUID("copy", image.String(dicom.SOPInstanceUID)))
}

// interleaved returns every second image, and then the others.
func interleaved(s series) series {
	var halves [2]series
	for i, image := range s {
		halves[i%2] = append(halves[i%2], image)
	}
	return append(halves[1], halves[0]...)
}

// stacked puts all frames under the header of the first.
func stacked(s series) *dicom.Dataset {
	var pixels []byte
	for _, image := range s {
		pixels = append(pixels, image.Bytes(dicom.PixelData)...)
	}
	return s[0].Clone().SetInt(dicom.NumberOfFrames, len(s)).SetBytes(dicom.PixelData, pixels)
}

// enhanced returns one object of a class that has its geometry in functional groups.
func enhanced(s series, class string) series {
	whole, shared, frames := stacked(s).Set(dicom.SOPClassUID, class), dicom.New(), make(series, len(s))
	for group, tags := range map[dicom.Tag][]dicom.Tag{
		dicom.PixelMeasuresSequence:            {dicom.PixelSpacing, dicom.SliceThickness},
		dicom.PlaneOrientationSequence:         {dicom.ImageOrientationPatient},
		dicom.PixelValueTransformationSequence: {dicom.RescaleIntercept, dicom.RescaleSlope},
	} {
		shared.SetItems(group, dicom.New().Copy(whole, tags...))
		whole.Delete(tags...)
	}
	for k, image := range s {
		frames[k] = dicom.New().SetItems(dicom.PlanePositionSequence, dicom.New().Copy(image, dicom.ImagePositionPatient))
	}
	return series{whole.Delete(dicom.ImagePositionPatient).SetItems(dicom.SharedFunctionalGroupsSequence, shared).
		SetItems(dicom.PerFrameFunctionalGroupsSequence, frames...)}
}
