package volume

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
)

// An instance holds the few attributes of a header that planning needs.
type instance struct {
	source     Source
	name       string // for messages
	class, uid string
	study      string
	patient    string
	number     int
	place      *Place // nil unless it is one slice
	layout     dicom.Layout
	padding    *int
	inverted   bool
	announced  int // images in the acquisition or instances in the concatenation; 0 if not stated
	frames     []*frame

	skip string // what it is, if no part of a scan
	err  error
}

// A frame is one image of an instance. Geometry that is not stated, or is impossible, is left zero.
type frame struct {
	*instance
	index            int
	position         r3.Vec
	placed           bool
	across, down     r3.Vec     // along a row, and along a column
	spacing          [2]float64 // between columns, and between rows
	pitch            float64    // between slices, as the header claims; believed only where there are no positions
	slope, intercept float64
	axial            bool
	// kin identifies the reconstruction to which a frame belongs. It is only a hint, since it may change within one.
	kin   string
	depth float64 // of the position along the stack's normal
}

// errBare marks a file that has the class of a slice, and describes no image. It may be a vendor's notes, or a slice
// that was cut short between two attributes.
var errBare = fmt.Errorf("%w", dicom.ErrNoImage)

func readHeader(source Source) (file *dicom.File, err error) {
	err = source.read(func(r io.Reader) error {
		file, err = dicom.ReadHeader(r)
		return err
	})
	return file, err
}

func readInstance(source Source, name string) *instance {
	in := &instance{source: source, name: name}
	file, err := readHeader(source)
	if err == nil {
		err = in.describe(file)
	}
	if err != nil {
		in.err = fmt.Errorf("%s: %w", name, err)
	}
	return in
}

