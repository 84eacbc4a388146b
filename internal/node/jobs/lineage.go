package jobs

import (
	"encoding/json"
	"slices"

	"dentinel/internal/node/index"
	"dentinel/internal/volume"
)

// lineage is a job's place among the other jobs of its study.
type lineage struct {
	job      index.Job
	revision int         // that its results would have
	replaces []index.Job // whose results are current, and of the same series or acquisition
	better   *index.Job  // a queued reconstruction of the same acquisition that should run first
}

// trace reports false if the job is not among them, or is finished.
func trace(study []index.Job, jobID string) (l lineage, queued bool) {
	i := slices.IndexFunc(study, func(j index.Job) bool { return j.ID == jobID && j.State == index.Queued })
	if i < 0 {
		return l, false
	}
	l.job, l.revision = study[i], 1
	for _, other := range study {
		if other.ID == jobID || other.SeriesID != l.job.SeriesID && !sameAcquisition(l.job, other) {
			continue
		}
		l.revision = max(l.revision, other.Revision+1)
		switch {
		case other.Revision > 0 && other.Successor == "":
			l.replaces = append(l.replaces, other)
		case other.State == index.Queued && beats(other, l.job) && (l.better == nil || beats(other, *l.better)):
			l.better = &other
		}
	}
	return l, true
}

// rival finds a current report that was made from another reconstruction of the acquisition.
func (l lineage) rival() (index.Job, bool) {
	i := slices.IndexFunc(l.replaces, func(old index.Job) bool { return old.SeriesID != l.job.SeriesID && old.State == index.Analysed })
	if i < 0 {
		return index.Job{}, false
	}
	return l.replaces[i], true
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
