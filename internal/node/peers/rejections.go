package peers

import (
	"slices"
	"sync"
	"time"

	"dentinel/dimse"
)

const maxRejections = 50

// Rejection is a caller that was turned away.
type Rejection struct {
	CallingAE, CalledAE, Host string
	Cause                     error // of the last
	Count                     int
	Last                      time.Time
}

// Rejections remembers the latest callers that were turned away. It is ready to use.
type Rejections struct {
	mu     sync.Mutex
	recent []Rejection // newest first
}

// Add counts a rejection. A caller that keeps trying has one entry, and so displaces no other.
func (r *Rejections) Add(peer dimse.Peer, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry := Rejection{peer.CallingAE, peer.CalledAE, Host(peer), cause, 1, time.Now()}
	if i := slices.IndexFunc(r.recent, func(old Rejection) bool { return old.is(peer) }); i >= 0 {
		entry.Count += r.recent[i].Count
		r.recent = slices.Delete(r.recent, i, i+1)
	}
	r.recent = slices.Insert(r.recent[:min(len(r.recent), maxRejections-1)], 0, entry)
}

// Drop forgets the rejections that are settled.
func (r *Rejections) Drop(settled func(Rejection) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent = slices.DeleteFunc(r.recent, settled)
}

// Admit forgets a caller that has since been let in.
func (r *Rejections) Admit(peer dimse.Peer) {
	r.Drop(func(old Rejection) bool { return old.CallingAE == peer.CallingAE && old.Host == Host(peer) })
}

// List returns them, newest first.
func (r *Rejections) List() []Rejection {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.recent)
}

func (r Rejection) is(peer dimse.Peer) bool {
	return r.CallingAE == peer.CallingAE && r.CalledAE == peer.CalledAE && r.Host == Host(peer)
}

// Host is a peer's IP address, as a modality's host would spell it.
func Host(peer dimse.Peer) string { return peer.Addr.Addr().Unmap().WithZone("").String() }
