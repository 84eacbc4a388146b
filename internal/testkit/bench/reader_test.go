package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"dentinel/conf"
	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
)

// BenchmarkReader times a step of the console's reader, which fetches three cuts at once, all along the arch.
func BenchmarkReader(b *testing.B) {
	scan, _ := large()
	node := startNode(b, "dicom: {quiet: 100ms}")
	defer node.Stop(syscall.SIGKILL)
	send(b, node.Address, "DENTINEL", scan)
	node.Await(1, "job finished", "analysed")
	local := must.Get(api.Connect(&conf.Settings{DataDir: conf.Path(filepath.Join(node.Dir, "data"))}))
	job := must.Get(local.Jobs(b.Context(), admin.Filter{})).Items[0]
	first := must.Get(local.AddAccount(b.Context(), account.Account{Name: "vic", Role: account.Viewer})).Password

	const password = "ginger bicycle window"
	site, browser := "http://"+node.HTTP, &http.Client{Jar: must.Get(cookiejar.New(nil))}
	read := func(response *http.Response, err error) int64 {
		must.Do(err)
		defer func() { _ = response.Body.Close() }()
		return must.Get(io.Copy(io.Discard, response.Body))
	}
	read(browser.PostForm(site+"/login", url.Values{"name": {"vic"}, "password": {first}}))
	read(browser.PostForm(site+"/password", url.Values{"current": {first}, "password": {password}, "again": {password}}))
	step := func(along float64) time.Duration {
		return timed(func() {
			var panes sync.WaitGroup
			for cut, width := range map[string]int{"across": 50, "along": 70, "axial": 150} {
				panes.Go(func() {
					frame := fmt.Sprintf("%s/studies/%s/frame?cut=%s&width=%d&pan=%f,0.6", site, job.ID, cut, width, along)
					if size := read(browser.Get(frame)); size != 2*640*640 {
						b.Errorf("a frame has %d bytes", size)
					}
				})
			}
			panes.Wait()
		})
	}
	opening := step(0.5)
	var steps []time.Duration
	for b.Loop() {
		for along := 0.1; along < 0.9; along += 0.004 {
			steps = append(steps, step(along))
		}
	}
	slices.Sort(steps)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(opening.Seconds(), "s-to-open")
	b.ReportMetric(steps[len(steps)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(steps[len(steps)-1].Seconds()*1000, "slowest-ms")
}
