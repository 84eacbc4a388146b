package lifecycle

import (
	"encoding/json"
	"slices"

	"dentinel/internal/volume"
)

// lineage is a job's place among the patient's jobs for the same acquisition, whose results replace each other.
type lineage struct {
	revision int    // that the job's results would have
	current  []*Job // whose results stand
	pending  bool   // another job is still to be analysed
	better   *Job   // a queued reconstruction that should run first
}

func (f *Facts) lineage(job *Job) lineage {
	l := lineage{revision: f.Spent[job.ScanID] + 1}
	for _, other := range f.Jobs {
		if !job.related(other) {
			continue
		}
		l.revision = max(l.revision, other.Revision+1)
		switch {
		case other.Current():
			l.current = append(l.current, other)
		case other != job && other.Unfinished():
			l.pending = true
			if other.State == Queued && beats(other, job) && (l.better == nil || beats(other, l.better)) {
				l.better = other
			}
		}
	}
	return l
}

// related reports whether two jobs are of one scan, or of one patient's reconstructions of one acquisition.
func (j *Job) related(other *Job) bool {
	return j.ScanID == other.ScanID || j.StudyUID == other.StudyUID && j.samePatient(other) && sameAcquisition(j, other)
}

func (l lineage) signed() bool { return slices.ContainsFunc(l.current, (*Job).Signed) }

// replacedBy lists the results that a job's would replace. Only a signature replaces a signed report.
func (l lineage) replacedBy(job *Job) []*Job {
	return where(l.current, func(old *Job) bool { return job.Signed() || !old.Signed() })
}

// publish gives a job its revision, in place of the results that it replaces.
func (f *Facts) publish(job *Job) {
	l := f.lineage(job)
	for _, old := range l.replacedBy(job) {
		old.Successor = job.ID
	}
	job.Revision, job.Shadow = l.revision, job.Shadow || f.Rules.shadowed(job.Sender)
	if job.Withheld = l.signed() && !job.Signed(); job.Withheld {
		job.Reason = "a signed report stands, so this draft stays on the node unless it is signed too"
	}
}

// AddResults adds the objects of a job that has just been given its revision.
func (f *Facts) AddResults(job *Job, results []Object) {
	for _, o := range results {
		o.ScanID, o.JobID, o.Sender = job.ScanID, job.ID, job.Sender
		f.Objects = append(f.Objects, &o)
		f.route(job, &o)
	}
}

// Revision is the one that the job's results have, or would have.
func (c Case) Revision() int {
	if c.job.Revision > 0 {
		return c.job.Revision
	}
	return c.revision
}

// Predecessors lists the jobs whose results the job's have replaced, or would replace.
func (c Case) Predecessors() []*Job {
	if c.job.Revision > 0 {
		return where(c.Jobs, func(j *Job) bool { return j.Successor == c.job.ID })
	}
	return c.replacedBy(c.job)
}

// Next returns the queued job that should run first, which is this one unless a better reconstruction is queued too.
func (c Case) Next() *Job {
	if c.better != nil {
		return c.better
	}
	return c.job
}

// Needless says why the job is not worth an analysis, or returns "".
func (c Case) Needless() string {
	if other := c.otherReport(); other != nil && !beats(c.job, other) {
		return "job " + other.ID + " reported on a reconstruction of this acquisition that is at least as good"
	}
	return ""
}

// otherReport finds a current report that was made from another reconstruction of the acquisition.
func (c Case) otherReport() *Job {
	return first(c.current, func(old *Job) bool { return old.ScanID != c.job.ScanID && old.State == Analysed })
}

// outranked reports whether a report stands that the job's "Not analysed" must not replace.
func (c Case) outranked(outcome State) bool {
	repeated := slices.ContainsFunc(c.current, func(old *Job) bool {
		return old.State == Analysed && old.Key == c.job.Key && old.Direction == c.job.Direction
	})
	return outcome != Analysed && (c.otherReport() != nil || c.signed()) || outcome == Failed && repeated
}

// Finish ends a queued job, and reports whether it keeps the results.
func (c Case) Finish(outcome State, reason string, results []Object) (kept bool) {
	if !slices.Contains(transitions[Queued][finish], outcome) {
		outcome, reason, results = Failed, "the analysis ended in an unknown state", nil
	}
	c.move(c.job, finish, outcome, reason)
	if len(results) == 0 || c.outranked(outcome) {
		return false
	}
	c.publish(c.job)
	c.AddResults(c.job, results)
	return true
}

// Family lists the jobs of the scan, and all whose results those have replaced.
func (c Case) Family() []*Job { return c.family(c.job.ScanID) }

func (f *Facts) family(scanID string) []*Job {
	return where(f.Jobs, func(j *Job) bool {
		for j != nil && j.ScanID != scanID {
			j = f.Job(j.Successor)
		}
		return j != nil
	})
}

func reconstruction(j *Job) (r volume.Reconstruction, ok bool) {
	return r, json.Unmarshal([]byte(j.Reconstruction), &r) == nil
}

func sameAcquisition(a, b *Job) bool {
	first, aOK := reconstruction(a)
	second, bOK := reconstruction(b)
	return aOK && bOK && first.SameAcquisition(second)
}

// beats prefers a scan that is known to be whole, and then the better reconstruction.
func beats(a, b *Job) bool {
	if a.Incomplete != b.Incomplete {
		return b.Incomplete
	}
	first, _ := reconstruction(a)
	second, _ := reconstruction(b)
	return first.Better(second)
}
