package node

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/peers"
)

// applyPeers runs at the start and after each change of the peers. Either may follow the repair of a destination, so
// every delivery that is waiting to be tried again becomes due at once.
func (n *Node) applyPeers(ctx context.Context) {
	s := n.Settings()
	n.metrics.AddPeers(s)
	defer n.Wake()
	_, err := n.jobs.Reconcile(ctx)
	if err := errors.Join(err, n.index.MakeDue(ctx, "")); err != nil {
		n.log.Error("cannot work out what is owed to the peers, and will try again", "error", err)
	}
	debts, _ := n.index.Debts(ctx) // If this fails, so did MakeDue, which is logged.
	for _, debt := range debts {
		if _, known := peers.Destination(s, debt.Destination); !known {
			n.log.Warn("objects are owed to a destination that is not in the settings; they go once one has that name again",
				"destination", debt.Destination, "objects", debt.Objects)
		}
	}
}

// Wake has each destination tried at once, whatever its last failure.
func (n *Node) Wake() {
	n.peersUp.Notify()
	n.newWork.Notify()
}

// runSenders runs two Senders for each destination, each on its own lane of the queue.
func (n *Node) runSenders(ctx, draining context.Context) {
	names := func() (names []string) {
		for _, d := range n.Settings().Destinations {
			names = append(names, d.Name)
		}
		return names
	}
	run := func(ctx context.Context, name, purpose string, forwards bool) {
		sender := &delivery.Sender{
			Name: name, Forwards: forwards, Settings: n.Settings, Reconcile: n.jobs.Reconcile, Dir: n.dir, Index: n.index,
			Audit: n.audit, Metrics: n.metrics, Log: n.log.With("destination", name),
		}
		lane := n.queue.Lane(purpose + name)
		defer n.peersUp.Listen(sender.Wake)()
		defer n.newWork.Listen(lane.Kick)()
		var reconciling sync.WaitGroup
		defer reconciling.Wait()
		reconciling.Go(func() { lane.Reconcile(ctx, min(time.Second, n.settings.Delivery.RetryAfter), sender.Due) })
		lane.Consume(ctx, delivery.Backoff(n.settings), func(seriesID string) error {
			return sender.Handle(draining, seriesID)
		})
	}
	n.peersUp.RunEach(ctx, names, func(ctx context.Context, name string) {
		var forwarding sync.WaitGroup
		defer forwarding.Wait()
		forwarding.Go(func() { run(ctx, name, "scans to ", true) })
		run(ctx, name, "to ", false)
	})
}

func mayCommit(s *conf.Settings, m conf.Modality) bool {
	return s.DICOM.Commitment.Enabled && m.Address != ""
}

// runCommitters runs a Committer for each modality that may ask for Storage Commitment.
func (n *Node) runCommitters(ctx context.Context) {
	titles := func() (titles []string) {
		s := n.Settings()
		for _, m := range s.Modalities {
			if mayCommit(s, m) {
				titles = append(titles, string(m.AETitle))
			}
		}
		return titles
	}
	n.peersUp.RunEach(ctx, titles, func(ctx context.Context, title string) { n.committer(title).Run(ctx) })
}

func (n *Node) committer(title string) *intake.Committer {
	return &intake.Committer{
		Modality: title, Timeout: n.settings.DICOM.Commitment.Timeout, Backoff: delivery.Backoff(n.settings),
		Spool: n.spool, Index: n.index, Log: n.log.With("modality", title),
		Remote: func() (dimse.Remote, error) {
			m, known := peers.Modality(n.Settings(), title)
			if !known {
				return dimse.Remote{}, fmt.Errorf("%s is no modality any more", title)
			}
			return delivery.Remote(n.settings, m.AETitle, m.Address, m.TLS)
		},
	}
}
