// Package bench measures the node beside its peers. `make bench` runs it, and docs/benchmarks.md gives the method.
package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
)

// scratch holds the scans that the benchmarks share.
var scratch string

func TestMain(m *testing.M) {
	scratch = must.Get(os.MkdirTemp("", "dentinel-bench-"))
	defer func() { _ = os.RemoveAll(scratch) }()
	// Without this, DCMTK waits 40 ms for each acknowledgement, in Orthanc too.
	must.Do(os.Setenv("TCP_NODELAY", "1"))
	m.Run()
}

var large = sync.OnceValues(func() (plain, lossless string) {
	scan := phantom.New(1).Scan(phantom.Field([3]int{800, 800, 400}, 0.2))
	return write("plain", scan, false), write("lossless", scan, true)
})

func write(name string, scan *volume.Volume, lossless bool) string {
	dir := filepath.Join(scratch, name)
	must.Do(volume.WriteSeries(dir, scan, volume.SeriesOptions{
		Seed: name, PatientName: "Phantom", PatientID: name, JPEGLossless: lossless,
	}))
	return dir
}

func filesIn(dir string) []string { return must.Get(filepath.Glob(filepath.Join(dir, "*"))) }

func binary(b *testing.B) string { return filepath.Join(peertest.Root(b), "bin", "dentinel") }

var against = flag.String("against", "", "another dentinel, such as a release, to time beside this one")

func programs(b *testing.B) map[string]string {
	if *against == "" {
		return map[string]string{"dentinel": binary(b)}
	}
	return map[string]string{"dentinel": binary(b), "against": *against}
}

// trial reports the time that run returns. Each run starts with no writes pending.
func trial(b *testing.B, name string, run func(*testing.B) time.Duration) {
	b.Run(name, func(b *testing.B) {
		var total time.Duration
		for range b.N {
			syscall.Sync()
			total += run(b)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(total.Seconds()/float64(b.N), "s")
	})
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// startNode starts a node that takes scans from CBCT1, with further settings.
func startNode(b *testing.B, format string, args ...any) *nodetest.Node {
	return nodetest.New(b, binary(b)).Configure("modalities: [{ae_title: CBCT1}]\n"+format, args...).Start()
}

func send(b *testing.B, address, title string, dirs ...string) {
	peertest.DCMTK(b, "storescu",
		append([]string{"-aet", "CBCT1", "-aec", title, "-R", "+sd", "127.0.0.1", peertest.Port(address)}, dirs...)...)
}

// peakMB is the most memory that a running process has held.
func peakMB(pid int) float64 {
	status := string(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))))
	_, rest, _ := strings.Cut(status, "VmHWM:")
	return must.Get(strconv.ParseFloat(strings.Fields(rest)[0], 64)) * 1024 / 1e6
}
