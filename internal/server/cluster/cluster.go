// Package cluster is what the replicas of a server share, in NATS JetStream: entries
// in a key-value bucket, their files in an object store, leases, a work queue, and
// connections to each other. docs/cluster.md says what each step relies on.
//
// No call waits long for NATS. Without a quorum it fails with ErrUnavailable.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// patience is how long a call may go unanswered, and attemptMax one try of a call
	// that is harmless to repeat.
	patience   = 3 * time.Second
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

// Config is api.NATS, which documents it.
type Config struct {
	URL                    string
	Creds, NKey            string
	TLSCert, TLSKey, TLSCA string
	Name                   string
	Replicas               int
	MaxBytes               int64
	Lease, Collect         time.Duration
}

// WithDefaults fills in the zero fields, but for Replicas, which depends on NATS.
func (c Config) WithDefaults() Config {
	c.Name = cmp.Or(c.Name, "setmeet")
	c.Lease = cmp.Or(c.Lease, 10*time.Second) // NATS takes up to 9 s to elect a leader
	c.Collect = cmp.Or(c.Collect, time.Minute)
	return c
}

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9_-]{1,32}$`)

func (c Config) options(logger *slog.Logger) ([]nats.Option, error) {
	switch {
	case !nameSyntax.MatchString(c.Name):
		return nil, errors.New("--nats-name takes up to 32 letters, digits, '_' and '-'")
	case c.Replicas < 0 || c.Replicas > 5:
		return nil, errors.New("--nats-replicas is from 1 to 5")
	case c.Lease < time.Second || c.Collect < time.Second:
		return nil, errors.New("--nats-lease and --nats-collect are at least 1s")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return nil, errors.New("--nats-tls-cert and --nats-tls-key go together")
	}
	options := []nats.Option{
		nats.Name("setmeet"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1), // or a write that was reported as failed would be sent much later
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(patience), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { logger.Warn("the connection to NATS is broken", "error", err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) { logger.Info("connected to NATS", "address", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { logger.Warn("NATS complains", "error", err) }),
	}
	if c.Creds != "" {
		options = append(options, nats.UserCredentials(c.Creds))
	}
	if c.TLSCert != "" {
		options = append(options, nats.ClientCert(c.TLSCert, c.TLSKey))
	}
	if c.TLSCA != "" {
		options = append(options, nats.RootCAs(c.TLSCA))
	}
	if c.NKey == "" {
		return options, nil
	}
	nkey, err := nats.NkeyOptionFromSeed(c.NKey)
	return append(options, nkey), err
}

// A Cluster is one replica's connection.
type Cluster struct {
	config Config
	logger *slog.Logger

	conn    *nats.Conn
	js      jetstream.JetStream
	bucket  jetstream.KeyValue
	objects jetstream.ObjectStore
	chunks  jetstream.Stream // behind objects
	queue   jetstream.Consumer

	open    context.Context
	close   context.CancelFunc
	workers sync.WaitGroup

	mirror        mirror
	lost, retired atomic.Bool
	renewNow      chan struct{}

	mu      sync.Mutex
	term    *Term
	uploads map[*Upload]bool
}

// Connect joins the cluster, and creates its streams if it is the first to.
func Connect(ctx context.Context, config Config, logger *slog.Logger) (*Cluster, error) {
	c := &Cluster{config: config.WithDefaults(), logger: logger, mirror: newMirror(), renewNow: make(chan struct{}, 1), uploads: map[*Upload]bool{}}
	options, err := c.config.options(logger)
	if err != nil {
		return nil, err
	}
	if c.conn, err = nats.Connect(config.URL, options...); err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w", withoutURL(err))
	}
	c.open, c.close = context.WithCancel(context.Background())
	c.term = c.newTerm()
	if c.js, err = jetstream.New(c.conn); err == nil {
		err = c.persist(ctx, c.createStreams)
	}
	if err == nil {
		c.workers.Go(c.follow)
		c.workers.Go(c.serveBarriers)
		err = c.persist(ctx, func(context.Context) error { return cmp.Or(c.Sync(), c.renew(), c.Sync()) })
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot use JetStream: %w", err)
	}
	c.workers.Go(c.keepLease)
	c.workers.Go(c.keepCollecting)
	return c, nil
}

// Close gives up the lease, so that others need not wait for it to run out.
// Nothing may be acting under it any longer.
func (c *Cluster) Close() {
	c.close()
	c.workers.Wait()
	if term := c.Term(); term.revision != 0 && !c.lost.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), attemptMax)
		defer cancel()
		_ = c.bucket.Purge(ctx, termKey(term.ID)) // or it runs out
	}
	c.conn.Close()
}

// sleep reports whether ctx has lasted that long.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
