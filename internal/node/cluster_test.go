package node

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/node/queue"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

var natsProgram = flag.String("nats-server", "", "a nats-server to test with, in place of the one that is linked in")

// cluster is nats-server processes that demand a credentials file and a certificate, and speak TLS with each other too.
type cluster struct {
	t            *testing.T
	servers      []*nodetest.Node
	certificates *peertest.Certificates
	credentials  string
	url          string
	gate         string // a folder; see passGate
}

const serverSettings = `
server_name: n%d
listen: %q
tls { %s, verify: true, timeout: 30 }
authorization { timeout: 30 }
jetstream { store_dir: %q, sync_interval: always }
%s
`

func startCluster(t *testing.T, size int) *cluster {
	t.Helper()
	c := &cluster{
		t: t, certificates: peertest.NewCertificates(t), credentials: filepath.Join(t.TempDir(), "dentinel.creds"),
		gate: t.TempDir(),
	}
	accounts := c.issueCredentials()
	secure := fmt.Sprintf("cert_file: %q, key_file: %q, ca_file: %q",
		c.certificates.CertFile, c.certificates.KeyFile, c.certificates.CAFile)
	var urls, routes []string
	for range size {
		s := nodetest.New(t, must.Get(os.Executable()))
		s.Command, s.Env = natsCommand, []string{natsVariable + "=" + *natsProgram}
		c.servers = append(c.servers, s)
		urls, routes = append(urls, "tls://"+s.Address), append(routes, strconv.Quote("tls://"+s.HTTP))
	}
	for i, s := range c.servers {
		more := accounts
		if size > 1 {
			more += fmt.Sprintf("cluster { name: test, listen: %q, routes: [%s], tls { %s, timeout: 30 } }",
				s.HTTP, strings.Join(routes, ", "), secure)
		}
		s.Configure(serverSettings, i, s.Address, secure, filepath.Join(s.Dir, "store"), more).Launch()
	}
	c.url = strings.Join(urls, ",")
	for _, s := range c.servers {
		s.Await(1, "Server is ready")
	}
	return c
}

// issueCredentials returns the servers' settings for an operator and its accounts.
func (c *cluster) issueCredentials() string {
	operator, system, account, user := must.Get(nkeys.CreateOperator()), must.Get(nkeys.CreateAccount()),
		must.Get(nkeys.CreateAccount()), must.Get(nkeys.CreateUser())
	key := func(pair nkeys.KeyPair) string { return must.Get(pair.PublicKey()) }
	limits := jwt.NewAccountClaims(key(account))
	limits.Limits.DiskStorage = jwt.NoLimit
	rights := jwt.NewUserClaims(key(user))
	rights.Pub.Allow = []string{"dentinel.>", "$JS.>", "$O.>", "_INBOX.>"} // as docs/scaling.md has them
	rights.Sub.Allow = []string{"dentinel.>", "_INBOX.>"}
	must.Do(os.WriteFile(c.credentials,
		must.Get(jwt.FormatUserConfig(must.Get(rights.Encode(account)), must.Get(user.Seed()))), 0o600))
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: { %[2]s: %q, %s: %q }\n",
		must.Get(jwt.NewOperatorClaims(key(operator)).Encode(operator)),
		key(system), must.Get(jwt.NewAccountClaims(key(system)).Encode(operator)), key(account),
		must.Get(limits.Encode(operator)))
}

// settings is the nats section for nodes and workers.
func (c *cluster) settings() string {
	return fmt.Sprintf("\nnats: {url: %q, credentials: %q, replicas: %d, lease: 3s, tls: {ca: %q, certificate: "+
		"%q, key: %q}}\n",
		c.url, c.credentials, len(c.servers), c.certificates.CAFile, c.certificates.CertFile, c.certificates.KeyFile)
}

func (c *cluster) load() conf.NATS {
	return must.Get(conf.Load(filepath.Join(anotherNode(c.t).Configure("%s", c.settings()).Dir, "settings.yaml"))).NATS
}

// node starts one that has no worker of its own.
func (c *cluster) node(p *pacs) *nodetest.Node {
	return anotherNode(c.t).Configure("%s%sanalysis: {workers: 0}\ndestinations: [%s]", oneScanner, c.settings(),
		p.entry("pacs", "")).Start()
}

func (c *cluster) worker(settings string) *nodetest.Node {
	w := anotherNode(c.t)
	must.Do(os.Mkdir(filepath.Join(w.Dir, "tmp"), 0o700))
	w.Command, w.Env = "worker", []string{"TMPDIR=" + filepath.Join(w.Dir, "tmp"), gateVariable + "=" + c.gate}
	w.Configure("%s%s", c.settings(), settings).Launch()
	w.Await(1, "msg=working")
	return w
}

// buckets gives the server that holds each bucket of the object store.
func (c *cluster) buckets() (hosts []string) {
	peertest.Eventually(c.t, "a list of the buckets", func() bool {
		conn, err := nats.Connect(c.url, nats.UserCredentials(c.credentials), nats.Secure(c.certificates.Config()))
		if err != nil {
			return false
		}
		defer conn.Close()
		ctx, cancel := context.WithTimeout(c.t.Context(), 10*time.Second)
		defer cancel()
		js := must.Get(jetstream.New(conn))
		names := js.StreamNames(ctx, jetstream.WithStreamListSubject("$O.>"))
		hosts = nil
		for name := range names.Name() {
			host := ""
			if stream, err := js.Stream(ctx, name); err == nil && stream.CachedInfo().Cluster != nil {
				host = stream.CachedInfo().Cluster.Leader
			}
			hosts = append(hosts, host)
		}
		return names.Err() == nil
	})
	return hosts
}

