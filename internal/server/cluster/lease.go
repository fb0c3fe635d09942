package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"
)

const termKind = "replicas"

func termKey(id string) string { return termKind + "." + id }

// A lease is the entry of a Term. It has no expiry of its own: another replica
// removes it, by compare-and-swap, after seeing it unrenewed for that long.
type lease struct {
	Millis int64 `json:"lease_ms"`
	// Every upload that began before this revision has ended.
	Settled uint64 `json:"settled"`
	Retired bool   `json:"retired,omitempty"`
}

// A Term is a replica's membership. Whatever an entry assigns to its ID is the
// replica's until the others end the term; then the replica begins another.
type Term struct {
	ID      string
	Context context.Context // ends once the replica knows that the term has
	end     context.CancelFunc

	revision uint64
	baffled  int // conflicts in a row that no write explains
	until    atomic.Pointer[time.Time]
}

func (c *Cluster) newTerm() *Term {
	t := &Term{ID: rand.Text()[:12]}
	t.Context, t.end = context.WithCancel(c.open)
	return t
}

// Held reports that no other replica can have ended the term. If that is not sure,
// a later renewal may yet show that none has.
func (t *Term) Held() bool {
	// By both clocks, since the monotonic one may stand still while the machine sleeps.
	until, now := t.until.Load(), time.Now()
	return until != nil && now.Before(*until) && now.Round(0).Before(*until) && t.Context.Err() == nil
}

// Term returns the replica's own.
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
	_ = c.Get(termKey(term)).Decode(&l) // or it has not
	return !l.Retired && c.Lasts(term)
}

// Retire tells the others that the replica only finishes its writes from now on.
func (c *Cluster) Retire() {
	c.retired.Store(true)
	signal(c.renewNow)
}

// renew is called from one goroutine at a time.
func (c *Cluster) renew() error {
	t := c.Term()
	if known := c.Get(termKey(t.ID)); known.Revision > t.revision && known.Value != nil {
		t.revision = known.Revision // of a renewal whose answer was lost
	} else if known.Revision > t.revision {
		c.logger.Warn("the other replicas have taken this one for dead, and taken over its locks and runs")
		t.end()
		t = c.newTerm()
		c.mu.Lock()
		c.term = t
		c.mu.Unlock()
	}
	e, sent := Entry{Revision: t.revision}, time.Now()
	e.Set(lease{c.config.Lease.Milliseconds(), c.settled(), c.retired.Load()})
	revision, err := c.swap(termKey(t.ID), e)
	switch {
	case err == nil:
		t.revision, t.baffled = revision, 0
		t.until.Store(new(sent.Add(c.config.Lease * 9 / 10))) // clocks differ in rate
		if !c.mirror.await(revision) {
			signal(c.mirror.stuck)
		}
	case errors.Is(err, errConflict) && c.Sync() == nil && c.Get(termKey(t.ID)).Revision == t.revision:
		// Once, that may be a write that an election has dropped.
		if t.baffled++; t.baffled > 3 {
			c.noteLoss()
		}
	}
	return err
}

// A sighting is since when a lease has been at a revision.
type sighting struct {
	revision uint64
	since    time.Time
}

func (c *Cluster) keepLease() {
	sightings, reached := map[string]sighting{}, time.Now()
	for pause := time.Duration(0); ; {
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
			sightings, reached, pause = c.endSilentTerms(sightings), time.Now(), c.config.Lease/5
			continue
		}
		// The others may have been as unable to renew, so they get their full time afresh.
		sightings, pause = nil, 100*time.Millisecond
		if time.Since(reached) > c.config.Lease {
			reached = time.Now()
			c.logger.Warn("cannot renew the lease", "error", cmp.Or(c.Sync(), err))
			_ = c.conn.ForceReconnect() // this node may be the one that is cut off
		}
	}
}

func (c *Cluster) endSilentTerms(before map[string]sighting) map[string]sighting {
	after := map[string]sighting{}
	leases, _ := c.All(termKind)
	for id, e := range leases {
		var l lease
		switch seen := before[id]; {
		case e.Decode(&l) != nil:
		case seen.revision != e.Revision:
			after[id] = sighting{e.Revision, time.Now()}
		case time.Since(seen.since) < time.Duration(l.Millis)*time.Millisecond:
			after[id] = seen
		default:
			after[id] = seen
			if _, err := c.swap(termKey(id), Entry{Revision: e.Revision}); err == nil {
				c.logger.Warn("a replica has let its lease run out", "replica", id)
			}
		}
	}
	return after
}
