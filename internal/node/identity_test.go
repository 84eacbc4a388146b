package node

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/sr"
)

const withRouter = "dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT}, {ae_title: ROUTER}]\ndestinations: [%s]"

// ofA and ofB are the same images with the same UIDs, under two patients.
func ofA() []*dicom.Dataset { return exposed(scan("a", "jaws", 16), 1) }
func ofB() []*dicom.Dataset { return of("Other^One", "OTHER2", ofA()) }

func (s *site) list(f admin.Filter) (scans []string) {
	for _, job := range must.Get(s.api.Scans.List(s.t.Context(), f)).Items {
		scans = append(scans, job.Scan)
	}
	return scans
}

func (s *site) wantProblems(id string, want ...lifecycle.Problem) admin.Detail {
	s.t.Helper()
	d := must.Get(s.api.Scans.Get(s.t.Context(), id))
	if listed := slices.Contains(s.list(admin.Filter{Problems: true}), d.Scan); !slices.Equal(d.Problems, want) ||
		listed != (want != nil) || listed && d.Next == "" {
		s.t.Errorf("got the problems %q (listed: %v) and the advice %q, want %q", d.Problems, listed, d.Next, want)
	}
	return d
}

func (p *pacs) under(id string) []*dicom.Dataset {
	return slices.DeleteFunc(p.held(""), func(o *dicom.Dataset) bool { return o.String(dicom.PatientID) != id })
}

func uidsOf(objects ...*dicom.Dataset) (uids []string) {
	for _, o := range objects {
		uids = append(uids, o.String(dicom.SOPInstanceUID))
	}
	return slices.Sorted(slices.Values(uids))
}

func TestAScanUnderAnotherIdentityIsHeld(t *testing.T) {
	t.Parallel()
	moved := exposed(scan("a", "jaws", 16), 2)
	for _, image := range moved {
		image.Set(dicom.StudyInstanceUID, "1.2.3")
	}
	for name, c := range map[string]struct {
		sender, same string
		images       []*dicom.Dataset
	}{
		"corrected on the scanner": {"CBCT", "instances", ofA()},
		"corrected in a PACS":      {"ROUTER", "instances", ofA()},
		"moved to another study":   {"CBCT", "instances", moved},
		"given new UIDs":           {"CBCT", "pixels", exposed(scan("b", "jaws", 16), 1)},
	} {
		t.Run(name, func(t *testing.T) {
			s, p := newSite(t), newPACS(t).start(t)
			s.run(withRouter, p.entry("pacs", "send: [sr, source]"))
			earlier := s.reach(s.send("CBCT", ofA()), admin.Delivered, 1)
			p.await(t, 17, "")
			id := s.send(c.sender, of("Other^One", "2", c.images))
			held := s.reach(id, admin.Held, 0)
			other := must.Get(s.api.Scans.Get(t.Context(), earlier.ID)).Conflict
			if !strings.Contains(held.Reason, "same "+c.same) || held.Patient.ID != "2" || held.Conflict.ID != earlier.ID ||
				held.Conflict.Patient.ID != patientID || other.ID != held.ID {
				t.Errorf("%+v and %+v", held, other)
			}
			s.wantError(s.api.Scans.Reanalyze(t.Context(), alice, id), admin.ErrConflict, "held")
			s.reach(s.send("CBCT", exposed(scan("c", "jaws", 16), 3)), admin.Delivered, 1)
			if p.await(t, 34, ""); len(p.under("2")) > 0 {
				t.Fatal("something of the held scan was delivered")
			}

			must.Do(s.api.Scans.Release(t.Context(), alice, id))
			if report := p.await(t, 3, "sr"); report.String(dicom.PatientID) != "2" || requestOf(report).Predecessors != nil {
				t.Errorf("after the release: %+v", requestOf(report))
			}
			p.await(t, 51, "")
			s.reach(earlier.ID, admin.Delivered, 1)

			// Both reports stand in the PACS now.
			s.wantProblems(id, lifecycle.InConflict)
			s.wantProblems(earlier.Scan, lifecycle.InConflict)
			s.wantError(s.api.Scans.ConfirmIdentity(t.Context(), alice, id), admin.ErrConflict, "already")
			if c.same == "pixels" {
				must.Do(s.api.Scans.ConfirmIdentity(t.Context(), alice, earlier.Scan))
			} else {
				must.Get(s.api.Scans.Retract(t.Context(), alice, earlier.Scan, "", true))
			}
			if d := s.wantProblems(id); d.Conflict != nil || must.Get(s.api.Node.Status(t.Context())).Doubted != 0 {
				t.Errorf("the conflict is still open: %+v", d)
			}
		})
	}
}

