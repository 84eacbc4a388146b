// Package node wires the running node together. Its subpackages each do one job:
//
//	datadir, spool, index   the data folder, which is the truth
//	intake, watch           what comes in, and when a series is complete
//	queue                   dispatch over NATS
//	jobs, worker            analyses and the commit of their results
//	delivery, commitment    what goes out
//	retention               what is removed
package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"syscall"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/commitment"
	"dentinel/internal/node/datadir"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/index"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/spool"
	"dentinel/internal/node/worker"
)

// Node is a DICOM node that holds its ports and its data folder.
type Node struct {
	settings *conf.Settings
	log      *slog.Logger

	dicomListener, httpListener net.Listener

	dir      *datadir.Dir
	index    *index.Index
	spool    *spool.Spool
	queue    *queue.Queue
	worker   *worker.Worker
	couriers map[string]*delivery.Courier       // by destination
	remotes  map[string]dimse.Remote            // of destinations, by AE title
	clerks   map[conf.AETitle]*commitment.Clerk // by modality

	mu           sync.Mutex
	associations map[string]int // open, by calling AE title
}

// Open does everything that can fail at the start. Program is the dentinel binary, which runs the analyses.
func Open(ctx context.Context, settings *conf.Settings, program string, log *slog.Logger) (*Node, error) {
	n := &Node{settings: settings, log: log, associations: map[string]int{}}
	n.worker = &worker.Worker{Program: program, Settings: settings.Analysis, Log: log}
	for _, step := range []func(context.Context) error{n.listen, n.worker.Check, n.openData, n.meetPeers} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, n.close())
		}
	}
	return n, nil
}

// DICOMAddress is where the node listens for associations.
func (n *Node) DICOMAddress() string { return n.dicomListener.Addr().String() }

func (n *Node) listen(ctx context.Context) (err error) {
	if n.dicomListener, err = listen(ctx, "dicom.listen", n.settings.DICOM.Listen); err != nil {
		return err
	}
	if n.httpListener, err = listen(ctx, "http.listen", n.settings.HTTP.Listen); err != nil {
		return err
	}
	secure, err := n.settings.DICOM.TLS.Config()
	if secure != nil {
		n.dicomListener = tls.NewListener(n.dicomListener, dimse.TLSProfile(secure))
	}
	return err
}

func listen(ctx context.Context, key string, address conf.Address) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(address))
	switch {
	case err == nil:
		return listener, nil
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is already in use; stop the program that listens there, or set another port in %s", address, key)
	case errors.Is(err, syscall.EACCES):
		return nil, fmt.Errorf("this user may not listen on %s; set a port above 1023 in %s, or grant CAP_NET_BIND_SERVICE", address, key)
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
	if n.spool, err = spool.Open(n.dir, func(id string) (int64, error) { return n.index.SettledSize(ctx, id) }); err != nil {
		return err
	}
	n.queue, err = queue.Open(n.settings.NATS, n.dir.ID, n.dir.Path(datadir.Work, "nats"), n.log)
	return err
}

func (n *Node) meetPeers(ctx context.Context) (err error) {
	s := n.settings
	n.couriers, n.remotes, n.clerks = map[string]*delivery.Courier{}, map[string]dimse.Remote{}, map[conf.AETitle]*commitment.Clerk{}
	for _, d := range s.Destinations {
		if n.couriers[d.Name], err = delivery.NewCourier(s, d, n.dir, n.index, n.log); err != nil {
			return err
		}
		if _, known := n.remotes[string(d.AETitle)]; !known && d.Address != "" {
			if n.remotes[string(d.AETitle)], err = delivery.Remote(s, d.AETitle, d.Address, d.TLS); err != nil {
				return err
			}
		}
	}
	for _, m := range s.Modalities {
		if !s.DICOM.Commitment.Enabled || m.Address == "" {
			continue
		}
		remote, err := delivery.Remote(s, m.AETitle, m.Address, m.TLS)
		if err != nil {
			return err
		}
		n.clerks[m.AETitle] = &commitment.Clerk{
			Modality: remote, Timeout: s.DICOM.Commitment.Timeout, Backoff: n.backoff(),
			Spool: n.spool, Index: n.index, Log: n.log.With("modality", m.AETitle),
		}
	}

	// A restart often follows a mend, so nothing waits out its pause.
	debts, err := n.index.Hasten(ctx)
	for _, debt := range debts {
		if n.couriers[debt.Destination] == nil {
			n.log.Warn("objects are owed to a destination that is not in the settings; they go once one has that name again",
				"destination", debt.Destination, "objects", debt.Objects)
		}
	}
	return err
}

func (n *Node) backoff() retry.Backoff {
	return retry.Backoff{First: n.settings.Delivery.RetryAfter, Max: n.settings.Delivery.RetryMax}
}

// close releases whatever Open got to.
func (n *Node) close() (err error) {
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
