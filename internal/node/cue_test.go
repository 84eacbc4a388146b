package node

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
	"github.com/nats-io/nats-server/v2/server"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/worker"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
)

// What the test binary's processes do on a test's cue.

const (
	natsCommand  = "nats-server"
	natsVariable = "TEST_NATS_SERVER" // a program to become
	gateVariable = "TEST_GATE"

	completeSignal = syscall.SIGUSR1 // ends the quiet time of each series
	eraseSignal    = syscall.SIGUSR2 // deletes each scan
)

// serveNATS does what nats-server's own main function does.
func serveNATS(path string) error {
	if program := os.Getenv(natsVariable); program != "" {
		return syscall.Exec(program, []string{program, "--config", path}, os.Environ())
	}
	options := must.Get(server.ConfigureOptions(flag.NewFlagSet(natsCommand, flag.ExitOnError),
		[]string{"--config", path}, nil, nil, nil))
	s := must.Get(server.NewServer(options))
	s.ConfigureLogger()
	must.Do(server.Run(s))
	s.WaitForShutdown()
	return nil
}

func work(path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	settings := must.Get(conf.Load(path))
	return worker.Serve(ctx, settings, must.Get(os.Executable()), settings.Log.Logger(os.Stderr))
}

func obeySignals(ctx context.Context, n *Node) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, completeSignal, eraseSignal)
	go func() {
		for cue := range signals {
			if cue == eraseSignal {
				for _, job := range must.Get(n.jobs.Due(ctx, 100)) {
					n.log.Info("erased", "error", n.Admin().Scans.Delete(ctx, admin.Actor{}, job.ID, true))
				}
				continue
			}
			for _, series := range slices.Backward(n.spool.Active()) {
				n.log.Info("completed", "error", n.analysis.Complete(ctx, series.ID))
			}
		}
	}()
}

// misbehave does what a scan's description says.
func misbehave(dir string, header *dicom.Dataset) {
	switch header.String(dicom.SeriesDescription) {
	case "crash":
		must.Do(syscall.Kill(os.Getpid(), syscall.SIGSEGV))
		time.Sleep(time.Hour)
	case "hang":
		must.Do(os.WriteFile(filepath.Join(dir, "pid"), []byte(strconv.Itoa(os.Getpid())), 0o600))
		time.Sleep(time.Hour)
	case "hoard":
		hoard := make([]byte, 300<<20)
		for i := 0; i < len(hoard); i += os.Getpagesize() {
			hoard[i] = 1
		}
		time.Sleep(time.Hour)
		runtime.KeepAlive(hoard)
	case "native crash":
		callC("strlen")
	case "native hang":
		for {
			callC("pause")
		}
	case "kills its worker":
		must.Do(syscall.Kill(os.Getppid(), syscall.SIGKILL))
		time.Sleep(time.Hour)
	case "no room":
		if _, err := os.Stat(filepath.Join(os.Getenv(gateVariable), "open")); err != nil {
			os.Exit(analyze.ExitDiskFull)
		}
	case "slow":
		time.Sleep(time.Second)
	case "gated":
		passGate(os.Getenv(gateVariable))
	}
}

// callC passes a null pointer.
func callC(name string) {
	purego.SyscallN(must.Get(purego.Dlsym(purego.RTLD_DEFAULT, name)), 0)
}

// passGate adds the parent's process ID to the file "arrivals", and waits for the file "open".
func passGate(gate string) {
	arrivals := must.Get(os.OpenFile(filepath.Join(gate, "arrivals"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	must.Get(fmt.Fprintln(arrivals, os.Getppid()))
	for ; ; time.Sleep(50 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(gate, "open")); err == nil {
			return
		}
	}
}
