package node

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dentinel/conf"
	"dentinel/internal/analysis/model"
	"dentinel/internal/dicom"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func startServer(t *testing.T) (*cluster, *pacs) {
	t.Helper()
	t.Parallel()
	return startCluster(t, 1), newPACS(t).start(t)
}

func TestNodesShareAWorkerAndEachGetsItsOwnResults(t *testing.T) {
	c, p := startServer(t)
	other := newPACS(t).start(t)
	w := c.worker("analysis: {workers: 2}")
	first, second := c.node(p), c.node(other)
	mine, myPixels := noisy("a", "gated", 16)
	yours, yourPixels := noisy("b", "gated", 17)
	push(t, first, "CBCT", mine)
	push(t, second, "CBCT", yours)
	c.awaitGate(2, w)
	c.openGate()
	if p.await(t, 1, "sr").String(dicom.ImageComments) != myPixels ||
		other.await(t, 1, "sr").String(dicom.ImageComments) != yourPixels {
		t.Error("a report is not of its node's scan")
	}
	if _, err := os.Stat(filepath.Join(entries(first, datadir.Results)[0], "more", "extra.txt")); err != nil {
		t.Errorf("a file that is no DICOM object stayed behind: %v", err)
	}
	c.awaitClean(w)

	twin := anotherNode(t)
	must.Do(os.Mkdir(filepath.Join(twin.Dir, "data"), 0o700))
	must.Do(os.WriteFile(filepath.Join(twin.Dir, "data/dentinel.json"),
		must.Get(os.ReadFile(filepath.Join(first.Dir, "data/dentinel.json"))), 0o600))
	twin.Configure("%s", c.settings()).Launch()
	twin.Await(1, "a copy of this data folder")
}

func TestAFreeLocalWorkerNeedsNoCopy(t *testing.T) {
	c, p := startServer(t)
	n := anotherNode(t)
	n.Env = []string{gateVariable + "=" + c.gate}
	n.Configure("%s%sdestinations: [%s]", oneScanner, c.settings(), p.entry("pacs", "")).Start()
	push(t, n, "CBCT", scan("a", "gated", 16))
	c.awaitGate(1, n)
	if len(c.buckets()) > 0 || holds(c.servers[0].Dir) {
		t.Error("the scan went through NATS")
	}
	c.worker("")
	push(t, n, "CBCT", scan("b", "jaws", 17))
	if r := requestOf(p.await(t, 1, "sr")); len(r.Instances) != 17 {
		t.Errorf("the other worker did not take what the busy one could not: %+v", r)
	}
}

func TestAWorkerOfAnotherModelGetsNoScan(t *testing.T) {
	c, p := startServer(t)
	bundle, manifest := t.TempDir(), must.Get(model.ReadManifest(""))
	manifest.Version += "-local"
	must.Do(os.WriteFile(filepath.Join(bundle, "manifest.json"), must.Get(json.Marshal(manifest)), 0o600))
	misfit, n := c.worker(fmt.Sprintf("analysis: {bundle: %q}", bundle)), c.node(p)
	n.Await(1, "another release or model", manifest.Version)
	push(t, n, "CBCT", scan("a", "jaws", 16))
	n.Await(1, "scans are waiting", "no worker fits")
	if code, why := n.Get("/readyz"); code != http.StatusServiceUnavailable || !strings.Contains(why, "worker") {
		t.Errorf("/readyz: %d %s", code, why)
	}
	c.worker("")
	p.await(t, 1, "sr")
	if misfit.Count("msg=analysing") > 0 {
		t.Error("the misfit analysed a scan")
	}
}

func TestAPoisonScanCostsThatJobAlone(t *testing.T) {
	c, p := startServer(t)
	w, n := c.worker(""), c.node(p)
	push(t, n, "CBCT", scan("a", "native crash", 16))
	if !says(p.await(t, 1, notice), "stopped unexpectedly") {
		t.Error("the notice does not give the reason")
	}

	push(t, n, "CBCT", scan("b", "kills its worker", 16))
	peertest.Eventually(t, "the node to give up", func() bool {
		if w.Exited() {
			w.Launch()
		}
		return len(p.held(notice)) == 2
	})
	if !says(p.held(notice)[1], "5 workers were lost") {
		t.Error("the notice does not give the reason")
	}
	push(t, n, "CBCT", scan("c", "jaws", 16))
	p.await(t, 1, "sr")
	c.awaitClean(w)
}

func TestAWorkerThatCannotWorkLeavesTheScanToAnother(t *testing.T) {
	c, p := startServer(t)
	library := filepath.Join(t.TempDir(), "runtime.so")
	must.Do(os.WriteFile(library, nil, 0o600))
	broken, n := c.worker(fmt.Sprintf("analysis: {onnxruntime: %q}", library)), c.node(p)
	must.Do(os.Remove(library))
	push(t, n, "CBCT", scan("a", "jaws", 16))
	broken.Await(3, "paused", "no runtime")
	c.worker("")
	if p.await(t, 1, "").String(dicom.SeriesDescription) == notice {
		t.Error("the missing library was held against the scan")
	}
}

func TestSIGTERMLetsAWorkerFinish(t *testing.T) {
	c, p := startServer(t)
	w, n := c.worker("drain: 1h"), c.node(p)
	push(t, n, "CBCT", scan("a", "gated", 16))
	c.awaitGate(1, w).Signal(syscall.SIGTERM)
	w.Await(1, "stopping")
	c.openGate()
	p.await(t, 1, "sr")
	if exit, left := w.Wait(), must.Get(os.ReadDir(filepath.Join(w.Dir, "tmp"))); exit != 0 || len(left) > 0 {
		t.Errorf("exit status %d, and %v left", exit, left)
	}
}

func TestAKilledNodeAndAnErasureLeaveNothingBehind(t *testing.T) {
	c, p := startServer(t)
	w, n := c.worker(""), c.node(p)
	push(t, n, "CBCT", scan("a", "gated", 16))
	n.Await(1, "job queued")
	c.awaitGate(1, w)
	n.Stop(syscall.SIGKILL)
	w.Await(1, "analysis stopped", "does not answer")
	n.Start()
	c.awaitGate(2, w)
	peertest.Eventually(t, "the first bucket's end", func() bool { return len(c.buckets()) == 1 })

	must.Do(ask(n, "erase", patientID))
	if holds(filepath.Join(w.Dir, "tmp")) || len(c.buckets()) > 0 ||
		entries(n, filepath.Join(datadir.Work, "job-*")) != nil {
		t.Error("the erasure returned too soon")
	}
	c.awaitClean(w)
}

func TestCheckNamesWhatIsWrongWithNATS(t *testing.T) {
	c, _ := startServer(t)
	good := c.load()
	if err := queue.Check(t.Context(), good); err != nil {
		t.Error(err)
	}
	for want, spoil := range map[string]func(*conf.NATS){
		"Authorization Violation": func(s *conf.NATS) { s.Credentials = "" },
		"unknown authority": func(s *conf.NATS) {
			s.TLS = &conf.ClientTLS{CA: conf.Path(peertest.NewCertificates(t).CAFile)}
		},
		"tls": func(s *conf.NATS) { s.TLS = &conf.ClientTLS{CA: s.TLS.CA} },
	} {
		bad := good
		spoil(&bad)
		if err := queue.Check(t.Context(), bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
