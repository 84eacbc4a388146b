package node

import (
	"fmt"
	"slices"
	"testing"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func orthancEntry(o *peertest.Orthanc, more string) string {
	return fmt.Sprintf("{name: orthanc, ae_title: %s, address: %q, %s}", o.AETitle, o.Address, more)
}

func awaitInstances(t *testing.T, o *peertest.Orthanc, count int) []peertest.OrthancInstance {
	t.Helper()
	peertest.Eventually(t, fmt.Sprint(count, " instances in Orthanc"), func() bool { return len(o.Instances(t)) >= count })
	return o.Instances(t)
}

func TestAfterReviewNothingLeavesUntilItIsSigned(t *testing.T) {
	s, drafts, ctx := newSite(t), newPACS(t).start(t), t.Context()
	orthanc := peertest.StartOrthanc(t, peertest.OrthancOptions{})
	s.run(oneScanner+"destinations: [%s, %s]", orthancEntry(orthanc, "release: after_review, send: [sr, source]"),
		drafts.entry("drafts", "send: [sr]"))
	images := scan("a", "jaws", 24)
	id := s.send("CBCT", images[:20])
	refused := s.send("CBCT", slices.Delete(scan("b", "jaws", 40), 15, 25))
	draft := drafts.await(t, 1, "sr")
	drafts.await(t, 1, notice)
	machine := s.reach(id, admin.Review, 1)
	peertest.DCMTK(t, "movescu", "-S", "-aet", "DRAFTS", "-aec", "DENTINEL", "-aem", "ORTHANC",
		"-k", "QueryRetrieveLevel=STUDY", "-k", "StudyInstanceUID="+machine.StudyUID, "127.0.0.1", peertest.Port(s.Address))
	if s.finds("ORTHANC") || s.retrieve("ORTHANC", machine.StudyUID) != nil || len(orthanc.Instances(t)) > 0 ||
		!s.finds("DRAFTS") {
		t.Fatal("a draft reached the destination that waits for review, or not the one that does not")
	}
	s.wantError(s.api.Scans.Resend(ctx, alice, id, "orthanc"), admin.ErrConflict, "once they are signed")
	_, err := s.sign(refused)
	s.wantError(err, admin.ErrConflict, "no report")

	signed := must.Get(s.sign(machine.ID))
	if r := requestOf(drafts.await(t, 1, "signed")); r.Revision != 2 || !follows(r, draft) ||
		signed.SignedBy != "alice" || signed.Original != machine.ID {
		t.Errorf("%+v from %+v", signed, r)
	}
	awaitInstances(t, orthanc, 21)
	s.wantTimeline(s.reach(id, admin.Delivered, 2), "Analysed", "Signed by alice", "Delivered the results")
	if got := s.retrieve("ORTHANC", machine.StudyUID); !slices.Equal(got, []string{"signed"}) ||
		len(must.Get(s.api.Scans.Get(ctx, machine.ID)).Files) != len(machine.Files) {
		t.Errorf("it can retrieve %q, or the machine's results have changed", got)
	}
	_, err = s.sign(machine.ID)
	s.wantError(err, admin.ErrConflict, "has replaced")

	// Late slices and a better reconstruction make drafts that stay on the node.
	s.wantError(s.api.Scans.Reanalyze(ctx, alice, id), admin.ErrConflict, "signed")
	s.send("CBCT", images[20:])
	s.reach(id, admin.Review, 3)
	finer := s.send("CBCT", scan("a", "finer", 30))
	s.reach(finer, admin.Review, 4)
	s.reach(signed.ID, admin.Delivered, 2)
	if listed := must.Get(s.api.Scans.List(ctx, admin.Filter{Signed: true})).Items; len(listed) != 1 ||
		listed[0].ID != signed.ID {
		t.Errorf("the signed reports: %+v", listed)
	}
	if got := s.retrieve("DRAFTS", machine.StudyUID); len(got) != 6 || len(drafts.held("sr")) != 1 {
		t.Errorf("a later draft has left the node: %q", got)
	}
	must.Get(s.sign(finer))
	if r := requestOf(drafts.await(t, 2, "signed")); r.Revision != 5 || !follows(r, drafts.held("signed")[0]) {
		t.Errorf("the second signature: %+v", r)
	}
	s.reach(signed.ID, admin.Replaced, 2)
	if held := awaitInstances(t, orthanc, 24+30+2); len(held) != 24+30+2 {
		t.Errorf("Orthanc has %d objects, want two scans and two signed reports", len(held))
	}
}

func TestADraftThatIsOwedWaitsOnceItsDestinationAsksForReview(t *testing.T) {
	s, p := newSite(t), newPACS(t)
	s.run(oneScanner+"destinations: [%s]", p.entry("pacs", ""))
	id := s.send("CBCT", scan("a", "jaws", 16))
	s.reach(id, admin.Delivering, 1)
	d := s.api.Peers.Destinations()[0].Destination
	d.Release = conf.AfterReview
	must.Do(s.api.Peers.SaveDestination(t.Context(), alice, d))
	p.start(t)
	s.reach(id, admin.Review, 1)
	must.Get(s.sign(id))
	if s.reach(id, admin.Delivered, 2); len(p.held("")) != 1 {
		t.Errorf("%d objects, want the signed one", len(p.held("")))
	}
}

func TestShadowModeDeliversNothing(t *testing.T) {
	s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
	s.run("dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT, shadow: true}]\ndestinations: [%s]",
		p.entry("pacs", "send: [sr, source]"))
	signed, draft := s.send("CBCT", scan("a", "jaws", 16)), s.send("CBCT", scan("b", "jaws", 16))
	s.reach(signed, admin.Analysed, 1)
	s.reach(draft, admin.Analysed, 1)
	must.Get(s.sign(signed))
	must.Do(s.api.Peers.SaveModality(ctx, alice, conf.Modality{AETitle: "CBCT"}))
	s.wantError(s.api.Scans.Resend(ctx, alice, draft, ""), admin.ErrConflict, "shadow")
	if d := s.reach(signed, admin.Analysed, 2); !d.Shadow || len(d.Deliveries) > 0 || s.finds("PACS") {
		t.Errorf("it left the shadow: %+v", d)
	}
	must.Do(s.api.Scans.Reanalyze(ctx, alice, draft))
	if s.reach(draft, admin.Delivered, 2); len(p.held("")) != 1 || !s.finds("PACS") {
		t.Errorf("%d objects, want the one report that was made afterwards", len(p.held("")))
	}
}

func TestOneSwitchPausesAllDeliveryAcrossARestart(t *testing.T) {
	s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
	settings := oneScanner + "destinations: [" + p.entry("pacs", "send: [sr, source]") + "]"
	must.Do(s.run("%s", settings).api.Node.Pause(ctx, alice, true))
	s.run("%s", settings).Await(1, "all delivery is paused")
	images := scan("a", "jaws", 16)
	id := s.send("CBCT", images)
	s.reach(id, admin.Delivering, 1)
	if s.finds("PACS") || s.retrieve("PACS", images[0].String(dicom.StudyInstanceUID)) != nil || len(p.held("")) > 0 ||
		!must.Get(s.api.Node.Status(ctx)).Paused {
		t.Error("something left during the pause")
	}
	must.Do(s.api.Node.Pause(ctx, alice, false))
	if p.await(t, 17, ""); !s.finds("PACS") {
		t.Error("queries stay paused")
	}
}
