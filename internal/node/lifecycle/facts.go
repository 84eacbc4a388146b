package lifecycle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/sr"
)

// Facts hold whole studies, or the part of one that bears on an arrival or an analysis, and the jobs of the scans
// elsewhere that have the same images. Each list is oldest first.
type Facts struct {
	Now   time.Time
	Rules Rules

	Scans     []*Scan
	Jobs      []*Job
	Objects   []*Object
	Conflicts []*Conflict
	// Spent holds the last revision of each scan that was deleted, so that a resend uses no result's UID again.
	Spent map[string]int
}

// Scan is one series of one patient. It has at least one job, and its last job stands for it.
type Scan struct {
	ID        string
	StudyUID  string
	SeriesUID string
	// Size is how much of its log has been settled. It is 0 while the node has none of its images.
	Size int64
	// Offer is the header of a copy that came with other details than its report has, until a person decides.
	Offer *dicom.Dataset
}

// Job is the analysis of one state of a scan, or a revision of its results that a person has made.
type Job struct {
	ID        string
	ScanID    string
	StudyUID  string
	SeriesUID string

	Key            string         // a hash of its instances
	LogSize        int64          // its instances are in the scan's log up to here
	Instances      int            // how many
	Pixels         string         // a hash of the middle slice, or empty
	Header         *dicom.Dataset // nil once retention has removed both the scan and the results
	Corrected      bool           // the header has a person's correction, and not what the instances say
	Sender         string
	Shadow         bool   // nothing of it ever leaves the node
	Incomplete     bool   // possibly
	Fragment       bool   // it has too few slices for an analysis
	Direction      string // from the settings: of slices without positions, and after a slash any axes
	Reconstruction string // JSON, or empty for what is no whole stack

	State     State
	Reason    string
	Rejection sr.Rejection // why it is retracted
	Failures  int          // of tries at its analysis
	Created   time.Time
	Finished  time.Time

	Revision  int    // 0 without results
	Successor string // the job whose results replaced these
	Withheld  bool   // it is a draft that was made after a report was signed
	SignedBy  string
	Original  string // of a signed revision: the job with the model's results
	Reissues  string // the job whose results these repeat under a corrected identity
	Removed   bool   // its results, by retention
}

// Identity is the zero value once the header is gone.
func (j *Job) Identity() identity.Identity { return identity.Of(j.Header) }

// Current reports whether the job has results that nothing has replaced or withdrawn.
func (j *Job) Current() bool { return j.Revision > 0 && j.Successor == "" && j.State != Retracted }

// Unfinished reports whether the job is still to be analysed.
func (j *Job) Unfinished() bool { return j.State == Queued || j.State == Held }

// Signed reports whether its results are a signed report.
func (j *Job) Signed() bool { return j.SignedBy != "" }

// Misfiled reports whether the job was retracted because the scan is not its patient's.
func (j *Job) Misfiled() bool { return misfiles(j.Rejection) }

func misfiles(code sr.Rejection) bool {
	return code == sr.RejectedForPatientSafety || code == sr.IncorrectWorklistEntry
}

func (j *Job) isReport() bool { return j.Current() && j.State == Analysed }

// samePatient takes a job whose header is gone for the patient of the other series in its study.
func (j *Job) samePatient(other *Job) bool {
	switch {
	case j.ScanID == other.ScanID:
		return true
	case j.Header == nil || other.Header == nil:
		return j.SeriesUID != other.SeriesUID
	}
	return j.Identity().SamePatient(other.Identity())
}

// Object is a stored DICOM file: an instance that was received, a result, or a rejection note of ours.
type Object struct {
	Number     int64 // 0 until the index has it
	ScanID     string
	JobID      string // that made it, or with which it arrived
	Kind       string
	Sender     string // of the scan, also for a result
	UID        string
	ClassUID   string
	SeriesUID  string
	Attributes []byte // a result's keys for queries
	Extent
	Deliveries []Delivery
}

// Extent locates an object in the data folder.
type Extent struct {
	File   string
	Offset int64
	Size   int64
	CRC    uint32
}

func (o *Object) isSource() bool { return o.Kind == conf.Source }
func (o *Object) isNote() bool   { return o.Kind == string(sr.Rejected) }

// IsResult is false for an instance that was received, and for a rejection note.
func (o *Object) IsResult() bool { return !o.isSource() && !o.isNote() }

// Delivery is an object's way to one destination.
type Delivery struct {
	Destination string
	State       DeliveryState
	Offered     bool // the destination has it, or may have it
	Rejected    bool // a rejection note for it has been made
}

