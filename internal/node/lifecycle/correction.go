package lifecycle

import (
	"slices"

	"dentinel/internal/identity"
	"dentinel/sr"
)

// reports lists those of the scan that stand: a draft, or a signed report and perhaps a draft that came after it.
func (c Case) reports() []*Job { return where(c.JobsOf(c.scan.ID), (*Job).isReport) }

// CanCorrect returns nil for a scan that has a report to reissue.
func (c Case) CanCorrect() error {
	switch reports := c.reports(); {
	case c.last.Unfinished() || c.pending:
		return errPending
	case c.job != c.last:
		return Refusal("job " + c.last.ID + " now stands for this scan; open that one")
	case reports == nil:
		return Refusal("it has no report to reissue; retract it, and send the scan under the right identity")
	case slices.ContainsFunc(reports, func(j *Job) bool { return j.Removed || j.Header == nil }):
		return Refusal("its results have been removed; retract it, and send the scan under the right identity")
	}
	return nil
}

// canTakeOver returns nil if the reports may become those of another patient's scan with the same UIDs.
func (c Case) canTakeOver(scanID string) error {
	theirs := c.Last(scanID)
	switch {
	case theirs == nil || scanID == c.scan.ID:
		return nil
	case slices.ContainsFunc(c.JobsOf(scanID), func(j *Job) bool { return j.Current() && j.Signed() }):
		return Refusal("that patient's scan " + scanID + " has a signed report of its own; retract one of the two")
	case theirs.Pixels != c.last.Pixels || theirs.Instances != c.last.Instances:
		return Refusal("that patient's scan " + scanID + " has other or fewer images; " +
			"send it whole, or retract this scan and let that one be analysed")
	}
	return nil
}

// Correct reissues the scan's reports under an identity, and retracts all that it had. The new jobs, which still need
// their objects, belong to the scan that ScanID gives for that identity. Where that is another patient's, this scan
// keeps its images, since they bear its name.
func (c Case) Correct(scanID string, right identity.Identity) (reissued []*Job, err error) {
	if err := c.CanCorrect(); err != nil {
		return nil, err
	}
	reports, family, theirs := c.reports(), c.Family(), c.Last(scanID)
	if !slices.ContainsFunc(reports, func(j *Job) bool { return j.Identity() != right }) {
		return nil, Refusal("it has this identity already")
	}
	if err := c.canTakeOver(scanID); err != nil {
		return nil, err
	}
	arrivedWith := where(c.JobsOf(scanID), func(j *Job) bool { return j.State != Retracted })
	c.withdraw(family, "its identity was corrected, and its report reissued in scan "+scanID, sr.RejectedForPatientSafety)
	for _, report := range reports {
		j := c.derive(report)
		j.State, j.Rejection = Analysed, ""
		j.Header, j.Corrected, j.Reissues = right.Apply(report.Header), true, report.ID
		if scanID != c.scan.ID {
			j.ScanID, j.Original, j.LogSize = scanID, "", 0
			if theirs != nil {
				j.Key, j.LogSize, j.Shadow = theirs.Key, theirs.LogSize, j.Shadow || theirs.Shadow
			}
		}
		c.ensureScan(j).Offer = nil
		c.add(j)
		c.publish(j)
		reissued = append(reissued, j)
	}
	last := reissued[len(reissued)-1]
	for _, old := range arrivedWith {
		c.handOver(old, last)
	}
	var sharing []string
	for _, s := range c.sides(c.scan.ID) {
		sharing = append(sharing, s.rival)
	}
	rivals, _ := c.newRivals(last, sharing)
	c.pair(last, rivals)
	c.vouch(scanID)
	return reissued, nil
}
