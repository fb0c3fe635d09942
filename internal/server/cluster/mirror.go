package cluster

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A mirror is the bucket in memory, fed by a watch.
type mirror struct {
	mu sync.Mutex
	// entries are by kind and then by name.
	entries map[string]map[string]Entry
	// changed has, by kind, a channel that is closed at the next change.
	changed map[string]chan struct{}
	// followers are told the name of each entry of their kind that changes.
	followers map[string][]*Changes
	// revision is the latest that has come, and advanced is closed when another does.
	revision uint64
	advanced chan struct{}
	// gaps counts the times that the watch has skipped revisions.
	gaps int
	// stuck is signalled to have the watch replaced.
	stuck chan struct{}

	// nextBarrier is the one that has yet to be written, of which barrierWanted tells.
	nextBarrier   *barrier
	barrierWanted chan struct{}
	// barrierErr is the result of the last attempt at a barrier.
	barrierErr error
}

func newMirror() mirror {
	return mirror{
		entries:       map[string]map[string]Entry{},
		changed:       map[string]chan struct{}{},
		followers:     map[string][]*Changes{},
		advanced:      make(chan struct{}),
		stuck:         make(chan struct{}, 1),
		barrierWanted: make(chan struct{}, 1),
	}
}

// Get returns a key's entry as far as it is known. Call Sync first for the latest.
func (c *Cluster) Get(key string) Entry {
	kind, name, _ := strings.Cut(key, ".")
	c.mirror.mu.Lock()
	defer c.mirror.mu.Unlock()
	return c.mirror.entries[kind][name]
}

// All returns the entries of a kind by name, as far as they are known, and a channel that
// is closed at their next change.
func (c *Cluster) All(kind string) (map[string]Entry, <-chan struct{}) {
	m := &c.mirror
	m.mu.Lock()
	defer m.mu.Unlock()
	all := maps.Clone(m.entries[kind])
	maps.DeleteFunc(all, func(_ string, e Entry) bool { return e.Value == nil && e.err == nil })
	return all, m.nextChange(kind)
}

// Changed returns a channel that is closed at the next change to an entry of a kind.
func (c *Cluster) Changed(kind string) <-chan struct{} {
	c.mirror.mu.Lock()
	defer c.mirror.mu.Unlock()
	return c.mirror.nextChange(kind)
}

// nextChange is Changed for a caller that holds mu.
func (m *mirror) nextChange(kind string) <-chan struct{} {
	if m.changed[kind] == nil {
		m.changed[kind] = make(chan struct{})
	}
	return m.changed[kind]
}

func (m *mirror) position() (revision uint64, gaps int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.revision, m.gaps
}

// await waits for the mirror to reach a revision. It returns false if the mirror stands still before that.
func (m *mirror) await(revision uint64) bool {
	for {
		m.mu.Lock()
		reached := m.revision >= revision
		advanced := m.advanced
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

// keepWatching replaces each watch that ends.
func (c *Cluster) keepWatching() {
	for {
		c.watch()
		if !sleep(c.open, 50*time.Millisecond) {
			return
		}
	}
}

// watch feeds the mirror. It returns as soon as it is told that it is stuck, because a
// watch's own heartbeats take ten seconds to show that.
func (c *Cluster) watch() {
	m := &c.mirror
	ctx, cancel := context.WithCancel(c.open)
	defer cancel()
	slow := time.AfterFunc(attemptMax, cancel)
	known, _ := m.position()
	watcher, err := c.bucket.WatchAll(ctx, jetstream.ResumeFromRevision(known+1))
	slow.Stop()
	if err != nil {
		return
	}
	defer func() { go drain(watcher) }()
	select {
	case <-m.stuck: // That signal was about the watch before this one.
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

// drain reads a cancelled watcher's updates, because the library's goroutine ends only once it is rid of them.
func drain(watcher jetstream.KeyWatcher) {
	for range watcher.Updates() {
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
	m.entries[kind][name] = e
	m.revision = e.Revision
	for _, follower := range m.followers[kind] {
		follower.names[name] = true
	}
	if changed := m.changed[kind]; changed != nil {
		delete(m.changed, kind)
		close(changed)
	}
	close(m.advanced)
	m.advanced = make(chan struct{})
}
