package worker

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"dentinel/internal/node/retry"
	"dentinel/internal/results/llm"
)

const (
	memoryInterval = 100 * time.Millisecond
	maxStderr      = 2 << 10
)

// limitError is why the worker ended a child, in words fit for a report.
type limitError string

func (e limitError) Error() string { return string(e) }

// exitError is a child that failed by itself.
type exitError struct {
	cause  error
	stderr []byte
}

func (e *exitError) Error() string { return fmt.Sprintf("%v: %q", e.cause, e.stderr) }

func (e *exitError) Unwrap() error { return e.cause }

// Write keeps the start, which names the cause of a panic.
func (e *exitError) Write(p []byte) (int, error) {
	e.stderr = append(e.stderr, p[:min(len(p), maxStderr-len(e.stderr))]...)
	return len(p), nil
}

// message returns the error that the child printed as it exited, or "".
func (e *exitError) message() string {
	for line := range strings.Lines(string(e.stderr)) {
		if text, ok := strings.CutPrefix(line, "dentinel: "); ok {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

func (w *Worker) runChild(ctx context.Context, rewriterKey string, args ...string) error {
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, w.Settings.Timeout,
		limitError(fmt.Sprint("the analysis took longer than its limit of ", w.Settings.Timeout)))
	defer cancel()

	exit := new(exitError)
	child := exec.CommandContext(ctx, w.Program, args...)
	child.Env = append(os.Environ(), fmt.Sprint("GOMEMLIMIT=", w.Settings.Memory/2), llm.KeyVariable+"="+rewriterKey)
	child.Stderr, child.SysProcAttr, child.WaitDelay = exit, bindToParent(), time.Second

	// The kernel kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := child.Start(); err != nil {
		return err
	}
	preferForOOMKill(child.Process.Pid)
	// Resident memory is polled, since a limit on address space would count what Go and ONNX Runtime reserve and never
	// use.
	go func() {
		for retry.Sleep(ctx, memoryInterval) {
			if residentBytes(child.Process.Pid) > int64(w.Settings.Memory) {
				kill(limitError("the analysis needed more memory than its limit of " + humanize.IBytes(uint64(w.Settings.Memory))))
			}
		}
	}()

	if exit.cause = child.Wait(); exit.cause == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return exit
}
