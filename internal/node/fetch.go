package node

import (
	"context"
	"net"

	"dentinel/conf"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/intake/fetch"
	"dentinel/internal/node/store/spool"
)

func (n *Node) openFetcher(ctx context.Context) (err error) {
	n.fetcher, err = fetch.Open(ctx, fetch.Config{
		Settings: n.Settings, Dir: n.dir, Index: n.index, Spool: n.spool, Log: n.log, Doubt: n.analysis.Doubt,
		Receiver: func(ctx context.Context, sender spool.Sender, from conf.Address) *intake.Receiver {
			host, _, _ := net.SplitHostPort(string(from))
			return n.receiver(ctx, sender, host)
		},
	})
	return err
}
