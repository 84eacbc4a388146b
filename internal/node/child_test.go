package node

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"dentinel/conf"
	"dentinel/internal/testkit/analyzetest"
	"dentinel/internal/testkit/must"
)

// TestMain lets the test binary stand in for dentinel: as a node or a worker that can be killed, and as an analysis
// without a model. It is also nats-server.
func TestMain(m *testing.M) {
	analyzetest.Analysis{Tiny: true, Before: misbehave}.RunIfChild()
	var err error
	switch {
	case len(os.Args) > 3 && os.Args[1] == "serve":
		err = serve(os.Args[3])
	case len(os.Args) > 3 && os.Args[1] == "worker":
		err = work(os.Args[3])
	case len(os.Args) > 3 && os.Args[1] == natsCommand:
		err = serveNATS(os.Args[3])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dentinel:", err)
		os.Exit(1)
	}
}

func serve(path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	settings := must.Get(conf.Load(path))
	n, err := Open(ctx, settings, must.Get(os.Executable()), settings.Log.Logger(os.Stderr))
	if err != nil {
		return err
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go n.ReloadOn(ctx, hangups, func() (*conf.Settings, error) { return conf.Load(path) })
	obeySignals(ctx, n)
	n.Mount(bareConsole{requests(n)})
	return n.Run(ctx)
}
