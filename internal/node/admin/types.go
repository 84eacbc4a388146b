package admin

import (
	"time"

	"dentinel/conf"
	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
)

// Actor is who does something, for the audit log.
type Actor struct {
	Name    string // of an account, or a peer's AE title
	Address string // where the request came from; may be empty
}

// State is what a scan or a job is doing now.
type State = lifecycle.State

// The states that people are shown. Package lifecycle explains them.
const (
	Receiving  = lifecycle.Receiving
	Held       = lifecycle.Held
	Queued     = lifecycle.Queued
	Analysing  = lifecycle.Analysing
	Review     = lifecycle.Review
	Delivering = lifecycle.Delivering
	Delivered  = lifecycle.Delivered
	Analysed   = lifecycle.Analysed
	Refused    = lifecycle.Refused
	Failed     = lifecycle.Failed
	Skipped    = lifecycle.Skipped
	Replaced   = lifecycle.Replaced
	Retracted  = lifecycle.Retracted
)

// States lists them in the order of a scan's life.
var States = lifecycle.Shown

// Patient is as the scan's header has it. It is empty once retention has removed both the scan and its results.
type Patient struct {
	Name      string `json:"name"` // Family^Given
	ID        string `json:"id"`
	Issuer    string `json:"issuer,omitempty"`
	BirthDate string `json:"birth_date,omitempty"` // YYYYMMDD
	Sex       string `json:"sex,omitempty"`
}

// Job is one revision of a scan's results: an analysis, or a signed report.
type Job struct {
	ID     string `json:"id"`   // empty while the scan is being received
	Scan   string `json:"scan"` // names one patient's series, and stays the same over all its jobs
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Problems need a person's attention, the gravest first. Next says what to do about the job.
	Problems []lifecycle.Problem `json:"problems,omitempty"`
	Next     string              `json:"next,omitempty"`

	Patient     Patient `json:"patient"`
	StudyUID    string  `json:"study_uid"`
	SeriesUID   string  `json:"series_uid"`
	StudyDate   string  `json:"study_date,omitempty"` // YYYYMMDD
	Accession   string  `json:"accession,omitempty"`
	Description string  `json:"description,omitempty"`
	Sender      string  `json:"sender"` // a modality's AE title, or a watched folder's name
	Instances   int     `json:"instances"`
	Incomplete  bool    `json:"possibly_incomplete,omitempty"`

	Revision  int       `json:"revision"` // 0 without results
	Shadow    bool      `json:"shadow,omitempty"`
	SignedBy  string    `json:"signed_by,omitempty"`
	Original  string    `json:"original,omitempty"` // of a signed report: the job with the machine's results
	Reissues  string    `json:"reissues,omitempty"` // the job whose results these repeat under a corrected identity
	Successor string    `json:"successor,omitempty"`
	Created   time.Time `json:"created"`
	Finished  time.Time `json:"finished,omitzero"`
}

// Identity is the one under which the job's results are filed.
func (j Job) Identity() identity.Identity {
	p := j.Patient
	return identity.Identity{
		Name: p.Name, ID: p.ID, Issuer: p.Issuer, BirthDate: p.BirthDate, Sex: p.Sex, Accession: j.Accession,
	}
}

// Filter chooses scans. Its zero value gives the newest 50.
type Filter struct {
	// Text is words that must all be in the patient's name or id, the accession number, date, description or sender,
	// whatever their case and accents; or else one whole job id, scan id or study UID.
	Text     string
	States   []State // any if empty
	Sender   string
	Unsigned bool // the worklist: only drafts that can be signed, oldest first
	// Amendments adds to the worklist the signed reports that have unsigned edits. They count as awaiting a signature.
	Amendments bool
	Signed     bool // only signed reports
	Problems   bool // only those that have one
	Doubted    bool // only those whose identity is in doubt
	Owed       bool // only those of which a destination is owed anything
	Offset     int
	Limit      int // 500 at most
}

// Page is a part of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total"`
}

// Detail is a job with all that is known of its scan.
type Detail struct {
	Job
	Files      []File             `json:"files"`              // of this job
	Jobs       []Job              `json:"jobs"`               // of the scan, oldest first
	Conflict   *Job               `json:"conflict,omitempty"` // the same images under another patient, from either side
	Offered    *identity.Identity `json:"offered,omitempty"`  // with which a copy came, and to which it could be corrected
	Deliveries []Delivery         `json:"deliveries"`
	Copies     []Copy             `json:"copies,omitempty"` // to check by hand, after a retraction
	Timeline   []Event            `json:"timeline"`         // oldest first
	Actions    []Action           `json:"actions"`          // what can be done now
}

