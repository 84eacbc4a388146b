package node

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/sr"
)

func rejectedBy(t *testing.T, note *dicom.Dataset, want sr.Rejection) (uids []string) {
	t.Helper()
	reason, objects, _ := sr.ReadRejectionNote(note)
	if reason != want || note.String(dicom.PatientID) != patientID || note.String(dicom.PatientName) != patientName {
		t.Errorf("a note with the reason %q, or for another patient", reason)
	}
	for _, o := range objects {
		uids = append(uids, o.SOPInstanceUID)
	}
	return slices.Sorted(slices.Values(uids))
}

func noteIn(t *testing.T, p *pacs) (note *dicom.Dataset) {
	t.Helper()
	peertest.Eventually(t, "a rejection note", func() bool {
		for _, o := range p.held("") {
			if o.String(dicom.SOPClassUID) == sr.KeyObjectSelectionStorage {
				note = o
			}
		}
		return note != nil
	})
	return note
}

func TestRetractionCancelsRejectsAndLists(t *testing.T) {
	s, down, viewer, ctx := newSite(t), newPACS(t), newPACS(t).start(t), t.Context()
	orthanc := peertest.StartOrthanc(t, peertest.OrthancOptions{})
	s.run(oneScanner+"destinations: [%s, %s, %s]", orthancEntry(orthanc, "send: [sr, pdf, source]"),
		down.entry("down", ""), viewer.entry("viewer", "send: []"))
	id := s.send("CBCT", scan("a", "jaws", 16))
	d := s.reach(id, admin.Delivering, 1)
	retrieved := s.retrieve("VIEWER", d.StudyUID)
	must.Do(s.api.Scans.Reanalyze(ctx, alice, id))
	s.reach(id, admin.Delivering, 2)
	var results []string
	for _, instance := range awaitInstances(t, orthanc, 20) {
		if instance.SeriesInstanceUID != d.SeriesUID {
			results = append(results, instance.SOPInstanceUID)
		}
	}

	copies := map[string]int{}
	for _, c := range must.Get(s.api.Scans.Retract(ctx, alice, id, "This is not "+patientName, true)) {
		copies[c.Destination] += c.Objects
		if (c.Note == "none") != (c.Kind == "source") {
			t.Errorf("%+v", c)
		}
	}
	if len(copies) != 2 || copies["orthanc"] < 4 || copies["viewer"] != 5 {
		t.Errorf("copies to check: %v", copies)
	}
	for _, instance := range awaitInstances(t, orthanc, 21) {
		if file := must.Get(dicom.Read(bytes.NewReader(orthanc.Get(t,
			"/instances/"+instance.ID+"/file")))); file.Meta.SOPClassUID == sr.KeyObjectSelectionStorage {
			if slices.Sort(results); slices.Equal(rejectedBy(t, file.Dataset, sr.RejectedForPatientSafety), results) {
				results = nil
			}
		}
	}
	if results != nil || len(rejectedBy(t, noteIn(t, viewer), sr.RejectedForPatientSafety)) != len(retrieved) {
		t.Error("a note does not name just what its destination has")
	}
	d = s.reach(id, admin.Retracted, 2)
	s.wantTimeline(d, "Retraction made by alice", "Retracted: This is not")
	if lines := slices.DeleteFunc(d.Timeline, func(e admin.Event) bool { return e.Text != "Retracted" }); len(lines) != 1 {
		t.Errorf("one retraction made %d lines", len(lines))
	}
	_, err := s.api.Scans.Retract(ctx, alice, id, "", false)
	s.wantError(err, admin.ErrConflict, "already")
	s.wantError(s.api.Scans.Resend(ctx, alice, id, ""), admin.ErrConflict, "no current results")
	if s.finds("VIEWER") {
		t.Error("retracted results can be found")
	}

	down.start(t)
	if s.reach(s.send("CBCT", scan("b", "jaws", 16)), admin.Delivered, 1); len(down.held("")) != 5 {
		t.Errorf("the destination that was down got %d objects, want only the later scan's", len(down.held("")))
	}
}

