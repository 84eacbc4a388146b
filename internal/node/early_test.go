package node

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

// startPatient returns a node whose quiet time passes only at completeSignal, and a function that opens its gate.
func startPatient(t *testing.T) (*nodetest.Node, *pacs, func()) {
	t.Helper()
	n := newNode(t)
	p, gate := newPACS(t).start(t), t.TempDir()
	n.Env = []string{gateVariable + "=" + gate}
	n.Configure("dicom: {quiet: 1h, incomplete_after: 1h}\nmodalities: [{ae_title: CBCT}]\ndestinations: [%s]",
		p.entry("pacs", "")).Start()
	return n, p, func() { must.Do(os.WriteFile(filepath.Join(gate, "open"), nil, 0o600)) }
}

func TestEarlyResultsAreHeldUntilTheSeriesIsQuiet(t *testing.T) {
	n, p, _ := startPatient(t)
	images := scan("a", "jaws", 24)
	push(t, n, "CBCT", images[:20])
	n.Await(1, "analysis ended", "early=true")
	push(t, n, "CBCT", images[20:])
	n.Await(2, "analysis ended", "early=true")
	if len(p.held(""))+len(entries(n, datadir.Results)) > 0 {
		t.Error("results did not wait")
	}
	n.Signal(completeSignal)
	if r := requestOf(p.await(t, 1, "sr")); r.Revision != 1 || len(r.Instances) != 24 || n.Count("msg=analysing") != 2 {
		t.Errorf("after %d runs: %+v", n.Count("msg=analysing"), r)
	}

	push(t, n, "CBCT", scan("a", "finer", 30))
	n.Await(3, "analysis ended", "early=true")
	n.Signal(completeSignal)
	if r := requestOf(p.await(t, 2, "sr")); r.Revision != 2 || n.Count("msg=analysing") != 3 {
		t.Errorf("a revision, after %d runs: %+v", n.Count("msg=analysing"), r)
	}
	peertest.Eventually(t, "an empty scratch folder", func() bool {
		return !holds(filepath.Join(n.Dir, "data", datadir.Work))
	})
}

func TestAnotherSliceCancelsARun(t *testing.T) {
	n, p, openGate := startPatient(t)
	images := scan("a", "gated", 24)
	push(t, n, "CBCT", images[:20])
	n.Await(1, "msg=analysing", "early=true")
	push(t, n, "CBCT", images[20:22])
	n.Await(1, "analysis cancelled", "early=true")
	n.Await(2, "msg=analysing", "early=true")

	// Even a job gives way, as soon as the slice is stored.
	n.Signal(completeSignal)
	n.Await(1, "job queued")
	open := must.Get(offer(t.Context(), n, "CBCT", images[22:]))
	openGate()
	peertest.Eventually(t, "the run's end", func() bool {
		return n.Count("analysis cancelled")+n.Count("analysis ended") == 2
	})
	must.Do(open.Close())
	n.Await(1, "msg=analysing", "instances=24")
	n.Signal(completeSignal)
	if r := requestOf(p.await(t, 1, "sr")); r.Revision != 1 || len(r.Instances) != 24 {
		t.Errorf("%+v", r)
	}
}

func TestOnlyAWholeAndBestSeriesStartsEarly(t *testing.T) {
	n, p, _ := startPatient(t)
	abort(must.Get(offer(t.Context(), n, "CBCT", scan("a", "jaws", 40)[:20])))
	push(t, n, "CBCT", append(scan("b", "coarse", 18), scan("b", "fine", 30)...))
	n.Await(1, "analysis ended", "early=true")
	if n.Count("msg=analysing") != 1 || n.Count("msg=analysing", "instances=30") != 1 {
		t.Error("a run started for a broken or a worse series")
	}
	n.Signal(completeSignal)
	n.Await(3, "job finished")
	peertest.Eventually(t, "a report that keeps the doubt", func() bool {
		return slices.ContainsFunc(p.held("sr"), func(report *dicom.Dataset) bool {
			return requestOf(report).PossiblyIncomplete
		})
	})
}