// Action is something to do to a scan.
type Action string

// The actions, each a method of Scans.
const (
	Complete  Action = "complete"
	Release   Action = "release"
	Retry     Action = "retry"
	Reanalyze Action = "reanalyze"
	Resend    Action = "resend"
	Sign      Action = "sign"
	Retract   Action = "retract"
	Delete    Action = "delete"

	ConfirmIdentity Action = "confirm-identity"
	CorrectIdentity Action = "correct-identity"
	SkipMessage     Action = "skip-message"
)

// File is in a job's folder.
type File struct {
	Name string `json:"name"`
	Kind string `json:"kind,omitempty"` // of a DICOM object: sr, text_sr, seg, pdf, image, sections or rejection
	Size int64  `json:"size"`
}

// Delivery is how far some objects have come on their way to a destination.
type Delivery struct {
	Destination string    `json:"destination"`
	Job         string    `json:"job,omitempty"` // empty for the scan itself
	What        string    `json:"what"`          // results, scan or rejection note
	State       string    `json:"state"`         // a lifecycle.DeliveryState
	Objects     int       `json:"objects"`
	Failures    int       `json:"failures,omitempty"`
	Reason      string    `json:"reason,omitempty"` // of the last failure
	Since       time.Time `json:"since"`
}

// Copy is what a destination has, or may have, of one series.
type Copy struct {
	Destination string `json:"destination"`
	Kind        string `json:"kind"`
	StudyUID    string `json:"study_uid"`
	SeriesUID   string `json:"series_uid"`
	Objects     int    `json:"objects"`
	Note        string `json:"note"` // its rejection note is: none, owed, delivered or cancelled
}

// Event is a line of a timeline.
type Event struct {
	Time    time.Time `json:"time"`
	Job     string    `json:"job,omitempty"`
	Text    string    `json:"text"`
	Reason  string    `json:"reason,omitempty"`
	Trouble bool      `json:"trouble,omitempty"`
}

// Origin says where a peer's settings come from.
type Origin string

// The origins.
const (
	FromFile    Origin = "file"
	FromConsole Origin = "console" // also for one that overrides the file's
)

// Modality is a peer that may store.
type Modality struct {
	conf.Modality
	Origin      Origin    `json:"origin"`
	LastContact time.Time `json:"last_contact,omitzero"`
	Version     string    `json:"-"` // for its form
}

// Destination is a peer that gets results. Its password and token are never given out.
type Destination struct {
	conf.Destination
	Origin    Origin `json:"origin"`
	HasSecret bool   `json:"has_secret,omitempty"`
	Version   string `json:"-"` // for its form
}

// Rejection is a caller that was turned away.
type Rejection struct {
	CallingAE string    `json:"calling_ae"`
	CalledAE  string    `json:"called_ae"`
	Host      string    `json:"host"`
	Reason    string    `json:"reason"`
	Count     int       `json:"count"`
	Last      time.Time `json:"last"`
	Allowable bool      `json:"allowable"` // Peers.Allow would let it in
	// Destination names one that has the caller's title, and may query only from another host.
	Destination string `json:"destination,omitempty"`
}

// Status is the node at a glance.
type Status struct {
	AETitle      string        `json:"ae_title"`
	Address      string        `json:"address"`
	HL7Address   string        `json:"hl7_address,omitempty"` // where it listens for ADT
	Started      time.Time     `json:"started"`
	Problem      string        `json:"problem,omitempty"` // why it is not ready
	Paused       bool          `json:"paused"`
	Associations int           `json:"associations"`
	DiskFree     int64         `json:"disk_free"`
	DiskReserve  int64         `json:"disk_reserve"`
	Scans        map[State]int `json:"scans"`
	Doubted      int           `json:"doubted"` // scans whose identity is in doubt
	Debts        []Debt        `json:"debts"`
	AuditOwed    int           `json:"audit_owed,omitempty"` // events that the audit repository is owed
}

// Debt is what a destination is owed.
type Debt struct {
	Destination string    `json:"destination"`
	Objects     int       `json:"objects"`
	Oldest      time.Time `json:"oldest"`
	Reason      string    `json:"reason,omitempty"`  // of the last failure
	Removed     bool      `json:"removed,omitempty"` // no destination has that name now
}