// Conflict pairs the jobs of two scans that have the same images and different patients.
type Conflict struct {
	Job, Other                string // the later one, which was held, and the earlier
	Confirmed, OtherConfirmed bool   // by a person, as that patient's
	Open                      bool   // until one is retracted or both are confirmed
}

// Known is a scan with some series' UIDs.
type Known struct {
	ID       string
	Identity identity.Identity
}

// ScanID returns the ID of a patient's scan of a series: that of the known scan which is theirs, or else a new one. It
// names the scan in files, messages and logs, where a UID must not stand.
func ScanID(studyUID, seriesUID string, who identity.Identity, known []Known) string {
	for _, fits := range []func(Known) bool{
		func(k Known) bool { return !k.Identity.Contradicts(who) && k.Identity.Issuer == who.Issuer },
		func(k Known) bool { return k.Identity.SamePatient(who) },
	} {
		if i := slices.IndexFunc(known, fits); i >= 0 {
			return known[i].ID
		}
	}
	return digest(12, studyUID, seriesUID, who.ID, who.Issuer, who.Name, who.BirthDate)
}

func digest(size int, parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:size])
}

// Scan returns nil for an ID that none has.
func (f *Facts) Scan(id string) *Scan {
	return first(f.Scans, func(s *Scan) bool { return s.ID == id })
}

// Job returns nil for an ID that none has.
func (f *Facts) Job(id string) *Job { return first(f.Jobs, func(j *Job) bool { return j.ID == id }) }

// JobsOf lists a scan's jobs.
func (f *Facts) JobsOf(scanID string) []*Job {
	return where(f.Jobs, func(j *Job) bool { return j.ScanID == scanID })
}

// Last returns the job that stands for a scan, or nil.
func (f *Facts) Last(scanID string) *Job {
	for _, j := range slices.Backward(f.Jobs) {
		if j.ScanID == scanID {
			return j
		}
	}
	return nil
}

// ensureScan returns the scan of a job, and adds it if it is new.
func (f *Facts) ensureScan(j *Job) *Scan {
	if f.Scan(j.ScanID) == nil {
		f.Scans = append(f.Scans, &Scan{ID: j.ScanID, StudyUID: j.StudyUID, SeriesUID: j.SeriesUID})
	}
	return f.Scan(j.ScanID)
}

// add makes a job the last of its scan, in place of any that is unfinished. Its ID owes nothing to chance, so a crash
// does not change it.
func (f *Facts) add(j *Job) {
	follows := fmt.Sprint(f.Spent[j.ScanID])
	if last := f.Last(j.ScanID); last != nil {
		follows = last.ID
	}
	j.ID, j.Finished = digest(8, j.ScanID, j.Key, follows), time.Time{}
	if !j.Unfinished() {
		j.Finished = f.Now
	}
	for _, old := range f.JobsOf(j.ScanID) {
		if old.State.allows(supersede) {
			f.move(old, supersede, Superseded, "")
			f.handOver(old, j)
		}
	}
	f.Jobs = append(f.Jobs, j)
}

// handOver lets the instances that arrived with one job share the fate of another.
func (f *Facts) handOver(from, to *Job) {
	for _, o := range f.Objects {
		if o.JobID == from.ID && o.isSource() {
			o.JobID = to.ID
		}
	}
}

// Delete forgets a scan, with all that is owed of it.
func (f *Facts) Delete(scanID string) {
	for _, j := range f.JobsOf(scanID) {
		f.Spent[scanID] = max(f.Spent[scanID], j.Revision)
		f.Conflicts = slices.DeleteFunc(f.Conflicts, func(c *Conflict) bool { return c.Job == j.ID || c.Other == j.ID })
	}
	f.Objects = slices.DeleteFunc(f.Objects, func(o *Object) bool { return o.ScanID == scanID })
	f.Jobs = slices.DeleteFunc(f.Jobs, func(j *Job) bool { return j.ScanID == scanID })
	f.Scans = slices.DeleteFunc(f.Scans, func(s *Scan) bool { return s.ID == scanID })
}

// Reconcile works out what follows from the facts and the rules. It must run after each change of either.
func (f *Facts) Reconcile() {
	f.reconcileIdentities()
	f.reconcileDeliveries()
}

func first[T any](all []*T, which func(*T) bool) *T {
	if i := slices.IndexFunc(all, which); i >= 0 {
		return all[i]
	}
	return nil
}

func where[T any](all []T, which func(T) bool) (some []T) {
	for _, one := range all {
		if which(one) {
			some = append(some, one)
		}
	}
	return some
}
