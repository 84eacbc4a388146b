package evidence

import (
	"slices"
	"strings"
)

// Kind says what a label describes.
type Kind int

// The kinds of label. The zero Kind is that of an unknown label.
const (
	ToothKind Kind = iota + 1
	GlobalKind
	RelationKind
)

// LabelInfo is a row of the table of labels. It says how one label is worded, coded, drawn and projected.
type LabelInfo struct {
	Label Label
	Kind  Kind
	// Name is the label in plain words, for a menu or a table.
	Name string
	// BeyondPaper is set if the label is not among the paper's 31, over which the merged set-F1 is taken.
	BeyondPaper bool

	// Topic follows "No evidence of" and "Not assessed" in a report.
	Topic string
	// One and Many are the finding as a noun. Many is empty for what cannot be counted.
	One, Many string
	// Is and Are follow "Tooth 36" and "Teeth 36 and 37". If they are empty, the report uses the noun.
	Is, Are string
	// Impression places the label in the report's impression, the lowest first. A label with 0 is not repeated there.
	Impression int

	// Code is the finding's code in a structured report.
	Code Code
	// Site is where a finding that names no tooth lies: tooth, jaw, maxilla, mandible, sinus, canal or condyle.
	Site string
	// OfScan is set if the label describes the scan's extent or quality, and not the patient.
	OfScan bool
	// Mark is drawn on the pictures. It is zero for a label that has no place to point at.
	Mark Mark
	// Widespread is set if the finding usually holds at many teeth at once. The pictures do not show each of them.
	Widespread bool
	// Diagnosis and ICD10 are how a completed dental record states the finding, if it is a diagnosis.
	Diagnosis, ICD10 string

	// NeedsTooth is set if only a natural tooth can have the finding. The projection removes it from a gap.
	NeedsTooth bool

	provesTooth    bool  // The position holds something of a natural tooth, even if it is also called missing.
	toothNearCanal bool  // The projection removes the finding from a gap.
	hiddenBy       Label // The projection removes the finding if this label says that its region is out of view.
	rival          Label
	tooth          FDI
	side           Side
}

// The values of LabelInfo.Site.
const (
	siteTooth    = "tooth"
	siteJaw      = "jaw"
	siteMaxilla  = "maxilla"
	siteMandible = "mandible"
	siteSinus    = "sinus"
	siteCanal    = "canal"
	siteCondyle  = "condyle"
)

// A Code is a DICOM coded concept (PS3.3 section 8). Its Scheme is empty if the code is Dentinel's own.
type Code struct{ Value, Scheme, Meaning string }

func dcm(value, meaning string) Code     { return Code{value, "DCM", meaning} }
func sct(value, meaning string) Code     { return Code{value, "SCT", meaning} }
func private(value, meaning string) Code { return Code{value, "", meaning} }

// A Mark is the sign of a finding on the panoramic view and in the tooth chart.
type Mark struct {
	Text    string // one or two characters
	Meaning string // for the legend
	Ink     string // attention, treatment or absence
}

// The values of Mark.Ink.
const (
	attention = "attention"
	treatment = "treatment"
	absence   = "absence"
)

// Info returns the label's row of the table. A label from a later release has no row, so its words spell it out.
func (l Label) Info() LabelInfo {
	for i := range labelTable {
		if labelTable[i].Label == l {
			return labelTable[i]
		}
	}
	words := spaced(string(l))
	return LabelInfo{Label: l, Name: words, Topic: words, One: words, Site: siteJaw}
}

func spaced(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(name, "_", " ")), " ")
}

// Labels returns all labels, a kind at a time. In each kind, those of the paper come first and in its order.
func Labels() []Label {
	labels := make([]Label, len(labelTable))
	for i := range labelTable {
		labels[i] = labelTable[i].Label
	}
	return labels
}

// Labels returns the labels of a kind. Those of the paper come first, and in its order.
func (k Kind) Labels() []Label {
	return slices.DeleteFunc(Labels(), func(l Label) bool { return l.Kind() != k })
}

// Kind returns what the label describes, or zero for an unknown label.
func (l Label) Kind() Kind { return l.Info().Kind }

// Name is the label in plain words, for a menu or a table.
func (l Label) Name() string { return l.Info().Name }

// Tooth returns the position that the label itself names, or zero.
func (l Label) Tooth() FDI { return l.Info().tooth }

// Side returns the side that the label itself names, or "".
func (l Label) Side() Side { return l.Info().side }

// Rival returns the label that cannot hold together with this one, or "".
func (l Label) Rival() Label { return l.Info().rival }
