package lifecycle_test

import (
	"errors"
	"fmt"
	"slices"

	"dentinel/conf"
	"dentinel/internal/identity"
	. "dentinel/internal/node/lifecycle"
	"dentinel/sr"
)

// In every other sequence, this destination is a RIS.
const ris = "ris"

// An order is where a RIS files a report. Each study of the model has one acquisition.
type order struct{ study, patient, accession string }

// A chart is what a RIS shows for each order: the job of the last report, unless a retraction has followed that.
type chart struct {
	shown map[order]string
	// spoilt is set once a person has done something after which the RIS is left to them.
	spoilt bool
}

func (m *model) asKind(d conf.Destination) conf.Destination {
	if m.chart == nil || d.Name != ris {
		return d
	}
	return conf.Destination{Name: d.Name, HL7: "ris:2575", Release: d.Release, Send: kinds[:1]}
}

func (m *model) isRIS(name string) bool { return m.chart != nil && name == ris }

// file wants no message to undo a later report that stands.
func (m *model) file(f *Facts, o *Object) error {
	job := f.Job(o.JobID)
	at := order{job.StudyUID, job.Identity().ID, job.Identity().Accession}
	shown := f.Job(m.chart.shown[at])
	standing := !m.chart.spoilt && shown != nil && shown.State != Retracted
	switch {
	case o.Kind == string(sr.Rejected) && standing:
		return fmt.Errorf("the retraction of %s takes back the report of %s", job.ID, shown.ID)
	case o.Kind == string(sr.Rejected):
		delete(m.chart.shown, at)
		m.seen["a retraction in a RIS"]++
	case o.Kind != kinds[0]:
		return fmt.Errorf("a RIS gets a %s", o.Kind)
	case standing && shown.Revision > job.Revision:
		return fmt.Errorf("the report of %s comes after that of %s", job.ID, shown.ID)
	default:
		if c, _ := f.Case(job.ID); standing && shown != job && m.signed[shown.ID] && !c.Amends() {
			return fmt.Errorf("%s replaces the final report %s, and is no correction", job.ID, shown.ID)
		}
		m.chart.shown[at] = job.ID
	}
	return nil
}

// checkChart runs once the RIS has taken all that it is owed.
func (m *model) checkChart() error {
	if m.chart == nil || m.chart.spoilt {
		return nil
	}
	for at, id := range m.chart.shown {
		if m.facts().Job(id).State == Retracted {
			return fmt.Errorf("the RIS shows the retracted %s for %v", id, at)
		}
	}
	return nil
}

func (m *model) spoilChart() {
	if m.chart != nil {
		m.chart.spoilt = true
	}
}

func (m *model) skipMessage() error {
	f := m.settleAll()
	i := slices.IndexFunc(f.Objects, func(o *Object) bool {
		return slices.ContainsFunc(o.Deliveries, func(d Delivery) bool { return d.Destination == ris && d.State == Owed })
	})
	if _, inForce := m.destination(ris); i < 0 || !inForce || !m.oneIn(3) {
		return nil
	}
	o := f.Objects[i]
	err := m.skip(o.JobID, o.UID)
	switch m.tell("skip", o.UID, err); {
	case m.chart == nil && errors.Is(err, ErrRefusal):
		return nil
	case m.chart == nil:
		return errors.New("an object for a PACS was skipped")
	}
	m.seen["skip"]++
	m.spoilChart()
	delete(m.expected, held{ris, o.UID})
	return err
}

// updatePatient takes the next step with an update, which must settle no doubt.
func (m *model) updatePatient() error {
	f := m.settleAll()
	if len(f.Scans) == 0 {
		return nil
	}
	job := *f.Last(pick(m, f.Scans...).ID)
	u := Update{ScanID: job.ScanID, Patient: pick(m, people...)}
	c, _ := f.Case(job.ID)
	right, count, others := c.Updated(u), len(f.Jobs), othersOf(f, &job)
	target := m.target(&job, right)
	disputed := slices.ContainsFunc(f.Conflicts, func(c *Conflict) bool {
		pair := []string{f.Job(c.Job).ScanID, f.Job(c.Other).ScanID}
		return c.Open && slices.Contains(pair, job.ScanID) && (target == job.ScanID || !slices.Contains(pair, target))
	})
	step := c.NextStep(u, target)
	m.tell("update", job.ID, right, step)
	switch m.seen["update: "+string(step)]++; {
	case step == Ask:
		return errors.Join(m.act("offer", &job, right, ""), others.unchangedIn(m.facts()))
	case step != Apply:
		return nil
	case disputed || right.Accession != job.Identity().Accession:
		return errors.New("an update settles a conflict, or changes the order")
	}
	if err := m.act("correct", &job, right, ""); err != nil {
		return err
	}
	f = m.facts()
	m.noteAction(f, "correct", &job, "", f.Jobs[count:])
	return nil
}

func (s *memory) target(job *Job, right identity.Identity) string {
	return s.scanID(job.StudyUID, job.SeriesUID, right)
}

func (s *memory) skip(jobID, uid string) error {
	defer s.commit()
	c, _ := s.f.Case(jobID)
	return c.Skip(ris, uid)
}

// deliverInOrder takes the jobs in the order of their results, and each job's objects in theirs.
func (s *memory) deliverInOrder(take func(*Object) bool) {
	for _, first := range s.f.Objects {
		for _, o := range s.f.Objects {
			i := slices.IndexFunc(o.Deliveries, func(d Delivery) bool { return d.Destination == ris && d.State == Owed })
			if i < 0 || !first.IsResult() || o.JobID != first.JobID {
				continue
			}
			if o.Deliveries[i].Offered = true; !take(o) {
				return
			}
			o.Deliveries[i].State = Taken
		}
	}
}
