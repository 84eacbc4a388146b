package bench

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
)

// BenchmarkLatency times the way from the last slice to the SR in a PACS.
func BenchmarkLatency(b *testing.B) {
	scan, _ := large()
	for _, quiet := range []string{"2s", "5s", "10s"} {
		trial(b, "quiet_"+quiet, func(b *testing.B) time.Duration {
			pacs := peertest.StartOrthanc(b, peertest.OrthancOptions{})
			defer pacs.Stop()
			node := startNode(b, "dicom: {quiet: %s}\ndestinations: [{name: pacs, ae_title: %s, address: %q}]", quiet,
				pacs.AETitle, pacs.Address)
			defer node.Stop(syscall.SIGKILL)
			send(b, node.Address, "DENTINEL", scan)
			query := map[string]any{"Level": "Series", "Query": map[string]string{"Modality": "SR"}}
			return timed(func() {
				for found, start := []string(nil), time.Now(); len(found) == 0; time.Sleep(40 * time.Millisecond) {
					if pacs.JSON(b, "/tools/find", query, &found); time.Since(start) > time.Minute {
						b.Fatal("no SR came")
					}
				}
			})
		})
	}
}

// BenchmarkScans sends small scans, all at once, and waits for their analyses.
func BenchmarkScans(b *testing.B) {
	var scans []string
	for seed := range uint64(30) {
		scans = append(scans,
			write(fmt.Sprint("small", seed), phantom.New(seed).Scan(phantom.Field([3]int{100, 100, 80}, 0.8)), false))
	}
	for _, count := range []int{len(scans) / 10, len(scans)} {
		trial(b, fmt.Sprint(count), func(b *testing.B) time.Duration {
			node := startNode(b, "dicom: {quiet: 100ms}")
			defer node.Stop(syscall.SIGKILL)
			took := timed(func() {
				send(b, node.Address, "DENTINEL", scans[:count]...)
				node.Await(count, "job finished", "analysed")
			})
			b.ReportMetric(peakMB(node.PID()), "MB")
			return took
		})
	}
}

// BenchmarkHistory gives one node 10,000 jobs, a thousand at a time. Each is a scout, which costs no analysis.
func BenchmarkHistory(b *testing.B) {
	const batch, batches = 1000, 10
	scout := phantom.New(1).Scan(phantom.Field([3]int{32, 32, 1}, 1))
	trial(b, "10000", func(b *testing.B) (total time.Duration) {
		node := startNode(b, "dicom: {quiet: 100ms, incomplete_after: 100ms}")
		defer node.Stop(syscall.SIGKILL)
		for n := 1; n <= batches; n++ {
			dir := b.TempDir()
			for i := range batch {
				name := fmt.Sprint(n, "-", i)
				image, syntax := volume.SliceImage(scout, 0,
					volume.SeriesOptions{Seed: name, PatientName: "Phantom", PatientID: name})
				image.Set(dicom.ImageType, "ORIGINAL", "PRIMARY", "LOCALIZER")
				must.Do(dicom.WriteFile(dir+"/"+name, image, syntax))
			}
			took := timed(func() {
				send(b, node.Address, "DENTINEL", dir)
				node.Await(n*batch, "series skipped")
			})
			if total += took; n == 1 || n == batches {
				b.ReportMetric(took.Seconds(), fmt.Sprint("s-batch", n))
				b.ReportMetric(peakMB(node.PID()), fmt.Sprint("MB-batch", n))
			}
			must.Do(os.RemoveAll(dir))
		}
		return total
	})
}
