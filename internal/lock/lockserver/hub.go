// Package lockserver is the server's part of the lock. It runs each lock's
// lock.Coordinator: it names members, carries their packets, keeps the time and
// saves the record.
//
// A Hub knows its members only as links and its disk only as Records. Join is
// the one part that knows of WebSockets. In a cluster, a Replica stands before it.
package lockserver

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
)

// Records keep what must outlive a Hub. SaveLock returns once the record is durable.
type Records interface {
	LoadLock(name string) (lock.Record, error)
	SaveLock(name string, record lock.Record) error
}

// Totals count what has happened to all locks since the server started.
type Totals struct {
	Joins    atomic.Int64 // Joins counts the members admitted.
	Expiries atomic.Int64 // Expiries counts the leases that ran out.
	Resets   atomic.Int64 // Resets counts the epochs that began with a freeze.
	Relayed  atomic.Int64 // Relayed counts the packets passed from member to member.
}

// A Hub serves the locks that one server is in charge of.
type Hub struct {
	// inCharge reports whether no other Hub can have taken the locks over. It is nil
	// on a server that runs alone.
	inCharge func() bool

	totals  *Totals
	records Records
	demos   *demoRecords
	logger  *slog.Logger
	started time.Time // started is the zero of the coordinators' clock.

	mu     sync.Mutex // mu is taken after an activeLock's, never before.
	active map[string]*activeLock
	counts map[*limits]int // counts holds how many locks of each kind are active.
	closed bool
}

// NewHub returns a Hub with no lock in use.
func NewHub(records Records, logger *slog.Logger) *Hub {
	return &Hub{
		totals:  new(Totals),
		records: records,
		demos:   &demoRecords{records: records, leases: map[string]time.Duration{}},
		logger:  logger,
		started: time.Now(),
		active:  map[string]*activeLock{},
		counts:  map[*limits]int{},
	}
}

// Totals returns the counters, which go on counting.
func (h *Hub) Totals() *Totals { return h.totals }

func (h *Hub) now() time.Duration { return time.Since(h.started) }

// soleOwnerSince returns a time after which no other Hub has given a lease on a lock
// that is not in use here. In a cluster, another may have done so just now.
func (h *Hub) soleOwnerSince() time.Duration {
	if h.inCharge == nil {
		return 0
	}
	return h.now()
}

// attach answers a link's hello. After an error, the link is still the caller's.
func (h *Hub) attach(name string, hello lockproto.Hello, link link) (*port, error) {
	if err := checkHello(hello); err != nil {
		return nil, err
	}
	l, err := h.activate(name)
	if err != nil {
		return nil, err
	}
	defer l.finishChange()
	return l.attach(hello, link)
}

// activate returns a lock with its mutex held, and loads it if it is not in use.
func (h *Hub) activate(name string) (*activeLock, error) {
	for {
		l, err := h.findOrAdd(name)
		if err != nil {
			return nil, err
		}
		l.mu.Lock()
		if l.forgotten {
			// It fell out of use while no mutex was held.
			l.mu.Unlock()
			continue
		}
		if err := l.load(); err != nil {
			l.forget()
			l.mu.Unlock()
			return nil, err
		}
		return l, nil
	}
}

// findOrAdd does not read the disk, so that one slow lock cannot hold up the others.
func (h *Hub) findOrAdd(name string) (*activeLock, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	if l := h.active[name]; l != nil {
		return l, nil
	}
	kind := limitsOf(name)
	if h.counts[kind] >= kind.locks {
		return nil, refuse(http.StatusTooManyRequests, "%d locks of this kind are in use, which is the limit", kind.locks)
	}
	l := newActiveLock(h, name)
	h.active[name] = l
	h.counts[kind]++
	return l, nil
}

// List is InUse, in the form that a Replica also has.
func (h *Hub) List(context.Context) ([]lockproto.LockStatus, error) { return h.InUse(), nil }

// InUse describes the locks that are in use, in order of name.
func (h *Hub) InUse() []lockproto.LockStatus {
	h.mu.Lock()
	active := maps.Clone(h.active)
	h.mu.Unlock()
	all := []lockproto.LockStatus{}
	for _, name := range slices.Sorted(maps.Keys(active)) {
		if status, ok := active[name].statusIfLoaded(); ok {
			all = append(all, status)
		}
	}
	return all
}

// Status describes a lock, in use or not. One that has never been used has epoch 0.
func (h *Hub) Status(_ context.Context, name string) (lockproto.LockStatus, error) {
	h.mu.Lock()
	l := h.active[name]
	h.mu.Unlock()
	if l != nil {
		if status, ok := l.statusIfLoaded(); ok {
			return status, nil
		}
	}
	record, err := h.peekRecord(name)
	idle := lock.CoordinatorStatus{Epoch: record.Epoch, Opens: h.soleOwnerSince() + record.Lease}
	status := h.describe(name, idle)
	status.Origin = record.Origin
	return status, err
}

// peekRecord reads the record of a lock that is not in use.
func (h *Hub) peekRecord(name string) (lock.Record, error) {
	if IsDemo(name) {
		return h.demos.peek()
	}
	return h.records.LoadLock(name)
}

func (h *Hub) recordsOf(name string) Records {
	if IsDemo(name) {
		return h.demos
	}
	return h.records
}

// Close closes every link, and saves no record after it returns. Members keep
// their leases.
func (h *Hub) Close() {
	h.mu.Lock()
	h.closed = true
	active := slices.Collect(maps.Values(h.active))
	h.mu.Unlock()
	for _, l := range active {
		l.close()
	}
}
