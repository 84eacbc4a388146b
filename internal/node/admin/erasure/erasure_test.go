package erasure_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"dentinel/internal/bank"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/erasure"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/testkit/reviewtest"
)

const name, id = "Quillfeather^Odalys", "MRN77441"

var (
	odalys = erasure.Who{PatientID: id}
	by     = reviewtest.Admin
)

// killer ends the process as kill -9 does, at a line of the log.
type killer struct {
	slog.Handler
	lines *int
}

func (k killer) Enabled(context.Context, slog.Level) bool { return true }

func (k killer) Handle(_ context.Context, record slog.Record) error {
	if record.Message == "changed by a user" {
		if *k.lines--; *k.lines == 0 {
			must.Do(syscall.Kill(os.Getpid(), syscall.SIGKILL))
			select {}
		}
	}
	return nil
}

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "die-while-erasing" {
		deleted := must.Get(strconv.Atoi(os.Args[3]))
		n := reviewtest.Open(context.Background(), os.Args[2], "", killer{slog.DiscardHandler, &deleted})
		must.Get(n.Patients().Erase(context.Background(), by, odalys, false))
		return
	}
	reviewtest.Main(m)
}

// holding lists the files of a folder in whose bytes one of some words stands, in any case.
func holding(root fs.FS, words ...string) (paths []string) {
	must.Do(fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = fs.ReadFile(root, path)
			data = bytes.ToLower(append(data, path...))
			if slices.ContainsFunc(words, func(word string) bool {
				return bytes.Contains(data, []byte(strings.ToLower(word)))
			}) {
				paths = append(paths, path)
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // The node is running.
			return nil
		}
		return err
	}))
	return paths
}

func traces(dir string) []string { return holding(os.DirFS(dir), "Quillfeather", "Odalys", id) }

func writeBank(t *testing.T, dir string) string {
	t.Helper()
	must.Do(os.Mkdir(filepath.Join(dir, "bank"), 0o700))
	must.Do(os.WriteFile(filepath.Join(dir, "bank", "bank.json"), must.Get(json.Marshal(bank.Bank{Format: 1,
		Cases: []bank.Case{
			{ID: "1", Patient: bank.Patient{ID: id, Name: name}, Embedding: []float32{1}},
			{ID: "2", Patient: bank.Patient{ID: "OTHER1", Name: "Bystander^Bo"}, Embedding: []float32{1}},
		}})), 0o600))
	return fmt.Sprintf("bank: {dir: %q}\n", filepath.Join(dir, "bank"))
}

func withGap(images []*dicom.Dataset) []*dicom.Dataset { return slices.Delete(images, 9, 11) }

func TestAfterAnErasureNoByteNamesThePatient(t *testing.T) {
	t.Parallel()
	dir, pacs := t.TempDir(), peertest.StartStoreSCP(t, "")
	n := reviewtest.Start(t, dir,
		writeBank(t, dir)+fmt.Sprintf("destinations: [{name: pacs, ae_title: PACS, address: %q}]", pacs.Address))
	patients, reviews, ctx := n.Patients(), n.Reviews(), t.Context()

	// The patient is in a signed report, an unsigned amendment, a retraction's reason, a series that waits for
	// its rest, and one that was sent again under another identity before it had a job.
	signed := n.Push(reviewtest.Scan("signed", name, id), admin.Delivered)
	for _, text := range []string{"Odalys is well.", "Odalys Quillfeather is better."} {
		draft := must.Get(reviews.Correct(ctx, signed.Scan, must.Get(reviews.Open(ctx, signed.Scan)).Version,
			review.Person{Account: "ann"}, review.Edit{Op: review.Impression, Text: text}))
		if draft.Amends == nil {
			must.Get(reviews.Sign(ctx, signed.Scan, draft.Version, review.Person{Account: "ann"}))
		}
	}
	n.Await(signed.StudyUID, admin.Delivered)
	retracted := n.Push(reviewtest.Scan("retracted", name, id), admin.Delivered)
	must.Get(n.Admin().Scans.Retract(ctx, by, retracted.Scan, "not Quillfeather's jaw", true))
	n.Push(withGap(reviewtest.Scan("waiting", name, id)), admin.Receiving)
	n.Push(withGap(reviewtest.Scan("resent", name, id)), admin.Receiving)
	twin := n.Push(reviewtest.Scan("resent", "Mistaken^Mo", "OTHER2"), admin.Delivered)
	bystander := n.Push(reviewtest.Scan("bystander", "Bystander^Bo", "OTHER1"), admin.Delivered)
	must.Do(n.Backup(ctx, by, new(bytes.Buffer), false))

	var export bytes.Buffer
	must.Do(patients.Export(ctx, by, erasure.Who{Name: "odalys QUILLFEATHER"}, &export))
	archive := must.Get(zip.NewReader(bytes.NewReader(export.Bytes()), int64(export.Len())))
	for pattern, want := range map[string]int{
		"*/dicom/*": 20 + 20 + 18 + 18, "*/results/*/report.txt": 3, "*/results/*/unsigned-review.json": 1, "bank.json": 1,
	} {
		if got := len(must.Get(fs.Glob(archive, pattern))); got != want {
			t.Errorf("the export has %d of %s, want %d", got, pattern, want)
		}
	}
	if others := holding(archive, "Mistaken", "Bystander"); others != nil {
		t.Errorf("the export names other patients in %v", others)
	}

	before := traces(dir)
	if dry := must.Get(patients.Erase(ctx, by, odalys, true)); dry.Erased || len(dry.Scans) != 4 || len(before) < 10 ||
		len(traces(dir)) < len(before)-1 {
		t.Fatalf("a dry run gives %+v, and leaves %v of %v", dry, traces(dir), before)
	}
	receipt := must.Get(patients.Erase(ctx, by, odalys, false))
	if left := traces(dir); left != nil {
		t.Errorf("the patient is still in %v", left)
	}
	first := receipt.Scans[0]
	if !receipt.Erased || receipt.BankCases != 1 || receipt.Backups != 1 || first.ID != signed.Scan ||
		len(first.Copies) != 10 || first.Copies[0].Destination != "pacs" ||
		len(first.Exports) != 1 || !strings.Contains(strings.Join(receipt.Notes, " "), "another identity") {
		t.Errorf("the receipt is %+v", receipt)
	}
	if kept := holding(os.DirFS(filepath.Join(dir, "data", erasure.Folder)),
		first.Copies[0].SeriesUID); !slices.Equal(kept, []string{receipt.ID + ".json"}) {
		t.Errorf("the stored receipts are %v", kept)
	}
	if other := must.Get(patients.Find(ctx, by, erasure.Who{PatientID: "OTHER1"})); len(other.Scans) != 1 ||
		other.BankCases != 1 || must.Get(reviews.Open(ctx, bystander.Scan)).Job == "" {
		t.Errorf("of another patient the node now holds %+v", other)
	}

	if _, err := reviews.Open(ctx, twin.Scan); err != nil {
		t.Errorf("the erasure took the other patient's scan with the same UIDs: %v", err)
	}

	// The same scan may come again, and its results must not reuse a UID.
	n.Push(reviewtest.Scan("signed", name, id), admin.Delivered)
	for _, c := range must.Get(patients.Find(ctx, by, odalys)).Scans[0].Copies {
		if slices.Contains(first.Copies, c) {
			t.Errorf("a new result repeats the series %s", c.SeriesUID)
		}
	}
}

