package volume

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"unsafe"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/internal/dicom/codec"
)

// SeriesOptions describe a series to write.
type SeriesOptions struct {
	Seed                   string // every UID derives from it
	PatientName, PatientID string
	Description            string
	JPEGLossless           bool
}

// WriteSeries writes a volume into a folder as CT images, 0000.dcm and on. The same input gives the same bytes.
// The volume's first two steps must be orthogonal.
func WriteSeries(dir string, v *Volume, options SeriesOptions) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return each(context.Background(), v.Size[2], func(k int) error {
		image, syntax := SliceImage(v, k, options)
		return dicom.WriteFile(filepath.Join(dir, fmt.Sprintf("%04d.dcm", k)), image, syntax)
	})
}

// SliceImage returns plane k as WriteSeries writes it, and its transfer syntax.
func SliceImage(v *Volume, k int, options SeriesOptions) (image *dicom.Dataset, syntax string) {
	const date, clock = "20000101", "120000"
	uid := func(kind string) string { return dicom.DeriveUID("synthetic series", options.Seed, kind) }
	across, down, at := r3.Unit(v.Steps[0]), r3.Unit(v.Steps[1]), v.Point(0, 0, float64(k))
	spacing := v.Spacing()
	image = dicom.New().
		Set(dicom.ImageType, "ORIGINAL", "PRIMARY", "AXIAL").
		Set(dicom.SOPClassUID, dicom.CTImageStorage).Set(dicom.SOPInstanceUID, uid(strconv.Itoa(k))).
		Set(dicom.StudyDate, date).Set(dicom.StudyTime, clock).Set(dicom.AccessionNumber).
		Set(dicom.Modality, "CT").Set(dicom.Manufacturer, "Synthetic").Set(dicom.ReferringPhysicianName).
		Set(dicom.SeriesDescription, cmp.Or(options.Description, "Synthetic scan")).
		Set(dicom.PatientName, options.PatientName).Set(dicom.PatientID, options.PatientID).
		Set(dicom.PatientBirthDate).Set(dicom.PatientSex).
		Set(dicom.BodyPartExamined, "JAW").Set(dicom.KVP).Set(dicom.PatientPosition, "HFS").
		SetFloat(dicom.SliceThickness, spacing[2]).
		Set(dicom.StudyInstanceUID, uid("study")).Set(dicom.SeriesInstanceUID, uid("series")).Set(dicom.StudyID, "1").
		SetInt(dicom.SeriesNumber, 1).SetInt(dicom.AcquisitionNumber, 1).SetInt(dicom.InstanceNumber, k+1).
		SetFloat(dicom.ImagePositionPatient, at.X, at.Y, at.Z).
		SetFloat(dicom.ImageOrientationPatient, across.X, across.Y, across.Z, down.X, down.Y, down.Z).
		Set(dicom.FrameOfReferenceUID, uid("frame of reference")).Set(dicom.PositionReferenceIndicator).
		SetInt(dicom.SamplesPerPixel, 1).Set(dicom.PhotometricInterpretation, "MONOCHROME2").
		SetInt(dicom.Rows, v.Size[1]).SetInt(dicom.Columns, v.Size[0]).SetFloat(dicom.PixelSpacing, spacing[1], spacing[0]).
		SetInt(dicom.BitsAllocated, 16).SetInt(dicom.BitsStored, 16).SetInt(dicom.HighBit, 15).
		SetInt(dicom.PixelRepresentation, 1).
		SetInt(dicom.WindowCenter, 800).SetInt(dicom.WindowWidth, 3600).
		SetInt(dicom.RescaleIntercept, 0).SetInt(dicom.RescaleSlope, 1)
	if options.JPEGLossless {
		frame := codec.EncodeJPEGLossless(codec.Image{Width: v.Size[0], Height: v.Size[1], Cells: v.cells(k)}, 1)
		return image.SetFrames(frame), dicom.JPEGLosslessSV1
	}
	pixels, _ := binary.Append(nil, binary.LittleEndian, v.cells(k)) // fails only for a type of no fixed size
	return image.SetBytes(dicom.PixelData, pixels), dicom.ExplicitVRLittleEndian
}

func (v *Volume) plane(k int) []int16 { return v.Voxels[v.Offset(0, 0, k):v.Offset(0, 0, k+1)] }

// cells is the memory of a plane, as the codecs see it.
func (v *Volume) cells(k int) []uint16 {
	plane := v.plane(k)
	return unsafe.Slice((*uint16)(unsafe.Pointer(&plane[0])), len(plane))
}
