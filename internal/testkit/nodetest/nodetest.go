// Package nodetest runs a node as a process of its own, for tests.
package nodetest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// Node is a program that is run as "PROGRAM serve --config FILE".
type Node struct {
	Dir     string // holds the settings, the log and the data folder
	Address string // for DICOM
	HTTP    string
	Command string   // in place of "serve", for a process of another kind
	Env     []string // further variables
	// Secrets must never be in the log or in a file's name. The test fails at its end if one is.
	Secrets []string

	t       testing.TB
	program string
	process *exec.Cmd
	exited  chan struct{}
}

// New returns a node that has not started. Whatever runs at the end of the test is killed.
func New(t testing.TB, program string) *Node {
	n := &Node{Dir: t.TempDir(), Address: peertest.FreeAddress(t), HTTP: peertest.FreeAddress(t), t: t, program: program}
	t.Cleanup(func() {
		n.Stop(syscall.SIGKILL)
		n.checkSecrets()
		if t.Failed() {
			t.Log("the node's log:\n", n.Log())
		}
	})
	return n
}

// Configure writes the settings. The addresses, and short pauses between tries, come from variables.
func (n *Node) Configure(format string, args ...any) *Node {
	must.Succeed(n.t, os.WriteFile(filepath.Join(n.Dir, "settings.yaml"), fmt.Appendf(nil, format, args...), 0o600))
	return n
}

// Launch starts the process, and does not wait for it.
func (n *Node) Launch() {
	n.t.Helper()
	log, err := os.OpenFile(filepath.Join(n.Dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must.Succeed(n.t, err)
	defer func() { _ = log.Close() }()
	process, exited := exec.Command(n.program, cmp.Or(n.Command, "serve"), "--config",
		filepath.Join(n.Dir, "settings.yaml")), make(chan struct{})
	process.Env = append(os.Environ(), "DENTINEL_DICOM_LISTEN="+n.Address, "DENTINEL_HTTP_LISTEN="+n.HTTP,
		"DENTINEL_LOG_LEVEL=debug",
		"DENTINEL_DELIVERY_RETRY_AFTER=100ms", "DENTINEL_DELIVERY_RETRY_MAX=500ms")
	process.Env = append(process.Env, n.Env...)
	process.Stdout, process.Stderr = log, log
	must.Succeed(n.t, process.Start())
	n.process, n.exited = process, exited
	go func() {
		_ = process.Wait() // Wait returns the status.
		close(exited)
	}()
}

// Start returns once the node listens.
func (n *Node) Start() *Node {
	n.t.Helper()
	before := n.Count("msg=listening")
	n.Launch()
	n.Await(before+1, "msg=listening")
	return n
}

// PID is that of the latest process.
func (n *Node) PID() int { return n.process.Process.Pid }

// Signal does not wait.
func (n *Node) Signal(signal syscall.Signal) {
	_ = n.process.Process.Signal(signal) // It may have exited.
}

// Wait returns the exit status.
func (n *Node) Wait() int {
	<-n.exited
	return n.process.ProcessState.ExitCode()
}

// Exited does not wait.
func (n *Node) Exited() bool {
	select {
	case <-n.exited:
		return true
	default:
		return false
	}
}

// Stop sends a signal and returns the exit status.
func (n *Node) Stop(signal syscall.Signal) int {
	if n.process == nil {
		return 0
	}
	n.Signal(signal)
	return n.Wait()
}

// CPUTime stops the process, and returns the processor time that it and its children have used.
func (n *Node) CPUTime() time.Duration {
	n.Stop(syscall.SIGKILL)
	return n.process.ProcessState.UserTime() + n.process.ProcessState.SystemTime()
}

// Log returns what all runs have printed.
func (n *Node) Log() string {
	text, _ := os.ReadFile(filepath.Join(n.Dir, "log")) // There is none before the first run.
	return string(text)
}

// Count returns how many lines of the log hold all the parts.
func (n *Node) Count(parts ...string) (count int) {
lines:
	for line := range strings.Lines(n.Log()) {
		for _, part := range parts {
			if !strings.Contains(line, part) {
				continue lines
			}
		}
		count++
	}
	return count
}

// Await waits until so many lines of the log hold all the parts.
func (n *Node) Await(count int, parts ...string) {
	n.t.Helper()
	peertest.Eventually(n.t, fmt.Sprintf("%d lines with %q", count, parts), func() bool {
		if n.Exited() && n.Count(parts...) < count {
			n.t.Fatalf("the node exited before it logged %q", parts)
		}
		return n.Count(parts...) >= count
	})
}

// Get returns the status and body of an HTTP path.
func (n *Node) Get(path string) (int, string) {
	n.t.Helper()
	response, err := http.Get("http://" + n.HTTP + path)
	must.Succeed(n.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must.Succeed(n.t, err)
	return response.StatusCode, string(body)
}

func (n *Node) checkSecrets() {
	public := n.Log()
	_ = filepath.WalkDir(filepath.Join(n.Dir, "data"), func(path string, _ os.DirEntry, _ error) error {
		public += path + "\n"
		return nil
	})
	for _, secret := range n.Secrets {
		if strings.Contains(public, secret) {
			n.t.Errorf("%q is in the log or in a file's name", secret)
		}
	}
	if strings.Contains(public, "DATA RACE") || strings.Contains(public, "internal error") {
		n.t.Error("the node had a data race or a panic")
	}
}
