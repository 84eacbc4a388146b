package node

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

// wrapped returns a node that a line of shell starts. The line must end by becoming "$NODE" "$@".
func wrapped(t *testing.T, line string) *nodetest.Node {
	t.Helper()
	t.Parallel()
	script := filepath.Join(t.TempDir(), "node")
	// A child writes it, as a script cannot run while any fork of this process still has it open.
	peertest.Run(t, "/bin/sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, script, line)
	n := nodetest.New(t, script)
	n.Env = []string{"NODE=" + must.Get(os.Executable()), "DIR=" + n.Dir}
	return n
}

// systemCalls reads a trace. A sync counts when it has returned, and a write to a socket when it begins.
func systemCalls(trace string) (events []string) {
	call := regexp.MustCompile(`^(\d+) +(?:(\w+)\(\d+<([^>]*)>|<\.\.\. \w+ resumed>)`)
	unfinished := map[string]string{} // by thread
	for line := range strings.Lines(trace) {
		m := call.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		thread, name, file := m[1], m[2], m[3]
		event := unfinished[thread]
		delete(unfinished, thread)
		switch sync := strings.HasSuffix(name, "sync"); {
		case strings.HasPrefix(file, "socket:") && strings.Contains(line, `, "\4\0`): // a P-DATA-TF
			events = append(events, "answer")
		case sync && strings.HasSuffix(file, "/"+datadir.Spool):
			event = "sync folder"
		case sync && strings.HasSuffix(file, ".log"):
			event = "sync log"
		case strings.HasSuffix(file, ".log"):
			event = "write log"
		}
		if strings.Contains(line, "<unfinished") {
			unfinished[thread] = event
		} else if event != "" && !strings.Contains(line, "= -1") {
			events = append(events, event)
		}
	}
	return slices.Compact(events)
}

// A kill leaves the page cache intact, so only the kernel's own account shows this.
func TestTheWriteAndTheSyncsComeBeforeTheAnswer(t *testing.T) {
	strace := peertest.Tool(t, "strace", "strace")
	n := wrapped(t,
		"exec "+strace+` -D -f -y -s 4 -o "$DIR/trace" -e trace=write,pwrite64,writev,pwritev,fsync,fdatasync "$NODE" "$@"`)
	n.Configure("dicom: {quiet: 1h}\nmodalities: [{ae_title: CBCT}]").Start()
	push(t, n, "CBCT", scan("a", "jaws", 3))
	want := []string{
		"write log", "sync log", "sync folder", "answer",
		"write log", "sync log", "answer",
		"write log", "sync log", "answer",
		"write log", "sync log", // the release
	}
	var trace string
	peertest.Eventually(t, "the answer to the release", func() bool {
		trace = string(must.Get(os.ReadFile(filepath.Join(n.Dir, "trace"))))
		return strings.Contains(trace, `]>, "\6\0`)
	})
	if got := systemCalls(trace); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

const onSmallDisk = `mkdir -p "$DIR/data" && ` +
	`exec unshare -rm sh -c 'mount -t tmpfs -o size=36m none "$DIR/data" && exec "$NODE" "$@"' sh "$@"`

func TestADiskThatFillsLosesNothing(t *testing.T) {
	if exec.CommandContext(t.Context(), "unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run() != nil {
		t.Skip("this system allows no private mount")
	}
	n := wrapped(t, onSmallDisk)
	p := newPACS(t).start(t)
	n.Configure("dicom: {quiet: 1h}\nmodalities: [{ae_title: CBCT}]\nstorage: {reserve: 8MiB}\ndestinations: [%s]",
		p.entry("pacs", "")).Start()
	ballast := must.Get(os.Create(fmt.Sprintf("/proc/%d/root%s/data/ballast", n.PID(), n.Dir)))
	defer func() { _ = ballast.Close() }()
	must.Get(ballast.Write(make([]byte, 20<<20)))

	push(t, n, "CBCT", scan("a", "jaws", 16))
	large := scan("b", "jaws", 150)
	if _, err := offer(t.Context(), n, "CBCT", large); status(err) != dimse.StatusOutOfResources {
		t.Fatalf("a scan that reaches into the reserve: %v", err)
	}
	n.Await(1, "nearly full", "storage.reserve")

	// Something else takes even the reserve, and then gives it back.
	if _, err := ballast.Write(make([]byte, 32<<20)); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	n.Signal(completeSignal)
	n.Await(1, "msg=completed", "full")
	must.Do(ballast.Truncate(0))
	push(t, n, "CBCT", large)
	n.Signal(completeSignal)
	p.await(t, 10, "")
	for _, report := range p.held("sr") {
		if r := requestOf(report); r.Revision != 1 || r.PossiblyIncomplete ||
			len(r.Instances) != 16 && len(r.Instances) != 150 {
			t.Errorf("revision %d from %d instances", r.Revision, len(r.Instances))
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestReceivingTakesLittleMemoryAtAnySize(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector takes memory of its own")
	}
	const limit, senders = 100_000_000, 24
	n := newNode(t).Configure("dicom: {quiet: 1h}\nmodalities: [{ae_title: CBCT}]").Start()
	done := make(chan error)
	for sender := range senders {
		size := 3 << 20
		if sender == 0 {
			size = limit
		}
		head := encode(scan(fmt.Sprint(sender), "jaws", 1)[0].Delete(dicom.PixelData))
		head = binary.LittleEndian.AppendUint32(append(head, "\xe0\x7f\x10\x00OW\x00\x00"...), uint32(size))
		instance := must.Get(dimse.NewInstance(func() (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(bytes.NewReader(head), io.LimitReader(zeros{}, int64(size)))), nil
		}))
		go func() {
			client, err := dimse.Remote{Address: n.Address, CallingAE: "CBCT", CalledAE: "DENTINEL"}.Dial(t.Context(),
				[]dimse.Instance{instance})
			if err == nil {
				_, err = client.Store(t.Context(), instance)
				err = errors.Join(err, client.Close())
			}
			done <- err
		}()
	}
	for range senders {
		must.Do(<-done)
	}
	_, rest, _ := strings.Cut(string(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/status", n.PID())))), "VmHWM:")
	var kilobytes int
	if must.Get(fmt.Sscan(rest, &kilobytes)); kilobytes<<10 > limit {
		t.Errorf("the node took %d kB", kilobytes)
	}
}

func TestANativeFaultCostsThatJobAlone(t *testing.T) {
	n, p := startPair(t, oneScanner+"analysis: {workers: 2, timeout: 8s}", "")
	push(t, n, "CBCT", scan("a", "native hang", 16))
	n.Await(1, "msg=analysing")
	push(t, n, "CBCT", scan("b", "native crash", 16))
	push(t, n, "CBCT", scan("c", "jaws", 16))
	p.await(t, 1, "sr")
	p.await(t, 2, notice)
	for _, reason := range []string{"took longer than its limit", "stopped unexpectedly"} {
		if !slices.ContainsFunc(p.held(notice), func(report *dicom.Dataset) bool { return says(report, reason) }) {
			t.Errorf("no notice says %q", reason)
		}
	}
	if n.Count("the analysis crashed", "during cgo execution") != 3 {
		t.Error("the crash was not in native code, or not tried three times")
	}
}

func TestAFullDiskIsNotHeldAgainstAScan(t *testing.T) {
	n, p, makeRoom := startPatient(t)
	push(t, n, "CBCT", scan("a", "no room", 16))
	n.Signal(completeSignal)
	n.Await(4, "paused", "no room")
	makeRoom()
	if p.await(t, 1, "").String(dicom.SeriesDescription) == notice {
		t.Error("the job failed")
	}
}

func TestASenderThatStallsInMidInstanceStarvesNoOther(t *testing.T) {
	n, p := startPair(t, "dicom: {quiet: 100ms, idle_timeout: 1h}\nmodalities: [{ae_title: CBCT}]", "")
	for i := range 10 { // more than there are large buffers
		file := encode(scan(fmt.Sprint("stalled", i), "jaws", 1)[0].SetBytes(dicom.PixelData, make([]byte, 1<<20)))
		stall, never := io.Pipe()
		t.Cleanup(func() { never.CloseWithError(io.ErrClosedPipe) })
		meta, data, _, err := dicom.ReadMeta(bytes.NewReader(file))
		must.Do(err)
		instance := dimse.Instance{
			ClassUID: meta.SOPClassUID, InstanceUID: meta.SOPInstanceUID, Syntaxes: []string{meta.TransferSyntax},
			Open: func(string) (io.ReadCloser, error) { return io.NopCloser(io.MultiReader(data, stall)), nil },
		}
		client := must.Get(dimse.Remote{Address: n.Address, CallingAE: "CBCT", CalledAE: "DENTINEL"}.Dial(t.Context(),
			[]dimse.Instance{instance}))
		go func() { _, _ = client.Store(t.Context(), instance) }()
	}
	peertest.Eventually(t, "the stalled instances to overflow", func() bool {
		return slices.ContainsFunc(must.Get(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", n.PID()))), func(fd string) bool {
			target, _ := os.Readlink(fd)
			return strings.Contains(target, "incoming-")
		})
	})
	push(t, n, "CBCT", scan("a", "jaws", 16))
	p.await(t, 1, "sr")
}