func TestAnErasureSurvivesACrashHalfWay(t *testing.T) {
	t.Parallel()
	n := reviewtest.Start(t, t.TempDir(), "")
	n.Push(reviewtest.Scan("one", name, id), admin.Analysed)
	n.Push(reviewtest.Scan("two", name, id), admin.Analysed)
	n.Stop()
	for _, deleted := range []string{"1", "2"} {
		dir := t.TempDir()
		must.Do(os.CopyFS(dir, os.DirFS(n.Dir)))
		output, err := exec.CommandContext(t.Context(), must.Get(os.Executable()), "die-while-erasing", dir, deleted).
			CombinedOutput()
		receipts := filepath.Join(dir, "data", erasure.Folder)
		if err == nil || !strings.Contains(err.Error(), "killed") ||
			len(must.Get(filepath.Glob(receipts+"/*.pending"))) != 1 || deleted == "1" && traces(dir) == nil {
			t.Fatalf("the erasure was not cut short: %v\n%s", err, output)
		}
		restarted := reviewtest.Start(t, dir, "")
		peertest.Eventually(t, "the end of the erasure", func() bool {
			return must.Get(filepath.Glob(receipts+"/*.pending")) == nil
		})
		if left := traces(dir); left != nil || len(holding(os.DirFS(receipts), `"erased": true`)) != 1 {
			t.Errorf("after a crash at scan %s the patient is still in %v", deleted, left)
		}
		restarted.Stop()
	}
}

func TestAnErasureNeverGuessesWhoIsMeant(t *testing.T) {
	t.Parallel()
	n := reviewtest.Start(t, t.TempDir(), "")
	patients := n.Patients()
	n.Push(withGap(reviewtest.Scan("one", "Müller^Anna", "0")), admin.Receiving)
	n.Push(withGap(reviewtest.Scan("two", "Smith^Sam", "0")), admin.Receiving)
	n.Push(withGap(reviewtest.Scan("three", "Smith^Sam", "00")), admin.Receiving)
	open := n.Offer(reviewtest.Scan("four", "Busy^Bea", "B1")[:3])
	for who, want := range map[erasure.Who]error{
		{}:                                admin.ErrInvalid,
		{Name: " ^* "}:                    admin.ErrInvalid,
		{PatientID: "0", BirthDate: "80"}: admin.ErrInvalid,
		{PatientID: "%"}:                  admin.ErrNotFound,
		{Name: "Smith"}:                   admin.ErrNotFound,
		{PatientID: "0"}:                  admin.ErrConflict,
		{Name: "Sam Smith"}:               admin.ErrConflict,
		{PatientID: "B1"}:                 admin.ErrConflict,
	} {
		if _, err := patients.Erase(t.Context(), by, who, false); !errors.Is(err, want) {
			t.Errorf("erasing %+v gives %v", who, err)
		}
	}
	must.Do(open.Close())
	receipt := must.Get(patients.Erase(t.Context(), by, erasure.Who{PatientID: " 0 ", Name: "anna muller"}, false))
	if left := must.Get(n.Admin().Scans.List(t.Context(), admin.Filter{})); len(receipt.Scans) != 1 || left.Total != 3 {
		t.Errorf("%d scans are erased, and %d are left", len(receipt.Scans), left.Total)
	}
}
