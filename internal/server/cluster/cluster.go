// Package cluster is what the replicas of a server share, in NATS JetStream: entries
// in a key-value bucket, their files in an object store, leases, a work queue, and
// connections to each other. docs/cluster.md says what each step relies on.
//
// No call waits long for NATS. Without a quorum it fails with ErrUnavailable.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/setmeet/setmeet/internal/failure"
)

const (
	// callMax is how long a call may go unanswered.
	callMax = 3 * time.Second
	// attemptMax is the limit on one attempt at a call that is harmless to repeat.
	attemptMax = time.Second
	// startMax allows for NATS nodes that start with the replica, and must first elect a leader.
	startMax = time.Minute
)

// ErrUnavailable is in every error that may pass once NATS has a quorum again.
var ErrUnavailable = errors.New("the cluster is unavailable")

// ErrFull means that NATS has reached a limit on its storage.
var ErrFull = errors.New("NATS has no room for this")

func unavailable(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnavailable, fmt.Sprintf(format, args...))
}

// A Cluster is one replica's connection to what the replicas share.
type Cluster struct {
	config Config
	logger *slog.Logger

	conn *nats.Conn
	js   jetstream.JetStream
	// bucket has the entries, and objects has their files.
	bucket  jetstream.KeyValue
	objects jetstream.ObjectStore
	// chunks is the stream behind objects.
	chunks jetstream.Stream
	queue  jetstream.Consumer
	// standalone is true once JetStream has said that it is in no cluster. Only Connect uses it.
	standalone bool

	// open ends at Close, which then waits for the workers.
	open    context.Context
	close   context.CancelFunc
	workers sync.WaitGroup

	mirror mirror
	// lost is true once NATS is known to have lost writes.
	lost atomic.Bool
	// retired is true after Retire, which signals renewNow so that the others learn of it.
	retired  atomic.Bool
	renewNow chan struct{}

	mu   sync.Mutex
	term *Term
	// uploads are those under way.
	uploads map[*Upload]bool
}

// Connect joins the cluster, and creates its streams if it is the first to.
func Connect(ctx context.Context, config Config, logger *slog.Logger) (*Cluster, error) {
	config = config.WithDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	options, err := config.options(logger)
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(config.URL, options...)
	if errors.As(err, new(*url.Error)) {
		// That error quotes the URL, which may hold a password.
		return nil, failure.New(failure.BadOption, "cannot connect to NATS: its address is not a URL").
			Advise("{nats} takes one such as nats://HOST:4222")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w", err)
	}
	c := &Cluster{
		config:   config,
		logger:   logger,
		conn:     conn,
		mirror:   newMirror(),
		renewNow: make(chan struct{}, 1),
		uploads:  map[*Upload]bool{},
	}
	c.open, c.close = context.WithCancel(context.Background())
	c.term = c.newTerm()
	if err := c.join(ctx); err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot use JetStream: %w", err)
	}
	c.workers.Go(c.keepLease)
	c.workers.Go(c.keepCollecting)
	return c, nil
}

// join opens the streams, fills the mirror, and takes the first lease.
func (c *Cluster) join(ctx context.Context) (err error) {
	if c.js, err = jetstream.New(c.conn); err != nil {
		return err
	}
	if err := c.retryAtStart(ctx, c.openStreams); err != nil {
		return err
	}
	c.workers.Go(c.keepWatching)
	c.workers.Go(c.serveBarriers)
	return c.retryAtStart(ctx, func(context.Context) error {
		if err := c.Sync(); err != nil {
			return err
		}
		if err := c.renew(); err != nil {
			return err
		}
		return c.Sync() // The mirror must hold the replica's own lease.
	})
}

// Close gives up the lease, so that others need not wait for it to run out.
// Nothing may be acting under it any longer.
func (c *Cluster) Close() {
	c.close()
	c.workers.Wait()
	if term := c.Term(); term.revision != 0 && !c.lost.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), attemptMax)
		defer cancel()
		_ = c.bucket.Purge(ctx, termKey(term.ID)) // If this fails, the lease runs out.
	}
	c.conn.Close()
}

// sleep waits for d or for the end of ctx, and reports whether ctx still lasts.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// signal wakes the reader of a channel that has room for one value, unless it is due to wake already.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
