package lifecycle

import (
	"slices"

	"dentinel/conf"
	"dentinel/sr"
)

// Rules are the part of the settings that decides what may leave the node, and for whom.
type Rules struct {
	Destinations []Destination
	// Senders says of each modality and folder whether it is in shadow mode.
	Senders map[string]bool
}

// Destination is what the rules know of one. The fields are as in the settings.
type Destination struct {
	Name           string
	Title          string
	Send           []string
	Modalities     []string
	AfterReview    bool
	RejectReplaced bool
	RIS            bool
	// Removed is set for one that has left the settings. Until it is abandoned, it stays due the later revisions of the
	// scans that it was due something of.
	Removed bool
}

// With returns the rules that follow r under some settings.
func (r Rules) With(s *conf.Settings) Rules {
	next := Rules{Senders: map[string]bool{}}
	for _, m := range s.Modalities {
		next.Senders[string(m.AETitle)] = m.Shadow
	}
	for _, f := range s.Folders {
		next.Senders[f.Name] = f.Shadow
	}
	for _, d := range s.Destinations {
		next.Destinations = append(next.Destinations, Destination{
			Name: d.Name, Title: string(d.AETitle), Send: d.Send, Modalities: d.Modalities,
			AfterReview: d.Release == conf.AfterReview, RejectReplaced: d.RejectReplaced, RIS: d.HL7 != "",
		})
	}
	for _, d := range r.Destinations {
		if _, kept := next.destination(d.Name); !kept {
			d.Removed = true
			next.Destinations = append(next.Destinations, d)
		}
	}
	return next
}

// Without returns the rules after a removed destination has been abandoned.
func (r Rules) Without(name string) Rules {
	r.Destinations = where(r.Destinations, func(d Destination) bool { return d.Name != name })
	return r
}

func (r Rules) destination(name string) (Destination, bool) {
	if i := slices.IndexFunc(r.Destinations, func(d Destination) bool { return d.Name == name }); i >= 0 {
		return r.Destinations[i], true
	}
	return Destination{}, false
}

func (r Rules) shadowed(sender string) bool { return r.Senders[sender] }

// Visible reports whether a destination may find and retrieve a job's results, of whatever kind.
func (r Rules) Visible(destination string, job *Job) bool {
	d, known := r.destination(destination)
	return known && !d.Removed && r.resultDue(d, job, true) == Owed
}

// due is the one rule for what a destination is due, by push or by query. It returns Owed, Waiting, Excluded or
// Cancelled. The job is the one that made the object, or with which it arrived.
func (f *Facts) due(d Destination, job *Job, o *Object) DeliveryState {
	switch {
	case o.isNote(): // It names only what the destination has.
		return Owed
	case o.isSource():
		return f.sourceDue(d, job, o)
	case job.Removed:
		return Cancelled
	case d.RIS:
		return f.Rules.resultDue(d, job, o.Kind == risKind)
	}
	// "Not analysed" goes wherever a result of any kind would have gone, so that silence never reads as normal.
	notice := job.State != Analysed && slices.ContainsFunc(d.Send, func(kind string) bool { return kind != conf.Source })
	return f.Rules.resultDue(d, job, notice || slices.Contains(d.Send, o.Kind))
}

func (r Rules) resultDue(d Destination, job *Job, wanted bool) DeliveryState {
	excluded, unsigned := !wanted || !r.serves(d, job.Sender), d.AfterReview && !job.Signed()
	switch replaced := job.Successor != ""; {
	case job.State == Retracted, job.Shadow, job.Withheld, replaced && (d.RejectReplaced || excluded || unsigned):
		return Cancelled
	case excluded, unsigned && job.State != Analysed: // Nobody signs a "Not analysed" report.
		return Excluded
	case unsigned:
		return Waiting
	}
	return Owed
}

func (f *Facts) sourceDue(d Destination, job *Job, o *Object) DeliveryState {
	signedInStudy := func(j *Job) bool {
		return j.Signed() && j.State == Analysed && j.StudyUID == job.StudyUID && j.samePatient(job)
	}
	switch {
	case job.State == Retracted, d.Title == titleOf(o.Sender): // No instance goes back to the peer that it came from.
		return Cancelled
	case !slices.Contains(d.Send, conf.Source) || !f.Rules.serves(d, o.Sender):
		return Excluded
	case job.State == Held, d.AfterReview && !slices.ContainsFunc(f.Jobs, signedInStudy):
		return Waiting
	}
	return Owed
}

func (r Rules) serves(d Destination, sender string) bool {
	return (d.Modalities == nil || slices.Contains(d.Modalities, titleOf(sender))) && !r.shadowed(sender)
}

// route gives a new object a delivery for each destination that is due it, now or later. So a destination that is
// added gets only what is made from then on.
func (f *Facts) route(job *Job, o *Object) {
	for _, d := range f.Rules.Destinations {
		if state := f.due(d, job, o); (state == Owed || state == Waiting) && (!d.Removed || f.follows(d, job)) {
			o.delivery(d.Name).State = state
		}
	}
}

