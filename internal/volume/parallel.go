package volume

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// workers returns a group that runs one function on each core.
func workers(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	return group, ctx
}

// ErrPanic marks a fault of this program, and not of the scan.
var ErrPanic = errors.New("internal error in reading the scan")

// guarded turns a panic into an error, since no caller can recover one from another goroutine.
func guarded(work func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%w: %v", ErrPanic, cause)
			}
		}()
		return work()
	}
}

// each calls do for 0 to n-1 on all cores, until one call fails.
func each(ctx context.Context, n int, do func(i int) error) error {
	group, ctx := workers(ctx)
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		group.Go(guarded(func() error {
			for ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= n {
					return nil
				}
				if err := do(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		}))
	}
	return group.Wait()
}
