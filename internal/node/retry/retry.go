// Package retry holds what the node's loops need in order to outlast any failure.
package retry

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"time"
)

// Backoff is a pause that doubles with each failure, up to a cap.
type Backoff struct{ First, Max time.Duration }

// After returns the pause after some failures in a row, counted from 1.
func (b Backoff) After(failures int) time.Duration {
	pause := b.First
	for ; failures > 1 && pause < b.Max; failures-- {
		pause *= 2
	}
	return min(pause, b.Max)
}

// Sleep waits, and reports whether ctx lasted that long.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// Recover turns a panic into an error. It leaves out a value that could hold a patient's details.
func Recover(run func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("internal error: %w\n%s", cause, debug.Stack())
		default:
			err = fmt.Errorf("internal error: %T\n%s", cause, debug.Stack())
		}
	}()
	return run()
}

// ErrorLog logs a recurring error once, and its end, so that an outage does not flood the log.
type ErrorLog struct{ last string }

// Report takes the result of each try. What fails because ctx has ended is not worth a line.
func (e *ErrorLog) Report(ctx context.Context, log *slog.Logger, message string, err error) {
	switch {
	case ctx.Err() != nil:
	case err == nil && e.last != "":
		e.last = ""
		log.Info("recovered", "from", message)
	case err != nil && err.Error() != e.last:
		e.last = err.Error()
		log.Error(message, "error", err)
	}
}
