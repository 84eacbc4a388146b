package node

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
	"dentinel/sr"
)

var (
	faults  = flag.Int("faults", 10, "how many kills and outages each chaos test causes")
	senders = flag.Int("senders", 4, "how many scanners send at once in the chaos tests")
	seed    = flag.Uint64("seed", 1, "of the chaos tests")
)

const (
	faultsEachRound = 10
	chaosSlices     = 16
	sendEverything  = "send: [sr, text_sr, seg, pdf, image, source]"

	chaosSettings = `dicom: {quiet: 400ms, incomplete_after: 1h}
modalities: [{ae_title: CBCT}, {ae_title: DESK}, {ae_title: TRIAL, shadow: true}]
destinations: [%s]
%s`
)

func TestChaosOnOneMachine(t *testing.T) {
	t.Parallel()
	newChaos(t, "analysis: {workers: 2}").run()
}

func TestChaosOnACluster(t *testing.T) {
	t.Parallel()
	nats := startCluster(t, 3)
	c := newChaos(t, nats.settings())
	workers := []*nodetest.Node{nats.worker(""), nats.worker("")}
	for _, w := range workers {
		c.menu = append(c.menu, c.inMidJob(kill("worker", w), w), kill("worker", w), c.inMidJob(freeze("worker", w), w))
	}
	for _, s := range nats.servers {
		c.menu = append(c.menu, c.inMidJob(kill("NATS server", s), workers...))
	}
	c.menu = append(c.menu, freeze("NATS server", nats.servers[0]))
	c.run()
	nats.awaitClean(workers...)
	t.Logf("%d runs begun elsewhere; %d faults in mid-job",
		c.node.Count("msg=analysing")-c.node.Count("msg=analysing", "worker=local"), c.inJob)
}

// A fault strikes one victim, which is spared others until it has healed.
type fault struct {
	name         string
	victim       any
	strike, heal func()
}

// kill does not wait for the restart, so that the next kill may hit the start itself.
func kill(name string, process *nodetest.Node) fault {
	return fault{name + " killed", process, func() { process.Stop(syscall.SIGKILL) }, process.Launch}
}

// freeze is what a cut cable looks like to the others.
func freeze(name string, process *nodetest.Node) fault {
	return fault{
		name + " frozen", process, func() { process.Signal(syscall.SIGSTOP) }, func() { process.Signal(syscall.SIGCONT) },
	}
}

// inMidJob waits a little for one of the workers to have a scan in hand, which chance alone would seldom hit.
func (c *chaos) inMidJob(f fault, workers ...*nodetest.Node) fault {
	strike := f.strike
	busy := func(w *nodetest.Node) bool {
		return must.Get(filepath.Glob(filepath.Join(w.Dir, "tmp/*/run-*"))) != nil
	}
	f.strike = func() {
		for deadline := time.Now().Add(time.Second); time.Now().Before(deadline) && !slices.ContainsFunc(workers, busy); {
			time.Sleep(20 * time.Millisecond)
		}
		if slices.ContainsFunc(workers, busy) {
			c.inJob++
		}
		strike()
	}
	return f
}

type chaos struct {
	t      *testing.T
	node   *nodetest.Node
	pacs   *pacs
	people *people
	menu   []fault
	random *rand.Rand
	pixels map[string]string // the checksum of each scan, by study
	tally  map[string]int
	inJob  int // faults that met a scan in a worker's hands
}

func newChaos(t *testing.T, settings string) *chaos {
	n, p := anotherNode(t), newPACS(t)
	c := &chaos{
		t: t, node: n, pacs: p, random: rand.New(rand.NewPCG(*seed, 0)), pixels: map[string]string{}, tally: map[string]int{},
	}
	c.people = newPeople(c)
	destinations := []string{p.entry("pacs", "modalities: [CBCT], "+sendEverything)}
	for _, name := range wards {
		destinations = append(destinations, c.people.destination(name))
	}
	n.Configure(chaosSettings, strings.Join(destinations, ", "), settings).Start()
	var server *dimse.Server
	up := func() {
		server = &dimse.Server{Log: slog.New(slog.DiscardHandler),
			Accept: func(context.Context, dimse.Peer) (dimse.Services, error) {
				return dimse.Services{Store: p}, nil
			}}
		peertest.Eventually(t, "the PACS's port", func() bool {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", p.address)
			if err == nil {
				go func(server *dimse.Server) { _ = server.Serve(listener) }(server)
			}
			return err == nil
		})
	}
	down := func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		_ = server.Shutdown(now)
	}
	up()
	t.Cleanup(down)
	refuse := func(refusal func(string) error) {
		p.setRefusal(refusal)
		for _, ward := range c.people.wards {
			ward.setRefusal(refusal)
		}
	}
	full := func() { refuse(func(string) error { return &dimse.StatusError{Status: dimse.StatusOutOfResources} }) }
	// Most kills are to meet a node at work, however long a busy machine takes to start one.
	restart := c.people.inMidAction(kill("node", n))
	restart.heal = func() { n.Start() }
	c.menu = []fault{
		kill("node", n), restart, restart, restart,
		{"PACS down", p, down, up},
		{"PACS full", p, full, func() { refuse(nil) }},
	}
	return c
}

