package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const barrierKey = "barrier"

// A mirror is the bucket in memory, fed by a watch. Any read of the bucket may be
// stale, so Sync writes a barrier and waits for it to come back through the watch.
type mirror struct {
	mu       sync.Mutex
	entries  map[string]map[string]Entry // by kind and name
	changed  map[string]chan struct{}    // by kind
	revision uint64
	gaps     int
	advanced chan struct{}
	next     *barrier // that has yet to be written
	trouble  error    // with the last try at one

	wanted, stuck chan struct{}
}

// A barrier serves all the calls of Sync that began before it was written.
type barrier struct {
	done chan struct{}
	err  error
}

func newMirror() mirror {
	return mirror{
		entries: map[string]map[string]Entry{}, changed: map[string]chan struct{}{},
		advanced: make(chan struct{}), wanted: make(chan struct{}, 1), stuck: make(chan struct{}, 1),
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Get returns a key's entry as far as is known.
func (c *Cluster) Get(key string) Entry {
	kind, name, _ := strings.Cut(key, ".")
	c.mirror.mu.Lock()
	defer c.mirror.mu.Unlock()
	return c.mirror.entries[kind][name]
}

// All returns the entries of a kind by name, as far as is known, and what is closed
// at their next change.
func (c *Cluster) All(kind string) (map[string]Entry, <-chan struct{}) {
	m := &c.mirror
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changed[kind] == nil {
		m.changed[kind] = make(chan struct{})
	}
	all := maps.Clone(m.entries[kind])
	maps.DeleteFunc(all, func(_ string, e Entry) bool { return e.Value == nil && e.err == nil })
	return all, m.changed[kind]
}

// Sync returns once every write that was acknowledged before, to any replica, is known.
func (c *Cluster) Sync() error {
	if c.lost.Load() {
		return errLost
	}
	m := &c.mirror
	m.mu.Lock()
	if m.next == nil {
		m.next = &barrier{done: make(chan struct{})}
		signal(m.wanted)
	}
	b := m.next
	m.mu.Unlock()
	select {
	case <-b.done:
		return b.err
	case <-time.After(patience):
		m.mu.Lock()
		defer m.mu.Unlock()
		return cmp.Or(m.trouble, errNoQuorum)
	}
}

var (
	errNoQuorum = unavailable("NATS cannot be reached, or has no quorum")
	errLost     = unavailable("NATS has lost writes that it had acknowledged; restart this server")
)

// noteLoss stops the replica for good: what it knows and has promised is no longer so.
func (c *Cluster) noteLoss() {
	if !c.lost.Swap(true) {
		c.logger.Error(errLost.Error())
		c.Term().end()
	}
}

func (c *Cluster) serveBarriers() {
	for m := &c.mirror; ; {
		select {
		case <-m.wanted:
		case <-c.open.Done():
			return
		}
		m.mu.Lock()
		b := m.next
		m.next = nil
		m.mu.Unlock()
		for start := time.Now(); ; {
			b.err = c.pass()
			m.mu.Lock()
			m.trouble = b.err
			m.mu.Unlock()
			if b.err == nil || time.Since(start) > patience || !sleep(c.open, 20*time.Millisecond) {
				break
			}
		}
		close(b.done)
	}
}

func (c *Cluster) pass() error {
	m := &c.mirror
	known, gaps := m.position()
	ctx, cancel := context.WithTimeout(c.open, attemptMax)
	defer cancel()
	revision, err := c.bucket.Put(ctx, barrierKey, nil)
	switch refusal, refused := errors.AsType[*jetstream.APIError](err); {
	case refused:
		return unavailable("NATS says: %s", refusal.Description)
	case err != nil:
		return errNoQuorum
	case revision <= known || c.lost.Load():
		c.noteLoss()
		return errLost
	case !m.await(revision):
		signal(m.stuck)
		return errNoQuorum
	}
	// A watch skips a write that has been overwritten, and what replaced it may lie
	// beyond this barrier. It cannot lie beyond one that is written after the gap.
	if _, now := m.position(); now != gaps {
		return unavailable("this server cannot keep up with the others' writes")
	}
	return nil
}

func (m *mirror) position() (revision uint64, gaps int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.revision, m.gaps
}

// await reports whether the mirror reaches a revision before it stands still.
func (m *mirror) await(revision uint64) bool {
	for {
		m.mu.Lock()
		reached, advanced := m.revision >= revision, m.advanced
		m.mu.Unlock()
		if reached {
			return true
		}
		select {
		case <-advanced:
		case <-time.After(attemptMax):
			return false
		}
	}
}

// follow replaces a watch that is stuck: its own heartbeats take ten seconds to tell.
func (c *Cluster) follow() {
	for c.watch(); sleep(c.open, 50*time.Millisecond); {
		c.watch()
	}
}

func (c *Cluster) watch() {
	m := &c.mirror
	ctx, cancel := context.WithCancel(c.open)
	defer cancel()
	slow := time.AfterFunc(attemptMax, cancel)
	known, _ := m.position()
	watcher, err := c.bucket.WatchAll(ctx, jetstream.ResumeFromRevision(known+1))
	if slow.Stop(); err != nil {
		return
	}
	defer func() {
		go func() { // the library's goroutine ends only once it is rid of these
			for range watcher.Updates() {
			}
		}()
	}()
	select {
	case <-m.stuck: // that was about the last one
	default:
	}
	for {
		select {
		case update, ok := <-watcher.Updates():
			if !ok {
				return
			}
			if update != nil {
				m.apply(update.Key(), decodeEntry(update.Value(), update.Revision()))
			}
		case <-m.stuck:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (m *mirror) apply(key string, e Entry) {
	kind, name, _ := strings.Cut(key, ".")
	m.mu.Lock()
	defer m.mu.Unlock()
	if e.Revision <= m.revision {
		return
	}
	if e.Revision != m.revision+1 {
		m.gaps++
	}
	if m.entries[kind] == nil {
		m.entries[kind] = map[string]Entry{}
	}
	m.revision, m.entries[kind][name] = e.Revision, e
	if changed := m.changed[kind]; changed != nil {
		delete(m.changed, kind)
		close(changed)
	}
	close(m.advanced)
	m.advanced = make(chan struct{})
}
