package backup_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/node/store/backup"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/testkit/reviewtest"
)

func TestMain(m *testing.M) { reviewtest.Main(m) }

// slowDisk lets something happen once a backup has begun.
type slowDisk struct {
	bytes.Buffer
	meanwhile func()
}

func (d *slowDisk) Write(p []byte) (int, error) {
	d.meanwhile()
	return d.Buffer.Write(p)
}

func TestARestoreLosesNothingThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	ann, ctx, down := review.Person{Account: "ann"}, t.Context(), peertest.FreeAddress(t)
	settings := fmt.Sprintf("destinations: [{name: pacs, ae_title: PACS, address: %q}]", down)
	n := reviewtest.Start(t, t.TempDir(), settings)
	reviews := n.Reviews()

	// Acknowledged are: a signature, an unsigned edit, a scan with no job yet, and half a scan whose sender is still
	// connected.
	signed := n.Push(reviewtest.Scan("signed", "A^A", "1"), admin.Delivering)
	signature := must.Get(reviews.Sign(ctx, signed.Scan, must.Get(reviews.Open(ctx, signed.Scan)).Version, ann))
	edited := n.Push(reviewtest.Scan("edited", "B^B", "2"), admin.Delivering)
	edit := must.Get(reviews.Correct(ctx, edited.Scan, must.Get(reviews.Open(ctx, edited.Scan)).Version, ann,
		review.Edit{Op: review.Impression, Text: "Half done."}))
	whole, half := reviewtest.Scan("whole", "C^C", "3"), reviewtest.Scan("half", "D^D", "4")
	wholeSender, halfSender := n.Offer(whole), n.Offer(half[:12])

	disk := &slowDisk{meanwhile: sync.OnceFunc(func() {
		must.Do(wholeSender.Close())
		n.Await(whole[0].String(dicom.StudyInstanceUID), admin.Delivering)
		must.Get(reviews.Sign(ctx, edited.Scan, edit.Version, ann))
	})}
	must.Do(n.Backup(ctx, reviewtest.Admin, disk, false))
	must.Do(halfSender.Close())
	n.Stop()

	dir := t.TempDir()
	if summary := must.Get(backup.Restore(ctx, bytes.NewReader(disk.Bytes()),
		filepath.Join(dir, "data"))); summary.Scans != 4 {
		t.Errorf("the backup holds %+v", summary)
	}
	views := must.Get(filepath.Glob(filepath.Join(dir, "data", "results", "*", analyze.ViewFile)))
	if len(views) != 3 {
		t.Errorf("the backup has results that its index does not: %v", views)
	}
	pacs := peertest.StartStoreSCP(t, down)
	n = reviewtest.Start(t, dir, settings)
	if job := n.Await(signed.StudyUID, admin.Delivered); job.ID != signature.Job || job.SignedBy != "ann" {
		t.Errorf("the signed report is now %+v", job)
	}
	if draft := must.Get(n.Reviews().Open(ctx, edited.Scan)); draft.Impression.Text != "Half done." {
		t.Errorf("the edit is now %q", draft.Impression)
	}
	n.Await(edited.StudyUID, admin.Delivered)
	for _, job := range []admin.Job{
		n.Await(whole[0].String(dicom.StudyInstanceUID), admin.Delivered), n.Push(half[12:], admin.Delivered),
	} {
		if job.Instances != 20 {
			t.Errorf("%d instances of %s are left", job.Instances, job.Patient.Name)
		}
	}
	if got := len(pacs.Files()); got < 4*5 {
		t.Errorf("the PACS got %d objects", got)
	}
}

func TestARestoredNodeGivesOutNoUIDTwice(t *testing.T) {
	t.Parallel()
	var empty bytes.Buffer
	reportUID := func(n *reviewtest.Node) string {
		defer n.Stop()
		job := n.Push(reviewtest.Scan("later", "A^A", "1"), admin.Analysed)
		folder := must.Get(n.Admin().Scans.Folder(t.Context(), job.ID))
		return must.Get(analyze.ReadOutcome(folder)).Objects[0].SOPInstanceUID
	}
	first, dir := reviewtest.Start(t, t.TempDir(), ""), t.TempDir()
	must.Do(first.Backup(t.Context(), reviewtest.Admin, &empty, false))
	must.Get(backup.Restore(t.Context(), &empty, filepath.Join(dir, "data")))
	if uid := reportUID(first); uid == reportUID(reviewtest.Start(t, dir, "")) {
		t.Errorf("%s names two reports", uid)
	}
}

func TestADamagedBackupIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	n := reviewtest.Start(t, t.TempDir(), "")
	n.Push(slices.Delete(reviewtest.Scan("one", "Flipped^Bit", "1"), 9, 11), admin.Receiving)
	var good, escaping bytes.Buffer
	must.Do(n.Backup(t.Context(), reviewtest.Admin, &good, false))
	w := tar.NewWriter(&escaping)
	must.Do(errors.Join(w.WriteHeader(&tar.Header{Name: "index.db"}),
		w.WriteHeader(&tar.Header{Name: "../outside"}), w.Close()))

	for name, data := range map[string][]byte{
		"empty":              nil,
		"a letter":           []byte("Dear colleague"),
		"cut in a file":      good.Bytes()[:5000],
		"cut between files":  good.Bytes()[:bytes.LastIndex(good.Bytes(), []byte("backup.json"))],
		"one byte changed":   bytes.Replace(good.Bytes(), []byte("Flipped"), []byte("Flopped"), 1),
		"outside the folder": escaping.Bytes(),
	} {
		dir := t.TempDir()
		if _, err := backup.Restore(t.Context(), bytes.NewReader(data), dir); !errors.Is(err, backup.ErrDamaged) ||
			len(must.Get(os.ReadDir(dir))) > 0 {
			t.Errorf("%s: got %v, and %v", name, err, must.Get(os.ReadDir(dir)))
		}
	}
	if _, err := backup.Restore(t.Context(), &good, filepath.Join(n.Dir, "data")); !errors.Is(err, backup.ErrOccupied) {
		t.Errorf("a restore over a node gives %v", err)
	}
}
