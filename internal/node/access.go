package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

const lookupTimeout = 10 * time.Second

// accept lets a modality store and a destination query, each only from its own host. One peer may be both.
func (n *Node) accept(ctx context.Context, peer dimse.Peer) (services dimse.Services, err error) {
	s := n.Settings()
	if peer.CalledAE != string(s.DICOM.AETitle) {
		return services, fmt.Errorf("%w: expected %s; correct it on the peer, or change dicom.ae_title",
			dimse.ErrCalledAE, s.DICOM.AETitle)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var titles []conf.AETitle
	var hosts []conf.Host // of the entries with the caller's title
	isCaller := func(title conf.AETitle, host conf.Host) bool {
		if title != "" && !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
		if string(title) != peer.CallingAE {
			return false
		}
		hosts = append(hosts, host)
		return host.Matches(ctx, peer.Addr.Addr())
	}

	for _, m := range s.Modalities {
		if isCaller(m.AETitle, m.Host) {
			receiver := n.receiver(ctx, peer, m)
			services.Store, services.Closed = receiver, receiver.Closed
			if mayCommit(s, m) {
				services.Commit = n.committer(peer.CallingAE)
			}
		}
	}
	var names []string
	for _, d := range s.Destinations {
		if isCaller(d.AETitle, d.Host) {
			names = append(names, d.Name)
			services.Query = &results{node: n, peer: peer, as: names}
		}
	}

	switch {
	case services.Store != nil || services.Query != nil:
		return n.admit(peer, services)
	case hosts != nil:
		return services, fmt.Errorf("%w from this host: expected it from %s; correct its host in the settings",
			dimse.ErrCallingAE, hosts)
	}
	return services, fmt.Errorf("%w: expected one of %s; add it to modalities or destinations", dimse.ErrCallingAE, titles)
}

func (n *Node) reject(peer dimse.Peer, cause error) {
	n.metrics.Rejected()
	n.rejected.Add(peer, cause)
}

func (n *Node) receiver(ctx context.Context, peer dimse.Peer, m conf.Modality) *intake.Receiver {
	sender := spool.Sender{Name: peer.CallingAE, Shadow: m.Shadow, Charset: m.CharacterSet}
	receiver := intake.NewReceiver(n.spool, sender, func(id string) {
		n.audit.Note(ctx, index.Entry{Actor: peer.CallingAE, Address: peers.Host(peer), Action: audit.Store, Scan: id})
	}, n.log)
	receiver.OnStore = func(size int64, err error) {
		if err == nil {
			n.metrics.Received(peer.CallingAE, size)
		}
	}
	return receiver
}

// admit limits one AE title to three quarters of the associations, so that a peer that hangs and calls again cannot
// lock out the others.
func (n *Node) admit(peer dimse.Peer, services dimse.Services) (dimse.Services, error) {
	title, most := peer.CallingAE, n.settings.DICOM.MaxAssociations
	most -= most / 4
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.associations[title] >= most {
		return dimse.Services{},
			fmt.Errorf("%w: this title has %d associations open; if they are all at work, raise dicom.max_associations",
				dimse.ErrBusy, most)
	}
	n.associations[title]++
	n.metrics.Accepted()
	n.rejected.Admit(peer)
	closed := services.Closed
	services.Closed = func(cause error) {
		if closed != nil {
			closed(cause)
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		n.associations[title]--
	}
	return services, nil
}

// Associations counts those that are open.
func (n *Node) Associations() (open int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, count := range n.associations {
		open += count
	}
	return open
}