// follows reports whether a destination was due something of a job's family, or of the report that it reissues.
func (f *Facts) follows(d Destination, job *Job) bool {
	ids := map[string]bool{job.Reissues: true}
	for _, j := range f.family(job.ScanID) {
		ids[j.ID] = true
	}
	return slices.ContainsFunc(f.Objects, func(o *Object) bool { return ids[o.JobID] && o.find(d.Name) != nil })
}

func (o *Object) find(destination string) *Delivery {
	if i := slices.IndexFunc(o.Deliveries, func(d Delivery) bool { return d.Destination == destination }); i >= 0 {
		return &o.Deliveries[i]
	}
	return nil
}

// delivery is find, but adds one that is missing.
func (o *Object) delivery(destination string) *Delivery {
	if o.find(destination) == nil {
		o.Deliveries = append(o.Deliveries, Delivery{Destination: destination})
	}
	return o.find(destination)
}

func (f *Facts) reconcileDeliveries() {
	type instance struct{ scan, uid string }
	latest := map[instance]*Object{}
	for _, o := range f.Objects {
		if o.isSource() {
			latest[instance{o.ScanID, o.UID}] = o
		}
	}
	for _, o := range f.Objects {
		job, kept := f.Job(o.JobID), o.Deliveries[:0]
		for _, delivery := range o.Deliveries {
			was := delivery.State
			switch d, known := f.Rules.destination(delivery.Destination); {
			case !was.open():
			case o.isSource() && latest[instance{o.ScanID, o.UID}] != o: // A changed or an undamaged copy has come.
				delivery.State = Cancelled
			case known || o.isNote():
				delivery.State = f.due(d, job, o)
			}
			// A result that was overtaken before it was ever owed is of no interest to anybody.
			if overtaken := was.open() && was != Owed && delivery.State == Cancelled && !delivery.Offered &&
				o.IsResult() && job.State != Retracted; !overtaken {
				kept = append(kept, delivery)
			}
		}
		o.Deliveries = kept
	}
}

// Abandon cancels all that a destination is owed or waits for.
func (f *Facts) Abandon(destination string) {
	for _, o := range f.Objects {
		if d := o.find(destination); d != nil && d.State.open() {
			d.State = Cancelled
		}
	}
}

// Note is a rejection note that is still to be made.
type Note struct {
	Job     *Job // whose header it takes, and in whose folder it goes
	Code    sr.Rejection
	Objects []*Object
	To      []string
	// Serial tells the note from earlier ones of its job, which may name the same objects.
	Serial int
}

// NotesDue lists a note for the results that each destination may have and must no longer show. Two destinations with
// the same objects get the same note, as one may pass its copy to the other.
func (f *Facts) NotesDue() (notes []*Note) {
	var each []*Note
	for _, o := range where(f.Objects, (*Object).IsResult) {
		job := f.Job(o.JobID)
		for _, d := range o.Deliveries {
			// A note without its patient would make a new one in the PACS.
			if !d.Offered || d.Rejected || job.Header == nil {
				continue
			}
			code := f.rejection(job, d.Destination)
			if code == "" {
				continue
			}
			to, _ := f.Rules.destination(d.Destination)
			note := first(each, func(n *Note) bool { // A message to a RIS takes back the report of one order.
				return n.To[0] == d.Destination && n.Code == code && n.Job.ScanID == job.ScanID &&
					(!to.RIS || n.Job.sameOrder(job))
			})
			if note == nil {
				note = &Note{Code: code, To: []string{d.Destination}}
				each = append(each, note)
			}
			note.Job, note.Objects = job, append(note.Objects, o)
		}
	}
	for _, note := range each {
		if same := first(notes, func(n *Note) bool { return slices.Equal(n.Objects, note.Objects) }); same != nil {
			same.To = append(same.To, note.To...)
			continue
		}
		note.Serial = len(where(f.Objects, func(o *Object) bool { return o.JobID == note.Job.ID && o.isNote() }))
		notes = append(notes, note)
	}
	return notes
}

// rejection says why a destination must withdraw a job's results, or returns "". A replaced revision is rejected only
// where a later one is sent, so that the destination is not left without a report.
func (f *Facts) rejection(job *Job, destination string) sr.Rejection {
	switch d, _ := f.Rules.destination(destination); {
	case job.State == Retracted && (!d.RIS || !f.overwritten(job, destination)):
		return job.Rejection
	case !d.RejectReplaced:
		return ""
	}
	for later := f.Job(job.Successor); later != nil; later = f.Job(later.Successor) {
		if slices.ContainsFunc(f.Objects, func(o *Object) bool {
			d := o.find(destination)
			return o.JobID == later.ID && o.IsResult() && d != nil && (d.State == Owed || d.State == Taken)
		}) {
			return sr.RejectedForQuality
		}
	}
	return ""
}

// AddNote adds the object that was made of a note.
func (f *Facts) AddNote(note *Note, made Object) {
	made.ScanID, made.JobID, made.Sender = note.Job.ScanID, note.Job.ID, note.Job.Sender
	note.Job.Removed = false // Its folder has been made anew.
	for _, destination := range note.To {
		made.delivery(destination).State = Owed
		for _, o := range note.Objects {
			o.find(destination).Rejected = true
		}
	}
	f.Objects = append(f.Objects, &made)
}
