package lifecycle

import (
	"cmp"
	"slices"

	"dentinel/internal/identity"
	"dentinel/sr"
)

// Case is one job among the facts. Each action has a method that begins with Can, which returns nil or a Refusal. An
// action that is refused changes nothing, and after any other the Case is out of date.
type Case struct {
	*Facts
	lineage
	job  *Job
	scan *Scan
	last *Job // of the scan
}

// Case looks a job up.
func (f *Facts) Case(jobID string) (Case, bool) {
	job := f.Job(jobID)
	if job == nil {
		return Case{}, false
	}
	return Case{f, f.lineage(job), job, f.Scan(job.ScanID), f.Last(job.ScanID)}, true
}

// Subject is the job that the case is about.
func (c Case) Subject() *Job { return c.job }

const (
	errRemoved = Refusal("its results have been removed; reanalyze it, or send the scan again")
	errPending = Refusal("a newer analysis of this scan is under way or held; wait for its report")
)

// Retry counts a try at the job's analysis that gave no outcome.
func (c Case) Retry(reason string) {
	if c.job.State.allows(finish) {
		c.job.Failures, c.job.Reason = c.job.Failures+1, reason
	}
}

// Latest is the last job of its scan.
func (c Case) Latest() *Job { return c.last }

// CanRelease returns nil for a held job.
func (c Case) CanRelease() error {
	if !c.job.State.allows(release) {
		return Refusal("only a held scan can be released, and this one is not held; to send its results again, resend it")
	}
	return nil
}

// Release queues a held job, and confirms the scan as its patient's. A conflict stays open for the other scan.
func (c Case) Release() error {
	if err := c.CanRelease(); err != nil {
		return err
	}
	c.move(c.job, release, Queued, "")
	c.vouch(c.scan.ID)
	return nil
}

// CanReanalyze returns nil for a finished job whose scan is still there.
func (c Case) CanReanalyze() error {
	switch last := c.last; {
	case last.State == Held:
		return Refusal("it is held; release or retract it")
	case last.State == Queued:
		return Refusal("it is waiting for its analysis already")
	case last.Misfiled():
		return Refusal("it was retracted as not this patient's; send it under the right patient, " +
			"or if the retraction was wrong, delete it and send it again")
	case c.scan.Size == 0:
		return Refusal("the node does not have the scan's images; send it again")
	case last.Signed() && last.Current():
		return Refusal("its report is signed, and no analysis replaces that; retract it first")
	case last.State == Skipped && last.Reconstruction == "":
		return Refusal("it is no scan that could be analysed")
	}
	return nil
}

// Reanalyze adds a job that was planned anew from the instances of the scan's last one. Only here does a scan leave
// shadow mode, and only if its sender is known to have left it.
func (c Case) Reanalyze(planned Job) (*Job, error) {
	if err := c.CanReanalyze(); err != nil {
		return nil, err
	}
	shadow, known := c.Rules.Senders[planned.Sender]
	planned.Created, planned.Shadow = c.Now, shadow || !known && c.last.Shadow
	c.admit(&planned, Arrival{})
	return &planned, nil
}

// CanSign returns nil for a current report, signed or not.
func (c Case) CanSign() error {
	switch {
	case c.job.State != Analysed:
		return Refusal("it has no report to sign")
	case !c.job.Current():
		return Refusal("job " + c.job.Successor + " has replaced this report; open that one")
	case c.pending:
		return errPending
	case c.job.Removed:
		return errRemoved
	case c.scan.Offer != nil && identity.Of(c.scan.Offer).Contradicts(c.job.Identity()):
		return Refusal("a copy of this scan or an ADT message came with other patient details; " +
			"an administrator must first correct or confirm its identity")
	}
	return nil
}

// Sign adds the signed revision of a report, which still needs its objects. The model's results stay as they are.
func (c Case) Sign(signer string) (*Job, error) {
	if err := c.CanSign(); err != nil {
		return nil, err
	}
	signed := c.derive(c.job)
	signed.SignedBy, signed.Original = signer, cmp.Or(signed.Original, c.job.ID)
	c.add(signed)
	c.publish(signed)
	return signed, nil
}

// derive starts a job that makes new objects of a report's content.
func (f *Facts) derive(report *Job) *Job {
	j := *report
	j.Created, j.Reason, j.Revision, j.Successor, j.Failures, j.Reissues = f.Now, "", 0, "", 0, ""
	return &j
}

// CanResend returns nil for current results.
func (c Case) CanResend() error {
	switch {
	case !c.job.Current():
		return Refusal("it has no current results")
	case c.job.Shadow && IsFetched(c.job.Sender):
		return Refusal("it was fetched to stay on the node; delete it, and fetch it again with delivery")
	case c.job.Shadow:
		return Refusal("it was analysed in shadow mode; turn that off and reanalyze it")
	case c.job.Withheld:
		return Refusal("a signed report stands; sign this draft, or resend that report")
	case c.job.Removed:
		return errRemoved
	}
	return nil
}

// Resend owes the job's results again to a destination, or with "" to each, as far as they may go there.
func (c Case) Resend(destination string) error {
	if err := c.CanResend(); err != nil {
		return err
	}
	resent := false
	for _, o := range where(c.Objects, func(o *Object) bool { return o.JobID == c.job.ID && o.IsResult() }) {
		for _, d := range c.Rules.Destinations {
			if !d.Removed && (destination == "" || destination == d.Name) && c.due(d, c.job, o) == Owed {
				o.delivery(d.Name).State, resent = Owed, true
			}
		}
	}
	if !resent {
		return Refusal(cmp.Or(destination, "each destination") + " takes none of these results, or only once they are signed")
	}
	return nil
}

// CanRetract returns nil for a job that is not retracted already.
func (c Case) CanRetract() error {
	if !slices.ContainsFunc(c.Family(), func(j *Job) bool { return j.State.allows(retract) }) {
		return Refusal("it is retracted already")
	}
	return nil
}

// Retract withdraws the jobs that Covered lists.
func (c Case) Retract(reason string, code sr.Rejection) error {
	if err := c.CanRetract(); err != nil {
		return err
	}
	c.withdraw(c.Covered(code), reason, code)
	return nil
}

// Covered lists the jobs that a retraction for some reason withdraws: the job's family. If the scan is not its
// patient's, neither are the other reconstructions of its acquisition, so their families go too.
func (c Case) Covered(code sr.Rejection) []*Job {
	covered := c.Family()
	for _, other := range c.Jobs {
		if misfiles(code) && other.ScanID != c.scan.ID && c.last.related(other) {
			covered = append(covered, c.family(other.ScanID)...)
		}
	}
	return where(c.Jobs, func(j *Job) bool { return slices.Contains(covered, j) })
}

func (f *Facts) withdraw(jobs []*Job, reason string, code sr.Rejection) {
	for _, j := range jobs {
		if j.State.allows(retract) {
			f.move(j, retract, Retracted, reason)
			j.Rejection = code
		}
	}
}
