package lifecycle_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"dentinel/conf"
	. "dentinel/internal/node/lifecycle"
	"dentinel/sr"
)

// An account is what the model has seen from outside the system.
type account struct {
	acknowledged map[instance]bool // whether it first came in shadow mode
	arriving     map[string]bool   // scans that are not settled
	shadow       map[string]bool   // scans that came in shadow mode, and the jobs that were made of them
	known        map[string]bool   // jobs
	signed       map[string]bool   // jobs
	misfiled     map[string]bool   // scans
	vouched      map[string]bool   // scans that a person has confirmed as their patient's

	lastSettings map[string]conf.Destination // of each that is not abandoned
	expected     map[held]bool               // results that must reach a destination, unless something rules that out
	has          map[held]bool
	excused      map[held]bool // copies at a destination that was given up afterwards
	contents     map[string]uint32
}

type instance struct{ scan, patient, uid string }

type held struct{ destination, uid string }

func newAccount() account {
	return account{
		map[instance]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{},
		map[string]bool{}, map[string]conf.Destination{}, map[held]bool{}, map[held]bool{}, map[held]bool{},
		map[string]uint32{},
	}
}

func (a account) acknowledge(scan string, s sending) {
	a.arriving[scan] = true
	for _, slice := range s.sample() {
		i := instance{scan, s.who.ID, instanceUID(s.series, slice)}
		if _, before := a.acknowledged[i]; !before {
			a.acknowledged[i], a.shadow[scan] = s.shadow, a.shadow[scan] || s.shadow
		}
	}
}

// noteJobs takes note of the jobs that settling has made.
func (a account) noteJobs(f *Facts) {
	clear(a.arriving)
	for _, j := range f.Jobs {
		if !a.known[j.ID] {
			a.known[j.ID], a.shadow[j.ID] = true, a.shadow[j.ScanID]
		}
	}
}

func (m *model) noteAction(f *Facts, action string, job *Job, code sr.Rejection, added []*Job) {
	switch scan := job.ScanID; action {
	case "release", "confirm":
		m.vouched[scan], m.misfiled[scan] = true, m.misfiled[scan] && action == "confirm"
	case "retract":
		m.misfiled[scan] = f.Last(scan).Rejection == code && code == sr.RejectedForPatientSafety
	case "reanalyze":
		m.shadow[scan] = m.shadow[scan] && !slices.Contains(m.settings.Modalities, conf.Modality{
			AETitle: conf.AETitle(added[0].Sender),
		})
	case "sign":
		m.known[added[0].ID], m.signed[added[0].ID], m.shadow[added[0].ID] = true, true, m.shadow[job.ID]
		m.expect(f, m.settings, added[0].ID, job.ID)
	case "correct":
		m.misfiled[scan] = true
		for _, j := range added {
			m.known[j.ID], m.signed[j.ID], m.shadow[j.ID] = true, m.signed[j.Reissues], m.shadow[j.Reissues]
			m.vouched[j.ScanID], m.misfiled[j.ScanID], m.shadow[j.ScanID] = true, false, m.shadow[j.ID]
			if m.expect(f, m.settings, j.ID, j.Reissues); m.signed[j.ID] {
				m.seen["a signed report reissued"]++
			}
		}
	case "delete":
		m.spoilChart()
		maps.DeleteFunc(m.acknowledged, func(i instance, _ bool) bool { return i.scan == scan })
		maps.DeleteFunc(m.known, func(id string, _ bool) bool { return f.Job(id) == nil })
		m.shadow[scan], m.misfiled[scan], m.vouched[scan] = false, false, false
	}
}

// expect notes where a job's new results must go: to each destination in force, and to each removed one that was to get
// the report from which they were made.
func (a account) expect(f *Facts, s *conf.Settings, jobID, madeFrom string) {
	if job := f.Job(jobID); job.Shadow || job.Withheld {
		return
	}
	for name, d := range a.lastSettings {
		inForce := slices.ContainsFunc(s.Destinations, func(d conf.Destination) bool { return d.Name == name })
		follows := slices.ContainsFunc(f.Objects, func(o *Object) bool {
			return o.JobID == madeFrom && a.expected[held{name, o.UID}]
		})
		for _, o := range f.Objects {
			if o.JobID == jobID && o.IsResult() && slices.Contains(d.Send, o.Kind) && (inForce || follows) {
				a.expected[held{name, o.UID}] = true
			}
		}
	}
}

func (a account) giveUp(destination string) {
	delete(a.lastSettings, destination)
	maps.DeleteFunc(a.expected, func(h held, _ bool) bool { return h.destination == destination })
	for h := range a.has {
		a.excused[h] = a.excused[h] || h.destination == destination
	}
}

// checkLeaving holds an object on its way to a destination to the promises of that destination's settings.
func (m *model) checkLeaving(f *Facts, d conf.Destination, o *Object) error {
	job := f.Job(o.JobID)
	patient := job.Identity().ID
	switch {
	case m.patientOf(o) != patient:
		return fmt.Errorf("%s names %s, and leaves from a scan of %s", o.UID, m.patientOf(o), patient)
	case o.Kind == string(sr.Rejected):
		if m.seen["a note delivered"]++; job.State != Retracted {
			m.seen["a replaced revision rejected"]++
		}
		return nil
	case job.State == Retracted || job.State == Held, m.settings.Shadowed(o.Sender):
		return fmt.Errorf("%s leaves, and its job is %s or its sender in shadow mode", o.UID, job.State)
	case o.IsResult():
		if m.signed[job.ID] {
			m.seen["a signed report delivered"]++
		}
		return m.checkResult(d, job)
	case m.acknowledged[instance{o.ScanID, patient, o.UID}] && m.shadow[o.ScanID]:
		return fmt.Errorf("%s came in shadow mode, and leaves", o.UID)
	case d.Release == conf.AfterReview && !slices.ContainsFunc(f.Jobs, func(j *Job) bool {
		return m.signed[j.ID] && j.StudyUID == job.StudyUID && j.Identity().ID == patient
	}):
		return fmt.Errorf("%s reaches %s before its patient has a signed report", o.UID, d.Name)
	}
	return nil
}