func TestTwoPatientsUnderTheSameUIDsAreTwoScans(t *testing.T) {
	s, ctx := newSite(t).run(oneScanner), t.Context()
	a := s.send("CBCT", ofA())
	signed := must.Get(s.sign(s.reach(a, admin.Analysed, 1).ID))
	b := s.send("CBCT", ofB()[9:10]) // One slice is enough.
	s.reach(b, admin.Held, 0)
	s.reach(s.send("CBCT", ofB()), admin.Held, 0)
	must.Do(s.api.Scans.Release(ctx, alice, b))
	s.reach(b, admin.Analysed, 1)

	if got := slices.Concat(s.list(admin.Filter{}), s.list(admin.Filter{Text: patientID})); !slices.Equal(got,
		[]string{b, a, a}) {
		t.Errorf("the list and the search give %q", got)
	}
	for _, e := range must.Get(s.api.Audit.List(ctx, admin.AuditFilter{Scan: a})).Items {
		if e.Action == string(admin.Release) {
			t.Errorf("the first patient's audit trail has %+v", e)
		}
	}
	must.Do(s.api.Scans.Delete(ctx, alice, b, false))
	d := s.reach(a, admin.Analysed, 2)
	if d.ID != signed.ID || len(d.Jobs) != 2 || d.Conflict != nil ||
		slices.ContainsFunc(d.Timeline, func(e admin.Event) bool { return strings.HasPrefix(e.Text, "Held") }) {
		t.Errorf("after the other patient's deletion: %+v", d)
	}
	must.Get(s.api.Scans.Folder(ctx, a))
	must.Get(s.api.Scans.Retract(ctx, alice, a, "", false))
	must.Do(s.api.Scans.Reanalyze(ctx, alice, a))
	s.reach(a, admin.Analysed, 3)
	if s.Secrets = []string{"OTHER2"}; s.traces() != nil {
		t.Errorf("the deleted patient is still in %s", s.traces())
	}
}

func TestASecondPatientWithinTheQuietTimeOverwritesNothing(t *testing.T) {
	s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
	scanner := peertest.StartOrthanc(t, peertest.OrthancOptions{
		AETitle: "CBCT", Modalities: map[string]string{"DENTINEL": s.Address},
	})
	s.run("dicom: {quiet: 1h, storage_commitment: {enabled: true}}\nmodalities: [{ae_title: CBCT, address: %q}]\n"+
		"destinations: [%s]", scanner.Address, p.entry("pacs", "send: [source]"))
	askCommitment := func() (status func() string) {
		var instances [][]string
		for _, uid := range uidsOf(ofA()...) {
			instances = append(instances, []string{dicom.CTImageStorage, uid})
		}
		var request struct{ Path, Status string }
		scanner.JSON(t, "/modalities/DENTINEL/storage-commitment", map[string]any{"DicomInstances": instances}, &request)
		return func() string {
			scanner.JSON(t, request.Path, nil, &request)
			return request.Status
		}
	}
	a, first := s.send("CBCT", ofA()), askCommitment()
	b, second := s.send("CBCT", ofB()), askCommitment()
	complete := func(id string) {
		peertest.Eventually(t, "the association's end", func() bool { return s.api.Scans.Complete(ctx, alice, id) == nil })
	}

	complete(b)
	p.await(t, 16, "")
	complete(a)
	s.reach(a, admin.Held, 0)
	s.reach(b, admin.Analysed, 1)
	time.Sleep(300 * time.Millisecond) // The requests are looked at every 100 ms.
	if first() != "Pending" || second() != "Pending" || len(p.under(patientID)) > 0 {
		t.Fatalf("with the first patient's images on the node alone, the requests are %s and %s", first(), second())
	}
	must.Do(s.api.Scans.Release(ctx, alice, a))
	peertest.Eventually(t, "the commitments", func() bool { return first() == "Success" && second() == "Success" })
	if len(p.under(patientID)) != 16 || len(p.under("OTHER2")) != 16 {
		t.Errorf("committed with %d objects in the PACS", len(p.held("")))
	}
}

