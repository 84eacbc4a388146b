// Package released tests that what a release offered, and what it stored, still works. See README.md.
package released

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// release holds what was taken from the released commit.
const release = "testdata/2fa89c3"

var record = flag.String("record", "", "write today's lists into this folder, for a new release")

// scratch holds the program, which the tests share.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "dentinel-released-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	out := filepath.Join(scratch, "bin", "dentinel")
	return exec.CommandContext(context.Background(), "go", "build", "-o", out, "dentinel/cmd/dentinel").CombinedOutput()
})

// program returns today's binary, beside the lib folder that holds ONNX Runtime.
func program(t *testing.T) string {
	t.Helper()
	lib := filepath.Join(peertest.Root(t), "lib")
	if _, err := os.Stat(lib); err != nil {
		peertest.Missing(t, "ONNX Runtime", "scripts/fetch-runtime")
	}
	if output, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if err := os.Symlink(lib, filepath.Join(scratch, "lib")); !os.IsExist(err) {
		must.Succeed(t, err)
	}
	return filepath.Join(scratch, "bin", "dentinel")
}

// dentinel runs a command that must succeed, and returns what it prints.
func dentinel(t *testing.T, args ...string) string {
	t.Helper()
	return peertest.Run(t, program(t), args...)
}

// unpack copies entries of the samples' archive into a folder, and returns that folder.
func unpack(t *testing.T, dir string, entries ...string) string {
	t.Helper()
	peertest.Tool(t, "xz", "xz-utils")
	args := []string{"--extract", "--no-same-owner", "--file", release + "/samples.tar.xz", "--directory", dir}
	peertest.Run(t, "tar", append(args, entries...)...)
	return dir
}

// stored returns what the release has under a name. With -record it also saves today's text under that name.
func stored(t *testing.T, name, today string) string {
	t.Helper()
	if *record != "" {
		file, err := os.OpenFile(filepath.Join(*record, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		must.Succeed(t, err)
		_, err = file.WriteString(today)
		must.Succeed(t, err)
		must.Succeed(t, file.Close())
	}
	return read(t, release, name)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must.Succeed(t, err)
	return string(text)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return value
}
