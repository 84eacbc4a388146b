// Package node wires the running node together. Its subpackages each do one job:
//
//	admin                     what people do: listing, review and erasure
//	intake                    what comes in, and when a series is complete
//	lifecycle                 the rules, with no I/O: states, revisions, and what each destination is due
//	jobs                      those rules carried out: settling, commits, signatures, retraction and removal
//	delivery                  sending what is owed
//	atna                      sending the audit log to an audit repository
//	queue, dispatch, worker   who runs an analysis, over NATS
//	peers                     who may call, and who is called
//	metrics                   figures for Prometheus
//	store                     the data folder, which is the truth: spool, index, audit log and backups
//	retry                     pauses between the attempts of a loop
package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/jobs"
	"dentinel/internal/node/metrics"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/node/store/upgrade"
)

// Node is a DICOM node that holds its ports and its data folder.
type Node struct {
	settings *conf.Settings // as at the start; Settings has the peers that are in force
	log      *slog.Logger

	dicomListener, httpListener net.Listener
	console                     Console // nil if none is mounted

	dir      *datadir.Dir
	index    *index.Index
	spool    *spool.Spool
	queue    *queue.Queue
	peers    *peers.Registry
	jobs     *jobs.Jobs
	audit    *audit.Trail
	metrics  *metrics.Metrics
	admin    *admin.API
	analysis analysis

	newWork  notifier // notified when there may be something to analyse or deliver
	peersUp  notifier // notified when the peers change, or one that was down may be up
	rejected peers.Rejections
	removals sync.RWMutex

	stopping, reloadFailed atomic.Bool

	mu           sync.Mutex
	associations map[string]int // open, by calling AE title
}

// Open does everything that can fail at the start. Program is the dentinel binary, which runs the analyses.
func Open(ctx context.Context, settings *conf.Settings, program string, log *slog.Logger) (*Node, error) {
	n := &Node{
		settings: settings, log: log, metrics: metrics.New(), associations: map[string]int{},
	}
	openAnalysis := func(ctx context.Context) error { return n.openAnalysis(ctx, program) }
	for _, step := range []func(context.Context) error{n.listen, n.openData, n.openAudit, n.openJobs, openAnalysis} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, n.Close())
		}
	}
	n.admin = admin.New(admin.Parts{
		Dir: n.dir, Index: n.index, Spool: n.spool, Log: log, Removals: &n.removals,
		Jobs: n.jobs, Registry: n.peers, Rejected: &n.rejected, Trail: n.audit, Work: &n.analysis, Server: n,
	})
	return n, nil
}

// Admin is what people can see of the node and do to it.
func (n *Node) Admin() *admin.API { return n.admin }

// A Console gets all HTTP requests but those for the health checks and the metrics.
type Console interface {
	http.Handler
	// Run does its background work until ctx ends.
	Run(ctx context.Context)
}

// Mount gives the node its console. Call it before Run.
func (n *Node) Mount(console Console) { n.console = console }

// Settings returns those in force, which the caller must not change.
func (n *Node) Settings() *conf.Settings { return n.peers.Settings() }

// DICOMAddress is where the node listens for associations.
func (n *Node) DICOMAddress() string { return n.dicomListener.Addr().String() }

// HTTPAddress is where it listens for requests.
func (n *Node) HTTPAddress() string { return n.httpListener.Addr().String() }

func (n *Node) listen(ctx context.Context) (err error) {
	if n.dicomListener, err = listen(ctx, "dicom.listen", n.settings.DICOM.Listen); err != nil {
		return err
	}
	if n.httpListener, err = listen(ctx, "http.listen", n.settings.HTTP.Listen); err != nil {
		return err
	}
	secure, err := n.settings.DICOM.TLS.Config()
	if err != nil {
		return err
	} else if secure != nil {
		n.dicomListener = tls.NewListener(n.dicomListener, dimse.TLSProfile(secure))
	}
	if secure, err = n.settings.HTTP.TLS.Config(); secure != nil {
		n.httpListener = tls.NewListener(n.httpListener, secure)
	}
	return err
}

func listen(ctx context.Context, key string, address conf.Address) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(address))
	switch {
	case err == nil:
		return listener, nil
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is already in use; stop the program that listens there, or set another port in %s",
			address, key)
	case errors.Is(err, syscall.EACCES):
		return nil, fmt.Errorf("this user may not listen on %s; set a port above 1023 in %s, or grant CAP_NET_BIND_SERVICE",
			address, key)
	}
	return nil, fmt.Errorf("%w; set %s to an address of this machine", err, key)
}

func (n *Node) openData(ctx context.Context) (err error) {
	if n.dir, err = datadir.Open(string(n.settings.DataDir), int64(n.settings.Storage.Reserve)); err != nil {
		return err
	}
	if n.index, err = index.Open(ctx, n.dir.Path(datadir.Index)); err != nil {
		return err
	}
	settings, err := peers.Effective(n.settings)
	if err != nil {
		return err
	}
	if err := upgrade.Run(ctx, n.dir, n.index, settings, n.log); err != nil {
		return err
	}
	if n.spool, err = spool.Open(ctx, n.dir, n.index, settings); err != nil {
		return err
	}
	n.queue, err = queue.Open(n.settings.NATS, n.dir.ID, n.dir.Path(datadir.Work, "nats"), n.log)
	return err
}

func (n *Node) openJobs(ctx context.Context) (err error) {
	if n.peers, err = peers.Open(n.settings, n.dir, func() { n.applyPeers(context.WithoutCancel(ctx)) }); err != nil {
		return err
	}
	n.jobs = &jobs.Jobs{
		Settings: n.Settings, Dir: n.dir, Index: n.index, Audit: n.audit, Metrics: n.metrics, Log: n.log,
		Spool: n.spool, Started: time.Now(), Changed: n.newWork.Notify,
	}
	return nil
}

// Close releases what Open acquired. Call it only for a node that will not run, since Run calls it at its end.
func (n *Node) Close() (err error) {
	for _, listener := range []net.Listener{n.dicomListener, n.httpListener} {
		if listener != nil {
			_ = listener.Close() // Its server may have closed it.
		}
	}
	if n.queue != nil {
		n.queue.Close()
	}
	if n.index != nil {
		err = n.index.Close()
	}
	if n.dir != nil {
		err = errors.Join(err, n.dir.Close())
	}
	return err
}
