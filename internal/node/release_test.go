package node

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/sr"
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
	must.Do(s.api.Peers.SaveDestination(t.Context(), alice, d, ""))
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
	must.Do(s.api.Peers.SaveModality(ctx, alice, conf.Modality{AETitle: "CBCT"}, ""))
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

// edit changes the first destination as its form would.
func (s *site) edit(change func(*conf.Destination)) {
	d := s.api.Peers.Destinations()[0]
	change(&d.Destination)
	must.Do(s.api.Peers.SaveDestination(s.t.Context(), alice, d.Destination, d.Version))
}

func (s *site) debts() []admin.Debt { return must.Get(s.api.Node.Status(s.t.Context())).Debts }

func TestADestinationThatWasAwayGetsWhatWasSignedMeanwhile(t *testing.T) {
	t.Parallel()
	for release, before := range map[string]admin.State{"after_review": admin.Review, "auto": admin.Delivered} {
		t.Run(release, func(t *testing.T) {
			s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
			settings := oneScanner + "destinations: [" + p.entry("pacs", "send: [sr], release: "+release) + "]"
			id := s.run("%s", settings).send("CBCT", scan("a", "jaws", 16))
			s.reach(id, before, 1)
			d := s.api.Peers.Destinations()[0].Destination
			must.Do(s.api.Peers.RemoveDestination(ctx, alice, "pacs"))
			must.Get(s.run("%s", settings).sign(id))
			s.reach(s.send("CBCT", scan("unknown to it", "jaws", 16)), admin.Analysed, 1)
			if debts := s.debts(); len(debts) != 1 || debts[0].Objects != 1 || !debts[0].Removed {
				t.Errorf("while it is away: %+v", debts)
			}
			s.wantProblems(id, lifecycle.Stuck)
			must.Do(s.api.Peers.SaveDestination(ctx, alice, d, ""))
			p.await(t, 1, "signed")

			// Once it is given up, it stays so.
			s.reach(id, admin.Delivered, 2)
			must.Do(s.api.Peers.RemoveDestination(ctx, alice, "pacs"))
			must.Get(s.sign(id))
			must.Do(s.api.Peers.Abandon(ctx, alice, "pacs"))
			s.wantProblems(id, lifecycle.GivenUp)
			if must.Get(s.sign(id)); len(s.debts()) > 0 {
				t.Errorf("after it was given up: %+v", s.debts())
			}
		})
	}
}

func TestTheShadowMarkIsFixedAtReceipt(t *testing.T) {
	s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
	settings := "dicom: {quiet: %s}\nmodalities: [{ae_title: CBCT, shadow: true}]\ndestinations: [" +
		p.entry("pacs", "send: [sr, source]") + "]"
	images := scan("a", "jaws", 16)
	open := must.Get(offer(ctx, s.run(settings, "1h").Node, "CBCT", images))
	must.Do(errors.Join(s.api.Peers.RemoveModality(ctx, alice, "CBCT"), open.Close()))
	id := scanID(images[0])
	s.run(settings, "100ms").reach(id, admin.Analysed, 1)
	must.Do(s.api.Scans.Reanalyze(ctx, alice, id))
	if d := s.reach(id, admin.Analysed, 2); !d.Shadow || len(d.Deliveries) > 0 || s.finds("PACS") {
		t.Errorf("it left the shadow: %+v", d)
	}
}

