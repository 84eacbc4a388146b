package jobs

import (
	"encoding/json"
	"slices"

	"dentinel/internal/node/store/index"
	"dentinel/internal/volume"
)

// lineage is a job's place among the other jobs of its study.
type lineage struct {
	job      index.Job
	revision int         // that its results would have
	current  []index.Job // whose results stand, and are of the same patient and the same series or acquisition
	pending  bool        // another such job is still to be analysed
	better   *index.Job  // a queued reconstruction of the same acquisition that should run first
}

// findLineage returns the zero lineage if the job is not among them.
func findLineage(study []index.Job, jobID string) (l lineage) {
	i := slices.IndexFunc(study, func(j index.Job) bool { return j.ID == jobID })
	if i < 0 {
		return l
	}
	l.job, l.revision = study[i], study[i].Spent+1
	for _, other := range study {
		if other.SeriesID != l.job.SeriesID && !sameAcquisition(l.job, other) {
			continue
		}
		l.revision = max(l.revision, other.Revision+1)
		switch {
		case !other.SamePatient(l.job):
		case other.Current():
			l.current = append(l.current, other)
		case other.ID != jobID && other.Unfinished():
			l.pending = true
			if other.State == index.Queued && beats(other, l.job) && (l.better == nil || beats(other, *l.better)) {
				l.better = &other
			}
		}
	}
	return l
}

func (l lineage) queued() bool { return l.job.State == index.Queued }

func isSigned(j index.Job) bool { return j.SignedBy != "" }

// signed reports whether a signed report stands.
func (l lineage) signed() bool { return slices.ContainsFunc(l.current, isSigned) }

// drafts are the results that an analysis replaces. Only a person replaces a signed report.
func (l lineage) drafts() []index.Job { return slices.DeleteFunc(slices.Clone(l.current), isSigned) }

// otherReport finds a current report that was made from another reconstruction of the acquisition.
func (l lineage) otherReport() (index.Job, bool) {
	i := slices.IndexFunc(l.current, func(old index.Job) bool {
		return old.SeriesID != l.job.SeriesID && old.State == index.Analysed
	})
	if i < 0 {
		return index.Job{}, false
	}
	return l.current[i], true
}

// outranks reports whether a report stands that the job's "Not analysed" must not replace.
func (l lineage) outranks(outcome index.State) bool {
	_, reported := l.otherReport()
	repeated := slices.ContainsFunc(l.current, func(old index.Job) bool {
		return old.State == index.Analysed && old.Key == l.job.Key && old.Direction == l.job.Direction
	})
	return outcome != index.Analysed && (reported || l.signed()) || outcome == index.Failed && repeated
}

// skipReason says why the job is not worth an analysis, or returns "".
func (l lineage) skipReason() string {
	if other, ok := l.otherReport(); ok && !beats(l.job, other) {
		return "job " + other.ID + " reported on a reconstruction of this acquisition that is at least as good"
	}
	return ""
}

func reconstruction(j index.Job) (r volume.Reconstruction, ok bool) {
	return r, json.Unmarshal([]byte(j.Reconstruction), &r) == nil
}

func sameAcquisition(a, b index.Job) bool {
	first, aOK := reconstruction(a)
	second, bOK := reconstruction(b)
	return aOK && bOK && first.SameAcquisition(second)
}

// beats prefers a scan that is known to be whole, and then the better reconstruction.
func beats(a, b index.Job) bool {
	if a.Incomplete != b.Incomplete {
		return b.Incomplete
	}
	first, _ := reconstruction(a)
	second, _ := reconstruction(b)
	return first.Better(second)
}
