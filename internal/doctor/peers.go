package doctor

import (
	"context"
	"sync"

	"dentinel/internal/node/atna"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/queue"
	"dentinel/internal/results/llm"
)

func (d Doctor) nats(ctx context.Context) []Finding {
	switch {
	case d.Settings.NATS.URL == "" && d.Worker:
		return []Finding{Failed.on("NATS", "a worker needs the node's NATS server; set nats.url")}
	case d.Settings.NATS.URL == "":
		return []Finding{OK.on("NATS", "built in, on no port")}
	}
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	return []Finding{Failed.unless("NATS", queue.Check(ctx, d.Settings.NATS), "JetStream answers")}
}

func (d Doctor) rewriter(ctx context.Context) []Finding {
	r := d.Settings.Rewriter
	if r.URL == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	client, err := llm.New(llm.Config{URL: r.URL, Model: r.Model, APIKey: r.Key, Timeout: r.Timeout})
	if err == nil {
		_, err = client.Chat(ctx, "Answer in one word.", "Say OK.")
	}
	if err != nil {
		return []Finding{
			Warning.on("rewriter", "drafts go out as they are: %v; check the settings under rewriter, and its server", err),
		}
	}
	return []Finding{OK.on("rewriter", "it answers")}
}

func (d Doctor) auditRepository(ctx context.Context) []Finding {
	if d.Settings.Audit.Repository == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	return []Finding{
		Failed.unless(
			"audit",
			atna.New(d.Settings).Send(ctx, nil),
			"the repository at %s answers",
			d.Settings.Audit.Repository,
		),
	}
}

// destinations calls them all at once, so that several dead ones take no longer than one.
func (d Doctor) destinations(ctx context.Context) []Finding {
	findings := make([]Finding, len(d.Settings.Destinations))
	var calls sync.WaitGroup
	for i, destination := range d.Settings.Destinations {
		calls.Go(func() {
			format := "%s answers"
			if destination.HL7 != "" {
				format = "%s accepts a connection; only a report can show that it takes our messages"
			}
			findings[i] = Failed.unless("destination", delivery.Echo(ctx, d.Settings, destination), format, destination.Place())
			findings[i].Text = destination.Name + ": " + findings[i].Text
		})
	}
	calls.Wait()
	return findings
}
