package variants

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/internal/volume"
)

// All lists the variants.
func All() []Variant { return slices.Concat(encodings, layouts, headers, otherVoxels, faults) }

var encodings = []Variant{
	{Name: "implicit-vr", compress: "dcmconv --write-xfer-implicit"},
	{Name: "big-endian", compress: "dcmconv --write-xfer-big"},
	{Name: "deflated", compress: "dcmconv --write-xfer-deflated"},
	{Name: "rle", compress: "dcmcrle"},
	{Name: "jpeg-lossless", compress: "dcmcjpeg --encode-lossless-sv1"},
	{Name: "jpeg-lossless-predictor-6", compress: "dcmcjpeg --encode-lossless --selection-value 6 --fragment-size 4"},
	{Name: "jpeg-ls", compress: "gdcmconv --jpegls"},
	{Name: "jpeg-2000", compress: "gdcmconv --j2k"},
	{
		Name: "jpeg-2000-signed-under-unsigned-header", compress: "gdcmconv --j2k",
		patch: replacing("\x28\x00\x03\x01US\x02\x00\x01", "\x28\x00\x03\x01US\x02\x00\x00"),
	},
	{Name: "unsigned-with-intercept", edit: func(_ int, image *dicom.Dataset) {
		store(image, func(value int) int { return value + 5000 }).
			SetInt(dicom.PixelRepresentation, 0).SetInt(dicom.RescaleIntercept, -5000)
	}},
}

var layouts = []Variant{
	{Name: "numbered-top-down", arrange: func(s series) series {
		slices.Reverse(s)
		for i, image := range s {
			image.SetInt(dicom.InstanceNumber, i+1)
		}
		return s
	}},
	{Name: "every-instance-number-one", edit: setting(dicom.InstanceNumber, "1"), arrange: interleaved},
	{Name: "negative-row-cosine", reshape: func(v *volume.Volume) *volume.Volume {
		g := v.Grid
		g.Origin, g.Steps[0] = v.Point(float64(v.Size[0]-1), 0, 0), r3.Scale(-1, v.Steps[0])
		return nearest(v, g)
	}},
	{Name: "coronal", reshape: func(v *volume.Volume) *volume.Volume {
		return nearest(v, volume.Grid{
			Size: [3]int{v.Size[0], v.Size[2], v.Size[1]}, Origin: v.Point(0, 0, float64(v.Size[2]-1)),
			Steps: [3]r3.Vec{v.Steps[0], r3.Scale(-1, v.Steps[2]), v.Steps[1]},
		})
	}},
	{Name: "scout-in-series", arrange: func(s series) series {
		scout := copyOf(s[0]).Set(dicom.ImageType, "ORIGINAL", "PRIMARY", "LOCALIZER").
			SetFloat(dicom.ImageOrientationPatient, 0, 1, 0, 0, 0, -1)
		rows, _ := scout.Int(dicom.Rows)
		pixels := scout.Bytes(dicom.PixelData)
		return slices.Insert(s, 0, scout.SetInt(dicom.Rows, 8).SetBytes(dicom.PixelData, pixels[:len(pixels)/rows*8]))
	}},
	{Name: "slices-repeated-under-new-uids", arrange: func(s series) series {
		for _, image := range interleaved(s)[:len(s)/2] {
			s = append(s, copyOf(image))
		}
		return s
	}},
	{Name: "enhanced-ct-frames-out-of-order", arrange: func(s series) series {
		return enhanced(interleaved(s), "1.2.840.10008.5.1.4.1.1.2.1")
	}},
	{Name: "xray-3d-craniofacial-compressed", compress: "dcmcjpeg --encode-lossless-sv1", arrange: func(s series) series {
		return enhanced(s, "1.2.840.10008.5.1.4.1.1.13.1.2")
	}},
}

