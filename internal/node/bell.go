package node

import (
	"context"
	"slices"
	"sync"
)

// bell tells the node's loops that there may be new work, so that none has to wait for its next poll.
// Its zero value is ready to use.
type bell struct {
	mu        sync.Mutex
	listeners []*func()
}

// Listen has each ring call a function, which must not block, until stop is called.
func (b *bell) Listen(call func()) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners = append(b.listeners, &call)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.listeners = slices.DeleteFunc(b.listeners, func(other *func()) bool { return other == &call })
	}
}

// Ring calls all who listen.
func (b *bell) Ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, call := range b.listeners {
		(*call)()
	}
}

// Staff keeps a call of run going for each of some names, which it asks for again at each ring.
// It returns once ctx has ended and they all have.
func (b *bell) Staff(ctx context.Context, names func() []string, run func(ctx context.Context, name string)) {
	rung := make(chan struct{}, 1)
	defer b.Listen(func() {
		select {
		case rung <- struct{}{}:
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
		case <-rung:
		}
	}
}