// holds reports whether any file under a folder has the patient's ID in it.
func holds(folder string) (found bool) {
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path) // Files come and go.
		found = found || strings.Contains(string(text), patientID)
		return nil
	})
	return found
}

// awaitClean waits until no scan or result is left with a server or a worker.
func (c *cluster) awaitClean(workers ...*nodetest.Node) {
	c.t.Helper()
	peertest.Eventually(c.t, "an empty object store", func() bool { return len(c.buckets()) == 0 })
	peertest.Eventually(c.t, "the disks of servers and workers to be clean", func() bool {
		return !slices.ContainsFunc(slices.Concat(c.servers, workers), func(process *nodetest.Node) bool {
			return holds(process.Dir)
		})
	})
}

// awaitGate returns the worker at which so many analyses have now come to the gate.
func (c *cluster) awaitGate(count int, workers ...*nodetest.Node) *nodetest.Node {
	c.t.Helper()
	var parents []string
	peertest.Eventually(c.t, "an analysis at the gate", func() bool {
		text, _ := os.ReadFile(filepath.Join(c.gate, "arrivals"))
		parents = strings.Fields(string(text))
		return len(parents) >= count
	})
	return workers[slices.IndexFunc(workers, func(w *nodetest.Node) bool {
		return strconv.Itoa(w.PID()) == parents[count-1]
	})]
}

func (c *cluster) openGate() { must.Do(os.WriteFile(filepath.Join(c.gate, "open"), nil, 0o600)) }

// noisy is scan with pixels of its own. It returns their checksum, which the stand-in analysis writes into its results.
func noisy(seed, description string, size int) ([]*dicom.Dataset, string) {
	images, sum := scan(seed, description, size), crc32.NewIEEE()
	var key [32]byte
	copy(key[:], seed)
	noise := rand.NewChaCha8(key)
	for _, image := range images {
		pixels := make([]byte, len(image.Bytes(dicom.PixelData)))
		must.Get(noise.Read(pixels))
		sum.Write(pixels)
		image.SetBytes(dicom.PixelData, pixels)
	}
	return images, fmt.Sprint(sum.Sum32())
}

func TestAClusterOutlastsTheLossOfAWorkerAndAServerInMidJob(t *testing.T) {
	t.Parallel()
	c, p := startCluster(t, 3), newPACS(t).start(t)
	workers := []*nodetest.Node{c.worker(""), c.worker("")}
	n := c.node(p)
	images, pixels := noisy("a", "gated", 170) // more than one part
	push(t, n, "CBCT", images)

	first := c.awaitGate(1, workers...)
	first.Stop(syscall.SIGKILL)
	if !holds(first.Dir) {
		t.Error("the worker had no copy of the scan, so the search for one proves nothing")
	}
	n.Await(1, "fell silent")
	c.awaitGate(2, workers...)

	var hosts []string
	peertest.Eventually(t, "the first bucket's end", func() bool {
		hosts = c.buckets()
		return len(hosts) == 1 && hosts[0] != ""
	})
	lost := c.servers[must.Get(strconv.Atoi(hosts[0][1:]))]
	lost.Stop(syscall.SIGKILL)
	c.openGate()
	report := p.await(t, 1, "sr")
	if r := requestOf(report); r.Revision != 1 || len(r.Instances) != 170 || report.String(dicom.ImageComments) != pixels {
		t.Errorf("revision %d from %d instances with the checksum %s",
			r.Revision, len(r.Instances), report.String(dicom.ImageComments))
	}
	push(t, n, "CBCT", scan("b", "jaws", 16))
	n.Await(2, "job finished", "state=analysed")
	if finished := n.Count("job finished"); finished != 2 || !holds(lost.Dir) {
		t.Errorf("%d jobs finished; the dead server holds the scan: %v", finished, holds(lost.Dir))
	}

	lost.Launch()
	first.Launch()
	c.awaitClean(workers...)
}

// A cluster confirms a bucket a moment before the bucket answers.
func TestANewBucketIsReadyAndCarriesAnySize(t *testing.T) {
	t.Parallel()
	settings := startCluster(t, 3).load()
	settings.Lease = time.Minute
	q := must.Get(queue.Open(settings, "NODE", "", slog.New(slog.DiscardHandler)))
	defer q.Close()
	peertest.Eventually(t, "a leader", func() bool { return q.Ping(t.Context()) == nil })
	for run, size := range []int{0, 1, 2, 3, 4, 5, 6, 7, 8 << 20, 8<<20 + 1} {
		bucket, sent := must.Get(q.CreateBucket(t.Context(), fmt.Sprint(run), int64(size))), make([]byte, size)
		must.Get(rand.NewChaCha8([32]byte{}).Read(sent))
		must.Do(bucket.Put(t.Context(), "scan", func(w io.Writer) error {
			_, err := w.Write(sent)
			return err
		}))
		if got := must.Get(io.ReadAll(bucket.Get(t.Context(), "scan"))); !bytes.Equal(got, sent) {
			t.Errorf("%d bytes came back as %d others", size, len(got))
		}
	}
}