func (m *model) checkResult(d conf.Destination, job *Job) error {
	switch {
	case m.shadow[job.ID]:
		return fmt.Errorf("the shadow job %s reaches %s", job.ID, d.Name)
	case d.Release == conf.AfterReview && !m.signed[job.ID]:
		return fmt.Errorf("the draft %s reaches %s", job.ID, d.Name)
	case job.State == Retracted || d.RejectReplaced && job.Successor != "":
		return fmt.Errorf("the withdrawn job %s reaches %s", job.ID, d.Name)
	}
	return nil
}

// check runs after each step.
func (m *model) check() error {
	f := m.facts()
	return errors.Join(m.checkInstances(f), m.checkQueries(f), m.checkResults(f), m.checkConflicts(f))
}

// checkInstances wants each instance that was acknowledged in a scan of its own patient.
func (m *model) checkInstances(f *Facts) error {
	patients, found := map[string]string{}, 0
	for _, j := range f.Jobs {
		if id, before := patients[j.ScanID]; before && id != j.Identity().ID {
			return fmt.Errorf("scan %s has jobs of two patients", j.ScanID)
		}
		patients[j.ScanID] = j.Identity().ID
	}
	kept := make(map[instance]bool, len(m.acknowledged))
	for _, o := range f.Objects {
		if o.Kind == conf.Source && m.patientOf(o) == patients[o.ScanID] {
			kept[instance{o.ScanID, patients[o.ScanID], o.UID}] = true
		}
	}
	for i := range m.acknowledged {
		if kept[i] || m.arriving[i.scan] {
			found++
		}
	}
	if found < len(m.acknowledged) {
		return fmt.Errorf("%d of %d acknowledged instances are under their patient", found, len(m.acknowledged))
	}
	return nil
}

func (m *model) checkQueries(f *Facts) (err error) {
	for _, job := range f.Jobs {
		if job.Revision > 0 && m.shadow[job.ID] {
			m.seen["a shadow result"]++
		}
		for _, d := range m.settings.Destinations {
			if job.Revision > 0 && f.Rules.Visible(d.Name, job) {
				err = errors.Join(err, m.checkResult(d, job))
			}
		}
	}
	return err
}

// checkResults wants one content for each UID, each signed report delivered or owed, and a note for each retracted
// copy.
func (m *model) checkResults(f *Facts) error {
	for _, o := range f.Objects {
		if o.Kind == conf.Source {
			continue
		}
		if was, seen := m.contents[o.UID]; seen && was != o.CRC {
			return fmt.Errorf("%s names two contents", o.UID)
		}
		m.contents[o.UID] = o.CRC
		job := f.Job(o.JobID)
		for _, name := range destinations {
			var delivery Delivery
			if i := slices.IndexFunc(o.Deliveries, func(d Delivery) bool { return d.Destination == name }); i >= 0 {
				delivery = o.Deliveries[i]
			}
			d, inForce := m.destination(name)
			switch at := (held{name, o.UID}); {
			case job.State == Retracted && m.isRIS(name): // A later report may stand in for the note, so checkChart decides.
			case job.State == Retracted && o.IsResult() && m.has[at] && !m.excused[at] && !delivery.Rejected:
				return fmt.Errorf("%s has the retracted %s, and no note", name, o.UID)
			case !m.signed[job.ID] || !job.Current() || !m.expected[at] || m.has[at]:
			case !slices.Contains(d.Send, o.Kind) || m.settings.Shadowed(job.Sender):
			case delivery.State != Owed:
				return fmt.Errorf("%s of the signed job %s is %q for %s", o.Kind, job.ID, delivery.State, name)
			case !inForce:
				m.seen["a signed report owed to a removed destination"]++
			}
		}
	}
	return nil
}

// checkConflicts wants an open conflict between two patients' reports on one series, until both are confirmed.
func (m *model) checkConflicts(f *Facts) error {
	for _, a := range f.Jobs {
		for _, b := range f.Jobs {
			if a.SeriesUID != b.SeriesUID || a.ScanID >= b.ScanID || !a.Current() || !b.Current() ||
				m.vouched[a.ScanID] && m.vouched[b.ScanID] {
				continue
			}
			m.seen["a conflict open"]++
			if !slices.ContainsFunc(f.Conflicts, func(c *Conflict) bool {
				pair := []string{f.Job(c.Job).ScanID, f.Job(c.Other).ScanID}
				return c.Open && slices.Contains(pair, a.ScanID) && slices.Contains(pair, b.ScanID)
			}) {
				return fmt.Errorf("%s and %s stand with no open conflict", a.ID, b.ID)
			}
		}
	}
	return nil
}

// A view is what an action on another patient must leave of a job.
type view struct {
	patient, successor string
	state              State
	revision           int
}

type views map[string]view

func viewOf(j *Job) view { return view{j.Identity().ID, j.Successor, j.State, j.Revision} }

func othersOf(f *Facts, job *Job) views {
	others := views{}
	for _, j := range f.Jobs {
		if j.Identity().ID != job.Identity().ID {
			others[j.ID] = viewOf(j)
		}
	}
	return others
}

func (others views) unchangedIn(f *Facts) error {
	for id, was := range others {
		if j := f.Job(id); j == nil || viewOf(j) != was {
			return fmt.Errorf("another patient's job %s has changed", id)
		}
	}
	return nil
}
