package lifecycle

import (
	"slices"
	"time"

	"dentinel/internal/dicom"
)

// Arrival is a series whose senders are done with it.
type Arrival struct {
	// Job describes all that the scan's log holds, and is Queued or Skipped.
	Job     Job
	Sources []Object
	// ShadowUntil is where in the log the last instance ends that a sender in shadow mode brought.
	ShadowUntil int64
	// Copy is the header of the last altered copy that another sender brought, which ends at CopyUntil.
	Copy      *dicom.Dataset
	CopyUntil int64
	// Sharing lists the scans that have an instance with the UID of one of the sources.
	Sharing []string
	// Rejected is set if a rejection note has named the series.
	Rejected bool
}

// Settle records an arrival, and returns its new job, or nil where that would repeat the scan's last one. A job that
// failed before the node started may be repeated; more often than that, a PACS that routes scans back would loop.
func (f *Facts) Settle(a Arrival, started time.Time) (added *Job) {
	job := &a.Job
	scan, last, sources := f.ensureScan(job), f.Last(job.ScanID), f.unknown(job.ScanID, a.Sources)
	job.Shadow = a.ShadowUntil > scan.Size || f.Rules.shadowed(job.Sender) || last != nil && last.Shadow
	marked := job.Shadow
	if a.CopyUntil > scan.Size {
		scan.Offer = a.Copy
	}
	scan.Size = job.LogSize

	if last != nil && last.repeatedBy(job, len(sources) > 0 || last.Finished.Before(started)) {
		f.relocate(job)
		job = last
	} else {
		if scan.Offer == nil {
			scan.Offer = job.Header // It lapses unless it corrects a report that this job does not replace.
		}
		f.admit(job, a)
		added = job
	}
	own := map[string]bool{}
	for _, o := range f.Objects {
		own[o.UID] = own[o.UID] || !o.isSource()
	}
	for _, o := range sources {
		o.ScanID, o.JobID = job.ScanID, job.ID
		f.Objects = append(f.Objects, o)
		if !marked && !own[o.UID] { // A result of this node that is sent back to it is owed to nobody.
			f.route(job, o)
		}
	}
	return added
}

// unknown returns the instances that a scan does not have yet.
func (f *Facts) unknown(scanID string, sources []Object) (unknown []*Object) {
	known := map[int64]bool{}
	for _, o := range f.Objects {
		if o.ScanID == scanID && o.isSource() {
			known[o.Offset] = true
		}
	}
	for _, o := range sources {
		if !known[o.Offset] {
			unknown = append(unknown, &o)
		}
	}
	return unknown
}

// repeatedBy reports whether another job would come to the same end.
func (j *Job) repeatedBy(next *Job, mayRetry bool) bool {
	completed := j.Incomplete && !next.Incomplete && j.State != Retracted
	retried := j.State == Failed && mayRetry
	return j.Key == next.Key && j.Direction == next.Direction && !completed && !retried
}

// relocate points jobs at instances that have come again, after damage or after retention removed them.
func (f *Facts) relocate(again *Job) {
	for _, j := range f.JobsOf(again.ScanID) {
		if j.Key != again.Key {
			continue
		}
		if j.LogSize = again.LogSize; j.Header == nil {
			j.Header, j.Corrected = again.Header, false
		}
	}
}

// admit adds a job that is to be analysed, and holds it if there is a doubt about whose scan it is.
func (f *Facts) admit(job *Job, a Arrival) {
	last := f.Last(job.ScanID)
	job.inherit(last)
	forgotten := first(f.Jobs, func(j *Job) bool { return j.Header == nil && j.Key == job.Key && j.Current() })
	rivals, doubt := f.newRivals(job, a.Sharing)
	switch {
	case last == nil && forgotten != nil:
		job.State, job.Reason = Skipped, "job "+forgotten.ID+" has reported on these very instances"
	case rivals != nil:
		job.State, job.Reason = Held, doubt
	case last != nil && last.State == Held:
		job.State, job.Reason = Held, last.Reason
	case job.State == Skipped:
	case a.Rejected:
		job.State, job.Reason = Held, "a rejection note has named this series"
	case last != nil && last.Misfiled():
		job.State, job.Reason = Held, "it was retracted as not this patient's, and has come again"
	case slices.ContainsFunc(f.Jobs, func(j *Job) bool {
		return j.Misfiled() && j.ScanID != job.ScanID && job.related(j) && j.Identity() == job.Identity()
	}):
		job.State, job.Reason = Held, "another reconstruction of it was retracted for its identity, and it has the same"
	case last != nil && last.State == Retracted && slices.ContainsFunc(f.sides(job.ScanID), func(s side) bool {
		return !*s.confirmed && f.Last(s.rival).State != Retracted
	}):
		job.State, job.Reason = Held, "the same images stand under another patient's identity"
	case job.Fragment && f.reportedFragment(job) != nil:
		job.State, job.Reason = Skipped, "it has too few slices, as job "+f.reportedFragment(job).ID+" reports for this study"
	}
	f.add(job)
	f.pair(job, rivals)
}

// reportedFragment finds the job whose "Not analysed" report stands for all of a patient's fragments in a study.
// A sender that gives each slice its own series UID would cause hundreds. A scan with earlier results gets its own.
func (f *Facts) reportedFragment(job *Job) *Job {
	if slices.ContainsFunc(f.JobsOf(job.ScanID), (*Job).Current) {
		return nil
	}
	return first(f.Jobs, func(j *Job) bool {
		return j.Fragment && (j.State == Queued || j.State == Refused && j.Current()) && j.ScanID != job.ScanID &&
			j.StudyUID == job.StudyUID && j.Sender == job.Sender && j.Shadow == job.Shadow && j.samePatient(job)
	})
}

// inherit keeps a person's correction of the identity, which the instances know nothing of.
func (j *Job) inherit(last *Job) {
	if last != nil && last.Corrected && last.Header != nil && j.Header != nil {
		j.Header, j.Corrected = last.Identity().Apply(j.Header), true
	}
}