func TestWhatIsOwedFollowsADestinationsSettings(t *testing.T) {
	s, p := newSite(t), newPACS(t)
	id := s.run(oneScanner+"destinations: [%s]", p.entry("pacs", "release: after_review")).send("CBCT", ofA())
	s.reach(id, admin.Review, 1)
	s.edit(func(d *conf.Destination) { d.Release = "auto" })
	s.reach(id, admin.Delivering, 1)
	s.edit(func(d *conf.Destination) { d.Send = []string{"sr"} })
	p.start(t)
	if s.reach(id, admin.Delivered, 1); len(p.held("")) != 1 || len(s.debts()) > 0 {
		t.Errorf("%d objects arrived, and %+v is owed", len(p.held("")), s.debts())
	}
	s.edit(func(d *conf.Destination) { d.Send = []string{"sr", "pdf"} })
	p.await(t, 1, "pdf")

	stale := s.api.Peers.Destinations()[0]
	s.edit(func(d *conf.Destination) { d.Release = conf.AfterReview })
	s.wantError(s.api.Peers.SaveDestination(t.Context(), alice, stale.Destination, stale.Version), admin.ErrConflict,
		"open it again")
}

func TestReplacedRevisionsAreRejectedWhereADestinationAsks(t *testing.T) {
	s, tidy, plain := newSite(t), newPACS(t).start(t), newPACS(t).start(t)
	s.run(oneScanner+"destinations: [%s, %s]", plain.entry("plain", ""), tidy.entry("tidy", "reject_replaced: true"))
	id := s.send("CBCT", ofA())
	study := s.reach(id, admin.Delivered, 1).StudyUID
	draft := uidsOf(tidy.held("")...)
	must.Get(s.sign(id))
	if named := rejectedBy(t, noteIn(t, tidy), sr.RejectedForQuality); !slices.Equal(named, draft) ||
		len(tidy.held("signed")) != 1 {
		t.Errorf("the note names %q, or came before the signed report", named)
	}
	s.reach(id, admin.Delivered, 2)
	if got := s.retrieve("TIDY", study); !slices.Equal(got, []string{"signed"}) || len(s.retrieve("PLAIN", study)) != 6 ||
		len(plain.held("")) != 6 {
		t.Errorf("it retrieves %q, or the other destination was affected", got)
	}
	s.edit(func(d *conf.Destination) { d.RejectReplaced = true })
	if named := rejectedBy(t, noteIn(t, plain), sr.RejectedForQuality); !slices.Equal(named, draft) {
		t.Errorf("once it asks too, its note names %q", named)
	}
}

func TestDeliveryListsEveryScanThatIsOwedAnything(t *testing.T) {
	s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
	retracted := s.run(oneScanner+"destinations: [%s]", p.entry("pacs", "")).send("CBCT", ofA())
	s.reach(retracted, admin.Delivered, 1)
	must.Do(s.api.Scans.Resend(ctx, alice, retracted, ""))
	p.await(t, 10, "")
	s.wantTimeline(s.reach(retracted, admin.Delivered, 1), "Delivered the results", "Resend", "Delivered the results")

	p.setRefusal(func(string) error { return &dimse.StatusError{Status: dimse.StatusOutOfResources} })
	must.Get(s.api.Scans.Retract(ctx, alice, retracted, "", false))
	refused := s.send("CBCT", slices.Delete(scan("b", "jaws", 40), 15, 25))
	s.reach(refused, admin.Refused, 1)
	if got := s.list(admin.Filter{Owed: true}); !slices.Equal(got, []string{refused, retracted}) {
		t.Errorf("owed: %q", got)
	}
}

func TestDrawingASignedReportHoldsNoLock(t *testing.T) {
	s, ctx := newSite(t).run(oneScanner), t.Context()
	id := s.send("CBCT", ofA())
	s.reach(id, admin.Analysed, 1)
	_, err := s.api.Scans.Sign(ctx, alice, id, func(from, dir string, r analyze.Request) (analyze.Outcome, error) {
		s.reach(s.send("CBCT", scan("b", "jaws", 16)), admin.Analysed, 1)
		must.Get(s.api.Scans.Retract(ctx, alice, id, "", false))
		return drawTiny(ctx, s.api, true)(from, dir, r)
	})
	s.wantError(err, admin.ErrConflict, "no report")
	if len(entries(s.Node, datadir.Results)) != 2 || entries(s.Node, "work/revision-*") != nil {
		t.Error("the signature that came too late left a folder")
	}
}