func (in *instance) describe(file *dicom.File) (err error) {
	in.class = cmp.Or(file.String(dicom.SOPClassUID), file.Meta.SOPClassUID)
	in.uid = cmp.Or(file.String(dicom.SOPInstanceUID), file.Meta.SOPInstanceUID)
	if in.skip = notASlice(in.class, file.Dataset); in.skip != "" {
		return nil
	}
	in.study = file.String(dicom.StudyInstanceUID)
	in.patient = file.String(dicom.PatientID) + `\` +
		strings.ToUpper(strings.TrimRight(file.String(dicom.PatientName), "^= "))
	in.number, _ = file.Int(dicom.InstanceNumber)
	in.inverted = file.String(dicom.PhotometricInterpretation) == "MONOCHROME1"
	if padding, ok := file.Int(dicom.PixelPaddingValue); ok {
		in.padding = &padding
	}
	if !file.Has(dicom.Rows) && !file.Has(dicom.BitsAllocated) {
		return errBare
	}
	if in.layout, err = dicom.LayoutOf(file.Dataset); err != nil {
		return err
	}
	if in.layout.Frames == 1 {
		in.place = PlaceOf(file.Dataset)
		in.announced, _ = file.Int(dicom.ImagesInAcquisition)
	} else {
		in.announced, _ = file.Int(dicom.InConcatenationTotalNumber)
	}
	syntax := file.Meta.TransferSyntax
	raw := !dicom.Encapsulated(syntax) && syntax != dicom.DeflatedExplicitVRLittleEndian
	if need := int64(in.layout.Frames) * int64(in.layout.FrameBytes()); raw && in.source.Size > 0 &&
		in.source.Size < need {
		if err := in.source.read(dicom.CheckWhole); errors.Is(err, dicom.ErrNoImage) {
			return err
		}
		return fmt.Errorf("it has %d bytes, and its pixels need %d: %w", in.source.Size, need, dicom.ErrTruncated)
	}
	perFrame := file.Items(dicom.PerFrameFunctionalGroupsSequence)
	if len(perFrame) == 0 {
		perFrame = make([]*dicom.Dataset, in.layout.Frames)
	} else if len(perFrame) != in.layout.Frames {
		return fmt.Errorf("it has %d frames, but describes the position of %d", in.layout.Frames, len(perFrame))
	}
	for i, own := range perFrame {
		in.frames = append(in.frames, newFrame(in, i, groups{
			own, file.Item(dicom.SharedFunctionalGroupsSequence), file.Dataset,
		}))
	}
	return nil
}

// flatImageTypes are values of ImageType that mark an image as no slice, with what to call it.
var flatImageTypes = map[string]string{
	"LOCALIZER": "scout image", "SCOUT": "scout image", "TOPOGRAM": "scout image",
	"PANORAMIC": "panoramic image", "PANORAMA": "panoramic image", "PANO": "panoramic image",
	"CPR": "curved reformat", "CURVED": "curved reformat",
	"MIP": "projection image", "PROJECTION IMAGE": "projection image",
	"SCREEN SAVE": "screen capture", "DOSE_INFO": "dose report",
}

// imageType also parts the values that some software joins with slashes.
func imageType(d *dicom.Dataset) []string {
	return strings.FieldsFunc(strings.ToUpper(d.String(dicom.ImageType)), func(r rune) bool {
		return r == '\\' || r == '/'
	})
}

// notASlice names an object that can be no part of a volume, and returns "" for any other.
func notASlice(class string, d *dicom.Dataset) string {
	for _, value := range imageType(d) {
		if kind, ok := flatImageTypes[value]; ok {
			return kind
		}
	}
	samples, _ := d.Int(dicom.SamplesPerPixel)
	colour := samples > 1 || d.String(dicom.PhotometricInterpretation) == "PALETTE COLOR"
	switch modality := d.String(dicom.Modality); {
	case dicom.IsVolumeClass(class) && colour:
		return "colour image"
	case dicom.IsVolumeClass(class):
		return ""
	case strings.EqualFold(d.String(dicom.Manufacturer), "dentinel"),
		strings.EqualFold(d.String(dicom.ManufacturerModelName), "dentinel"):
		return "Dentinel result"
	case modality == "CT" && !colour && d.Has(dicom.Rows) &&
		(d.Has(dicom.ImagePositionPatient) || d.Has(dicom.PerFrameFunctionalGroupsSequence)):
		return "" // slices that an exporter filed under another class, such as Secondary Capture
	case class == dicom.XRayRadiationDoseSRStorage:
		return "dose report"
	case modality == "PX":
		return "panoramic image"
	case modality == "DX", modality == "CR", modality == "IO":
		return "2D radiograph"
	case modality == "SR", modality == "DOC", modality == "KO":
		return "document"
	case d.Has(dicom.Rows):
		return "non-CT image"
	}
	return "non-image object"
}

// groups are the data sets that may describe a frame, the most specific first. An enhanced image keeps them in its
// functional groups (PS3.3 C.7.6.16).
type groups struct{ own, shared, top *dicom.Dataset }

// holder returns the data set that states an attribute of a functional group.
func (g groups) holder(group, tag dicom.Tag) *dicom.Dataset {
	for _, d := range []*dicom.Dataset{g.own.Item(group), g.shared.Item(group)} {
		if len(d.Bytes(tag)) > 0 {
			return d
		}
	}
	return g.top
}

func (g groups) floats(group, tag dicom.Tag) []float64 { return g.holder(group, tag).Floats(tag) }

func (g groups) float(group, tag dicom.Tag) float64 {
	n, _ := g.holder(group, tag).Float(tag)
	return n
}

func newFrame(in *instance, index int, g groups) *frame {
	f := &frame{instance: in, index: index}
	if p := g.floats(dicom.PlanePositionSequence, dicom.ImagePositionPatient); len(p) == 3 &&
		r3.Norm(vec(p)) < farthestMM {
		f.position, f.placed = vec(p), true
	}
	if o := g.floats(dicom.PlaneOrientationSequence, dicom.ImageOrientationPatient); len(o) == 6 {
		across, down := vec(o), vec(o[3:])
		const slack = 0.02 // cosines come rounded to two decimals
		if math.Abs(r3.Norm(across)-1) < slack && math.Abs(r3.Norm(down)-1) < slack &&
			math.Abs(r3.Dot(across, down)) < slack {
			f.across, f.down = r3.Unit(across), r3.Unit(down)
		}
	}
	// The first value is the distance between rows, and the second between columns (PS3.3 10.7.1.3). Some software gives
	// one for both.
	if s := g.floats(dicom.PixelMeasuresSequence, dicom.PixelSpacing); (len(s) == 1 || len(s) == 2) &&
		plausibleSpacing(s[0]) && plausibleSpacing(s[len(s)-1]) {
		f.spacing = [2]float64{s[len(s)-1], s[0]}
	}
	f.pitch = math.Abs(cmp.Or(g.float(dicom.PixelMeasuresSequence, dicom.SpacingBetweenSlices),
		g.float(dicom.PixelMeasuresSequence, dicom.SliceThickness)))
	f.slope = cmp.Or(g.float(dicom.PixelValueTransformationSequence, dicom.RescaleSlope), 1)
	f.intercept = g.float(dicom.PixelValueTransformationSequence, dicom.RescaleIntercept)
	kind := strings.Join(imageType(g.top), " ")
	f.axial = strings.Contains(kind, "AXIAL") || strings.Contains(kind, "VOLUME") || !strings.Contains(kind, "DERIVED")
	content := g.own.Item(dicom.FrameContentSequence)
	f.kin = fmt.Sprint(kind, g.top.Strings(dicom.FrameOfReferenceUID), g.top.Strings(dicom.AcquisitionNumber),
		g.top.Strings(dicom.ConvolutionKernel), content.Strings(dicom.StackID), content.Ints(dicom.TemporalPositionIndex))
	return f
}

func vec(v []float64) r3.Vec { return r3.Vec{X: v[0], Y: v[1], Z: v[2]} }

func plausibleSpacing(mm float64) bool { return mm >= finestMM && mm <= coarsestMM }

func (f *frame) normal() r3.Vec { return r3.Unit(r3.Cross(f.across, f.down)) }

// matches reports whether two frames have one size, orientation and spacing, to within rounding.
func (f *frame) matches(g *frame) bool {
	const slack = 2e-3
	return f.layout.Rows == g.layout.Rows && f.layout.Columns == g.layout.Columns &&
		r3.Norm(r3.Sub(f.across, g.across)) < slack && r3.Norm(r3.Sub(f.down, g.down)) < slack &&
		math.Abs(f.spacing[0]-g.spacing[0]) <= slack*f.spacing[0] && math.Abs(f.spacing[1]-g.spacing[1]) <= slack*f.spacing[1]
}
