package sr

import "dentinel/internal/dicom"

// Kind names a result object, as a destination's settings do.
type Kind string

// The kinds of result object. A "Not analysed" report is a Narrative.
const (
	Evidence     Kind = "sr"
	Narrative    Kind = "text_sr"
	Segmentation Kind = "seg"
	PDF          Kind = "pdf"
	Panorama     Kind = "image"
	Sections     Kind = "sections"  // a series of images, which Options must ask for
	Rejected     Kind = "rejection" // a note that withdraws other objects
)

// A series is the fixed identity of one kind of result, by which a PACS can filter it.
type series struct {
	kind            Kind
	class, modality string
	number          int
	description     string
}

// An objectType is one row of the table of result objects.
type objectType struct {
	series
	title string
	write func(s *resultSet, of series, in Input) (result, error)
}

// objectTypes is the table of the objects that an analysis gives, in the order in which they are sent.
var objectTypes = []objectType{
	{
		series{Narrative, dicom.BasicTextSRStorage, "SR", 9001, "Dentinel draft report"},
		"Text report", (*resultSet).narrative,
	},
	{
		series{Evidence, dicom.Comprehensive3DSRStorage, "SR", 9002, "Dentinel draft findings"},
		"Structured report", (*resultSet).evidence,
	},
	{
		series{PDF, dicom.EncapsulatedPDFStorage, "DOC", 9003, "Dentinel draft report (PDF)"},
		"PDF report", (*resultSet).encapsulatedPDF,
	},
	{
		series{Panorama, dicom.SecondaryCaptureImageStorage, "OT", 9004, "Dentinel draft panoramic view"},
		"Panoramic view", (*resultSet).secondaryCapture,
	},
	{
		series{Segmentation, dicom.SegmentationStorage, "SEG", 9005, "Dentinel draft segmentation"},
		"Segmentation", (*resultSet).segmentation,
	},
}

var sectionsSeries = series{
	Sections, dicom.SecondaryCaptureImageStorage, "OT", 9006, "Dentinel draft planning sections",
}

// These two objects do not come from an analysis. NotAnalysed and RejectionNote write them.
var (
	refusalSeries   = series{Narrative, dicom.BasicTextSRStorage, "SR", 9009, "Dentinel: Not analysed"}
	rejectionSeries = series{Rejected, KeyObjectSelectionStorage, "KO", 9010, "Dentinel rejection note"}
)

// Kinds returns the kinds of object that Build always makes, in its order.
func Kinds() []Kind {
	kinds := make([]Kind, len(objectTypes))
	for i, t := range objectTypes {
		kinds[i] = t.kind
	}
	return kinds
}

// Title is the kind in plain words, for a menu. An unknown kind is its own title.
func (k Kind) Title() string { return k.objectType().title }

// SOPClassUID returns the SOP class of the kind's objects, or "" for an unknown kind.
func (k Kind) SOPClassUID() string { return k.objectType().class }

func (k Kind) objectType() objectType {
	switch k {
	case Sections:
		return objectType{series: sectionsSeries, title: "Planning sections"}
	case Rejected:
		return objectType{series: rejectionSeries, title: "Rejection note"}
	}
	for _, t := range objectTypes {
		if t.kind == k {
			return t
		}
	}
	return objectType{title: string(k)}
}
