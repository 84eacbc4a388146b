package worker

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/queue"
	"dentinel/internal/node/retry"
)

// service is a worker in a process of its own.
type service struct {
	Worker
	settings *conf.Settings
	name     string
	kind     Kind
	scratch  scratch
	queue    *queue.Queue
	log      *slog.Logger
	busy     atomic.Int32
}

// Serve analyses the scans of every node of its kind on the NATS cluster, until ctx ends.
// It then takes no more, and gives those in progress the drain time.
func Serve(ctx context.Context, settings *conf.Settings, program string, log *slog.Logger) (err error) {
	host, _ := os.Hostname() // The name only has to be unique.
	s := &service{
		Worker: Worker{program, settings.Analysis}, settings: settings,
		name: host + "-" + strings.ToLower(rand.Text()[:6]), log: log,
	}
	if err := s.Check(ctx); err != nil {
		return err
	}
	if s.kind, err = KindOf(string(settings.Analysis.Bundle)); err != nil {
		return err
	}
	if s.scratch, err = newScratch(); err != nil {
		return err
	}
	defer s.scratch.remove()
	if s.queue, err = queue.Join(settings.NATS, log); err != nil {
		return err
	}
	defer s.queue.Close()

	draining, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var slots sync.WaitGroup
	pool := s.queue.Pool(s.kind.Pool())
	for range settings.Analysis.Workers {
		slots.Go(func() { pool.Consume(ctx, Backoff, func(offer string) error { return s.take(draining, offer) }) })
	}
	log.Info("working", "worker", s.name, "slots", settings.Analysis.Workers, "release", s.kind.Release,
		"model", s.kind.Model)
	for running := true; running; running = retry.Sleep(ctx, AnnounceEvery) {
		s.queue.Announce(Announcement{s.name, s.kind, settings.Analysis.Workers, int(s.busy.Load())})
	}
	s.queue.Announce(Announcement{Name: s.name, Kind: s.kind})
	log.Info("stopping", "drain", settings.Drain)
	defer time.AfterFunc(settings.Drain, abandon).Stop()
	slots.Wait()
	return nil
}
