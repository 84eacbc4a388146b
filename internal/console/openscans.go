package console

import (
	"errors"
	"slices"
	"sync"
	"time"

	"dentinel/internal/results/picture"
)

// An openScan is what the reader cuts.
type openScan struct {
	view   *picture.View
	voxels *picture.Voxels
	// lacking says why there are no voxels, so that the view's copy of the jaws is cut instead.
	lacking string
}

// openScans keeps the few that are being read, since decoding one takes a second or two. Each takes as much disk as
// its scan does uncompressed.
type openScans struct {
	mu      sync.Mutex
	entries []*scanEntry // the latest last
}

type scanEntry struct {
	job  string
	open func() (openScan, error)
	idle *time.Timer
}

const (
	mostOpenScans = 4
	openScanLasts = 10 * time.Minute
)

func (all *openScans) get(job string, open func() (openScan, error)) (openScan, error) {
	all.mu.Lock()
	e := &scanEntry{job: job, open: sync.OnceValues(open)}
	if i := slices.IndexFunc(all.entries, func(e *scanEntry) bool { return e.job == job }); i >= 0 {
		e = all.entries[i]
		e.idle.Reset(openScanLasts)
		all.entries = slices.Delete(all.entries, i, i+1)
	} else {
		e.idle = time.AfterFunc(openScanLasts, func() { all.close(e) })
	}
	if all.entries = append(all.entries, e); len(all.entries) > mostOpenScans {
		all.entries[0].idle.Reset(0)
	}
	all.mu.Unlock()

	scan, err := e.open()
	if err != nil {
		all.close(e)
	}
	return scan, err
}

// close waits until the scan has been opened. A frame that is being cut from it then fails.
func (all *openScans) close(e *scanEntry) {
	all.mu.Lock()
	e.idle.Stop()
	all.entries = slices.DeleteFunc(all.entries, func(other *scanEntry) bool { return other == e })
	all.mu.Unlock()
	if scan, err := e.open(); err == nil && scan.voxels != nil {
		_ = errors.Join(scan.view.Close(), scan.voxels.Close()) // They were only read.
	} else if err == nil {
		_ = scan.view.Close()
	}
}

// closeAll comes after a deletion, so that no copy of a scan outlasts it.
func (all *openScans) closeAll() {
	all.mu.Lock()
	entries := slices.Clone(all.entries)
	all.mu.Unlock()
	for _, e := range entries {
		all.close(e)
	}
}
