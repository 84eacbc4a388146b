package lifecycle

import (
	"slices"

	"dentinel/sr"
)

// A RIS is due one message for each text report, and one for each rejection note. It keeps one report for an order,
// which each message replaces. That is why a study's messages keep their order, and why a retraction must not follow a
// report that still stands.

// risKind is the one kind of result that a RIS is due. Its PDF goes within that message.
const risKind = string(sr.Narrative)

// Amends reports whether a signed report corrects an earlier one of its acquisition, for the same patient and order.
func (c Case) Amends() bool {
	return c.job.Signed() && slices.ContainsFunc(c.Jobs, func(old *Job) bool {
		return old.Signed() && !old.Shadow && old.Revision < c.job.Revision && c.job.related(old) && c.job.sameOrder(old)
	})
}

// sameOrder reports whether a RIS would file two jobs' reports in one place. It takes a job whose header is gone for
// the same.
func (j *Job) sameOrder(other *Job) bool {
	a, b := j.Identity(), other.Identity()
	return j.Header == nil || other.Header == nil || a.ID == b.ID && a.Issuer == b.Issuer && a.Accession == b.Accession
}

// overwritten reports whether a later report, which is not retracted, takes the place of a job's in a RIS.
func (f *Facts) overwritten(job *Job, ris string) bool {
	covers := func(later *Job) bool {
		return later.State != Retracted && later.Revision > job.Revision && job.sameOrder(later) &&
			slices.ContainsFunc(f.Objects, func(o *Object) bool {
				d := o.find(ris)
				return o.JobID == later.ID && o.IsResult() && d != nil && (d.Offered || d.State == Owed)
			})
	}
	for id := job.Successor; id != ""; id = f.Job(id).Successor {
		// A successor that was deleted may still stand in the RIS.
		if later := f.Job(id); later == nil || covers(later) {
			return true
		}
	}
	return slices.ContainsFunc(f.JobsOf(job.ScanID), covers)
}

// Skip gives up on a message that a RIS is owed, so that the study's later ones can go. The message is an object of the
// case's scan.
func (c Case) Skip(ris, uid string) error {
	d, _ := c.Rules.destination(ris)
	o := first(c.Objects, func(o *Object) bool { return o.ScanID == c.scan.ID && o.UID == uid && !o.isSource() })
	if !d.RIS || o == nil || o.find(ris) == nil || o.find(ris).State != Owed {
		return ErrNoMessage
	}
	o.find(ris).State = Cancelled
	return nil
}

// ErrNoMessage refuses to skip a message where none is in the way.
const ErrNoMessage = Refusal("no message of this scan has failed to reach a RIS")
