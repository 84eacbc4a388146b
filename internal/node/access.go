package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/intake"
	"dentinel/internal/query"
)

const lookupTimeout = 10 * time.Second

// accept lets a modality store and a destination query, each only from its own host. One peer may be both.
func (n *Node) accept(ctx context.Context, peer dimse.Peer) (services dimse.Services, err error) {
	s := n.settings
	if peer.CalledAE != string(s.DICOM.AETitle) {
		return services, fmt.Errorf("%w: expected %s; correct it on the peer, or change dicom.ae_title", dimse.ErrCalledAE, s.DICOM.AETitle)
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
			receiver := intake.NewReceiver(n.spool, peer.CallingAE, n.log)
			services.Store, services.Closed = receiver, receiver.Closed
			if clerk, ok := n.clerks[m.AETitle]; ok {
				services.Commit = clerk
			}
		}
	}
	visible := results{node: n}
	for _, d := range s.Destinations {
		if isCaller(d.AETitle, d.Host) {
			visible.as = append(visible.as, d)
			services.Query = query.Handler{AETitle: peer.CalledAE, Source: visible, Destinations: visible.moveTo}
		}
	}

	switch {
	case services.Store != nil || services.Query != nil:
		return n.admit(peer.CallingAE, services)
	case hosts != nil:
		return services, fmt.Errorf("%w from this host: expected it from %s; correct its host in the settings", dimse.ErrCallingAE, hosts)
	}
	return services, fmt.Errorf("%w: expected one of %s; add it to modalities or destinations", dimse.ErrCallingAE, titles)
}

// admit keeps a quarter of the associations from any one title, so that a peer that hangs and redials starves no other.
func (n *Node) admit(title string, services dimse.Services) (dimse.Services, error) {
	most := n.settings.DICOM.MaxAssociations
	most -= most / 4
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.associations[title] >= most {
		return dimse.Services{}, fmt.Errorf("%w: this title has %d associations open; if they are all at work, raise dicom.max_associations", dimse.ErrBusy, most)
	}
	n.associations[title]++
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
