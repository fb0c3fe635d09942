package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Any read of the bucket may be stale. So a replica that needs the latest state writes to
// barrierKey, and waits for that write to come back through its mirror.
const barrierKey = "barrier"

var (
	errNoQuorum = unavailable("NATS cannot be reached, or has no quorum")
	errLost     = unavailable("NATS has lost writes that it had acknowledged; restart this server")
)

// A barrier serves all the calls of Sync that began before it was written.
type barrier struct {
	// done is closed once err is final.
	done chan struct{}
	err  error
}

// Sync returns once this replica knows of every write that was acknowledged, to any replica, before the call.
func (c *Cluster) Sync() error {
	if c.lost.Load() {
		return errLost
	}
	m := &c.mirror
	m.mu.Lock()
	if m.nextBarrier == nil {
		m.nextBarrier = &barrier{done: make(chan struct{})}
		signal(m.barrierWanted)
	}
	b := m.nextBarrier
	m.mu.Unlock()
	select {
	case <-b.done:
		return b.err
	case <-time.After(callMax):
		m.mu.Lock()
		defer m.mu.Unlock()
		return cmp.Or(m.barrierErr, errNoQuorum)
	}
}

// serveBarriers writes the barriers that Sync asks for, one at a time.
func (c *Cluster) serveBarriers() {
	m := &c.mirror
	for {
		select {
		case <-m.barrierWanted:
		case <-c.open.Done():
			return
		}
		m.mu.Lock()
		b := m.nextBarrier
		m.nextBarrier = nil
		m.mu.Unlock()
		b.err = c.passBarrier()
		close(b.done)
	}
}

func (c *Cluster) passBarrier() error {
	waiting, cancel := context.WithTimeout(c.open, callMax)
	defer cancel()
	return retry(waiting, 20*time.Millisecond, isUnavailable, func() error {
		err := c.tryBarrier()
		c.mirror.mu.Lock()
		defer c.mirror.mu.Unlock()
		c.mirror.barrierErr = err
		return err
	})
}

// tryBarrier writes a barrier, and waits for the mirror to reach it.
func (c *Cluster) tryBarrier() error {
	m := &c.mirror
	known, gapsBefore := m.position()
	ctx, cancel := context.WithTimeout(c.open, attemptMax)
	defer cancel()
	revision, err := c.bucket.Put(ctx, barrierKey, nil)
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return unavailable("NATS says: %s", refusal.Description)
	}
	if err != nil {
		return errNoQuorum
	}
	if revision <= known || c.lost.Load() {
		c.noteLoss() // The bucket has given out a revision for the second time.
		return errLost
	}
	if !m.await(revision) {
		signal(m.stuck)
		return errNoQuorum
	}
	// A watch skips a write that has been overwritten, and what replaced it may lie
	// beyond this barrier. It cannot lie beyond one that is written after the gap.
	if _, gaps := m.position(); gaps != gapsBefore {
		return unavailable("this server cannot keep up with the others' writes")
	}
	return nil
}

// noteLoss stops the replica for good, because what it knows and has promised is no longer so.
func (c *Cluster) noteLoss() {
	if !c.lost.Swap(true) {
		c.logger.Error(errLost.Error())
		c.Term().end()
	}
}
