package peertest

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	// Without this, DCMTK loses 40 ms on each message to Nagle's algorithm.
	cmd.Env = append(os.Environ(), "TCP_NODELAY=1")
	dieWithParent(cmd)
	return cmd
}

// Try runs a program and returns its standard output and error together.
func Try(t testing.TB, path string, args ...string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	output, err := command(ctx, path, args...).CombinedOutput()
	return string(output), err
}

// Run is Try for a program that must succeed.
func Run(t testing.TB, path string, args ...string) string {
	t.Helper()
	output, err := Try(t, path, args...)
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", filepath.Base(path), args, err, output)
	}
	return output
}

// DCMTK runs one of DCMTK's tools, which must succeed.
func DCMTK(t testing.TB, tool string, args ...string) string {
	t.Helper()
	return Run(t, Tool(t, tool, "dcmtk"), args...)
}

// A Process is a server that runs until it is stopped or the test ends.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start runs a server and waits until it accepts connections on address. A failed test shows the server's output.
func Start(t testing.TB, address, path string, args ...string) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	p := &Process{cmd: command(context.Background(), path, args...), log: log.Name(), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	name := filepath.Base(path)
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			output := p.Output()
			t.Logf("%s (%v) said:\n%s", name, p.cmd.ProcessState, output[max(0, len(output)-4000):])
		}
	})
	Eventually(t, name+" to listen on "+address, func() bool {
		select {
		case <-p.exited:
			t.Fatalf("%s exited: %v", name, p.cmd.ProcessState)
		default:
		}
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err == nil {
			_ = conn.Close()
		}
		return err == nil
	})
	return p
}

// Stop kills the server and waits for it to exit.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Output returns what the server has printed so far.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.log)
	return string(output)
}
