package bench

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

func BenchmarkReceive(b *testing.B) {
	scan, _ := large()
	for name, program := range programs(b) {
		trial(b, name, func(b *testing.B) time.Duration {
			node := nodetest.New(b, program).Configure("modalities: [{ae_title: CBCT1}]\ndicom: {quiet: 1m}").Start()
			defer node.Stop(syscall.SIGKILL)
			took := timed(func() { send(b, node.Address, "DENTINEL", scan) })
			b.ReportMetric(peakMB(node.PID()), "MB")
			return took
		})
	}
	trial(b, "orthanc", func(b *testing.B) time.Duration {
		pacs := peertest.StartOrthanc(b, peertest.OrthancOptions{Settings: map[string]any{"SyncStorageArea": true}})
		defer pacs.Stop()
		return timed(func() { send(b, pacs.Address, pacs.AETitle, scan) })
	})
	for name, args := range map[string][]string{"storescp": nil, "storescp_ignore": {"--ignore"}} {
		trial(b, name, func(b *testing.B) time.Duration {
			scp := peertest.StartStoreSCP(b, "", args...)
			defer scp.Stop()
			return timed(func() { send(b, scp.Address, "ANY", scan) })
		})
	}
	trial(b, "write_and_sync", func(b *testing.B) (took time.Duration) {
		dir := must.Get(os.Open(b.TempDir()))
		defer func() { must.Do(dir.Close()) }()
		for _, path := range filesIn(scan) {
			data := must.Get(os.ReadFile(path))
			took += timed(func() {
				file := must.Get(os.Create(filepath.Join(dir.Name(), filepath.Base(path))))
				must.Get(file.Write(data))
				must.Do(file.Sync())
				must.Do(file.Close())
				must.Do(dir.Sync())
			})
		}
		return took
	})
}
