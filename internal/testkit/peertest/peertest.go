// Package peertest finds and starts the outside programs that tests run against.
//
// A test that lacks a peer skips and names the package to install. With DENTINEL_TEST_PEERS=required it fails instead.
package peertest

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait. It is long because only a failing test spends it.
const patience = 2 * time.Minute

// Missing ends a test that lacks what the package pkg provides.
func Missing(t testing.TB, what, pkg string) {
	t.Helper()
	message := fmt.Sprintf("%s not found: install %s", what, pkg)
	if os.Getenv("DENTINEL_TEST_PEERS") == "required" {
		t.Fatal(message)
	}
	t.Skip(message)
}

// Tool returns the path of a program that the Debian package pkg provides.
func Tool(t testing.TB, name, pkg string) string {
	t.Helper()
	// The system's folders come first, because pynetdicom installs scripts under the names of DCMTK's tools.
	for _, candidate := range []string{"/usr/bin/" + name, "/usr/sbin/" + name, name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, name, "the Debian package "+pkg)
	return ""
}

var foundModules sync.Map

// Python returns an interpreter that has the modules: DENTINEL_TEST_PYTHON, or else python3.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python, err := exec.LookPath(cmp.Or(os.Getenv("DENTINEL_TEST_PYTHON"), "python3"))
	if err != nil {
		Missing(t, "Python", "the Debian package python3, or set DENTINEL_TEST_PYTHON")
	}
	const probe = "import importlib.util, sys; sys.exit(importlib.util.find_spec(sys.argv[1]) is None)"
	for _, module := range modules {
		if _, ok := foundModules.Load(module); ok {
			continue
		}
		if exec.CommandContext(t.Context(), python, "-c", probe, module).Run() != nil {
			Missing(t, "the Python module "+module, "the PyPI package "+module+", or set DENTINEL_TEST_PYTHON")
		}
		foundModules.Store(module, true)
	}
	return python
}

// Node returns Node.js, if NODE_PATH holds the packages.
func Node(t testing.TB, packages ...string) string {
	t.Helper()
	for _, name := range packages {
		if _, err := os.Stat(filepath.Join(os.Getenv("NODE_PATH"), name)); err != nil {
			Missing(t, name, "that npm package, and set NODE_PATH to its node_modules")
		}
	}
	return Tool(t, "node", "nodejs")
}

// Root returns the root of the repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// Shared returns a path in the folder ../shared beside the repository. Where that is absent the test skips, in CI too.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%s is absent", filepath.Join("..", "shared", filepath.Join(elem...)))
	}
	return path
}

// Listen listens on a free loopback port until the test ends.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

var givenAddresses sync.Map

// FreeAddress returns a loopback address, as host:port, on which nothing listens. It never returns one twice.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for {
		listener := Listen(t)
		address := listener.Addr().String()
		if _, given := givenAddresses.LoadOrStore(address, true); !given {
			_ = listener.Close()
			return address
		}
	}
}

// Port returns the port of a host:port address, as DCMTK's tools take it.
func Port(address string) string {
	return address[strings.LastIndexByte(address, ':')+1:]
}

func portNumber(address string) int {
	port, _ := strconv.Atoi(Port(address))
	return port
}

// Eventually polls until done reports true, and fails the test if that takes two minutes.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
