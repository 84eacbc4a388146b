package node

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"syscall"
	"testing"
	"time"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/retry"
	"dentinel/internal/peertest"
)

var (
	kills   = flag.Int("kills", 12, "how often the chaos test kills the node")
	senders = flag.Int("senders", 6, "how many scanners send at once in the chaos test")
	seed    = flag.Uint64("seed", 1, "of the chaos test")
)

// Scanners send again until they have a clean release, as real ones do, while the node is killed and the PACS comes and goes.
func TestChaosLosesAndDoublesNothing(t *testing.T) {
	n := newNode(t)
	p := newPACS(t).start(t)
	n.Configure("dicom: {quiet: 100ms, incomplete_after: 1h}\nmodalities: [{ae_title: CBCT}]\nanalysis: {workers: 2}\ndestinations: [%s]",
		p.entry("pacs", "send: [sr, text_sr, seg, pdf, image, source]")).Start()

	const slicesEach = 16
	scansEach := 1 + *kills/10
	var sending sync.WaitGroup
	for sender := range *senders {
		random := rand.New(rand.NewPCG(*seed, uint64(sender)+1))
		sending.Go(func() {
			for done := 0; done < scansEach && retry.Sleep(t.Context(), time.Duration(random.IntN(1500))*time.Millisecond); {
				client, err := offer(t.Context(), n, "CBCT", scan(fmt.Sprint(sender, "/", done), "jaws", slicesEach))
				if err == nil && client.Close() == nil {
					done++
				}
			}
		})
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	for range *kills {
		outage := random.IntN(4) == 0
		p.setRefusal(func(string) error {
			return map[bool]error{true: &dimse.StatusError{Status: dimse.StatusOutOfResources}}[outage]
		})
		retry.Sleep(t.Context(), time.Duration(random.IntN(600))*time.Millisecond)
		n.Stop(syscall.SIGKILL)
		if random.IntN(4) > 0 {
			n.Start()
		} else {
			n.Launch() // so that the next kill may hit the start itself
		}
	}
	p.setRefusal(nil)
	sending.Wait()

	want := *senders * scansEach * (slicesEach + len(resultClasses))
	objects := map[string][]byte{}
	peertest.Eventually(t, "every object", func() bool {
		for _, object := range p.held("") {
			objects[object.String(dicom.SOPInstanceUID)] = nil
		}
		return len(objects) >= want
	})
	n.Stop(syscall.SIGTERM)
	for _, object := range p.held("") {
		uid, file := object.String(dicom.SOPInstanceUID), encode(object)
		if objects[uid] != nil && !bytes.Equal(objects[uid], file) {
			t.Errorf("%s names two different objects", uid)
		}
		objects[uid] = file
	}
	if len(objects) != want {
		t.Errorf("%d objects, want %d", len(objects), want)
	}
	for _, report := range p.held("sr") {
		if r := requestOf(report); r.Revision != 1 || len(r.Instances) != slicesEach || r.PossiblyIncomplete {
			t.Errorf("%+v", r)
		}
	}
}