var headers = []Variant{
	{Name: "wrong-slice-thickness", edit: func(_ int, image *dicom.Dataset) {
		image.SetInt(dicom.SliceThickness, 3).SetInt(dicom.SpacingBetweenSlices, 2)
	}},
	{
		Name: "sloppy-header",
		edit: func(_ int, image *dicom.Dataset) {
			spacing := fmt.Sprintf("%.17f", image.Floats(dicom.PixelSpacing)[0])
			image.Set(dicom.ImageType, "DERIVED/PRIMARY/AXIAL").Set(dicom.StudyInstanceUID, "1.2.03.004.5").
				Set(dicom.PixelSpacing, spacing, spacing)
		},
		patch: withPrivate("SQ\x00\x00\xFF\xFF\xFF\xFF" + "\xFE\xFF\x00\xE0\x00\x00\x00\x00" +
			"\xFE\xFF\xDD\xE0\x00\x00\x00\x00"), // It is a sequence of undefined length, with one empty item.
	},
	{Name: "korean-name", edit: func(_ int, image *dicom.Dataset) {
		image.Set(dicom.SpecificCharacterSet, "", "ISO 2022 IR 149").
			SetBytes(dicom.PatientName, []byte("Kim^Min=\x1B$)C\xB1\xE8^\x1B$)C\xB9\xCE "))
	}},
	{Name: "one-implicit-element", Malformed: true, patch: withPrivate("\x04\x00\x00\x001234")},
	{Name: "one-pixel-spacing-value", edit: func(_ int, image *dicom.Dataset) {
		image.Set(dicom.PixelSpacing, image.Strings(dicom.PixelSpacing)[0])
	}},
}

var otherVoxels = []Variant{
	{Name: "air-is-zero", Differs: true, reshape: shaded(func(value int) int { return max(value+1000, 0) * 2 / 5 })},
	{Name: "saturates-at-2400", Differs: true, reshape: shaded(func(value int) int { return min(value, 2400) })},
	{
		Name: "thin-slices-with-rounded-positions", Differs: true,
		reshape: func(v *volume.Volume) *volume.Volume {
			g := v.Grid
			g.Size[2], g.Steps[2] = int(float64(v.Size[2]-1)*v.Steps[2].Z/0.15), r3.Vec{Z: 0.15}
			return nearest(v, g)
		},
		edit: func(_ int, image *dicom.Dataset) {
			at := image.Floats(dicom.ImagePositionPatient)
			image.SetFloat(dicom.ImagePositionPatient, at[0], at[1], math.Round(at[2]*10)/10)
		},
	},
	{Name: "field-of-500-mm", Differs: true, reshape: func(v *volume.Volume) *volume.Volume {
		g, side := v.Grid, int(500/v.Steps[0].X)
		g.Size[0], g.Size[1] = side, side
		g.Origin = v.Point(float64((v.Size[0]-side)/2), float64((v.Size[1]-side)/5), 0) // The face is near the front.
		wide := nearest(v, g)
		for o := range wide.Voxels {
			// The air around the head differs from slice to slice, so that it cannot pass for a scanner's padding.
			if _, inside := v.Locate(g.At(o)); !inside {
				wide.Voxels[o] -= []int16{0, 4, 9, 13, 20, 26, 31, 600}[o/(side*side)%8]
			}
		}
		return wide
	}},
}

var faults = []Variant{
	{Name: "slices-missing", Refusal: "gap|missing", arrange: func(s series) series {
		return slices.Delete(s, len(s)/2, len(s)/2+4)
	}},
	{Name: "all-positions-zero", Refusal: "position", edit: setting(dicom.ImagePositionPatient, "0", "0", "0")},
	{Name: "no-orientation", Refusal: "orientation", edit: deleting(dicom.ImageOrientationPatient)},
	{Name: "no-pixel-spacing", Refusal: "spacing", edit: deleting(dicom.PixelSpacing)},
	{Name: "legacy-multiframe-one-position", Refusal: "position|direction", arrange: func(s series) series {
		return series{stacked(s)}
	}},
	{Name: "two-patients-in-one-series", Refusal: "patient", edit: func(k int, image *dicom.Dataset) {
		if k%2 == 1 {
			image.Set(dicom.PatientID, "SOMEONE-ELSE").Set(dicom.PatientName, "Else^Someone")
		}
	}},
	{Name: "unsigned-declared-signed", Refusal: "sign", edit: func(_ int, image *dicom.Dataset) {
		store(image, func(value int) int { return min(max(value+1000, 0)*12, math.MaxUint16) })
	}},
	{
		Name: "upside-down", Refusal: "upside down.*axes.* to LPI", ByAnatomy: true,
		reshape: func(v *volume.Volume) *volume.Volume { return &volume.Volume{Grid: v.Under("LPI"), Voxels: v.Voxels} },
	},
}
