package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"
)

// termKind is the kind of the entries that hold leases.
const termKind = "replicas"

func termKey(id string) string { return termKind + "." + id }

// A lease is the entry of a Term. It has no expiry of its own: another replica
// removes it, by compare-and-swap, after seeing it unrenewed for that long.
type lease struct {
	Millis int64 `json:"lease_ms"`
	// Settled is a revision. Every upload of the replica that began before it has ended.
	Settled uint64 `json:"settled"`
	// Retired is true once the replica is stopping.
	Retired bool `json:"retired,omitempty"`
}

// A Term is a replica's membership. Whatever an entry assigns to its ID is the
// replica's until the others end the term; then the replica begins another.
type Term struct {
	// ID names the term in entries and subjects.
	ID string
	// Context ends once the replica knows that the term has ended.
	Context context.Context
	end     context.CancelFunc

	// revision is that of the last renewal.
	revision uint64
	// unexplained counts the renewals in a row that have failed by a conflict with no known write.
	unexplained int
	// heldUntil is the time before which no other replica can end the term.
	heldUntil atomic.Pointer[time.Time]
}

// unexplainedMax is how many unexplained conflicts may be put down to a write that an election
// has dropped. Any more mean that NATS has lost writes.
const unexplainedMax = 3

func (c *Cluster) newTerm() *Term {
	t := &Term{ID: rand.Text()[:12]}
	t.Context, t.end = context.WithCancel(c.open)
	return t
}

// Held reports that no other replica can have ended the term. If that is not sure,
// a later renewal may yet show that none has.
func (t *Term) Held() bool {
	until := t.heldUntil.Load()
	if until == nil || t.Context.Err() != nil {
		return false
	}
	// The wall clock must agree, since the monotonic one may stand still while the machine sleeps.
	now := time.Now()
	return now.Before(*until) && now.Round(0).Before(*until)
}

// Term returns the replica's own present term.
func (c *Cluster) Term() *Term {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.term
}

// Lasts reports whether a term is under way, as far as is known.
func (c *Cluster) Lasts(term string) bool {
	e := c.Get(termKey(term))
	return e.Value != nil || e.err != nil
}

// Serves reports whether a term lasts and has not retired.
func (c *Cluster) Serves(term string) bool {
	var l lease
	_ = c.Get(termKey(term)).Decode(&l) // A lease that cannot be read counts as not retired.
	return !l.Retired && c.Lasts(term)
}

// Retire tells the others that the replica only finishes its writes from now on.
func (c *Cluster) Retire() {
	c.retired.Store(true)
	signal(c.renewNow)
}

// renew writes the replica's lease. It is called from one goroutine at a time.
func (c *Cluster) renew() error {
	t := c.termToRenew()
	entry := Entry{Revision: t.revision}
	entry.Set(lease{Millis: c.config.Lease.Milliseconds(), Settled: c.settled(), Retired: c.retired.Load()})
	sent := time.Now()
	revision, err := c.swap(termKey(t.ID), entry)
	if errors.Is(err, errConflict) {
		c.explainConflict(t)
	}
	if err != nil {
		return err
	}
	t.revision = revision
	t.unexplained = 0
	// The last tenth of the lease is a margin for clocks that differ in rate.
	t.heldUntil.Store(new(sent.Add(c.config.Lease * 9 / 10)))
	if !c.mirror.await(revision) {
		signal(c.mirror.stuck)
	}
	return nil
}

// termToRenew returns the present term, or begins another if the other replicas have ended that one.
func (c *Cluster) termToRenew() *Term {
	t := c.Term()
	known := c.Get(termKey(t.ID))
	if known.Revision <= t.revision {
		return t
	}
	if known.Value != nil {
		t.revision = known.Revision // That was a renewal whose answer was lost.
		return t
	}
	c.logger.Warn("the other replicas have taken this one for dead, and taken over its locks and runs")
	t.end()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.term = c.newTerm()
	return c.term
}

// explainConflict looks for the write that a renewal has conflicted with.
func (c *Cluster) explainConflict(t *Term) {
	if c.Sync() != nil || c.Get(termKey(t.ID)).Revision != t.revision {
		return
	}
	t.unexplained++
	if t.unexplained > unexplainedMax {
		c.noteLoss()
	}
}

// A sighting says since when a lease has been seen at a revision.
type sighting struct {
	revision uint64
	since    time.Time
}

// keepLease renews this replica's lease, and ends the terms of those that do not renew theirs.
func (c *Cluster) keepLease() {
	var sightings map[string]sighting
	var pause time.Duration
	lastContact := time.Now()
	for {
		select {
		case <-time.After(pause):
		case <-c.renewNow:
		case <-c.open.Done():
			return
		}
		if c.lost.Load() {
			return
		}
		err := c.renew()
		if err == nil {
			sightings = c.endSilentTerms(sightings)
			lastContact = time.Now()
			pause = c.config.Lease / 5
			continue
		}
		// The others may have been as unable to renew, so they get their full time afresh.
		sightings = nil
		pause = retryPause
		if time.Since(lastContact) > c.config.Lease {
			lastContact = time.Now()
			c.logger.Warn("cannot renew the lease", "error", cmp.Or(c.Sync(), err))
			_ = c.conn.ForceReconnect() // This node may be the one that is cut off.
		}
	}
}

// endSilentTerms removes each lease that has stood at one revision for its whole length.
// It takes the sightings that it returned the last time, by term.
func (c *Cluster) endSilentTerms(before map[string]sighting) map[string]sighting {
	after := map[string]sighting{}
	leases, _ := c.All(termKind)
	for id, entry := range leases {
		var l lease
		if entry.Decode(&l) != nil {
			continue
		}
		seen := before[id]
		if seen.revision != entry.Revision {
			after[id] = sighting{revision: entry.Revision, since: time.Now()}
			continue
		}
		after[id] = seen
		if time.Since(seen.since) < time.Duration(l.Millis)*time.Millisecond {
			continue
		}
		if _, err := c.swap(termKey(id), Entry{Revision: entry.Revision}); err == nil {
			c.logger.Warn("a replica has let its lease run out", "replica", id)
		}
	}
	return after
}