// run has each scanner send a scan in each round, while people play their stories. A round ends once all have finished,
// and reports are flowing again; its other scans are still on their way when the next round's faults begin.
func (c *chaos) run() {
	for done := 0; done < *faults; done += faultsEachRound {
		c.people.begin(done)
		var sending atomic.Int64
		for sender := range *senders {
			images, pixels := noisy(fmt.Sprint(done, "/", sender), "slow", chaosSlices)
			c.pixels[images[0].String(dicom.StudyInstanceUID)] = pixels
			pace := time.Duration(c.random.IntN(200)) * time.Millisecond
			sending.Add(1)
			go func() {
				defer sending.Add(-1)
				c.send("CBCT", images, pace, sender%2 == 0)
			}()
		}
		c.wreak(min(faultsEachRound, *faults-done))
		c.await("the scanners to finish", func() bool { return sending.Load() == 0 })
		c.await("the people to finish", func() bool {
			c.people.proceed()
			return c.people.busy.Load() == 0
		})
		c.await("the last round's reports, and one more", func() bool { return c.reported() > len(c.pixels)-*senders })
	}
	c.verify()
}

// await restarts a node that found its port taken, as a service manager would.
func (c *chaos) await(what string, done func() bool) {
	c.t.Helper()
	peertest.Eventually(c.t, what, func() bool {
		if c.node.Exited() && strings.HasSuffix(c.node.Log(), ".listen\n") {
			c.node.Launch()
		}
		return done()
	})
}

func (c *chaos) reported() int {
	studies := map[string]bool{}
	for _, report := range c.pacs.held("sr") {
		studies[report.String(dicom.StudyInstanceUID)] = true
	}
	return len(studies)
}

// wreak lets faults overlap, and heals them all in the end.
func (c *chaos) wreak(count int) {
	var standing []fault
	for count > 0 {
		retry.Sleep(c.t.Context(), time.Duration(c.random.IntN(500))*time.Millisecond)
		standing = slices.DeleteFunc(standing, func(f fault) bool {
			over := c.random.IntN(2) == 0
			if over {
				f.heal()
			}
			return over
		})
		retry.Sleep(c.t.Context(), time.Duration(c.random.IntN(500))*time.Millisecond)
		f := c.menu[c.random.IntN(len(c.menu))]
		if !slices.ContainsFunc(standing, func(other fault) bool { return other.victim == f.victim }) {
			f.strike()
			standing, count = append(standing, f), count-1
			c.tally[f.name]++
		}
	}
	for _, f := range standing {
		f.heal()
	}
}

// send tries until it has a clean release. A scanner that resumes trusts each success, and never sends that slice
// again.
func (c *chaos) send(title string, images []*dicom.Dataset, pace time.Duration, resumes bool) {
	ctx := c.t.Context()
	instances := make([]dimse.Instance, len(images))
	for i, image := range images {
		file := encode(image)
		instances[i] = must.Get(dimse.NewInstance(func() (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(file)), nil
		}))
	}
	for stored := 0; retry.Sleep(ctx, 100*time.Millisecond); {
		client, err := dimse.Remote{Address: c.node.Address, CallingAE: title, CalledAE: "DENTINEL"}.Dial(ctx, instances)
		if err != nil {
			continue
		}
		next := 0
		if resumes && stored < len(instances)-1 { // With nothing new to bring, only the whole series makes up for an abort.
			next = stored
		}
		for ; next < len(instances) && err == nil; next++ {
			if next >= stored {
				retry.Sleep(ctx, pace)
			}
			if _, err = client.Store(ctx, instances[next]); err == nil {
				stored = max(stored, next+1)
			}
		}
		if errors.Join(err, client.Close()) == nil {
			return
		}
	}
}

// verify wants one set of results for each scan, made from all its pixels, and one content under each UID.
func (c *chaos) verify() {
	t, want := c.t, len(c.pixels)*(chaosSlices+len(sr.Kinds()))
	c.await("every object", func() bool { return len(slices.Compact(uidsOf(c.pacs.held("")...))) >= want })
	revisions := len(c.pixels) + c.people.verify()
	c.await("an empty scratch folder", func() bool { return !holds(filepath.Join(c.node.Dir, "data", datadir.Work)) })
	arrived := c.pacs.held("")
	wantOneContentEach(t, arrived)
	objects := len(slices.Compact(uidsOf(arrived...)))
	if results := entries(c.node, datadir.Results); objects != want || len(results) != revisions ||
		len(c.pacs.held(notice)) > 0 {
		t.Errorf("%d objects and %d sets of results, want %d and %d", objects, len(results), want, revisions)
	}
	for _, report := range c.pacs.held("sr") {
		r := requestOf(report)
		if r.Revision != 1 || r.PossiblyIncomplete ||
			report.String(dicom.ImageComments) != c.pixels[report.String(dicom.StudyInstanceUID)] {
			t.Errorf("a report is not of its whole scan: %+v", r)
		}
	}
	if c.reported() != len(c.pixels) {
		t.Errorf("%d of %d scans have a report", c.reported(), len(c.pixels))
	}
	t.Logf("seed %d: %v", *seed, c.tally)
	t.Logf("%d scans, %d runs begun; %d objects in the PACS, and %d identical repeats",
		len(c.pixels), c.node.Count("msg=analysing"), objects, len(arrived)-objects)
}

func wantOneContentEach(t *testing.T, arrived []*dicom.Dataset) {
	contents := map[string][]byte{}
	for _, object := range arrived {
		uid, file := object.String(dicom.SOPInstanceUID), encode(object)
		if contents[uid] != nil && !bytes.Equal(contents[uid], file) {
			t.Errorf("%s names two different objects", uid)
		}
		contents[uid] = file
	}
}
