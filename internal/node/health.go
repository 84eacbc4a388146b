package node

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

const checkTimeout = 3 * time.Second

// health serves /healthz, which says that the process is alive, and /readyz, which says that it can take
// and analyse a scan. A destination that is down fails neither: its results wait on disk.
// They need no login, so they name what fails and leave the details to the log.
func (n *Node) health(running context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
		defer cancel()
		if err := n.ready(ctx, running); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}

func (n *Node) ready(ctx, running context.Context) error {
	switch {
	case running.Err() != nil:
		return errors.New("the node is stopping")
	case n.dir.Room(0) != nil:
		return errors.New("the data folder's disk is unreachable, or has less free than storage.reserve")
	case n.index.Ping(ctx) != nil:
		return errors.New("the index does not answer")
	case n.queue.Ping(ctx) != nil:
		return errors.New("NATS JetStream does not answer")
	}
	return nil
}
