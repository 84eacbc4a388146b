package node

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
	"github.com/nats-io/nats-server/v2/server"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/admin/erasure"
	"dentinel/internal/node/worker"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
)

// What the test binary's processes do on a test's cue.

const (
	natsCommand  = "nats-server"
	natsVariable = "TEST_NATS_SERVER" // a program to become
	gateVariable = "TEST_GATE"

	completeSignal = syscall.SIGUSR1 // ends the quiet time of each series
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
	signal.Notify(signals, completeSignal)
	go func() {
		for range signals {
			for _, series := range slices.Backward(n.spool.Active()) {
				n.log.Info("completed", "error", n.analysis.Complete(ctx, series.ID))
			}
		}
	}()
}

// requests stands in for the console, which this package cannot import.
func requests(n *Node) http.Handler {
	api, patients := n.Admin(), n.Patients()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, id := r.Context(), r.FormValue("id")
		var reply any
		var err error
		switch action := strings.TrimPrefix(r.URL.Path, "/"); action {
		case "get":
			reply, err = api.Scans.Get(ctx, id)
		case "status":
			reply, err = api.Node.Status(ctx)
		case "destinations":
			reply = api.Peers.Destinations()
		case "damaged":
			reply, err = n.jobs.Damaged(ctx)
		case "sign":
			_, err = signAs(ctx, api, id)
		case "correct":
			_, err = api.Scans.CorrectIdentity(ctx, alice, id, identity.Of(ofB()[0]), drawTiny(ctx, api, false))
		case "release":
			err = api.Scans.Release(ctx, alice, id)
		case "retract":
			_, err = api.Scans.Retract(ctx, alice, id, "", true)
		case "delete":
			err = api.Scans.Delete(ctx, alice, id, true)
		case "erase":
			_, err = patients.Erase(ctx, alice, erasure.Who{PatientID: id}, false)
		case "save destination":
			var d conf.Destination
			must.Do(json.Unmarshal([]byte(id), &d))
			err = api.Peers.SaveDestination(ctx, alice, d, "")
		case "remove destination":
			err = api.Peers.RemoveDestination(ctx, alice, id)
		case "scrub":
			err = n.index.Scrub(ctx)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		_ = json.NewEncoder(w).Encode(reply) // The test may have stopped waiting.
	})
}

// ask has a node in another process do one of its requests, and decodes the reply into any further argument.
func ask(n *nodetest.Node, action, id string, replies ...any) error {
	response, err := http.PostForm("http://"+n.HTTP+"/"+url.PathEscape(action), url.Values{"id": {id}})
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return errors.New(string(body))
	}
	for _, reply := range replies {
		err = errors.Join(err, json.Unmarshal(body, reply))
	}
	return err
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

// bareConsole has no background work.
type bareConsole struct{ http.Handler }

func (bareConsole) Run(context.Context) {}
