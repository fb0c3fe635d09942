// Package lockclient is a native process's part of the lock. It drives a lock.Member:
// it joins, keeps the time, mends the link to the server, makes direct links, and
// joins again when a membership ends under a waiter.
package lockclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/transport"
)

// DefaultTTL is the lease unless another is asked for.
const DefaultTTL = 10 * time.Second

// The outcomes that are no failure of the server.
var (
	ErrBusy   = errors.New("the lock is taken")
	ErrLost   = errors.New("the lock is lost: its lease could not be renewed")
	errClosed = errors.New("the lock has been closed")
)

// Config describes a Peer.
type Config struct {
	HTTP   *http.Client
	URL    *url.URL // of the lock
	Token  string
	Limits transport.Limits // Silence is how long a waiter bears a server that has gone

	TTL    time.Duration
	Listen string // for direct links; without it, all goes through the relay

	// Restarted, if not nil, is told that the server has restarted, and how long it keeps the lock shut.
	Restarted func(opensIn time.Duration)
}

// Notice is how much of the lease is left when a holder is told to get out.
func (c *Config) Notice() time.Duration { return c.TTL / 5 }

// Traffic counts packets on the link to the server, both ways, and those sent on
// direct links. The sum over all members counts each crossing of a link once.
type Traffic struct{ Messages, Bytes int64 }

func (t *Traffic) add(packet []byte) { t.Messages, t.Bytes = t.Messages+1, t.Bytes+int64(len(packet)) }

// A Peer takes one lock, for any number of goroutines in turn.
type Peer struct {
	Config
	label    string
	origin   time.Time
	listener net.Listener // may be nil
	turn     chan struct{}
	open     context.Context
	close    context.CancelCauseFunc

	mu      sync.Mutex // also guards the memberships
	current *membership
	held    *membership // which may have ended since it let the user in
	traffic Traffic
}

// New returns a peer that joins when it first wants the lock, and leaves when it
// has not for a lease.
func New(config Config) (p *Peer, err error) {
	if config.TTL = cmp.Or(config.TTL, DefaultTTL); config.TTL < lock.MinTTL || config.TTL > lock.MaxTTL {
		return nil, fmt.Errorf("a lease is from 10ms to 24h, not %v", config.TTL)
	}
	host, _ := os.Hostname() // the label is only for people
	p = &Peer{Config: config, label: fmt.Sprintf("%.20s:%d", host, os.Getpid()), origin: time.Now(), turn: make(chan struct{}, 1)}
	if config.Listen != "" {
		if p.listener, err = net.Listen("tcp", config.Listen); err != nil {
			return nil, err
		}
		go p.acceptLinks()
	}
	p.open, p.close = context.WithCancelCause(context.Background())
	return p, nil
}

func (p *Peer) now() lock.Time {
	t := time.Now()
	return lock.Time{Mono: t.Sub(p.origin), Wall: time.Duration(t.UnixNano())}
}

// Join connects to the server ahead of the first Lock.
func (p *Peer) Join(ctx context.Context) error {
	if err := p.takeTurn(ctx); err != nil {
		return err
	}
	defer func() { <-p.turn }()
	_, err := p.membership(ctx)
	return err
}

// Confirm returns nil once the server has said something new. A quiet link does not
// show that, so this is for one who has given up waiting and must know why.
func (p *Peer) Confirm(ctx context.Context) error {
	if err := p.takeTurn(ctx); err != nil {
		return err
	}
	defer func() { <-p.turn }()
	p.mu.Lock()
	m, asked := p.current, p.now()
	if m != nil {
		m.follow(asked, m.machine.Reconnected(asked))
	}
	p.mu.Unlock()
	for m != nil && m.alive.Err() == nil {
		if err := p.sleep(ctx, 2*time.Millisecond); err != nil {
			return while(err, errSilent)
		}
		p.mu.Lock()
		heard := m.heard
		p.mu.Unlock()
		if heard > asked.Mono {
			return nil
		}
	}
	_, err := p.membership(ctx)
	return err
}

// Lock waits for the lock. held ends with ErrLost when only Notice is left of the
// lease, and else at Unlock. The error is ctx's cause itself only if the link seemed sound; see Confirm.
func (p *Peer) Lock(ctx context.Context) (held context.Context, fence uint64, err error) {
	if err := p.takeTurn(ctx); err != nil {
		return nil, 0, err
	}
	return p.acquire(ctx, (*lock.Member).Acquire, true)
}

