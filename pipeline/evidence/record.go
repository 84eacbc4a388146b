// Package evidence defines the discrete record from which every generated word of a report comes.
package evidence

// Schema is the version of the record's JSON form.
const Schema = 1

// Record is all that an analysis found, ruled out or left open.
type Record struct {
	Schema      int           `json:"schema"`
	Model       Model         `json:"model"`
	Teeth       map[FDI]Tooth `json:"teeth"`
	Findings    []Finding     `json:"findings"`
	Negatives   []Negative    `json:"negatives"`
	NotAssessed []Unassessed  `json:"not_assessed"`
	Removed     []Removal     `json:"removed"`
	Caveats     []Caveat      `json:"caveats,omitempty"`
	// Canals holds the centre line of each mandibular canal in view, from the front to the back.
	Canals map[Side][]CanalPoint `json:"canals,omitempty"`
	// Notes and Read come from a review.
	Notes []Note       `json:"notes,omitempty"`
	Read  []ReadRegion `json:"read,omitempty"`
}

// CanalPoint is a place on a canal's centre line. The points lie about a millimetre apart.
type CanalPoint struct {
	At     Point   `json:"at_mm"`
	Radius float64 `json:"radius_mm"`
	// Seen is false where the image does not show the canal. The line is an estimate there, and nothing is measured to it.
	Seen bool `json:"seen"`
}

// Model identifies the bundle that made a record.
type Model struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	SHA256  string `json:"sha256"`
	// Validation says, in whole sentences, what the model was trained and checked on.
	Validation string `json:"validation,omitempty"`
}

// FDI is the two-digit number of a permanent tooth's position.
type FDI int

// Point is a place in DICOM patient coordinates (LPS), in millimetres.
type Point [3]float64

// State says whether a position holds a natural tooth or its remnant, erupted or not.
type State string

// The states of a position.
const (
	Present     State = "present"
	Absent      State = "absent"
	NotAssessed State = "not_assessed"
)

// Tooth is what is known of one position.
type Tooth struct {
	State      State   `json:"state"`
	Confidence float64 `json:"confidence,omitempty"`
	Center     *Point  `json:"center_mm,omitempty"`
	Reason     string  `json:"reason,omitempty"`
}

// Label names a kind of finding, as Tables 5–7 of the EviDent-CBCT paper spell it if they have it.
type Label string

// Side is the patient's left or right.
type Side string

// The sides of a patient.
const (
	Left  Side = "left"
	Right Side = "right"
)

// Source says how a finding was obtained.
type Source string

// The sources of a finding.
const (
	Measured Source = "measured"
	Network  Source = "network"
	Reporter Source = "reporter" // added or renumbered by a person
)

// Finding is a label that holds, with its place and measurements.
type Finding struct {
	ID           string             `json:"id,omitempty"`
	Label        Label              `json:"label"`
	Tooth        FDI                `json:"tooth,omitempty"`
	Side         Side               `json:"side,omitempty"`
	Confidence   float64            `json:"confidence,omitempty"`
	Source       Source             `json:"source,omitempty"`
	At           *Point             `json:"at_mm,omitempty"`
	Measurements map[string]float64 `json:"measurements,omitempty"`
	// Calipers holds the ends of each length among the measurements, under the same name.
	Calipers map[string]Caliper `json:"calipers,omitempty"`
	// Withheld gives the reason for each measurement that the finding would have, but could not be given.
	Withheld map[string]string `json:"withheld,omitempty"`
	// Details holds what is said of the finding in words, such as an impacted third molar's Direction.
	Details map[string]string `json:"details,omitempty"`
	// Author is the reporter who last added, renumbered or measured the finding.
	Author string `json:"author,omitempty"`
}

// Caliper is the two points between which a length was taken.
type Caliper [2]Point

// Negative is a label that was looked for and does not hold.
type Negative struct {
	Label Label `json:"label"`
	Tooth FDI   `json:"tooth,omitempty"`
	Side  Side  `json:"side,omitempty"`
}

// Unassessed is a label of which nothing is known.
type Unassessed struct {
	Label  Label  `json:"label"`
	Tooth  FDI    `json:"tooth,omitempty"`
	Side   Side   `json:"side,omitempty"`
	Reason string `json:"reason"`
}

// Removal is a finding that the consistency projection took out, and why.
type Removal struct {
	Finding Finding `json:"finding"`
	Rule    string  `json:"rule"`
}

// Caveat is a doubt about the scan as a whole, which the report must mention.
type Caveat string

// The caveats.
const (
	PossiblyIncomplete    Caveat = "possibly_incomplete"
	DirectionFromSettings Caveat = "slice_direction_from_settings"
	// AxesFromSettings means that the settings overruled the orientation that the scan states.
	AxesFromSettings Caveat = "orientation_corrected_by_settings"
)
