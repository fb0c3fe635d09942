package lockclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/transport"
)

// A mode says what a request does when the lock is taken.
type mode int

const (
	waitIfTaken mode = iota
	failIfTaken
)

// An acquisition is one call of Lock or TryLock. It may go through several memberships.
type acquisition struct {
	peer *Peer
	mode mode
	// reached is set once the server has been found. Until then a failure is more
	// likely a wrong URL than an outage, so it is reported at once.
	reached bool
	// failingSince is the time since which the server has confirmed no lease, or zero.
	failingSince time.Time
}

// acquire needs the turn, and keeps it only if it succeeds.
func (p *Peer) acquire(ctx context.Context, mode mode) (held context.Context, fence uint64, err error) {
	a := acquisition{peer: p, mode: mode}
	for {
		var m *membership
		m, err = a.join(ctx)
		if err != nil {
			err = a.afterFailedJoin(ctx, err)
		} else {
			held, fence, err = m.acquire(ctx, mode)
			if err == nil {
				return held, fence, nil
			}
			err = a.afterFailedRequest(ctx, err)
		}
		if err != nil {
			p.endTurn()
			return nil, 0, err
		}
	}
}

// join returns a membership, within what is left of the time for a server that is failing.
func (a *acquisition) join(ctx context.Context) (*membership, error) {
	limit := a.peer.Limits.Silence
	if limit <= 0 || a.failingSince.IsZero() {
		return a.peer.ensureMembership(ctx)
	}
	left := max(limit-time.Since(a.failingSince), time.Second)
	ctx, stop := context.WithTimeoutCause(ctx, left, gaveUpAfter(limit))
	defer stop()
	return a.peer.ensureMembership(ctx)
}

// afterFailedJoin pauses and returns nil if joining is worth another attempt.
func (a *acquisition) afterFailedJoin(ctx context.Context, err error) error {
	refused, ok := errors.AsType[*transport.StatusError](err)
	if ok && a.mode == waitIfTaken && refused.Status == http.StatusServiceUnavailable {
		// The server is there, and another replica may be taking over.
		a.reached = true
	}
	if !a.reached || isFinal(err) || ctx.Err() != nil {
		return err
	}
	return a.pauseWhileFailing(ctx, err)
}

// afterFailedRequest pauses and returns nil if another membership may do.
func (a *acquisition) afterFailedRequest(ctx context.Context, err error) error {
	a.reached = true
	ended, ok := errors.AsType[*endedError](err)
	if !ok {
		return err
	}
	if ended.restarting {
		a.peer.announceRestart(ended.retryAfter)
	}
	if ended.restarting && a.mode == failIfTaken {
		return ErrBusy
	}
	if !ended.acknowledged {
		return a.pauseWhileFailing(ctx, err)
	}
	err = a.peer.sleep(ctx, ended.rejoinAfter)
	a.failingSince = time.Now()
	return err
}

// pauseWhileFailing returns nil after a short pause, or the failure once the server
// has been failing for too long.
func (a *acquisition) pauseWhileFailing(ctx context.Context, failure error) error {
	if a.failingSince.IsZero() {
		a.failingSince = time.Now()
	}
	limit := a.peer.Limits.Silence
	if limit > 0 && time.Since(a.failingSince) >= limit {
		return failure
	}
	if err := a.peer.sleep(ctx, a.peer.retryPause()); err != nil {
		return withTrouble(err, failure)
	}
	return nil
}

// ensureMembership returns the current membership, or makes one. It needs the turn.
func (p *Peer) ensureMembership(ctx context.Context) (*membership, error) {
	if m := p.currentMembership(); m != nil {
		return m, nil
	}
	var hello lockproto.Hello
	socket, welcome, err := p.connect(ctx, &hello)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	err = context.Cause(p.open)
	if err == nil {
		p.current, err = p.startMembership(socket, hello, welcome)
	}
	if err != nil {
		socket.Abort()
		return nil, err
	}
	return p.current, nil
}

func (p *Peer) currentMembership() *membership {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

// withTrouble adds to the reason that a wait ended what was wrong at the time.
func withTrouble(end, trouble error) error { return fmt.Errorf("%w: %w", end, trouble) }

func gaveUpAfter(limit time.Duration) error { return fmt.Errorf("gave up after %v", limit) }
