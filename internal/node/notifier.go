package node

import (
	"context"
	"slices"
	"sync"
)

// A notifier tells the node's loops of an event, so that none has to wait for its next poll. Its zero value is ready to
// use.
type notifier struct {
	mu        sync.Mutex
	listeners []*func()
}

// Listen registers a function for Notify to call, until stop is called. The function must not block.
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

// Notify calls every listener.
func (n *notifier) Notify() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, call := range n.listeners {
		(*call)()
	}
}

// RunEach keeps one goroutine in run for each name. At each notification it lists the names again, starts the new ones
// and stops those that have gone. It returns once ctx has ended and all of them have returned.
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