func TestTwoPatientsInOneWatchedFolderAreBothKept(t *testing.T) {
	s, folder := newSite(t), t.TempDir()
	for i, image := range slices.Concat(ofA(), ofB()) {
		must.Do(os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d.dcm", i)), encode(image), 0o600))
	}
	s.run("dicom: {quiet: 100ms}\nfolders: [{name: export, path: %q, quiet: 100ms, delete_imported: true}]", folder)
	s.Await(1, "job held")
	s.Await(1, "job finished")
	for _, images := range [][]*dicom.Dataset{ofA(), ofB()} {
		if d := must.Get(s.api.Scans.Get(t.Context(), scanID(images[0]))); d.Instances != 16 || d.Incomplete ||
			d.Conflict == nil || len(must.Get(os.ReadDir(folder))) > 0 {
			t.Errorf("%+v", d)
		}
	}
}

func TestASeriesWithAnotherPatientInEachSliceIsRefused(t *testing.T) {
	s, images := newSite(t).run(oneScanner), ofA()
	for i, image := range images {
		image.Set(dicom.PatientID, fmt.Sprint(i))
	}
	if _, err := offer(t.Context(), s.Node, "CBCT", images); err == nil || !strings.Contains(err.Error(), "A900") ||
		len(s.list(admin.Filter{})) != 8 {
		t.Errorf("got the error %v, and %d scans", err, len(s.list(admin.Filter{})))
	}
	s.send("CBCT", images[:1])
}

func TestAScanThatIsNotThisPatientsNeverGoesOutAgainByItself(t *testing.T) {
	s, ctx := newSite(t).run(oneScanner), t.Context()
	images := exposed(scan("a", "jaws", 20), 1)
	id := s.send("CBCT", images[:18])
	s.reach(id, admin.Analysed, 1)
	must.Get(s.api.Scans.Retract(ctx, alice, id, "", true))
	s.wantError(s.api.Scans.Reanalyze(ctx, alice, id), admin.ErrConflict, "not this patient's")
	if d := s.reach(id, admin.Retracted, 1); slices.Contains(d.Actions, admin.Reanalyze) {
		t.Errorf("actions: %q", d.Actions)
	}
	s.reach(s.send("CBCT", images), admin.Held, 0)
	s.reach(s.send("CBCT", exposed(scan("a", "finer", 24), 2)), admin.Held, 0)
}

func TestTheScannersCorrectedNameIsNoOtherPatient(t *testing.T) {
	s := newSite(t).run(oneScanner)
	id := s.send("CBCT", ofA())
	s.reach(id, admin.Analysed, 1)
	s.send("CBCT", of("Quillfeather^Odalis", patientID, ofA()))
	s.reach(id, admin.Analysed, 2)
	s.wantProblems(id)

	must.Get(s.sign(id)) // No analysis replaces this one, so a person must correct it.
	s.send("CBCT", of("Quillfeather^Odalice", patientID, ofA()))
	s.reach(id, admin.Review, 4)
	must.Get(s.correct(id, *s.wantProblems(id, lifecycle.OtherDetails).Offered))
	s.reach(id, admin.Review, 6)
	if signed := must.Get(s.api.Scans.List(t.Context(), admin.Filter{Signed: true})).Items; len(signed) != 1 ||
		signed[0].Patient.Name != "Quillfeather^Odalice" {
		t.Errorf("the signed reports: %+v", signed)
	}
}

func TestDetailsThatAPACSHasCorrectedAreOffered(t *testing.T) {
	s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
	s.run(withRouter, p.entry("pacs", "send: [sr]"))
	sendBack := func(count int, name, accession string) {
		images := of(name, patientID, ofA())
		for _, image := range images {
			image.Set(dicom.AccessionNumber, accession)
		}
		s.send("ROUTER", images)
		s.Await(count, "came again with other patient details")
	}
	id := s.send("CBCT", ofA())
	s.reach(id, admin.Delivered, 1)
	sendBack(1, "Mistaken^Mo", "")
	_, err := s.sign(id)
	s.wantError(err, admin.ErrConflict, "correct or confirm")
	must.Do(s.api.Scans.ConfirmIdentity(ctx, alice, id))
	s.wantProblems(id)

	sendBack(2, "Quillfeather^Odalis", "A7")
	offered := s.wantProblems(id, lifecycle.OtherDetails).Offered
	if job := must.Get(s.correct(id, *offered)); job.Scan != id || job.Accession != "A7" {
		t.Errorf("the correction gave %+v", job)
	}
	s.wantTimeline(s.reach(id, admin.Delivered, 2),
		"Identity confirmed by alice", "Identity corrected by alice", "Retracted", "Reissued")
	s.wantProblems(id)
	if named := rejectedBy(t, noteIn(t, p), sr.RejectedForPatientSafety); !slices.Equal(named, uidsOf(p.held("sr")...)) {
		t.Errorf("the note names %q", named)
	}
	_, err = s.correct(id, *offered)
	s.wantError(err, admin.ErrConflict, "already")
	_, err = s.correct(id, identity.Identity{ID: patientID, BirthDate: "yesterday"})
	s.wantError(err, admin.ErrInvalid, "date of birth")

	// The instances still have the old name, and later revisions must not go back to it.
	must.Do(s.api.Scans.Reanalyze(ctx, alice, id))
	s.reach(id, admin.Delivered, 3)
	must.Get(s.sign(id))
	for _, report := range []*dicom.Dataset{
		p.await(t, 1, "reissued draft"), p.await(t, 2, "sr"), p.await(t, 1, "signed"),
	} {
		if name := report.String(dicom.PatientName); name != "Quillfeather^Odalis" {
			t.Errorf("revision %d is under %s", requestOf(report).Revision, name)
		}
	}
}

func TestASignedReportFollowsItsScanToAMergedID(t *testing.T) {
	t.Parallel()
	for name, copyComes := range map[string]bool{"offered by a copy": true, "typed": false} {
		t.Run(name, func(t *testing.T) {
			s, p, ctx := newSite(t), newPACS(t).start(t), t.Context()
			s.run(withRouter, p.entry("pacs", "send: [sr], release: after_review"))
			a, right := s.send("CBCT", ofA()), identity.Of(ofB()[0])
			must.Get(s.sign(s.reach(a, admin.Review, 1).ID))
			old := p.await(t, 1, "signed")
			if copyComes {
				s.reach(s.send("ROUTER", ofB()[:15]), admin.Held, 0)
				_, err := s.correct(a, right)
				s.wantError(err, admin.ErrConflict, "fewer images")
				s.send("ROUTER", ofB())
				s.Await(2, "job held")
				right = *s.reach(a, admin.Delivered, 2).Offered
			}
			job := must.Get(s.correct(a, right))
			if report := p.await(t, 2, "signed"); identity.Of(report) != right || requestOf(report).Predecessors != nil ||
				job.SignedBy != "alice" || job.Scan != scanID(ofB()[0]) {
				t.Errorf("%+v gave a report under %+v", job, identity.Of(report))
			}
			if named := rejectedBy(t, noteIn(t, p), sr.RejectedForPatientSafety); !slices.Equal(named, uidsOf(old)) {
				t.Errorf("the note names %q", named)
			}
			s.reach(a, admin.Retracted, 2)
			s.wantError(s.api.Scans.Reanalyze(ctx, alice, a), admin.ErrConflict, "not this patient's")
			must.Do(s.api.Scans.Delete(ctx, alice, a, true))
			s.reach(job.Scan, admin.Delivered, 1)
			s.wantProblems(job.Scan)
			must.Get(s.api.Scans.Folder(ctx, job.Scan))

			s.send("ROUTER", ofB())
			s.Await(1, map[bool]string{true: "came again unchanged", false: "signed report stands"}[copyComes])
			if s.reach(job.ID, admin.Delivered, 1); len(p.held("")) != 3 {
				t.Errorf("the PACS has %d objects, want two signed reports and a note", len(p.held("")))
			}
		})
	}
}
