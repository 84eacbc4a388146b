package node

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestAnIndexThatHasLostChangesKeepsTheNodeFromStarting(t *testing.T) {
	n, p := startPair(t, oneScanner, "")
	push(t, n, "CBCT", ofA())
	p.await(t, 5, "")
	n.Stop(syscall.SIGTERM)
	push(t, n.Start(), "CBCT", scan("b", "jaws", 16))
	p.await(t, 10, "")
	n.Stop(syscall.SIGKILL)

	index := filepath.Join(n.Dir, "data", datadir.Index)
	for i, path := range []string{index + "-wal", index} {
		whole, log := must.Get(os.ReadFile(path)), must.Get(os.ReadFile(index+"-wal"))
		must.Do(os.Truncate(path, 0))
		if n.Launch(); n.Wait() != 1 || n.Count("index.db", "dentinel restore") != i+1 {
			t.Fatalf("with nothing in %s the node did not say how to restore", filepath.Base(path))
		}
		must.Do(errors.Join(os.WriteFile(path, whole, 0o600), os.WriteFile(index+"-wal", log, 0o600)))
	}
	push(t, n.Start(), "CBCT", scan("b", "jaws", 16))
	n.Await(1, "came again unchanged")
}

func TestADamagedTableOfJobsEndsReadiness(t *testing.T) {
	n, p := startPair(t, oneScanner, "")
	push(t, n, "CBCT", ofA())
	p.await(t, 5, "")
	n.Stop(syscall.SIGTERM)
	path := filepath.Join(n.Dir, "data", datadir.Index)
	db, start := must.Get(sql.Open("sqlite", path)), int64(0)
	must.Do(errors.Join(db.QueryRow(`SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size
		WHERE name = 'jobs'`).Scan(&start), db.Close()))

	if status, _ := n.Start().Get("/readyz"); status != http.StatusOK {
		t.Fatalf("before the damage: %d", status)
	}
	file := must.Get(os.OpenFile(path, os.O_WRONLY, 0))
	must.Get(file.WriteAt(bytes.Repeat([]byte{0xFF}, 100), start))
	must.Do(file.Close())
	peertest.Eventually(t, "the end of readiness", func() bool {
		status, cause := n.Get("/readyz")
		return status == http.StatusServiceUnavailable && strings.Contains(cause, "damaged")
	})
	n.Stop(syscall.SIGTERM)
	if n.Launch(); n.Wait() != 1 || n.Count("index.db", "dentinel restore") != 1 {
		t.Error("the node started, or did not say how to restore")
	}
}

func TestAKillBetweenTheAssociationsOfAScanLeavesADoubtUntilItIsResent(t *testing.T) {
	n, p := startPair(t, strings.Replace(oneScanner, "100ms, incomplete_after: 400ms", "1h", 1), "send: [sr]")
	images := scan("a", "jaws", 30)[:18]
	oneByOne := func() {
		for _, image := range images {
			push(t, n, "CBCT", []*dicom.Dataset{image})
		}
	}
	complete := func(count int) *dicom.Dataset {
		peertest.Eventually(t, "the report", func() bool {
			n.Signal(completeSignal)
			return len(p.held("sr")) >= count
		})
		return p.await(t, count, "sr")
	}
	oneByOne()
	n.Stop(syscall.SIGKILL)
	n.Start()
	if !requestOf(complete(1)).PossiblyIncomplete {
		t.Error("the node's death left no doubt")
	}
	oneByOne()
	if r := requestOf(complete(2)); r.PossiblyIncomplete || r.Revision != 2 {
		t.Errorf("after a clean resend: %+v", r)
	}
}

func TestADamagedScanIsNeitherAnalysedNorForwardedUntilItIsResent(t *testing.T) {
	s, p := newSite(t), newPACS(t).start(t)
	id := s.run("dicom: {quiet: 1h}\nmodalities: [{ae_title: CBCT}]").send("CBCT", ofA())
	s.stop()
	log := entries(s.Node, datadir.Spool)[0]
	text := must.Get(os.ReadFile(log))
	text[bytes.Index(text, []byte("\xe0\x7f\x10\x00"))+50]++
	must.Do(os.WriteFile(log, text, 0o600))

	s.run(oneScanner+"destinations: [%s]", p.entry("pacs", "send: [sr, source]"))
	if !says(p.await(t, 1, notice), "damaged") {
		t.Error("the notice does not give the reason")
	}
	s.Await(1, "still owed", "damaged")
	if p.await(t, 15, "jaws"); len(p.held("")) != 16 {
		t.Errorf("%d objects, want 15 slices and the notice", len(p.held("")))
	}
	s.wantProblems(id, lifecycle.Problem(admin.Failed), lifecycle.Stuck)

	s.reach(s.send("CBCT", ofA()), admin.Delivered, 2)
	p.await(t, 16, "jaws")
	peertest.Eventually(t, "nothing to be owed", func() bool { return len(s.debts()) == 0 })
	s.wantProblems(id)
}

func TestOnACompletelyFullDiskTheNodeCanStillRemove(t *testing.T) {
	if exec.CommandContext(t.Context(), "unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run() != nil {
		t.Skip("this system allows no private mount")
	}
	n := wrapped(t, onSmallDisk)
	n.Configure("dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT}]\nstorage: {reserve: 1MiB, keep_scans: 3s}").Start()
	data := fmt.Sprintf("/proc/%d/root%s/data/", n.PID(), n.Dir)
	ballast := must.Get(os.Create(data + "ballast"))
	defer func() { _ = ballast.Close() }()
	for i, remove := range []func(id string){
		func(id string) { must.Do(ask(n, "delete", id)) },
		func(string) { must.Do(ask(n, "erase", patientID)) },
		func(string) { n.Await(1, "scan removed") },
	} {
		must.Do(ballast.Truncate(0))
		must.Get(ballast.Seek(0, 0))
		images := scan(fmt.Sprint(i), "jaws", 16)
		push(t, n, "CBCT", images)
		n.Await(i+1, "job finished")
		must.Do(ask(n, "scrub", "")) // Room that the write-ahead log has already would hide the fault.
		if _, err := ballast.Write(make([]byte, 40<<20)); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("the disk did not fill: %v", err)
		}
		if remove(scanID(images[0])); len(must.Get(os.ReadDir(data+datadir.Spool))) > 0 {
			t.Errorf("removal %d left the scan", i)
		}
	}
}
