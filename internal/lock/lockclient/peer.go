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
	"github.com/setmeet/setmeet/internal/transport"
)

// DefaultTTL is the lease unless another is asked for.
const DefaultTTL = 10 * time.Second

var (
	// ErrBusy is TryLock's answer when the lock is taken.
	ErrBusy = errors.New("the lock is taken")
	// ErrLost means that a holder's lease could not be renewed.
	ErrLost = errors.New("the lock is lost: its lease could not be renewed")
	// ErrRevoked is the ErrLost of a holder whose membership was ended ahead of its lease.
	ErrRevoked = fmt.Errorf("%w: the server has ended every membership", ErrLost)
	// ErrHeldUp means that no one may enter until a silent member answers, or its lease runs out.
	ErrHeldUp = errors.New("the lock is closed, because a member that may hold it does not answer")

	errClosed  = errors.New("the lock has been closed")
	errNotHeld = errors.New("the lock is not held")
)

// Config describes a Peer.
type Config struct {
	HTTP *http.Client
	// URL is the lock's own, without the /join.
	URL   *url.URL
	Token string
	// Of the Limits only Silence matters. It is how long a waiter bears a server that has gone.
	Limits transport.Limits

	// TTL is the length of the lease. Zero stands for DefaultTTL.
	TTL time.Duration
	// Listen is the address at which to take direct links. Without it, all goes through the relay.
	Listen string

	// Restarted, if not nil, is told that the server has restarted, and how long it keeps the lock shut.
	Restarted func(opensIn time.Duration)
}

// Traffic counts packets on the link to the server, both ways, and those sent on
// direct links. The sum over all members counts each crossing of a link once.
type Traffic struct{ Messages, Bytes int64 }

func (t *Traffic) add(packet []byte) {
	t.Messages++
	t.Bytes += int64(len(packet))
}

// A Peer takes one lock, for any number of goroutines in turn.
type Peer struct {
	Config
	timing   lock.Timing
	label    string       // label names this process in the lock's status.
	origin   time.Time    // origin is the zero of the monotonic clock.
	listener net.Listener // listener is nil without direct links.

	// turn holds a value while a goroutine is asking for the lock or is inside.
	turn chan struct{}
	// open ends at Close.
	open       context.Context
	markClosed context.CancelCauseFunc

	mu      sync.Mutex  // mu also guards the memberships.
	current *membership // current is nil between memberships.
	held    *membership // held let the user in, and may have ended since.
	traffic Traffic
}

// New returns a peer that joins when it first wants the lock, and leaves when it
// has not wanted it for a lease.
func New(config Config) (*Peer, error) {
	config.TTL = cmp.Or(config.TTL, DefaultTTL)
	if config.TTL < lock.MinTTL || config.TTL > lock.MaxTTL {
		return nil, fmt.Errorf("a lease is from 10ms to 24h, not %v", config.TTL)
	}
	host, _ := os.Hostname() // The label is only for people, so it can do without.
	p := &Peer{
		Config: config,
		timing: lock.TimingOf(config.TTL),
		label:  fmt.Sprintf("%.20s:%d", host, os.Getpid()),
		origin: time.Now(),
		turn:   make(chan struct{}, 1),
	}
	if config.Listen != "" {
		listener, err := net.Listen("tcp", config.Listen)
		if err != nil {
			return nil, err
		}
		p.listener = listener
		go p.acceptLinks()
	}
	p.open, p.markClosed = context.WithCancelCause(context.Background())
	return p, nil
}

// Join connects to the server ahead of the first Lock.
func (p *Peer) Join(ctx context.Context) error {
	if err := p.takeTurn(ctx); err != nil {
		return err
	}
	defer p.endTurn()
	_, err := p.ensureMembership(ctx)
	return err
}

