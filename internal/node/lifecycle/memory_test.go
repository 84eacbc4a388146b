package lifecycle_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	. "dentinel/internal/node/lifecycle"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/sr"
)

// memory is a system whose index is one Facts, and whose spool is a list for each scan.
type memory struct {
	f       *Facts
	started time.Time
	logs    []*memoryLog
	made    uint32 // objects, each with other content
}

type memoryLog struct {
	Known
	Arrival
	names   []string // in each of its sources
	settled bool
}

func newMemory() *memory { return &memory{f: &Facts{Now: time.Unix(0, 0), Spent: map[string]int{}}} }

// commit does what package jobs does after each change.
func (s *memory) commit() {
	s.f.Reconcile()
	for _, note := range s.f.NotesDue() {
		uid := fmt.Sprint(note.Job.ID, note.Serial, note.Code, note.Objects[0].UID, len(note.Objects), note.To)
		s.f.AddNote(note, s.object(string(sr.Rejected), uid, note.Job))
	}
	s.f.Now = s.f.Now.Add(time.Second)
}

func (s *memory) object(kind, uid string, job *Job) Object {
	s.made++
	return Object{Kind: kind, UID: uid, Attributes: []byte(job.Identity().ID), Extent: Extent{CRC: s.made}}
}

// results have UIDs that depend on no more than those of the node do.
func (s *memory) results(job *Job, revision int) (objects []Object) {
	for _, kind := range kinds {
		objects = append(objects, s.object(kind, fmt.Sprint(job.Key, job.ScanID, revision, kind), job))
	}
	return objects
}

func (s *memory) scanID(study, series string, who identity.Identity) string {
	var known []Known
	for _, scan := range s.f.Scans {
		if scan.SeriesUID == series {
			known = append(known, Known{scan.ID, s.f.Last(scan.ID).Identity()})
		}
	}
	for _, log := range s.logs {
		if !log.settled && log.Job.SeriesUID == series {
			known = append(known, log.Known)
		}
	}
	return ScanID(study, series, who, known)
}

var reconstructions = func() (all []string) {
	for _, series := range allSeries {
		mm := 20 / float64(series.size)
		all = append(all, string(must.Get(json.Marshal(volume.Reconstruction{
			Study: series.study, Irradiation: series.study, High: [3]float64{20, 20, 20}, CoverageML: 8,
			Spacing: [3]float64{mm, mm, mm},
		}))))
	}
	return all
}()

func (s *memory) log(id string) *memoryLog {
	if i := slices.IndexFunc(s.logs, func(log *memoryLog) bool { return log.ID == id }); i >= 0 {
		return s.logs[i]
	}
	return nil
}

func (s *memory) receive(sent sending) string {
	series := allSeries[sent.series]
	id, header := s.scanID(series.study, series.uid, sent.who), sent.who.Apply(dicom.New())
	if s.log(id) == nil {
		s.logs = append(s.logs, &memoryLog{Known: Known{id, sent.who}, Arrival: Arrival{Job: Job{
			ScanID: id, StudyUID: series.study, SeriesUID: series.uid, Sender: sent.sender, State: Queued,
			Pixels: fmt.Sprint(series.size), Reconstruction: reconstructions[sent.series],
		}}})
	}
	log := s.log(id)
	for _, slice := range sent.sample() {
		i := slices.IndexFunc(log.Sources, func(o Object) bool { return o.UID == instanceUID(sent.series, slice) })
		o := Object{
			Kind: conf.Source, Sender: sent.sender, UID: instanceUID(sent.series, slice), Attributes: []byte(sent.who.ID),
			Extent: Extent{Offset: log.Job.LogSize},
		}
		switch {
		case i < 0:
			log.Sources, log.names = append(log.Sources, o), append(log.names, sent.who.Name)
		case log.names[i] == sent.who.Name:
			continue
		case log.Sources[i].Sender == sent.sender:
			log.Sources[i], log.names[i] = o, sent.who.Name
		default:
			log.Job.LogSize++
			log.Copy, log.CopyUntil = header, log.Job.LogSize
			continue
		}
		log.Job.LogSize++
		if log.Job.Header, log.Job.Incomplete = header, sent.brokeOff; sent.shadow {
			log.ShadowUntil = log.Job.LogSize
		}
	}
	log.Job.Incomplete = log.Job.Incomplete && sent.brokeOff
	log.Job.Key, log.Job.Instances, log.settled = fmt.Sprint(series.uid, log.names), len(log.Sources), false
	return id
}

func (s *memory) settle() {
	for _, log := range s.logs {
		if !log.settled {
			log.settled, log.Job.Created = true, s.f.Now
			s.f.Settle(log.Arrival, s.started)
			s.commit()
		}
	}
}

func (s *memory) analyse(jobID string, outcome State) {
	if c, _ := s.f.Case(jobID); c.Needless() != "" {
		c.Finish(Skipped, c.Needless(), nil)
	} else {
		c.Finish(outcome, "", s.results(c.Subject(), c.Revision()))
	}
	s.commit()
}

func (s *memory) act(action string, job *Job, right identity.Identity, code sr.Rejection) (err error) {
	c, _ := s.f.Case(job.ID)
	var issued []*Job
	switch action {
	case "release":
		err = c.Release()
	case "confirm":
		err = c.Confirm()
	case "offer":
		err = c.Offer(right)
	case "resend":
		err = c.Resend("")
	case "retract":
		err = c.Retract("", code)
	case "reanalyze":
		if err = c.CanReanalyze(); err == nil {
			_, err = c.Reanalyze(s.log(job.ScanID).Job)
		}
	case "sign":
		issued = make([]*Job, 1)
		issued[0], err = c.Sign("ann")
	case "correct":
		issued, err = c.Correct(s.target(job, right), right)
	case "delete":
		s.f.Delete(job.ScanID)
		s.logs = slices.DeleteFunc(s.logs, func(log *memoryLog) bool { return log.ID == job.ScanID })
	}
	if err == nil {
		for _, j := range issued {
			s.f.AddResults(j, s.results(j, j.Revision))
		}
		s.commit()
	}
	return err
}

func (s *memory) configure(settings *conf.Settings) {
	s.f.Rules = s.f.Rules.With(settings)
	s.commit()
}

func (s *memory) abandon(destination string) {
	s.f.Rules = s.f.Rules.Without(destination)
	s.f.Abandon(destination)
	s.commit()
}

func (s *memory) restart() {
	s.started = s.f.Now
	s.commit()
}

func (s *memory) deliver(destination string, take func(*Object) bool) {
	for _, o := range s.f.Objects {
		for i := range o.Deliveries {
			if d := &o.Deliveries[i]; d.Destination == destination && d.State == Owed {
				if d.Offered = true; take(o) {
					d.State = Taken
				}
			}
		}
	}
}

func (s *memory) facts() *Facts              { return s.f }
func (s *memory) patientOf(o *Object) string { return string(o.Attributes) }
func (s *memory) close()                     {}
