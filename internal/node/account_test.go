package node

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"dentinel/conf"
	"dentinel/internal/node/queue"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

// startAccount starts a nats-server whose only account has some limits, and returns its URL.
func startAccount(t *testing.T, limits string) string {
	s := nodetest.New(t, must.Get(os.Executable()))
	s.Command, s.Env = natsCommand, []string{natsVariable + "=" + *natsProgram}
	s.Configure("listen: %q\njetstream { store_dir: %q }\nno_auth_user: node\n"+
		"accounts { SITE { jetstream { %s }, users: [{user: node, password: node}] } }",
		s.Address, filepath.Join(s.Dir, "store"), limits).Launch()
	s.Await(1, "Server is ready")
	return "nats://" + s.Address
}

func startWorker(t *testing.T, settings string) *nodetest.Node {
	w := anotherNode(t)
	w.Command, w.Env = "worker", []string{"TMPDIR=" + t.TempDir()}
	w.Configure("%s", settings).Launch()
	return w
}

func TestAnAccountThatRequiresSizesServesAndALeaseCanChange(t *testing.T) {
	n, p := newNode(t), newPACS(t).start(t)
	url := startAccount(t, "max_bytes_required: true, max_file: 64M")
	conn := must.Get(nats.Connect(url))
	defer conn.Close()
	js := must.Get(jetstream.New(conn))
	for i, lease := range []time.Duration{time.Minute, 5 * time.Second} {
		must.Succeed(t, queue.Check(t.Context(), conf.NATS{URL: url, Replicas: 1, Lease: lease}))
		settings := "nats: {url: '" + url + "', lease: " + lease.String() + "}\n"
		n.Configure("%s%sanalysis: {workers: 0}\ndestinations: [%s]", oneScanner, settings, p.entry("pacs", "")).Start()
		w := startWorker(t, settings)
		push(t, n, "CBCT", scan(lease.String(), "jaws", 16))
		p.await(t, 5*(i+1), "")
		var streams, consumers int
		for stream := range js.ListStreams(t.Context()).Info() {
			if !strings.HasPrefix(stream.Config.Name, "DENTINEL_") {
				continue
			}
			if streams++; stream.Config.MaxAge != 4*lease {
				t.Errorf("with a lease of %v, %s keeps messages for %v", lease, stream.Config.Name, stream.Config.MaxAge)
			}
			for consumer := range must.Get(js.Stream(t.Context(), stream.Config.Name)).ListConsumers(t.Context()).Info() {
				if consumers++; consumer.Config.AckWait != lease {
					t.Errorf("with a lease of %v, a consumer waits for %v", lease, consumer.Config.AckWait)
				}
			}
		}
		if streams != 2 || consumers < 3 {
			t.Errorf("%d streams and %d consumers", streams, consumers)
		}
		w.Stop(syscall.SIGTERM)
		n.Stop(syscall.SIGTERM)
	}
}

func TestAnAccountThatRefusesTheNodeFailsTheChecks(t *testing.T) {
	for limits, want := range map[string]string{
		"max_file: 1K": "insufficient storage", "max_streams: 1": "maximum number of streams",
		"max_consumers: 1": "maximum consumers",
	} {
		t.Run(limits, func(t *testing.T) {
			n, url := newNode(t), startAccount(t, limits)
			n.Configure("%snats: {url: '%s'}\ndestinations: [%s]", oneScanner, url, newPACS(t).entry("pacs", "")).Start()
			n.Await(1, want)
			peertest.Eventually(t, "that /readyz fails", func() bool {
				code, why := n.Get("/readyz")
				return code == http.StatusServiceUnavailable && strings.Contains(why, "NATS")
			})
			err := queue.Check(t.Context(), conf.NATS{URL: url, Replicas: 1, Lease: time.Minute})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("the check gives %v", err)
			}
		})
	}
}
