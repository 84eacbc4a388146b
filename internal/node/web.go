package node

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"dentinel/internal/node/metrics"
)

const checkTimeout = 3 * time.Second

// handler serves /healthz, which says that the process is alive, /readyz and /metrics, and leaves the rest to the
// console. These three need no login, so they name what fails and leave the details to the log.
func (n *Node) handler() http.Handler {
	mux := http.NewServeMux()
	if n.console != nil {
		mux.Handle("/", n.console)
	}
	mux.Handle("GET /metrics", n.metrics.Handler(n.gauges))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := n.Ready(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}

// Ready returns why the node cannot take and analyse a scan. A destination that is down does not count, since its
// results wait on disk.
func (n *Node) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	switch {
	case n.stopping.Load():
		return errors.New("the node is stopping")
	case n.dir.Room(0) != nil:
		return errors.New("the data folder's disk is unreachable, or has less free than storage.reserve")
	case n.index.Ping(ctx) != nil:
		return errors.New("the index is damaged or does not answer; check the disk, and restart the node")
	case n.queue.Ping(ctx) != nil:
		return errors.New("NATS JetStream does not answer, or refuses what the node needs; the log says why")
	}
	return n.analysis.ready()
}

func (n *Node) gauges(ctx context.Context) (g metrics.Gauges, err error) {
	status, err := n.admin.Node.Status(ctx)
	if err != nil {
		return g, err
	}
	modalities, err := n.admin.Peers.Modalities(ctx)
	if err != nil {
		return g, err
	}
	g = metrics.Gauges{
		Ready: status.Problem == "", Paused: status.Paused, Reloaded: !n.reloadFailed.Load(),
		Associations: status.Associations, DiskFree: status.DiskFree, DiskReserve: status.DiskReserve,
		AuditOwed: status.AuditOwed,
		Scans:     map[string]int{}, Contacts: map[string]time.Time{}, Owed: map[string]metrics.Owed{},
	}
	for state, count := range status.Scans {
		g.Scans[string(state)] = count
	}
	for _, m := range modalities {
		g.Contacts[string(m.AETitle)] = m.LastContact
	}
	for _, d := range n.Settings().Destinations {
		g.Owed[d.Name] = metrics.Owed{}
	}
	for _, debt := range status.Debts {
		g.Owed[debt.Destination] = metrics.Owed{Objects: debt.Objects, Oldest: debt.Oldest}
	}
	g.Queued, g.OldestQueued, err = n.index.Backlog(ctx)
	return g, err
}
