package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/retry"
	"dentinel/internal/testkit/must"
	"dentinel/sr"
)

// While the faults strike, people sign, correct, retract and delete scans of their own, and change peers. Like real
// people, they look at the scan after an error, and repeat the action unless it has taken effect.

// The destinations of those scans. "drafts" gets every result, "signed" and "away" get signed ones, and all three have
// replaced revisions rejected. "away" is removed and added again.
var wards = []string{"drafts", "signed", "away"}

type people struct {
	*chaos
	wards    map[string]*pacs
	outcomes []outcome
	cue      chan struct{} // on which each action waits, so that a kill can meet it

	busy, waiting, cutOff atomic.Int64 // stories that have not ended, and actions
}

// An outcome is what must stand of one study in the end. A report is named by its patient's ID and its description.
type outcome struct {
	study   string
	scans   []string
	reports map[string]string // by destination
}

func newPeople(c *chaos) *people {
	p := &people{chaos: c, wards: map[string]*pacs{}, cue: make(chan struct{})}
	for _, name := range wards {
		p.wards[name] = newPACS(c.t).start(c.t)
	}
	return p
}

func (p *people) destination(name string) string {
	d := conf.Destination{
		Name: name, AETitle: conf.AETitle(name), Address: conf.Address(p.wards[name].address), Send: []string{"sr"},
		Modalities: []string{"DESK", "TRIAL"}, Release: conf.AfterReview, RejectReplaced: true,
	}
	if name == "drafts" {
		d.Release = "auto"
	}
	return string(must.Get(json.Marshal(d)))
}

// begin starts each story with a series of its own, which comes under patient a, and perhaps again under patient b.
// It returns once each waits to do its first action.
func (p *people) begin(round int) {
	const signedA, signedB, draftB = patientID + " signed", "OTHER2 signed", "OTHER2 sr"
	type series = []*dicom.Dataset
	for i, story := range []struct {
		play    func(a, b series)
		reports map[string]string
	}{
		{func(a, b series) { // The other patient's copy is deleted.
			p.sign(p.arrive("DESK", a))
			p.repeat("delete", p.arrive("DESK", b), func(d admin.Detail) bool { return d.Scan == "" })
		}, map[string]string{"drafts": signedA, "signed": signedA}},
		{func(a, b series) { // The first patient was the wrong one.
			wrong := p.sign(p.arrive("DESK", a))
			p.repeat("release", p.arrive("DESK", b), func(d admin.Detail) bool { return d.State != admin.Held })
			p.repeat("retract", wrong, isRetracted)
		}, map[string]string{"drafts": draftB, "signed": ""}},
		{func(a, b series) { // The signed report follows the scan to a merged ID.
			old := p.sign(p.arrive("DESK", a))
			p.arrive("DESK", b)
			p.repeat("correct", old, isRetracted)
		}, map[string]string{"drafts": signedB, "signed": signedB}},
		{func(a, _ series) { // A destination is away while the report is signed.
			id := p.arrive("DESK", a)
			p.until(func() bool {
				p.act("remove destination", "away") // It fails if an earlier try has done it.
				var left []admin.Destination
				return ask(p.node, "destinations", "", &left) == nil &&
					!slices.ContainsFunc(left, func(d admin.Destination) bool { return d.Name == "away" })
			})
			p.sign(id)
			p.until(func() bool { return p.act("save destination", p.destination("away")) })
		}, map[string]string{"drafts": signedA, "signed": signedA, "away": signedA}},
		{func(a, _ series) { // Not even a signature lets a shadow result out.
			p.sign(p.arrive("TRIAL", a))
		}, map[string]string{"drafts": "", "signed": "", "away": ""}},
	} {
		seed := fmt.Sprint("story ", round, "/", i)
		a, _ := noisy(seed, "jaws", chaosSlices)
		b := make(series, len(a))
		for k, image := range a {
			b[k] = image.Clone()
		}
		of("Other^One", "OTHER2", b)
		p.outcomes = append(p.outcomes,
			outcome{a[0].String(dicom.StudyInstanceUID), []string{scanID(a[0]), scanID(b[0])}, story.reports})
		p.busy.Add(1)
		go func() {
			defer p.busy.Add(-1)
			story.play(a, b)
		}()
	}
	p.await("the stories' first reports", func() bool { return p.waiting.Load() == p.busy.Load() })
}

// proceed starts each action that is waiting.
func (p *people) proceed() {
	for range p.waiting.Load() {
		select {
		case p.cue <- struct{}{}:
		default:
		}
	}
}

