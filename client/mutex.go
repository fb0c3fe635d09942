package client

import (
	"context"
	"time"

	"github.com/setmeet/setmeet/internal/lock/lockclient"
)

var (
	// ErrLocked is TryLock's answer when the lock is taken.
	ErrLocked = lockclient.ErrBusy
	// ErrLockLost means that a holder's lease could not be renewed, or was revoked. Test for it with errors.Is.
	ErrLockLost = lockclient.ErrLost
)

// MutexOptions adjust a Mutex.
type MutexOptions struct {
	// TTL is the lease, from 10 milliseconds to 24 hours; 10 seconds if zero. It is
	// renewed by itself. A member that dies with the lock, or as the last to have had it,
	// holds up the others for this long.
	TTL time.Duration

	// Listen is an address, such as ":0", at which to take direct links from other
	// members that have one. Without it, every message goes through the server.
	Listen string
}

// A Mutex is a member of one of a server's locks. Any number of goroutines may use
// it, and take turns. If no other member has asked since it last had the lock, it
// enters again without a message.
type Mutex struct{ peer *lockclient.Peer }

// Mutex returns a member of the named lock, which connects when it is first locked.
func (c *Client) Mutex(name string, options MutexOptions) (*Mutex, error) {
	lockURL, err := c.urlOf("lock", name)
	if err != nil {
		return nil, err
	}
	peer, err := lockclient.New(lockclient.Config{
		HTTP:   c.direct,
		URL:    lockURL,
		Token:  c.token,
		Limits: c.limits,
		TTL:    options.TTL,
		Listen: options.Listen,
	})
	if err != nil {
		return nil, err
	}
	return &Mutex{peer}, nil
}

// Lock waits for the lock, or until ctx ends; after that ctx does not matter. Once
// connected, it waits through a restart of the server, and through an outage or a
// cluster's take-over within the client's Timeout.
//
// The context held ends at Unlock, or with the cause ErrLockLost when the lease cannot
// be renewed. The holder then has a fifth of the TTL to stop. A process that is paused
// cannot, so only a resource that checks the fence is safe from it. The fence is
// higher than that of every earlier holder; a Condition passes it to a set.
func (m *Mutex) Lock(ctx context.Context) (held context.Context, fence uint64, err error) {
	held, fence, err = m.peer.Lock(ctx)
	return held, fence, exported(err)
}

// TryLock is Lock, but returns ErrLocked where that would wait for another holder.
// It still has to ask, and if the member that had the lock last is silent, the answer can
// take that member's TTL.
func (m *Mutex) TryLock(ctx context.Context) (held context.Context, fence uint64, err error) {
	held, fence, err = m.peer.TryLock(ctx)
	return held, fence, exported(err)
}

// Unlock must follow every Lock that succeeds. It returns ErrLockLost if the lease
// ran out first, so that there may have been another holder meanwhile.
func (m *Mutex) Unlock() error { return m.peer.Unlock() }

// Close unlocks, and leaves. A process that ends without it may hold up the other
// members for the TTL.
func (m *Mutex) Close() error { return m.peer.Close() }
