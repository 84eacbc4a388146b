package delivery

import (
	"cmp"
	"context"
	"net"
	"net/url"

	"github.com/dustin/go-humanize/english"

	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
)

// record adds a line to the audit log for each job of which the destination has taken something.
func (b *batch) record(ctx context.Context) {
	host, _, _ := net.SplitHostPort(string(cmp.Or(b.destination.Address, b.destination.HL7)))
	if web, err := url.Parse(b.destination.URL); err == nil && host == "" {
		host = web.Hostname()
	}
	for job, sum := range b.tallies {
		if sum.delivered > 0 {
			b.Audit.Note(ctx, index.Entry{
				Actor: b.Name, Address: host, Action: audit.Deliver, Scan: sum.scanID, Job: job,
				Detail: "received " + english.Plural(sum.delivered, "object", ""),
			})
		}
	}
}
