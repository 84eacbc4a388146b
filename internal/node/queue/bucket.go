package queue

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"dentinel/internal/node/retry"
)

const (
	// The client sends an object as fast as it can read it, and a server drops what it cannot store in time.
	// So a transfer goes in parts, each of which waits for the last, and which the other side can read meanwhile.
	partSize  = 8 << 20
	chunkSize = 512 << 10 // half of a server's default limit on a message
	// resultsRoom is what a bucket with a size has for results, beyond as much again as its scan.
	resultsRoom = 128 << 20
	// bucketTTL empties the buckets of a node that never comes back.
	bucketTTL      = time.Hour
	requestTimeout = 5 * time.Second // as the client has it for other requests
	pollInterval   = 50 * time.Millisecond
)

// Bucket is the object store of one analysis. Deleting it removes its files whole, with the chunks of a killed
// transfer. It has one replica: the data folder can fill another, and replication would keep copies in its logs.
type Bucket struct {
	store jetstream.ObjectStore
	lease time.Duration
}

func bucketName(node, run string) string { return "dentinel-" + node + "-" + run }

// CreateBucket makes the bucket for one of this node's runs, whose scan has so many bytes.
func (q *Queue) CreateBucket(ctx context.Context, run string, scanSize int64) (*Bucket, error) {
	config := jetstream.ObjectStoreConfig{Bucket: bucketName(q.node, run), TTL: bucketTTL}
	_, err := q.js.CreateObjectStore(ctx, config)
	// A size reserves storage, so a bucket has one only where the account demands it, and less if it has less to give.
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok &&
		refusal.ErrorCode == jetstream.ErrorCode(server.JSStreamMaxBytesRequired) {
		for room := resultsRoom + scanSize; err != nil && room >= partSize; room /= 2 {
			config.MaxBytes = scanSize + room
			_, err = q.js.CreateObjectStore(ctx, config)
		}
	}
	if err != nil {
		return nil, err
	}
	return q.OpenBucket(ctx, q.node, run)
}

// OpenBucket waits until a node has made the bucket and it answers, which on a cluster comes a moment later.
func (q *Queue) OpenBucket(ctx context.Context, node, run string) (*Bucket, error) {
	ctx, cancel := context.WithTimeout(ctx, q.Lease)
	defer cancel()
	for patience := 250 * time.Millisecond; ; patience = min(2*patience, requestTimeout) {
		try, cancel := context.WithTimeout(ctx, patience) // A server may stay silent about a stream that is being made.
		store, err := q.js.ObjectStore(try, bucketName(node, run))
		if err == nil {
			_, err = store.GetInfo(try, "nothing")
		}
		cancel()
		if errors.Is(err, jetstream.ErrObjectNotFound) {
			return &Bucket{store, q.Lease}, nil
		} else if !retry.Sleep(ctx, pollInterval) {
			return nil, cmp.Or(err, ctx.Err())
		}
	}
}

// DeleteBuckets deletes this node's buckets, but for those of the runs that are wanted.
func (q *Queue) DeleteBuckets(ctx context.Context, wanted func(run string) bool) error {
	if err := q.connected(); err != nil {
		return err
	}
	listing, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var runs []string
	names := q.js.ObjectStoreNames(listing)
	for name := range names.Name() {
		if run, ours := strings.CutPrefix(name, bucketName(q.node, "")); ours {
			runs = append(runs, run)
		}
	}
	err := names.Error()
	for _, run := range runs {
		if wanted(run) {
			continue
		}
		if fault := q.js.DeleteObjectStore(ctx, bucketName(q.node, run)); fault != nil &&
			!errors.Is(fault, jetstream.ErrBucketNotFound) {
			err = fault
		}
	}
	return err
}

func partName(name string, part int) string { return fmt.Sprint(name, ".", part) }

// Put stores what write gives, under a name. The last part is the one that is not full.
func (b *Bucket) Put(ctx context.Context, name string, write func(io.Writer) error) error {
	from, to := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		to.CloseWithError(write(to))
	}()
	defer func() {
		_ = from.Close()
		<-written
	}()
	for part := 0; ; part++ {
		ctx, cancel := context.WithTimeout(ctx, b.lease)
		meta := jetstream.ObjectMeta{Name: partName(name, part), Opts: &jetstream.ObjectMetaOptions{ChunkSize: chunkSize}}
		info, err := b.store.Put(ctx, meta, wholeChunks{io.LimitReader(from, partSize)})
		cancel()
		if err != nil || info.Size < partSize {
			return err
		}
	}
}

// wholeChunks fills each buffer, as the client makes a message of each read.
type wholeChunks struct{ io.Reader }

func (r wholeChunks) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Reader.Read(p[n:])
		n += more
	}
	return n, err
}

// Get reads what is or will be Put under a name, until ctx ends, which it must.
// It gives no byte of a part before the part's digest is checked.
func (b *Bucket) Get(ctx context.Context, name string) io.Reader {
	from, to := io.Pipe()
	// The client's reads heed a deadline but no cancellation, so they have a goroutine of their own.
	context.AfterFunc(ctx, func() { to.CloseWithError(context.Cause(ctx)) })
	go func() {
		var buffer bytes.Buffer
		var err error
		for part, size := 0, int64(partSize); err == nil && size == partSize; part++ {
			if err = b.getPart(ctx, partName(name, part), &buffer); err == nil {
				size, err = buffer.WriteTo(to)
			}
		}
		to.CloseWithError(err)
	}()
	return from
}

func (b *Bucket) getPart(ctx context.Context, name string, into *bytes.Buffer) error {
	ctx, cancel := context.WithTimeout(ctx, b.lease)
	defer cancel()
	object, err := b.store.Get(ctx, name)
	for errors.Is(err, jetstream.ErrObjectNotFound) && retry.Sleep(ctx, pollInterval) {
		object, err = b.store.Get(ctx, name)
	}
	if err != nil {
		return err
	}
	defer func() { _ = object.Close() }()
	info, err := object.Info()
	if err != nil {
		return err
	} else if info.Size > partSize {
		return fmt.Errorf("%s is larger than a part", name)
	}
	into.Grow(int(info.Size) + bytes.MinRead)
	_, err = into.ReadFrom(object)
	return err
}
