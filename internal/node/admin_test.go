package node

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestAScanIsFollowedFromArrivalToDeletion(t *testing.T) {
	s, p, ctx := newSite(t), newPACS(t), t.Context()
	scans := s.run("dicom: {quiet: 100ms, incomplete_after: 1h}\nmodalities: [{ae_title: CBCT}]\ndelivery: "+
		"{retry_after: 1h, retry_max: 1h}\ndestinations: [%s]",
		p.entry("pacs", "")).api.Scans
	images := scan("a", "jaws", 20)
	id, open := scanID(images[0]), must.Get(offer(ctx, s.Node, "CBCT", images))
	if d := s.reach(id, admin.Receiving, 0); d.Patient.Name != patientName || d.Instances != 20 || len(d.Actions) > 0 {
		t.Errorf("while it arrives: %+v", d)
	}
	s.wantError(scans.Complete(ctx, alice, id), admin.ErrConflict, "still connected")
	s.wantError(scans.Delete(ctx, alice, id, true), admin.ErrConflict, "still connected")
	s.wantError(scans.Reanalyze(ctx, alice, id), admin.ErrConflict, "still being received")
	abort(open)
	peertest.Eventually(t, "the reason for the wait", func() bool {
		return strings.Contains(must.Get(scans.Job(ctx, id)).Reason, "broke off")
	})

	must.Do(scans.Complete(ctx, alice, id))
	s.Await(1, "paused after a failure")
	peertest.Eventually(t, "a retry button", func() bool {
		return slices.Contains(must.Get(scans.Get(ctx, id)).Actions, admin.Retry)
	})
	d := s.reach(id, admin.Delivering, 1)
	s.wantTimeline(d, "Received from CBCT", "Taken as complete by alice", "Queued", "Analysed")
	s.wantTimeline(d, "Sending the results to pacs: ")
	if debts := must.Get(s.api.Node.Status(ctx)).Debts; !d.Incomplete || len(debts) != 1 || debts[0].Objects != 5 ||
		!strings.Contains(debts[0].Reason, "check that it runs") {
		t.Errorf("%+v owes %+v", d.Job, debts)
	}
	s.wantError(scans.Delete(ctx, alice, id, false), admin.ErrConflict, "still owed")

	p.start(t)
	must.Do(scans.Retry(ctx, alice, id))
	d = s.reach(id, admin.Delivered, 1)
	first := p.await(t, 1, "sr")
	i := slices.IndexFunc(d.Files, func(f admin.File) bool { return f.Kind == "sr" })
	stored := must.Get(dicom.ReadFile(filepath.Join(must.Get(scans.Folder(ctx, id)), d.Files[i].Name)))
	if stored.String(dicom.SOPInstanceUID) != first.String(dicom.SOPInstanceUID) {
		t.Error("the stored report is not the one that was sent")
	}
	s.wantError(scans.Retry(ctx, alice, id), admin.ErrConflict, "has not failed")
	s.wantError(scans.Resend(ctx, alice, id, "nobody"), admin.ErrNotFound, "nobody")
	must.Do(scans.Resend(ctx, alice, id, "pacs"))
	if again := p.await(t, 2, "sr"); !slices.Equal(encode(again), encode(first)) {
		t.Error("a resend sent other bytes")
	}

	must.Do(scans.Reanalyze(ctx, alice, d.ID))
	if r := requestOf(p.await(t, 3, "sr")); r.Revision != 2 || !follows(r, first) || !r.PossiblyIncomplete {
		t.Errorf("a new analysis: %+v", r)
	}
	s.reach(id, admin.Delivered, 2)
	s.reach(d.ID, admin.Replaced, 1)
	if copies := must.Get(scans.Copies(ctx, id)); len(copies) != 10 || len(s.traces()) == 0 {
		t.Errorf("copies: %+v", copies)
	}

	must.Do(scans.Delete(ctx, alice, id, false))
	_, err := scans.Get(ctx, id)
	if s.wantError(err, admin.ErrNotFound, "no scan"); len(s.traces()) > 0 {
		t.Errorf("the patient is still in %s", s.traces())
	}
	s.send("CBCT", images)
	if d := s.reach(id, admin.Delivered, 3); len(d.Jobs) != 1 || slices.ContainsFunc(d.Timeline, func(e admin.Event) bool {
		return strings.Contains(e.Text, "alice")
	}) {
		t.Errorf("after a deletion and a resend: %+v", d)
	}
}