// Confirm is for one who has given up waiting and must know why, since a quiet link does not
// show that the lock is taken. It returns nil once the server has said something new and the
// lock is open. It returns ErrBusy if the lock is closed after a restart, and ErrHeldUp if a
// silent member keeps it closed.
func (p *Peer) Confirm(ctx context.Context) error {
	if err := p.takeTurn(ctx); err != nil {
		return err
	}
	defer p.endTurn()
	for {
		m, err := p.ensureMembership(ctx)
		if err != nil {
			return err
		}
		err = m.confirm(ctx)
		ended, ok := errors.AsType[*endedError](err)
		if !ok {
			return err
		}
		if ended.restarting {
			p.announceRestart(ended.retryAfter)
			return ErrBusy
		}
		if err := p.sleep(ctx, p.retryPause()); err != nil {
			return withTrouble(err, ended)
		}
	}
}

func (p *Peer) announceRestart(opensIn time.Duration) {
	if p.Restarted != nil {
		p.Restarted(opensIn)
	}
}

// Lock waits for the lock. The context held ends with ErrLost when only Notice is left
// of the lease, and otherwise at Unlock. If ctx ends the wait, the error is its cause,
// unwrapped only if the link seemed sound; see Confirm.
func (p *Peer) Lock(ctx context.Context) (held context.Context, fence uint64, err error) {
	if err := p.takeTurn(ctx); err != nil {
		return nil, 0, err
	}
	return p.acquire(ctx, waitIfTaken)
}

// TryLock is Lock, but fails with ErrBusy where another member has the lock or is
// in the queue, or may have it from before a restart.
func (p *Peer) TryLock(ctx context.Context) (held context.Context, fence uint64, err error) {
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	if !p.tryTurn() {
		return nil, 0, ErrBusy
	}
	return p.acquire(ctx, failIfTaken)
}

// Unlock lets the next member in. It returns ErrLost if the lease ran out first,
// so that another may have been inside as well.
func (p *Peer) Unlock() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held == nil {
		return cmp.Or(context.Cause(p.open), errNotHeld)
	}
	return p.releaseHeld()
}

// releaseHeld needs p.mu.
func (p *Peer) releaseHeld() error {
	err := p.held.release()
	p.held = nil
	p.endTurn()
	return err
}

// Remaining returns how long the holder may stay if no renewal succeeds.
func (p *Peer) Remaining() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held == nil {
		return 0
	}
	return p.held.machine.Remaining(p.now())
}

// Origin returns the origin of the lock that is held, which is empty if the server gives none.
func (p *Peer) Origin() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held == nil {
		return ""
	}
	return p.held.origin
}

// Notice returns how much of the lease is left when a holder is told to get out.
func (p *Peer) Notice() time.Duration { return p.timing.Notice }

// Traffic returns the totals so far.
func (p *Peer) Traffic() Traffic {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.traffic
}

// Close unlocks and leaves. It waits briefly for the server to hear of that, which
// spares the others the wait for a lease.
func (p *Peer) Close() error {
	var err error
	var socket *transport.LockSocket
	p.mu.Lock()
	p.markClosed(errClosed)
	if p.held != nil {
		err = p.releaseHeld()
	}
	if p.current != nil {
		socket = p.current.socket
		p.current.leave()
	}
	p.mu.Unlock()

	if p.listener != nil {
		_ = p.listener.Close() // It fails only the second time.
	}
	if socket != nil {
		<-socket.Done()
	}
	return err
}

func (p *Peer) now() lock.Time {
	t := time.Now()
	return lock.Time{Mono: t.Sub(p.origin), Wall: time.Duration(t.UnixNano())}
}

// takeTurn waits until no other goroutine is asking for the lock or is inside.
func (p *Peer) takeTurn(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.tryTurn() { // This is far cheaper than the select below.
		return nil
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

func (p *Peer) tryTurn() bool {
	select {
	case p.turn <- struct{}{}:
		return true
	default:
		return false
	}
}

func (p *Peer) endTurn() { <-p.turn }

// sleep returns an error if ctx ends or the peer is closed first.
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
