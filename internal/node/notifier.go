package node

import (
	"context"
	"slices"
	"sync"
)

// notifier tells the node's loops that there may be new work, so that none has to wait for its next poll.
// Its zero value is ready to use.
type notifier struct {
	mu        sync.Mutex
	listeners []*func()
}

// Listen has each ring call a function, which must not block, until stop is called.
func (n *notifier) Listen(call func()) (stop func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listeners = append(n.listeners, &call)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.listeners = slices.DeleteFunc(n.listeners, func(other *func()) bool { return other == &call })
	}
}

// Notify calls all who listen.
func (n *notifier) Notify() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, call := range n.listeners {
		(*call)()
	}
}

// RunEach keeps a call of run going for each of some names, which it asks for again at each ring.
// It returns once ctx has ended and they all have.
func (n *notifier) RunEach(ctx context.Context, names func() []string, run func(ctx context.Context, name string)) {
	notified := make(chan struct{}, 1)
	defer n.Listen(func() {
		select {
		case notified <- struct{}{}:
		default:
		}
	})()
	var all sync.WaitGroup
	defer all.Wait()
	for running := map[string]context.CancelFunc{}; ctx.Err() == nil; {
		wanted := names()
		for name, stop := range running {
			if !slices.Contains(wanted, name) {
				stop()
				delete(running, name)
			}
		}
		for _, name := range wanted {
			if running[name] == nil {
				own, stop := context.WithCancel(ctx)
				running[name] = stop
				all.Go(func() { run(own, name) })
			}
		}
		select {
		case <-ctx.Done():
		case <-notified:
		}
	}
}
