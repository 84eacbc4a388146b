package lifecycle

import (
	"slices"

	"dentinel/internal/identity"
)

// newRivals lists the last jobs of the scans that have a job's images under another patient, and that are not yet
// paired with its scan. The doubt describes the latest of them.
func (f *Facts) newRivals(job *Job, sharing []string) (rivals []*Job, doubt string) {
	last, samePixels := map[string]*Job{}, map[string]bool{}
	for _, j := range f.Jobs {
		last[j.ScanID], samePixels[j.ScanID] = j, samePixels[j.ScanID] || job.Pixels != "" && j.Pixels == job.Pixels
	}
	for _, scan := range f.Scans {
		other := last[scan.ID]
		if other == nil || other.State == Retracted || other.Header == nil || job.Header == nil ||
			job.samePatient(other) || f.paired(job.ScanID, scan.ID) {
			continue
		}
		same := "instances"
		switch {
		case job.State == Skipped && other.State == Skipped: // Neither is a scan, so neither gets a report.
			continue
		case scan.StudyUID == job.StudyUID && scan.SeriesUID == job.SeriesUID, slices.Contains(sharing, scan.ID):
		case samePixels[scan.ID]:
			same = "pixels"
		default:
			continue
		}
		rivals = append(rivals, other)
		doubt = "the same " + same + " came under another patient's identity, as job " + other.ID
	}
	return rivals, doubt
}

func (f *Facts) pair(job *Job, rivals []*Job) {
	for _, rival := range rivals {
		f.Conflicts = append(f.Conflicts, &Conflict{Job: job.ID, Other: rival.ID})
	}
}

// A side is a conflict as one of its two scans sees it.
type side struct {
	*Conflict
	confirmed *bool
	rival     string // a scan
}

func (f *Facts) sides(scanID string) (sides []side) {
	for _, c := range f.Conflicts {
		switch later, earlier := f.Job(c.Job).ScanID, f.Job(c.Other).ScanID; scanID {
		case later:
			sides = append(sides, side{c, &c.Confirmed, earlier})
		case earlier:
			sides = append(sides, side{c, &c.OtherConfirmed, later})
		}
	}
	return sides
}

func (f *Facts) paired(a, b string) bool {
	return slices.ContainsFunc(f.sides(a), func(s side) bool { return s.rival == b })
}

// vouch records that a person has confirmed a scan as its patient's.
func (f *Facts) vouch(scanID string) {
	for _, s := range f.sides(scanID) {
		*s.confirmed = true
	}
}

func (f *Facts) reconcileIdentities() {
	stands := func(jobID string) bool { return f.Last(f.Job(jobID).ScanID).State != Retracted }
	for _, c := range f.Conflicts {
		c.Open = stands(c.Job) && stands(c.Other) && (!c.Confirmed || !c.OtherConfirmed)
	}
	for _, scan := range f.Scans {
		if scan.Offer != nil && !slices.ContainsFunc(f.JobsOf(scan.ID), func(j *Job) bool {
			return (j.isReport() || j.Unfinished()) && identity.Of(scan.Offer).Corrects(j.Identity())
		}) {
			scan.Offer = nil
		}
	}
}

// Rival returns the last job of a scan with which this one is in conflict, or nil. Of several it prefers one that could
// take over the report. A held scan keeps its rival after that one was retracted.
func (c Case) Rival() (rival *Job) {
	for _, s := range c.sides(c.job.ScanID) {
		switch other := c.Last(s.rival); {
		case s.Open && c.couldMoveTo(other):
			return other
		case s.Open, rival == nil && c.job.State == Held:
			rival = other
		}
	}
	return rival
}

func (c Case) couldMoveTo(rival *Job) bool {
	return rival.StudyUID == c.job.StudyUID && rival.SeriesUID == c.job.SeriesUID && c.canTakeOver(rival.ScanID) == nil
}

// Offered returns the identity that a copy of the scan came with, if its report could be reissued under that.
func (c Case) Offered() (offered identity.Identity, ok bool) {
	if c.CanCorrect() != nil {
		return offered, false
	}
	if rival := c.Rival(); rival != nil && c.couldMoveTo(rival) {
		return rival.Identity(), true
	}
	return identity.Of(c.scan.Offer).Or(c.job.Identity()), c.scan.Offer != nil
}

// CanConfirm returns nil while there is a doubt about whose scan this is, and it is not held.
func (c Case) CanConfirm() error {
	doubted := slices.ContainsFunc(c.sides(c.job.ScanID), func(s side) bool { return s.Open && !*s.confirmed })
	switch {
	case c.last.State == Held:
		return Refusal("it is held; release it to confirm whose it is")
	case !doubted && c.scan.Offer == nil:
		return Refusal("nothing casts doubt on its identity, or it is confirmed already")
	}
	return nil
}

// Confirm records that the scan's identity is right, whatever the copies of it say.
func (c Case) Confirm() error {
	if err := c.CanConfirm(); err != nil {
		return err
	}
	c.scan.Offer = nil
	c.vouch(c.scan.ID)
	return nil
}