// inMidAction strikes just after the people have begun their next actions, which chance alone would seldom hit.
func (p *people) inMidAction(f fault) fault {
	strike := f.strike
	f.strike = func() {
		p.proceed()
		time.Sleep(time.Duration(p.random.IntN(100)) * time.Millisecond)
		strike()
	}
	return f
}

// act waits for its cue, and reports whether the node answered that it has done the action.
func (p *people) act(action, id string) bool {
	p.waiting.Add(1)
	select {
	case <-p.cue:
	case <-p.t.Context().Done():
	}
	p.waiting.Add(-1)
	err := ask(p.node, action, id)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		p.cutOff.Add(1)
	}
	return err == nil
}

func isRetracted(d admin.Detail) bool { return d.State == admin.Retracted }

// until gives up only when the test has ended.
func (p *people) until(done func() bool) {
	for retry.Sleep(p.t.Context(), 200*time.Millisecond) && !done() {
	}
}

// look gives an empty Detail for a scan that the node does not have, and is not ok while the node is down.
func (p *people) look(id string) (d admin.Detail, ok bool) {
	err := ask(p.node, "get", id, &d)
	return d, err == nil || err.Error() == admin.ErrNotFound.Error()+"\n"
}

// arrive sends a series, and returns its scan once that has a report or is held.
func (p *people) arrive(title string, images []*dicom.Dataset) string {
	p.send(title, images, 0, false)
	id := scanID(images[0])
	p.until(func() bool {
		d, _ := p.look(id)
		return d.Revision > 0 || d.State == admin.Held
	})
	return id
}

func (p *people) sign(id string) string {
	p.repeat("sign", id, func(d admin.Detail) bool { return d.SignedBy != "" })
	return id
}

func (p *people) repeat(action, id string, done func(admin.Detail) bool) {
	p.until(func() bool {
		d, ok := p.look(id)
		if ok && !done(d) {
			p.act(action, id)
		}
		return ok && done(d)
	})
}

// verify wants each destination to have just the reports that the stories call for, once those that its rejection notes
// name are left out. It returns how many revisions the node has of these scans.
func (p *people) verify() (revisions int) {
	p.await("all analyses and deliveries", func() bool {
		var status admin.Status
		return ask(p.node, "status", "", &status) == nil && len(status.Debts) == 0 && status.Doubted == 0 &&
			status.Scans[admin.Queued]+status.Scans[admin.Analysing] == 0
	})
	var arrived []*dicom.Dataset
	for name, ward := range p.wards {
		arrived = append(arrived, ward.held("")...)
		if name != "drafts" && len(ward.held("sr")) > 0 {
			p.t.Errorf("a draft has reached %q", name)
		}
	}
	wantOneContentEach(p.t, arrived)
	for i, o := range p.outcomes {
		for name, want := range o.reports {
			if got := p.wards[name].standing(o.study); fmt.Sprint(got) != "["+want+"]" {
				p.t.Errorf("after story %d, %q has the reports %q, want %q", i, name, got, want)
			}
		}
		for _, id := range o.scans {
			d, _ := p.look(id)
			for _, job := range d.Jobs {
				if revisions += min(job.Revision, 1); job.Instances != chaosSlices || job.Patient != d.Patient {
					p.t.Errorf("after story %d, a job is not of its whole scan or of its patient: %+v", i, job)
				}
			}
		}
	}
	var damaged []string
	if must.Do(ask(p.node, "damaged", "", &damaged)); damaged != nil {
		p.t.Errorf("files are missing or damaged in %q", damaged)
	}
	p.t.Logf("%d stories, in which a kill cut off %d actions", len(p.outcomes), p.cutOff.Load())
	return revisions
}

// standing names each report of a study that no rejection note has withdrawn.
func (p *pacs) standing(study string) (reports []string) {
	done := map[string]bool{}
	for _, o := range p.held("") {
		if _, rejected, isNote := sr.ReadRejectionNote(o); isNote {
			done[o.String(dicom.SOPInstanceUID)] = true
			for _, r := range rejected {
				done[r.SOPInstanceUID] = true
			}
		}
	}
	for _, o := range p.held("") {
		if uid := o.String(dicom.SOPInstanceUID); o.String(dicom.StudyInstanceUID) == study && !done[uid] {
			done[uid], reports = true, append(reports, o.String(dicom.PatientID)+" "+o.String(dicom.SeriesDescription))
		}
	}
	return reports
}