// TryLock is Lock, but fails with ErrBusy where another member has the lock or is
// in the queue, or may have it from before a restart.
func (p *Peer) TryLock(ctx context.Context) (held context.Context, fence uint64, err error) {
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	select {
	case p.turn <- struct{}{}:
		return p.acquire(ctx, (*lock.Member).Try, false)
	default:
		return nil, 0, ErrBusy
	}
}

func (p *Peer) takeTurn(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case p.turn <- struct{}{}: // far cheaper than the select below
		return nil
	default:
	}
	select {
	case p.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.open.Done():
		return errClosed
	}
}

// acquire has the turn, and keeps it if it succeeds.
func (p *Peer) acquire(ctx context.Context, ask asking, wait bool) (held context.Context, fence uint64, err error) {
	var failing time.Time // since when the server has confirmed no lease
	for connected := false; ; {
		var m *membership
		if m, err = p.rejoin(ctx, failing); err == nil {
			if held, fence, err = m.acquire(ctx, ask); err == nil {
				return held, fence, nil
			}
			connected = true
		} else if refused, ok := errors.AsType[*transport.StatusError](err); ok && wait && refused.Status == http.StatusServiceUnavailable {
			connected = true // the server is there, and another replica may be taking over
		}
		end, ended := errors.AsType[*ending](err)
		if ended && end.restarting && p.Restarted != nil {
			p.Restarted(end.retryAfter)
		}
		switch {
		case ended && end.restarting && !wait:
			err = ErrBusy
		case ended && (end.restarting || end.admitted):
			err = p.sleep(ctx, end.retryAfter)
			failing = time.Now()
		case ended || m == nil && connected && !isFinal(err) && ctx.Err() == nil:
			if failing.IsZero() {
				failing = time.Now()
			}
			if p.Limits.Silence <= 0 || time.Since(failing) < p.Limits.Silence {
				err = while(p.sleep(ctx, retryPause(p.TTL)), err)
			}
		}
		if err != nil {
			<-p.turn
			return nil, 0, err
		}
	}
}

// rejoin is membership, within what is left of the patience with a server that is failing.
func (p *Peer) rejoin(ctx context.Context, failing time.Time) (*membership, error) {
	if limit := p.Limits.Silence; limit > 0 && !failing.IsZero() {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, max(limit-time.Since(failing), time.Second), fmt.Errorf("gave up after %v", limit))
		defer stop()
	}
	return p.membership(ctx)
}

// while adds to the end of a wait, if it has ended, what was wrong at the time.
func while(end, trouble error) error {
	if end == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", end, trouble)
}

func (p *Peer) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.open.Done():
		return errClosed
	}
}

// membership returns the current one, or makes one. The caller has the turn.
func (p *Peer) membership(ctx context.Context) (*membership, error) {
	p.mu.Lock()
	m := p.current
	p.mu.Unlock()
	if m != nil {
		return m, nil
	}
	var hello lockproto.Hello
	socket, welcome, err := p.connect(ctx, &hello)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err = context.Cause(p.open); err == nil {
		p.current, err = p.begin(socket, hello, welcome)
	}
	if err != nil {
		socket.Abort()
	}
	return p.current, err
}

// Unlock lets the next member in. It returns ErrLost if the lease ran out first,
// so that another may have been inside as well.
func (p *Peer) Unlock() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held == nil {
		return cmp.Or(context.Cause(p.open), errors.New("the lock is not held"))
	}
	return p.unlock()
}

func (p *Peer) unlock() error {
	err := p.held.release()
	p.held = nil
	<-p.turn
	return err
}

// Remaining is how long the holder may stay if no renewal succeeds.
func (p *Peer) Remaining() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held == nil {
		return 0
	}
	return p.held.machine.Remaining(p.now())
}

// Traffic returns the totals so far.
func (p *Peer) Traffic() Traffic {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.traffic
}

// Close unlocks and leaves. It waits briefly for the server to hear of that, which
// spares the others the wait for a lease.
func (p *Peer) Close() (err error) {
	p.mu.Lock()
	if p.close(errClosed); p.held != nil {
		err = p.unlock()
	}
	var socket *transport.LockSocket
	if m := p.current; m != nil {
		socket = m.socket
		m.leave()
	}
	p.mu.Unlock()
	if p.listener != nil {
		_ = p.listener.Close() // fails only the second time
	}
	if socket != nil {
		<-socket.Done()
	}
	return err
}