func TestAParkedJobIsRetried(t *testing.T) {
	s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
	s.run(oneScanner+"destinations: [%s]", p.entry("pacs", ""))
	id := s.send("CBCT", scan("a", "crash", 16))
	d := s.reach(id, admin.Failed, 1)
	s.wantTimeline(d, "Queued for analysis", "Queued for another try: the analysis stopped",
		"The analysis failed: the analysis stopped")
	if !slices.Contains(d.Actions, admin.Retry) {
		t.Errorf("actions: %v", d.Actions)
	}
	must.Do(s.api.Scans.Retry(ctx, alice, d.ID))
	s.wantTimeline(s.reach(id, admin.Failed, 2), "The analysis failed", "Retry asked for by alice", "Queued for analysis",
		"The analysis failed")
	p.await(t, 2, notice)

	hung := s.send("CBCT", scan("b", "hang", 16))
	s.reach(hung, admin.Analysing, 0)
	s.wantError(s.api.Scans.Reanalyze(ctx, alice, hung), admin.ErrConflict, "already")
	must.Do(s.api.Scans.Delete(ctx, alice, hung, false))
	s.reach(s.send("CBCT", scan("c", "jaws", 16)), admin.Delivered, 1) // so the one worker is free again
}

func TestScansAreSearchedAndPaged(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.run("dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT}, {ae_title: OTHER}]")
	var ids []string
	for i, name := range []string{"Müller^Zoë", "O'Brien^Pat", "山田^太郎"} {
		ids = append(ids, s.send("CBCT", of(name, fmt.Sprint("ID-", i), scan(name, "jaws", 16))))
		s.reach(ids[i], admin.Analysed, 1)
	}
	arriving := of("MULLER^Max", "ID-3", scan("open", "jaws", 16))
	defer abort(must.Get(offer(ctx, s.Node, "OTHER", arriving)))
	ids = append(ids, scanID(arriving[0]))
	second := must.Get(s.api.Scans.Job(ctx, ids[1]))

	for _, c := range []struct {
		admin.Filter
		want  []int
		total int
	}{
		{admin.Filter{}, []int{3, 2, 1, 0}, 4},
		{admin.Filter{Limit: 1}, []int{3}, 4},
		{admin.Filter{Limit: 2}, []int{3, 2}, 4},
		{admin.Filter{Offset: 2, Limit: 1}, []int{1}, 4},
		{admin.Filter{Offset: 9}, nil, 4},
		{admin.Filter{Text: "muller"}, []int{3, 0}, 2},
		{admin.Filter{Text: " ZOE, Müller "}, []int{0}, 1},
		{admin.Filter{Text: "obrien"}, []int{1}, 1},
		{admin.Filter{Text: "山田"}, []int{2}, 1},
		{admin.Filter{Text: "id-2"}, []int{2}, 1},
		{admin.Filter{Text: "x' OR 1=1 --"}, nil, 0},
		{admin.Filter{Text: second.ID}, []int{1}, 1},
		{admin.Filter{Text: second.StudyUID}, []int{1}, 1},
		{admin.Filter{Sender: "OTHER"}, []int{3}, 1},
		{admin.Filter{States: []admin.State{admin.Analysed}}, []int{2, 1, 0}, 3},
		{admin.Filter{Unsigned: true}, []int{0, 1, 2}, 3},
		{admin.Filter{Signed: true}, nil, 0},
	} {
		page := must.Get(s.api.Scans.List(ctx, c.Filter))
		var got []int
		for _, job := range page.Items {
			got = append(got, slices.Index(ids, job.Scan))
		}
		if !slices.Equal(got, c.want) || page.Total != c.total {
			t.Errorf("%+v: %v of %d", c.Filter, got, page.Total)
		}
	}
	_, err := s.api.Scans.List(ctx, admin.Filter{States: []admin.State{"lost"}})
	s.wantError(err, admin.ErrInvalid, "no state")
}

func TestRetentionWaitsForASignatureAndThenLeavesNoPatient(t *testing.T) {
	s, p := newSite(t), newPACS(t).start(t)
	s.run("dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT}, {ae_title: FREE}]\nstorage: {keep_scans: 100ms, "+
		"keep_results: 100ms}\ndestinations: [%s]",
		p.entry("pacs", "release: after_review, send: [sr, source], modalities: [CBCT]"))
	id := s.send("CBCT", scan("a", "jaws", 16))
	s.reach(id, admin.Review, 1)
	s.send("FREE", of("Other^One", "2", scan("b", "jaws", 16)))
	s.Await(1, "scan removed")
	s.Await(1, "results removed")
	must.Get(os.Stat(must.Get(s.api.Scans.Folder(t.Context(), id))))
	must.Get(s.sign(id))
	p.await(t, 17, "")
	peertest.Eventually(t, "no trace of the patient", func() bool { return len(s.traces()) == 0 })
	_, err := s.api.Scans.Folder(t.Context(), id)
	s.wantError(err, admin.ErrNotFound, "removed")
	if copies := must.Get(s.api.Scans.Retract(t.Context(), alice, id, "", false)); len(copies) != 1 ||
		copies[0].Note != "none" {
		t.Errorf("with nothing to make a note from: %+v", copies)
	}
}