func TestAnObjectOnTheWireIsRejectedToo(t *testing.T) {
	s, p := newSite(t), newPACS(t)
	arrived, proceed := make(chan struct{}, 1), make(chan struct{})
	p.serve(t, slowStore{p, arrived, proceed})
	s.run(oneScanner+"destinations: [%s]", p.entry("pacs", ""))
	id := s.send("CBCT", scan("a", "jaws", 16))
	<-arrived
	must.Get(s.api.Scans.Retract(t.Context(), alice, id, "", false))
	close(proceed)
	if named := rejectedBy(t, noteIn(t, p), sr.RejectedForQuality); len(p.held("")) != 2 ||
		!slices.Equal(named, []string{p.held("")[0].String(dicom.SOPInstanceUID)}) {
		t.Errorf("%d objects arrived, and the note names %d", len(p.held("")), len(named))
	}
}

func TestAnIncomingRejectionNoteRetracts(t *testing.T) {
	s, p := newSite(t), newPACS(t).start(t)
	s.run(oneScanner+"destinations: [%s]", p.entry("pacs", "send: [sr]"))
	reject := func(images []*dicom.Dataset, reason sr.Rejection) {
		t.Helper()
		named := sr.Object{
			SOPClassUID: dicom.CTImageStorage, SOPInstanceUID: images[0].String(dicom.SOPInstanceUID),
			SeriesInstanceUID: images[0].String(dicom.SeriesInstanceUID),
		}
		path := filepath.Join(t.TempDir(), "note.dcm")
		must.Do(os.WriteFile(path,
			must.Get(sr.RejectionNote(images[0], []sr.Object{named}, reason,
				sr.Options{Seed: "note", Time: time.Unix(0, 0)})).Data, 0o600))
		before := s.Count("series=", "instances=1 ") + s.Count("came again")
		peertest.DCMTK(t, "storescu", "-aet", "CBCT", "-aec", "DENTINEL", "127.0.0.1", peertest.Port(s.Address), path)
		peertest.Eventually(t, "the note to be settled", func() bool {
			return s.Count("series=", "instances=1 ")+s.Count("came again") > before
		})
	}
	images, late := scan("a", "jaws", 16), scan("b", "jaws", 16)
	id := s.send("CBCT", images)
	s.reach(id, admin.Delivered, 1)
	reject(images, sr.RetentionExpired)
	s.reach(id, admin.Delivered, 1)

	reject(of("Other^One", "2", scan("a", "jaws", 16)), sr.RejectedForPatientSafety)
	s.reach(id, admin.Delivered, 1)

	reject(images, sr.RejectedForQuality)
	if d := s.reach(id, admin.Retracted, 1); !strings.Contains(d.Reason, "Quality") || len(d.Copies) != 1 {
		t.Errorf("%+v", d)
	}
	if named := rejectedBy(t, noteIn(t, p), sr.RejectedForQuality); !slices.Equal(named,
		[]string{p.held("sr")[0].String(dicom.SOPInstanceUID)}) {
		t.Errorf("our note names %q", named)
	}
	must.Do(s.api.Scans.Reanalyze(t.Context(), alice, id))
	s.reach(id, admin.Delivered, 2)
	reject(images, sr.RejectedForQuality) // the same note again
	s.reach(id, admin.Delivered, 2)

	reject(late, sr.RejectedForQuality) // It overtakes its scan.
	s.reach(s.send("CBCT", late), admin.Held, 0)
}

// slowStore tells of each object that arrives, and answers only when it may.
type slowStore struct {
	*pacs
	arrived chan<- struct{}
	proceed <-chan struct{}
}

func (s slowStore) Store(ctx context.Context, request *dimse.StoreRequest) error {
	select {
	case s.arrived <- struct{}{}:
	default:
	}
	select {
	case <-s.proceed:
	case <-ctx.Done():
	}
	return s.pacs.Store(ctx, request)
}
